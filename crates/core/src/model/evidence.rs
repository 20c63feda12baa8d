//! All that the question says about any table or column. The shortlist and the graph both read it.

use super::affinity::{Affinity, Closeness, SAME_STEM};
use super::vectors::WordVectors;
use crate::index::{Place, WordId};
use crate::link::Links;
use crate::{Index, examples};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// What points at a place, other than its name. A column's clues count for its table too.
#[derive(Clone, Debug, Default)]
pub struct Clues {
    /// Question words that are a stored value, and how telling each is.
    pub values: Vec<(Range<usize>, f32)>,
    pub partial_values: Vec<Range<usize>>,
    pub terms: Vec<Range<usize>>,
    /// The similarity of the closest example that reads it, and the share of examples that do.
    pub example: f32,
    pub popularity: f32,
    /// For each content word, the share of the examples with that word that read it.
    pub example_words: Vec<f32>,
}

/// How much of a name or a comment the question covers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Coverage {
    pub spelled: f32,
    pub meant: f32,
    pub weakest: f32,
    pub strongest: f32,
    pub topical: f32,
}

pub struct Evidence<'a> {
    pub index: &'a Index,
    pub links: &'a Links<'a>,
    pub affinity: Affinity,
    pub tells_time: bool,
    clues: FxHashMap<Place, Clues>,
    no_clues: Clues,
}

impl Clues {
    pub fn value(&self) -> f32 {
        self.values.iter().map(|(_, weight)| *weight).fold(0.0, f32::max)
    }
}

/// The mean of shared words and of the cosine between the two questions' vectors.
pub fn example_similarities(index: &Index, links: &Links, vectors: &WordVectors) -> Vec<f32> {
    let content = links.question.words.iter().filter(|word| !word.is_function_word);
    let topic = vectors.topic(content.filter_map(|word| crate::words::english::rank(&word.text)));
    let similarity = |(overlap, example): (f32, &crate::index::ExampleFacts)| {
        let theirs =
            vectors.topic(example.words.iter().filter_map(|&word| index.vocabulary.words[word].rank));
        if overlap.is_finite() { overlap.max((overlap + topic.cosine(&theirs)) / 2.0) } else { overlap }
    };
    examples::word_overlap(index, links).into_iter().zip(&index.example_facts).map(similarity).collect()
}

impl<'a> Evidence<'a> {
    pub fn new(index: &'a Index, links: &'a Links<'a>, vectors: &WordVectors) -> Self {
        let mut evidence = Self {
            index,
            links,
            affinity: Affinity::new(&index.vocabulary, &links.question, vectors),
            tells_time: links.question.tells_time(),
            clues: FxHashMap::default(),
            no_clues: Clues::default(),
        };
        let mut holders: FxHashMap<&Range<usize>, f32> = FxHashMap::default();
        links
            .values
            .iter()
            .filter(|link| link.source.is_whole)
            .for_each(|link| *holders.entry(&link.words).or_default() += 1.0);
        for link in &links.values {
            evidence.note(link.place, |clues| match link.source.is_whole {
                true => clues.values.push((link.words.clone(), holders[&link.words].powf(-0.5))),
                false => clues.partial_values.push(link.words.clone()),
            });
        }
        links
            .terms
            .iter()
            .for_each(|link| evidence.note(link.place, |clues| clues.terms.push(link.words.clone())));
        evidence.note_examples(&example_similarities(index, links, vectors));
        evidence
    }

    fn note(&mut self, place: Place, change: impl Fn(&mut Clues)) {
        change(self.clues.entry(place).or_default());
        if place.column.is_some() {
            change(self.clues.entry(Place::table(place.table)).or_default());
        }
    }

