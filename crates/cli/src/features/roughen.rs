//! Gives a tidy training database the troubles of a real one. Ids and positions stay valid.

use crate::dataset::Database;
use grasp_core::words::{self, english, phrase_key};
use grasp_core::{Table, TableId, TableKind, TypeClass};
use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use std::collections::HashMap;

/// Adds another application's tables. Its namesakes of the host's tables give way, and their
/// references move to the host's, which makes hubs.
pub fn graft(database: &mut Database, other: &Database) {
    let hosts: HashMap<_, _> = database
        .tables
        .iter()
        .map(|table| (phrase_key(&table.name), (table.id, table.primary_key.clone())))
        .collect();
    let namesakes: Vec<_> = other.tables.iter().map(|table| hosts.get(&phrase_key(&table.name))).collect();
    let (offset, schema) = (database.tables.len(), database.tables[0].schema.clone());
    database.absorb(other, &schema);
    for (table, namesake) in database.tables[offset..].iter_mut().zip(&namesakes) {
        if namesake.is_some() {
            table.columns.clear();
        }
        for key in &mut table.foreign_keys {
            if let Some((id, primary_key)) = namesakes[key.ref_table as usize - offset] {
                (key.ref_table, key.ref_columns) = (*id, primary_key.clone());
            }
        }
    }
    database
        .cells
        .retain(|&(table, ..)| (table as usize).checked_sub(offset).is_none_or(|at| namesakes[at].is_none()));
}

pub fn drop_declarations(database: &mut Database, rng: &mut StdRng, roughness: f64) {
    let mut chance = |share: f64| rng.random_bool(share * roughness);
    let lost_keys = if chance(0.1) {
        1.0
    } else if chance(0.3) {
        0.3
    } else {
        0.0
    };
    let (no_primary_keys, some_views, no_cells) = (chance(0.05), chance(0.1), chance(0.3));
    let no_comments = rng.random_bool(0.4);
    for table in &mut database.tables {
        table.foreign_keys.retain(|_| !rng.random_bool(lost_keys));
        if some_views && rng.random_bool(0.15) {
            (table.kind, table.foreign_keys) = (TableKind::View, Vec::new());
        }
        if no_primary_keys || table.is_view() {
            table.primary_key.clear();
        }
        if no_comments {
            table.comment = None;
            table.columns.iter_mut().for_each(|column| column.comment = None);
        }
    }
    if no_cells {
        database.cells.clear();
    }
}

/// Adds backups, and views that repeat a table or join it to its parent. None is ever needed.
pub fn add_near_duplicates(database: &mut Database, rng: &mut StdRng) {
    let (share, as_views) = (rng.random_range(0.05..0.6), rng.random_bool(0.6));
    for position in 0..database.tables.len() {
        if !rng.random_bool(if as_views { share } else { share / 3.0 }) {
            continue;
        }
        let original = &database.tables[position];
        let name = &original.name;
        let mut copy =
            Table { id: database.tables.len() as TableId, foreign_keys: Vec::new(), ..original.clone() };
        let names = if as_views {
            (copy.kind, copy.primary_key, copy.comment) = (TableKind::View, Vec::new(), None);
            if let Some(key) = original.foreign_keys.choose(rng).filter(|_| rng.random_bool(0.4)) {
                copy.columns.extend(database.table(key.ref_table).columns.iter().skip(1).take(6).cloned());
            }
            let initials = words::split(name).iter().filter_map(|word| word.chars().next()).collect();
            [initials, format!("v_{name}"), format!("{name}_view"), format!("{name}_list")]
        } else {
            [
                format!("backup_{name}"),
                format!("{name}_old"),
                format!("{name}_archive"),
                format!("{name}_{:x}", rng.random::<u32>()),
            ]
        };
        copy.name = names[rng.random_range(0..names.len())].clone();
        database.tables.push(copy);
    }
}

/// Real rows repeat a value under the same column name elsewhere, and hold everyday words by chance.
pub fn add_stray_cells(database: &mut Database, question: &str, rng: &mut StdRng) {
    let is_text = |table: &Table, column: usize| TypeClass::of(&table.columns[column]) == TypeClass::Text;
    let chance = (database.tables.len() as f64 / 600.0).clamp(0.01, 0.12);
    for word in words::split(question).into_iter().filter(|word| !english::is_function_word(word)) {
        let copies = if rng.random_bool(chance) { rng.random_range(1..6) } else { 0 };
        for table in database.tables.choose_multiple(rng, copies).filter(|table| !table.columns.is_empty()) {
            let column = rng.random_range(0..table.columns.len());
            let cell = if rng.random_bool(0.6) { format!("{word} xxxxx") } else { word.clone() };
            database.cells.extend(is_text(table, column).then_some((table.id, column, cell)));
        }
    }
    let question = question.to_lowercase();
    let quoted =
        database.cells.iter().filter(|(.., cell)| cell.len() > 2 && question.contains(&cell.to_lowercase()));
    for (table, column, cell) in quoted.take(4).cloned().collect::<Vec<_>>() {
        let name = &database.tables[table as usize].columns[column].name;
        let chance = if name.eq_ignore_ascii_case("name") { 0.01 } else { 0.3 };
        let namesakes = database
            .tables
            .iter()
            .filter_map(|table| Some((table.id, table.column_position(name)?, cell.clone())));
        database.cells.extend(namesakes.filter(|_| rng.random_bool(chance)).take(4));
    }
}
