//! A larger answer, for when the first one may have left out something that the query needs.

use crate::call::Call;
use crate::catalog::View;
use grasp_core::{Answer, Index, KeptColumn, MAX_QUESTION_BYTES, MAX_TABLES_RANGE, Reason, Status, TableId};
use std::collections::HashSet;
use std::rc::Rc;

/// How many of the next best tables each widening adds.
const MORE_TABLES: usize = 10;
/// A table up to this wide is then shown whole.
const WHOLE_TABLE_COLUMNS: usize = 60;

/// Keeps what `answer` has, and adds its near misses, whatever the words of `failed_sql` point to,
/// and the other columns of each table.
pub fn widen(call: &Call, view: &View, answer: &Answer, failed_sql: &str) -> (Rc<View>, Answer) {
    let mut wider = call.clone();
    // A name that the LLM made up is often close to the real one.
    wider.question = format!("{} {failed_sql}", call.question);
    wider.question.truncate(wider.question.floor_char_boundary(MAX_QUESTION_BYTES));
    wider.selection.include = answer.tables.iter().map(|table| table.id).collect();
    wider.selection.include.extend(next_best(&view.index, answer, failed_sql));
    wider.max_tables = ((wider.selection.include.len() + MORE_TABLES) as i32).min(*MAX_TABLES_RANGE.end());
    wider.max_depth = call.max_depth.max(1);

    let (view, mut wide) = wider.prune();
    merge(&view.index, answer, &mut wide, failed_sql);
    (view, wide)
}

/// The tables that the query named, then the model's near misses, then all of a small schema.
fn next_best(index: &Index, answer: &Answer, failed_sql: &str) -> Vec<TableId> {
    let words = words(failed_sql);
    let named = index.tables().iter().filter(|table| words.contains(&table.name.to_lowercase()));
    let scored = answer.scored.iter().filter(|scored| scored.column.is_none()).map(|scored| scored.table);
    let is_small = index.tables().len() <= answer.tables.len() + MORE_TABLES;
    let rest = index.tables().iter().filter(|_| is_small).map(|table| table.id);
    let mut seen: HashSet<_> = answer.tables.iter().map(|table| table.id).collect();
    named
        .map(|table| table.id)
        .chain(scored)
        .chain(rest)
        .filter(|&id| seen.insert(id))
        .take(MORE_TABLES)
        .collect()
}

/// Puts what `first` said ahead of the additions, which a token budget will then cut first.
fn merge(index: &Index, first: &Answer, wide: &mut Answer, failed_sql: &str) {
    let words = words(failed_sql);
    let rank = |id| first.tables.iter().position(|table| table.id == id);
    wide.tables.sort_by_key(|kept| rank(kept.id).unwrap_or(usize::MAX));
    for kept in &mut wide.tables {
        let before = rank(kept.id).map(|at| &first.tables[at]);
        kept.reason = match before {
            Some(before) => before.reason,
            None if words.contains(&kept.name.to_lowercase()) => Reason::Name,
            None => Reason::Margin,
        };
        let Some(table) = index.table(kept.id) else { continue };
        for column in &table.columns {
            let earlier = before.and_then(|before| before.columns.iter().find(|it| it.name == column.name));
            let is_wanted =
                table.columns.len() <= WHOLE_TABLE_COLUMNS || words.contains(&column.name.to_lowercase());
            if (earlier.is_some() || is_wanted) && !kept.columns.iter().any(|it| it.name == column.name) {
                kept.columns.push(earlier.cloned().unwrap_or_else(|| KeptColumn {
                    name: column.name.clone(),
                    type_name: column.type_name.clone(),
                    score: None,
                    reason: Reason::Margin,
                    comment: None,
                    labels: Vec::new(),
                }));
            }
        }
    }
    // These belong to the question as it was asked.
    wide.examples.clone_from(&first.examples);
    wide.terms.clone_from(&first.terms);
    if !wide.tables.is_empty() {
        wide.status = Status::Ok;
    }
}

fn words(sql: &str) -> HashSet<String> {
    sql.split(|c: char| !c.is_alphanumeric() && c != '_').map(str::to_lowercase).collect()
}
