//! Schemas in one line per table: `crm.invoice: id, client_id>client, total numeric`.

#![allow(dead_code, reason = "each test file uses a part")]

use grasp_core::*;
use std::sync::Arc;

/// A column is `integer` unless a type follows its name, and `id` is the primary key.
pub fn schema(text: &str) -> Schema {
    let lines: Vec<_> = text.lines().filter_map(|line| line.trim().split_once(": ")).collect();
    let table = |(id, &(name, columns)): (usize, &(&str, &str))| {
        let (schema, name) = name.split_once('.').unwrap_or(("public", name));
        let mut table = Table { id: id as u32, schema: schema.into(), name: name.into(), ..Table::default() };
        for column in columns.split(", ") {
            let (column, target) = column.split_once('>').unwrap_or((column, ""));
            let (name, type_name) = column.split_once(' ').unwrap_or((column, "integer"));
            table.columns.push(Column {
                name: name.into(),
                type_name: type_name.into(),
                ..Column::default()
            });
            table.primary_key.extend((name == "id").then(|| "id".into()));
            let key = |ref_table: usize| ForeignKey {
                columns: vec![name.into()],
                ref_table: ref_table as u32,
                ref_columns: vec!["id".into()],
            };
            table.foreign_keys.extend(lines.iter().position(|line| line.0 == target).map(key));
        }
        Arc::new(table)
    };
    Schema { tables: lines.iter().enumerate().map(table).collect(), ..Schema::default() }
}

pub fn model() -> Model {
    let runtime = std::env::var("GRASP_ONNXRUNTIME").expect("GRASP_ONNXRUNTIME names the runtime").into();
    let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/../../model").into();
    Model::load(&ModelSource { directory, runtime, device: Device::Cpu }).unwrap()
}

pub fn ask(index: &Index, engine: Engine, request: &Request) -> Answer {
    prune(index, engine, request, &|| ()).unwrap()
}

pub fn table_names(answer: &Answer) -> Vec<&str> {
    let mut names: Vec<_> = answer.tables.iter().map(|table| table.name.as_str()).collect();
    names.sort_unstable();
    names
}
