//! The cached values of one table.

use super::cache::Epoch;
use super::cell::Strings;
use super::extent::Extent;
use super::{heap, statistics};
use crate::error::SqlError;
use crate::pg::check_for_interrupts;
use grasp_core::cells::searchable_columns;
use grasp_core::{Table, ValueSet};
use pgrx::pg_sys::HeapTuple;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Instant;

/// Statistics take their turn for memory as a table of this many pages would.
const STATISTICS_RANK: u32 = 4;
const SHORT_LIST: usize = 32;
/// What a key takes in the cache's index.
const KEY_BYTES: usize = 16;

#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Source {
    Rows,
    Statistics,
    /// The statistics of only the columns that have few values.
    ShortLists,
}

pub struct Entry {
    pub table: Arc<Table>,
    /// Worked out once the table has data, since most of a large catalog may have none.
    columns: Option<Vec<usize>>,
    pub extent: Extent,
    /// `None` when the next call must look at the table.
    pub checked: Option<(Epoch, Instant)>,
    /// Whether `set` has yet to be compared with what the last survey found.
    is_pending: bool,
    pub source: Option<Source>,
    /// Of everything that `set` was made from.
    fingerprint: Option<u64>,
    pub set: ValueSet,
}

impl Entry {
    pub fn new(table: &Arc<Table>) -> Self {
        Self {
            table: Arc::clone(table),
            columns: None,
            extent: Extent::default(),
            checked: None,
            is_pending: false,
            source: None,
            fingerprint: None,
            set: ValueSet::default(),
        }
    }

    /// The entry for another view of its table, which may have other names or columns.
    pub fn seen_as(self, table: &Arc<Table>) -> Self {
        if Arc::ptr_eq(&self.table, table) || self.table == *table {
            return self;
        }
        let Table { schema, name, columns, .. } = &*self.table;
        let is_alike = (schema, name, columns) == (&table.schema, &table.name, &table.columns);
        let fingerprint = self.fingerprint.filter(|_| is_alike);
        Self { table: Arc::clone(table), columns: None, checked: None, fingerprint, ..self }
    }

    pub fn is_current(&self, epoch: Epoch) -> bool {
        let has_no_columns = self.columns.as_ref().is_some_and(Vec::is_empty);
        has_no_columns || self.checked.is_some_and(|(checked_in, _)| checked_in == epoch)
    }

    pub fn has_data(&self) -> bool {
        !self.extent.is_empty() && !self.columns().is_empty()
    }

    /// Whether the budgets left it less than its size alone would.
    pub fn is_cut_short(&self) -> bool {
        let in_full = if self.extent.is_small() { Source::Rows } else { Source::Statistics };
        self.has_data() && self.source != Some(in_full)
    }

    /// The tables and pages that the next check will look at.
    pub fn work(&self) -> usize {
        let pages = if self.source == Some(Source::Rows) { self.extent.pages() } else { 0 };
        self.extent.relations.max(1) + pages as usize
    }

    pub fn rank(&self) -> u32 {
        if self.extent.is_small() { self.extent.pages() } else { STATISTICS_RANK }
    }

    pub fn bytes(&self) -> usize {
        self.set.heap_bytes() + KEY_BYTES * self.set.key_hashes().len()
    }

    /// Measures the table; true if its claim on the budgets may have changed.
    pub fn survey(&mut self, check: (Epoch, Instant)) -> bool {
        let claim = |entry: &Self| (entry.has_data(), entry.extent.is_small(), entry.rank());
        let old_claim = claim(self);
        self.extent = Extent::of(&self.table);
        if !self.extent.is_empty() {
            self.columns.get_or_insert_with(|| searchable_columns(&self.table));
        }
        (self.checked, self.is_pending) = (Some(check), true);
        claim(self) != old_claim
    }

    /// Brings `set` up to date, and returns the one that it replaces, if any.
    pub fn load(&mut self, source: Option<Source>) -> Option<ValueSet> {
        if !self.is_pending && source == self.source {
            return None;
        }
        check_for_interrupts();
        let loaded = match source {
            Some(source) => self.read_if_changed(source),
            None => Ok((self.source.is_some() || !self.set.is_empty()).then(Default::default)),
        };
        let loaded = loaded.unwrap_or_else(|_| {
            // The table is locked or damaged. Its statistics need no lock, and stand in for its
            // rows until a later call gets through.
            self.checked = None;
            let stand_in = || self.read_if_changed(Source::Statistics).ok().flatten().unwrap_or_default();
            self.fingerprint.is_none().then(stand_in)
        });
        (self.source, self.is_pending) = (source, false);
        let set;
        (self.fingerprint, set) = loaded?;
        Some(std::mem::replace(&mut self.set, set))
    }

    fn columns(&self) -> &[usize] {
        self.columns.as_deref().unwrap_or_default()
    }

    fn read_if_changed(&self, source: Source) -> Result<Option<(Option<u64>, ValueSet)>, SqlError> {
        let Table { schema, name, columns, .. } = &*self.table;
        let names: Vec<&str> = self.columns().iter().map(|&position| &*columns[position].name).collect();
        let (parts, described) = match source {
            Source::Rows if self.extent.is_complete => (&self.extent.parts[..], Vec::new()),
            Source::Rows => (&self.extent.parts[..], vec![self.table.id]),
            Source::Statistics | Source::ShortLists => (&[][..], self.extent.best_described(self.table.id)),
        };

        // A row that changes gets a new place or a new creator, which is cheaper to see than its cells.
        let mut hasher = DefaultHasher::new();
        (source, schema, name, &names).hash(&mut hasher);
        for part in parts {
            heap::open(part, &names, |heap| {
                heap.hash(&mut hasher);
                heap.tuples(|tuple| hash_version(tuple, &mut hasher));
            })?;
        }
        for &relation in &described {
            statistics::tuples(relation, |tuple| _ = hash_version(tuple, &mut hasher))?;
        }
        let fingerprint = Some(hasher.finish());
        if fingerprint == self.fingerprint {
            return Ok(None);
        }

        let mut strings = Strings::new(self.columns());
        for part in parts {
            heap::open(part, &names, |heap| heap.rows(|row| strings.add_row(row)))?;
        }
        for &relation in &described {
            statistics::common_values(relation, &names, |column, cell| strings.add(column, cell))?;
        }
        if source == Source::ShortLists {
            strings.drop_columns_over(SHORT_LIST);
        }
        Ok(Some((fingerprint, strings.into_set(&self.table))))
    }
}

fn hash_version(tuple: HeapTuple, hasher: &mut DefaultHasher) -> bool {
    let (place, creator) = unsafe { ((*tuple).t_self, (*(*tuple).t_data).t_choice.t_heap.t_xmin) };
    let place = u64::from(place.ip_blkid.bi_lo) << 16 | u64::from(place.ip_posid);
    hasher.write_u64(place << 32 | u64::from(creator.into_inner()));
    true
}
