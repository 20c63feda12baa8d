//! Hides what a role may not select, and folds partitions and children into their parents.

use super::{Access, Patterns, Relation, type_names};
use crate::{ForeignKey, Schema, Table, TableId};
use rustc_hash::{FxHashMap, FxHashSet};
use std::iter::{once, successors};
use std::sync::Arc;

/// Deeper than any real hierarchy; it ends a cycle in hand-written DDL.
const MAX_ANCESTORS: usize = 100;

/// The part of the database that a call is about.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scope {
    /// `None` means every schema.
    pub schemas: Option<Vec<String>>,
    /// Relations offered even though they are outside `schemas`.
    pub extra: Vec<TableId>,
    /// Relations left out, with their partitions.
    pub excluded: Vec<TableId>,
    /// The same, by name.
    pub excluded_names: Patterns,
    /// Types from these schemas are shown unqualified.
    pub search_path: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Visible {
    pub schema: Schema,
    /// Each readable partition or child that is not listed, and the table that stands for it.
    pub folded: FxHashMap<TableId, TableId>,
}

/// The tables in `scope` that `access` allows. No key in the result mentions anything hidden.
pub fn visible<'a>(
    relations: impl IntoIterator<Item = &'a Relation>,
    access: impl Fn(TableId) -> &'a Access,
    scope: &Scope,
) -> Visible {
    let relations: Vec<&Relation> = relations.into_iter().collect();
    let family = Family::new(&relations, access, scope);

    let mut parts: FxHashMap<TableId, Vec<&Table>> = FxHashMap::default();
    let mut visible = Visible::default();
    for relation in &relations {
        let id = relation.table.id;
        if let Some(&home) = family.homes.get(&id) {
            parts.entry(home).or_default().push(&relation.table);
            if family.members[&id].readable {
                visible.folded.insert(id, home);
            }
        }
    }
    let mut postgis_schema = None;
    for Relation { table, .. } in relations.iter().filter(|relation| family.is_listed(relation.table.id)) {
        let mut table = family.present(table, parts.get(&table.id).map_or(&[], Vec::as_slice));
        if table.columns.iter().any(type_names::is_qualified) {
            for column in &mut Arc::make_mut(&mut table).columns {
                postgis_schema = postgis_schema.or_else(|| type_names::postgis_schema(column));
                type_names::shorten(column, &scope.search_path);
            }
        }
        visible.schema.tables.push(table);
    }
    visible.schema.postgis_schema = postgis_schema.filter(|schema| !scope.search_path.contains(schema));
    visible
}

struct Member<'a> {
    access: &'a Access,
    readable: bool,
    /// Readable and in scope.
    offered: bool,
}

struct Family<'a> {
    members: FxHashMap<TableId, Member<'a>>,
    /// The listed table that each partition or child is part of. A grant on the parent reads the
    /// child's rows, so the child lends its keys whether or not it is readable itself.
    homes: FxHashMap<TableId, TableId>,
}

impl<'a> Family<'a> {
    fn new(relations: &[&Relation], access: impl Fn(TableId) -> &'a Access, scope: &Scope) -> Self {
        let by_id: FxHashMap<TableId, &Relation> = relations.iter().map(|&it| (it.table.id, it)).collect();
        // A child has all its parent's columns, so it adds none if it has no more.
        let whole_of = |child: &Relation| {
            let mut parents = child.parents.iter().filter_map(|id| by_id.get(id).copied());
            parents.find(|parent| child.table.columns.len() <= parent.table.columns.len())
        };
        let ancestors = |child: &Relation| successors(whole_of(child), |it| whole_of(it)).take(MAX_ANCESTORS);
        let excluded: FxHashSet<TableId> = scope.excluded.iter().copied().collect();
        let schemas: Option<FxHashSet<&String>> = scope.schemas.as_ref().map(|names| names.iter().collect());

        let is_excluded = |Relation { table, .. }: &Relation| {
            excluded.contains(&table.id) || scope.excluded_names.matches(&table.schema, &table.name)
        };
        let member = |relation: &Relation| {
            let Table { id, schema, .. } = &*relation.table;
            let access = access(*id);
            let readable =
                *access != Access::None && !is_excluded(relation) && !ancestors(relation).any(is_excluded);
            let in_scope =
                schemas.as_ref().is_none_or(|names| names.contains(schema)) || scope.extra.contains(id);
            (*id, Member { access, readable, offered: readable && in_scope })
        };
        let members: FxHashMap<TableId, Member> = relations.iter().map(|relation| member(relation)).collect();

        let home = |child: &Relation| {
            let own = &members[&child.table.id];
            let covers = |parent: &Member| {
                let mut names = child.table.columns.iter().map(|column| column.name.as_str());
                !own.offered || names.all(|name| !own.access.allows(name) || parent.access.allows(name))
            };
            let ids = ancestors(child).map(|parent| parent.table.id);
            Some((child.table.id, ids.filter(|id| members[id].offered && covers(&members[id])).last()?))
        };
        let homes = relations.iter().filter_map(|relation| home(relation)).collect();
        Self { members, homes }
    }

    fn is_listed(&self, id: TableId) -> bool {
        self.members.get(&id).is_some_and(|member| member.offered) && !self.homes.contains_key(&id)
    }

    fn allows(&self, id: TableId, columns: &[String]) -> bool {
        columns.iter().all(|column| self.members[&id].access.allows(column))
    }

    /// The listed table that `key`, on table `id`, leads to, if the role can see both ends.
    fn target(&self, id: TableId, key: &ForeignKey) -> Option<TableId> {
        let target = self.homes.get(&key.ref_table).copied().unwrap_or(key.ref_table);
        let joins_itself = target == id && key.columns == key.ref_columns;
        let is_visible =
            self.is_listed(target) && self.allows(id, &key.columns) && self.allows(target, &key.ref_columns);
        (is_visible && !joins_itself).then_some(target)
    }

    /// The table less what is hidden, with the keys of its `parts`. Most tables need no copy.
    fn present(&self, table: &Arc<Table>, parts: &[&Table]) -> Arc<Table> {
        let (id, access) = (table.id, self.members[&table.id].access);
        let pieces = || once(&**table).chain(parts.iter().copied());
        let mut seen = FxHashSet::default();
        let keys: Vec<(&ForeignKey, TableId)> = pieces()
            .flat_map(|piece| &piece.foreign_keys)
            .filter_map(|key| Some((key, self.target(id, key)?)))
            .filter(|&(key, target)| seen.insert((&key.columns, target, &key.ref_columns)))
            .collect();
        let keys_stand =
            keys.len() == table.foreign_keys.len() && keys.iter().all(|(key, to)| key.ref_table == *to);
        if *access == Access::All && parts.is_empty() && keys_stand {
            return Arc::clone(table);
        }

        let mut shown = Table::clone(table);
        shown.foreign_keys =
            keys.into_iter().map(|(key, ref_table)| ForeignKey { ref_table, ..key.clone() }).collect();
        let mut primary_keys = pieces().map(|piece| &piece.primary_key).filter(|key| !key.is_empty());
        if let Some(first) = primary_keys.next()
            && primary_keys.all(|key| key == first)
        {
            shown.primary_key = first.clone();
        }
        if !self.allows(id, &shown.primary_key) {
            shown.primary_key.clear();
        }
        for column in parts.iter().flat_map(|part| &part.partition_key) {
            if !shown.partition_key.contains(column) {
                shown.partition_key.push(column.clone());
            }
        }
        shown.partition_key.retain(|column| access.allows(column));
        shown.columns.retain(|column| access.allows(&column.name));
        Arc::new(shown)
    }
}
