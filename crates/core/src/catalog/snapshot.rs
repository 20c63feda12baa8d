//! A copy of the catalog that rereads only what has changed.

use super::rows::{ColumnNumber, RelationRow, TypeKey, TypeRow, Types};
use super::source::{Source, array_literal, parse, rows_for};
use super::{Relation, check_labels, restrict_labels};
use crate::{ForeignKey, TableId};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

const MEMBERS: &str = include_str!("../../../../sql/queries/members.sql");
const VERSIONS: &str = include_str!("../../../../sql/queries/versions.sql");
const RELATIONS: &str = include_str!("../../../../sql/queries/relations.sql");
const TYPES: &str = include_str!("../../../../sql/queries/types.sql");
const CHECKS: &str = include_str!("../../../../sql/queries/checks.sql");

/// A process seldom gives back the memory of a large result, so relations are read in batches.
const RELATIONS_AT_ONCE: usize = 400;
/// Tables whose checks are read at once; each holds a slot in the server's lock table meanwhile.
const LOCKS_AT_ONCE: usize = 32;

/// What may have changed since the last refresh.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    pub everything: bool,
    pub relations: BTreeSet<TableId>,
    /// An enum, a domain or the name of a type.
    pub types: bool,
    /// A role or a membership. Grants on a relation count among `relations`.
    pub roles: bool,
}

impl Changes {
    pub fn everything() -> Self {
        Self { everything: true, ..Self::default() }
    }

    pub fn touches(&self, relation: TableId) -> bool {
        self.everything || self.relations.contains(&relation)
    }
}

/// Every relation of the users, whoever may read it.
#[derive(Default)]
pub struct Snapshot {
    entries: BTreeMap<TableId, Entry>,
    /// Tables whose checks are still to be read, because they were locked.
    unread_checks: BTreeSet<TableId>,
}

struct Entry {
    version: i64,
    relation: Relation,
    column_numbers: Vec<ColumnNumber>,
    user_types: Vec<Arc<TypeRow>>,
}

impl Entry {
    fn new(row: RelationRow, types: &Types) -> Self {
        let (version, column_numbers, user_types) =
            (row.version, row.column_numbers(), row.user_types(types));
        Self { version, relation: row.into_relation(types), column_numbers, user_types }
    }

    fn column_number(&self, name: &str) -> Option<ColumnNumber> {
        self.relation.table.column_position(name).map(|position| self.column_numbers[position])
    }
}

impl Snapshot {
    pub fn relations(&self) -> impl ExactSizeIterator<Item = &Relation> {
        self.entries.values().map(|entry| &entry.relation)
    }

    pub fn relation(&self, id: TableId) -> Option<&Relation> {
        self.entries.get(&id).map(|entry| &entry.relation)
    }

    /// The OIDs of the types whose change calls for [`Changes::types`].
    pub fn watched_types(&self) -> BTreeSet<u32> {
        self.user_types().flat_map(|row| row.parts.iter().copied()).collect()
    }

    /// Catches up with `changes`, and returns how many relations it read or dropped.
    /// After an error, call it again with the same changes.
    pub fn refresh<S: Source>(&mut self, source: &mut S, changes: &Changes) -> Result<usize, S::Error> {
        let (mut touched, members) = self.suspects(source, changes)?;
        let (known, mut stale): (Vec<TableId>, Vec<TableId>) =
            members.iter().partition(|id| self.entries.contains_key(id));
        for (id, version) in rows_for::<(TableId, i64), S>(source, VERSIONS, &known)? {
            match self.entries[&id].version == version {
                true => _ = touched.remove(&id),
                false => stale.push(id),
            }
        }
        // What is left of the suspects has changed or is gone.
        if changes.everything || changes.types {
            stale.extend(self.users_of_changed_types(source)?.into_iter().filter(|id| !touched.contains(id)));
        }
        let mut fresh = read_entries(source, &stale)?;
        let mut referrers = self.referrers_of_renamed_columns(&fresh);
        referrers.retain(|id| !touched.contains(id));
        fresh.extend(read_entries(source, &referrers)?);

        touched.extend(fresh.keys());
        for id in &touched {
            self.entries.remove(id);
            self.unread_checks.remove(id);
        }
        for (id, (entry, may_list_labels)) in fresh {
            self.entries.insert(id, entry);
            if may_list_labels {
                self.unread_checks.insert(id);
            }
        }
        let unread: Vec<TableId> = self.unread_checks.iter().copied().collect();
        for tables in unread.chunks(LOCKS_AT_ONCE) {
            if !self.read_checks(source, tables)? && tables.len() > 1 {
                for &table in tables {
                    self.read_checks(source, &[table])?;
                }
            }
        }
        touched.extend(unread.into_iter().filter(|id| !self.unread_checks.contains(id)));
        Ok(touched.len())
    }

