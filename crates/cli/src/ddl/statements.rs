//! Applies one parsed statement to the catalog. Most kinds change nothing that grasp uses.

use super::catalog::{Catalog, Column};
use super::query::result_columns;
use super::tree::{Name, constant, inner, items, mentioned_columns, object_name, option};
use super::type_names::spell;
use super::types::{Shape, Type};
use anyhow::Result;
use grasp_core::TableKind;
use pg_query::protobuf::{
    CommentStmt, CreateSchemaStmt, DropBehavior, DropStmt, FuncCall, IntoClause, ObjectType, RenameStmt,
    SelectStmt, VariableSetKind, VariableSetStmt,
};
use pg_query::{Node, NodeEnum, NodeRef};

fn is_relation(kind: ObjectType) -> bool {
    use self::ObjectType::*;
    matches!(kind, ObjectTable | ObjectView | ObjectMatview | ObjectForeignTable)
}

fn is_type(kind: ObjectType) -> bool {
    matches!(kind, ObjectType::ObjectType | ObjectType::ObjectDomain)
}

impl Catalog {
    /// `data` is what follows `COPY ... FROM stdin`.
    pub fn apply(&mut self, statement: &NodeEnum, data: &str) -> Result<()> {
        match statement {
            NodeEnum::CreateStmt(it) => self.create_table(it, TableKind::Table)?,
            NodeEnum::CreateForeignTableStmt(it) => {
                it.base_stmt
                    .iter()
                    .try_for_each(|table| self.create_table(table, TableKind::ForeignTable))?;
            }
            NodeEnum::AlterTableStmt(it) if is_relation(it.objtype()) => self.alter_table(it)?,
            NodeEnum::IndexStmt(it) => self.create_index(it),
            NodeEnum::ViewStmt(it) => {
                let into =
                    IntoClause { rel: it.view.clone(), col_names: it.aliases.clone(), ..Default::default() };
                self.create_from_query(&into, inner(&it.query), TableKind::View, it.replace)?;
            }
            NodeEnum::CreateTableAsStmt(it) => {
                let is_view = it.objtype() == ObjectType::ObjectMatview;
                let kind = if is_view { TableKind::MaterializedView } else { TableKind::Table };
                if let Some(into) = &it.into
                    && !(it.if_not_exists && self.existing(Name::of(into.rel.as_ref())).is_some())
                {
                    self.create_from_query(into, inner(&it.query), kind, false)?;
                }
            }
            NodeEnum::SelectStmt(it) => match &it.into_clause {
                Some(into) => self.create_from_query(into, Some(statement), TableKind::Table, false)?,
                None => calls(it).try_for_each(|call| self.call(call))?,
            },
            NodeEnum::CreateEnumStmt(it) => self.create_enum(Name::from_list(&it.type_name), &it.vals)?,
            NodeEnum::AlterEnumStmt(it) => self.alter_enum(it)?,
            NodeEnum::CreateDomainStmt(it) => self.create_domain(it)?,
            NodeEnum::AlterDomainStmt(it) => self.alter_domain(it)?,
            NodeEnum::CreateRangeStmt(it) => {
                _ = self.add_type(Name::from_list(&it.type_name), Shape::Range)?
            }
            NodeEnum::CompositeTypeStmt(it) => {
                let columns = items(&it.coldeflist).filter_map(|column| match column {
                    NodeEnum::ColumnDef(column) => Some(self.new_column(column)),
                    _ => None,
                });
                self.add_type(Name::of(it.typevar.as_ref()), Shape::Composite(columns.collect()))?;
            }
            NodeEnum::CreateSchemaStmt(it) => self.create_schema(it)?,
            NodeEnum::CreateExtensionStmt(it) if it.extname == "postgis" => {
                let home = self.home(Name { schema: option(&it.options, "schema"), name: "" });
                self.postgis_schema.get_or_insert(home);
            }
            NodeEnum::VariableSetStmt(it) => self.set(it),
            NodeEnum::CommentStmt(it) => self.comment(it)?,
            NodeEnum::RenameStmt(it) => self.rename(it)?,
            NodeEnum::AlterObjectSchemaStmt(it) => {
                let schema = it.newschema.clone();
                if is_type(it.object_type()) {
                    let id = self.defined_type(Name::from_parts(&object_name(inner(&it.object))))?;
                    self.move_type(id, schema, self.types[id].name.clone());
                } else if let Some(id) = self.find_relation(Name::of(it.relation.as_ref())) {
                    self.move_relation(id, schema, self.relations[id].name.clone())?;
                }
            }
            NodeEnum::DropStmt(it) => self.drop_objects(it),
            NodeEnum::DoStmt(it) => self.run_block(it)?,
            _ => self.change_rows(statement, data),
        }
        Ok(())
    }