    fn note_examples(&mut self, similarities: &[f32]) {
        let usable = self
            .index
            .example_facts
            .iter()
            .zip(similarities)
            .filter(|(_, similarity)| similarity.is_finite());
        let shared = |words: &[WordId]| {
            self.affinity.to_any(words).iter().map(|pair| f32::from(pair.spelling >= SAME_STEM)).collect()
        };
        let examples: Vec<(_, _, Vec<f32>)> =
            usable.map(|(example, &similarity)| (example, similarity, shared(&example.words))).collect();
        // Starting from 1 keeps a single example from being certain.
        let mut uses = vec![1.0; self.affinity.content.len()];
        examples.iter().for_each(|(_, _, shared)| {
            uses.iter_mut().zip(shared).for_each(|(uses, shared)| *uses += shared)
        });
        for (example, similarity, shared) in &examples {
            for &place in &example.reads {
                let clues = self.clues.entry(place).or_default();
                clues.example = clues.example.max(*similarity);
                clues.popularity += 1.0 / (examples.len() as f32 + 3.0);
                clues.example_words.resize(uses.len(), 0.0);
                clues
                    .example_words
                    .iter_mut()
                    .zip(shared.iter().zip(&uses))
                    .for_each(|(share, (shared, uses))| *share += shared / uses);
            }
        }
    }

    pub fn clues(&self, place: Place) -> &Clues {
        self.clues.get(&place).unwrap_or(&self.no_clues)
    }

    pub fn name_words(&self, place: Place) -> &'a [WordId] {
        &self.index.vocabulary.names[self.index.name_at(place)].words
    }

    pub fn is_spelled_out(&self, place: Place) -> bool {
        !self.links.spelled_out(self.index.name_at(place)).is_empty()
    }

    pub fn coverage(&self, words: &[WordId]) -> Coverage {
        let mut coverage = Coverage { weakest: f32::from(!words.is_empty()), ..Coverage::default() };
        let mut total = f32::EPSILON;
        for &word in words {
            let (weight, nearest): (f32, Closeness) =
                (self.index.vocabulary.words[word].weight, self.affinity.nearest[word]);
            total += weight;
            coverage.spelled += weight * nearest.spelling;
            coverage.meant += weight * nearest.strength();
            coverage.topical += weight * self.affinity.topical[word];
            coverage.strongest = coverage.strongest.max(weight * nearest.strength());
            coverage.weakest = coverage.weakest.min(1.0 - weight * (1.0 - nearest.strength()));
        }
        Coverage {
            spelled: coverage.spelled / total,
            meant: coverage.meant / total,
            topical: coverage.topical / total,
            ..coverage
        }
    }

    /// What both networks are told of a table.
    pub fn table_features(&self, table: usize) -> [f32; TABLE_FEATURES] {
        let (place, facts) = (Place::table(table), &self.index.facts[table]);
        let (name, clues) = (self.coverage(self.name_words(place)), self.clues(place));
        let (columns, comment) = (self.coverage(&facts.column_words), self.coverage(&facts.comment));
        let scaled = |count: usize| (count as f32).ln_1p() / 4.0;
        [
            name.spelled,
            name.meant,
            name.weakest,
            name.strongest,
            2.0 * name.topical,
            self.is_spelled_out(place).into(),
            scaled(self.name_words(place).len()),
            columns.meant,
            3.0 * columns.topical,
            comment.spelled,
            comment.strongest,
            2.0 * comment.topical,
            scaled(facts.columns.len()),
            scaled(facts.parents.len()),
            scaled(facts.children.len()),
            facts.is_junction().into(),
            self.index.tables()[table].is_view().into(),
            scaled(self.index.facts.len()) / 2.0,
            clues.value(),
            (!clues.terms.is_empty()).into(),
            clues.example,
            clues.popularity.sqrt(),
            scaled(self.index.example_facts.len()),
            facts.columns.iter().any(|column| column.class == crate::TypeClass::Spatial).into(),
        ]
    }

    /// What both networks are told of the content word at `slot`.
    pub fn word_features(&self, slot: usize) -> [f32; WORD_FEATURES] {
        let (asked, question) = (&self.affinity.content[slot], &self.links.question);
        let word = &question.words[asked.position];
        [
            asked.rarity,
            (asked.position > 0 && question.text[word.span.clone()].starts_with(char::is_uppercase)).into(),
            word.text.starts_with(char::is_numeric).into(),
            word.tells_time().into(),
            crate::joins::spatial::is_spatial_word(word).into(),
            (word.key != word.text).into(),
            1.0 / (1.0 + slot as f32),
            (slot + 1 == self.affinity.content.len()).into(),
        ]
    }
}

pub const TABLE_FEATURES: usize = 24;
pub const WORD_FEATURES: usize = 8;
