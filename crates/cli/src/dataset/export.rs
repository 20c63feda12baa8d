//! `grasp dataset`: writes a database's stored examples as a set to train or evaluate on.

use crate::database::{Database, DatabaseOptions};
use anyhow::{Context, Result, ensure};
use grasp_core::{Example, Index, Table};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::PathBuf;

const DATABASE: &str = "own";

#[derive(clap::Args)]
pub struct Args {
    /// The folder for schemas.jsonl and train.jsonl
    folder: PathBuf,
    #[command(flatten)]
    database: DatabaseOptions,
}

pub fn run(args: Args) -> Result<()> {
    let index = Index::new(Database::open(&args.database)?.schema()?);
    ensure!(
        !index.examples().is_empty(),
        "found no example that this role may read; add some with grasp_add_example"
    );
    let tables = index.tables().iter();
    let schema = json!({
        "db": DATABASE,
        "tables": tables.clone().map(|table| table_record(table)).collect::<Vec<_>>(),
        "foreign_keys": tables.flat_map(|table| key_records(&index, table)).collect::<Vec<_>>(),
    });
    let questions: String =
        index.examples().iter().map(|example| format!("{}\n", question_record(&index, example))).collect();
    std::fs::create_dir_all(&args.folder)
        .and_then(|()| std::fs::write(args.folder.join("schemas.jsonl"), format!("{schema}\n")))
        .and_then(|()| std::fs::write(args.folder.join("train.jsonl"), questions))
        .with_context(|| format!("could not write to {}", args.folder.display()))
}

fn table_record(table: &Table) -> Value {
    let columns = table.columns.iter().map(|column| {
        json!({"name": column.name, "type": column.underlying_type(), "comment": column.comment, "values": column.labels})
    });
    json!({"name": table.dotted_name(), "comment": table.comment, "primary_key": table.primary_key, "columns": columns.collect::<Vec<_>>()})
}

fn key_records(index: &Index, table: &Table) -> Vec<Value> {
    let record = |key: &grasp_core::ForeignKey| {
        let ref_table = index.table(key.ref_table)?.dotted_name();
        Some(
            json!({"table": table.dotted_name(), "columns": key.columns, "ref_table": ref_table, "ref_columns": key.ref_columns}),
        )
    };
    table.foreign_keys.iter().filter_map(record).collect()
}

fn question_record(index: &Index, example: &Example) -> Value {
    let reads =
        example.reads.iter().filter_map(|read| Some((index.table(read.table)?.dotted_name(), &read.column)));
    let tables: BTreeSet<_> = reads.clone().map(|(table, _)| table).collect();
    let columns: BTreeSet<_> =
        reads.filter_map(|(table, column)| Some(format!("{table}.{}", column.as_ref()?))).collect();
    json!({"db": DATABASE, "question": example.question, "sql": example.sql, "tables": tables, "columns": columns})
}
