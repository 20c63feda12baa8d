//! The functions of `sql/objects/10_prune.sql`.
//!
//! `text` and `jsonb` are returned as bytes, since pgrx's own types assume a UTF-8 database.

use crate::call::Call;
use crate::pg::arguments::Arguments;
use crate::pg::text::{to_jsonb, to_text};
use crate::{catalog, glossary, model, values};
use pgrx::pg_sys::FunctionCallInfo;
use pgrx::prelude::*;
use serde_json::json;

#[pg_extern]
fn grasp_prune(fcinfo: FunctionCallInfo) -> Option<Vec<u8>> {
    let (_, answer) = Call::read(&mut unsafe { Arguments::new(fcinfo) })?.prune();
    Some(to_jsonb(&answer))
}

#[pg_extern]
#[expect(clippy::type_complexity, reason = "pgrx reads the columns from the signature")]
fn grasp_explain(
    fcinfo: FunctionCallInfo,
) -> TableIterator<
    'static,
    (
        name!(schema_name, Vec<u8>),
        name!(table_name, Vec<u8>),
        name!(column_name, Option<Vec<u8>>),
        name!(score, Option<f64>),
        name!(threshold, Option<f64>),
        name!(kept, bool),
        name!(reason, Option<Vec<u8>>),
    ),
> {
    let Some(call) = Call::read(&mut unsafe { Arguments::new(fcinfo) }) else {
        return TableIterator::empty();
    };
    let (view, answer) = call.prune();
    let rows = answer.explain(&view.index).into_iter().map(|row| {
        let (schema, table, column) =
            (to_text(&row.schema_name), to_text(&row.table_name), row.column_name.as_deref().map(to_text));
        (schema, table, column, row.score, row.threshold, row.kept, json!(row.reason).as_str().map(to_text))
    });
    TableIterator::new(rows)
}

/// A model that does not load is reported and not raised, since this is where a DBA looks for why.
#[pg_extern]
fn grasp_status() -> Vec<u8> {
    let source = model::source();
    let loaded = model::with_model(|model| Ok(model.info()));
    to_jsonb(&json!({
        "version": env!("CARGO_PKG_VERSION"),
        "model": loaded.as_ref().ok(),
        "model_path": source.directory.to_string_lossy(),
        "onnxruntime_path": source.runtime.to_string_lossy(),
        "device": source.device.to_string(),
        "error": loaded.as_ref().err().map(|error| json!({"message": error.to_string(), "hint": error.hint()})),
        "caches": {"catalog": catalog::status(), "values": values::status()},
    }))
}

#[pg_extern]
fn grasp_refresh() {
    catalog::clear();
    glossary::clear();
    values::clear();
    model::unload();
}
