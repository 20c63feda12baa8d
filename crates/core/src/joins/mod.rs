//! The joins between kept tables.

pub mod paths;
pub mod spatial;

use crate::index::{Key, Place, comparable, polymorphic_pairs};
use crate::link::Links;
use crate::scores::Scores;
use crate::selection::Selection;
use crate::words::phrase_key;
use crate::{Index, Join, JoinSide, Reason, quote};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Joins are guessed and completed for this many of the best tables.
pub const LEADING_TABLES: usize = 4;

/// Lists the joins and keeps the columns that they need.
pub fn between(
    index: &Index,
    links: &Links,
    scores: &Scores,
    selection: &mut Selection,
    warnings: &mut Vec<String>,
) -> Vec<Join> {
    let tables = selection.tables();
    let own_keys = |&table: &usize| {
        index.facts[table].keys.iter().map(|&key| &index.keys[key]).filter(move |key| key.table == table)
    };
    let keys: Vec<_> =
        tables.iter().flat_map(own_keys).filter(|key| selection.has_table(key.ref_table)).cloned().collect();
    let joined: BTreeSet<_> =
        keys.iter().flat_map(|key| [(key.table, key.ref_table), (key.ref_table, key.table)]).collect();

    let mut writer = JoinWriter::new(index, &tables, selection);
    keys.iter().for_each(|key| writer.add_equality(key, None));
    let leading = &tables[..tables.len().min(LEADING_TABLES)];
    for &table in leading {
        let strangers = leading.iter().filter(|&&other| other != table && !joined.contains(&(table, other)));
        strangers.for_each(|&other| writer.add_polymorphic(table, other));
    }
    spatial::add_joins(&mut writer, &links.question, scores, &joined, warnings);
    writer.joins
}

struct JoinWriter<'a> {
    index: &'a Index,
    selection: &'a mut Selection,
    aliases: FxHashMap<usize, String>,
    taken: BTreeSet<String>,
    joins: Vec<Join>,
}

impl<'a> JoinWriter<'a> {
    fn new(index: &'a Index, tables: &[usize], selection: &'a mut Selection) -> Self {
        let mut namesakes: FxHashMap<&str, usize> = FxHashMap::default();
        tables.iter().for_each(|&table| *namesakes.entry(&index.tables()[table].name).or_default() += 1);
        let taken = namesakes.keys().map(|&name| name.to_owned()).collect();
        let mut writer = Self { index, selection, aliases: FxHashMap::default(), taken, joins: Vec::new() };
        for &position in tables {
            let table = &index.tables()[position];
            let is_unique = namesakes[table.name.as_str()] == 1;
            let alias = if is_unique {
                table.name.clone()
            } else {
                writer.unused(&format!("{}_{}", table.schema, table.name))
            };
            writer.taken.insert(alias.clone());
            writer.aliases.insert(position, alias);
        }
        writer
    }

    /// `wanted` or a numbered form of it, short enough that the server will not cut it.
    fn unused(&self, wanted: &str) -> String {
        let stem = &wanted[..wanted.floor_char_boundary(56)];
        let forms = std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}_{number}")));
        forms.into_iter().find(|alias| !self.taken.contains(alias)).unwrap_or_default()
    }

    /// Adds a join; `condition` gets the quoted references to each side's columns.
    fn add(&mut self, key: &Key, condition: impl FnOnce(&[String], &[String]) -> String) {
        let left = self.side(key.table, &key.columns);
        let mut right = self.side(key.ref_table, &key.ref_columns);
        if key.table == key.ref_table {
            right.alias = self.unused(&left.alias);
        }
        let references = |side: &JoinSide| -> Vec<_> {
            side.columns
                .iter()
                .map(|column| format!("{}.{}", quote::identifier(&side.alias), quote::identifier(column)))
                .collect()
        };
        let condition = condition(&references(&left), &references(&right));
        self.joins.push(Join { kind: key.kind, condition, left, right });
    }

    fn side(&mut self, position: usize, columns: &[usize]) -> JoinSide {
        let table = &self.index.tables()[position];
        columns
            .iter()
            .for_each(|&column| _ = self.selection.keep(Place::column(position, column), Reason::Key));
        JoinSide {
            id: table.id,
            schema: table.schema.clone(),
            table: table.name.clone(),
            alias: self.aliases[&position].clone(),
            columns: columns.iter().map(|&column| table.columns[column].name.clone()).collect(),
        }
    }

    fn add_equality(&mut self, key: &Key, filter: Option<String>) {
        self.add(key, |left, right| {
            let pairs = left.iter().zip(right).map(|(left, right)| format!("{left} = {right}"));
            pairs.chain(filter).collect::<Vec<_>>().join(" AND ")
        });
    }

    /// Joins an `(x_type, x_id)` pair of `table` to `other`, by the label that names it if there is one.
    fn add_polymorphic(&mut self, table: usize, other: usize) {
        let (index, [primary_key]) = (self.index, &self.index.facts[other].primary_key[..]) else { return };
        let pairs = polymorphic_pairs(index, table);
        let Some(&(kind, id)) =
            pairs.iter().find(|&&(_, id)| comparable(index, (table, id), (other, *primary_key)))
        else {
            return;
        };
        let kind_column = &index.tables()[table].columns[kind];
        let label = kind_column
            .labels
            .iter()
            .find(|label| phrase_key(label) == phrase_key(&index.tables()[other].name));
        if label.is_none() && !kind_column.labels.is_empty() {
            return;
        }
        let alias = quote::identifier(&self.aliases[&table]);
        let filter = label.map(|label| {
            format!("{alias}.{} = {}", quote::identifier(&kind_column.name), quote::literal(label))
        });
        self.selection.keep(Place::column(table, kind), Reason::Key);
        self.add_equality(&Key::inferred((table, id), (other, *primary_key)), filter);
    }
}
