//! The lower layers, which read the question and each name alone, so that names can be cached.

use super::runtime::{Input, Network};
use super::shortlist::batch_of_one;
use super::tokens::{LONGEST_NAME, Tokens};
use crate::question::Question;
use crate::{Error, Result};
use ndarray::{Array2, ArrayViewD, Axis, aview1};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// A name is padded to the first of these that holds it. Its own length alone decides, so its
/// vector is the same whichever names it is encoded with, and answers never depend on the cache.
const WIDTHS: [usize; 6] = [3, 4, 6, 9, 14, LONGEST_NAME];
/// Bounds the runtime's working memory, and the wait for a cancel.
const TOKENS_PER_RUN: usize = 256;
/// The cache holds two generations of this many names, about 10 MB in all.
const GENERATION: usize = 6_000;

/// The upper halves of floats.
type HalfVector = Box<[u16]>;

pub struct Encoder {
    network: Network,
    tokens: Tokens,
    recent: FxHashMap<String, HalfVector>,
    older: FxHashMap<String, HalfVector>,
}

impl Encoder {
    pub fn new(network: Network, tokens: Tokens) -> Self {
        Self { network, tokens, recent: FxHashMap::default(), older: FxHashMap::default() }
    }

    /// A row for the whole question, then one for each word.
    pub fn question(&mut self, question: &Question) -> Result<Array2<f32>> {
        let tokens = self.tokens.question(question)?;
        self.run(batch_of_one(aview1(&tokens.ids)), batch_of_one(tokens.pooling.view()))
    }

    /// `question`'s rows, followed by one for each text.
    pub fn nodes(
        &mut self,
        question: &Array2<f32>,
        texts: &[String],
        interrupt: &dyn Fn(),
    ) -> Result<Array2<f32>> {
        self.remember(texts, interrupt)?;
        let mut numbers: Vec<f32> = Vec::with_capacity((question.nrows() + texts.len()) * question.ncols());
        numbers.extend(question);
        texts.iter().for_each(|text| {
            numbers.extend(self.recent[text].iter().map(|&half| f32::from_bits(u32::from(half) << 16)))
        });
        Array2::from_shape_vec((question.nrows() + texts.len(), question.ncols()), numbers).map_err(misshapen)
    }

    fn remember(&mut self, texts: &[String], interrupt: &dyn Fn()) -> Result<()> {
        if self.recent.len() + texts.len() > GENERATION {
            self.older = std::mem::take(&mut self.recent);
        }
        let mut by_width: BTreeMap<usize, Vec<(&String, Vec<i32>)>> = BTreeMap::new();
        for text in texts.iter().filter(|text| !self.recent.contains_key(*text)).collect::<BTreeSet<_>>() {
            if let Some((text, vector)) = self.older.remove_entry(text) {
                self.recent.insert(text, vector);
                continue;
            }
            let ids = self.tokens.name(text)?;
            let width = WIDTHS.into_iter().find(|&width| width >= ids.len()).unwrap_or(LONGEST_NAME);
            by_width.entry(width).or_default().push((text, ids));
        }
        for (width, names) in by_width {
            for names in names.chunks(TOKENS_PER_RUN / width) {
                interrupt();
                let ids = Array2::from_shape_fn((names.len(), width), |(name, at)| {
                    names[name].1.get(at).copied().unwrap_or(0)
                });
                let pooling = ids.mapv(|id| f32::from(id != 0)).insert_axis(Axis(1)).into_dyn();
                let vectors = self.run(ids.view().into_dyn(), pooling.view())?;
                for ((text, _), vector) in names.iter().zip(vectors.rows()) {
                    let halves =
                        vector.iter().map(|number| (number.to_bits().wrapping_add(0x8000) >> 16) as u16);
                    self.recent.insert((*text).clone(), halves.collect());
                }
            }
        }
        Ok(())
    }

    fn run(&mut self, ids: ArrayViewD<i32>, pooling: ArrayViewD<f32>) -> Result<Array2<f32>> {
        let rows = pooling.shape()[0] * pooling.shape()[1];
        let [vectors] = self.network.run(
            vec![("ids", Input::Index(ids.view())), ("pooling", Input::Float(pooling.view()))],
            ["vectors"],
        )?;
        let width = vectors.len() / rows;
        vectors.into_shape_with_order((rows, width)).map_err(misshapen)
    }

    pub fn cached_names(&self) -> usize {
        self.recent.len() + self.older.len()
    }

    pub fn cache_bytes(&self) -> usize {
        self.recent.iter().chain(&self.older).map(|(text, vector)| text.len() + 2 * vector.len() + 40).sum()
    }

    pub fn clear_cache(&mut self) {
        (self.recent, self.older) = Default::default();
    }
}

fn misshapen(cause: ndarray::ShapeError) -> Error {
    Error::Inference(format!("the encoder's output has the wrong size ({cause})"))
}
