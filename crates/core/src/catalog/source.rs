//! The link to a server, inside it or over a connection.

use crate::TableId;
use serde::de::DeserializeOwned;

/// The settings that every catalog query needs.
///
/// The queries are written as index probes for each relation. Pinning that plan keeps them linear
/// whatever the catalog's statistics say, and JIT would take longer than they do.
pub const QUERY_SETTINGS: &[(&str, &str)] = &[
    ("search_path", "pg_catalog, pg_temp"),
    ("quote_all_identifiers", "off"),
    ("standard_conforming_strings", "on"),
    ("jit", "off"),
    ("max_parallel_workers_per_gather", "0"),
    ("plan_cache_mode", "force_generic_plan"),
    ("enable_indexscan", "on"),
    ("enable_nestloop", "on"),
    ("enable_sort", "on"),
    ("enable_seqscan", "off"),
    ("enable_bitmapscan", "off"),
    ("enable_hashjoin", "off"),
    ("enable_mergejoin", "off"),
];

/// Runs queries that take one `text` parameter and return one `text` column of JSON, under
/// [`QUERY_SETTINGS`] and a snapshot that shows everything committed so far.
pub trait Source {
    type Error: From<serde_json::Error>;

    fn rows(&mut self, query: &'static str, parameter: Option<&str>) -> Result<Vec<String>, Self::Error>;

    /// The same for a query that locks `tables`; `None`, at once, if it would have to wait.
    fn rows_unless_locked(
        &mut self,
        query: &'static str,
        parameter: &str,
        tables: &[TableId],
    ) -> Result<Option<Vec<String>>, Self::Error>;
}

pub(super) fn parse<T: DeserializeOwned>(rows: Vec<String>) -> serde_json::Result<Vec<T>> {
    rows.into_iter().map(|row| serde_json::from_str(&row)).collect()
}

pub(super) fn rows_for<T: DeserializeOwned, S: Source>(
    source: &mut S,
    query: &'static str,
    ids: &[TableId],
) -> Result<Vec<T>, S::Error> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    Ok(parse(source.rows(query, Some(&array_literal(ids)))?)?)
}

pub(super) fn array_literal(ids: &[TableId]) -> String {
    format!("{{{}}}", ids.iter().map(TableId::to_string).collect::<Vec<_>>().join(","))
}
