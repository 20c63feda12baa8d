//! Cell values that a question mentions, and sample rows.
//!
//! Values are read straight from heap pages and statistics, for the columns in the role's view,
//! and kept for the next call. That read ignores row security, so on a table with policies a match
//! only says where to look: what is reported comes from a fresh query as the calling role.

mod cache;
mod cell;
mod entry;
mod extent;
mod heap;
mod row_security;
mod sample;
mod statistics;

pub use sample::sample_rows;

use crate::catalog::View;
use crate::pg::{PerBackend, per_backend};
use crate::settings::MATCH_VALUES;
use cache::Cache;
use cell::Strings;
use grasp_core::catalog::Changes;
use grasp_core::{Table, ValueMatch, ValueProbe};
use std::rc::Rc;

/// The shortest timeout there is. Tables are only tried, but their TOAST indexes and whatever a
/// policy reads are locked by the server.
const NO_WAIT: (&str, &str) = ("lock_timeout", "1");
/// Tables with row security that one call queries.
const MAX_POLICY_QUERIES: usize = 32;

thread_local! {
    static CACHE: PerBackend<Cache> = per_backend();
}

pub fn find(view: &Rc<View>, question: &str) -> Vec<ValueMatch> {
    if !MATCH_VALUES.get() {
        clear();
        return Vec::new();
    }
    let probe = ValueProbe::new(question);
    let found = CACHE.with(|cache| cache.borrow_mut().find(view, &probe));
    // Policies are the users' code, so they run once the cache is no longer borrowed.
    let (guarded, open): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|(table, _)| row_security::applies(table.id));
    let permitted =
        guarded.iter().take(MAX_POLICY_QUERIES).flat_map(|(table, hints)| find_as_role(table, hints, &probe));
    open.into_iter().flat_map(|(_, matches)| matches).chain(permitted).collect()
}

fn find_as_role(table: &Table, hints: &[ValueMatch], probe: &ValueProbe) -> Vec<ValueMatch> {
    let mut columns: Vec<usize> =
        hints.iter().filter_map(|hint| table.column_position(&hint.column)).collect();
    columns.sort_unstable();
    columns.dedup();
    let mut strings = Strings::new(&columns);
    row_security::read(table, &columns, None, |row| strings.add_row(row));
    probe.find(&strings.into_set(table))
}

/// Notes what `changes` puts in doubt, at the start of every call.
pub fn forget(changes: &Changes) {
    CACHE.with(|cache| cache.borrow_mut().doubt(changes));
}

pub fn status() -> serde_json::Value {
    CACHE.with(|cache| cache.borrow().status())
}

pub fn clear() {
    CACHE.with(|cache| cache.take());
}
