//! What the extension adds where it is installed: `grasp.exclude` and the glossary.

use super::id_array;
use super::transaction::Transaction;
use anyhow::{Context, Result};
use grasp_core::catalog::Visible;
use grasp_core::{Example, ForeignKey, TableId, Target, Term, UserJoin};
use serde::Deserialize;
use std::collections::HashSet;

const GLOSSARY: &str = include_str!("../../../../sql/queries/glossary_views.sql");

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Entry {
    Term(String, TableId, Option<String>, Option<String>),
    Join(TableId, Vec<String>, TableId, Vec<String>),
    Example(String, String, Vec<Read>),
}

#[derive(Deserialize)]
struct Read {
    id: TableId,
    column: Option<String>,
}

pub fn offered(
    transaction: &mut Transaction,
    schema: &str,
    readable: &HashSet<TableId>,
) -> Result<HashSet<TableId>> {
    let query = format!("SELECT unnest({schema}.grasp_internal_offered($1::oid[]))");
    let ids = transaction.read(&query, Some(&id_array(readable.iter().copied())));
    Ok(ids.context("could not ask the grasp extension which tables it hides")?.into_iter().collect())
}

pub fn add_glossary(transaction: &mut Transaction, schema: &str, visible: &mut Visible) -> Result<()> {
    let entries = transaction.read(&GLOSSARY.replace("@extschema@", schema), None);
    let Visible { schema, folded } = visible;
    let listed = |id| folded.get(&id).copied().unwrap_or(id);
    for entry in entries.context("could not read the glossary")? {
        match entry {
            Entry::Term(term, table, column, definition) => {
                schema.terms.push(Term { term, target: Target { table: listed(table), column }, definition });
            }
            Entry::Join(left, columns, right, ref_columns) => {
                let key = ForeignKey { columns, ref_table: listed(right), ref_columns };
                schema.joins.push(UserJoin { table: listed(left), key });
            }
            Entry::Example(question, sql, reads) => {
                let reads = reads.into_iter().map(|Read { id, column }| Target { table: listed(id), column });
                schema.examples.push(Example { question, sql, reads: reads.collect() });
            }
        }
    }
    Ok(())
}
