//! Names and comments as lists of shared words, so that each is analyzed and matched once.

use crate::words::{self, english};
use rustc_hash::FxHashMap;

pub type WordId = usize;
pub type NameId = usize;

/// Words of a comment or an example past this many say little.
const PROSE_WORDS: usize = 48;

#[derive(Debug)]
pub struct Word {
    pub text: String,
    /// Shared with the plural.
    pub key: String,
    pub stem: String,
    pub rank: Option<u32>,
    /// A letter, a number or a function word.
    pub is_filler: bool,
    /// How many tables have it in their name, and how many in their columns' names.
    pub tables_named: u32,
    pub tables_holding: u32,
    /// How much it tells names apart: near 0 for a prefix that every table has.
    pub weight: f32,
}

#[derive(Debug)]
pub struct Name {
    pub words: Vec<WordId>,
    /// How many columns have this name.
    pub columns: u32,
}

#[derive(Debug, Default)]
pub struct Vocabulary {
    pub words: Vec<Word>,
    pub names: Vec<Name>,
    /// By [`words::phrase_key`].
    pub names_by_key: FxHashMap<String, Vec<NameId>>,
}

#[derive(Default)]
pub struct VocabularyBuilder<'a> {
    pub vocabulary: Vocabulary,
    word_ids: FxHashMap<String, WordId>,
    name_ids: FxHashMap<&'a str, NameId>,
    unglued: FxHashMap<String, Vec<WordId>>,
}

impl Word {
    pub fn new(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            key: english::singular_key(text),
            stem: english::stem(text),
            rank: english::rank(text),
            is_filler: text.len() < 2
                || english::is_function_word(text)
                || text.starts_with(char::is_numeric),
            tables_named: 0,
            tables_holding: 0,
            weight: 1.0,
        }
    }
}

impl Vocabulary {
    pub fn words_of(&self, name: NameId) -> impl DoubleEndedIterator<Item = &Word> {
        self.names[name].words.iter().map(|&word| &self.words[word])
    }
}

impl<'a> VocabularyBuilder<'a> {
    pub fn name(&mut self, identifier: &'a str) -> NameId {
        if let Some(&id) = self.name_ids.get(identifier) {
            return id;
        }
        let id = self.vocabulary.names.len();
        let chunks = words::split(identifier);
        self.vocabulary.names_by_key.entry(english::singular_key(&chunks.concat())).or_default().push(id);
        let mut name = Name { words: Vec::with_capacity(chunks.len()), columns: 0 };
        for chunk in chunks {
            if let Some(pieces) = self.unglued.get(&chunk) {
                name.words.extend(pieces);
                continue;
            }
            let pieces: Vec<_> = words::unglue(&chunk).into_iter().map(|piece| self.word(piece)).collect();
            name.words.extend(&pieces);
            self.unglued.insert(chunk, pieces);
        }
        self.vocabulary.names.push(name);
        self.name_ids.insert(identifier, id);
        id
    }

    /// The words of a comment or a question, less the function words.
    pub fn prose(&mut self, text: Option<&str>) -> Vec<WordId> {
        let text = text.unwrap_or_default();
        let words = words::split(&text[..text.floor_char_boundary(PROSE_WORDS * 16)]);
        words
            .iter()
            .filter(|word| !english::is_function_word(word))
            .take(PROSE_WORDS)
            .map(|word| self.word(word))
            .collect()
    }

    fn word(&mut self, text: &str) -> WordId {
        let text = english::expansion(text).unwrap_or(text);
        if let Some(&id) = self.word_ids.get(text) {
            return id;
        }
        let words = &mut self.vocabulary.words;
        self.word_ids.insert(text.to_owned(), words.len());
        words.push(Word::new(text));
        words.len() - 1
    }

    pub fn finish(mut self, tables: usize) -> Vocabulary {
        for word in &mut self.vocabulary.words {
            // The constant keeps a word that two of three tables share from looking like a prefix.
            let share = word.tables_named as f32 / (tables as f32 + 20.0);
            word.weight = if word.is_filler { 0.15 } else { 1.0 / (1.0 + (4.0 * share).powi(2)) };
        }
        self.vocabulary
    }
}
