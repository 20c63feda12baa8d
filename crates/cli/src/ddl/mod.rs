//! Reads SQL files without a server: dumps, and migrations written by hand.
//!
//! [`script`] cuts a file into statements, PostgreSQL's own parser reads each, and [`statements`]
//! applies it to a [`catalog::Catalog`], which ends as a [`Dump`].

mod blocks;
mod catalog;
mod constraints;
mod dump;
mod expressions;
mod files;
mod parse;
mod query;
mod rows;
mod script;
mod statements;
mod tables;
mod tree;
mod type_names;
mod types;

pub use dump::Dump;
pub use files::expand;

use crate::input;
use anyhow::{Context, Result, bail, ensure};
use catalog::Catalog;
use script::{Content, Piece};
use std::path::{Path, PathBuf};

/// Room for the deepest tree that the parser lets through. Only what is touched takes memory.
const STACK_BYTES: usize = 256 << 20;
const MAX_FILES: usize = 100_000;
const MAX_INCLUDE_DEPTH: usize = 32;
/// After this many, the file is probably in another dialect.
const MAX_FAULTS: usize = 10;

/// A statement that cannot be parsed is an error, or with `skips_faults` a warning.
pub fn read(files: &[PathBuf], skips_faults: bool) -> Result<Dump> {
    let read_all = || {
        let mut reader = Reader { skips_faults, ..Reader::default() };
        for file in files {
            // Each migration runs in a session of its own.
            reader.catalog.reset_search_path();
            reader.file(file, 0)?;
        }
        reader.finish()
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, read_all)?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

#[derive(Default)]
struct Reader {
    catalog: Catalog,
    skips_faults: bool,
    faults: Vec<String>,
    files_read: usize,
    bytes_read: usize,
    /// The argument of the last `\connect`, and of the one before the first table.
    database: String,
    database_of_tables: Option<String>,
}

impl Reader {
    fn file(&mut self, path: &Path, depth: usize) -> Result<()> {
        let (text, label) = (files::read(path)?, input::label(path));
        (self.files_read, self.bytes_read) = (self.files_read + 1, self.bytes_read + text.len());
        ensure!(self.files_read <= MAX_FILES, "more than {MAX_FILES} files, which is the limit");
        ensure!(
            self.bytes_read <= files::MAX_BYTES,
            "the files are over the limit of {} MB",
            files::MAX_BYTES >> 20
        );
        for Piece { line, content } in parse::without_rollbacks(script::split(&text)) {
            self.catalog.place = format!("{label}, line {line}");
            match content {
                Content::Command(command) => self.command(command, path, depth)?,
                Content::EndlessCopy => self.fault(&label, line, "", "the COPY data has no closing \\. line"),
                Content::Statement { .. } if self.faults.len() >= MAX_FAULTS => break,
                Content::Statement { sql, data } => match parse::statements(&sql) {
                    Ok(statements) => {
                        self.apply(&statements, data).with_context(|| self.catalog.place.clone())?
                    }
                    Err(message) => self.fault(&label, line, &sql, &message),
                },
            }
        }
        Ok(())
    }

    fn apply(&mut self, statements: &[pg_query::NodeEnum], data: &str) -> Result<()> {
        let before = self.catalog.relations.len();
        for statement in statements {
            let applied = self.catalog.apply(statement, data);
            self.catalog.tolerate(applied)?;
        }
        if self.catalog.relations.len() > before {
            let first = self.database_of_tables.get_or_insert_with(|| self.database.clone());
            ensure!(*first == self.database, "a second database has tables too; dump one with pg_dump");
        }
        Ok(())
    }

    fn fault(&mut self, label: &str, start: usize, sql: &str, message: &str) {
        let fault = match parse::lines_before_fault(sql, message) {
            0 => format!("{label}, line {start}: {message}"),
            lines => {
                format!("{label}, line {}: {message}, in the statement from line {start}", start + lines)
            }
        };
        if self.skips_faults { &mut self.catalog.warnings } else { &mut self.faults }.push(fault);
    }

    fn command(&mut self, command: &str, path: &Path, depth: usize) -> Result<()> {
        let (name, argument) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
        let argument = argument.trim().trim_end_matches(';').trim_matches('\'');
        match name {
            "i" | "include" | "ir" | "include_relative" => {
                let place = &self.catalog.place;
                ensure!(
                    depth < MAX_INCLUDE_DEPTH,
                    "{place}: files include each other over {MAX_INCLUDE_DEPTH} deep"
                );
                // `\i` starts from the folder that psql ran in, which is often the script's own.
                let beside = path.with_file_name(argument);
                let from_here = matches!(name, "i" | "include") && !beside.exists();
                let included = if from_here { PathBuf::from(argument) } else { beside };
                ensure!(included.is_file(), "{place}: there is no file \"{argument}\" to include");
                self.file(&included, depth + 1)?;
            }
            "c" | "connect" => {
                self.catalog.reset_search_path();
                if let Some(database) = argument.split(' ').find(|word| !word.starts_with('-'))
                    && !argument.starts_with("- ")
                {
                    self.database = database.into();
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Dump> {
        if !self.faults.is_empty() {
            let faults = self.faults.join("\nerror: ");
            bail!("{faults}\nhint: Correct the SQL, or pass --skip-errors to read the rest without it.");
        }
        self.catalog.resolve_forward_keys()?;
        Ok(Dump::new(self.catalog))
    }
}
