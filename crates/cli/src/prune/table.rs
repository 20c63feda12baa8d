//! An answer laid out for a terminal.

use crate::printable;
use grasp_core::{Answer, Index, Reason, Status, quote};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

pub fn render(answer: &Answer, index: &Index) -> String {
    let row = |name: String, type_name: String, score: Option<f64>, reason: Reason| {
        vec![name, type_name, score.map_or(String::new(), |score| format!("{score:5.2}")), word(reason)]
    };
    let mut tables = Vec::new();
    for table in &answer.tables {
        tables.push(row(dotted(&[&table.schema, &table.name]), word(table.kind), table.score, table.reason));
        for column in &table.columns {
            let name = format!("  {}", quote::identifier(&column.name));
            tables.push(row(name, column.type_name.clone(), column.score, column.reason));
        }
    }
    let joins = answer.joins.iter().map(|join| vec![join.condition.clone(), word(join.kind)]);
    let values = answer.values.iter().map(|found| {
        let column = dotted(&[&found.schema, &found.table, &found.column]);
        vec![format!("{column} = {}", quote::literal(&found.value)), found.text.clone()]
    });
    let mut text = section(&["TABLE / COLUMN", "TYPE", "SCORE", "REASON"], tables)
        + &section(&["JOIN", "KIND"], joins.collect())
        + &section(&["VALUE", "FROM THE WORDS"], values.collect());
    text += &summary(answer, index);
    text.extend(answer.warnings.iter().map(|warning| format!("Warning: {}\n", printable(warning))));
    text
}

fn summary(answer: &Answer, index: &Index) -> String {
    let (kept, all) = (&answer.tables, index.tables());
    let verdict = match answer.status {
        Status::NoMatch => {
            return format!("None of the {} tables fits the question (no_match).\n", all.len());
        }
        Status::Unsure => " The model is unsure.",
        Status::Ok | Status::AllKept => "",
    };
    let columns: usize = kept.iter().map(|table| table.columns.len()).sum();
    let all_columns: usize = all.iter().map(|table| table.columns.len()).sum();
    format!("Kept {} of {} tables and {columns} of {all_columns} columns.{verdict}\n", kept.len(), all.len())
}

/// Aligned rows and an empty line. A column with nothing in it is left out, as is an empty section.
fn section(headings: &[&str], rows: Vec<Vec<String>>) -> String {
    let filled: Vec<usize> =
        (0..headings.len()).filter(|&at| rows.iter().any(|row| !row[at].is_empty())).collect();
    let mut lines = vec![String::new(); rows.len() + 1];
    for at in filled {
        let cells: Vec<String> =
            [headings[at]].into_iter().chain(rows.iter().map(|row| &*row[at])).map(printable).collect();
        let width = cells.iter().map(|cell| cell.width()).max().unwrap_or_default() + 2;
        for (line, cell) in lines.iter_mut().zip(cells) {
            line.extend([&cell, &" ".repeat(width - cell.width())].map(String::as_str));
        }
    }
    if rows.is_empty() {
        String::new()
    } else {
        lines.iter().map(|line| format!("{}\n", line.trim_end())).collect::<String>() + "\n"
    }
}

fn dotted(names: &[&str]) -> String {
    names.iter().map(|name| quote::identifier(name)).collect::<Vec<_>>().join(".")
}

/// An enum as the JSON spells it.
fn word(value: impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}
