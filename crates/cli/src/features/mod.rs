//! `grasp features`: streams training batches, made by the same code that the server runs.

mod mix;
mod restyle;
mod roughen;
mod sampler;
mod stages;
mod tensors;

use anyhow::Result;
use grasp_core::model::evidence::Evidence;
use grasp_core::model::files::ModelFiles;
use grasp_core::model::runtime::Runtime;
use grasp_core::model::shortlist::Ranker;
use grasp_core::model::tokens::{Tokens, WINDOW_WORDS};
use grasp_core::model::vectors::WordVectors;
use grasp_core::{Links, Request};
use mix::TrainingSet;
use ndarray::aview1;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use sampler::Variant;
use stages::{NetworkStage, RankerStage, Stage};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use tensors::Batch;

/// Examples are drawn, sorted by size and cut into this many batches at a time.
const BATCHES_PER_ROUND: usize = 16;

#[derive(Clone, Copy, clap::ValueEnum)]
enum StageName {
    Ranker,
    Network,
}

/// Write training batches to standard output, without end
#[derive(clap::Args)]
pub struct Args {
    /// The network to write batches for
    stage: StageName,
    /// The sets to train on, as JSON
    #[arg(long)]
    mix: PathBuf,
    /// A folder that holds the sets; may be repeated
    #[arg(long, required = true)]
    data: Vec<PathBuf>,
    /// The folder with the word vectors and, for `network`, the tokenizer and the ranker
    #[arg(long)]
    model: PathBuf,
    /// The ONNX Runtime library
    #[arg(long, env = "GRASP_ONNXRUNTIME")]
    onnxruntime: PathBuf,
    #[arg(long, default_value = "32")]
    batch_size: NonZeroUsize,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Write each question of the held-out databases once, unchanged, and stop
    #[arg(long)]
    held_out: bool,
}

pub fn run(args: Args) -> Result<()> {
    let mut files = ModelFiles::open(&args.model)?;
    let vectors = WordVectors::load(&mut files)?;
    let sets = mix::load(&args.mix, &args.data, args.held_out)?;
    match args.stage {
        StageName::Ranker => {
            Writer { stage: RankerStage, vectors, examples: Vec::new() }.stream(&sets, &args)
        }
        StageName::Network => {
            let ranker = Ranker::load(Runtime::load(&args.onnxruntime)?, &mut files)?;
            let stage = NetworkStage { ranker, tokens: Tokens::load(&mut files)? };
            Writer { stage, vectors, examples: Vec::new() }.stream(&sets, &args)
        }
    }
}

struct Writer<S: Stage> {
    stage: S,
    vectors: WordVectors,
    /// Each with its facts: its set's number, the tables and columns that it needs, and its own number.
    examples: Vec<(S::Example, [i32; 4])>,
}

impl<S: Stage> Writer<S> {
    fn stream(mut self, sets: &[TrainingSet], args: &Args) -> Result<()> {
        let mut rng = StdRng::seed_from_u64(args.seed);
        let batch_size = args.batch_size.get();
        if args.held_out {
            for (number, set) in sets.iter().enumerate() {
                set.sources
                    .iter()
                    .try_for_each(|source| self.add(&sampler::unchanged(source), number, None))?;
            }
            return self.flush(batch_size, &mut rng);
        }
        let total: f64 =
            sets.iter().filter(|set| !set.sources.is_empty()).map(|set| set.options.weight).sum();
        anyhow::ensure!(total > 0.0, "the mix leaves nothing to train on");
        let mut owed = vec![0.0; sets.len()];
        loop {
            for (number, set) in sets.iter().enumerate().filter(|(_, set)| !set.sources.is_empty()) {
                owed[number] += set.options.weight / total * (BATCHES_PER_ROUND * batch_size) as f64;
                while owed[number] > 0.0 {
                    let variant = sampler::draw(set, &mut rng);
                    owed[number] -= variant.questions.len() as f64;
                    self.add(&variant, number, Some(&mut rng))?;
                }
            }
            self.examples.shuffle(&mut rng);
            self.examples.truncate(self.examples.len() / batch_size * batch_size);
            self.flush(batch_size, &mut rng)?;
        }
    }

    fn add(&mut self, variant: &Variant, set: usize, mut rng: Option<&mut StdRng>) -> Result<()> {
        for posed in &variant.questions {
            let links = Links::new(
                &variant.index,
                &Request { values: posed.values.clone(), ..Request::new(&posed.question) },
            );
            let links = links.window(0..links.question.words.len().min(WINDOW_WORDS));
            let evidence = Evidence::new(&variant.index, &links, &self.vectors);
            let tables = posed.needs.iter().filter(|place| place.column.is_none()).count();
            let facts =
                [set, tables, posed.needs.len() - tables, self.examples.len()].map(|count| count as i32);
            self.examples.push((self.stage.example(&evidence, &posed.needs, rng.as_deref_mut())?, facts));
        }
        Ok(())
    }

    fn flush(&mut self, batch_size: usize, rng: &mut StdRng) -> Result<()> {
        let mut examples = std::mem::take(&mut self.examples);
        examples.sort_by_key(|(example, _)| S::size(example));
        let mut chunks: Vec<_> = examples.chunks(batch_size).collect();
        chunks.shuffle(rng);
        for chunk in chunks {
            let mut batch = Batch::default();
            batch.stack("facts", 0, chunk.iter().map(|(_, facts)| aview1(facts).into_dyn()));
            self.stage.batch(&chunk.iter().map(|(example, _)| example).collect::<Vec<_>>(), &mut batch)?;
            batch.write(&mut std::io::stdout().lock())?;
        }
        Ok(())
    }
}
