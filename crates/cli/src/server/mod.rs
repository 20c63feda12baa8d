//! A live server, read over a connection with the extension's own catalog queries.

mod cells;
mod extension;
mod libpq;
mod transaction;

pub use libpq::Connection;

use anyhow::{Context, Result, ensure};
use cells::{Stored, Values};
use grasp_core::catalog::{Access, Changes, Privileges, Scope, Snapshot, Visible, visible};
use grasp_core::context::Sample;
use grasp_core::{Index, Table, TableId, ValueSet};
use serde::Deserialize;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use transaction::Transaction;

const SESSION: &str = include_str!("../../../../sql/queries/session.sql");
/// The first with scans of a `ctid` range.
const OLDEST_VERSION: i32 = 14;

pub struct Server {
    conninfo: String,
    database: String,
    connection: Connection,
    session: Session,
    snapshot: Snapshot,
    privileges: Privileges,
    /// What the role may read, less what the extension hides.
    offered: HashSet<TableId>,
    /// The readable partitions and children that each listed table stands for.
    parts: HashMap<TableId, Vec<TableId>>,
    values: Values,
}

#[derive(Default, Deserialize)]
struct Session {
    search_path: Vec<String>,
    schemas: Vec<String>,
    match_values: Option<String>,
    /// Each extension and its quoted schema.
    extensions: Vec<(String, String)>,
}

impl Session {
    fn schema_of(&self, extension: &str) -> Option<&str> {
        self.extensions.iter().find(|(name, _)| name == extension).map(|(_, schema)| schema.as_str())
    }

    /// Until the extension is loaded, the setting is any text that the DBA wrote.
    fn allows_values(&self) -> bool {
        let setting = self.match_values.as_deref().unwrap_or_default().to_lowercase();
        ["on", "true", "yes", "1"].iter().any(|word| word.starts_with(&setting))
    }
}

impl Server {
    pub fn connect(conninfo: &str, database: &str) -> Result<Self> {
        let connection = Connection::open_database(conninfo, database)?;
        let version = connection.major_version();
        ensure!(
            version >= OLDEST_VERSION,
            "the server is PostgreSQL {version}: pass a dump of it with --schema"
        );
        Ok(Self {
            conninfo: conninfo.into(),
            database: database.into(),
            connection,
            session: Session::default(),
            snapshot: Snapshot::default(),
            privileges: Privileges::default(),
            offered: HashSet::new(),
            parts: HashMap::new(),
            values: Values::default(),
        })
    }

    /// What the role sees now. It rereads only what has changed, and reconnects if it must.
    pub fn read(&mut self, scope: &Scope) -> Result<Visible> {
        match self.read_once(scope) {
            Err(_) if !self.connection.is_open() => {
                *self = Self::connect(&self.conninfo, &self.database)?;
                self.read_once(scope)
            }
            result => result,
        }
    }

    fn read_once(&mut self, scope: &Scope) -> Result<Visible> {
        let session = self.connection.query(SESSION, &[])?.into_iter().flatten().flatten().next();
        self.session = serde_json::from_str(&session.unwrap_or_default())?;
        let mut transaction = Transaction::begin(&mut self.connection)?;
        self.snapshot
            .refresh(&mut transaction, &Changes::everything())
            .context("could not read the catalog")?;
        self.privileges = Privileges::default();
        self.privileges.complete(&mut transaction, &self.snapshot)?;

        let ids = self.snapshot.relations().map(|relation| relation.table.id);
        self.offered = ids.filter(|&id| *self.privileges.access(id) != Access::None).collect();
        let extension = self.session.schema_of("grasp");
        if let Some(schema) = extension {
            self.offered = extension::offered(&mut transaction, schema, &self.offered)?;
        }
        let access = |id| if self.offered.contains(&id) { self.privileges.access(id) } else { &Access::None };
        let scope = Scope { search_path: self.session.search_path.clone(), ..scope.clone() };
        let mut visible = visible(self.snapshot.relations(), access, &scope);
        if let Some(schema) = extension {
            extension::add_glossary(&mut transaction, schema, &mut visible)?;
        }

        self.parts.clear();
        visible.folded.iter().for_each(|(&part, &home)| self.parts.entry(home).or_default().push(part));
        self.parts.values_mut().for_each(|parts| parts.sort_unstable());
        self.values.doubt();
        Ok(visible)
    }

    pub fn search_path(&self) -> &[String] {
        &self.session.search_path
    }

    pub fn has_schema(&self, name: &str) -> bool {
        self.session.schemas.iter().any(|schema| schema == name)
    }

    /// Partitions too, and whatever the scope leaves out.
    pub fn readable_tables(&self) -> Vec<Arc<Table>> {
        let readable =
            self.snapshot.relations().map(|it| &it.table).filter(|table| self.offered.contains(&table.id));
        let restrict = |table: &Arc<Table>| {
            let (mut table, access) = (table.clone(), self.privileges.access(table.id));
            if *access != Access::All {
                Arc::make_mut(&mut table).columns.retain(|column| access.allows(&column.name));
            }
            table
        };
        readable.map(restrict).collect()
    }

    pub fn value_sets(&mut self, index: &Index) -> Result<Vec<&ValueSet>> {
        if !self.session.allows_values() {
            return Ok(Vec::new());
        }
        if self.values.is_in_doubt() {
            let tables: Vec<_> =
                index.tables().iter().map(|table| stored(&self.snapshot, &self.parts, table)).collect();
            self.values.read(&mut Transaction::begin(&mut self.connection)?, &tables)?;
        }
        Ok(index.tables().iter().filter_map(|table| self.values.get(table.id)).collect())
    }

    /// A sample of these column positions for each table.
    pub fn samples(&mut self, wanted: &[(&Table, Vec<usize>)], limit: usize) -> Result<Vec<Sample>> {
        if !self.session.allows_values() {
            return Ok(Vec::new());
        }
        let mut transaction = Transaction::begin(&mut self.connection)?;
        let postgis = self.session.schema_of("postgis");
        let sample = |(table, columns): &(&Table, Vec<usize>)| {
            cells::sample(
                &mut transaction,
                &stored(&self.snapshot, &self.parts, table),
                columns,
                limit,
                postgis,
            )
        };
        wanted.iter().map(sample).collect()
    }
}

fn stored<'a>(
    snapshot: &'a Snapshot,
    parts: &HashMap<TableId, Vec<TableId>>,
    table: &'a Table,
) -> Stored<'a> {
    let parts = parts.get(&table.id).into_iter().flatten().filter_map(|&id| snapshot.relation(id));
    Stored { table, parts: std::iter::once(table).chain(parts.map(|part| &*part.table)).collect() }
}

fn id_array(ids: impl IntoIterator<Item = TableId>) -> String {
    format!("{{{}}}", ids.into_iter().map(|id| id.to_string()).collect::<Vec<_>>().join(","))
}
