//! Enums, domains and composite types, and what they mean for a column.

use super::catalog::{Catalog, Column, RelationId, TypeId};
use super::constraints::{default_name, listed_labels};
use super::tree::{Name, inner, items, strings};
use super::type_names::{modifiers, spell};
use anyhow::{Context, Result, bail, ensure};
use grasp_core::catalog::restrict_labels;
use grasp_core::quote;
use pg_query::NodeEnum;
use pg_query::protobuf::{AlterDomainStmt, AlterEnumStmt, ConstrType, CreateDomainStmt, TypeName};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Type {
    pub element: Element,
    pub is_array: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Element {
    /// The result of an expression that only a server could type.
    #[default]
    Unknown,
    Spelled(String),
    Defined(TypeId),
}

pub struct TypeDefinition {
    pub schema: String,
    pub name: String,
    pub shape: Shape,
    /// Relations that have had a column of this type.
    users: Vec<RelationId>,
}

pub enum Shape {
    Enum(Vec<String>),
    /// The base type, and the labels that each check lists.
    Domain(Type, BTreeMap<String, Vec<String>>),
    Composite(Vec<Column>),
    Range,
}

impl Type {
    pub fn spelled(name: &str) -> Self {
        Self { element: Element::Spelled(name.into()), is_array: false }
    }
}

impl Catalog {
    pub fn resolve_type(&self, written: &TypeName) -> Type {
        let mut name = Name::from_list(&written.names);
        let mut is_array = !written.array_bounds.is_empty();
        // Some tools write `_text` for `text[]`.
        if let (None, Some(element)) = (self.find_type(name), name.name.strip_prefix('_')) {
            (name.name, is_array) = (element, true);
        }
        let spelled = || Element::Spelled(spell(name, &modifiers(written), self.postgis_schema.as_deref()));
        Type { element: self.find_type(name).map_or_else(spelled, Element::Defined), is_array }
    }

    pub fn defined_type(&self, name: Name) -> Result<TypeId> {
        self.find_type(name).with_context(|| format!("type {name} is not defined"))
    }

    pub fn note_use(&mut self, data_type: &Type, relation: RelationId) {
        if let Element::Defined(id) = data_type.element {
            self.types[id].users.push(relation);
        }
    }

    pub fn add_type(&mut self, name: Name, shape: Shape) -> Result<TypeId> {
        let (id, schema) = (self.types.len(), self.home(name));
        let types = &mut self.namespace(&schema).types;
        ensure!(
            !types.contains_key(name.name),
            "type {name} is already defined; the first definition stands"
        );
        types.insert(name.name.into(), id);
        self.types.push(TypeDefinition { schema, name: name.name.into(), shape, users: Vec::new() });
        Ok(id)
    }

    pub fn move_type(&mut self, id: TypeId, schema: String, name: String) {
        self.unlist_type(id);
        self.namespace(&schema).types.insert(name.clone(), id);
        (self.types[id].schema, self.types[id].name) = (schema, name);
    }

    pub fn drop_type(&mut self, id: TypeId, cascades: bool) {
        self.unlist_type(id);
        for user in std::mem::take(&mut self.types[id].users).into_iter().filter(|_| cascades) {
            let columns = self.relations[user].live_columns();
            let typed = columns.filter(|(_, column)| column.data_type.element == Element::Defined(id));
            for column in typed.map(|(column, _)| column).collect::<Vec<_>>() {
                self.drop_column(user, column, true);
            }
        }
    }

    fn unlist_type(&mut self, id: TypeId) {
        let TypeDefinition { schema, name, .. } = &self.types[id];
        self.schemas.get_mut(schema).map(|schema| schema.types.remove(name));
    }

    pub fn alter_enum(&mut self, statement: &AlterEnumStmt) -> Result<()> {
        let name = Name::from_list(&statement.type_name);
        let id = self.defined_type(name)?;
        let Shape::Enum(labels) = &mut self.types[id].shape else { bail!("{name} is not an enum") };
        let position = |label: &str| labels.iter().position(|known| known == label);
        if position(&statement.new_val).is_some() {
            return Ok(());
        }
        if let Some(renamed) = position(&statement.old_val).filter(|_| !statement.old_val.is_empty()) {
            labels[renamed] = statement.new_val.clone();
        } else {
            let beside =
                position(&statement.new_val_neighbor).filter(|_| !statement.new_val_neighbor.is_empty());
            let place =
                beside.map_or(labels.len(), |beside| beside + usize::from(statement.new_val_is_after));
            labels.insert(place, statement.new_val.clone());
        }
        Ok(())
    }

    pub fn create_enum(&mut self, name: Name, labels: &[pg_query::Node]) -> Result<()> {
        self.add_type(name, Shape::Enum(strings(labels).into_iter().map(String::from).collect())).map(drop)
    }

    pub fn create_domain(&mut self, statement: &CreateDomainStmt) -> Result<()> {
        let base = statement.type_name.as_ref().map(|base| self.resolve_type(base)).unwrap_or_default();
        let id =
            self.add_type(Name::from_list(&statement.domainname), Shape::Domain(base, BTreeMap::new()))?;
        items(&statement.constraints).for_each(|constraint| self.add_domain_check(id, constraint));
        Ok(())
    }

    pub fn alter_domain(&mut self, statement: &AlterDomainStmt) -> Result<()> {
        let id = self.defined_type(Name::from_list(&statement.type_name))?;
        match (statement.subtype.as_str(), inner(&statement.def), &mut self.types[id].shape) {
            ("C", Some(constraint), _) => self.add_domain_check(id, constraint),
            ("X", _, Shape::Domain(_, checks)) => _ = checks.remove(&statement.name),
            _ => {}
        }
        Ok(())
    }

    fn add_domain_check(&mut self, id: TypeId, constraint: &NodeEnum) {
        if let NodeEnum::Constraint(check) = constraint
            && check.contype() == ConstrType::ConstrCheck
            && let TypeDefinition { name, shape: Shape::Domain(_, checks), .. } = &mut self.types[id]
        {
            let name = match check.conname.as_str() {
                "" => default_name(name, "", "check", checks),
                given => given.into(),
            };
            checks.insert(name, listed_labels(check));
        }
    }

    /// The column with the type, base type and labels that the catalog queries would give it.
    pub fn describe_column(&self, column: &Column) -> grasp_core::Column {
        let mut described = grasp_core::Column {
            name: column.name.clone(),
            type_name: self.type_name(&column.data_type),
            not_null: column.not_null,
            comment: column.comment.clone(),
            ..Default::default()
        };
        let (mut base, mut lists) = (column.data_type.clone(), Vec::new());
        while let Element::Defined(id) = base.element {
            match &self.types[id].shape {
                Shape::Domain(under, checks) => {
                    lists.extend(checks.values().rev().filter(|labels| !labels.is_empty()));
                    base = Type { is_array: base.is_array || under.is_array, ..under.clone() };
                }
                Shape::Enum(labels) => {
                    lists.push(labels);
                    base.element = Element::Spelled("text".into());
                }
                Shape::Composite(_) | Shape::Range => break,
            }
        }
        lists.into_iter().rev().for_each(|labels| restrict_labels(&mut described, labels.clone()));
        described.base_type = (base != column.data_type).then(|| self.type_name(&base));
        described
    }

    fn type_name(&self, data_type: &Type) -> String {
        let element = match &data_type.element {
            Element::Unknown => return "unknown".into(),
            Element::Spelled(name) => name.clone(),
            &Element::Defined(id) => {
                let TypeDefinition { schema, name, .. } = &self.types[id];
                format!("{}.{}", quote::identifier(schema), quote::identifier(name))
            }
        };
        if data_type.is_array { element + "[]" } else { element }
    }
}
