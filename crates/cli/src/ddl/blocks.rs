//! The DDL inside `DO` blocks, where migration tools put it to make it safe to run twice.

use super::catalog::{Catalog, OverLimit};
use super::parse::statements;
use super::tree::option;
use anyhow::Result;
use grasp_core::quote;
use pg_query::NodeEnum;
use pg_query::protobuf::DoStmt;
use serde_json::Value;

impl Catalog {
    /// Takes each `IF` as true and passes over what then fails, which is what such a guard is for.
    pub fn run_block(&mut self, block: &DoStmt) -> Result<()> {
        let body = option(&block.args, "as").unwrap_or_default();
        let words: Vec<String> = body.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase).collect();
        let changes_schema = words.windows(2).any(|pair| {
            ["create", "alter", "drop", "replace", "on"].contains(&&*pair[0])
                && ["table", "view", "materialized", "type", "domain", "column"].contains(&&*pair[1])
        });
        if !changes_schema {
            return Ok(());
        }
        let tree = pg_query::parse_plpgsql(&format!("DO {}", quote::literal(body)));
        let mut queries = Vec::new();
        if !tree.as_ref().is_ok_and(|tree| collect_queries(tree, &mut queries)) {
            self.warn("a DO block may change tables in ways that only a server can follow");
        }
        for statement in queries.into_iter().flat_map(statements).flatten() {
            if !matches!(statement, NodeEnum::DoStmt(_))
                && let Err(error) = self.apply(&statement, "")
                && error.is::<OverLimit>()
            {
                return Err(error);
            }
        }
        Ok(())
    }
}

/// False if the block also builds statements as it runs.
fn collect_queries<'a>(node: &'a Value, queries: &mut Vec<&'a str>) -> bool {
    let mut is_static = true;
    for item in node.as_array().into_iter().flatten() {
        is_static &= collect_queries(item, queries);
    }
    for (key, value) in node.as_object().into_iter().flatten() {
        match key.as_str() {
            "PLpgSQL_stmt_execsql" => queries.extend(value["sqlstmt"]["PLpgSQL_expr"]["query"].as_str()),
            "PLpgSQL_stmt_dynexecute" => is_static = false,
            "exceptions" => {}
            // `IF EXISTS ... THEN RAISE NOTICE ... ELSE CREATE ...` has its DDL in the other branch.
            "PLpgSQL_stmt_if" => {
                let before = queries.len();
                for branch in ["then_body", "elsif_list", "else_body"] {
                    is_static &= queries.len() > before || collect_queries(&value[branch], queries);
                }
            }
            _ => is_static &= collect_queries(value, queries),
        }
    }
    is_static
}
