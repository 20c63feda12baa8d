//! What one role may select.

use super::source::{Source, rows_for};
use super::{Changes, Snapshot};
use crate::TableId;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use std::collections::BTreeSet;

const PRIVILEGES: &str = include_str!("../../../../sql/queries/privileges.sql");

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    None,
    Columns(BTreeSet<String>),
    All,
}

impl Access {
    pub fn allows(&self, column: &str) -> bool {
        match self {
            Self::None => false,
            Self::Columns(columns) => columns.contains(column),
            Self::All => true,
        }
    }
}

#[derive(Default)]
pub struct Privileges(FxHashMap<TableId, Access>);

impl Privileges {
    pub fn access(&self, relation: TableId) -> &Access {
        self.0.get(&relation).unwrap_or(&Access::None)
    }

    /// Drops whatever `changes` puts in doubt.
    pub fn forget(&mut self, changes: &Changes) {
        if changes.everything || changes.roles {
            self.0.clear();
        }
        for relation in &changes.relations {
            self.0.remove(relation);
        }
    }

    /// Asks the server, as the role, about each relation that is not known yet.
    pub fn complete<S: Source>(&mut self, source: &mut S, snapshot: &Snapshot) -> Result<(), S::Error> {
        let unknown: Vec<TableId> = snapshot
            .relations()
            .map(|relation| relation.table.id)
            .filter(|id| !self.0.contains_key(id))
            .collect();
        self.0.extend(rows_for::<(TableId, Access), S>(source, PRIVILEGES, &unknown)?);
        Ok(())
    }
}
