//! From an entry's stored names to the objects that they mean now.

use super::renames::{Path, Renames, Time};
use super::rewrite;
use super::storage::{Entry, Glossary, Kind, Name};
use crate::pg::{check_for_interrupts, names, text};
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
            let objects = entry.names.iter().map(|name| Object::bind(name, entry.time, &self.renames));
            let objects = objects.filter(|object| object.exists || !is_implied(entry, object)).collect();
            Bound { entry, objects }
        })
    }
}

/// A column that an example read only through `*` can go without harm to the example.
fn is_implied(entry: &Entry, object: &Object) -> bool {
    let sql = entry.body.as_deref().unwrap_or_default();
    let is_unnamed =
        |column: &String| !sql.to_lowercase().contains(&column.to_lowercase().replace('"', "\"\""));
    entry.kind == Kind::Example && object.stored.column.as_ref().is_some_and(is_unnamed)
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
    let relation = unsafe {
        let schema = pg_sys::get_namespace_oid(text::encode(&path[0]).as_ptr(), true);
        pg_sys::get_relname_relid(text::encode(&path[1]).as_ptr(), schema)
    };
    has_rows(relation).then_some(relation)
}

/// Whether it is a table or a view of any kind, and not an index, a sequence or a type.
pub fn has_rows(relation: Oid) -> bool {
    b"rpvmf".contains(&(unsafe { pg_sys::get_rel_relkind(relation) } as u8))
}
