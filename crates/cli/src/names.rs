//! Finds the table or column that a person means. Case and quotes matter only to break a tie.

use anyhow::{Result, bail};
use grasp_core::{Column, Table, quote};
use std::collections::HashMap;
use std::sync::Arc;

pub struct TableNames<'a> {
    by_name: HashMap<String, Vec<&'a Table>>,
    search_path: &'a [String],
}

impl<'a> TableNames<'a> {
    pub fn new(tables: &'a [Arc<Table>], search_path: &'a [String]) -> Self {
        let mut by_name: HashMap<String, Vec<&Table>> = HashMap::new();
        for table in tables {
            for name in [&table.name, &table.dotted_name()] {
                by_name.entry(loose(name)).or_default().push(table);
            }
        }
        Self { by_name, search_path }
    }

    pub fn find(&self, written: &str) -> Result<&'a Table> {
        let exact = written.trim().replace('"', "");
        let rank = |table: &Table| {
            let on_path = self.search_path.iter().position(|schema| *schema == table.schema);
            (table.name != exact && table.dotted_name() != exact, on_path.unwrap_or(usize::MAX))
        };
        let found = self.by_name.get(&loose(written)).map_or(&[][..], Vec::as_slice);
        let best = found.iter().map(|table| rank(table)).min();
        match *found.iter().copied().filter(|table| Some(rank(table)) == best).collect::<Vec<_>>() {
            [] => bail!("there is no table {written:?}"),
            [only] => Ok(only),
            [first, second, ..] => {
                bail!("{written:?} may be {} or {}", quote::table(first), quote::table(second))
            }
        }
    }
}

pub fn find_column<'a>(table: &'a Table, written: &str) -> Result<&'a Column> {
    let (exact, wanted) = (written.replace('"', ""), loose(written));
    let found: Vec<&Column> = table.columns.iter().filter(|column| loose(&column.name) == wanted).collect();
    match (found.iter().find(|column| column.name == exact), found.as_slice()) {
        (Some(column), _) | (None, [column]) => Ok(column),
        _ => bail!("{} has no column {written:?}", quote::table(table)),
    }
}

fn loose(name: &str) -> String {
    name.trim().replace('"', "").to_lowercase()
}
