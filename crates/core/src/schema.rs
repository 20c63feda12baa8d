//! What one role can see of a database, as plain data.
//!
//! Everything refers to a table by its id and to a column by its name. To hide an object, leave
//! it out: [`crate::Index`] drops every key, join, term and example that mentions it.

use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The relation's OID on a server; any unique number elsewhere.
pub type TableId = u32;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schema {
    pub tables: Vec<Arc<Table>>,
    pub joins: Vec<UserJoin>,
    pub terms: Vec<Term>,
    pub examples: Vec<Example>,
    /// Where PostGIS is installed, if spatial conditions must qualify its names.
    pub postgis_schema: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Table {
    pub id: TableId,
    pub schema: String,
    pub name: String,
    pub kind: TableKind,
    pub comment: Option<String>,
    pub columns: Vec<Column>,
    pub primary_key: Vec<String>,
    pub partition_key: Vec<String>,
    pub foreign_keys: Vec<ForeignKey>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TableKind {
    /// Partitioned tables too.
    #[default]
    Table,
    View,
    MaterializedView,
    ForeignTable,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Column {
    pub name: String,
    /// As `format_type` prints it, such as `geometry(Point,4326)`.
    #[serde(rename = "type")]
    pub type_name: String,
    /// The built-in or extension type under a domain; `text` for an enum.
    pub base_type: Option<String>,
    pub not_null: bool,
    pub comment: Option<String>,
    /// The labels of an enum, or the list of a `CHECK … IN`.
    pub labels: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct ForeignKey {
    pub columns: Vec<String>,
    pub ref_table: TableId,
    pub ref_columns: Vec<String>,
}

/// A join that no key declares.
#[derive(Clone, Debug, PartialEq)]
pub struct UserJoin {
    pub table: TableId,
    pub key: ForeignKey,
}

/// A table, or one of its columns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub table: TableId,
    pub column: Option<String>,
}

/// A glossary entry. A term that means several tables is several entries.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub term: String,
    pub target: Target,
    pub definition: Option<String>,
}

/// A solved question, with everything that its SQL reads.
#[derive(Clone, Debug, PartialEq)]
pub struct Example {
    pub question: String,
    pub sql: String,
    pub reads: Vec<Target>,
}

impl Table {
    pub fn column_position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name)
    }

    /// `schema.name`, unquoted; the name alone where the source has no schemas.
    pub fn dotted_name(&self) -> String {
        match self.schema.as_str() {
            "" => self.name.clone(),
            schema => format!("{schema}.{}", self.name),
        }
    }

    pub fn is_view(&self) -> bool {
        matches!(self.kind, TableKind::View | TableKind::MaterializedView)
    }
}

impl Column {
    /// The type that decides how the column behaves.
    pub fn underlying_type(&self) -> &str {
        self.base_type.as_deref().unwrap_or(&self.type_name)
    }
}
