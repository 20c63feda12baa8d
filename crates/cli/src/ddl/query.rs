//! The columns that a query returns: their names exactly, and their types where these are plain.

use super::catalog::{Catalog, Column, MAX_TABLE_COLUMNS, OverLimit};
use super::expressions::{expression_name, expression_type, wider_number};
use super::tree::{Name, inner, items, last_field, strings};
use super::types::Type;
use anyhow::{Result, ensure};
use pg_query::protobuf::{Alias, ColumnRef, JoinExpr, RangeFunction, SelectStmt};
use pg_query::{Node, NodeEnum};
use std::cell::Cell;

/// Of all the tables and subqueries in one query, which bounds the work that it takes.
const MAX_SOURCES: usize = 2000;

/// The names that an expression can use.
pub struct Scope<'a> {
    pub catalog: &'a Catalog,
    outer: Option<&'a Scope<'a>>,
    /// Set when a star stands for columns that are not known.
    lost_columns: &'a Cell<bool>,
    source_count: &'a Cell<usize>,
    common_tables: Vec<(String, Vec<Column>)>,
    sources: Vec<(String, Vec<Column>)>,
}

/// The columns, and whether they are all there.
pub fn result_columns(
    catalog: &Catalog,
    query: &SelectStmt,
    aliases: &[Node],
) -> Result<(Vec<Column>, bool)> {
    let (lost_columns, source_count) = (Cell::new(false), Cell::new(0));
    let scope = Scope {
        catalog,
        outer: None,
        lost_columns: &lost_columns,
        source_count: &source_count,
        common_tables: Vec::new(),
        sources: Vec::new(),
    };
    let columns = renamed(scope.select(query), aliases);
    ensure!(source_count.get() <= MAX_SOURCES, OverLimit(MAX_SOURCES, "tables in a query"));
    ensure!(columns.len() <= MAX_TABLE_COLUMNS, OverLimit(MAX_TABLE_COLUMNS, "columns in a query"));
    Ok((columns, !lost_columns.get()))
}

fn column(name: &str, data_type: Type) -> Column {
    Column { name: name.into(), data_type, ..Column::default() }
}

fn renamed(mut columns: Vec<Column>, aliases: &[Node]) -> Vec<Column> {
    for (position, alias) in strings(aliases).into_iter().enumerate() {
        match columns.get_mut(position) {
            Some(column) => column.name = alias.into(),
            None => columns.push(column(alias, Type::default())),
        }
    }
    columns
}

/// Stars can double a list at each level. One column too many is enough to have it refused.
fn bounded(columns: impl Iterator<Item = Column>) -> Vec<Column> {
    columns.take(MAX_TABLE_COLUMNS + 1).collect()
}

