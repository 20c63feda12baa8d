//! Brings an example's SQL up to date with renames, so that prompts never teach an old name.
//!
//! Only the raw parse tree is used, since the stored text no longer resolves. Where that cannot
//! tell what a name means, the text stays as it is, under a comment that lists the renames.

use super::binding::Object;
use super::storage::Name;
use crate::check::statement;
use crate::check::tree::{items, walk_raw};
use crate::pg::transaction::rolled_back;
use crate::pg::{names, text};
use grasp_core::quote;
use pgrx::pg_sys::{self, List, Node, NodeTag};
use std::collections::{BTreeMap, BTreeSet};

pub fn with_current_names(sql: &str, objects: &[Object]) -> String {
    let notes: Vec<String> = objects.iter().filter_map(note).collect();
    if notes.is_empty() {
        return sql.into();
    }
    let rewritten = rolled_back(|| {
        let sql = text::encode(sql);
        let uses = unsafe { Uses::of((*statement::parse(&sql).ok()?).stmt) };
        splice(sql.to_bytes(), uses.edits(objects)?)
    });
    rewritten.ok().flatten().unwrap_or_else(|| notes.concat() + sql)
}

fn note(Object { stored, name, .. }: &Object) -> Option<String> {
    let (old, new) = match stored.column.as_ref().zip(name.column.as_ref()) {
        Some((old, new)) if old == new => return None,
        Some((old, new)) => {
            (format!("{}.{}", name.quoted_table(), quote::identifier(old)), quote::identifier(new).into())
        }
        None => (stored.quoted_table(), name.quoted_table()),
    };
    (old != new).then(|| format!("-- {old} has since been renamed to {new}\n"))
}

/// A dotted name in the text. `*` is an empty part.
struct Reference {
    location: usize,
    parts: Vec<String>,
}

#[derive(Default)]
struct Uses {
    /// Each with its alias.
    tables: Vec<(Reference, Option<String>)>,
    columns: Vec<Reference>,
    /// The names that the query itself gives to columns and `WITH` queries.
    defined: BTreeSet<String>,
    /// The columns of `USING` lists.
    shared: BTreeSet<String>,
    has_natural_join: bool,
}

/// By location: how many parts the name there has, and its new parts.
type Edits = BTreeMap<usize, (usize, Vec<String>)>;

impl Uses {
    unsafe fn of(statement: *mut Node) -> Self {
        let mut uses = Self::default();
        // SAFETY: each node is cast to the type that its tag names.
        _ = unsafe {
            let name = |pointer| names::from_pointer(pointer);
            walk_raw(statement, |node| {
                match (*node).type_ {
                    NodeTag::T_RangeVar => {
                        let table = &*node.cast::<pg_sys::RangeVar>();
                        let parts = [table.catalogname, table.schemaname, table.relname].map(|it| name(it));
                        let parts = parts.into_iter().flatten().collect();
                        let alias = table.alias.as_ref().and_then(|alias| name(alias.aliasname));
                        uses.tables.push((Reference { location: table.location as usize, parts }, alias));
                    }
                    NodeTag::T_ColumnRef => {
                        let column = &*node.cast::<pg_sys::ColumnRef>();
                        uses.columns.push(Reference {
                            location: column.location as usize,
                            parts: strings(column.fields),
                        });
                    }
                    NodeTag::T_ResTarget => {
                        uses.defined.extend(name((*node.cast::<pg_sys::ResTarget>()).name))
                    }
                    NodeTag::T_Alias => {
                        uses.defined.extend(strings((*node.cast::<pg_sys::Alias>()).colnames))
                    }
                    NodeTag::T_CommonTableExpr => {
                        let query = &*node.cast::<pg_sys::CommonTableExpr>();
                        uses.defined
                            .extend(strings(query.aliascolnames).into_iter().chain(name(query.ctename)));
                    }
                    NodeTag::T_JoinExpr => {
                        let join = &*node.cast::<pg_sys::JoinExpr>();
                        uses.shared.extend(strings(join.usingClause));
                        uses.has_natural_join |= join.isNatural;
                    }
                    _ => {}
                }
                Ok::<(), ()>(())
            })
        };
        uses
    }

