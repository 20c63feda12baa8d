//! Reads the old and the new name out of a DDL command that has just run.

use super::renames::{Path, Rename};
use super::storage::{self, Glossary};
use crate::pg::names;
use pgrx::pg_sys::{self, CollectedCommand, FunctionCallInfo, NodeTag, ObjectType, Oid};
use pgrx::prelude::*;
use std::collections::BTreeSet;

#[pg_extern]
fn grasp_follow_rename(fcinfo: FunctionCallInfo) {
    // SAFETY: the function is strict, and a `pg_ddl_command` is a pointer to this.
    let renames = unsafe { renames_in(&*pgrx::pg_getarg_datum_raw(fcinfo, 0).cast_mut_ptr()) };
    if let Some(renames) = renames {
        storage::record(&renames);
    }
}

unsafe fn renames_in(command: &CollectedCommand) -> Option<Vec<Rename>> {
    if command.type_ != pg_sys::CollectedCommandType::SCT_Simple {
        return None;
    }
    let pg_sys::ObjectAddress { classId: class, objectId: id, .. } = unsafe { command.d.simple.address };
    let single = |old_name, new_name| Some(vec![Rename { old_name, new_name }]);
    match unsafe { command.parsetree.as_ref() }?.type_ {
        NodeTag::T_AlterObjectSchemaStmt if class == pg_sys::RelationRelationId => {
            let (schema, table) = lasting_name(id)?;
            let old_schema = names::of_schema(unsafe { command.d.simple.secondaryObject.objectId })?;
            single(vec![old_schema, table.clone()], vec![schema, table])
        }
        NodeTag::T_RenameStmt => {
            let statement = unsafe { &*command.parsetree.cast::<pg_sys::RenameStmt>() };
            let name = |pointer| unsafe { names::from_pointer(pointer) };
            let new = name(statement.newname)?;
            match statement.renameType {
                ObjectType::OBJECT_SCHEMA => single(vec![name(statement.subname)?], vec![new]),
                _ if class != pg_sys::RelationRelationId => None,
                ObjectType::OBJECT_COLUMN => Some(column_renames(id, &name(statement.subname)?, &new)),
                _ => {
                    let (schema, _) = lasting_name(id)?;
                    let old = name(unsafe { statement.relation.as_ref() }?.relname)?;
                    single(vec![schema.clone(), old], vec![schema, new])
                }
            }
        }
        _ => None,
    }
}

/// One for each name that an entry may have for the table, or for its partitions and children.
fn column_renames(relation: Oid, old: &str, new: &str) -> Vec<Rename> {
    let family = names::family(relation).into_iter().filter_map(lasting_name);
    let current: BTreeSet<Path> = family.map(|(schema, table)| vec![schema, table]).collect();
    let Glossary { entries, renames } = storage::load(None, None);
    let trails =
        entries.iter().flat_map(|entry| entry.names.iter().map(|name| renames.tables(name, entry.time)));
    let mut tables = current.clone();
    tables.extend(
        trails.filter(|trail| trail.iter().any(|it| current.contains(it))).map(|trail| trail[0].clone()),
    );
    let in_table = |table: &Path, column: &str| [table, &[column.to_owned()][..]].concat();
    tables
        .iter()
        .map(|table| Rename { old_name: in_table(table, old), new_name: in_table(table, new) })
        .collect()
}

fn lasting_name(relation: Oid) -> Option<(String, String)> {
    names::class(relation).filter(|class| class.relpersistence as u8 != pg_sys::RELPERSISTENCE_TEMP)?;
    names::of_relation(relation)
}
