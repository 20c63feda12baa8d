//! The common values that `ANALYZE` found. Reading them takes no lock on the table.

use super::cell::Cell;
use crate::error::SqlError;
use crate::pg::names;
use crate::pg::transaction::rolled_back;
use grasp_core::TableId;
use pgrx::pg_sys::{self, AttStatsSlot, FormData_pg_statistic, HeapTuple, Oid};
use std::ffi::c_int;

/// Visits the relation's latest rows in `pg_statistic`.
pub fn tuples(relation: TableId, mut visit: impl FnMut(HeapTuple)) -> Result<(), SqlError> {
    // SAFETY: the key matches the index's first column. The rollback closes the catalog.
    rolled_back(|| unsafe {
        let catalog = pg_sys::table_open(pg_sys::StatisticRelationId, pg_sys::AccessShareLock as c_int);
        let mut key = pg_sys::ScanKeyData::default();
        let (column, strategy) =
            (pg_sys::Anum_pg_statistic_starelid as i16, pg_sys::BTEqualStrategyNumber as u16);
        pg_sys::ScanKeyInit(&mut key, column, strategy, pg_sys::F_OIDEQ.into(), relation.into());
        let (index, snapshot) = (pg_sys::StatisticRelidAttnumInhIndexId, &raw mut pg_sys::SnapshotSelfData);
        let scan = pg_sys::systable_beginscan(catalog, index.into(), true, snapshot, 1, &mut key);
        std::iter::repeat_with(|| pg_sys::systable_getnext(scan))
            .take_while(|tuple| !tuple.is_null())
            .for_each(&mut visit);
        pg_sys::systable_endscan(scan);
    })
}

/// Visits each value with the place of its column in `names`.
pub fn common_values(
    relation: TableId,
    names: &[&str],
    mut visit: impl FnMut(usize, Cell),
) -> Result<(), SqlError> {
    let number = |name: &&str| names::column_number(relation.into(), name);
    let numbers: Vec<_> = names.iter().map(number).collect();
    tuples(relation, |tuple| unsafe {
        let row = &*pg_sys::heap_tuple_get_struct::<FormData_pg_statistic>(tuple);
        let Some(column) = numbers.iter().position(|&number| number == Some(row.staattnum)) else { return };
        // Where the values come from a fixed list, the histogram holds the rarer ones.
        let histogram = (row.stadistinct > 0.0).then_some(pg_sys::STATISTIC_KIND_HISTOGRAM);
        for kind in [pg_sys::STATISTIC_KIND_MCV, pg_sys::STATISTIC_KIND_MCELEM].into_iter().chain(histogram) {
            let (mut slot, flags) = (AttStatsSlot::default(), pg_sys::ATTSTATSSLOT_VALUES as c_int);
            if pg_sys::get_attstatsslot(&mut slot, tuple, kind as c_int, Oid::INVALID, flags) {
                let type_id = pg_sys::getBaseType(slot.valuetype);
                (0..slot.nvalues as usize)
                    .for_each(|at| visit(column, Cell::new(*slot.values.add(at), type_id)));
            }
        }
    })
}
