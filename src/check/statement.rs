//! What can be refused from the text alone, before analysis takes a lock or runs anything.

use super::privileges::may_read_something;
use super::refusal::{denied, not_read_only};
use super::tree::{items, walk_raw};
use crate::error::SqlError;
use crate::pg::text;
use pgrx::PgSqlErrorCode;
use pgrx::pg_sys::{self, NodeTag, Oid, RangeVar, RawStmt};
use std::collections::HashSet;
use std::ffi::CStr;
use std::ptr::null_mut;

/// The one `SELECT` in `sql`.
pub fn parse(sql: &CStr) -> Result<*mut RawStmt, SqlError> {
    let mode = pg_sys::RawParseMode::RAW_PARSE_DEFAULT;
    let statements = unsafe { items::<RawStmt>(pg_sys::raw_parser(sql.as_ptr(), mode)) };
    let [statement] = statements[..] else {
        let message = format!("expected one statement, found {}", statements.len());
        return Err(SqlError::new(PgSqlErrorCode::ERRCODE_SYNTAX_ERROR, message).hint("Write one SELECT."));
    };
    match unsafe { (*(*statement).stmt).type_ } {
        NodeTag::T_SelectStmt => Ok(statement),
        _ => Err(not_read_only("a statement other than SELECT")),
    }
}

/// The statement without the semicolons around it.
pub fn text_of(statement: &RawStmt, sql: &CStr) -> String {
    let rest = &sql.to_bytes()[statement.stmt_location.max(0) as usize..];
    let length = if statement.stmt_len > 0 { statement.stmt_len as usize } else { rest.len() };
    text::decode(&rest[..length]).trim().into()
}

/// Refuses writes, row locks and relations that the role cannot read at all. Returns the relations
/// that the statement may mean: a name can also be that of a `WITH` query.
pub fn screen(statement: &RawStmt) -> Result<Vec<Oid>, SqlError> {
    use NodeTag::*;
    let (mut names, mut with_names) = (Vec::<&RangeVar>::new(), HashSet::new());
    // SAFETY: each node is cast to the type that its tag names.
    unsafe {
        walk_raw(statement.stmt, |node| {
            match (*node).type_ {
                T_InsertStmt | T_UpdateStmt | T_DeleteStmt | T_MergeStmt => {
                    return Err(not_read_only("a WITH query that writes"));
                }
                T_IntoClause => return Err(not_read_only("SELECT INTO")),
                T_LockingClause => return Err(not_read_only("FOR UPDATE or FOR SHARE")),
                T_RangeVar => names.push(&*node.cast()),
                T_CommonTableExpr => {
                    with_names.insert(CStr::from_ptr((*node.cast::<pg_sys::CommonTableExpr>()).ctename));
                }
                _ => {}
            }
            Ok(())
        })?;
    }
    let mut relations = Vec::new();
    for name in names {
        let (lock, flags) = (pg_sys::NoLock as pg_sys::LOCKMODE, pg_sys::RVROption::RVR_MISSING_OK);
        let relation = unsafe { pg_sys::RangeVarGetRelidExtended(name, lock, flags, None, null_mut()) };
        if relation == Oid::INVALID || relations.contains(&relation) {
            continue;
        }
        let may_be_with =
            name.schemaname.is_null() && with_names.contains(unsafe { CStr::from_ptr(name.relname) });
        if !may_be_with && !may_read_something(relation) {
            return Err(denied(relation));
        }
        relations.push(relation);
    }
    Ok(relations)
}
