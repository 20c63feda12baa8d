//! The question–schema graph. Its nodes are the whole question, its words, the tables, then the columns.

use super::affinity::{ABBREVIATION, SAME_STEM};
use super::evidence::{Evidence, TABLE_FEATURES, WORD_FEATURES};
use super::relation::{Relation, add_distances};
use super::shortlist::{Ranking, Shortlist};
use crate::index::Place;
use crate::{Index, JoinKind, TypeClass};
use ndarray::{Array2, aview1, s};
use std::ops::Range;

const SIMILAR_COSINE: f32 = 0.55;
const RELATED_COSINE: f32 = 0.36;
const COLUMN_FEATURES: usize = 22;
const RANKER_FEATURES: usize = 2;
/// Each kind of node has its own slots.
const TABLE_SLOT: usize = WORD_FEATURES;
const COLUMN_SLOT: usize = TABLE_SLOT + TABLE_FEATURES + RANKER_FEATURES;
pub const NODE_FEATURES: usize = COLUMN_SLOT + COLUMN_FEATURES;

pub struct Graph {
    pub words: Range<usize>,
    pub tables: Range<usize>,
    pub columns: Range<usize>,
    /// What the encoder reads for each table and column.
    pub texts: Vec<String>,
    pub features: Array2<f32>,
    /// See [`add_distances`].
    pub codes: Array2<u8>,
}

impl Graph {
    pub fn new(evidence: &Evidence, ranking: &Ranking, shortlist: &Shortlist) -> Self {
        let words = 0..evidence.links.question.words.len() + 1;
        let tables = words.end..words.end + shortlist.tables.len();
        let columns = tables.end..tables.end + shortlist.columns.len();
        let mut graph = Self {
            texts: shortlist.places().map(|place| text(evidence.index, place)).collect(),
            features: Array2::zeros((columns.end, NODE_FEATURES)),
            codes: Array2::from_elem((columns.end, columns.end), Relation::Default as u8),
            words,
            tables,
            columns,
        };
        graph.add_features(evidence, ranking, shortlist);
        graph.relate_words();
        graph.relate_schema(evidence.index, shortlist);
        for (node, place) in (graph.tables.start..).zip(shortlist.places()) {
            graph.link_words(evidence, node, place);
        }
        graph.codes.diag_mut().fill(Relation::Itself as u8);
        add_distances(&mut graph.codes);
        graph
    }

    pub fn len(&self) -> usize {
        self.columns.end
    }

    pub fn is_empty(&self) -> bool {
        self.tables.is_empty()
    }

    fn relate(&mut self, a: usize, b: usize, forward: Relation, backward: Relation) {
        self.codes[[a, b]] = forward as u8;
        self.codes[[b, a]] = backward as u8;
    }

    fn add_features(&mut self, evidence: &Evidence, ranking: &Ranking, shortlist: &Shortlist) {
        let mut put = |node: usize, slot: usize, values: &[f32]| {
            self.features.slice_mut(s![node, slot..slot + values.len()]).assign(&aview1(values))
        };
        for (slot, word) in evidence.affinity.content.iter().enumerate() {
            put(word.position + 1, 0, &evidence.word_features(slot));
        }
        for (node, &table) in self.tables.clone().zip(&shortlist.tables) {
            let logit = ranking.logit(table);
            put(node, TABLE_SLOT, &evidence.table_features(table));
            put(node, TABLE_SLOT + TABLE_FEATURES, &[logit / 4.0, 1.0 / (1.0 + (-logit).exp())]);
        }
        for (node, &column) in self.columns.clone().zip(&shortlist.columns) {
            put(node, COLUMN_SLOT, &column_features(evidence, column));
        }
    }

    fn relate_words(&mut self) {
        for word in self.words.clone() {
            for (gap, relation) in [(1, Relation::QAdjacent), (2, Relation::QDistance2)] {
                if word + gap < self.words.end {
                    self.relate(word, word + gap, relation, relation);
                }
            }
        }
    }

