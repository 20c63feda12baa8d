//! Primary keys, foreign keys, `NOT NULL` and checks.

use super::catalog::{Catalog, ColumnId, OverLimit, Relation, RelationId};
use super::tree::{Name, expression_text, inner, items, mentioned_columns, strings};
use anyhow::{Context, Result, ensure};
use grasp_core::catalog::check_labels;
use pg_query::NodeEnum;
use pg_query::protobuf::{self, ConstrType, IndexStmt};
use std::collections::BTreeMap;

const MAX_NAME_BYTES: usize = 63;
const MAX_TABLE_CONSTRAINTS: usize = 5000;

#[derive(Clone)]
pub struct Constraint {
    pub columns: Vec<ColumnId>,
    pub rule: Rule,
}

#[derive(Clone, PartialEq)]
pub enum Rule {
    PrimaryKey,
    /// Recorded only when it has a name, by which it may be dropped.
    NotNull,
    ForeignKey(RelationId, Vec<ColumnId>),
    Check {
        labels: Vec<String>,
        is_inherited: bool,
    },
}

/// A foreign key to a table that is not complete yet. Hand-written files often come in any order.
pub struct ForwardKey {
    table: RelationId,
    columns: Vec<ColumnId>,
    written: protobuf::Constraint,
    search_path: Vec<String>,
    place: String,
}

impl Relation {
    pub fn primary_key(&self) -> Option<&[ColumnId]> {
        self.constraints.values().find(|it| it.rule == Rule::PrimaryKey).map(|key| key.columns.as_slice())
    }

    /// Partitions take every constraint, and children only checks.
    pub fn hands_down(&self, rule: &Rule) -> bool {
        self.partition_key.is_some() || matches!(rule, Rule::Check { is_inherited: true, .. })
    }
}

impl Catalog {
    /// `owner` is the column in whose definition the constraint stands.
    pub fn add_constraint(
        &mut self,
        table: RelationId,
        written: &protobuf::Constraint,
        owner: Option<&str>,
        recurses: bool,
    ) -> Result<()> {
        let relation = &self.relations[table];
        let columns = |list| relation.column_ids(&owner.map_or_else(|| strings(list), |name| vec![name]));
        let (columns, rule) = match written.contype() {
            ConstrType::ConstrNotnull | ConstrType::ConstrIdentity => {
                let name = owner.or(strings(&written.keys).pop()).unwrap_or_default();
                let column = relation.column(name)?;
                self.change_column(table, name, recurses, |column| column.not_null = true)?;
                if written.conname.is_empty() {
                    return Ok(());
                }
                (vec![column], Rule::NotNull)
            }
            ConstrType::ConstrPrimary if !written.indexname.is_empty() => {
                let index = relation.unique_indexes.get(&written.indexname);
                let missing = || format!("index \"{}\" is not defined", written.indexname);
                (index.with_context(missing)?.clone(), Rule::PrimaryKey)
            }
            ConstrType::ConstrPrimary => (columns(&written.keys)?, Rule::PrimaryKey),
            ConstrType::ConstrForeign => {
                let columns = columns(&written.fk_attrs)?;
                let Ok(rule) = self.reference(written, &columns) else {
                    let (search_path, place) = (self.search_path.clone(), self.place.clone());
                    self.forward_keys.push(ForwardKey {
                        table,
                        columns,
                        written: written.clone(),
                        search_path,
                        place,
                    });
                    return Ok(());
                };
                (columns, rule)
            }
            ConstrType::ConstrCheck => {
                let names = inner(&written.raw_expr).map(mentioned_columns).unwrap_or_default();
                let columns: Vec<_> = names.iter().filter_map(|name| relation.find_column(name)).collect();
                let labels = if columns.len() == 1 { listed_labels(written) } else { Vec::new() };
                (columns, Rule::Check { labels, is_inherited: !written.is_no_inherit })
            }
            _ => return Ok(()),
        };
        self.store_constraint(table, written, Constraint { columns, rule }, recurses)
    }

    fn reference(&self, written: &protobuf::Constraint, columns: &[ColumnId]) -> Result<Rule> {
        let name = Name::of(written.pktable.as_ref());
        let id = self.relation(name)?;
        let target = match strings(&written.pk_attrs).as_slice() {
            [] => self.relations[id]
                .primary_key()
                .with_context(|| format!("{name} has no primary key"))?
                .to_vec(),
            names => self.relations[id].column_ids(names)?,
        };
        ensure!(target.len() == columns.len(), "its two sides differ in their number of columns");
        Ok(Rule::ForeignKey(id, target))
    }

    pub fn resolve_forward_keys(&mut self) -> Result<()> {
        for ForwardKey { table, columns, written, search_path, place } in
            std::mem::take(&mut self.forward_keys)
        {
            (self.search_path, self.place) = (search_path, place);
            let relation = &self.relations[table];
            if relation.is_dropped || columns.iter().any(|&column| relation.columns[column].is_dropped) {
                continue;
            }
            match self.reference(&written, &columns) {
                Ok(rule) => self.store_constraint(table, &written, Constraint { columns, rule }, true)?,
                Err(error) => self.warn(format_args!("a foreign key is left out: {error}")),
            }
        }
        Ok(())
    }

