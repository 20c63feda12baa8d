//! The tables of `sql/objects/30_glossary_storage.sql`, read and written as their owner.

use super::renames::{Rename, Renames, Time};
use crate::error::{OrRaise, SqlError};
use crate::pg::spi::latest_rows;
use crate::pg::transaction::with_settings;
use crate::pg::{names, text};
use grasp_core::catalog::Changes;
use grasp_core::quote;
use pgrx::pg_sys::{self, Oid};
use pgrx::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::ffi::c_int;

const ENTRIES: &str = include_str!("../../sql/queries/glossary_entries.sql");
const RENAMES: &str = include_str!("../../sql/queries/glossary_renames.sql");
const ADD: &str = include_str!("../../sql/queries/glossary_add.sql");
const REMOVE: &str = include_str!("../../sql/queries/glossary_remove.sql");
const RENAME: &str = include_str!("../../sql/queries/glossary_rename.sql");

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Term,
    Example,
    Join,
}

/// A table, or one of its columns.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Name {
    pub schema: String,
    pub table: String,
    pub column: Option<String>,
}

#[derive(PartialEq, Deserialize)]
pub struct Entry {
    pub id: String,
    pub kind: Kind,
    /// The term or the question.
    pub phrase: String,
    /// The definition or the SQL.
    pub body: Option<String>,
    pub names: Vec<Name>,
    pub added_by: String,
    pub added_at: String,
    pub time: Time,
}

#[derive(Default, PartialEq)]
pub struct Glossary {
    /// Oldest first.
    pub entries: Vec<Entry>,
    pub renames: Renames,
}

impl Name {
    pub fn is_in(&self, table: &Self) -> bool {
        self.schema == table.schema && self.table == table.table
    }

    pub fn quoted_table(&self) -> String {
        format!("{}.{}", quote::identifier(&self.schema), quote::identifier(&self.table))
    }
}

impl Entry {
    fn is_well_formed(&self) -> bool {
        let count = self.names.len();
        match self.kind {
            Kind::Term => count > 0,
            Kind::Example => self.body.is_some(),
            Kind::Join => {
                count > 0 && count.is_multiple_of(2) && self.names.iter().all(|it| it.column.is_some())
            }
        }
    }
}

/// The left and the right columns of a join.
pub fn sides<T>(columns: &[T]) -> (&[T], &[T]) {
    columns.split_at(columns.len() / 2)
}

/// The latest entries, whoever may see them. A row that this release cannot read stays stored.
pub fn load(kind: Option<Kind>, phrase: Option<&str>) -> Glossary {
    fn parse<T: DeserializeOwned>(rows: Vec<String>) -> impl Iterator<Item = T> {
        rows.into_iter().filter_map(|row| serde_json::from_str(&row).ok())
    }
    as_owner(|| Glossary {
        entries: parse(latest_rows(ENTRIES, &[json!(kind).as_str(), phrase]))
            .filter(Entry::is_well_formed)
            .collect(),
        renames: parse(latest_rows(RENAMES, &[])).collect(),
    })
}

pub fn add(kind: Kind, phrase: &str, body: Option<&str>, names: &[Name]) {
    let added_by = names::of_current_role();
    write(ADD, json!({"kind": kind, "phrase": phrase, "body": body, "names": names, "added_by": added_by}));
}

pub fn remove(ids: &[&str]) {
    write(REMOVE, json!(ids));
}

pub fn record(renames: &[Rename]) {
    write(RENAME, json!(renames));
}

pub fn is_touched_by(changes: &Changes) -> bool {
    ["glossary", "renames"].into_iter().any(|name| changes.touches(table(name).to_u32()))
}

/// Writes to a table send no invalidation message of their own.
#[pg_trigger]
fn grasp_announce_write<'a>(
    trigger: &'a PgTrigger<'a>,
) -> Result<Option<PgHeapTuple<'a, AllocatedByPostgres>>, PgTriggerError> {
    unsafe { pg_sys::CacheInvalidateRelcacheByRelid(trigger.relid()?) };
    Ok(None)
}

fn table(name: &str) -> Oid {
    names::relation_named("grasp_internal", name)
}

fn write(statement: &str, parameter: Value) {
    let (mut types, mut values) = ([pg_sys::TEXTOID], [text::to_datum(&parameter.to_string())]);
    // SAFETY: the statement takes one `text` value.
    as_owner(|| unsafe {
        pg_sys::SPI_connect();
        let (statement, nulls) = (text::encode(statement), std::ptr::null());
        pg_sys::SPI_execute_with_args(
            statement.as_ptr(),
            1,
            types.as_mut_ptr(),
            values.as_mut_ptr(),
            nulls,
            false,
            0,
        );
        pg_sys::SPI_finish();
    });
    // The rest of this statement must see the write too.
    unsafe { pg_sys::CommandCounterIncrement() };
}

/// What `SECURITY DEFINER` does. After an error, the abort restores the role.
fn as_owner<T>(work: impl FnOnce() -> T) -> T {
    let missing = || {
        let code = PgSqlErrorCode::ERRCODE_UNDEFINED_TABLE;
        SqlError::new(code, "the table grasp_internal.glossary is missing")
            .hint("The schema grasp_internal and its tables must keep their names.")
    };
    let owner = names::class(table("glossary")).ok_or_else(missing).or_raise().relowner;
    let (mut role, mut context) = (Oid::INVALID, 0);
    let restrictions =
        (pg_sys::SECURITY_LOCAL_USERID_CHANGE | pg_sys::SECURITY_RESTRICTED_OPERATION) as c_int;
    unsafe {
        pg_sys::GetUserIdAndSecContext(&mut role, &mut context);
        pg_sys::SetUserIdAndSecContext(owner, context | restrictions);
    }
    let result = with_settings(&[("search_path", "pg_catalog, pg_temp"), ("jit", "off")], work);
    unsafe { pg_sys::SetUserIdAndSecContext(role, context) };
    result
}
