//! Labelled questions and their schemas, in the format that docs/training.md describes.

pub mod export;
mod records;

use anyhow::{Context, Result};
use grasp_core::{Column, ForeignKey, Schema, Table, TableId, Target, ValueMatch, ValueProbe, ValueSet};
use records::{SchemaRecord, TermRecord};
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

pub use records::{Labels, Question};

/// A table's id, and a column's position.
pub type Need = (TableId, Option<usize>);

#[derive(Clone, Debug, Default)]
pub struct Database {
    pub tables: Vec<Table>,
    /// Known cell values: a table's id, a column's position and the text.
    pub cells: Vec<(TableId, usize, String)>,
}

#[derive(Debug, Default)]
pub struct Dataset {
    pub databases: BTreeMap<String, Database>,
    pub questions: Vec<Question>,
}

impl Dataset {
    /// Reads `schemas.jsonl` and `<split>.jsonl` from each folder and its subfolders.
    pub fn load(folders: &[PathBuf], split: &str) -> Result<Self> {
        let mut dataset = Self::default();
        for folder in folders {
            let entries =
                folder.read_dir().with_context(|| format!("could not read {}", folder.display()))?;
            let mut subfolders: Vec<_> =
                entries.flatten().map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
            subfolders.sort();
            for folder in std::iter::once(folder).chain(&subfolders) {
                for record in records::read::<SchemaRecord>(folder, "schemas")? {
                    dataset.databases.insert(record.db.clone(), Database::from(record));
                }
                dataset.questions.extend(records::read(folder, split)?);
            }
        }
        anyhow::ensure!(
            !dataset.questions.is_empty(),
            "found no questions in {split}.jsonl under {folders:?}"
        );
        Ok(dataset)
    }

    pub fn by_database(&self) -> BTreeMap<String, Vec<Question>> {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        self.questions
            .iter()
            .for_each(|question| groups.entry(question.db.clone()).or_default().push(question.clone()));
        groups
    }
}

impl From<SchemaRecord> for Database {
    fn from(record: SchemaRecord) -> Self {
        let ids: HashMap<_, _> = record.tables.iter().map(|table| table.name.clone()).zip(0..).collect();
        let mut database = Self::default();
        for (table, id) in record.tables.into_iter().zip(0..) {
            let mut columns = Vec::new();
            for (position, column) in table.columns.into_iter().enumerate() {
                database.cells.extend(
                    [column.samples, column.values]
                        .into_iter()
                        .flatten()
                        .flatten()
                        .map(|cell| (id, position, cell)),
                );
                let type_name = postgis_type(column.type_name.unwrap_or_default());
                columns.push(Column {
                    name: column.name,
                    type_name,
                    comment: column.comment,
                    ..Column::default()
                });
            }
            let (schema, name) = table.name.split_once('.').unwrap_or(("", &table.name));
            let (schema, name, primary_key) =
                (schema.into(), name.into(), table.primary_key.unwrap_or_default());
            database.tables.push(Table {
                id,
                schema,
                name,
                comment: table.comment,
                columns,
                primary_key,
                ..Table::default()
            });
        }
        for key in record.foreign_keys {
            if let (Some(&table), Some(&ref_table)) = (ids.get(&key.table), ids.get(&key.ref_table)) {
                let key = ForeignKey { columns: key.columns, ref_table, ref_columns: key.ref_columns };
                database.tables[table as usize].foreign_keys.push(key);
            }
        }
        database
    }
}

/// SpatiaLite declares a column by its subtype alone.
fn postgis_type(declared: String) -> String {
    let is_subtype = matches!(declared.trim_start_matches("MULTI"), "POINT" | "LINESTRING" | "POLYGON");
    if is_subtype { format!("geometry({declared})") } else { declared }
}

impl Database {
    pub fn schema(&self) -> Schema {
        Schema { tables: self.tables.iter().cloned().map(Arc::new).collect(), ..Schema::default() }
    }

    /// A table's id is its position here, as it stays through [`Self::absorb`].
    pub fn table(&self, id: TableId) -> &Table {
        &self.tables[id as usize]
    }

    pub fn resolve(&self, labels: &Labels) -> Result<Vec<Need>> {
        let named = |name: &String| {
            let table =
                self.tables.iter().find(|table| name.ends_with(&table.name) && table.dotted_name() == *name);
            table.with_context(|| format!("the schema has no table {name}"))
        };
        let tables = labels.tables.iter().map(named).collect::<Result<Vec<_>>>()?;
        // A name may hold dots, so a label is matched against its tables and never split.
        let column = |label: &String| {
            let position = |(table, name): (&&Table, &String)| {
                Some((table.id, Some(table.column_position(label.strip_prefix(name)?.strip_prefix('.')?)?)))
            };
            tables
                .iter()
                .zip(&labels.tables)
                .find_map(position)
                .with_context(|| format!("the schema has no column {label}"))
        };
        tables
            .iter()
            .map(|table| Ok((table.id, None)))
            .chain(labels.columns.iter().flatten().map(column))
            .collect()
    }

    pub fn target(&self, (table, column): Need) -> Target {
        Target { table, column: column.map(|column| self.table(table).columns[column].name.clone()) }
    }

    pub fn value_sets(&self) -> Vec<ValueSet> {
        let mut by_table: BTreeMap<TableId, Vec<_>> = BTreeMap::new();
        self.cells.iter().for_each(|(table, column, cell)| {
            by_table.entry(*table).or_default().push((*column, cell.clone()))
        });
        by_table.into_iter().map(|(table, cells)| ValueSet::new(self.table(table), cells)).collect()
    }

    /// Adds another database's tables under the given schema.
    pub fn absorb(&mut self, other: &Self, schema: &str) {
        let offset = self.tables.len() as TableId;
        for mut table in other.tables.iter().cloned() {
            table.id += offset;
            table.schema = schema.to_owned();
            table.foreign_keys.iter_mut().for_each(|key| key.ref_table += offset);
            self.tables.push(table);
        }
        self.cells
            .extend(other.cells.iter().map(|(table, column, cell)| (table + offset, *column, cell.clone())));
    }
}

pub fn terms(folders: &[PathBuf]) -> Result<Vec<TermRecord>> {
    let files = folders.iter().map(|folder| records::read(folder, "terms")).collect::<Result<Vec<_>>>()?;
    Ok(files.into_iter().flatten().collect())
}

pub fn find_values(question: &str, sets: &[ValueSet]) -> Vec<ValueMatch> {
    let probe = ValueProbe::new(question);
    sets.iter().flat_map(|set| probe.find(set)).collect()
}
