//! The values of the current view's tables, under one index, and when each is looked at again.
//!
//! What is held depends on the view and the data alone, never on earlier questions.

use super::NO_WAIT;
use super::entry::{Entry, Source};
use crate::catalog::View;
use crate::pg::check_for_interrupts;
use crate::pg::transaction::with_settings;
use grasp_core::catalog::Changes;
use grasp_core::cells::{MAX_PAGES, MAX_VALUE_BYTES};
use grasp_core::{Table, TableId, ValueMatch, ValueProbe, ValueSet};
use pgrx::pg_sys;
use serde_json::json;
use std::collections::{BTreeSet, HashMap};
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// No call misses a row that was committed longer ago than this.
const MAX_AGE: Duration = Duration::from_secs(5);
/// Tables plus pages that a call looks at before they are that old; about a millisecond's worth.
/// A smaller database is always current.
const WORK_PER_CALL: usize = 200;
/// The last quarter of the memory goes to short lists, so that a few tables of names and addresses
/// cannot crowd out every other table's states and categories.
const MAX_BYTES_IN_FULL: usize = MAX_VALUE_BYTES / 4 * 3;

/// Stays equal for as long as no transaction ends with a write, and this one writes nothing.
#[derive(Clone, Copy, PartialEq)]
pub struct Epoch(u64, pg_sys::CommandId);

impl Epoch {
    fn current() -> Self {
        let snapshot = unsafe { &*pg_sys::GetLatestSnapshot() };
        Self(snapshot.snapXactCompletionCount, snapshot.curcid)
    }
}

/// The tables that hold each key, by 32 bits of its hash.
#[derive(Default)]
struct Keys {
    holders: BTreeSet<(u32, TableId)>,
    tables_read: usize,
}

impl Keys {
    /// Brings the entry and its keys up to date; true if they changed.
    fn load(&mut self, entry: &mut Entry, source: Option<Source>) -> bool {
        let Some(old) = entry.load(source) else { return false };
        self.replace(entry.table.id, &old, &entry.set);
        self.tables_read += usize::from(source.is_some());
        true
    }

    fn replace(&mut self, table: TableId, old: &ValueSet, new: &ValueSet) {
        old.key_hashes().for_each(|hash| _ = self.holders.remove(&(hash as u32, table)));
        self.holders.extend(new.key_hashes().map(|hash| (hash as u32, table)));
    }

    fn tables(&self, hash: u64) -> impl Iterator<Item = TableId> {
        self.holders.range((hash as u32, 0)..=(hash as u32, TableId::MAX)).map(|&(_, table)| table)
    }
}

#[derive(Default)]
pub struct Cache {
    view: Weak<View>,
    /// One for each table of the view, in the same order.
    entries: Vec<Entry>,
    /// Those of other views, for a connection that switches between roles.
    idle: HashMap<TableId, Entry>,
    keys: Keys,
    /// Where the next round of early checks starts.
    cursor: usize,
    /// Whether the entries' sources fit their sizes. A cancel can leave it false.
    is_shared_out: bool,
    /// The epoch, if every entry was checked in it.
    current_in: Option<Epoch>,
}

impl Cache {
    /// The matches in each table that has some, whatever its policies say.
    pub fn find(&mut self, view: &Rc<View>, probe: &ValueProbe) -> Vec<(Arc<Table>, Vec<ValueMatch>)> {
        if self.view.as_ptr() != Rc::as_ptr(view) {
            self.switch_to(view);
        }
        let epoch = Epoch::current();
        if self.current_in != Some(epoch) {
            with_settings(&[NO_WAIT], || self.catch_up(epoch));
        }
        let holders = probe.key_hashes().flat_map(|hash| self.keys.tables(hash));
        let positions: BTreeSet<usize> = holders.filter_map(|table| view.index.position(table)).collect();
        let entries = positions.into_iter().map(|position| &self.entries[position]);
        let found = entries.map(|entry| (Arc::clone(&entry.table), probe.find(&entry.set)));
        found.filter(|(_, matches)| !matches.is_empty()).collect()
    }

