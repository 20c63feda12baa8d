//! Word pieces for the encoder.

use super::files::{self, ModelFiles};
use crate::question::Question;
use crate::{Error, Result};
use ndarray::Array2;
use tokenizers::{EncodeOptions, Tokenizer};

const FILE: &str = "tokenizer.json";
const START: i32 = 101;
const END: i32 = 102;
/// With one mark of punctuation a word, a window of words fits the encoder's 512 positions.
const PIECES_PER_WORD: usize = 4;
pub const WINDOW_WORDS: usize = 100;
pub const LONGEST_NAME: usize = 24;

pub struct Tokens(Tokenizer);

pub struct QuestionTokens {
    pub ids: Vec<i32>,
    /// `[node, token]` is 1 where the token is a piece of the node. Node 0 is the start token.
    pub pooling: Array2<f32>,
}

impl Tokens {
    pub fn load(files: &mut ModelFiles) -> Result<Self> {
        let tokenizer = tokenizers::from_bytes(files.checked(FILE)?);
        tokenizer.map(Self).map_err(|cause| files::damaged(&files.path(FILE), cause))
    }

    fn pieces(&self, text: &str, most: usize) -> Result<Vec<i32>> {
        let options = EncodeOptions::no_specials().without_padding().without_truncation();
        let encodings =
            self.0.encode(text, &options).wait().map_err(|cause| Error::Inference(cause.to_string()))?;
        Ok(encodings.iter().flat_map(|encoding| encoding.ids()).take(most).map(|&id| id as i32).collect())
    }

    pub fn name(&self, text: &str) -> Result<Vec<i32>> {
        Ok([vec![START], self.pieces(text, LONGEST_NAME - 1)?].concat())
    }

    pub fn question(&self, question: &Question) -> Result<QuestionTokens> {
        let mut ids = vec![START];
        let mut owners = vec![(0, 0)];
        for (position, word) in question.words.iter().enumerate() {
            for id in self.pieces(&word.text, PIECES_PER_WORD)? {
                owners.push((position + 1, ids.len()));
                ids.push(id);
            }
            let mark = question.text[word.span.end..].chars().find(|letter| !letter.is_whitespace());
            if let Some(mark) = mark.filter(|mark| mark.is_ascii_punctuation() && *mark != '_') {
                ids.extend(self.pieces(&mark.to_string(), 1)?);
            }
        }
        ids.push(END);
        let mut pooling = Array2::zeros((question.words.len() + 1, ids.len()));
        owners.into_iter().for_each(|place| pooling[place] = 1.0);
        Ok(QuestionTokens { ids, pooling })
    }
}