    fn store_constraint(
        &mut self,
        table: RelationId,
        written: &protobuf::Constraint,
        constraint: Constraint,
        recurses: bool,
    ) -> Result<()> {
        let relation = &self.relations[table];
        let columns = relation.column_names(&constraint.columns);
        let generated =
            |columns: &str, label| default_name(&relation.name, columns, label, &relation.constraints);
        let name = match (&constraint.rule, columns.as_slice()) {
            _ if !written.conname.is_empty() => written.conname.clone(),
            _ if !written.indexname.is_empty() => written.indexname.clone(),
            (Rule::PrimaryKey, _) => generated("", "pkey"),
            (Rule::ForeignKey(..), _) => generated(&columns.join("_"), "fkey"),
            (_, [only]) => generated(only, "check"),
            _ => generated("", "check"),
        };
        let members =
            if recurses && relation.hands_down(&constraint.rule) { self.family(table) } else { vec![table] };
        members
            .into_iter()
            .try_for_each(|member| self.put_constraint(member, &name, &columns, &constraint.rule))
    }

    fn put_constraint(
        &mut self,
        table: RelationId,
        name: &str,
        columns: &[String],
        rule: &Rule,
    ) -> Result<()> {
        let relation = &mut self.relations[table];
        let columns = relation.column_ids(columns)?;
        let limit = OverLimit(MAX_TABLE_CONSTRAINTS, "constraints on a table");
        ensure!(relation.constraints.len() < MAX_TABLE_CONSTRAINTS, limit);
        if *rule == Rule::PrimaryKey {
            relation.constraints.retain(|_, other| other.rule != Rule::PrimaryKey);
            columns.iter().for_each(|&column| relation.columns[column].not_null = true);
        }
        relation.constraints.insert(name.into(), Constraint { columns, rule: rule.clone() });
        if let &Rule::ForeignKey(target, _) = rule {
            self.relations[target].referrers.push(table);
        }
        Ok(())
    }

    /// Gives `table` those constraints of `source` that are `wanted`.
    pub fn copy_constraints(
        &mut self,
        source: RelationId,
        table: RelationId,
        wanted: impl Fn(&Relation, &Rule) -> bool,
    ) -> Result<()> {
        for (name, Constraint { columns, rule }) in self.relations[source].constraints.clone() {
            let (source, own) = (&self.relations[source], &self.relations[table]);
            if wanted(source, &rule) {
                let name = if rule == Rule::PrimaryKey {
                    default_name(&own.name, "", "pkey", &BTreeMap::<_, ()>::new())
                } else {
                    name
                };
                self.put_constraint(table, &name, &source.column_names(&columns), &rule)?;
            }
        }
        Ok(())
    }

    /// An unknown name is no fault: unique and exclusion constraints are not recorded.
    pub fn drop_constraint(&mut self, table: RelationId, name: &str, cascades: bool) -> Result<()> {
        let Some(dropped) = self.relations[table].constraints.remove(name) else { return Ok(()) };
        if self.relations[table].hands_down(&dropped.rule) {
            for member in self.family(table) {
                self.relations[member].constraints.remove(name);
            }
        }
        match dropped.rule {
            Rule::PrimaryKey if cascades => self.drop_keys_to(table, |columns| columns == dropped.columns),
            Rule::NotNull => {
                let column = self.relations[table].column_names(&dropped.columns).concat();
                self.change_column(table, &column, true, |column| column.not_null = false)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Drops the foreign keys that lead to `table`, if the columns that they lead to are `doomed`.
    pub fn drop_keys_to(&mut self, table: RelationId, doomed: impl Fn(&[ColumnId]) -> bool) {
        for referrer in self.relations[table].referrers.clone() {
            self.relations[referrer].constraints.retain(
                |_, key| !matches!(&key.rule, Rule::ForeignKey(to, columns) if *to == table && doomed(columns)),
            );
        }
    }

    pub fn rename_constraint(&mut self, table: RelationId, old: &str, new: &str) {
        for member in self.family(table) {
            let constraints = &mut self.relations[member].constraints;
            constraints.remove(old).map(|constraint| constraints.insert(new.into(), constraint));
        }
    }

    pub fn create_index(&mut self, index: &IndexStmt) {
        let Some(id) = self.find_relation(Name::of(index.relation.as_ref())).filter(|_| index.unique) else {
            return;
        };
        let relation = &mut self.relations[id];
        let column = |element: &NodeEnum| match element {
            NodeEnum::IndexElem(element) => relation.find_column(&element.name),
            _ => None,
        };
        if let Some(columns) = items(&index.index_params).map(column).collect::<Option<Vec<_>>>() {
            let generated = || {
                let columns = relation.column_names(&columns).join("_");
                default_name(&relation.name, &columns, "idx", &relation.constraints)
            };
            let name = if index.idxname.is_empty() { generated() } else { index.idxname.clone() };
            relation.unique_indexes.insert(name, columns);
        }
    }
}

/// The strings that a check allows, if it lists any.
pub fn listed_labels(check: &protobuf::Constraint) -> Vec<String> {
    let text = check.raw_expr.as_deref().and_then(expression_text);
    text.as_deref().and_then(check_labels).map(|(_, labels)| labels).unwrap_or_default()
}

/// The name that the server gives an unnamed constraint, by which a later migration may drop it.
pub fn default_name<T>(table: &str, columns: &str, label: &str, taken: &BTreeMap<String, T>) -> String {
    let name = |number: usize| {
        let label = if number == 0 { label.into() } else { format!("{label}{number}") };
        let room = MAX_NAME_BYTES - label.len() - 1 - usize::from(!columns.is_empty());
        // The longer part is cut first.
        let for_columns = columns.len().min((room / 2).max(room.saturating_sub(table.len())));
        let parts = [(table, room - for_columns), (columns, for_columns), (&label, label.len())];
        let parts = parts.map(|(part, bytes)| &part[..part.floor_char_boundary(bytes)]);
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_")
    };
    (0..=taken.len()).map(name).find(|name| !taken.contains_key(name)).unwrap_or_default()
}
