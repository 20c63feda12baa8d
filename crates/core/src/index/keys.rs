//! Declared and user-defined keys, resolved to positions.

use super::Index;
use crate::{ForeignKey, JoinKind, Table, UserJoin};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub table: usize,
    pub columns: Vec<usize>,
    pub ref_table: usize,
    pub ref_columns: Vec<usize>,
    pub kind: JoinKind,
}

impl Key {
    pub fn inferred((table, column): (usize, usize), (ref_table, ref_column): (usize, usize)) -> Self {
        Self {
            table,
            columns: vec![column],
            ref_table,
            ref_columns: vec![ref_column],
            kind: JoinKind::Inferred,
        }
    }

    pub fn other_end(&self, table: usize) -> usize {
        if self.table == table { self.ref_table } else { self.table }
    }

    /// This key's columns in `table`, which is one of its ends.
    pub fn columns_in(&self, table: usize) -> &[usize] {
        if self.table == table { &self.columns } else { &self.ref_columns }
    }
}

/// The keys whose tables and columns are all visible, each once.
pub fn declared(index: &Index, joins: &[UserJoin]) -> Vec<Key> {
    let resolve = |table: usize, key: &ForeignKey, kind| {
        let ref_table = index.position(key.ref_table)?;
        let columns = positions(&index.tables[table], &key.columns)?;
        let ref_columns = positions(&index.tables[ref_table], &key.ref_columns)?;
        let is_whole = !columns.is_empty() && columns.len() == ref_columns.len();
        is_whole.then_some(Key { table, columns, ref_table, ref_columns, kind })
    };
    let mut keys: Vec<_> = joins
        .iter()
        .filter_map(|join| resolve(index.position(join.table)?, &join.key, JoinKind::User))
        .collect();
    for (position, table) in index.tables.iter().enumerate() {
        keys.extend(table.foreign_keys.iter().filter_map(|key| resolve(position, key, JoinKind::ForeignKey)));
    }
    keys.sort_unstable();
    keys.dedup_by(|a, b| {
        (a.table, &a.columns, a.ref_table, &a.ref_columns)
            == (b.table, &b.columns, b.ref_table, &b.ref_columns)
    });
    keys
}

pub fn positions(table: &Table, names: &[String]) -> Option<Vec<usize>> {
    names.iter().map(|name| table.column_position(name)).collect()
}