    /// `None` if a renamed name is used in a way that leaves doubt.
    fn edits(&self, objects: &[Object]) -> Option<Edits> {
        let mut renamed_columns = objects.iter().filter(|it| it.stored.column != it.name.column);
        if renamed_columns
            .any(|it| self.has_natural_join || it.stored.column.iter().any(|old| self.shared.contains(old)))
        {
            return None;
        }
        let mut edits = Edits::new();
        let mut replace = |reference: &Reference, parts: Vec<String>| {
            if parts != reference.parts {
                edits.insert(reference.location, (reference.parts.len(), parts));
            }
        };
        // For each qualifier: the tables that it stands for, and what it becomes.
        let mut qualifiers: BTreeMap<&String, BTreeSet<(&Name, &String)>> = BTreeMap::new();
        for (reference, alias) in &self.tables {
            let (table, schema) = (reference.parts.last()?, reference.parts.iter().rev().nth(1));
            let is_meant = |Object { stored, .. }: &&Object| {
                stored.column.is_none()
                    && stored.table == *table
                    && schema.is_none_or(|it| *it == stored.schema)
            };
            let meant: Vec<&Object> = objects.iter().filter(is_meant).collect();
            let may_be_other = meant.len() > 1 || schema.is_none() && self.defined.contains(table);
            for Object { stored, name, .. } in meant {
                if *stored != name {
                    if may_be_other || self.defined.contains(&name.table) {
                        return None;
                    }
                    let new_schema =
                        (schema.is_some() || name.schema != stored.schema).then(|| name.schema.clone());
                    replace(reference, new_schema.into_iter().chain([name.table.clone()]).collect());
                }
                let new_qualifier = alias.as_ref().unwrap_or(&name.table);
                qualifiers
                    .entry(alias.as_ref().unwrap_or(table))
                    .or_default()
                    .insert((stored, new_qualifier));
            }
        }
        for reference in &self.columns {
            let (column, prefix) = reference.parts.split_last()?;
            let parts = match qualifiers.get(prefix.last().unwrap_or(column)) {
                Some(tables) if !prefix.is_empty() => {
                    let new_parts = |&(table, qualifier): &(&Name, &String)| {
                        let is_meant = |it: &&Object| {
                            it.stored.is_in(table) && it.stored.column.as_ref() == Some(column)
                        };
                        let new = objects.iter().find(is_meant).and_then(|it| it.name.column.as_ref());
                        let moved = objects.iter().find(|it| it.stored == table).filter(|_| prefix.len() > 1);
                        let schema = moved.map(|it| &it.name.schema);
                        schema
                            .into_iter()
                            .chain([qualifier, new.unwrap_or(column)])
                            .cloned()
                            .collect::<Vec<_>>()
                    };
                    only(tables.iter().map(new_parts))?
                }
                // The name of a table alone may stand for its whole row.
                Some(tables) if tables.iter().any(|&(_, qualifier)| qualifier != column) => return None,
                _ => [prefix, &[self.column_of_any_table(column, objects)?]].concat(),
            };
            replace(reference, parts);
        }
        Some(edits)
    }

    /// The new name of a column that is unqualified, or comes out of a subquery.
    fn column_of_any_table(&self, column: &String, objects: &[Object]) -> Option<String> {
        let namesakes = objects.iter().filter(|it| it.stored.column.as_ref() == Some(column));
        let mut new_names = namesakes.filter_map(|it| it.name.column.as_ref()).peekable();
        let new = if new_names.peek().is_some() { only(new_names)? } else { column };
        if !objects
            .iter()
            .any(|it| it.name.column.as_ref() == Some(new) && it.stored.column != it.name.column)
        {
            return Some(new.clone());
        }
        let tables = objects.iter().filter(|it| it.stored.column.is_none()).filter_map(|it| it.relation);
        let holders = tables.filter(|&id| names::column_number(id.into(), new).is_some()).count();
        (holders == 1 && !self.defined.contains(column) && !self.defined.contains(new)).then(|| new.clone())
    }
}

/// The value that all of `values` have.
fn only<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    values.next().filter(|first| values.all(|value| value == *first))
}

unsafe fn strings(list: *mut List) -> Vec<String> {
    let string = |node: *mut Node| unsafe {
        ((*node).type_ == NodeTag::T_String)
            .then(|| names::from_pointer((*node.cast::<pg_sys::String>()).sval))?
    };
    unsafe { items(list) }.into_iter().map(|node| string(node).unwrap_or_default()).collect()
}

fn splice(sql: &[u8], edits: Edits) -> Option<String> {
    let (mut rewritten, mut rest) = (String::new(), sql);
    for (location, (count, parts)) in edits {
        let before;
        (before, rest) = rest.split_at_checked(location.checked_sub(sql.len() - rest.len())?)?;
        rest = skip_identifier(rest)?;
        for _ in 1..count {
            rest = skip_identifier(rest.trim_ascii_start().strip_prefix(b".")?.trim_ascii_start())?;
        }
        let quoted =
            parts.iter().map(|part| if part.is_empty() { "*".into() } else { quote::identifier(part) });
        rewritten += &text::decode(before);
        if before.last().is_some_and(u8::is_ascii_alphanumeric) {
            rewritten.push(' ');
        }
        rewritten += &quoted.collect::<Vec<_>>().join(".");
    }
    Some(rewritten + &text::decode(rest))
}

/// What follows a plain identifier, a quoted one or `*`.
fn skip_identifier(sql: &[u8]) -> Option<&[u8]> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
    let mut rest = match sql.first()? {
        b'*' => return Some(&sql[1..]),
        _ => &sql[sql.iter().take_while(|byte| is_letter(byte)).count()..],
    };
    if rest.len() == sql.len() {
        while let Some(quoted) = rest.strip_prefix(b"\"") {
            rest = &quoted[quoted.iter().position(|&byte| byte == b'"')? + 1..];
        }
    }
    // A name that touches another, as in "t"x, or is written U&"t", is beyond this.
    let is_clear =
        rest.len() < sql.len() && !rest.first().is_some_and(|it| is_letter(it) || b"&\"".contains(it));
    is_clear.then_some(rest)
}
