//! Reads a table through its policies, as the calling role. Nothing read here is cached: a policy
//! may depend on any setting.

use super::NO_WAIT;
use super::cell::Cell;
use super::extent::Extent;
use crate::check::tree::items;
use crate::pg::transaction::{rolled_back, with_settings};
use crate::pg::{names, text};
use grasp_core::cells::HEAD_PAGES;
use grasp_core::{Table, TableId, quote};
use pgrx::pg_sys::{self, Oid, SPIPlanPtr};
use std::ffi::c_int;
use std::ptr::{null, null_mut};

/// A query locks every partition, so a table with more is not queried.
const MAX_RELATIONS: usize = 256;
const SETTINGS: &[(&str, &str)] = &[
    NO_WAIT,
    ("jit", "off"),
    ("enable_tidscan", "on"),
    ("seq_page_cost", "1"),
    ("client_min_messages", "error"),
];

pub fn applies(table: TableId) -> bool {
    let status = unsafe { pg_sys::check_enable_rls(table.into(), Oid::INVALID, true) };
    status == pg_sys::CheckEnableRlsResult::RLS_ENABLED as c_int
}

/// Visits the permitted rows of a small table, or of the start of a large one, until `visit` says
/// false. There are none if a policy fails, waits, writes or reads what grasp must not.
pub fn read(
    table: &Table,
    columns: &[usize],
    limit: Option<usize>,
    visit: impl FnMut(&[Option<Cell>]) -> bool,
) {
    let extent = Extent::of(table);
    if extent.is_empty() || !extent.is_complete || extent.relations > MAX_RELATIONS {
        return;
    }
    let names: Vec<_> =
        columns.iter().map(|&position| quote::identifier(&table.columns[position].name)).collect();
    let mut sql = format!("SELECT {} FROM {}", names.join(", "), quote::table(table));
    // LIMIT alone would read on until a policy lets enough rows through.
    if !extent.is_small() {
        let pages = HEAD_PAGES.div_ceil(extent.parts.len() as u32);
        sql += &format!(" WHERE ctid OPERATOR(pg_catalog.<) '({pages},0)'::pg_catalog.tid");
    }
    // SAFETY: the plan has no parameters. The rollback closes the SPI connection.
    _ = rolled_back(|| unsafe {
        pg_sys::XactReadOnly = true;
        with_settings(SETTINGS, || {
            pg_sys::SPI_connect();
            let plan = pg_sys::SPI_prepare(text::encode(&sql).as_ptr(), 0, null_mut());
            if is_bounded(plan) {
                pg_sys::SPI_execute_plan(plan, null_mut(), null(), true, limit.unwrap_or(0) as _);
                visit_result(visit);
            }
            pg_sys::SPI_finish();
        })
    });
}

/// Whether the query, policies included, reads only local heaps, and none of them at length.
unsafe fn is_bounded(plan: SPIPlanPtr) -> bool {
    let source = unsafe { &*items::<pg_sys::CachedPlanSource>(pg_sys::SPI_plan_get_plan_sources(plan))[0] };
    let extents: Vec<Extent> =
        unsafe { names::oids(source.relationOids) }.into_iter().map(Extent::of_relation).collect();
    // Even planning can contact a foreign server, so this comes first.
    if extents.iter().any(|extent| !extent.is_complete || extent.relations > MAX_RELATIONS) {
        return false;
    }
    let planned =
        unsafe { &*items::<pg_sys::PlannedStmt>((*pg_sys::SPI_plan_get_cached_plan(plan)).stmt_list)[0] };
    let cost = unsafe { (*planned.planTree).total_cost };
    // A scan costs at least 1 a page, so a cheaper plan has none.
    extents.iter().all(|extent| extent.is_small() || cost < f64::from(extent.pages()))
}

unsafe fn visit_result(mut visit: impl FnMut(&[Option<Cell>]) -> bool) {
    unsafe {
        let result = &*pg_sys::SPI_tuptable;
        let base_type = |number| (number, pg_sys::getBaseType(pg_sys::SPI_gettypeid(result.tupdesc, number)));
        let columns: Vec<(c_int, Oid)> = (1..=(*result.tupdesc).natts).map(base_type).collect();
        (0..result.numvals as usize).all(|row| {
            let cell = |&(number, type_id): &(c_int, Oid)| {
                let mut is_null = false;
                let datum =
                    pg_sys::SPI_getbinval(*result.vals.add(row), result.tupdesc, number, &mut is_null);
                (!is_null).then(|| Cell::new(datum, type_id))
            };
            visit(&columns.iter().map(cell).collect::<Vec<_>>())
        });
    }
}
