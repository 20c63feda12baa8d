//! Reads the first pages of a heap, with no plan, no policy and no wait.

use super::cell::Cell;
use super::extent::Part;
use crate::error::SqlError;
use crate::pg::text;
use crate::pg::transaction::{rolled_back, try_lock};
use pgrx::pg_sys::{self, Datum, HeapTuple, Oid, ScanDirection, ScanOptions};
use pgrx::{PgRelation, PgSqlErrorCode};
use std::hash::{Hash, Hasher};
use std::ptr::null_mut;

pub struct Heap {
    relation: pg_sys::Relation,
    pages: u32,
    /// The place in a tuple and the base type of each wanted column.
    columns: Vec<(usize, Oid)>,
}

/// Runs `work` on the named columns of `part`, and releases the lock. It fails if the table is
/// locked, or no longer has those columns.
pub fn open(part: &Part, names: &[&str], work: impl FnOnce(&Heap)) -> Result<(), SqlError> {
    let opened = rolled_back(|| unsafe {
        let no_lock = pg_sys::NoLock as pg_sys::LOCKMODE;
        let relation = try_lock(part.id).then(|| pg_sys::try_relation_open(part.id.into(), no_lock))?;
        if (*relation.as_ref()?.rd_rel).relam != pg_sys::HEAP_TABLE_AM_OID {
            return None;
        }
        let borrowed = PgRelation::from_pg(relation);
        let attributes = borrowed.tuple_desc();
        let column = |name: &&str| {
            let number = pg_sys::SPI_fnumber((*relation).rd_att, text::encode(name).as_ptr());
            let place = usize::try_from(number - 1).ok()?;
            Some((place, pg_sys::getBaseType(attributes.get(place)?.atttypid)))
        };
        let columns = names.iter().map(column).collect::<Option<_>>()?;
        // The rollback closes the relation.
        work(&Heap { relation, pages: part.pages, columns });
        Some(())
    });
    opened?.ok_or_else(|| SqlError::new(PgSqlErrorCode::ERRCODE_LOCK_NOT_AVAILABLE, "the table is in use"))
}

impl Heap {
    /// Visits the tuples that are committed or this transaction's own, until `visit` says false.
    ///
    /// The transaction's snapshot would be too old for a cache, and would make a serializable
    /// transaction depend on rows that it never asked for.
    pub fn tuples(&self, mut visit: impl FnMut(HeapTuple) -> bool) {
        unsafe {
            let (snapshot, flags) = (&raw mut pg_sys::SnapshotSelfData, ScanOptions::SO_TYPE_TIDRANGESCAN);
            let scan = pg_sys::heap_beginscan(self.relation, snapshot, 0, null_mut(), null_mut(), flags);
            pg_sys::heap_setscanlimits(scan, 0, self.pages);
            loop {
                let tuple = pg_sys::heap_getnext(scan, ScanDirection::ForwardScanDirection);
                if tuple.is_null() || !visit(tuple) {
                    break;
                }
            }
            pg_sys::heap_endscan(scan);
        }
    }

    /// The same for the wanted cells of each tuple.
    pub fn rows(&self, mut visit: impl FnMut(&[Option<Cell>]) -> bool) {
        let description = unsafe { (*self.relation).rd_att };
        let width = unsafe { (*description).natts } as usize;
        let (mut datums, mut nulls, mut row) = (vec![Datum::null(); width], vec![true; width], Vec::new());
        self.tuples(|tuple| {
            unsafe { pg_sys::heap_deform_tuple(tuple, description, datums.as_mut_ptr(), nulls.as_mut_ptr()) };
            let cell = |&(place, type_id): &(usize, Oid)| {
                (!nulls[place]).then(|| unsafe { Cell::new(datums[place], type_id) })
            };
            row.clear();
            row.extend(self.columns.iter().map(cell));
            visit(&row)
        });
    }
}

/// Covers what DDL can change while every tuple stays as it was.
impl Hash for Heap {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (unsafe { (*(*self.relation).rd_rel).relfilenode }, &self.columns).hash(hasher);
    }
}
