//! The model engine: evidence, shortlist, graph, network, selection.
//!
//! The stages before the network are public because `grasp features` makes training data with them.

mod affinity;
pub mod candidates;
mod encoder;
pub mod evidence;
pub mod files;
pub mod graph;
pub mod relation;
pub mod runtime;
pub mod scorer;
mod select;
pub mod shortlist;
pub mod tokens;
pub mod vectors;

use crate::index::Place;
use crate::link::Links;
use crate::scores::Scores;
use crate::{Index, Result};
use encoder::Encoder;
use evidence::Evidence;
use files::ModelFiles;
use graph::Graph;
use runtime::{Device, Network, Runtime};
use serde::Serialize;
use shortlist::{Ranker, Shortlist, Size};
use std::path::PathBuf;
use tokens::{Tokens, WINDOW_WORDS};
use vectors::WordVectors;

pub(crate) use select::select;

#[derive(Clone, Debug, PartialEq)]
pub struct ModelSource {
    pub directory: PathBuf,
    /// The ONNX Runtime shared library.
    pub runtime: PathBuf,
    pub device: Device,
}

#[derive(Clone, Debug, Serialize)]
pub struct ModelInfo {
    pub name: String,
    pub margin: f64,
    /// The one in use, never `auto`.
    pub device: Device,
    pub runtime: PathBuf,
    pub cached_names: usize,
    pub cache_bytes: usize,
}

pub struct Model {
    source: ModelSource,
    files: ModelFiles,
    runtime: &'static Runtime,
    device: Device,
    vectors: WordVectors,
    ranker: Ranker,
    encoder: Encoder,
    scorer: Network,
}

impl Model {
    pub fn load(source: &ModelSource) -> Result<Self> {
        let mut files = ModelFiles::open(&source.directory)?;
        let runtime = Runtime::load(&source.runtime)?;
        let on_gpu = || {
            Ok((
                Device::Cuda,
                runtime.open_on_gpu(&files, "encoder")?,
                runtime.open_on_gpu(&files, "scorer")?,
            ))
        };
        let gpu: Option<Result<_>> = match source.device {
            Device::Cpu => None,
            Device::Cuda => Some(on_gpu()),
            Device::Auto => on_gpu().ok().map(Ok),
        };
        let (device, encoder, scorer) = match gpu {
            Some(networks) => networks?,
            None => (Device::Cpu, runtime.open(&mut files, "encoder")?, runtime.open(&mut files, "scorer")?),
        };
        Ok(Self {
            source: source.clone(),
            vectors: WordVectors::load(&mut files)?,
            ranker: Ranker::load(runtime, &mut files)?,
            encoder: Encoder::new(encoder, Tokens::load(&mut files)?),
            scorer,
            device,
            runtime,
            files,
        })
    }

    pub fn default_margin(&self) -> f64 {
        self.files.manifest.margin
    }

    pub fn info(&self) -> ModelInfo {
        ModelInfo {
            name: self.files.manifest.name.clone(),
            margin: self.default_margin(),
            device: self.device,
            runtime: self.runtime.library.clone(),
            cached_names: self.encoder.cached_names(),
            cache_bytes: self.encoder.cache_bytes(),
        }
    }

    pub fn clear_cache(&mut self) {
        self.encoder.clear_cache();
    }

    /// A long question is read in windows, and each table and column gets its best score.
    pub(crate) fn score(&mut self, index: &Index, links: &Links, interrupt: &dyn Fn()) -> Result<Scores> {
        if self.files.were_overwritten() {
            *self = Self::load(&self.source)?;
        }
        let words = if index.tables().is_empty() { 0 } else { links.question.words.len() };
        let mut scores = Scores::default();
        let window = words.div_ceil(words.div_ceil(WINDOW_WORDS).max(1)).max(1);
        for start in (0..words).step_by(window) {
            let mut part =
                self.score_window(index, &links.window(start..words.min(start + window)), interrupt)?;
            for (place, lead) in scores.leads {
                part.leads.entry(place).and_modify(|best| *best = best.max(lead)).or_insert(lead);
            }
            scores = part;
        }
        // A column is never needed without its table.
        let tables = scores.clone();
        scores
            .leads
            .iter_mut()
            .for_each(|(place, lead)| *lead = lead.min(tables.leads[&Place::table(place.table)]));
        Ok(scores)
    }

    fn score_window(&mut self, index: &Index, links: &Links, interrupt: &dyn Fn()) -> Result<Scores> {
        interrupt();
        let evidence = Evidence::new(index, links, &self.vectors);
        let ranking = self.ranker.rank(&evidence)?;
        let size = Size::of(index);
        let shortlist = Shortlist::new(&evidence, &ranking, size);
        let graph = Graph::new(&evidence, &ranking, &shortlist);
        let question = self.encoder.question(&links.question)?;
        let nodes = self.encoder.nodes(&question, &graph.texts, interrupt)?;
        interrupt();
        let mut scores = scorer::score(&mut self.scorer, &graph, &nodes, &shortlist)?;
        if size != Size::WHOLE {
            ranking.blend_into(&mut scores);
        }
        Ok(scores)
    }

    pub(crate) fn example_similarities(&self, index: &Index, links: &Links) -> Vec<f32> {
        evidence::example_similarities(index, links, &self.vectors)
    }
}
