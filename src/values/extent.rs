//! Where a table's rows are and how much room they take, found without a lock.

use crate::pg::names;
use grasp_core::cells::{HEAD_PAGES, SMALL_TABLE_PAGES};
use grasp_core::{Table, TableId, TableKind};
use pgrx::pg_sys::{self, Oid};
use pgrx::varlena_to_byte_slice;
use std::cmp::Reverse;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

/// The partitions of a large table whose statistics or first pages stand for it.
const LEADING_PARTS: usize = 8;

/// A heap that is not empty: the table's own, a partition's or a child's.
#[derive(Clone, Copy)]
pub struct Part {
    pub id: TableId,
    pub pages: u32,
}

#[derive(Default)]
pub struct Extent {
    pub parts: Vec<Part>,
    /// Whether `parts` hold every row. Foreign tables and other access methods are not read.
    pub is_complete: bool,
    /// The table and all its descendants.
    pub relations: usize,
}

impl Extent {
    pub fn of(table: &Table) -> Self {
        match table.kind {
            TableKind::View => Self { is_complete: true, ..Self::default() },
            _ => Self::of_relation(table.id.into()),
        }
    }

    pub fn of_relation(relation: Oid) -> Self {
        let family = names::family(relation);
        let mut extent = Self { parts: Vec::new(), is_complete: true, relations: family.len() };
        for id in family {
            match heap_pages(id) {
                Some(0) => {}
                Some(pages) => extent.parts.push(Part { id: id.to_u32(), pages }),
                None => extent.is_complete = false,
            }
        }
        extent
    }

    pub fn pages(&self) -> u32 {
        self.parts.iter().fold(0, |pages, part| pages.saturating_add(part.pages))
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty() && (self.is_complete || self.relations == 0)
    }

    /// Each further partition may add the page that even one row takes.
    pub fn is_small(&self) -> bool {
        self.pages() < SMALL_TABLE_PAGES + self.parts.len() as u32
    }

    /// All of a small table, or the start of a large one.
    pub fn head(&self) -> Vec<Part> {
        if self.is_small() {
            return self.parts.clone();
        }
        let leading = self.parts.iter().take(LEADING_PARTS);
        leading.map(|part| Part { pages: part.pages.min(HEAD_PAGES), ..*part }).collect()
    }

    /// The table and its largest parts, since autovacuum analyzes only the partitions.
    pub fn best_described(&self, table: TableId) -> Vec<TableId> {
        let mut parts: Vec<&Part> = self.parts.iter().filter(|part| part.id != table).collect();
        parts.sort_by_key(|part| Reverse(part.pages));
        std::iter::once(table).chain(parts.iter().take(LEADING_PARTS).map(|part| part.id)).collect()
    }
}

/// `None` if the rows are not in a heap that this backend can read. Sizes stop at one file, 1 GB.
///
/// Asking the file system spares the lock, and the kilobytes that opening a relation leaves in
/// the server's caches.
fn heap_pages(relation: Oid) -> Option<u32> {
    let Some(class) = names::class(relation) else { return Some(0) };
    let is_unreadable = match class.relpersistence as u8 {
        pg_sys::RELPERSISTENCE_TEMP => unsafe { pg_sys::isOtherTempNamespace(class.relnamespace) },
        pg_sys::RELPERSISTENCE_UNLOGGED => unsafe { pg_sys::RecoveryInProgress() },
        _ => false,
    };
    if class.relkind as u8 == pg_sys::RELKIND_PARTITIONED_TABLE {
        return Some(0);
    }
    if is_unreadable || class.relam != pg_sys::HEAP_TABLE_AM_OID {
        return None;
    }
    let path = unsafe {
        let path =
            pgrx::direct_function_call_as_datum(pg_sys::pg_relation_filepath, &[Some(relation.into())])?;
        varlena_to_byte_slice(path.cast_mut_ptr())
    };
    let bytes = std::fs::metadata(OsStr::from_bytes(path)).ok()?.len();
    Some((bytes / u64::from(pg_sys::BLCKSZ)) as u32)
}
