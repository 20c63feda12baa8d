//! Work that must leave no trace in the caller's transaction.

use crate::error::SqlError;
use pgrx::pg_sys::{self, panic::CaughtError};
use pgrx::{PgSqlErrorCode, PgTryBuilder};
use std::ffi::CString;
use std::panic::AssertUnwindSafe;

/// Runs `work` in a subtransaction that is always rolled back, which releases its locks, settings
/// and server memory. An SQL error is returned; a cancel, a timeout or a Rust panic goes on up.
pub fn rolled_back<T>(work: impl FnOnce() -> T) -> Result<T, SqlError> {
    let (memory, owner) = unsafe { (pg_sys::CurrentMemoryContext, pg_sys::CurrentResourceOwner) };
    unsafe { pg_sys::BeginInternalSubTransaction(std::ptr::null()) };
    let outcome = PgTryBuilder::new(AssertUnwindSafe(|| Ok(work())))
        .catch_others(|error| Err(Box::new(error)))
        .execute();
    unsafe {
        pg_sys::RollbackAndReleaseCurrentSubTransaction();
        pg_sys::CurrentMemoryContext = memory;
        pg_sys::CurrentResourceOwner = owner;
    }
    outcome.map_err(|caught| match *caught {
        CaughtError::PostgresError(report) | CaughtError::ErrorReport(report)
            if report.sql_error_code() != PgSqlErrorCode::ERRCODE_QUERY_CANCELED =>
        {
            SqlError {
                code: report.sql_error_code(),
                message: report.message().into(),
                detail: report.detail().map(Into::into),
                hint: report.hint().map(Into::into),
            }
        }
        other => other.rethrow(),
    })
}

/// Runs `work` with the settings changed, as a function's `SET` clause does. After an error, the
/// abort of the transaction or subtransaction restores them.
pub fn with_settings<T>(settings: &[(&str, &str)], work: impl FnOnce() -> T) -> T {
    let c_string = |text: &str| CString::new(text).expect("settings hold no NUL");
    let level = unsafe { pg_sys::NewGUCNestLevel() };
    for (name, value) in settings {
        unsafe {
            pg_sys::set_config_option(
                c_string(name).as_ptr(),
                c_string(value).as_ptr(),
                pg_sys::GucContext::PGC_USERSET,
                pg_sys::GucSource::PGC_S_SESSION,
                pg_sys::GucAction::GUC_ACTION_SAVE,
                true,
                0,
                false,
            );
        }
    }
    let result = work();
    unsafe { pg_sys::AtEOXact_GUC(true, level) };
    result
}

/// Takes the lock of a `SELECT` if that needs no wait. Call it inside [`rolled_back`], which
/// releases the lock.
pub fn try_lock(relation: u32) -> bool {
    unsafe {
        pg_sys::ConditionalLockRelationOid(relation.into(), pg_sys::AccessShareLock as pg_sys::LOCKMODE)
    }
}