    /// The entries that `changes` puts in doubt, and those of its relations that exist now.
    fn suspects<S: Source>(
        &self,
        source: &mut S,
        changes: &Changes,
    ) -> Result<(BTreeSet<TableId>, Vec<TableId>), S::Error> {
        if changes.everything {
            return Ok((self.entries.keys().copied().collect(), parse(source.rows(MEMBERS, None)?)?));
        }
        let ids: Vec<TableId> = changes.relations.iter().copied().collect();
        let members = rows_for(source, MEMBERS, &ids)?;
        Ok((ids.into_iter().filter(|id| self.entries.contains_key(id)).collect(), members))
    }

    fn user_types(&self) -> impl Iterator<Item = &Arc<TypeRow>> {
        self.entries.values().flat_map(|entry| &entry.user_types)
    }

    fn users_of_changed_types<S: Source>(&self, source: &mut S) -> Result<Vec<TableId>, S::Error> {
        let types = read_types(source, self.user_types().map(|row| row.key))?;
        Ok(self.ids_where(|entry| entry.user_types.iter().any(|row| types.get(&row.key) != Some(row))))
    }

    /// A foreign key holds the names of the columns that it references, and renaming one of those
    /// leaves the version of the key's own table as it was.
    fn referrers_of_renamed_columns(&self, fresh: &Fresh) -> Vec<TableId> {
        if fresh.is_empty() {
            return Vec::new();
        }
        let is_renamed = |key: &ForeignKey| {
            fresh.get(&key.ref_table).zip(self.entries.get(&key.ref_table)).is_some_and(|((new, _), old)| {
                key.ref_columns.iter().any(|name| old.column_number(name) != new.column_number(name))
            })
        };
        self.ids_where(|entry| entry.relation.table.foreign_keys.iter().any(is_renamed))
    }

    fn ids_where(&self, wanted: impl Fn(&Entry) -> bool) -> Vec<TableId> {
        self.entries.iter().filter(|(_, entry)| wanted(entry)).map(|(&id, _)| id).collect()
    }

    /// Adds the labels that the tables' checks list; false if one of the tables is locked.
    fn read_checks<S: Source>(&mut self, source: &mut S, tables: &[TableId]) -> Result<bool, S::Error> {
        let Some(rows) = source.rows_unless_locked(CHECKS, &array_literal(tables), tables)? else {
            return Ok(false);
        };
        for (id, expression) in parse::<(TableId, Option<String>)>(rows)? {
            if let Some((name, labels)) = expression.as_deref().and_then(check_labels)
                && let Some(entry) = self.entries.get_mut(&id)
                && let Some(position) = entry.relation.table.column_position(&name)
            {
                restrict_labels(&mut Arc::make_mut(&mut entry.relation.table).columns[position], labels);
            }
        }
        for table in tables {
            self.unread_checks.remove(table);
        }
        Ok(true)
    }
}

/// New entries, each with whether its checks may list labels.
type Fresh = FxHashMap<TableId, (Entry, bool)>;

fn read_entries<S: Source>(source: &mut S, ids: &[TableId]) -> Result<Fresh, S::Error> {
    let mut fresh = Fresh::default();
    for ids in ids.chunks(RELATIONS_AT_ONCE) {
        let rows: Vec<RelationRow> = rows_for(source, RELATIONS, ids)?;
        let types = read_types(source, rows.iter().flat_map(RelationRow::type_keys))?;
        for row in rows {
            let (id, may_list_labels) = (row.id, row.may_list_labels);
            fresh.insert(id, (Entry::new(row, &types), may_list_labels));
        }
    }
    Ok(fresh)
}

fn read_types<S: Source>(source: &mut S, keys: impl Iterator<Item = TypeKey>) -> Result<Types, S::Error> {
    let keys: BTreeSet<TypeKey> = keys.collect();
    if keys.is_empty() {
        return Ok(Types::default());
    }
    let rows: Vec<TypeRow> = parse(source.rows(TYPES, Some(&serde_json::to_string(&keys)?))?)?;
    Ok(rows.into_iter().map(|row| (row.key, Arc::new(row))).collect())
}
