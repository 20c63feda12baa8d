//! How close each word of the question is to each word of the schema, in spelling and in meaning.

use super::vectors::WordVectors;
use crate::index::{Vocabulary, Word, WordId};
use crate::question::Question;
use crate::words::english;

pub const SAME_STEM: f32 = 0.85;
const PREFIX: f32 = 0.6;
pub const ABBREVIATION: f32 = 0.45;
/// A short word rarer than this may be an abbreviation.
const OBSCURE_RANK: u32 = 6_000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Closeness {
    /// 1 for the same word; less for a shared stem, a prefix or an abbreviation.
    pub spelling: f32,
    /// The cosine of the word vectors, from 0.
    pub meaning: f32,
}

impl Closeness {
    pub fn strength(self) -> f32 {
        self.spelling.max(((self.meaning - 0.15) * 1.4).min(0.9))
    }

    pub fn max(self, other: Self) -> Self {
        Self { spelling: self.spelling.max(other.spelling), meaning: self.meaning.max(other.meaning) }
    }
}

/// A word of the question that is not a function word.
pub struct ContentWord {
    pub position: usize,
    pub rarity: f32,
    word: Word,
}

pub struct Affinity {
    pub content: Vec<ContentWord>,
    /// A row for each schema word, a column for each content word.
    pairs: Vec<Closeness>,
    /// For each schema word: its closeness to the nearest question word, and to the question's topic.
    pub nearest: Vec<Closeness>,
    pub topical: Vec<f32>,
}

impl Affinity {
    pub fn new(vocabulary: &Vocabulary, question: &Question, vectors: &WordVectors) -> Self {
        let words = question.words.iter().enumerate().filter(|(_, word)| !word.is_function_word);
        let content: Vec<_> = words
            .map(|(position, word)| {
                let word = Word::new(english::expansion(&word.text).unwrap_or(&word.text));
                ContentWord { position, rarity: english::rarity(word.rank), word }
            })
            .collect();
        let asked: Vec<_> =
            content.iter().map(|asked| asked.word.rank.map(|rank| vectors.get(rank))).collect();
        let topic = vectors.topic(content.iter().filter_map(|asked| asked.word.rank));
        // "time sheet" and "log in" are one word in many schemas.
        let glued: Vec<_> =
            question.words.windows(2).map(|pair| [&*pair[0].text, &pair[1].key].concat()).collect();
        let glues_to = |position: usize, key: &str| {
            glued[position.saturating_sub(1)..glued.len().min(position + 1)].iter().any(|pair| pair == key)
        };

        let mut pairs = Vec::with_capacity(vocabulary.words.len() * content.len());
        let (mut nearest, mut topical) = (Vec::new(), Vec::new());
        for word in &vocabulary.words {
            let vector = word.rank.filter(|_| !word.is_filler).map(|rank| vectors.get(rank));
            let start = pairs.len();
            pairs.extend(content.iter().zip(&asked).map(|(asked, asked_vector)| {
                let spelling =
                    if glues_to(asked.position, &word.key) { 1.0 } else { spelling(&asked.word, word) };
                let meaning =
                    vector.as_ref().zip(asked_vector.as_ref()).map_or(0.0, |(a, b)| a.cosine(b).max(0.0));
                Closeness { spelling, meaning: if spelling == 1.0 { 1.0 } else { meaning } }
            }));
            nearest.push(pairs[start..].iter().copied().fold(Closeness::default(), Closeness::max));
            topical.push(vector.map_or(0.0, |vector| vector.cosine(&topic)));
        }
        Self { content, pairs, nearest, topical }
    }

    pub fn row(&self, word: WordId) -> &[Closeness] {
        &self.pairs[word * self.content.len()..][..self.content.len()]
    }

    /// For each content word, its closeness to the nearest of `words`.
    pub fn to_any<'a>(&self, words: impl IntoIterator<Item = &'a WordId>) -> Vec<Closeness> {
        let mut best = vec![Closeness::default(); self.content.len()];
        for &word in words {
            best.iter_mut().zip(self.row(word)).for_each(|(best, &pair)| *best = best.max(pair));
        }
        best
    }
}

fn spelling(asked: &Word, named: &Word) -> f32 {
    let (a, b) = (asked.key.as_bytes(), named.key.as_bytes());
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    if a.first() != b.first() {
        let is_suffix = short.len() >= 4
            && long.len() >= short.len() + 3
            && a.last() == b.last()
            && long.ends_with(short);
        return if is_suffix { ABBREVIATION } else { 0.0 };
    }
    let is_obscure =
        || b.len() >= 3 && b.len() < a.len() && named.rank.is_none_or(|rank| rank > OBSCURE_RANK);
    let mut letters = a.iter();
    if a == b {
        1.0
    } else if asked.stem == named.stem {
        SAME_STEM
    } else if long.starts_with(short) && (short.len() >= 4 || is_obscure()) {
        PREFIX
    } else if is_obscure() && b.iter().all(|letter| letters.any(|other| other == letter)) {
        ABBREVIATION
    } else {
        0.0
    }
}