    /// Later relations overwrite earlier ones, so the weakest come first.
    fn relate_schema(&mut self, index: &Index, shortlist: &Shortlist) {
        let (first_table, first_column) = (self.tables.start, self.columns.start);
        let table_node =
            |table: usize| shortlist.tables.binary_search(&table).ok().map(|at| first_table + at);
        let column_node = |table, column| {
            shortlist.columns.binary_search(&Place::column(table, column)).ok().map(|at| first_column + at)
        };
        let is_spatial = |(_, table): &(usize, &usize)| {
            index.facts[**table].columns.iter().any(|column| column.class == TypeClass::Spatial)
        };
        let spatial: Vec<_> =
            (first_table..).zip(&shortlist.tables).filter(is_spatial).map(|(node, _)| node).collect();
        for &a in &spatial {
            spatial.iter().for_each(|&b| self.relate(a, b, Relation::TSpatial, Relation::TSpatial));
        }
        let mut start = first_column;
        for siblings in shortlist.columns.chunk_by(|a, b| a.table == b.table) {
            let nodes = start..start + siblings.len();
            start = nodes.end;
            self.codes.slice_mut(s![nodes.clone(), nodes]).fill(Relation::CSameT as u8);
        }
        let own_keys = |&table: &usize| {
            index.facts[table].keys.iter().map(|&key| &index.keys[key]).filter(move |key| key.table == table)
        };
        let mut keys: Vec<_> = shortlist.tables.iter().flat_map(own_keys).collect();
        keys.sort_by_key(|key| key.kind != JoinKind::Inferred);
        for key in keys {
            let (Some(child), Some(parent)) = (table_node(key.table), table_node(key.ref_table)) else {
                continue;
            };
            let (forward, backward, between_columns) = match key.kind {
                JoinKind::Inferred => {
                    (Relation::TInferred, Relation::TInferredReferenced, Relation::CInferred)
                }
                _ => (Relation::TForeign, Relation::TReferenced, Relation::CForeign),
            };
            self.relate(child, parent, forward, backward);
            for (&column, &ref_column) in key.columns.iter().zip(&key.ref_columns) {
                let Some(from) = column_node(key.table, column) else { continue };
                self.relate(from, parent, Relation::CRefersT, Relation::TReferredByC);
                if let Some(to) = column_node(key.ref_table, ref_column) {
                    self.relate(from, to, between_columns, between_columns);
                }
            }
        }
        for (node, column) in (first_column..).zip(&shortlist.columns) {
            let Some(table) = table_node(column.table) else { continue };
            match index.is_primary(*column) {
                true => self.relate(table, node, Relation::THasCPrimary, Relation::CPrimaryBelongsT),
                false => self.relate(table, node, Relation::THasC, Relation::CBelongsT),
            }
        }
    }

    /// Relates the question's words to one table or column, the weakest relations first.
    fn link_words(&mut self, evidence: &Evidence, node: usize, place: Place) {
        let (affinity, clues, words) =
            (&evidence.affinity, evidence.clues(place), evidence.name_words(place));
        let (exact, partial) = match place.column {
            Some(_) => (Relation::QCExact, Relation::QCPartial),
            None => (Relation::QTExact, Relation::QTPartial),
        };
        let mut link = |words: &Range<usize>, relation| {
            words.clone().for_each(|word| self.relate(word + 1, node, relation, relation))
        };
        clues.partial_values.iter().for_each(|words| link(words, Relation::QPartialValue));
        let is_covered = evidence.coverage(words).spelled > 0.9;
        let closeness =
            affinity.to_any(words).into_iter().zip(affinity.to_any(evidence.index.comment_at(place)));
        for (asked, (name, comment)) in affinity.content.iter().zip(closeness) {
            let relation = match () {
                _ if name.spelling >= SAME_STEM && is_covered => exact,
                _ if name.spelling >= SAME_STEM => partial,
                _ if comment.spelling >= SAME_STEM => Relation::QComment,
                _ if name.meaning >= SIMILAR_COSINE => Relation::QSimilar,
                _ if name.spelling >= ABBREVIATION => Relation::QAbbreviation,
                _ if name.meaning >= RELATED_COSINE => Relation::QRelated,
                _ => continue,
            };
            link(&(asked.position..asked.position + 1), relation);
        }
        clues.values.iter().for_each(|(words, _)| link(words, Relation::QValue));
        evidence.links.spelled_out(evidence.index.name_at(place)).iter().for_each(|words| link(words, exact));
        clues.terms.iter().for_each(|words| link(words, Relation::QTerm));
    }
}

/// The name in words, then the start of the comment.
fn text(index: &Index, place: Place) -> String {
    const COMMENT_WORDS: usize = 10;
    let mut words: Vec<&str> =
        index.vocabulary.words_of(index.name_at(place)).map(|word| word.text.as_str()).collect();
    let comment = index.comment_at(place).iter().map(|&word| index.vocabulary.words[word].text.as_str());
    let comment: Vec<_> = comment.filter(|word| !words.contains(word)).take(COMMENT_WORDS).collect();
    if !comment.is_empty() {
        words.push(":");
        words.extend(comment);
    }
    words.join(" ")
}

fn column_features(evidence: &Evidence, place: Place) -> [f32; COLUMN_FEATURES] {
    let (index, clues) = (evidence.index, evidence.clues(place));
    let (name, comment) =
        (evidence.coverage(evidence.name_words(place)), evidence.coverage(index.comment_at(place)));
    let (position, class) = (place.column.unwrap_or_default(), index.class_at(place));
    let is = |wanted| f32::from(class == Some(wanted));
    [
        is(TypeClass::Text),
        is(TypeClass::Number),
        is(TypeClass::Time),
        is(TypeClass::Boolean),
        is(TypeClass::Spatial),
        index.is_primary(place).into(),
        index.facts[place.table].columns[position].is_reference.into(),
        index.is_label(place).into(),
        1.0 / (1.0 + position as f32),
        (index.vocabulary.names[index.name_at(place)].columns as f32).ln() / 5.0,
        name.spelled,
        name.meant,
        name.weakest,
        2.0 * name.topical,
        evidence.is_spelled_out(place).into(),
        comment.spelled,
        comment.strongest,
        clues.value(),
        (!clues.partial_values.is_empty()).into(),
        (!clues.terms.is_empty()).into(),
        clues.example,
        clues.popularity.sqrt(),
    ]
}
