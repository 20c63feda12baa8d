//! A large schema is read twice: many tables with few columns, then the best with their neighbours.

use super::evidence::Evidence;
use super::shortlist::{Ranking, Shortlist};
use crate::Result;
use crate::index::Place;
use crate::joins::paths;
use crate::scores::Scores;

/// A schema within both limits passes whole.
pub const WIDE_TABLES: usize = 48;
pub const WHOLE_COLUMNS: usize = 200;
pub const WIDE_COLUMNS: usize = 56;
pub const DEEP_TABLES: usize = 14;
pub const DEEP_COLUMNS: usize = 84;
/// The second pass takes this many tables by score, and fills up with the neighbours of the first few.
const DEEP_BY_SCORE: usize = 10;
const ANCHORS: usize = 3;

pub fn fits_whole(evidence: &Evidence) -> bool {
    let tables = &evidence.index.facts;
    tables.len() <= DEEP_TABLES
        || tables.len() <= WIDE_TABLES
            && tables.iter().map(|table| table.columns.len()).sum::<usize>() <= WHOLE_COLUMNS
}

pub fn run(
    evidence: &Evidence,
    ranking: &Ranking,
    mut pass: impl FnMut(&Shortlist) -> Result<Scores>,
) -> Result<Scores> {
    if fits_whole(evidence) {
        return pass(&Shortlist::new(evidence, &ranking.tables, WHOLE_COLUMNS));
    }
    let wide = pass(&Shortlist::new(
        evidence,
        &ranking.tables[..ranking.tables.len().min(WIDE_TABLES)],
        WIDE_COLUMNS,
    ))?;
    let mut deep = pass(&Shortlist::new(evidence, &deep_tables(evidence, ranking, &wide), DEEP_COLUMNS))?;
    for (place, lead) in wide.leads {
        deep.leads.entry(place).and_modify(|known| *known = (*known + lead) / 2.0).or_insert(lead);
    }
    Ok(deep)
}

fn deep_tables(evidence: &Evidence, ranking: &Ranking, wide: &Scores) -> Vec<usize> {
    let (index, by_score) = (evidence.index, wide.ranking());
    let anchors = &by_score[..ANCHORS];
    let bridges = (1..ANCHORS).filter_map(|at| {
        paths::connect(index, wide, anchors[at], |table| anchors[..at].contains(&table), 6.0)
    });
    let mut unseen: Vec<_> = anchors.iter().flat_map(|&table| index.facts[table].neighbours()).collect();
    unseen.retain(|&table| wide.lead(Place::table(table)).is_none());
    unseen.sort_by(|&a, &b| ranking.logit(b).total_cmp(&ranking.logit(a)));
    let mut tables = Vec::new();
    for table in by_score[..DEEP_BY_SCORE]
        .iter()
        .copied()
        .chain(bridges.flatten())
        .chain(unseen)
        .chain(by_score.iter().copied())
    {
        if tables.len() < DEEP_TABLES && !tables.contains(&table) {
            tables.push(table);
        }
    }
    tables
}
