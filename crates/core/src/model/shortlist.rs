//! Chooses the tables and columns that the network gets to see.

use super::candidates::Candidates;
use super::evidence::Evidence;
use super::files::ModelFiles;
use super::runtime::{Input, Network, Runtime};
use crate::index::Place;
use crate::joins::spatial::is_spatial_word;
use crate::scores::Scores;
use crate::{Error, Index, Result, TypeClass};
use ndarray::{ArrayView, Axis, Dimension};
use rustc_hash::FxHashMap;

/// The logit of a table that the ranker did not see.
const UNRANKED: f32 = -9.0;

/// What one logit is worth as a lead over the threshold: the temperature of the network's loss.
const LEAD_PER_LOGIT: f32 = 0.07;
/// The ranker's share in a table's score. On held-out schemas, with 10 tables kept, shares of 0, 0.3,
/// 0.6 and 0.8 kept every needed table for 65%, 69%, 72% and 72% of questions.
const RANKER_SHARE: f32 = 0.55;

pub struct Ranker(Network);

/// The ranker's logits.
pub struct Ranking {
    /// Best first.
    pub tables: Vec<usize>,
    logits: FxHashMap<usize, f32>,
}

pub(super) fn batch_of_one<T, D: Dimension>(array: ArrayView<'_, T, D>) -> ndarray::ArrayViewD<'_, T> {
    array.insert_axis(Axis(0)).into_dyn()
}

impl Ranker {
    pub fn load(runtime: &Runtime, files: &mut ModelFiles) -> Result<Self> {
        runtime.open(files, "ranker").map(Self)
    }

    pub fn rank(&mut self, evidence: &Evidence) -> Result<Ranking> {
        let candidates = Candidates::new(evidence);
        let inputs = vec![
            ("table_features", Input::Float(batch_of_one(candidates.table_features.view()))),
            ("word_features", Input::Float(batch_of_one(candidates.word_features.view()))),
            ("pair_features", Input::Float(batch_of_one(candidates.pair_features.view()))),
            ("references", Input::Float(batch_of_one(candidates.references.view()))),
        ];
        let [logits] = self.0.run(inputs, ["logits"])?;
        if logits.len() != candidates.tables.len() {
            return Err(Error::Inference("the ranker's output has the wrong size".into()));
        }
        let logits: FxHashMap<_, _> = candidates.tables.iter().copied().zip(logits).collect();
        let mut tables = candidates.tables;
        tables.sort_by(|a, b| logits[b].total_cmp(&logits[a]));
        Ok(Ranking { tables, logits })
    }
}

impl Ranking {
    /// Among many tables the two networks err differently, so their mean beats either.
    pub(super) fn blend_into(&self, scores: &mut Scores) {
        for (place, lead) in scores.leads.iter_mut().filter(|(place, _)| place.column.is_none()) {
            *lead += RANKER_SHARE * (LEAD_PER_LOGIT * self.logit(place.table) - *lead);
        }
    }

    pub fn logit(&self, table: usize) -> f32 {
        self.logits.get(&table).map_or(UNRANKED, |logit| logit.max(UNRANKED))
    }
}

/// The most that a shortlist holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub tables: usize,
    pub columns: usize,
}

impl Size {
    /// For a schema of so few tables that the network's word alone counts.
    pub const WHOLE: Self = Self { tables: 16, columns: 200 };
    pub const SHORTLIST: Self = Self { tables: 40, columns: 96 };

    pub fn of(index: &Index) -> Self {
        if index.facts.len() <= Self::WHOLE.tables {
            return Self::WHOLE;
        }
        // Below the limit on tables, their room goes to columns.
        let spare = Self::SHORTLIST.tables.saturating_sub(index.facts.len());
        Self { columns: Self::SHORTLIST.columns + 4 * spare, ..Self::SHORTLIST }
    }
}

/// The part of a schema that the network sees, in the order of the index.
#[derive(Clone, Debug)]
pub struct Shortlist {
    pub tables: Vec<usize>,
    pub columns: Vec<Place>,
}

impl Shortlist {
    /// The best tables, of which the better ones get more of the columns.
    pub fn new(evidence: &Evidence, ranking: &Ranking, size: Size) -> Self {
        let tables = &ranking.tables[..ranking.tables.len().min(size.tables)];
        let standing: FxHashMap<_, _> =
            tables.iter().enumerate().map(|(rank, &table)| (table, (rank as f32).ln_1p())).collect();
        let is_spatial = evidence.links.question.words.iter().any(is_spatial_word);
        let mut columns = Vec::new();
        for &table in tables {
            let mut own: Vec<_> = evidence
                .index
                .columns_of(table)
                .map(|column| (promise(evidence, column, is_spatial), column))
                .collect();
            for key in evidence.index.facts[table].keys.iter().map(|&key| &evidence.index.keys[key]) {
                let bonus = standing.get(&key.other_end(table)).map_or(0.0, |standing| 1.5 - 0.35 * standing);
                key.columns_in(table).iter().for_each(|&column| own[column].0 = own[column].0.max(bonus));
            }
            own.sort_by(|a, b| b.0.total_cmp(&a.0));
            // Each further column of a table is worth less, so that a wide one cannot take them all.
            let discounted = |(rank, (promise, column)): (usize, (f32, Place))| {
                (promise - 0.45 * standing[&table] - 0.015 * rank as f32, column)
            };
            columns.extend(own.into_iter().enumerate().map(discounted));
        }
        columns.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut shortlist = Self {
            tables: tables.to_vec(),
            columns: columns.iter().take(size.columns).map(|(_, column)| *column).collect(),
        };
        shortlist.tables.sort_unstable();
        shortlist.columns.sort_unstable();
        shortlist
    }

    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.tables.iter().map(|&table| Place::table(table)).chain(self.columns.iter().copied())
    }
}

/// How likely a column is to be needed if its table is, by its name, values and type.
fn promise(evidence: &Evidence, column: Place, is_spatial: bool) -> f32 {
    let (name, clues) = (evidence.coverage(evidence.name_words(column)), evidence.clues(column));
    let comment = evidence.coverage(evidence.index.comment_at(column));
    let by_type = match evidence.index.class_at(column) {
        Some(TypeClass::Time) if evidence.tells_time => 0.5,
        Some(TypeClass::Spatial) => 0.6 + f32::from(is_spatial),
        _ if evidence.index.is_label(column) => 0.6,
        _ => 0.0,
    };
    let by_clues = 1.5 * clues.value()
        + 0.5 * f32::from(!clues.partial_values.is_empty())
        + 4.0 * f32::from(!clues.terms.is_empty())
        + clues.example;
    let by_name = name.meant
        + 0.5 * name.strongest
        + 0.5 * name.topical
        + 0.3 * f32::from(evidence.is_spelled_out(column));
    by_name.max(0.6 * comment.strongest + comment.meant) + by_type + by_clues
}
