//! An answer as rows, with the near misses.

use crate::{Answer, Index, Reason, Table};
use serde::Serialize;

/// Tables that were not kept, and columns of each kept table, that are shown anyway.
const NEAR_MISSES: usize = 5;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ExplainRow {
    pub schema_name: String,
    pub table_name: String,
    pub column_name: Option<String>,
    pub score: Option<f64>,
    pub threshold: Option<f64>,
    pub kept: bool,
    pub reason: Option<Reason>,
}

impl Answer {
    /// Each kept table followed by its columns, best first; then the best tables that were left out.
    pub fn explain(&self, index: &Index) -> Vec<ExplainRow> {
        let row = |table: &Table, column: Option<&String>, score, reason: Option<Reason>| ExplainRow {
            schema_name: table.schema.clone(),
            table_name: table.name.clone(),
            column_name: column.cloned(),
            score,
            threshold: if column.is_some() { self.thresholds.column } else { self.thresholds.table },
            kept: reason.is_some(),
            reason,
        };
        let best_first = |rows: &mut [ExplainRow]| {
            rows.sort_by(|a, b| b.score.unwrap_or(-2.0).total_cmp(&a.score.unwrap_or(-2.0)))
        };
        let mut rows = Vec::new();
        for (kept, table) in self.tables.iter().filter_map(|kept| Some((kept, index.table(kept.id)?))) {
            let scored = self.scored.iter().filter(|scored| scored.table == table.id);
            let mut columns: Vec<_> = scored
                .filter_map(|scored| Some((&table.columns[scored.column?].name, scored.score)))
                .filter(|(name, _)| kept.columns.iter().all(|column| column.name != **name))
                .map(|(name, score)| row(table, Some(name), Some(score), None))
                .collect();
            best_first(&mut columns);
            columns.truncate(NEAR_MISSES);
            columns.extend(
                kept.columns
                    .iter()
                    .map(|column| row(table, Some(&column.name), column.score, Some(column.reason))),
            );
            best_first(&mut columns);
            rows.push(row(table, None, kept.score, Some(kept.reason)));
            rows.append(&mut columns);
        }
        let missed = self.scored.iter().filter(|scored| {
            scored.column.is_none() && self.tables.iter().all(|kept| kept.id != scored.table)
        });
        rows.extend(
            missed
                .take(NEAR_MISSES)
                .filter_map(|scored| Some(row(index.table(scored.table)?, None, Some(scored.score), None))),
        );
        rows
    }
}
