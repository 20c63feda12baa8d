//! What has been kept so far, and why.

use crate::index::Place;
use crate::{Index, Reason};
use std::collections::BTreeMap;

#[derive(Debug)]
pub struct Selection {
    reasons: BTreeMap<Place, Reason>,
    /// In the order in which they were kept.
    tables: Vec<usize>,
    max_tables: usize,
    pub truncated: bool,
}

impl Selection {
    pub fn new(max_tables: usize) -> Self {
        Self { reasons: BTreeMap::new(), tables: Vec::new(), max_tables, truncated: false }
    }

    /// Keeps a table, or a column with its table. False if `max_tables` leaves no room.
    pub fn keep(&mut self, place: Place, reason: Reason) -> bool {
        if !self.has_table(place.table) {
            if reason != Reason::Included && !self.has_room_for(1) {
                return false;
            }
            self.tables.push(place.table);
            self.reasons.insert(Place::table(place.table), reason);
        }
        self.reasons.entry(place).and_modify(|known| *known = reason.min(*known)).or_insert(reason);
        true
    }

    /// Notes a truncation if there is none.
    pub fn has_room_for(&mut self, tables: usize) -> bool {
        let fits = self.tables.len() + tables <= self.max_tables;
        self.truncated |= !fits;
        fits
    }

    /// Keeps the other columns of every kept table, for the reason that the table was kept.
    pub fn keep_whole_tables(&mut self, index: &Index) {
        for &table in &self.tables {
            let reason = self.reasons[&Place::table(table)];
            index.columns_of(table).for_each(|column| _ = self.reasons.entry(column).or_insert(reason));
        }
    }

    pub fn reason(&self, place: Place) -> Option<Reason> {
        self.reasons.get(&place).copied()
    }

    pub fn has_table(&self, table: usize) -> bool {
        self.reasons.contains_key(&Place::table(table))
    }

    pub fn tables(&self) -> Vec<usize> {
        self.tables.clone()
    }
}