    pub fn doubt(&mut self, changes: &Changes) {
        if changes.everything || !changes.relations.is_empty() {
            self.current_in = None;
            let entries = self.entries.iter_mut().chain(self.idle.values_mut());
            entries.filter(|entry| changes.touches(entry.table.id)).for_each(|entry| entry.checked = None);
        }
    }

    pub fn status(&self) -> serde_json::Value {
        let held = || self.entries.iter().chain(self.idle.values()).filter(|entry| !entry.set.is_empty());
        json!({
            "tables": held().count(),
            "tables_read": self.keys.tables_read,
            "tables_cut_short": self.entries.iter().filter(|entry| entry.is_cut_short()).count(),
            "bytes": held().map(Entry::bytes).sum::<usize>(),
            "max_bytes": 2 * MAX_VALUE_BYTES,
        })
    }

    fn switch_to(&mut self, view: &Rc<View>) {
        self.idle.extend(self.entries.drain(..).map(|entry| (entry.table.id, entry)));
        let entry = |table: &Arc<Table>| match self.idle.remove(&table.id) {
            Some(known) => known.seen_as(table),
            None => Entry::new(table),
        };
        self.entries = view.index.tables().iter().map(entry).collect();
        // A dropped table is in doubt, so its entry ends here.
        let mut bytes = 0;
        self.idle.retain(|&id, entry| {
            bytes += entry.bytes();
            let stays = entry.checked.is_some() && bytes <= MAX_VALUE_BYTES;
            if !stays {
                self.keys.replace(id, &entry.set, &ValueSet::default());
            }
            stays
        });
        self.idle.shrink_to_fit();
        (self.view, self.cursor, self.is_shared_out, self.current_in) = (Rc::downgrade(view), 0, false, None);
    }

    fn catch_up(&mut self, epoch: Epoch) {
        let mut must_share_out = !std::mem::take(&mut self.is_shared_out);
        let (now, due) = (Instant::now(), self.due(epoch));
        for &position in &due {
            check_for_interrupts();
            must_share_out |= self.entries[position].survey((epoch, now));
        }
        for &position in &due {
            let entry = &mut self.entries[position];
            must_share_out = must_share_out || self.keys.load(entry, entry.source);
        }
        if must_share_out {
            self.share_out();
        }
        self.is_shared_out = true;
        self.current_in = self.entries.iter().all(|entry| entry.is_current(epoch)).then_some(epoch);
    }

    /// The positions of the tables that are in doubt or overdue, and of the next few in turn.
    fn due(&mut self, epoch: Epoch) -> Vec<usize> {
        let (now, start, mut work) = (Instant::now(), self.cursor, 0);
        let is_due = |&position: &usize| {
            let entry = &self.entries[position];
            if entry.is_current(epoch) {
                return false;
            }
            if work >= WORK_PER_CALL {
                return entry.checked.is_none_or(|(_, at)| now >= at + MAX_AGE);
            }
            work += entry.work();
            self.cursor = position + 1;
            true
        };
        (start..self.entries.len()).chain(0..start).filter(is_due).collect()
    }

    /// Gives each table a source within the budgets, smallest first, and reads what has changed.
    fn share_out(&mut self) {
        let mut queue: Vec<&mut Entry> =
            self.entries.iter_mut().filter(|entry| entry.has_data() || entry.source.is_some()).collect();
        queue.sort_by_cached_key(|entry| entry.rank());
        let (mut pages, mut bytes) = (0, 0);
        for entry in queue {
            let source = if !entry.has_data() || bytes >= MAX_VALUE_BYTES {
                None
            } else if bytes >= MAX_BYTES_IN_FULL {
                Some(Source::ShortLists)
            } else if entry.extent.is_small() && pages + entry.extent.pages() <= MAX_PAGES {
                pages += entry.extent.pages();
                Some(Source::Rows)
            } else {
                Some(Source::Statistics)
            };
            self.keys.load(entry, source);
            bytes += entry.bytes();
        }
    }
}
