//! The `ddl` format: SQL that loads into an empty database, with everything else in comments.

use super::outline::{Outline, ShownTable};
use super::types::Declared;
use super::{notes, text};
use crate::{Column, ForeignKey, TableId, quote};
use rustc_hash::{FxHashMap, FxHashSet};

/// A view may have a column of such a name; a table may not.
const SYSTEM_COLUMNS: [&str; 6] = ["ctid", "xmin", "xmax", "cmin", "cmax", "tableoid"];

pub(super) fn lines(outline: &Outline) -> Vec<String> {
    let mut lines: Vec<_> = notes::preface(outline).iter().map(|line| format!("-- {line}")).collect();
    lines.extend(prerequisites(outline));
    let unique = unique_keys(outline);
    let mut created = FxHashSet::default();
    let mut cyclic = Vec::new();
    for shown in parents_first(outline) {
        created.insert(shown.table.id);
        let (keys, later): (Vec<_>, _) =
            foreign_keys(outline, shown).partition(|(key, _)| created.contains(&key.ref_table));
        let unique = unique.get(&shown.table.id).map_or(&[][..], Vec::as_slice);
        lines.extend(create_table(shown, unique, &keys));
        lines.extend(
            notes::sample(shown).map(|(names, rows)| format!("-- rows ({names}): {}", rows.join(", "))),
        );
        let name = notes::table_name(shown.table);
        cyclic.extend(later.iter().map(|key| format!("ALTER TABLE {name} ADD {};", foreign_key(key))));
    }
    lines.extend(cyclic);
    lines.extend(notes::sections(outline).iter().map(|line| format!("-- {line}")));
    lines
}

type Reference<'a> = (&'a ForeignKey, &'a ShownTable<'a>);

/// The schemas, extensions and enums that the tables need.
fn prerequisites(outline: &Outline) -> Vec<String> {
    let (mut schemas, mut types) = (Vec::new(), Vec::new());
    let mut declared = FxHashSet::default();
    for shown in outline.shown_tables() {
        schemas.extend((!shown.table.schema.is_empty()).then(|| quote::identifier(&shown.table.schema)));
        for column in shown.columns.iter().map(|shown| shown.column) {
            match Declared::of(column) {
                Declared::Extension(name, extensions) => {
                    let place = name.schema.filter(|&schema| schema != "public");
                    let clause = place.map(|schema| format!(" SCHEMA {schema}")).unwrap_or_default();
                    let new = extensions.iter().filter(|extension| declared.insert((**extension, true)));
                    types.extend(
                        new.map(|extension| format!("CREATE EXTENSION IF NOT EXISTS {extension}{clause};")),
                    );
                    schemas.extend(place.map(Into::into));
                }
                Declared::Enum(name) if declared.insert((name.element, false)) => {
                    let (labels, more) = text::labels(&column.labels);
                    let statement = format!("CREATE TYPE {} AS ENUM ({labels});", name.element);
                    types.push(with_remarks(statement, more.as_slice()));
                    schemas.extend(name.schema.map(Into::into));
                }
                _ => {}
            }
        }
    }
    schemas.sort();
    schemas.dedup();
    schemas.retain(|schema| {
        !matches!(schema.as_ref(), "public" | "information_schema") && !schema.starts_with("pg_")
    });
    schemas.iter().map(|schema| format!("CREATE SCHEMA IF NOT EXISTS {schema};")).chain(types).collect()
}

/// The keys that can be declared over the types as they are shown.
fn foreign_keys<'a>(outline: &'a Outline, child: &'a ShownTable) -> impl Iterator<Item = Reference<'a>> {
    let declared = |table: &ShownTable<'a>, name: &String| table.column(name).map(Declared::of);
    outline.foreign_keys(child).into_iter().filter(move |(key, parent)| {
        key.columns.iter().zip(&key.ref_columns).all(|(from, to)| {
            declared(child, from).zip(declared(parent, to)).is_some_and(|(from, to)| from.can_reference(&to))
        })
    })
}

