//! From a database's catalog to the [`crate::Schema`] that one role may see.
//!
//! A [`Snapshot`] reads [`Relation`]s through any [`Source`], and [`Privileges`] reads a role's
//! [`Access`] to them. [`visible`] then hides and folds. Relations may also come from parsed DDL.

mod checks;
mod patterns;
mod privileges;
mod rows;
mod snapshot;
mod source;
mod type_names;
mod visibility;

pub use checks::{array_elements, check_labels, restrict_labels};
pub use patterns::Patterns;
pub use privileges::{Access, Privileges};
pub use snapshot::{Changes, Snapshot};
pub use source::{QUERY_SETTINGS, Source};
pub use visibility::{Scope, Visible, visible};

use crate::{Table, TableId};
use std::sync::Arc;

/// A relation as the catalog holds it, before privileges and folding.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Relation {
    /// Inherited columns are listed too. Types outside `pg_catalog` may be schema-qualified.
    pub table: Arc<Table>,
    /// The tables that it is a partition of or inherits from.
    pub parents: Vec<TableId>,
}