impl Scope<'_> {
    pub fn subquery(&self, query: &Option<Box<Node>>) -> Vec<Column> {
        if let Some(NodeEnum::SelectStmt(query)) = inner(query) { self.select(query) } else { Vec::new() }
    }

    pub fn column_type(&self, reference: &ColumnRef) -> Type {
        let Name { schema: source, name } = Name::from_list(&reference.fields);
        let sources = self.chain().flat_map(|scope| &scope.sources);
        let mut columns =
            sources.filter(|(alias, _)| source.is_none_or(|it| it == alias)).flat_map(|it| &it.1);
        columns.find(|column| column.name == name).map(|column| column.data_type.clone()).unwrap_or_default()
    }

    fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |scope| scope.outer)
    }

    fn select(&self, query: &SelectStmt) -> Vec<Column> {
        let mut scope = Scope { outer: Some(self), common_tables: Vec::new(), sources: Vec::new(), ..*self };
        for common in query.with_clause.iter().flat_map(|with| items(&with.ctes)) {
            if let NodeEnum::CommonTableExpr(common) = common {
                let columns = renamed(scope.subquery(&common.ctequery), &common.aliascolnames);
                scope.common_tables.push((common.ctename.clone(), columns));
            }
        }
        if let Some(first) = &query.larg {
            return scope.select(first);
        }
        if let Some(NodeEnum::List(row)) = items(&query.values_lists).next() {
            let numbered = items(&row.items).zip(1..);
            return bounded(
                numbered.map(|(value, n)| column(&format!("column{n}"), expression_type(&scope, value))),
            );
        }
        let everything: Vec<_> =
            items(&query.from_clause).flat_map(|source| scope.add_source(source)).collect();
        bounded(items(&query.target_list).flat_map(|target| scope.target(target, &everything)))
    }

    fn target(&self, target: &NodeEnum, everything: &[Column]) -> Vec<Column> {
        let NodeEnum::ResTarget(target) = target else { return Vec::new() };
        let starred = match inner(&target.val) {
            Some(NodeEnum::ColumnRef(star)) if last_field(star).is_none() => match strings(&star.fields)
                .last()
            {
                Some(source) => self.sources.iter().find(|it| it.0 == *source).map_or(&[][..], |it| &it.1),
                None if self.sources.iter().any(|it| it.1.is_empty()) => {
                    self.lost_columns.set(true);
                    everything
                }
                None => everything,
            },
            Some(NodeEnum::AIndirection(it))
                if matches!(items(&it.indirection).last(), Some(NodeEnum::AStar(_))) =>
            {
                &[]
            }
            Some(value) => {
                let name = if target.name.is_empty() { expression_name(value) } else { target.name.clone() };
                return vec![column(&name, expression_type(self, value))];
            }
            None => &[],
        };
        self.lost_columns.set(self.lost_columns.get() || starred.is_empty());
        starred.to_vec()
    }

    /// Returns the columns that a bare star takes from it.
    fn add_source(&mut self, source: &NodeEnum) -> Vec<Column> {
        self.source_count.update(|count| count + 1);
        let (name, alias, columns) = match source {
            _ if self.source_count.get() > MAX_SOURCES => return Vec::new(),
            NodeEnum::RangeVar(relation) => {
                (relation.relname.clone(), &relation.alias, self.relation(Name::of(Some(relation))))
            }
            NodeEnum::RangeSubselect(query) => (String::new(), &query.alias, self.subquery(&query.subquery)),
            NodeEnum::RangeFunction(call) => {
                let (name, columns) = self.function(call);
                (name, &call.alias, columns)
            }
            NodeEnum::RangeTableFunc(xml) => ("xmltable".into(), &xml.alias, self.declared(&xml.columns)),
            NodeEnum::JsonTable(json) => ("json_table".into(), &json.alias, self.declared(&json.columns)),
            NodeEnum::RangeTableSample(sample) => return self.add_optional(&sample.relation),
            NodeEnum::JoinExpr(join) if join.alias.is_none() => return self.join(join),
            NodeEnum::JoinExpr(join) => (String::new(), &join.alias, self.join(join)),
            _ => return Vec::new(),
        };
        let (name, columns) = match alias {
            Some(Alias { aliasname, colnames }) => (aliasname.clone(), renamed(columns, colnames)),
            None => (name, columns),
        };
        self.sources.push((name, columns.clone()));
        columns
    }

    fn add_optional(&mut self, source: &Option<Box<Node>>) -> Vec<Column> {
        inner(source).map(|source| self.add_source(source)).unwrap_or_default()
    }

    fn relation(&self, name: Name) -> Vec<Column> {
        let mut common_tables = self.chain().flat_map(|scope| &scope.common_tables);
        if let Some((_, columns)) = common_tables.find(|it| name.schema.is_none() && it.0 == name.name) {
            return columns.clone();
        }
        let relation = self.catalog.find_relation(name).map(|id| &self.catalog.relations[id]);
        let columns = relation.into_iter().flat_map(|relation| relation.live_columns());
        columns.map(|(_, it)| column(&it.name, it.data_type.clone())).collect()
    }

    /// The columns that the two sides share come first, once.
    fn join(&mut self, join: &JoinExpr) -> Vec<Column> {
        let (left, right) = (self.add_optional(&join.larg), self.add_optional(&join.rarg));
        let shared: Vec<&str> = match join.is_natural {
            true => left
                .iter()
                .map(|it| &*it.name)
                .filter(|name| right.iter().any(|it| it.name == *name))
                .collect(),
            false => strings(&join.using_clause),
        };
        let merged = shared.iter().filter_map(|name| {
            let [left, right] = [&left, &right].map(|side| side.iter().find(|it| it.name == *name));
            let (own, other) = (&left.or(right)?.data_type, &right.or(left)?.data_type);
            Some(column(
                name,
                wider_number(own, other).filter(|_| own != other).unwrap_or_else(|| own.clone()),
            ))
        });
        let rest = left.iter().chain(&right).filter(|it| !shared.contains(&&*it.name));
        bounded(merged.chain(rest.cloned()))
    }

    fn function(&self, source: &RangeFunction) -> (String, Vec<Column>) {
        let call = match items(&source.functions).next() {
            Some(NodeEnum::List(parts)) => items(&parts.items).next(),
            _ => None,
        };
        let name = source.alias.as_ref().map(|it| it.aliasname.clone()).or(call.map(expression_name));
        let name = name.unwrap_or_default();
        let mut columns = self.declared(&source.coldeflist);
        // A function of unknown type may return a row of any columns.
        let data_type = call.map(|call| expression_type(self, call)).unwrap_or_default();
        if columns.is_empty() && data_type != Type::default() {
            columns.push(column(&name, data_type));
            columns.extend(source.ordinality.then(|| column("ordinality", Type::spelled("bigint"))));
        }
        (name, columns)
    }

    fn declared(&self, definitions: &[Node]) -> Vec<Column> {
        let typed = |name: &str, written: &Option<_>| {
            let data_type = written.as_ref().map(|written| self.catalog.resolve_type(written));
            vec![column(name, data_type.unwrap_or_else(|| Type::spelled("integer")))]
        };
        bounded(items(definitions).flat_map(|definition| match definition {
            NodeEnum::ColumnDef(it) => typed(&it.colname, &it.type_name),
            NodeEnum::RangeTableFuncCol(it) => typed(&it.colname, &it.type_name),
            NodeEnum::JsonTableColumn(it) if it.columns.is_empty() => typed(&it.name, &it.type_name),
            NodeEnum::JsonTableColumn(nested) => self.declared(&nested.columns),
            _ => Vec::new(),
        }))
    }
}
