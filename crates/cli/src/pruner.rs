//! A database, a glossary and an engine, ready for questions. `prune` and `mcp` share it.

use crate::database::{Database, DatabaseOptions};
use crate::names::TableNames;
use crate::options::{EngineOptions, KeepOptions, engine};
use crate::terms::{self, TermRow};
use anyhow::{Context, Result};
use clap::Args;
use grasp_core::context::{self, Format};
use grasp_core::{Answer, Index, Model, Request, Schema, TableId};
use std::path::PathBuf;

#[derive(Args, Clone, Debug)]
pub struct PrunerOptions {
    #[command(flatten)]
    pub database: DatabaseOptions,
    /// A glossary in CSV: term,table[,column[,definition]]
    #[arg(long, value_name = "FILE")]
    pub terms: Option<PathBuf>,
    #[command(flatten)]
    pub keep: KeepOptions,
    #[command(flatten)]
    pub engine: EngineOptions,
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Prompt text")]
pub struct ContextOptions {
    /// A hard budget, in o200k tokens
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub max_tokens: Option<i32>,
    /// Sample rows for each table
    #[arg(long, value_name = "N", default_value_t = context::Options::default().sample_rows, allow_negative_numbers = true)]
    pub sample_rows: i32,
    /// Stored examples to show, where the extension is installed
    #[arg(long, value_name = "N", default_value_t = context::Options::default().examples, allow_negative_numbers = true)]
    pub examples: i32,
}

impl ContextOptions {
    pub fn with_format(&self, format: Format) -> Result<context::Options> {
        let Self { max_tokens, sample_rows, examples } = *self;
        let options = context::Options { format, max_tokens, sample_rows, examples, ..Default::default() };
        options.validate()?;
        Ok(options)
    }
}

pub struct Pruner {
    database: Database,
    terms: Vec<TermRow>,
    model: Option<Model>,
    schema: Schema,
    index: Index,
}

impl Pruner {
    pub fn open(options: &PrunerOptions) -> Result<Self> {
        options.keep.request("the options alone").validate()?;
        let mut pruner = Self {
            terms: options.terms.as_deref().map(terms::read).transpose()?.unwrap_or_default(),
            database: Database::open(&options.database)?,
            model: options.engine.load()?,
            schema: Schema::default(),
            index: Index::new(Schema::default()),
        };
        pruner.refresh()?.into_iter().next().map_or(Ok(pruner), Err)
    }

    /// Catches up with the database. Returns why any terms name nothing in it now.
    pub fn refresh(&mut self) -> Result<Vec<anyhow::Error>> {
        let mut schema = self.database.schema()?;
        let tables = if self.terms.is_empty() { Vec::new() } else { self.database.readable_tables() };
        let names = TableNames::new(&tables, self.database.search_path());
        let mut dangling = Vec::new();
        for row in &self.terms {
            match row.resolve(&names, &self.database) {
                Ok(term) => schema.terms.push(term),
                Err(error) => dangling.push(error),
            }
        }
        if schema != self.schema {
            self.index = Index::new(schema.clone());
            self.schema = schema;
        }
        Ok(dangling)
    }

    pub fn index(&self) -> &Index {
        &self.index
    }

    /// The ids of tables that answers may keep. A partition's name gives its parent.
    pub fn find_tables(&self, written: &[String]) -> Result<Vec<TableId>> {
        let mut tables = if written.is_empty() { Vec::new() } else { self.database.readable_tables() };
        tables.retain(|table| self.index.table(self.database.listed(table.id)).is_some());
        let names = TableNames::new(&tables, self.database.search_path());
        written.iter().map(|name| Ok(self.database.listed(names.find(name)?.id))).collect()
    }

    pub fn ask(&mut self, mut request: Request) -> Result<Answer> {
        request.validate()?;
        request.values =
            self.database.values(&self.index, request.question).context("could not read cell values")?;
        Ok(grasp_core::prune(&self.index, engine(&mut self.model), &request, &|| {})?)
    }

    pub fn context(&mut self, answer: &Answer, options: &context::Options) -> Result<String> {
        let samples = self.database.samples(&self.index, answer, options.sample_rows as usize)?;
        Ok(context::render(&self.index, answer, &samples, options)?)
    }
}
