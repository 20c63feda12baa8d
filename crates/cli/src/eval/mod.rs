//! `grasp eval`: scores answers against a labelled set.

mod local;
mod report;
mod server;

use crate::dataset::{Dataset, Question};
use crate::execute::{Execution, LlmOptions};
use crate::options::{EngineOptions, KeepOptions};
use anyhow::Result;
use grasp_core::Answer;
use report::Report;
use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

/// Score answers against labelled questions
#[derive(clap::Args)]
pub struct Args {
    /// Folders with schemas.jsonl and the split's questions
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    #[arg(long, default_value = "dev")]
    split: String,
    /// Only these databases' questions
    #[arg(long, value_delimiter = ',')]
    db: Vec<String>,
    /// Append each question's `evidence`
    #[arg(long)]
    evidence: bool,
    /// Put every database of the set into one, a schema each
    #[arg(long)]
    one_database: bool,
    /// Ask grasp_prune on this server, in the database that each question names
    #[arg(long, value_name = "CONNECTION", conflicts_with_all = ["terms", "examples", "layers"])]
    server: Option<String>,
    /// Use the set's terms.jsonl
    #[arg(long)]
    terms: bool,
    /// Set half of each database's questions aside, and store this many of those as examples
    #[arg(long, value_name = "N")]
    examples: Option<usize>,
    /// Run only the rules engine's first layers
    #[arg(long, value_name = "1-3", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=3))]
    layers: u8,
    /// Print the figures and each question's result as JSON
    #[arg(long)]
    json: bool,
    /// Measure an LLM's execution accuracy on --server, with the full and the pruned schema
    #[arg(long, requires_all = ["server", "llm_url", "llm_model"], conflicts_with = "one_database")]
    execute: bool,
    #[command(flatten)]
    engine: EngineOptions,
    #[command(flatten)]
    keep: KeepOptions,
    #[command(flatten)]
    llm: LlmOptions,
}

trait Pruner {
    /// Moves to a database and returns those of its questions that are to be asked.
    fn open(&mut self, database: &str, questions: Vec<Question>) -> Result<Vec<Question>>;
    fn prune(&mut self, question: &str) -> Result<Answer>;
}

pub fn run(args: Args) -> Result<()> {
    let dataset = Dataset::load(&args.folders, &args.split)?;
    let databases =
        dataset.by_database().into_iter().filter(|(name, _)| args.db.is_empty() || args.db.contains(name));
    let text_of = |question: &Question| {
        if args.evidence { question.with_evidence() } else { question.question.clone() }
    };
    if let Some(server) = args.server.as_deref().filter(|_| args.execute) {
        let mut execution = Execution::new(server, &args.llm, &args.engine, &args.keep)?;
        for (database, questions) in databases {
            execution.ask(&database, &questions, text_of)?;
        }
        return Ok(writeln!(std::io::stdout(), "{}", execution.report(args.json)?)?);
    }
    let mut pruner: Box<dyn Pruner> = match &args.server {
        Some(connection) => Box::new(server::Server::new(connection, &args)?),
        None => Box::new(local::Local::new(&dataset, &args)?),
    };
    let mut report = Report::default();
    for (database, questions) in databases {
        for question in pruner.open(&database, questions)? {
            let text = text_of(&question);
            let start = Instant::now();
            let answer = pruner.prune(&text)?;
            report.add(&question, &answer, start.elapsed());
        }
    }
    anyhow::ensure!(!report.is_empty(), "the set has no questions on the databases {:?}", args.db);
    let text = if args.json { report.to_json().to_string() } else { report.to_table() };
    Ok(writeln!(std::io::stdout(), "{text}")?)
}
