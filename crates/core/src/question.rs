//! The question as words.

use crate::words::{self, english};
use std::ops::Range;

/// The longest name, term or value that can match, in words or ideographs.
pub const LONGEST_PHRASE: usize = 12;

const TIME_WORDS: &str = "today yesterday tomorrow tonight ago recent recently latest newest oldest earliest since \
    until when hour hourly day daily week weekly weekend month monthly quarter quarterly year yearly annual annually \
    ytd overnight trend january february march april june july august september october november december";

#[derive(Clone, Debug)]
pub struct QuestionWord {
    pub text: String,
    pub key: String,
    pub span: Range<usize>,
    pub is_function_word: bool,
}

#[derive(Clone, Debug)]
pub struct Question<'a> {
    pub text: &'a str,
    pub words: Vec<QuestionWord>,
}

/// Consecutive words, under the key that [`words::phrase_key`] would give them.
pub struct Phrase {
    pub key: String,
    pub words: Range<usize>,
}

impl QuestionWord {
    pub fn tells_time(&self) -> bool {
        let is_year = self.text.parse().is_ok_and(|year: u32| (1900..2100).contains(&year));
        is_year || english::is_among(&self.key, TIME_WORDS)
    }
}

impl<'a> Question<'a> {
    pub fn new(text: &'a str) -> Self {
        let word = |span: Range<usize>| {
            let text = words::fold(&text[span.clone()]);
            let key = english::singular_key(&text);
            QuestionWord { is_function_word: english::is_function_word(&text), text, key, span }
        };
        Self { text, words: words::spans(text).into_iter().map(word).collect() }
    }

    /// Every phrase but those of function words alone, which count only in capitals ("IT", "US").
    pub fn phrases(&self) -> Vec<Phrase> {
        let mut phrases = Vec::new();
        for start in 0..self.words.len() {
            let mut glued = String::new();
            let mut has_content = false;
            for (end, word) in (start + 1..).zip(&self.words[start..]).take(LONGEST_PHRASE) {
                glued.push_str(&word.text);
                let typed = &self.text[word.span.clone()];
                has_content |=
                    !word.is_function_word || typed.len() > 1 && !typed.contains(char::is_lowercase);
                if has_content {
                    phrases.push(Phrase { key: english::singular_key(&glued), words: start..end });
                }
            }
        }
        phrases
    }

    /// These words as they were typed.
    pub fn excerpt(&self, words: &Range<usize>) -> &'a str {
        &self.text[self.words[words.start].span.start..self.words[words.end - 1].span.end]
    }

    pub fn tells_time(&self) -> bool {
        self.words.iter().any(QuestionWord::tells_time)
    }
}

pub fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}
