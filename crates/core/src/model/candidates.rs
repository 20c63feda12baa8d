//! The tables that the ranker compares, and the tensors that describe them.

use super::affinity::Closeness;
use super::evidence::{Evidence, TABLE_FEATURES, WORD_FEATURES};
use crate::JoinKind;
use crate::index::Place;
use ndarray::{Array2, Array3, aview1, s};

/// Bounds the ranker's work, so that a call costs the same on 1,000 tables and on 10,000.
const MOST_CANDIDATES: usize = 224;
/// The ranker reads this many of the question's words, the rarest.
const MOST_WORDS: usize = 20;
pub const PAIR_FEATURES: usize = 16;

pub struct Candidates {
    pub tables: Vec<usize>,
    pub table_features: Array2<f32>,
    pub word_features: Array2<f32>,
    /// For each table and word.
    pub pair_features: Array3<f32>,
    /// `[a, b]` is the trust in a key from `a` to `b`.
    pub references: Array2<f32>,
}

impl Candidates {
    pub fn new(evidence: &Evidence) -> Self {
        let (index, content) = (evidence.index, &evidence.affinity.content);
        let tables = likely_tables(evidence);
        let mut slots: Vec<_> = (0..content.len()).collect();
        slots.sort_by(|&a, &b| content[b].rarity.total_cmp(&content[a].rarity));
        slots.truncate(MOST_WORDS);
        let mut candidates = Self {
            table_features: Array2::zeros((tables.len(), TABLE_FEATURES)),
            word_features: Array2::zeros((slots.len().max(1), WORD_FEATURES)),
            pair_features: Array3::zeros((tables.len(), slots.len().max(1), PAIR_FEATURES)),
            references: Array2::zeros((tables.len(), tables.len())),
            tables: tables.clone(),
        };
        for (row, &slot) in slots.iter().enumerate() {
            candidates.word_features.row_mut(row).assign(&aview1(&evidence.word_features(slot)));
        }
        for (row, &table) in tables.iter().enumerate() {
            candidates.table_features.row_mut(row).assign(&aview1(&evidence.table_features(table)));
            let pairs = pair_features(evidence, table);
            for (column, &slot) in slots.iter().enumerate() {
                candidates.pair_features.slice_mut(s![row, column, ..]).assign(&aview1(&pairs[slot]));
            }
            for key in index.facts[table]
                .keys
                .iter()
                .map(|&key| &index.keys[key])
                .filter(|key| key.ref_table != table)
            {
                if let Ok(parent) = tables.binary_search(&key.ref_table) {
                    let trust = &mut candidates.references[[row, parent]];
                    *trust = trust.max(if key.kind == JoinKind::Inferred { 0.8 } else { 1.0 });
                }
            }
        }
        candidates
    }
}

/// A cheap first cut, in the order of the index: tables that the question touches, and their neighbours.
fn likely_tables(evidence: &Evidence) -> Vec<usize> {
    let (index, affinity) = (evidence.index, &evidence.affinity);
    let mut tables: Vec<_> = (0..index.facts.len()).collect();
    if tables.len() <= MOST_CANDIDATES {
        return tables;
    }
    let telling = |(word, nearest): (&crate::index::Word, &Closeness)| {
        nearest.strength().powi(2)
            * (1.0 - (word.tables_holding as f32).ln_1p() / (tables.len() as f32).ln_1p())
    };
    let in_column: Vec<f32> = index.vocabulary.words.iter().zip(&affinity.nearest).map(telling).collect();
    let own_score = |&table: &usize| {
        let (place, facts) = (Place::table(table), &index.facts[table]);
        let (name, clues) = (evidence.coverage(evidence.name_words(place)), evidence.clues(place));
        let (best, sum) = facts
            .column_words
            .iter()
            .chain(&facts.comment)
            .fold((0f32, 0.0), |(best, sum), &word| (best.max(in_column[word]), sum + in_column[word]));
        let columns = 0.5 * best + 0.6 * sum / (facts.column_words.len() as f32 + 10.0).sqrt();
        name.meant
            + 0.5 * name.strongest
            + name.topical
            + columns
            + clues.value()
            + clues.example
            + 2.0 * f32::from(!clues.terms.is_empty())
    };
    let own: Vec<f32> = tables.iter().map(own_score).collect();
    let offered: Vec<f32> = own
        .iter()
        .zip(&index.facts)
        .map(|(own, facts)| own / (1.0 + 0.15 * (facts.degree() as f32).ln_1p()))
        .collect();
    let with_neighbours = |&table: &usize| {
        let facts = &index.facts[table];
        let best =
            |tables: &[usize], scores: &[f32]| tables.iter().map(|&other| scores[other]).fold(0.0, f32::max);
        own[table]
            + (0.45 * best(&facts.children, &own)).max(0.35 * best(&facts.parents, &offered))
            + 0.08 * (facts.children.len() as f32).ln_1p()
    };
    let scores: Vec<f32> = tables.iter().map(with_neighbours).collect();
    tables.select_nth_unstable_by(MOST_CANDIDATES, |&a, &b| scores[b].total_cmp(&scores[a]).then(a.cmp(&b)));
    tables.truncate(MOST_CANDIDATES);
    tables.sort_unstable();
    tables
}

/// How each content word bears on one table.
fn pair_features(evidence: &Evidence, table: usize) -> Vec<[f32; PAIR_FEATURES]> {
    let (index, affinity, place) = (evidence.index, &evidence.affinity, Place::table(table));
    let (facts, words, clues) = (&index.facts[table], evidence.name_words(place), evidence.clues(place));
    let name = affinity.to_any(words);
    let head = affinity.to_any(words.last());
    let comment =
        affinity.to_any(facts.comment.iter().chain(facts.columns.iter().flat_map(|column| &column.comment)));
    let namespace = affinity.to_any(&index.vocabulary.names[facts.schema_name].words);
    let name_coverage = evidence.coverage(words).meant;
    // For attributes and for references: the nearest word, and the nearest whole name.
    let mut columns = vec![[(Closeness::default(), 0f32); 2]; name.len()];
    for column in &facts.columns {
        let words = &index.vocabulary.names[column.name].words;
        let coverage = evidence.coverage(words).meant;
        for &word in words {
            for (best, &pair) in columns.iter_mut().zip(affinity.row(word)) {
                let (nearest, whole) = &mut best[usize::from(column.is_reference)];
                (*nearest, *whole) = (nearest.max(pair), whole.max(pair.strength() * coverage));
            }
        }
    }
    let describe = |(slot, asked): (usize, &super::affinity::ContentWord)| {
        let covers = |ranges: &[std::ops::Range<usize>]| {
            f32::from(ranges.iter().any(|words| words.contains(&asked.position)))
        };
        let [(attribute, whole_attribute), (reference, _)] = columns[slot];
        let values = clues.values.iter().filter(|(words, _)| words.contains(&asked.position));
        [
            name[slot].spelling,
            name[slot].meaning,
            name[slot].strength() * name_coverage,
            head[slot].strength(),
            covers(evidence.links.spelled_out(facts.name)),
            attribute.spelling,
            attribute.meaning,
            whole_attribute,
            reference.strength(),
            comment[slot].spelling,
            comment[slot].meaning,
            namespace[slot].strength(),
            values.map(|(_, weight)| *weight).fold(0.0, f32::max),
            covers(&clues.partial_values),
            covers(&clues.terms),
            clues.example_words.get(slot).copied().unwrap_or_default(),
        ]
    };
    affinity.content.iter().enumerate().map(describe).collect()
}
