//! Which entries the current role may see, and which objects it may write about.

use super::binding::{Bound, Object, has_rows};
use super::storage::Name;
use crate::error::SqlError;
use crate::pg::{names, text};
use crate::settings;
use grasp_core::catalog::Patterns;
use pgrx::PgSqlErrorCode::*;
use pgrx::pg_sys::{self, Datum, FunctionCallInfo, Oid};

pub struct Role {
    name: String,
    /// A superuser or the database's owner, who can read the storage in any case.
    is_in_charge: bool,
    excluded: Patterns,
}

impl Role {
    pub fn current() -> Self {
        settings::check_policy_stands();
        let owners = pg_sys::ROLE_PG_DATABASE_OWNER.into();
        Self {
            name: names::of_current_role(),
            is_in_charge: unsafe { pg_sys::has_privs_of_role(pg_sys::GetUserId(), owners) },
            // Somebody must be able to list and remove the entries on an excluded table.
            excluded: if unsafe { pg_sys::superuser() } { Patterns::default() } else { settings::exclude() },
        }
    }

    /// An object that is gone has no privileges left to consult, so few may see its entries.
    pub fn sees(&self, bound: &Bound) -> bool {
        let is_readable = |Object { name, relation, exists, .. }: &Object| {
            relation.is_none_or(|id| self.may_read(id.into(), name.column.as_deref().filter(|_| *exists)))
        };
        let sees_dangling = self.is_in_charge || bound.entry.added_by == self.name;
        (sees_dangling || !bound.is_dangling()) && bound.objects.iter().all(is_readable)
    }

    /// The name to store for an object, if the role may write about it.
    pub fn name_for(&self, relation: Oid, column: Option<&str>) -> Result<Name, SqlError> {
        let Some(((schema, table), class)) = names::of_relation(relation).zip(names::class(relation)) else {
            let message = format!("relation with OID {} does not exist", relation.to_u32());
            return Err(SqlError::new(ERRCODE_UNDEFINED_TABLE, message).hint("Name a table or a view."));
        };
        if !self.may_read(relation, None) {
            return Err(denied("the relation"));
        }
        let is_users = has_rows(relation)
            && relation.to_u32() >= pg_sys::FirstNormalObjectId
            && class.relpersistence as u8 != pg_sys::RELPERSISTENCE_TEMP
            && unsafe { pg_sys::getExtensionOfObject(pg_sys::RelationRelationId, relation) } == Oid::INVALID;
        if !is_users {
            let message = format!("\"{table}\" cannot be part of the glossary");
            let hint = "Name a lasting table or view that belongs to neither the system nor an extension.";
            return Err(SqlError::new(ERRCODE_WRONG_OBJECT_TYPE, message).hint(hint));
        }
        if let Some(column) = column.filter(|column| !self.may_read(relation, Some(column))) {
            // To a role with column grants, a hidden column and a missing one look the same.
            if !has(pg_sys::has_table_privilege_id, &[relation.into()], "SELECT") {
                return Err(denied(&format!("column \"{column:.64}\"")));
            }
            let message = format!("column \"{column:.64}\" of \"{table}\" does not exist");
            let hint = "Give the name as the catalog spells it, without quotes.";
            return Err(SqlError::new(ERRCODE_UNDEFINED_COLUMN, message).hint(hint));
        }
        Ok(Name { schema, table, column: column.map(Into::into) })
    }

    fn may_read(&self, relation: Oid, column: Option<&str>) -> bool {
        let may_select = match column {
            None => has(pg_sys::has_any_column_privilege_id, &[relation.into()], "SELECT"),
            Some(column) => names::column_number(relation, column).is_some_and(|number| {
                has(pg_sys::has_column_privilege_id_attnum, &[relation.into(), number.into()], "SELECT")
            }),
        };
        may_select
            && has(
                pg_sys::has_schema_privilege_id,
                &[unsafe { pg_sys::get_rel_namespace(relation) }.into()],
                "USAGE",
            )
            && names::of_relation(relation)
                .is_some_and(|(schema, table)| !self.excluded.matches(&schema, &table))
    }
}

/// Calls one of the server's `has_*_privilege` functions, which accept an object that is gone.
fn has(function: unsafe fn(FunctionCallInfo) -> Datum, object: &[Datum], privilege: &str) -> bool {
    let arguments: Vec<_> = object.iter().copied().chain([text::to_datum(privilege)]).map(Some).collect();
    unsafe { pgrx::direct_function_call(function, &arguments) == Some(true) }
}

fn denied(object: &str) -> SqlError {
    SqlError::new(ERRCODE_INSUFFICIENT_PRIVILEGE, format!("permission denied for {object}"))
        .hint("An entry can name only what this role may select and grasp.exclude does not hide.")
}
