//! `CREATE TABLE` and `ALTER TABLE`.

use super::catalog::{Catalog, Column, ColumnId, Relation, RelationId};
use super::constraints::Rule;
use super::tree::{Name, inner, items, mentioned_columns};
use super::type_names::is_serial;
use super::types::Shape;
use anyhow::{Result, ensure};
use grasp_core::TableKind;
use pg_query::NodeEnum;
use pg_query::protobuf::{
    self, AlterTableCmd, AlterTableStmt, AlterTableType, ColumnDef, ConstrType, CreateStmt, DropBehavior,
    TableLikeClause,
};

// The bits of `LIKE ... INCLUDING`.
const LIKE_COMMENTS: u32 = 1 << 0;
const LIKE_CONSTRAINTS: u32 = 1 << 2;
const LIKE_INDEXES: u32 = 1 << 6;

impl Catalog {
    pub fn create_table(&mut self, statement: &CreateStmt, kind: TableKind) -> Result<()> {
        let name = Name::of(statement.relation.as_ref());
        if statement.if_not_exists && self.existing(name).is_some() {
            return Ok(());
        }
        // These are looked up first, since the new table may hide one of the same name.
        let mut sources = Vec::new();
        for element in items(&statement.inh_relations).chain(items(&statement.table_elts)) {
            let source = match element {
                NodeEnum::RangeVar(parent) => Some(parent),
                NodeEnum::TableLikeClause(like) => like.relation.as_ref(),
                _ => None,
            };
            let found = source.map(|source| self.relation(Name::of(Some(source)))).transpose();
            sources.push((element, self.tolerate(found)?.flatten()));
        }
        let id = self.add_relation(name, kind)?;
        if let Some(row_type) = &statement.of_typename
            && let Some(row_type) = self.tolerate(self.defined_type(Name::from_list(&row_type.names)))?
            && let Shape::Composite(columns) = &self.types[row_type].shape
        {
            columns.clone().into_iter().try_for_each(|column| self.merge_column(id, column))?;
        }
        for source in sources {
            match source {
                (NodeEnum::RangeVar(_), Some(parent)) => self.inherit(id, parent)?,
                (NodeEnum::TableLikeClause(like), Some(source)) => self.copy_like(id, source, like)?,
                (NodeEnum::ColumnDef(definition), _) => {
                    let column =
                        Column { is_inherited: statement.partbound.is_some(), ..self.new_column(definition) };
                    self.merge_column(id, column)?;
                }
                _ => {}
            }
        }
        if let Some(partitioning) = &statement.partspec {
            let names = items(&partitioning.part_params).flat_map(|part| match part {
                NodeEnum::PartitionElem(part) => {
                    inner(&part.expr).map_or(vec![&*part.name], mentioned_columns)
                }
                _ => Vec::new(),
            });
            let relation = &mut self.relations[id];
            relation.partition_key = Some(names.filter_map(|name| relation.find_column(name)).collect());
        }
        self.add_constraints(id, items(&statement.table_elts))
    }

    pub fn new_column(&self, definition: &ColumnDef) -> Column {
        let written = definition.type_name.as_ref();
        Column {
            name: definition.colname.clone(),
            data_type: written.map(|written| self.resolve_type(written)).unwrap_or_default(),
            not_null: written.is_some_and(is_serial),
            ..Column::default()
        }
    }

