//! The `compact` format: a line for each table.

use super::outline::{Outline, ShownTable};
use super::types::Declared;
use super::{notes, text};
use crate::{Column, ForeignKey, TableId, quote};

/// PostgreSQL's own short names.
const ABBREVIATIONS: [(&str, &str); 6] = [
    ("character varying", "varchar"),
    ("timestamp with time zone", "timestamptz"),
    (" without time zone", ""),
    ("double precision", "float8"),
    ("integer", "int"),
    ("boolean", "bool"),
];

pub(super) fn lines(outline: &Outline) -> Vec<String> {
    let mut lines = notes::preface(outline);
    for shown in outline.shown_tables() {
        lines.push(table_line(outline, shown));
        lines.extend(notes::sample(shown).map(|(names, rows)| {
            let all_columns =
                names == text::list(shown.columns.iter().map(|c| quote::identifier(&c.column.name)));
            let names = if all_columns { String::new() } else { format!(" ({names})") };
            format!("rows{names}: {}", rows.join(" "))
        }));
    }
    lines.extend(notes::sections(outline));
    lines
}

fn table_line(outline: &Outline, shown: &ShownTable) -> String {
    let mut items: Vec<_> =
        shown.columns.iter().map(|column| describe_column(shown, column.column)).collect();
    if shown.primary_key().len() > 1 {
        items.push(format!("PK({})", text::names(shown.primary_key())));
    }
    for (key, parent) in outline.foreign_keys(shown) {
        if !is_listed_as_join(outline, shown.table.id, key) {
            let parent = notes::table_name(parent.table);
            items.push(format!(
                "FK({}) {parent}({})",
                text::names(&key.columns),
                text::names(&key.ref_columns)
            ));
        }
    }
    let definition = format!("{}({})", notes::table_name(shown.table), items.join(", "));
    [vec![definition], notes::about_table(shown)].concat().join(" ")
}

fn describe_column(shown: &ShownTable, column: &Column) -> String {
    let is_key = matches!(shown.primary_key(), [only] if *only == column.name);
    let parts = [
        Some(quote::identifier(&column.name).into_owned()),
        Some(short_type(column)),
        is_key.then(|| "PK".into()),
        notes::labels(column),
        notes::column_comment(shown, column).map(text::prose),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn short_type(column: &Column) -> String {
    match Declared::of(column) {
        Declared::BuiltIn(name) => {
            ABBREVIATIONS.iter().fold(name.into(), |name: String, (long, short)| name.replace(long, short))
        }
        Declared::Opaque => column.type_name.clone(),
        declared => declared.sql().into(),
    }
}

fn is_listed_as_join(outline: &Outline, child: TableId, key: &ForeignKey) -> bool {
    let mut pairs =
        outline.joins.iter().flat_map(|join| [(&join.left, &join.right), (&join.right, &join.left)]);
    pairs.any(|(from, to)| from.id == child && to.id == key.ref_table && from.columns == key.columns)
}
