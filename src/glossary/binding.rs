//! From an entry's stored names to the objects that they mean now.

use super::renames::{Path, Renames, Time};
use super::rewrite;
use super::storage::{Entry, Glossary, Kind, Name};
use crate::pg::{check_for_interrupts, names};
use grasp_core::TableId;
use pgrx::pg_sys::{self, Oid};

pub struct Object<'a> {
    pub stored: &'a Name,
    /// The current name; the stored one for what is gone.
    pub name: Name,
    /// `None` if the table is gone.
    pub relation: Option<TableId>,
    /// Whether the table is there, and the column too if one is named.
    pub exists: bool,
}

pub struct Bound<'a> {
    pub entry: &'a Entry,
    pub objects: Vec<Object<'a>>,
}

impl Glossary {
    pub fn bound(&self) -> impl Iterator<Item = Bound<'_>> {
        self.entries.iter().map(|entry| {
            check_for_interrupts();
            let bind = |name| Object::bind(name, entry.time, &self.renames);
            let objects = entry.names.iter().map(bind).enumerate();
            let stays = |(position, object): &(usize, Object)| object.exists || is_needed(entry, *position);
            let objects = objects.filter(stays).map(|(_, object)| object).collect();
            Bound { entry, objects }
        })
    }
}

/// An entry outlives what only its definition mentions, and a column read only through `*`.
fn is_needed(entry: &Entry, position: usize) -> bool {
    let sql = entry.body.as_deref().unwrap_or_default();
    let is_named = |column: &String| sql.to_lowercase().contains(&column.to_lowercase().replace('"', "\"\""));
    match entry.kind {
        Kind::Term => position == 0,
        Kind::Example => entry.names[position].column.as_ref().is_none_or(is_named),
        Kind::Join => true,
    }
}

impl Bound<'_> {
    pub fn is_dangling(&self) -> bool {
        self.objects.iter().any(|object| !object.exists)
    }

    /// An example's SQL, in today's names.
    pub fn sql(&self) -> String {
        rewrite::with_current_names(self.entry.body.as_deref().unwrap_or_default(), &self.objects)
    }
}

impl<'a> Object<'a> {
    fn bind(stored: &'a Name, since: Time, renames: &Renames) -> Self {
        let tables = renames.tables(stored, since);
        let Some((path, relation)) = tables.iter().find_map(|path| Some((path, relation_at(path)?))) else {
            return Self { stored, name: stored.clone(), relation: None, exists: false };
        };
        let column = stored.column.as_ref().and_then(|column| {
            let mut candidates = renames.columns(stored, column, since).into_iter();
            candidates.find(|name| names::column_number(relation, name).is_some())
        });
        let exists = column.is_some() == stored.column.is_some();
        let name = Name {
            schema: path[0].clone(),
            table: path[1].clone(),
            column: column.or(stored.column.clone()),
        };
        Self { stored, name, relation: Some(relation.to_u32()), exists }
    }
}

fn relation_at(path: &Path) -> Option<Oid> {
    let relation = names::relation_named(&path[0], &path[1]);
    has_rows(relation).then_some(relation)
}

/// Whether it is a table or a view of any kind, and not an index, a sequence or a type.
pub fn has_rows(relation: Oid) -> bool {
    b"rpvmf".contains(&(unsafe { pg_sys::get_rel_relkind(relation) } as u8))
}
