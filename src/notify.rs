//! The opt-in `NOTIFY grasp_schema_changed`.
//!
//! A transaction that has sent a notification cannot be prepared, so this one is sent only once
//! the transaction is known to be committing.

use crate::pg::text;
use crate::settings;
use pgrx::pg_sys::{SubTransactionId, SubXactEvent, XactEvent};
use pgrx::prelude::*;
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Once;

const CHANNEL: &str = "grasp_schema_changed";

thread_local! {
    /// The subtransaction of the earliest DDL that still stands.
    static CHANGED_IN: Cell<Option<SubTransactionId>> = const { Cell::new(None) };
}

#[pg_extern]
fn grasp_internal_notify() {
    static REGISTERED: Once = Once::new();
    if settings::NOTIFY.get() && CHANGED_IN.get().is_none() {
        REGISTERED.call_once(|| unsafe {
            pg_sys::RegisterXactCallback(Some(on_transaction), null_mut());
            pg_sys::RegisterSubXactCallback(Some(on_subtransaction), null_mut());
        });
        CHANGED_IN.set(Some(unsafe { pg_sys::GetCurrentSubTransactionId() }));
    }
}

#[pg_guard]
unsafe extern "C-unwind" fn on_transaction(event: XactEvent::Type, _argument: *mut c_void) {
    if CHANGED_IN.take().is_some() && event == XactEvent::XACT_EVENT_PRE_COMMIT {
        unsafe {
            pgrx::direct_function_call_as_datum(pg_sys::pg_notify, &[Some(text::to_datum(CHANNEL)), None])
        };
    }
}

#[pg_guard]
unsafe extern "C-unwind" fn on_subtransaction(
    event: SubXactEvent::Type,
    id: SubTransactionId,
    _parent: SubTransactionId,
    _argument: *mut c_void,
) {
    // Ids grow, so every id from this one up was inside the subtransaction that ends.
    if event == SubXactEvent::SUBXACT_EVENT_ABORT_SUB && CHANGED_IN.get() >= Some(id) {
        CHANGED_IN.set(None);
    }
}
