//! Cell values that a question mentions.

use crate::catalog::View;
use grasp_core::ValueMatch;
use grasp_core::catalog::Changes;

pub fn find(_view: &View, _question: &str) -> Vec<ValueMatch> {
    Vec::new()
}

/// Drops what `changes` puts in doubt, at the start of every call.
pub fn forget(_changes: &Changes) {}

pub fn status() -> serde_json::Value {
    serde_json::Value::Null
}

pub fn clear() {}
