//! The cheapest way along keys from one table to those already kept.

use crate::index::Place;
use crate::scores::Scores;
use crate::{Index, JoinKind};
use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The tables between `start` and the nearest goal; `None` if that costs more than `budget`.
pub fn connect(
    index: &Index,
    scores: &Scores,
    start: usize,
    is_goal: impl Fn(usize) -> bool,
    budget: f32,
) -> Option<Vec<usize>> {
    // Costs are not negative, so their bits sort as they do.
    let mut queue = BinaryHeap::from([Reverse((0f32.to_bits(), start, Vec::new()))]);
    let mut settled = FxHashSet::default();
    while let Some(Reverse((cost, table, path))) = queue.pop() {
        if table != start && is_goal(table) {
            return Some(path);
        }
        if !settled.insert(table) {
            continue;
        }
        for key in index.facts[table].keys.iter().map(|&key| &index.keys[key]) {
            let next = key.other_end(table);
            let stop = (!is_goal(next)).then_some(next);
            let doubt = if key.kind == JoinKind::Inferred { 0.2 } else { 0.0 };
            let cost = f32::from_bits(cost) + doubt + stop.map_or(0.0, |stop| toll(index, scores, stop));
            if cost <= budget && !settled.contains(&next) {
                queue.push(Reverse((cost.to_bits(), next, path.iter().copied().chain(stop).collect())));
            }
        }
    }
    None
}

/// The price of passing through a table: a junction is cheap; a hub, a view or a low score is dear.
fn toll(index: &Index, scores: &Scores, table: usize) -> f32 {
    let facts = &index.facts[table];
    let shape = if facts.is_junction() { 0.4 } else { 0.6 + 0.2 * (facts.degree() as f32).ln_1p() };
    let doubt = -scores.lead(Place::table(table)).unwrap_or(-0.7).min(0.0);
    shape + 2.0 * doubt + 2.0 * f32::from(index.tables()[table].is_view())
}
