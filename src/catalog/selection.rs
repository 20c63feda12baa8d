//! From a call's arguments and the session's settings to the part of the catalog that it is about.

use crate::error::SqlError;
use crate::pg::text;
use crate::settings;
use grasp_core::TableId;
use grasp_core::catalog::{Scope, Snapshot};
use pgrx::{PgSqlErrorCode, pg_sys};
use std::ffi::{CStr, c_int};

/// The arguments `schemas`, `include_tables` and `exclude_tables`. The default selects everything.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub schemas: Option<Vec<String>>,
    pub include: Vec<TableId>,
    pub exclude: Vec<TableId>,
}

impl Selection {
    /// Selections that mean the same give equal scopes, and so share a cached view.
    pub(super) fn scope(&self, snapshot: &Snapshot) -> Scope {
        let schemas = self.schemas.as_ref().map(|names| sorted(names.iter().map(|name| usable_schema(name))));
        let is_outside = |id: &TableId| {
            let relation = snapshot.relation(*id);
            schemas
                .as_ref()
                .zip(relation)
                .is_some_and(|(names, it)| names.binary_search(&it.table.schema).is_err())
        };
        Scope {
            extra: sorted(self.include.iter().copied().filter(is_outside)),
            excluded: sorted(self.exclude.iter().copied()),
            excluded_names: settings::exclude(),
            search_path: search_path(),
            schemas,
        }
    }
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort_unstable();
    items.dedup();
    items
}

/// The name that answers use for the schema. The server raises its own error if the role lacks `USAGE`.
fn usable_schema(name: &str) -> String {
    let id = unsafe { pg_sys::LookupExplicitNamespace(text::encode(name).as_ptr(), true) };
    if name == "pg_temp" || unsafe { pg_sys::isTempNamespace(id) } {
        return "pg_temp".into();
    }
    schema_name(id).unwrap_or_else(|| {
        SqlError::new(
            PgSqlErrorCode::ERRCODE_INVALID_SCHEMA_NAME,
            format!("schema \"{name:.64}\" does not exist"),
        )
        .hint("Give each name as the catalog spells it, without quotes, or pass NULL for every schema.")
        .raise()
    })
}

/// Unlike `current_schemas`, this never creates the temporary schema, which a standby cannot do.
fn search_path() -> Vec<String> {
    let count = unsafe { pg_sys::fetch_search_path_array(std::ptr::null_mut(), 0) };
    let mut ids = vec![pg_sys::Oid::INVALID; count as usize];
    unsafe { pg_sys::fetch_search_path_array(ids.as_mut_ptr(), ids.len() as c_int) };
    ids.into_iter().filter_map(schema_name).collect()
}

fn schema_name(id: pg_sys::Oid) -> Option<String> {
    let name = unsafe { pg_sys::get_namespace_name(id) };
    (!name.is_null()).then(|| text::decode(unsafe { CStr::from_ptr(name) }.to_bytes()))
}
