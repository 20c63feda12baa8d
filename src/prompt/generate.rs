//! Asks the LLM until its query passes the check.

use super::{render, settings, widen};
use crate::call::Call;
use crate::check::{self, check};
use crate::error::{OrRaise, SqlError};
use crate::pg::check_for_interrupts;
use grasp_core::Status;
use grasp_core::context::Options;
use grasp_llm::{Client, Conversation, extract_sql};
use pgrx::PgSqlErrorCode::*;

/// Of a refused query, in an error's detail.
const SHOWN_CHARS: usize = 2000;

pub fn sql(call: &Call, options: Options) -> String {
    let client = Client::new(settings::config()).or_raise();
    let options = Options { values: settings::SEND_VALUES.get(), ..options };
    let (mut view, mut answer) = call.prune();
    if matches!(answer.status, Status::Unsure | Status::NoMatch) {
        (view, answer) = widen::widen(call, &view, &answer, "");
    }
    let mut conversation = Conversation::new(render(&view, &answer, &options), &call.question);

    let mut attempts = 0;
    loop {
        let reply = client.complete(&conversation, &check_for_interrupts).or_raise();
        attempts += 1;
        let sql = extract_sql(&reply);
        let refusal = match accept(call, sql) {
            Ok(statement) => return statement,
            Err(refusal) => refusal,
        };
        if attempts > settings::REPAIRS.get() {
            SqlError::new(refusal.code, format!("the LLM's query failed the check: {}", refusal.message))
                .detail(format!("Attempt {attempts} was: {sql:.SHOWN_CHARS$}"))
                .hint("Reword the question, name its tables in include_tables, or raise grasp.llm_repairs.")
                .raise()
        }
        let mut problem = format!("{:.SHOWN_CHARS$}.", refusal.message);
        if matches!(
            refusal.code,
            ERRCODE_UNDEFINED_TABLE | ERRCODE_UNDEFINED_COLUMN | ERRCODE_INVALID_SCHEMA_NAME
        ) {
            (view, answer) = widen::widen(call, &view, &answer, sql);
            conversation.set_context(render(&view, &answer, &options));
            problem += " The schema above now lists more that may help.";
        }
        conversation.ask_to_repair(sql, &problem);
    }
}

fn accept(call: &Call, sql: &str) -> Result<String, SqlError> {
    let checked = check(sql)?;
    match checked.relations.iter().find(|relation| call.selection.exclude.contains(&relation.to_u32())) {
        Some(&excluded) => Err(check::denied(excluded)),
        None => Ok(checked.statement),
    }
}
