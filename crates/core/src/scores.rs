//! The network's verdict on the tables and columns that it saw.

use crate::index::Place;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scores {
    pub table_threshold: f32,
    pub column_threshold: f32,
    /// Each score less its threshold, which is comparable between passes.
    pub leads: BTreeMap<Place, f32>,
}

impl Scores {
    pub fn lead(&self, place: Place) -> Option<f32> {
        self.leads.get(&place).copied()
    }

    pub fn threshold(&self, place: Place) -> f64 {
        rounded(if place.column.is_some() { self.column_threshold } else { self.table_threshold })
    }

    /// As reported. Selection uses this figure too, so that it never contradicts a reason.
    pub fn score(&self, place: Place) -> Option<f64> {
        Some(rounded((self.threshold(place) as f32 + self.lead(place)?).clamp(-1.0, 1.0)))
    }

    /// The scored tables, best first.
    pub fn ranking(&self) -> Vec<usize> {
        let mut tables: Vec<_> = self.leads.iter().filter(|(place, _)| place.column.is_none()).collect();
        tables.sort_by(|a, b| b.1.total_cmp(a.1));
        tables.into_iter().map(|(place, _)| place.table).collect()
    }

    /// The first of the best-scored places.
    pub fn best(&self, places: impl Iterator<Item = Place>) -> Option<Place> {
        let cost = |place: &Place| -self.lead(*place).unwrap_or(f32::MIN);
        places.min_by(|a, b| cost(a).total_cmp(&cost(b)))
    }
}

fn rounded(score: f32) -> f64 {
    (f64::from(score) * 1e4).round() / 1e4
}
