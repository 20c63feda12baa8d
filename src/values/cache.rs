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
struct Keys(BTreeSet<(u32, TableId)>);

impl Keys {
    fn replace(&mut self, table: TableId, old: &ValueSet, new: &ValueSet) {
        old.key_hashes().for_each(|hash| _ = self.0.remove(&(hash as u32, table)));
        self.0.extend(new.key_hashes().map(|hash| (hash as u32, table)));
    }

    fn tables(&self, hash: u64) -> impl Iterator<Item = TableId> {
        self.0.range((hash as u32, 0)..=(hash as u32, TableId::MAX)).map(|&(_, table)| table)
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
    /// False until a load has run to its end; a cancel can stop one anywhere.
    is_loaded: bool,
    /// The epoch, if every entry was checked in it.
    current_in: Option<Epoch>,
    tables_read: usize,
}

impl Cache {
    /// The matches in each table that has some, whatever its policies say.
    pub fn find(&mut self, view: &Rc<View>, probe: &ValueProbe) -> Vec<(Arc<Table>, Vec<ValueMatch>)> {
        if self.view.as_ptr() != Rc::as_ptr(view) {
            self.switch_to(view);
        }
        let epoch = Epoch::current();
        if self.current_in != Some(epoch) {
            self.survey(epoch);
            if !self.is_loaded {
                with_settings(&[NO_WAIT], || self.load());
            }
            self.current_in = self.entries.iter().all(|entry| entry.is_current(epoch)).then_some(epoch);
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
            "tables_read": self.tables_read,
            "tables_left_out": self.entries.iter().filter(|it| it.has_data() && it.source.is_none()).count(),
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
        (self.view, self.cursor, self.is_loaded, self.current_in) = (Rc::downgrade(view), 0, false, None);
    }

    /// Measures the tables that are in doubt or overdue, and the next few in turn.
    fn survey(&mut self, epoch: Epoch) {
        let (now, count, start) = (Instant::now(), self.entries.len(), self.cursor);
        let mut work = 0;
        for position in (start..count).chain(0..start) {
            let entry = &mut self.entries[position];
            if entry.is_current(epoch) {
                continue;
            }
            if work < WORK_PER_CALL {
                work += entry.work();
                self.cursor = position + 1;
            } else if entry.checked.is_some_and(|(_, at)| now - at < MAX_AGE) {
                continue;
            }
            check_for_interrupts();
            self.is_loaded = false;
            entry.survey((epoch, now));
        }
    }

    /// Shares the budgets out, smallest table first, and reads what has changed.
    fn load(&mut self) {
        let mut queue: Vec<&mut Entry> =
            self.entries.iter_mut().filter(|entry| entry.has_data() || entry.source.is_some()).collect();
        queue.sort_by_key(|entry| entry.rank());
        let (mut pages, mut bytes) = (0, 0);
        for entry in queue {
            let source = if !entry.has_data() || bytes >= MAX_VALUE_BYTES {
                None
            } else if entry.extent.is_small() && pages + entry.extent.pages() <= MAX_PAGES {
                pages += entry.extent.pages();
                Some(Source::Rows)
            } else {
                Some(Source::Statistics)
            };
            if let Some(old) = entry.load(source) {
                self.keys.replace(entry.table.id, &old, &entry.set);
                self.tables_read += usize::from(source.is_some());
            }
            bytes += entry.bytes();
        }
        self.is_loaded = true;
    }
}
