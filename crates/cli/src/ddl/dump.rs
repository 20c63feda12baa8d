//! What a set of SQL files comes to, in the form in which a server's catalog is read.

use super::catalog::{self, Catalog, RelationId};
use super::constraints::Rule;
use super::rows::MAX_ROWS;
use grasp_core::catalog::{Relation, array_elements, restrict_labels};
use grasp_core::cells::searchable_columns;
use grasp_core::context::Sample;
use grasp_core::{ForeignKey, Index, Table, TableId, TypeClass, ValueSet};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub struct Dump {
    pub relations: Vec<Relation>,
    catalog: Catalog,
    value_sets: HashMap<TableId, ValueSet>,
}

impl Dump {
    pub(super) fn new(catalog: Catalog) -> Self {
        let ids = (0..catalog.relations.len()).filter(|&id| lasts(&catalog.relations[id]));
        Self {
            relations: ids.map(|id| describe(&catalog, id)).collect(),
            catalog,
            value_sets: HashMap::new(),
        }
    }

    pub fn warnings(&self) -> &[String] {
        &self.catalog.warnings
    }

    /// The cells that the files give for these column positions, row by row, partitions included.
    /// The outer `None` is a cell that they leave to a default.
    fn rows(&self, table: &Table, columns: &[usize]) -> impl Iterator<Item = Vec<Option<Option<&str>>>> {
        let members = self.catalog.family(table.id as RelationId).into_iter();
        let filled = members.map(|id| &self.catalog.relations[id]).filter(|member| !member.rows.is_empty());
        let rows = filled.flat_map(move |member| {
            let ids: Vec<_> = columns.iter().map(|&at| member.find_column(&table.columns[at].name)).collect();
            member.rows.iter().map(move |row| {
                let mut cells = vec![None; member.columns.len()];
                row.iter().for_each(|(column, cell)| cells[*column] = Some(cell.as_deref()));
                ids.iter().map(|&id| cells[id?]).collect()
            })
        });
        rows.take(MAX_ROWS)
    }

    pub fn value_sets(&mut self, index: &Index) -> Vec<&ValueSet> {
        for table in index.tables() {
            if !self.value_sets.contains_key(&table.id) {
                self.value_sets.insert(table.id, self.value_set(table));
            }
        }
        index.tables().iter().map(|table| &self.value_sets[&table.id]).filter(|set| !set.is_empty()).collect()
    }

    fn value_set(&self, table: &Table) -> ValueSet {
        if self.rows(table, &[]).next().is_none() {
            return ValueSet::default();
        }
        let columns = searchable_columns(table);
        let cells = self.rows(table, &columns).flat_map(|row| columns.iter().copied().zip(row));
        let distinct: HashSet<(usize, &str)> =
            cells.filter_map(|(column, cell)| Some((column, cell??))).collect();
        let values = distinct.into_iter().flat_map(|(column, cell)| {
            let is_array = table.columns[column].underlying_type().ends_with(']');
            let values =
                if is_array { array_elements(cell).unwrap_or_default() } else { vec![cell.to_owned()] };
            values.into_iter().map(move |value| (column, value))
        });
        ValueSet::new(table, values)
    }

    /// Shapes are left out, since a dump holds them in hexadecimal.
    pub fn sample(&self, table: &Table, columns: &[usize], limit: usize) -> Sample {
        let rows: Vec<_> = self.rows(table, columns).take(limit).collect();
        let is_known = |&at: &usize| {
            TypeClass::of(&table.columns[columns[at]]) != TypeClass::Spatial
                && rows.iter().all(|row| row[at].is_some())
        };
        let known: Vec<usize> = (0..columns.len()).filter(is_known).collect();
        Sample {
            columns: known.iter().map(|&at| table.columns[columns[at]].name.clone()).collect(),
            rows: rows
                .iter()
                .map(|row| known.iter().map(|&at| Some(row[at]??.to_owned())).collect())
                .collect(),
        }
    }
}

fn lasts(relation: &catalog::Relation) -> bool {
    !relation.is_dropped && relation.schema != "pg_temp"
}

fn describe(catalog: &Catalog, id: RelationId) -> Relation {
    let relation = &catalog.relations[id];
    let mut table = Table {
        id: id as TableId,
        schema: relation.schema.clone(),
        name: relation.name.clone(),
        kind: relation.kind,
        comment: relation.comment.clone(),
        columns: relation.live_columns().map(|(_, column)| catalog.describe_column(column)).collect(),
        primary_key: relation.column_names(relation.primary_key().unwrap_or_default()),
        partition_key: relation.column_names(relation.partition_key.as_deref().unwrap_or_default()),
        foreign_keys: Vec::new(),
    };
    table.partition_key.dedup();
    for constraint in relation.constraints.values() {
        let columns = relation.column_names(&constraint.columns);
        match &constraint.rule {
            Rule::ForeignKey(target, ref_columns) => table.foreign_keys.push(ForeignKey {
                columns,
                ref_table: *target as TableId,
                ref_columns: catalog.relations[*target].column_names(ref_columns),
            }),
            Rule::Check { labels, .. } if !labels.is_empty() => {
                let column = table.columns.iter_mut().find(|column| column.name == columns[0]);
                // `IN ('1', '2')` lists numbers if the column holds numbers.
                let holds_text =
                    |column: &&mut _| matches!(TypeClass::of(column), TypeClass::Text | TypeClass::Other);
                column
                    .filter(holds_text)
                    .into_iter()
                    .for_each(|column| restrict_labels(column, labels.clone()));
            }
            _ => {}
        }
    }
    Relation { table: Arc::new(table), parents: relation.parents.iter().map(|&id| id as TableId).collect() }
}
