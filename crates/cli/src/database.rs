//! Where the schema and the cell values come from: SQL files, or a live server.

use crate::ddl::{self, Dump};
use crate::server::Server;
use crate::{input, printable, report};
use anyhow::{Result, ensure};
use clap::Args;
use grasp_core::catalog::{Access, Patterns, Scope, Visible, visible};
use grasp_core::cells::{sample_text, sampled_columns};
use grasp_core::context::{Samples, shown_columns};
use grasp_core::{Answer, Index, Schema, Table, TableId, ValueMatch, ValueProbe};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

const WARNINGS_SHOWN: usize = 20;

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Database")]
pub struct DatabaseOptions {
    /// Read the schema from SQL: a file, a folder of migrations, or - for standard input. Repeatable
    #[arg(long = "schema", value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Read it from a server: a URL, key=value pairs or a database's name [default: libpq's PG* variables]
    #[arg(short, long, value_name = "CONNECTION", conflicts_with = "files")]
    pub dbname: Option<String>,
    /// Unless empty, this database takes the place of the one that `dbname` names.
    #[arg(skip)]
    pub database: String,
    /// Use only these PostgreSQL schemas
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub schemas: Option<Vec<String>>,
    /// Hide the tables that match, such as 'audit.*, *_backup'. Repeatable
    #[arg(long, value_name = "PATTERNS")]
    pub exclude: Vec<String>,
    /// Read no cell values and no sample rows
    #[arg(long)]
    pub no_values: bool,
    /// Warn of a statement that cannot be parsed, and go on without it
    #[arg(long, requires = "files")]
    pub skip_errors: bool,
}

pub struct Database {
    options: DatabaseOptions,
    origin: Origin,
    scope: Scope,
    /// The listed table that stands for each partition or child.
    folded: HashMap<TableId, TableId>,
}

enum Origin {
    Files(Box<Dump>, Stamps),
    Server(Box<Server>),
}

/// Each file, and when it was written.
type Stamps = Vec<(PathBuf, Option<SystemTime>)>;

impl Database {
    pub fn open(options: &DatabaseOptions) -> Result<Self> {
        let excluded_names = options.exclude.join(",").parse::<Patterns>();
        let scope = Scope {
            schemas: options.schemas.clone(),
            excluded_names: excluded_names.map_err(|fault| anyhow::anyhow!("in --exclude, {fault}"))?,
            search_path: vec!["public".into()],
            ..Scope::default()
        };
        let origin = match options.files.as_slice() {
            [] => Origin::Server(Box::new(Server::connect(
                options.dbname.as_deref().unwrap_or_default(),
                &options.database,
            )?)),
            files => read_files(stamps(files)?, options)?,
        };
        Ok(Self { options: options.clone(), origin, scope, folded: HashMap::new() })
    }

    /// The schema as it is now.
    pub fn schema(&mut self) -> Result<Schema> {
        if let Origin::Files(_, known) = &self.origin
            && let now = stamps(&self.options.files)?
            && now != *known
        {
            self.origin = read_files(now, &self.options)?;
        }
        let Visible { schema, folded } = match &mut self.origin {
            Origin::Files(dump, _) => visible(&dump.relations, |_| &Access::All, &self.scope),
            Origin::Server(server) => server.read(&self.scope)?,
        };
        for name in self.scope.schemas.iter().flatten() {
            let exists = match &self.origin {
                Origin::Files(dump, _) => {
                    dump.relations.iter().any(|relation| relation.table.schema == *name)
                }
                Origin::Server(server) => server.has_schema(name),
            };
            ensure!(exists, "schema \"{name}\" does not exist, or holds nothing that can be read");
        }
        self.folded = folded.into_iter().collect();
        Ok(schema)
    }

    pub fn search_path(&self) -> &[String] {
        match &self.origin {
            Origin::Files(..) => &self.scope.search_path,
            Origin::Server(server) => server.search_path(),
        }
    }

    /// Every table that a user may name, in scope or not. See [`Self::listed`].
    pub fn readable_tables(&self) -> Vec<Arc<Table>> {
        match &self.origin {
            Origin::Files(dump, _) => dump.relations.iter().map(|relation| relation.table.clone()).collect(),
            Origin::Server(server) => server.readable_tables(),
        }
    }

    /// The table that answers name in place of this one, which is itself unless it is a partition.
    pub fn listed(&self, id: TableId) -> TableId {
        self.folded.get(&id).copied().unwrap_or(id)
    }

    /// The cell values that the question quotes. `index` is of the latest schema.
    pub fn values(&mut self, index: &Index, question: &str) -> Result<Vec<ValueMatch>> {
        let sets = match &mut self.origin {
            _ if self.options.no_values => Vec::new(),
            Origin::Files(dump, _) => dump.value_sets(index),
            Origin::Server(server) => server.value_sets(index)?,
        };
        let probe = ValueProbe::new(question);
        Ok(sets.into_iter().flat_map(|set| probe.find(set)).collect())
    }

    pub fn samples(&mut self, index: &Index, answer: &Answer, rows: usize) -> Result<Samples> {
        let tables = answer.tables.iter().filter_map(|kept| {
            let table = index.table(kept.id)?;
            Some((table, sampled_columns(table, &shown_columns(table, kept)))).filter(|it| !it.1.is_empty())
        });
        let wanted: Vec<_> = tables.collect();
        let mut samples = match &mut self.origin {
            _ if self.options.no_values || rows == 0 => Vec::new(),
            Origin::Files(dump, _) => {
                wanted.iter().map(|(table, columns)| dump.sample(table, columns, rows)).collect()
            }
            Origin::Server(server) => server.samples(&wanted, rows)?,
        };
        for ((table, _), sample) in wanted.iter().zip(&mut samples) {
            for row in &mut sample.rows {
                let columns = sample.columns.iter().filter_map(|name| table.column_position(name));
                for (cell, column) in row.iter_mut().zip(columns) {
                    *cell = cell.take().map(|text| sample_text(&table.columns[column], text));
                }
            }
        }
        Ok(wanted.iter().map(|(table, _)| table.id).zip(samples).collect())
    }
}

fn stamps(paths: &[PathBuf]) -> Result<Stamps> {
    // A pipe cannot be read twice.
    let written = |file: &PathBuf| {
        file.metadata().ok().filter(|it| it.is_file() && !input::is_stdin(file))?.modified().ok()
    };
    Ok(ddl::expand(paths)?.into_iter().map(|file| (file.clone(), written(&file))).collect())
}

fn read_files(stamps: Stamps, options: &DatabaseOptions) -> Result<Origin> {
    let files: Vec<PathBuf> = stamps.iter().map(|(file, _)| file.clone()).collect();
    let dump = ddl::read(&files, options.skip_errors)?;
    let (shown, rest) = dump.warnings().split_at(dump.warnings().len().min(WARNINGS_SHOWN));
    shown.iter().for_each(|warning| report(format_args!("warning: {}", printable(warning))));
    if !rest.is_empty() {
        report(format_args!("warning: and {} more", rest.len()));
    }
    if dump.relations.is_empty() {
        report("warning: the SQL defines no table");
    }
    Ok(Origin::Files(Box::new(dump), stamps))
}
