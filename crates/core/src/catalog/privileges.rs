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
pub struct Privileges {
    access: FxHashMap<TableId, Access>,
    /// The relations to ask about again; `None` means all.
    in_doubt: Option<BTreeSet<TableId>>,
}

impl Privileges {
    pub fn access(&self, relation: TableId) -> &Access {
        self.access.get(&relation).unwrap_or(&Access::None)
    }

    /// Notes `changes`, which `snapshot` has already caught up with.
    pub fn doubt(&mut self, changes: &Changes, snapshot: &Snapshot) {
        if changes.everything || changes.roles {
            self.in_doubt = None;
        }
        let Some(in_doubt) = &mut self.in_doubt else { return };
        for &id in &changes.relations {
            if snapshot.relation(id).is_some() {
                in_doubt.insert(id);
            } else {
                in_doubt.remove(&id);
                self.access.remove(&id);
            }
        }
    }

    /// Asks the server, as the role, about whatever is new or in doubt; true if an answer differs.
    pub fn complete<S: Source>(&mut self, source: &mut S, snapshot: &Snapshot) -> Result<bool, S::Error> {
        let ids: Vec<TableId> = match &self.in_doubt {
            Some(ids) => ids.iter().copied().collect(),
            None => snapshot.relations().map(|relation| relation.table.id).collect(),
        };
        let mut answers: FxHashMap<TableId, Access> =
            rows_for(source, PRIVILEGES, &ids)?.into_iter().collect();
        if self.in_doubt.replace(BTreeSet::new()).is_none() {
            self.access.retain(|&id, _| snapshot.relation(id).is_some());
        }
        let mut differs = false;
        for id in ids {
            let access = answers.remove(&id).unwrap_or(Access::None);
            differs |= self.access.get(&id) != Some(&access);
            self.access.insert(id, access);
        }
        Ok(differs)
    }
}