    fn create_from_query(
        &mut self,
        into: &IntoClause,
        query: Option<&NodeEnum>,
        kind: TableKind,
        replaces: bool,
    ) -> Result<()> {
        let Some(query @ NodeEnum::SelectStmt(select)) = query else { return Ok(()) };
        let name = Name::of(into.rel.as_ref());
        let (columns, is_whole) = result_columns(self, select, &into.col_names)?;
        let sources = query.nodes().into_iter().filter_map(|(node, ..)| match node {
            NodeRef::RangeVar(source) if kind != TableKind::Table => {
                self.find_relation(Name::of(Some(source)))
            }
            _ => None,
        });
        let sources: Vec<_> = sources.collect();
        let id = match self.existing(name) {
            Some(id) if replaces => id,
            _ => self.add_relation(name, kind)?,
        };
        for old in std::mem::replace(&mut self.relations[id].sources, sources.clone()) {
            self.relations[old].readers.remove(&id);
        }
        let mentioned = mentioned_columns(query);
        let is_read = |name: &&String| ["*", name].iter().any(|name| mentioned.binary_search(name).is_ok());
        for source in sources {
            let source = &mut self.relations[source];
            let read =
                source.live_columns().map(|(_, column)| &column.name).filter(is_read).cloned().collect();
            source.readers.insert(id, read);
        }
        if !is_whole {
            self.warn(format_args!("{name} lacks the columns that a star takes from outside these files"));
        }
        columns.into_iter().try_for_each(|column| self.merge_column(id, column))
    }

    fn create_schema(&mut self, statement: &CreateSchemaStmt) -> Result<()> {
        let owner = statement.authrole.as_ref().filter(|_| statement.schemaname.is_empty());
        self.search_path.insert(0, owner.map_or(&statement.schemaname, |role| &role.rolename).clone());
        let created = items(&statement.schema_elts).try_for_each(|element| self.apply(element, ""));
        self.search_path.remove(0);
        created
    }

    fn set(&mut self, statement: &VariableSetStmt) {
        match (statement.kind(), statement.name.as_str()) {
            (VariableSetKind::VarSetValue, "search_path") => self.search_path = constants(&statement.args),
            (_, "search_path") | (VariableSetKind::VarResetAll, _) => self.reset_search_path(),
            _ => {}
        }
    }

