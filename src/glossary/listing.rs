//! The rows of `grasp_terms`, `grasp_examples` and `grasp_joins`.

use super::binding::{Bound, Object};
use super::permission::Role;
use super::storage::{self, Kind, sides};
use crate::error::OrRaise;
use crate::pg::arguments::Arguments;
use crate::pg::text::to_jsonb;
use pgrx::pg_sys::FunctionCallInfo;
use pgrx::prelude::*;
use serde_json::{Value, json};
use std::collections::BTreeSet;

#[pg_extern]
fn grasp_entries(fcinfo: FunctionCallInfo) -> Vec<u8> {
    let kind = serde_json::from_value(json!(unsafe { Arguments::new(fcinfo) }.text())).or_raise();
    let (role, glossary) = (Role::current(), storage::load(Some(kind), None));
    to_jsonb(&glossary.bound().filter(|bound| role.sees(bound)).map(|bound| row(&bound)).collect::<Vec<_>>())
}

fn row(bound: &Bound) -> Value {
    let Bound { entry, objects } = bound;
    let mut row = match entry.kind {
        Kind::Term => {
            let Object { name, relation, .. } = &objects[0];
            json!({
                "term": entry.phrase,
                "relation": relation,
                "schema_name": name.schema,
                "table_name": name.table,
                "column_name": name.column,
                "definition": entry.body,
            })
        }
        Kind::Example => {
            let read = |Object { name, relation, .. }: &Object| json!({"id": relation, "schema": name.schema, "table": name.table, "column": name.column});
            json!({
                "question": entry.phrase,
                "sql": bound.sql(),
                "tables": objects.iter().map(|object| object.name.quoted_table()).collect::<BTreeSet<_>>(),
                "reads": objects.iter().map(read).collect::<Vec<_>>(),
            })
        }
        Kind::Join => {
            let (left, right) = sides(objects);
            let columns = |side: &[Object]| side.iter().map(|it| it.name.column.clone()).collect::<Vec<_>>();
            json!({
                "left_table": left[0].relation,
                "left_columns": columns(left),
                "left_name": left[0].name.quoted_table(),
                "right_table": right[0].relation,
                "right_columns": columns(right),
                "right_name": right[0].name.quoted_table(),
            })
        }
    };
    row["dangling"] = bound.is_dangling().into();
    row["added_by"] = entry.added_by.as_str().into();
    row["added_at"] = entry.added_at.as_str().into();
    row
}
