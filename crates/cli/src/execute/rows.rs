//! Runs queries safely and compares their rows.

use crate::server::Connection;
use anyhow::{Context, Result};
use serde::Serialize;

const BEGIN: &str = "BEGIN READ ONLY; SET LOCAL statement_timeout = '30s'";
const CHECK: &str = "SELECT grasp_check_sql($1)";

type Rows = Vec<Vec<Option<String>>>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Right,
    Wrong,
    /// It passed the check and then raised an error.
    Failed,
    Refused,
    Unanswered,
}

impl Outcome {
    pub const ALL: [Self; 5] = [Self::Right, Self::Wrong, Self::Failed, Self::Refused, Self::Unanswered];
}

pub struct Expected {
    rows: Rows,
    is_ordered: bool,
}

/// A read-only transaction does not stop a query from reading files, so none runs unchecked.
pub fn require_check(connection: &mut Connection) -> Result<()> {
    let checked = connection.query(CHECK, &[Some("SELECT 1")]);
    checked
        .map(drop)
        .context("--execute checks each query with the grasp extension, which must be on the search path")
}

impl Expected {
    /// `None` if the set's own SQL does not run.
    pub fn of(connection: &mut Connection, sql: &str) -> Result<Option<Self>> {
        let words: Vec<_> = sql.split_whitespace().map(str::to_lowercase).collect();
        let is_ordered = words.windows(2).any(|pair| pair == ["order", "by"]);
        Ok(run(connection, sql, "ALL")?
            .ok()
            .map(|rows| Self { rows: canonical(rows, is_ordered), is_ordered }))
    }

    pub fn judge(&self, connection: &mut Connection, sql: &str) -> Result<Outcome> {
        // One row too many is wrong already, and a stray cross join could fill the memory.
        let rows = run(connection, sql, &(self.rows.len() + 1).to_string())?;
        Ok(match rows.map(|rows| canonical(rows, self.is_ordered) == self.rows) {
            Ok(true) => Outcome::Right,
            Ok(false) => Outcome::Wrong,
            Err(outcome) => outcome,
        })
    }
}

/// The outer error is a lost connection.
fn run(connection: &mut Connection, sql: &str, limit: &str) -> Result<Result<Rows, Outcome>> {
    connection.execute(BEGIN)?;
    let rows = connection.query(CHECK, &[Some(sql)]).or(Err(Outcome::Refused)).and_then(|checked| {
        let statement: String = checked.into_iter().flatten().flatten().collect();
        connection
            .query(&format!("SELECT * FROM ({statement}\n) q LIMIT {limit}"), &[])
            .or(Err(Outcome::Failed))
    });
    connection.execute("ROLLBACK")?;
    Ok(rows)
}

/// The same for results that differ only in the order of columns, in how numbers are written and,
/// unless `is_ordered`, in the order of rows.
fn canonical(mut rows: Rows, is_ordered: bool) -> Rows {
    rows.iter_mut().flatten().flatten().for_each(normalize_number);
    let mut columns: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).collect();
    columns.sort_by_cached_key(|&column| {
        let mut cells: Vec<_> = rows.iter().map(|row| &row[column]).collect();
        if !is_ordered {
            cells.sort();
        }
        cells
    });
    let mut rows: Rows =
        rows.iter().map(|row| columns.iter().map(|&column| row[column].clone()).collect()).collect();
    if !is_ordered {
        rows.sort();
    }
    rows
}

/// Whole numbers stay exact. Others keep the 6 digits that a `real` has.
fn normalize_number(cell: &mut String) {
    let Some(number) = cell.parse::<f64>().ok().filter(|_| cell.contains('.')) else { return };
    let rounded =
        if number.fract() == 0.0 { number } else { format!("{number:.5e}").parse().unwrap_or(number) };
    *cell = rounded.to_string();
}
