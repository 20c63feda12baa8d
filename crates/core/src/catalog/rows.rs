//! The rows of `relations.sql` and `types.sql`, and the relations that they describe.

use super::{Relation, check_labels, restrict_labels};
use crate::{Column, ForeignKey, Table, TableId, TableKind};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use std::sync::Arc;

/// A type's OID and modifier.
pub type TypeKey = (u32, i32);
pub type Types = FxHashMap<TypeKey, Arc<TypeRow>>;
pub type ColumnNumber = i16;

/// PostgreSQL's `FirstNormalObjectId`: no DDL changes a type below it.
const FIRST_USER_OID: u32 = 16384;

#[derive(Debug, PartialEq, Deserialize)]
pub struct TypeRow {
    pub key: TypeKey,
    name: String,
    base: String,
    /// The type and every domain, element and base type under it.
    pub parts: Vec<u32>,
    labels: Vec<String>,
    checks: Vec<String>,
}

#[derive(Deserialize)]
struct ColumnRow {
    number: ColumnNumber,
    name: String,
    type_id: u32,
    type_modifier: i32,
    not_null: bool,
}

#[derive(Deserialize)]
struct ForeignKeyRow {
    name: String,
    columns: Vec<ColumnNumber>,
    ref_table: TableId,
    ref_columns: Vec<String>,
}

#[derive(Deserialize)]
pub struct RelationRow {
    pub id: TableId,
    pub version: i64,
    schema: String,
    name: String,
    kind: TableKind,
    columns: Option<Vec<ColumnRow>>,
    /// By column number; 0 is the table.
    comments: Option<FxHashMap<ColumnNumber, String>>,
    parents: Option<Vec<TableId>>,
    partition_key: Option<Vec<ColumnNumber>>,
    primary_key: Option<Vec<ColumnNumber>>,
    foreign_keys: Option<Vec<ForeignKeyRow>>,
    pub may_list_labels: bool,
}

impl RelationRow {
    pub fn type_keys(&self) -> impl Iterator<Item = TypeKey> {
        self.columns.iter().flatten().map(|column| (column.type_id, column.type_modifier))
    }

    /// In the order of the relation's columns.
    pub fn column_numbers(&self) -> Vec<ColumnNumber> {
        let mut numbers: Vec<_> = self.columns.iter().flatten().map(|column| column.number).collect();
        numbers.sort_unstable();
        numbers
    }

    /// The column types that DDL can rename or change.
    pub fn user_types(&self, types: &Types) -> Vec<Arc<TypeRow>> {
        self.type_keys()
            .filter(|key| key.0 >= FIRST_USER_OID)
            .filter_map(|key| types.get(&key).cloned())
            .collect()
    }

    pub fn into_relation(self, types: &Types) -> Relation {
        let mut columns = self.columns.unwrap_or_default();
        columns.sort_unstable_by_key(|column| column.number);
        let names = |numbers: &[ColumnNumber]| -> Vec<String> {
            let position = |number| columns.binary_search_by_key(number, |column| column.number).ok();
            numbers.iter().filter_map(position).map(|position| columns[position].name.clone()).collect()
        };

        let mut keys = self.foreign_keys.unwrap_or_default();
        keys.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let foreign_keys = keys
            .into_iter()
            .map(|key| ForeignKey {
                columns: names(&key.columns),
                ref_table: key.ref_table,
                ref_columns: key.ref_columns,
            })
            .collect();
        let mut partition_key = names(&self.partition_key.unwrap_or_default());
        partition_key.dedup();
        let primary_key = names(&self.primary_key.unwrap_or_default());

        let mut comments = self.comments.unwrap_or_default();
        let table = Table {
            id: self.id,
            schema: self.schema,
            name: self.name,
            kind: self.kind,
            comment: comments.remove(&0),
            columns: columns.into_iter().map(|row| row.into_column(types, &mut comments)).collect(),
            primary_key,
            partition_key,
            foreign_keys,
        };
        Relation { table: Arc::new(table), parents: self.parents.unwrap_or_default() }
    }
}

impl ColumnRow {
    fn into_column(self, types: &Types, comments: &mut FxHashMap<ColumnNumber, String>) -> Column {
        let comment = comments.remove(&self.number);
        let mut column = Column { name: self.name, not_null: self.not_null, comment, ..Column::default() };
        if let Some(row) = types.get(&(self.type_id, self.type_modifier)) {
            column.type_name = row.name.clone();
            column.base_type = (row.base != row.name).then(|| row.base.clone());
            column.labels = row.labels.clone();
            for (_, labels) in row.checks.iter().filter_map(|check| check_labels(check)) {
                restrict_labels(&mut column, labels);
            }
        }
        column
    }
}
