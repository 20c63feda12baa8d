//! The `grasp` command. Each subcommand is a module with `Args` and `run`.

mod dataset;
mod eval;
mod features;
mod options;

use anyhow::Result;
use clap::{Parser, Subcommand};
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

/// Finds the tables, columns and joins that a question needs.
#[derive(Parser)]
#[command(name = "grasp", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Eval(eval::Args),
    Features(features::Args),
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Eval(args) => eval::run(args),
        Command::Features(args) => features::run(args),
    }
}

fn main() -> ExitCode {
    let Err(error) = run(Cli::parse().command) else { return ExitCode::SUCCESS };
    // The reader has all that it wants, as with `grasp ... | head`.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    report(format_args!("error: {error:#}"));
    if let Some(error) = error.downcast_ref::<grasp_core::Error>() {
        report(format_args!("hint: {}", error.hint()));
    }
    ExitCode::FAILURE
}

/// Writes a line to standard error. `eprintln!` would panic if that is closed.
fn report(message: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{message}");
}
