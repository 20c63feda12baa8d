//! The first rows of a table, for a prompt.

use super::cell::Cell;
use super::extent::Extent;
use super::{NO_WAIT, heap, row_security};
use crate::pg::transaction::with_settings;
use crate::settings::MATCH_VALUES;
use grasp_core::cells::{SAMPLE_CHARS, sample_text, sampled_columns};
use grasp_core::context::Sample;
use grasp_core::{Column, Table, TypeClass};

/// The same text in every session, in forms that every session can read back.
const SETTINGS: &[(&str, &str)] = &[NO_WAIT, ("DateStyle", "ISO"), ("bytea_output", "hex")];

/// Up to `limit` rows of the columns at these positions, less the secret ones. `table` must come
/// from the current role's view. Views, foreign tables and locked tables give no rows.
pub fn sample_rows(table: &Table, positions: &[usize], limit: usize) -> Sample {
    let positions = sampled_columns(table, positions);
    if !MATCH_VALUES.get() || positions.is_empty() || limit == 0 {
        return Sample::default();
    }
    let columns: Vec<&Column> = positions.iter().map(|&position| &table.columns[position]).collect();
    let names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
    let mut rows = Vec::new();
    let add = |rows: &mut Vec<_>, row: &[Option<Cell>]| {
        rows.push(
            row.iter().zip(&columns).map(|(cell, column)| cell.map(|cell| shown(cell, column))).collect(),
        );
        rows.len() < limit
    };
    with_settings(SETTINGS, || {
        if row_security::applies(table.id) {
            return row_security::read(table, &positions, Some(limit), |row| add(&mut rows, row));
        }
        for part in Extent::of(table).head() {
            if rows.len() < limit {
                _ = heap::open(&part, &names, |heap| heap.rows(|row| add(&mut rows, row)));
            }
        }
    });
    Sample { columns: names.into_iter().map(Into::into).collect(), rows }
}

fn shown(cell: Cell, column: &Column) -> String {
    sample_text(column, cell.sample(TypeClass::of(column) == TypeClass::Spatial, SAMPLE_CHARS))
}