    /// The functions that dumps and shp2pgsql call in place of DDL.
    fn call(&mut self, call: &FuncCall) -> Result<()> {
        let arguments = constants(&call.args);
        let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
        match (Name::from_list(&call.funcname).name, arguments.as_slice()) {
            ("set_config", ["search_path", path, _]) => {
                let unquoted =
                    |schema: &str| match schema.strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
                        Some(quoted) => quoted.replace("\"\"", "\""),
                        None => schema.to_ascii_lowercase(),
                    };
                self.search_path = path.split(',').map(str::trim).map(unquoted).collect();
            }
            (
                "addgeometrycolumn",
                [table @ .., column, srid, shape, axes @ ("2" | "3" | "4")]
                | [table @ .., column, srid, shape, axes @ ("2" | "3" | "4"), "true" | "false"],
            ) => {
                let table = Name::from_parts(table);
                let table =
                    self.relation(Name { schema: table.schema.filter(|it| !it.is_empty()), ..table })?;
                let suffix = match *axes {
                    "3" if !shape.ends_with(['M', 'm']) => "Z",
                    "4" => "ZM",
                    _ => "",
                };
                let modifiers = [format!("{shape}{suffix}"), srid.to_string()];
                let spelled =
                    spell(Name::from_parts(&["geometry"]), &modifiers, self.postgis_schema.as_deref());
                let data_type = Type::spelled(&spelled);
                self.merge_column(
                    table,
                    Column { name: column.to_string(), data_type, ..Column::default() },
                )?;
            }
            _ => {}
        }
        Ok(())
    }

    fn comment(&mut self, statement: &CommentStmt) -> Result<()> {
        let comment = Some(statement.comment.clone()).filter(|comment| !comment.is_empty());
        match (statement.objtype(), object_name(inner(&statement.object)).as_slice()) {
            (ObjectType::ObjectColumn, [table @ .., column])
                if self.find_type(Name::from_parts(table)).is_none() =>
            {
                let table = self.relation(Name::from_parts(table))?;
                self.change_column(table, column, false, |column| column.comment = comment.clone())?;
            }
            (kind, name) if is_relation(kind) => {
                let id = self.relation(Name::from_parts(name))?;
                self.relations[id].comment = comment;
            }
            _ => {}
        }
        Ok(())
    }

    fn rename(&mut self, statement: &RenameStmt) -> Result<()> {
        let (name, old, new) =
            (Name::of(statement.relation.as_ref()), &statement.subname, &statement.newname);
        let relation = self.relation(name);
        // `ALTER TABLE` renames sequences too, and those are not recorded.
        if relation.is_err() && (statement.missing_ok || name.name.ends_with("_seq")) {
            return Ok(());
        }
        match statement.rename_type() {
            ObjectType::ObjectColumn => self.rename_column(relation?, old, new)?,
            ObjectType::ObjectTabconstraint => self.rename_constraint(relation?, old, new),
            ObjectType::ObjectSchema => {
                let members = self.schemas.remove(old).unwrap_or_default();
                for (name, id) in members.relations {
                    self.move_relation(id, new.clone(), name)?;
                }
                members.types.into_iter().for_each(|(name, id)| self.move_type(id, new.clone(), name));
            }
            kind if is_relation(kind) => {
                let id = relation?;
                self.move_relation(id, self.relations[id].schema.clone(), new.clone())?;
            }
            kind if is_type(kind) => {
                let id = self.defined_type(Name::from_parts(&object_name(inner(&statement.object))))?;
                self.move_type(id, self.types[id].schema.clone(), new.clone());
            }
            _ => {}
        }
        Ok(())
    }

    /// Scripts often begin by dropping what is not there yet, so that is no fault.
    fn drop_objects(&mut self, statement: &DropStmt) {
        let (kind, cascades) = (statement.remove_type(), statement.behavior() == DropBehavior::DropCascade);
        for object in items(&statement.objects) {
            let name = Name::from_parts(&object_name(Some(object)));
            if is_relation(kind) {
                self.find_relation(name).into_iter().for_each(|id| self.drop_relation(id, cascades));
            } else if is_type(kind) {
                self.find_type(name).into_iter().for_each(|id| self.drop_type(id, cascades));
            } else if kind == ObjectType::ObjectSchema && cascades {
                let members = self.schemas.remove(name.name).unwrap_or_default();
                members.relations.into_values().for_each(|id| self.drop_relation(id, true));
                members.types.into_values().for_each(|id| self.drop_type(id, true));
            }
        }
    }
}

fn constants(list: &[Node]) -> Vec<String> {
    items(list).filter_map(|item| constant(item)?).collect()
}

fn calls(select: &SelectStmt) -> impl Iterator<Item = &FuncCall> {
    items(&select.target_list).filter_map(|target| match target {
        NodeEnum::ResTarget(target) => match inner(&target.val)? {
            NodeEnum::FuncCall(call) => Some(&**call),
            _ => None,
        },
        _ => None,
    })
}
