//! Scores answers against what their questions need.

use crate::{Answer, Engine, Index, Reason, Request, Result, Tally, Target, prune};
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Evaluation {
    pub tables: Tally,
    pub columns: Tally,
}

impl Evaluation {
    /// Counts what `answer` kept for a reason that `counts`.
    pub fn add(&mut self, answer: &Answer, needed: &[Target], counts: impl Fn(Reason) -> bool) {
        let tables =
            answer.tables.iter().filter(|table| counts(table.reason)).map(|table| table.id).collect();
        self.tables.add(&tables, &needed.iter().map(|target| target.table).collect());
        let mut columns = BTreeSet::new();
        for table in &answer.tables {
            columns.extend(
                table
                    .columns
                    .iter()
                    .filter(|column| counts(column.reason))
                    .map(|column| (table.id, &column.name)),
            );
        }
        self.columns.add(
            &columns,
            &needed.iter().filter_map(|target| Some((target.table, target.column.as_ref()?))).collect(),
        );
    }
}

/// Asks every stored example, each left out of its own run.
pub fn evaluate_examples(
    index: &Index,
    mut engine: Engine,
    request_for: &mut dyn FnMut(&str) -> Request<'_>,
    interrupt: &dyn Fn(),
) -> Result<Evaluation> {
    let mut evaluation = Evaluation::default();
    for (position, example) in index.examples().iter().enumerate() {
        let request = Request { left_out_example: Some(position), ..request_for(&example.question) };
        evaluation.add(&prune(index, engine.reborrow(), &request, interrupt)?, &example.reads, |_| true);
    }
    Ok(evaluation)
}
