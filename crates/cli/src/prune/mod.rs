//! `grasp prune`: answers one question, or a file of them.

mod questions;
mod table;

use crate::pruner::{ContextOptions, Pruner, PrunerOptions};
use crate::{input, printable, report};
use anyhow::{Result, ensure};
use clap::ValueEnum;
use grasp_core::Request;
use grasp_core::context::{self, count_tokens, render_schema};
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

#[derive(clap::Args, Debug)]
pub struct Args {
    /// The question, in plain language
    #[arg(required_unless_present = "questions")]
    question: Option<String>,
    /// Answer each line of a file, or of standard input for -
    #[arg(long, value_name = "FILE", conflicts_with = "question")]
    questions: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Always keep this table. Repeatable
    #[arg(long, value_name = "TABLE")]
    include: Vec<String>,
    #[command(flatten)]
    pruner: PrunerOptions,
    #[command(flatten)]
    context: ContextOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Format {
    /// For reading
    Table,
    /// What grasp_prune returns; one line for each question
    Json,
    /// Prompt text, as grasp_context returns it
    Ddl,
    /// Prompt text in fewer tokens
    Compact,
}

pub fn run(args: Args) -> Result<()> {
    let inputs = args.pruner.database.files.iter().chain(&args.pruner.terms).chain(&args.questions);
    ensure!(
        inputs.filter(|path| input::is_stdin(path)).count() <= 1,
        "only one option can read standard input"
    );
    let format = if args.json { Format::Json } else { args.format };
    let text_format = if format == Format::Compact { context::Format::Compact } else { context::Format::Ddl };
    let context_options = args.context.with_format(text_format)?;
    let questions = match &args.questions {
        Some(path) => questions::read(path)?,
        None => args.question.into_iter().collect(),
    };
    questions.iter().try_for_each(|question| Request::new(question).validate())?;
    let mut pruner = Pruner::open(&args.pruner)?;
    let include = pruner.find_tables(&args.include)?;

    let (mut output, is_bulk) = (io::stdout().lock(), args.questions.is_some());
    let mut tokens = 0;
    for (number, question) in questions.iter().enumerate() {
        let answer =
            pruner.ask(Request { include: include.clone(), ..args.pruner.keep.request(question) })?;
        let text = match format {
            Format::Table => table::render(&answer, pruner.index()),
            Format::Json if !is_bulk && output.is_terminal() => serde_json::to_string_pretty(&answer)? + "\n",
            Format::Json => serde_json::to_string(&answer)? + "\n",
            Format::Ddl | Format::Compact => {
                let text = pruner.context(&answer, &context_options)?;
                tokens += count_tokens(&text);
                text
            }
        };
        if is_bulk && format != Format::Json {
            writeln!(output, "{}-- {}", if number == 0 { "" } else { "\n" }, printable(question))?;
        }
        output.write_all(text.as_bytes())?;
    }
    output.flush()?;
    if matches!(format, Format::Ddl | Format::Compact) && !questions.is_empty() {
        report(savings(
            tokens / questions.len(),
            count_tokens(&render_schema(pruner.index(), context::Format::Ddl)),
            is_bulk,
        ));
    }
    Ok(())
}

fn savings(tokens: usize, whole: usize, is_mean: bool) -> String {
    let used = format!("{tokens} tokens{}", if is_mean { " on average" } else { "" });
    match whole.saturating_sub(tokens) {
        0 => format!("{used}; the whole schema as DDL takes {whole}"),
        saved => {
            format!("{used} in place of {whole}: {saved} saved ({:.1}%)", 100.0 * saved as f64 / whole as f64)
        }
    }
}
