//! The `grasp` command. Each subcommand is a module with `Args` and `run`.

mod database;
mod dataset;
mod ddl;
mod eval;
mod execute;
mod features;
mod input;
mod mcp;
mod names;
mod options;
mod prune;
mod pruner;
#[cfg(test)]
mod replay;
mod schema;
mod server;
mod terms;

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
    /// Answer a question from SQL files or a live server
    Prune(prune::Args),
    /// Serve the tools find_schema and describe_table to an agent, over stdio
    Mcp(mcp::Args),
    /// List every table that grasp sees, as JSON lines
    Schema(schema::Args),
    /// Write a server's stored examples as a set to train on
    Dataset(dataset::export::Args),
    Eval(eval::Args),
    Features(features::Args),
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Prune(args) => prune::run(args),
        Command::Mcp(args) => mcp::run(args),
        Command::Schema(args) => schema::run(args),
        Command::Dataset(args) => dataset::export::run(args),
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
    report(describe_error(&error));
    ExitCode::FAILURE
}

fn describe_error(error: &anyhow::Error) -> String {
    match error.downcast_ref::<grasp_core::Error>() {
        Some(cause) => format!("error: {error:#}\nhint: {}", cause.hint()),
        None => format!("error: {error:#}"),
    }
}

/// Writes a line to standard error. `eprintln!` would panic if that is closed.
fn report(message: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

/// Keeps the users' text on one line, and from steering the terminal.
fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}
