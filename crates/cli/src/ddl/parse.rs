//! Parses a script's statements, and says where one is at fault.

use super::script::{Content, Piece};
use pg_query::NodeEnum;
use pg_query::protobuf::TransactionStmtKind;

/// A tree takes many times the memory of its text.
const MAX_STATEMENT_BYTES: usize = 4 << 20;
/// A message may quote the whole rest of the file.
const MAX_MESSAGE_CHARS: usize = 120;

pub fn statements(sql: &str) -> Result<Vec<NodeEnum>, String> {
    if sql.len() > MAX_STATEMENT_BYTES {
        // A long list of rows is data that no question needs in full.
        return match starts_with_any(sql, &["insert"]) && pg_query::split_with_scanner(sql).is_ok() {
            true => Ok(Vec::new()),
            false => Err(format!("the statement is over the limit of {} MB", MAX_STATEMENT_BYTES >> 20)),
        };
    }
    match pg_query::parse(sql, 0) {
        Ok(parsed) => Ok(parsed.protobuf.stmts.into_iter().filter_map(|raw| raw.stmt?.node).collect()),
        Err(pg_query::Error::Parse(message)) => {
            let start: String =
                message.chars().take_while(|c| !c.is_control()).take(MAX_MESSAGE_CHARS).collect();
            Err(if start == message { start } else { start + "\"" })
        }
        Err(other) => Err(other.to_string()),
    }
}

/// How many lines of `sql` precede the fault that gave `message`. The parser reads from left to
/// right, so every prefix that holds the fault fails in the same way.
pub fn lines_before_fault(sql: &str, message: &str) -> usize {
    if !message.contains(" at or near ") {
        return 0;
    }
    let ends: Vec<usize> = sql.match_indices('\n').map(|(at, _)| at).collect();
    ends.partition_point(|&end| !statements(&sql[..end]).is_err_and(|other| other == message))
}

/// Leaves out what a `ROLLBACK` undoes.
pub fn without_rollbacks(pieces: Vec<Piece>) -> Vec<Piece> {
    use TransactionStmtKind::*;
    const FIRST_WORDS: [&str; 7] = ["begin", "start", "savepoint", "rollback", "abort", "commit", "end"];
    let mut kept = Vec::with_capacity(pieces.len());
    // The open transaction, which has no name, and then its savepoints.
    let mut marks: Vec<(String, usize)> = Vec::new();
    for piece in pieces {
        if let Content::Statement { sql, .. } = &piece.content
            && starts_with_any(sql, &FIRST_WORDS)
            && let Ok([NodeEnum::TransactionStmt(control)]) = statements(sql).as_deref()
        {
            match control.kind() {
                TransStmtBegin | TransStmtStart if !marks.is_empty() => {}
                TransStmtBegin | TransStmtStart | TransStmtSavepoint => {
                    marks.push((control.savepoint_name.clone(), kept.len()));
                }
                TransStmtRollback | TransStmtRollbackTo => {
                    if let Some(mark) = marks.iter().rposition(|(name, _)| *name == control.savepoint_name) {
                        kept.truncate(marks[mark].1);
                        marks.truncate(mark + usize::from(control.kind() == TransStmtRollbackTo));
                    }
                }
                _ => marks.clear(),
            }
        } else {
            kept.push(piece);
        }
    }
    kept
}

fn starts_with_any(sql: &str, words: &[&str]) -> bool {
    words.iter().any(|word| sql.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word)))
}
