//! The LLM's failures as SQL errors, each with the setting that bears on it.

use crate::error::SqlError;
use grasp_llm::{Error, StatusKind};
use pgrx::PgSqlErrorCode::*;

impl From<Error> for SqlError {
    fn from(error: Error) -> Self {
        let failed = ERRCODE_EXTERNAL_ROUTINE_EXCEPTION;
        let (code, hint) = match &error {
            Error::Url(_) => {
                (ERRCODE_INVALID_PARAMETER_VALUE, "Set grasp.llm_url to a base URL that ends in /v1.")
            }
            Error::Key(_) => (
                ERRCODE_CONFIG_FILE_ERROR,
                "Set grasp.llm_api_key_file to a file that the server's user can read.",
            ),
            // Not class 08, which tells a driver that its own connection is lost.
            Error::Connection(_) => {
                (ERRCODE_IO_ERROR, "Check grasp.llm_url, and that the database server can reach it.")
            }
            Error::Timeout(_) => (ERRCODE_IO_ERROR, "Raise grasp.llm_timeout."),
            Error::Redirect(_) => (failed, "Set grasp.llm_url to the final address."),
            Error::TooLarge(_) => (ERRCODE_PROGRAM_LIMIT_EXCEEDED, "Raise grasp.llm_max_reply_size."),
            Error::CutOff(_) => (
                ERRCODE_PROGRAM_LIMIT_EXCEEDED,
                "Raise grasp.llm_max_tokens, or shorten the prompt with max_tokens.",
            ),
            Error::Malformed(_) => (failed, "Check grasp.llm_url and grasp.llm_protocol."),
            Error::Refused(_) | Error::Empty => {
                (failed, "Reword the question, or try another grasp.llm_model.")
            }
            Error::Status { kind, .. } => match kind {
                StatusKind::Unauthorized => (failed, "Check the key in grasp.llm_api_key_file."),
                StatusKind::NotFound => {
                    (failed, "Check grasp.llm_model, and that grasp.llm_url ends in /v1.")
                }
                StatusKind::Quota => {
                    (ERRCODE_INSUFFICIENT_RESOURCES, "Check the account's quota and billing.")
                }
                StatusKind::RateLimit => {
                    (ERRCODE_INSUFFICIENT_RESOURCES, "Wait, or raise grasp.llm_retries.")
                }
                StatusKind::PromptTooLong => (
                    ERRCODE_PROGRAM_LIMIT_EXCEEDED,
                    "Shorten the prompt with max_tokens, or lower grasp.llm_max_tokens.",
                ),
                StatusKind::TokenCap => (failed, "Lower grasp.llm_max_tokens."),
                StatusKind::Other => {
                    (failed, "Try again, or check the grasp.llm_* settings against the LLM's manual.")
                }
            },
        };
        Self::new(code, error.to_string()).hint(hint)
    }
}
