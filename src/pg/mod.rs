//! Safe wrappers around the server's C interface.

pub mod arguments;
pub mod connection_options;
pub mod names;
pub mod paths;
pub mod spi;
pub mod text;
pub mod transaction;

use std::cell::RefCell;
use std::mem::ManuallyDrop;

/// The type of a `thread_local!` cache. It is never dropped: a terminated backend exits from the
/// middle of a call, with the cache still in use.
pub type PerBackend<T> = ManuallyDrop<RefCell<T>>;

pub fn per_backend<T: Default>() -> PerBackend<T> {
    ManuallyDrop::default()
}

/// Obeys cancel, terminate and `statement_timeout`, by unwinding.
pub fn check_for_interrupts() {
    pgrx::check_for_interrupts!();
}
