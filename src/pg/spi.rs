//! Runs the queries of `sql/queries`.

use super::{PerBackend, per_backend, text};
use pgrx::pg_sys;
use std::collections::HashMap;
use std::ffi::{c_char, c_int};
use std::ptr::null_mut;

thread_local! {
    static PLANS: PerBackend<HashMap<&'static str, pg_sys::SPIPlanPtr>> = per_backend();
}

/// The first column, which must be `text`, of a read-only query with `text` parameters. NULLs are
/// left out. The plan is kept for the life of the backend.
///
/// The query sees everything committed so far and this transaction's own changes, whatever the
/// isolation level: caches outlive the transaction, so its snapshot is too old for them.
pub fn latest_rows(query: &'static str, parameters: &[Option<&str>]) -> Vec<String> {
    // SAFETY: the plan takes as many `text` values as are passed. After an error, the abort of the
    // transaction or subtransaction closes the SPI connection.
    unsafe {
        pg_sys::SPI_connect();
        let plan = plan(query, parameters.len());
        let mut values: Vec<_> =
            parameters.iter().map(|value| text::to_datum(value.unwrap_or_default())).collect();
        let nulls: Vec<_> = parameters.iter().map(|value| value.map_or(b'n', |_| b' ') as c_char).collect();
        let snapshot = pg_sys::GetLatestSnapshot();
        let status = pg_sys::SPI_execute_snapshot(
            plan,
            values.as_mut_ptr(),
            nulls.as_ptr(),
            snapshot,
            null_mut(),
            true,
            false,
            0,
        );
        assert_eq!(status, pg_sys::SPI_OK_SELECT as c_int, "the query is not a SELECT");

        let table = &*pg_sys::SPI_tuptable;
        assert_eq!(
            pg_sys::SPI_gettypeid(table.tupdesc, 1),
            pg_sys::TEXTOID,
            "the query does not return text"
        );
        let rows = (0..table.numvals as usize).filter_map(|row| {
            let mut is_null = false;
            let datum = pg_sys::SPI_getbinval(*table.vals.add(row), table.tupdesc, 1, &mut is_null);
            (!is_null).then(|| text::from_datum(datum))
        });
        let rows = rows.collect();
        pg_sys::SPI_finish();
        rows
    }
}

unsafe fn plan(query: &'static str, parameter_count: usize) -> pg_sys::SPIPlanPtr {
    if let Some(plan) = PLANS.with(|plans| plans.borrow().get(query).copied()) {
        return plan;
    }
    let mut types = vec![pg_sys::TEXTOID; parameter_count];
    let plan = unsafe {
        pg_sys::SPI_prepare(text::encode(query).as_ptr(), types.len() as c_int, types.as_mut_ptr())
    };
    assert_eq!(unsafe { pg_sys::SPI_keepplan(plan) }, 0, "the query could not be prepared");
    PLANS.with(|plans| plans.borrow_mut().insert(query, plan));
    plan
}
