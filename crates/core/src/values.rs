//! Finds stored cell values in a question, across case, accents and plurals.

use crate::question::{LONGEST_PHRASE, Question};
use crate::words::{self, english};
use crate::{Table, TableId};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};
use std::hash::BuildHasher;
use std::ops::Range;

/// Longer cells are prose, which nobody quotes in a question.
const LONGEST_VALUE_BYTES: usize = 100;
/// One word stands for a whole value only in values this short, and if it is rarer than this rank.
const PARTIAL_WORDS: usize = 4;
const PARTIAL_RANK: u32 = 500;
/// Spellings reported for one phrase in one column.
const SPELLINGS: usize = 3;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct ValueMatch {
    #[serde(skip)]
    pub id: TableId,
    pub schema: String,
    pub table: String,
    pub column: String,
    /// The question's words.
    pub text: String,
    /// The stored spelling.
    pub value: String,
    /// False when `text` is only one word of `value`.
    #[serde(skip)]
    pub is_whole: bool,
    #[serde(skip)]
    pub words: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    key_hash: u64,
    column: u16,
    is_partial: bool,
    start: u32,
    len: u8,
}

/// The searchable values of one table.
#[derive(Clone, Debug, Default)]
pub struct ValueSet {
    id: TableId,
    schema: String,
    table: String,
    columns: Vec<String>,
    spellings: String,
    entries: Vec<Entry>,
}

impl ValueSet {
    /// `values` pairs a position in `table.columns` with a cell's text.
    pub fn new(table: &Table, values: impl IntoIterator<Item = (usize, String)>) -> Self {
        let mut values: Vec<_> =
            values.into_iter().filter(|(_, value)| value.len() <= LONGEST_VALUE_BYTES).collect();
        values.sort_unstable();
        values.dedup();
        let mut set =
            Self { id: table.id, schema: table.schema.clone(), table: table.name.clone(), ..Self::default() };
        for cells in values.chunk_by(|a, b| a.0 == b.0) {
            set.columns.push(table.columns[cells[0].0].name.clone());
            cells.iter().for_each(|(_, value)| set.add(value.trim_end()));
        }
        set.entries.sort_unstable();
        set.entries.shrink_to_fit();
        set.spellings.shrink_to_fit();
        set
    }

    fn add(&mut self, value: &str) {
        let words = words::split(value);
        // Numbers and single letters would match by accident.
        let key = english::singular_key(&words.concat());
        if words.len() > LONGEST_PHRASE || key.len() < 2 || !key.contains(char::is_alphabetic) {
            return;
        }
        let (column, start) = (self.columns.len() as u16 - 1, self.spellings.len() as u32);
        let entry = |key: &str, is_partial| Entry {
            key_hash: hash(key),
            column,
            is_partial,
            start,
            len: value.len() as u8,
        };
        self.spellings.push_str(value);
        self.entries.push(entry(&key, false));
        if (2..=PARTIAL_WORDS).contains(&words.len()) {
            let is_telling = |word: &&String| {
                word.len() > 3
                    && word.contains(char::is_alphabetic)
                    && english::rank(word).is_none_or(|rank| rank > PARTIAL_RANK)
            };
            self.entries.extend(
                words.iter().filter(is_telling).map(|word| entry(&english::singular_key(word), true)),
            );
        }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The set can match only a probe that has one of these.
    pub fn key_hashes(&self) -> impl ExactSizeIterator<Item = u64> {
        self.entries.iter().map(|entry| entry.key_hash)
    }

    pub fn heap_bytes(&self) -> usize {
        let names = self.columns.iter().map(|name| name.len() + size_of::<String>()).sum::<usize>();
        size_of::<Self>() + names + self.spellings.len() + self.entries.len() * size_of::<Entry>()
    }
}

/// A question, ready to be looked up in any number of sets.
pub struct ValueProbe<'a> {
    question: Question<'a>,
    /// The first place of each phrase, by the hash of its key.
    phrases: FxHashMap<u64, Range<usize>>,
}

impl<'a> ValueProbe<'a> {
    pub fn new(question: &'a str) -> Self {
        let question = Question::new(question);
        let phrases =
            question.phrases().into_iter().rev().map(|phrase| (hash(&phrase.key), phrase.words)).collect();
        Self { question, phrases }
    }

    pub fn key_hashes(&self) -> impl Iterator<Item = u64> {
        self.phrases.keys().copied()
    }

    pub fn find(&self, set: &ValueSet) -> Vec<ValueMatch> {
        let mut hits: Vec<Entry> = if set.entries.len() < self.phrases.len() * 4 {
            set.entries.iter().filter(|entry| self.phrases.contains_key(&entry.key_hash)).copied().collect()
        } else {
            let with_hash = |&key_hash: &u64| {
                let first = set.entries.partition_point(|entry| entry.key_hash < key_hash);
                set.entries[first..].iter().take_while(move |entry| entry.key_hash == key_hash)
            };
            self.phrases.keys().flat_map(with_hash).copied().collect()
        };
        hits.sort_unstable();
        hits.dedup();
        let by_column = hits.chunk_by(|a, b| (a.key_hash, a.column) == (b.key_hash, b.column));
        // Whole values sort first, and hide the partial ones.
        let best = by_column
            .flat_map(|hits| hits.iter().filter(|hit| hit.is_partial == hits[0].is_partial).take(SPELLINGS));
        best.map(|entry| self.describe(set, entry)).collect()
    }

    fn describe(&self, set: &ValueSet, entry: &Entry) -> ValueMatch {
        let words = self.phrases[&entry.key_hash].clone();
        ValueMatch {
            id: set.id,
            schema: set.schema.clone(),
            table: set.table.clone(),
            column: set.columns[entry.column as usize].clone(),
            text: self.question.excerpt(&words).to_owned(),
            value: set.spellings[entry.start as usize..][..entry.len as usize].to_owned(),
            is_whole: !entry.is_partial,
            words,
        }
    }
}

fn hash(key: &str) -> u64 {
    FxBuildHasher.hash_one(key)
}