    fn add_constraints<'a>(
        &mut self,
        id: RelationId,
        elements: impl Iterator<Item = &'a NodeEnum>,
    ) -> Result<()> {
        let mut constraints: Vec<(&protobuf::Constraint, Option<&str>)> = Vec::new();
        for element in elements {
            match element {
                NodeEnum::Constraint(constraint) => constraints.push((constraint, None)),
                NodeEnum::ColumnDef(column) => {
                    constraints.extend(items(&column.constraints).filter_map(|it| match it {
                        NodeEnum::Constraint(constraint) => Some((&**constraint, Some(&*column.colname))),
                        _ => None,
                    }))
                }
                _ => {}
            }
        }
        // A foreign key may lead to the table's own primary key.
        constraints.sort_by_key(|(constraint, _)| constraint.contype() == ConstrType::ConstrForeign);
        for (constraint, owner) in constraints {
            let added = self.add_constraint(id, constraint, owner, true);
            self.tolerate(added)?;
        }
        Ok(())
    }

    fn copy_columns(
        &mut self,
        source: RelationId,
        id: RelationId,
        adapt: impl Fn(Column) -> Column,
    ) -> Result<()> {
        let columns: Vec<Column> =
            self.relations[source].live_columns().map(|(_, it)| adapt(it.clone())).collect();
        columns.into_iter().try_for_each(|column| self.merge_column(id, column))
    }

    fn copy_like(&mut self, id: RelationId, source: RelationId, like: &TableLikeClause) -> Result<()> {
        let includes = |bit| like.options & bit != 0;
        self.copy_columns(source, id, |column| Column {
            comment: column.comment.filter(|_| includes(LIKE_COMMENTS)),
            is_inherited: false,
            ..column
        })?;
        self.copy_constraints(source, id, |_, rule| match rule {
            Rule::PrimaryKey => includes(LIKE_INDEXES),
            Rule::Check { .. } => includes(LIKE_CONSTRAINTS),
            Rule::ForeignKey(..) | Rule::NotNull => false,
        })
    }

    fn inherit(&mut self, id: RelationId, parent: RelationId) -> Result<()> {
        ensure!(!self.family(id).contains(&parent), "a table cannot inherit from itself");
        self.relations[id].parents.push(parent);
        self.relations[parent].children.push(id);
        self.copy_columns(parent, id, |column| Column { comment: None, is_inherited: true, ..column })?;
        if self.relations[parent].partition_key.is_some() {
            self.relations[id].columns.iter_mut().for_each(|column| column.is_inherited = true);
        }
        self.copy_constraints(parent, id, Relation::hands_down)
    }

    fn disinherit(&mut self, id: RelationId, parent: RelationId) {
        self.relations[id].parents.retain(|&other| other != parent);
        self.relations[parent].children.retain(|&other| other != id);
    }

    pub fn alter_table(&mut self, statement: &AlterTableStmt) -> Result<()> {
        let name = Name::of(statement.relation.as_ref());
        if statement.missing_ok && self.find_relation(name).is_none() {
            return Ok(());
        }
        let recurses = statement.relation.as_ref().is_some_and(|relation| relation.inh);
        let mut commands: Vec<&AlterTableCmd> =
            items(&statement.cmds)
                .filter_map(|command| {
                    if let NodeEnum::AlterTableCmd(command) = command { Some(&**command) } else { None }
                })
                .collect();
        // The server drops first and adds constraints last, whatever the order written.
        commands.sort_by_key(|command| match command.subtype() {
            AlterTableType::AtDropColumn | AlterTableType::AtDropConstraint => 0,
            AlterTableType::AtAddConstraint => 2,
            _ => 1,
        });
        commands.into_iter().try_for_each(|command| self.alter(name, command, recurses))
    }

    fn alter(&mut self, name: Name, command: &AlterTableCmd, recurses: bool) -> Result<()> {
        use AlterTableType::*;
        // `ALTER TABLE` also sets the owner of sequences and indexes, so only some commands need a table.
        let table = self.relation(name);
        let cascades = command.behavior() == DropBehavior::DropCascade;
        match (command.subtype(), inner(&command.def)) {
            (AtAddColumn, Some(element @ NodeEnum::ColumnDef(definition))) => {
                let (table, column) = (table?, self.new_column(definition));
                if self.relations[table].find_column(&column.name).is_some() {
                    ensure!(command.missing_ok, "{name} already has a column \"{}\"", column.name);
                    return Ok(());
                }
                for member in self.family(table) {
                    self.merge_column(member, Column { is_inherited: member != table, ..column.clone() })?;
                }
                self.add_constraints(table, [element].into_iter())?;
            }
            (AtDropColumn, _) => {
                let table = table?;
                if !command.missing_ok {
                    self.relations[table].column(&command.name)?;
                }
                for member in if recurses { self.family(table) } else { vec![table] } {
                    let relation = &self.relations[member];
                    let goes = |&column: &ColumnId| member == table || relation.columns[column].is_inherited;
                    if let Some(column) = relation.find_column(&command.name).filter(goes) {
                        self.drop_column(member, column, cascades);
                    }
                }
            }
            (AtAlterColumnType, Some(NodeEnum::ColumnDef(definition))) => {
                let (table, data_type) = (table?, self.new_column(definition).data_type);
                self.family(table).into_iter().for_each(|member| self.note_use(&data_type, member));
                self.change_column(table, &command.name, true, |column| {
                    column.data_type = data_type.clone()
                })?;
            }
            (change @ (AtSetNotNull | AtDropNotNull), _) => {
                self.change_column(table?, &command.name, recurses, |column| {
                    column.not_null = change == AtSetNotNull
                })?;
            }
            (AtAddConstraint, Some(NodeEnum::Constraint(constraint))) => {
                self.add_constraint(table?, constraint, None, recurses)?;
            }
            (AtDropConstraint, _) => self.drop_constraint(table?, &command.name, cascades)?,
            (AtAddInherit, Some(NodeEnum::RangeVar(parent))) => {
                self.inherit(table?, self.relation(Name::of(Some(parent)))?)?;
            }
            (AtDropInherit, Some(NodeEnum::RangeVar(parent))) => {
                self.disinherit(table?, self.relation(Name::of(Some(parent)))?);
            }
            (AtAttachPartition, Some(NodeEnum::PartitionCmd(partition))) => {
                self.inherit(self.relation(Name::of(partition.name.as_ref()))?, table?)?;
            }
            (AtDetachPartition, Some(NodeEnum::PartitionCmd(partition))) => {
                self.disinherit(self.relation(Name::of(partition.name.as_ref()))?, table?);
            }
            _ => {}
        }
        Ok(())
    }

    pub fn change_column(
        &mut self,
        table: RelationId,
        name: &str,
        recurses: bool,
        change: impl Fn(&mut Column),
    ) -> Result<()> {
        for member in if recurses { self.family(table) } else { vec![table] } {
            let column = self.relations[member].column(name)?;
            change(&mut self.relations[member].columns[column]);
        }
        Ok(())
    }

    pub fn rename_column(&mut self, table: RelationId, old: &str, new: &str) -> Result<()> {
        let relation = &mut self.relations[table];
        ensure!(relation.find_column(new).is_none(), "\"{}\" already has a column \"{new}\"", relation.name);
        relation
            .readers
            .values_mut()
            .flatten()
            .filter(|name| *name == old)
            .for_each(|name| *name = new.into());
        self.change_column(table, old, true, |column| column.name = new.into())
    }

    pub fn drop_column(&mut self, table: RelationId, column: ColumnId, cascades: bool) {
        let relation = &mut self.relations[table];
        relation.columns[column].is_dropped = true;
        relation.constraints.retain(|_, constraint| !constraint.columns.contains(&column));
        if cascades {
            let name = &relation.columns[column].name;
            let readers = relation.readers.iter().filter(|(_, mentioned)| mentioned.contains(name));
            for view in readers.map(|(&view, _)| view).collect::<Vec<_>>() {
                self.drop_relation(view, true);
            }
            self.drop_keys_to(table, |columns| columns.contains(&column));
        }
    }
}
