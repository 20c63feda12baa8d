//! Errors as SQL clients see them: a SQLSTATE, a message and a hint.

use crate::pg::text;
use pgrx::pg_sys::panic::ErrorReport;
use pgrx::{PgLogLevel, PgSqlErrorCode};

#[derive(Debug)]
pub struct SqlError {
    pub code: PgSqlErrorCode,
    pub message: String,
    pub detail: Option<String>,
    pub hint: Option<String>,
}

impl SqlError {
    pub fn new(code: PgSqlErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), detail: None, hint: None }
    }

    pub fn detail(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Unwinds to the SQL function's entry point, which reports the error.
    #[track_caller]
    pub fn raise(self) -> ! {
        let mut report = ErrorReport::new(self.code, text::for_message(&self.message), "grasp");
        if let Some(detail) = self.detail {
            report = report.set_detail(text::for_message(&detail));
        }
        if let Some(hint) = self.hint {
            report = report.set_hint(text::for_message(&hint));
        }
        report.report(PgLogLevel::ERROR);
        unreachable!("reporting an error does not return")
    }
}

impl From<grasp_core::Error> for SqlError {
    fn from(error: grasp_core::Error) -> Self {
        use grasp_core::Error;
        let code = match error {
            Error::EmptyQuestion | Error::OutOfRange { .. } => {
                PgSqlErrorCode::ERRCODE_INVALID_PARAMETER_VALUE
            }
            Error::QuestionTooLong { .. } => PgSqlErrorCode::ERRCODE_PROGRAM_LIMIT_EXCEEDED,
            Error::Model { ref path, .. } | Error::Runtime { ref path, .. } if !path.exists() => {
                PgSqlErrorCode::ERRCODE_UNDEFINED_FILE
            }
            Error::Model { .. } | Error::Runtime { .. } => PgSqlErrorCode::ERRCODE_CONFIG_FILE_ERROR,
            Error::Device(_) => PgSqlErrorCode::ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
            Error::Inference(_) => PgSqlErrorCode::ERRCODE_EXTERNAL_ROUTINE_EXCEPTION,
        };
        let report = Self::new(code, error.to_string()).hint(error.hint());
        match error {
            Error::Model { .. } => report.detail("The setting grasp.model_path names the model's folder."),
            Error::Runtime { .. } => report.detail("The setting grasp.onnxruntime_path names the library."),
            Error::Device(_) => report.detail("The setting grasp.device selects the device."),
            _ => report,
        }
    }
}

impl From<serde_json::Error> for SqlError {
    fn from(error: serde_json::Error) -> Self {
        Self::new(PgSqlErrorCode::ERRCODE_INTERNAL_ERROR, format!("grasp met unexpected JSON: {error}"))
    }
}

pub trait OrRaise<T> {
    fn or_raise(self) -> T;
}

impl<T, E: Into<SqlError>> OrRaise<T> for Result<T, E> {
    #[track_caller]
    fn or_raise(self) -> T {
        match self {
            Ok(value) => value,
            Err(error) => error.into().raise(),
        }
    }
}
