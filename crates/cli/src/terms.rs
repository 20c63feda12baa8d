//! A glossary in a CSV file: `term,table,column,definition`, of which the last two are optional.

use crate::database::Database;
use crate::input;
use crate::names::{TableNames, find_column};
use anyhow::{Context, Result, bail, ensure};
use csv::{ReaderBuilder, StringRecord};
use grasp_core::{Target, Term};
use std::path::Path;

const MAX_BYTES: usize = 64 << 20;
/// Spreadsheets use the second where the comma is the decimal sign.
const DELIMITERS: [u8; 4] = *b",;\t|";
/// A title may stand above the header.
const HEADER_ROWS: usize = 20;
/// The headings of each field. The last ones are those of the `grasp_terms` view.
const HEADINGS: [&[&str]; 4] = [
    &["term", "terms"],
    &["table", "tables", "relation", "table_name"],
    &["column", "columns", "column_name"],
    &["definition", "definitions", "description"],
];

/// The position of each of the four fields.
type Layout = [Option<usize>; 4];

#[derive(Debug, PartialEq)]
pub struct TermRow {
    place: String,
    term: String,
    table: String,
    column: Option<String>,
    definition: Option<String>,
}

impl TermRow {
    pub fn resolve(&self, names: &TableNames, database: &Database) -> Result<Term> {
        let target = names.find(&self.table).and_then(|table| {
            let column = self.column.as_deref().map(|name| find_column(table, name)).transpose()?;
            Ok(Target { table: database.listed(table.id), column: column.map(|column| column.name.clone()) })
        });
        Ok(Term {
            term: self.term.clone(),
            target: target.context(self.place.clone())?,
            definition: self.definition.clone(),
        })
    }
}

pub fn read(path: &Path) -> Result<Vec<TermRow>> {
    parse(&input::read_text(path, MAX_BYTES)?, &input::label(path))
}

fn parse(text: &str, label: &str) -> Result<Vec<TermRow>> {
    let header_with = |delimiter| {
        let mut first_rows = records(text, delimiter).take(HEADER_ROWS).enumerate();
        first_rows.find_map(|(row, (_, record))| Some((delimiter, Some((row, layout(&record)?, record)))))
    };
    let splits =
        |&delimiter: &u8| records(text, delimiter).next().is_some_and(|(_, record)| record.len() > 1);
    let without_header = || (DELIMITERS.into_iter().find(splits).unwrap_or(b','), None);
    let (delimiter, header) = DELIMITERS.into_iter().find_map(header_with).unwrap_or_else(without_header);
    let (skipped, layout, width) = match &header {
        Some((row, layout, record)) => (row + 1, *layout, record.len()),
        None => (0, [0, 1, 2, 3].map(Some), HEADINGS.len()),
    };

    let mut rows = Vec::new();
    let mut records = records(text, delimiter).skip(skipped).peekable();
    while let Some((line, record)) = records.next() {
        let place = format!("{label}, line {line}");
        if header.as_ref().is_some_and(|(.., header)| *header == record) {
            continue;
        }
        let runs_to_the_end =
            records.peek().is_none() && record.iter().next_back().is_some_and(|it| it.contains('\n'));
        ensure!(!runs_to_the_end || text.trim_end().ends_with('"'), "{place}: a quote is not closed");
        ensure!(
            record.iter().skip(width).all(|cell| cell.trim().is_empty()),
            "{place}: more than {width} fields; put quotes around text that holds {:?}",
            delimiter as char
        );
        let cell = |position: Option<usize>| {
            Some(record.get(position?)?.trim().to_owned()).filter(|it| !it.is_empty())
        };
        let [Some(term), Some(table), column, definition] = layout.map(cell) else {
            bail!("{place}: a row needs a term and a table, under the header term,table,column,definition");
        };
        rows.push(TermRow { place, term, table, column, definition });
    }
    Ok(rows)
}

/// The rows that hold something, each with its line.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = (u64, StringRecord)> {
    let reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let filled =
        reader.into_records().flatten().filter(|record| record.iter().any(|cell| !cell.trim().is_empty()));
    filled.filter(|record| !record[0].starts_with("# ")).filter_map(|record| {
        // A record's position is that of the empty lines before it.
        let position = record.position()?;
        let empty_lines =
            text.bytes().skip(position.byte() as usize).take_while(|&byte| byte == b'\n').count();
        Some((position.line() + empty_lines as u64, record))
    })
}

fn layout(record: &StringRecord) -> Option<Layout> {
    let headings: Vec<String> =
        record.iter().map(|cell| cell.trim().to_lowercase().replace([' ', '-'], "_")).collect();
    let layout =
        HEADINGS.map(|names| names.iter().find_map(|name| headings.iter().position(|it| it == name)));
    (layout[0].is_some() && layout[1].is_some()).then_some(layout)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fields(text: &str) -> Vec<String> {
        let show = |row: TermRow| {
            [Some(row.term), Some(row.table), row.column, row.definition]
                .map(Option::unwrap_or_default)
                .join("/")
        };
        parse(text, "f").unwrap().into_iter().map(show).collect()
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        for text in [
            "term,table,column,definition\nrevenue,orders,total,\"net, in euros\"\nbuyer,customers\n",
            "revenue,orders,total,\"net, in euros\"\nbuyer,customers,,",
            "Our glossary;;;\n\nTerm;Table name;Column;Definition;\nrevenue; orders ;total;net, in euros;\n;;;\nbuyer;customers",
            "owner\tdefinition\ttable\tterm\tcolumn\nme\tnet, in euros\torders\trevenue\ttotal\n\t\tcustomers\tbuyer\t\n",
        ] {
            assert_eq!(fields(text), ["revenue/orders/total/net, in euros", "buyer/customers//"], "{text}");
        }
    }

    #[test]
    fn a_doubtful_row_is_refused_with_its_line() {
        for (text, message) in [
            ("term,table\n\n\nrevenue\n", "f, line 4: a row needs a term and a table"),
            ("term,table\nrevenue,orders,refunds\n", "f, line 2: more than 2 fields"),
            ("a,b,c,\"d\ne,f\n", "f, line 1: a quote is not closed"),
        ] {
            let error = parse(text, "f").unwrap_err().to_string();
            assert!(error.starts_with(message), "{error}");
        }
    }
}
