//! Terms, examples and joins that users have added.

use grasp_core::catalog::{Changes, Snapshot, Visible};

/// Catches up with `changes`, at the start of every call; true if what [`attach`] adds may differ.
pub fn refresh(_changes: &Changes, _snapshot: &Snapshot) -> bool {
    false
}

/// Adds the entries to a role's schema, just before it is indexed and cached.
pub fn attach(_visible: &mut Visible, _snapshot: &Snapshot) {}

pub fn clear() {}
