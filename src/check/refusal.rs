//! Why SQL is refused, in words that give away no hidden name.

use crate::error::SqlError;
use crate::pg::names;
use pgrx::PgSqlErrorCode;
use pgrx::pg_sys::Oid;

pub fn not_read_only(what: &str) -> SqlError {
    SqlError::new(PgSqlErrorCode::ERRCODE_READ_ONLY_SQL_TRANSACTION, format!("{what} is not allowed"))
        .hint("Write one SELECT that only reads.")
}

pub fn denied(relation: Oid) -> SqlError {
    let (_, name) = names::of_relation(relation).unwrap_or_default();
    permission_denied(&format!("relation {name}"))
}

pub fn permission_denied(object: &str) -> SqlError {
    SqlError::new(PgSqlErrorCode::ERRCODE_INSUFFICIENT_PRIVILEGE, format!("permission denied for {object}"))
        .hint("Name only the tables and columns that grasp_context shows; * means every column.")
}

/// The server's own error, less what it could tell of columns that the role may not select: its
/// hint and detail suggest names, and its message can name a column that `*` stood for.
pub fn from_server(error: SqlError, sql: &str, hidden_names: &[String]) -> SqlError {
    use PgSqlErrorCode::*;
    match error.code {
        ERRCODE_LOCK_NOT_AVAILABLE | ERRCODE_T_R_DEADLOCK_DETECTED => {
            SqlError::new(error.code, "could not check the statement: a table that it reads is locked")
                .hint("Try again when the other transaction has ended.")
                .raise()
        }
        ERRCODE_OUT_OF_MEMORY | ERRCODE_T_R_SERIALIZATION_FAILURE => error.raise(),
        _ => {}
    }
    let untyped = hidden_names.iter().filter(|name| !sql.contains(name.as_str()));
    let message = untyped.fold(error.message, |message, name| mask(&message, name));
    SqlError::new(error.code, message)
        .hint("Check the statement against the schema that grasp_context shows.")
}

/// In every language, the server sets a name off from its own words by a quote or a dot.
fn mask(message: &str, name: &str) -> String {
    let mut masked = String::new();
    let mut copied = 0;
    for (start, _) in message.match_indices(name) {
        let before = message[..start].trim_end_matches('\u{a0}');
        let opens = before.ends_with("« ")
            || before.ends_with(|c: char| !c.is_alphanumeric() && c != ' ' && c != '_');
        if opens && !message[start + name.len()..].starts_with(|c: char| c.is_alphanumeric() || c == '_') {
            masked += &message[copied..start];
            masked += "(hidden)";
            copied = start + name.len();
        }
    }
    masked + &message[copied..]
}