/// What keys reference besides primary keys.
fn unique_keys<'a>(outline: &'a Outline) -> FxHashMap<TableId, Vec<&'a [String]>> {
    let mut unique = FxHashMap::<_, Vec<_>>::default();
    for (key, parent) in outline.shown_tables().flat_map(|child| foreign_keys(outline, child)) {
        let known = unique.entry(key.ref_table).or_default();
        if key.ref_columns != parent.primary_key() && !known.contains(&key.ref_columns.as_slice()) {
            known.push(key.ref_columns.as_slice());
        }
    }
    unique
}

/// Best first, except that a table follows those it references. A chain can be too long to recurse.
fn parents_first<'a>(outline: &'a Outline) -> Vec<&'a ShownTable<'a>> {
    let mut order = Vec::new();
    let mut seen = FxHashSet::default();
    let mut stack: Vec<_> = outline.shown_tables().rev().map(|shown| (shown, false)).collect();
    while let Some((shown, parents_done)) = stack.pop() {
        if parents_done {
            order.push(shown);
        } else if seen.insert(shown.table.id) {
            stack.push((shown, true));
            stack.extend(outline.foreign_keys(shown).into_iter().rev().map(|(_, parent)| (parent, false)));
        }
    }
    order
}

fn create_table(shown: &ShownTable, unique: &[&[String]], keys: &[Reference]) -> Vec<String> {
    let (reserved, columns): (Vec<_>, Vec<_>) = shown
        .columns
        .iter()
        .map(|c| c.column)
        .partition(|column| SYSTEM_COLUMNS.contains(&column.name.as_str()));
    let mut items: Vec<_> = columns.into_iter().map(|column| define_column(shown, column, keys)).collect();
    let composite_key = (shown.primary_key().len() > 1).then(|| text::names(shown.primary_key()));
    let constraints = (composite_key.map(|names| format!("PRIMARY KEY ({names})")).into_iter())
        .chain(unique.iter().map(|columns| format!("UNIQUE ({})", text::names(columns))))
        .chain(keys.iter().filter(|(key, _)| key.columns.len() > 1).map(foreign_key));
    items.extend(constraints.map(|constraint| (constraint, Vec::new())));

    let opening = format!("CREATE TABLE {} (", notes::table_name(shown.table));
    let mut lines = vec![with_remarks(opening, &notes::about_table(shown))];
    for (at, (item, remarks)) in items.iter().enumerate() {
        let comma = if at + 1 < items.len() { "," } else { "" };
        lines.push(with_remarks(format!("  {item}{comma}"), remarks));
    }
    for (item, remarks) in reserved.into_iter().map(|column| define_column(shown, column, keys)) {
        lines.push(with_remarks(format!("  -- also the column {item}"), &remarks));
    }
    lines.push(");".into());
    lines
}

/// The definition, and the remarks for the end of its line.
fn define_column(shown: &ShownTable, column: &Column, keys: &[Reference]) -> (String, Vec<String>) {
    let is_alone_in = |names: &[String]| matches!(names, [only] if *only == column.name);
    let declared = Declared::of(column);
    let mut definition = format!("{} {}", quote::identifier(&column.name), declared.sql());
    if is_alone_in(shown.primary_key()) {
        definition += " PRIMARY KEY";
    } else if column.not_null {
        definition += " NOT NULL";
    }
    for key in keys.iter().filter(|(key, _)| is_alone_in(&key.columns)) {
        definition = format!("{definition} {}", references(key));
    }
    let remarks = [
        matches!(declared, Declared::Opaque).then(|| format!("actual type: {}", column.type_name)),
        notes::labels(column).filter(|_| !matches!(declared, Declared::Enum(_))),
        notes::column_comment(shown, column).map(text::prose),
    ];
    (definition, remarks.into_iter().flatten().collect())
}

fn foreign_key(reference: &Reference) -> String {
    format!("FOREIGN KEY ({}) {}", text::names(&reference.0.columns), references(reference))
}

fn references((key, parent): &Reference) -> String {
    format!("REFERENCES {} ({})", notes::table_name(parent.table), text::names(&key.ref_columns))
}

fn with_remarks(line: String, remarks: &[String]) -> String {
    if remarks.is_empty() { line } else { format!("{line} -- {}", remarks.join("; ")) }
}
