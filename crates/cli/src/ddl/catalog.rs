//! The objects that the statements so far have made.
//!
//! They refer to each other by position, as a server's do by OID, so that a rename touches one.

use super::constraints::{Constraint, ForwardKey};
use super::rows::Row;
use super::tree::Name;
use super::types::{Type, TypeDefinition};
use anyhow::{Context, Result, bail, ensure};
use grasp_core::TableKind;
use std::collections::{BTreeMap, HashMap, HashSet};

/// PostgreSQL's own limit.
pub const MAX_TABLE_COLUMNS: usize = 1600;
const MAX_RELATIONS: usize = 500_000;
const MAX_COLUMNS: usize = 5_000_000;

pub type RelationId = usize;
pub type TypeId = usize;
/// A position in a relation's columns, where a dropped one keeps its place.
pub type ColumnId = usize;

/// The error that ends the reading. Any other only skips its statement, as on a server.
#[derive(Debug, thiserror::Error)]
#[error("more than {0} {1}, which is the limit")]
pub struct OverLimit(pub usize, pub &'static str);

#[derive(Default)]
pub struct Catalog {
    pub relations: Vec<Relation>,
    pub types: Vec<TypeDefinition>,
    pub schemas: HashMap<String, Namespace>,
    pub search_path: Vec<String>,
    pub postgis_schema: Option<String>,
    pub forward_keys: Vec<ForwardKey>,
    /// The file and line of the current statement.
    pub place: String,
    pub warnings: Vec<String>,
    column_count: usize,
}

#[derive(Default)]
pub struct Namespace {
    pub relations: HashMap<String, RelationId>,
    pub types: HashMap<String, TypeId>,
}

#[derive(Default)]
pub struct Relation {
    pub schema: String,
    pub name: String,
    pub kind: TableKind,
    pub comment: Option<String>,
    pub columns: Vec<Column>,
    pub constraints: BTreeMap<String, Constraint>,
    /// Any of these may become the primary key.
    pub unique_indexes: HashMap<String, Vec<ColumnId>>,
    pub partition_key: Option<Vec<ColumnId>>,
    pub parents: Vec<RelationId>,
    pub children: Vec<RelationId>,
    /// Tables that have had a foreign key to this one.
    pub referrers: Vec<RelationId>,
    /// The views that read this one, and the column names that each mentions.
    pub readers: HashMap<RelationId, Vec<String>>,
    /// What this view reads.
    pub sources: Vec<RelationId>,
    pub rows: Vec<Row>,
    pub is_dropped: bool,
}

#[derive(Clone, Default)]
pub struct Column {
    pub name: String,
    pub data_type: Type,
    pub not_null: bool,
    pub comment: Option<String>,
    /// Whether it came only from a parent, and so goes when the parent's does.
    pub is_inherited: bool,
    pub is_dropped: bool,
}

impl Relation {
    pub fn live_columns(&self) -> impl Iterator<Item = (ColumnId, &Column)> {
        self.columns.iter().enumerate().filter(|(_, column)| !column.is_dropped)
    }

    pub fn find_column(&self, name: &str) -> Option<ColumnId> {
        self.live_columns().find(|(_, column)| column.name == name).map(|(id, _)| id)
    }

    pub fn column(&self, name: &str) -> Result<ColumnId> {
        self.find_column(name).with_context(|| format!("\"{}\" has no column \"{name}\"", self.name))
    }

    pub fn column_ids(&self, names: &[impl AsRef<str>]) -> Result<Vec<ColumnId>> {
        names.iter().map(|name| self.column(name.as_ref())).collect()
    }

    pub fn column_names(&self, ids: &[ColumnId]) -> Vec<String> {
        ids.iter().map(|&id| self.columns[id].name.clone()).collect()
    }
}

impl Catalog {
    pub fn warn(&mut self, message: impl std::fmt::Display) {
        self.warnings.push(format!("{}: {message}", self.place));
    }

    /// Turns a failure into a warning, so that the rest of the statement still counts.
    pub fn tolerate<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if error.is::<OverLimit>() => Err(error),
            result => Ok(result.map_err(|error| self.warn(error)).ok()),
        }
    }

    pub fn reset_search_path(&mut self) {
        self.search_path = vec!["public".into()];
    }

    /// Where an object of this name is created.
    pub fn home(&self, name: Name) -> String {
        let is_real = |schema: &&str| !matches!(*schema, "" | "$user" | "pg_catalog" | "pg_temp");
        let first = || self.search_path.iter().map(String::as_str).find(is_real);
        name.schema.or_else(first).unwrap_or("public").to_owned()
    }

    fn find(&self, name: Name, among: fn(&Namespace) -> &HashMap<String, usize>) -> Option<usize> {
        let look = |schema: &str| among(self.schemas.get(schema)?).get(name.name).copied();
        match name.schema {
            Some(schema) => look(schema),
            None => look("pg_temp")
                .or_else(|| self.search_path.iter().find_map(|schema| look(schema)))
                .or_else(|| look(&self.home(name))),
        }
    }

    pub fn find_relation(&self, name: Name) -> Option<RelationId> {
        self.find(name, |schema| &schema.relations)
    }

    pub fn find_type(&self, name: Name) -> Option<TypeId> {
        self.find(name, |schema| &schema.types)
    }

    pub fn relation(&self, name: Name) -> Result<RelationId> {
        self.find_relation(name).with_context(|| format!("{name} is not defined"))
    }

    /// The relation that `CREATE` with this name would clash with.
    pub fn existing(&self, name: Name) -> Option<RelationId> {
        self.find_relation(Name { schema: Some(&self.home(name)), ..name })
    }

    pub fn namespace(&mut self, schema: &str) -> &mut Namespace {
        self.schemas.entry(schema.to_owned()).or_default()
    }

    pub fn add_relation(&mut self, name: Name, kind: TableKind) -> Result<RelationId> {
        ensure!(self.existing(name).is_none(), "{name} is already defined; the first definition stands");
        let (id, schema) = (self.relations.len(), self.home(name));
        ensure!(id < MAX_RELATIONS, OverLimit(MAX_RELATIONS, "tables and views"));
        self.namespace(&schema).relations.insert(name.name.into(), id);
        self.relations.push(Relation { schema, name: name.name.into(), kind, ..Relation::default() });
        Ok(id)
    }

    /// A column that the relation has already is merged with the new one, as inheritance does.
    pub fn merge_column(&mut self, id: RelationId, column: Column) -> Result<()> {
        let relation = &mut self.relations[id];
        if let Some(position) = relation.find_column(&column.name) {
            relation.columns[position].not_null |= column.not_null;
            relation.columns[position].is_inherited &= column.is_inherited;
            return Ok(());
        }
        ensure!(
            relation.columns.len() < MAX_TABLE_COLUMNS,
            OverLimit(MAX_TABLE_COLUMNS, "columns in a table")
        );
        ensure!(self.column_count < MAX_COLUMNS, OverLimit(MAX_COLUMNS, "columns"));
        self.column_count += 1;
        self.note_use(&column.data_type, id);
        self.relations[id].columns.push(column);
        Ok(())
    }

    /// The relation first, then its partitions and children at any depth.
    pub fn family(&self, id: RelationId) -> Vec<RelationId> {
        let (mut family, mut seen, mut next) = (vec![id], HashSet::from([id]), 0);
        while let Some(&member) = family.get(next) {
            let children = self.relations[member].children.iter().copied();
            family.extend(children.filter(|&child| !self.relations[child].is_dropped && seen.insert(child)));
            next += 1;
        }
        family
    }

    pub fn move_relation(&mut self, id: RelationId, schema: String, name: String) -> Result<()> {
        if self.namespace(&schema).relations.get(&name).is_some_and(|&other| other != id) {
            bail!("{} is already defined", Name { schema: Some(&schema), name: &name });
        }
        self.unlist(id);
        self.namespace(&schema).relations.insert(name.clone(), id);
        (self.relations[id].schema, self.relations[id].name) = (schema, name);
        Ok(())
    }

    /// Partitions always go with their table. A cascade also takes children and views.
    pub fn drop_relation(&mut self, id: RelationId, cascades: bool) {
        let mut doomed = vec![id];
        while let Some(id) = doomed.pop() {
            if std::mem::replace(&mut self.relations[id].is_dropped, true) {
                continue;
            }
            self.unlist(id);
            let relation = &self.relations[id];
            if cascades || relation.partition_key.is_some() {
                doomed.extend(&relation.children);
            }
            if cascades {
                doomed.extend(relation.readers.keys());
            }
        }
    }

    fn unlist(&mut self, id: RelationId) {
        let Relation { schema, name, .. } = &self.relations[id];
        self.schemas.get_mut(schema).map(|schema| schema.relations.remove(name));
    }
}
