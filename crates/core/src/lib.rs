//! Schema pruning without a server: from a [`Schema`] and a question to an [`Answer`].

mod answer;
pub mod catalog;
mod error;
mod metrics;
mod request;
mod schema;

pub use answer::*;
pub use error::{Error, Result};
pub use metrics::Tally;
pub use request::*;
pub use schema::*;
