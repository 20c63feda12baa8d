//! Decides whether SQL is one read-only `SELECT` that the current role may run.
//!
//! The statement is parsed, analyzed and rewritten, but never planned, since planning calls
//! functions. Analysis can run a domain's check, so it all happens in a read-only subtransaction
//! that is rolled back.

mod functions;
mod privileges;
mod refusal;
pub mod statement;
pub mod tree;

use crate::error::SqlError;
use crate::pg::transaction::{rolled_back, with_settings};
use crate::pg::{names, text};
use crate::settings;
use functions::{Author, Calls};
use pgrx::PgSqlErrorCode;
use pgrx::pg_sys::{self, NodeTag, Oid, Query};
use privileges::Read;
pub use refusal::denied;
use refusal::{not_read_only, permission_denied};
use std::ffi::CStr;
use std::ptr::{null, null_mut};

const MAX_SQL_BYTES: usize = 1 << 20;
/// Analysis needs the lock of a `SELECT` on each table.
const LOCK_TIMEOUT: &str = "2s";

pub struct Checked {
    /// Without a closing semicolon.
    pub statement: String,
    /// The tables and views that it names.
    pub relations: Vec<Oid>,
    /// The attribute numbers that it reads of them; 0 is the whole row.
    pub columns: Vec<(Oid, i16)>,
}

/// The error says why the SQL is refused. Trouble that is no fault of the SQL is raised.
pub fn check(sql: &str) -> Result<Checked, SqlError> {
    settings::check_policy_stands();
    analyze_and(sql, |query, usage| {
        refuse_excluded(&usage.reads)?;
        usage.calls.check(Author::Caller)?;
        // Rewriting puts each view's query in its place.
        for rewritten in unsafe { tree::items(pg_sys::QueryRewrite(query)) } {
            let usage = unsafe { Usage::of(rewritten) };
            if !usage.reads.iter().all(Read::is_permitted) {
                return Err(permission_denied("a relation that a view reads"));
            }
            if usage.locks_rows {
                return Err(not_read_only("a view that locks rows"));
            }
            usage.calls.check(Author::View)?;
        }
        Ok(())
    })
}

/// What a `SELECT` reads, if the role may read it. Unlike [`check`], it may call any function.
pub fn analyze(sql: &str) -> Result<Checked, SqlError> {
    analyze_and(sql, |_, _| Ok(()))
}

fn analyze_and(
    sql: &str,
    check_further: impl FnOnce(*mut Query, Usage) -> Result<(), SqlError>,
) -> Result<Checked, SqlError> {
    if sql.len() > MAX_SQL_BYTES {
        let message = format!("the statement has {} bytes, over the limit of {MAX_SQL_BYTES}", sql.len());
        return Err(SqlError::new(PgSqlErrorCode::ERRCODE_PROGRAM_LIMIT_EXCEEDED, message));
    }
    let source = text::encode(sql);
    if text::decode(source.as_bytes()) != sql {
        let message = "the statement holds a character that this database cannot store";
        return Err(SqlError::new(PgSqlErrorCode::ERRCODE_UNTRANSLATABLE_CHARACTER, message));
    }
    let mut hidden_names = Vec::new();
    let outcome = rolled_back(|| {
        unsafe { pg_sys::XactReadOnly = true };
        with_settings(&[("lock_timeout", LOCK_TIMEOUT)], || {
            let (checked, query, usage) = analyze_statement(&source, &mut hidden_names)?;
            check_further(query, usage).map(|()| checked)
        })
    });
    outcome.unwrap_or_else(|error| Err(refusal::from_server(error, sql, &hidden_names)))
}

fn analyze_statement(
    sql: &CStr,
    hidden_names: &mut Vec<String>,
) -> Result<(Checked, *mut Query, Usage), SqlError> {
    let raw = statement::parse(sql)?;
    let statement = statement::text_of(unsafe { &*raw }, sql);
    let named = statement::screen(unsafe { &*raw })?;
    hidden_names.extend(named.into_iter().flat_map(privileges::hidden_columns));

    let query = unsafe { pg_sys::parse_analyze_fixedparams(raw, sql.as_ptr(), null(), 0, null_mut()) };
    let usage = unsafe { Usage::of(query) };
    if let Some(read) = usage.reads.iter().find(|read| !read.is_permitted()) {
        return Err(denied(read.relation));
    }
    let relations = usage.reads.iter().map(|read| read.relation).collect();
    let columns =
        usage.reads.iter().flat_map(|read| read.columns.iter().map(|&number| (read.relation, number)));
    Ok((Checked { statement, relations, columns: columns.collect() }, query, usage))
}

/// What an analyzed query does, at every level.
#[derive(Default)]
struct Usage {
    reads: Vec<Read>,
    calls: Calls,
    locks_rows: bool,
}

impl Usage {
    unsafe fn of(query: *mut Query) -> Self {
        let mut usage = Self::default();
        unsafe {
            tree::walk(query.cast(), |node| {
                usage.calls.note(node);
                if (*node).type_ != NodeTag::T_Query {
                    return;
                }
                let level = &*node.cast::<Query>();
                usage.reads.extend(Read::all_of(level));
                usage.locks_rows |= !level.rowMarks.is_null();
                // A table's policies run for every query of it, so they say nothing about this one.
                for entry in tree::items::<pg_sys::RangeTblEntry>(level.rtable) {
                    (*entry).securityQuals = null_mut();
                }
            });
        }
        usage
    }
}

fn refuse_excluded(reads: &[Read]) -> Result<(), SqlError> {
    let patterns = settings::exclude();
    let excluded = reads.iter().map(|read| read.relation).find(|&relation| {
        names::of_relation(relation).is_some_and(|(schema, name)| patterns.matches(&schema, &name))
    });
    excluded.map_or(Ok(()), |relation| Err(denied(relation)))
}
