//! Every way in which a request can fail. No message holds the API key.

use std::time::Duration;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the LLM URL is invalid: {0}")]
    Url(String),
    #[error("could not read the API key file: {0}")]
    Key(String),
    #[error("could not connect to the LLM: {0}")]
    Connection(String),
    #[error("the LLM request timed out after {0:?}")]
    Timeout(Duration),
    #[error("the LLM answered with a redirect (HTTP {0}), which is never followed")]
    Redirect(u16),
    #[error("the LLM answered HTTP {status}: {message}")]
    Status { status: u16, kind: StatusKind, message: String },
    #[error("the LLM's reply is too large: it exceeds the limit of {0} bytes")]
    TooLarge(usize),
    #[error("the LLM's reply is malformed: {0}")]
    Malformed(String),
    #[error("the LLM's reply was cut off at its token limit ({0})")]
    CutOff(String),
    #[error("the LLM refused to answer: {0}")]
    Refused(String),
    #[error("the LLM's reply is empty")]
    Empty,
}

/// What an error reply means, whichever server sent it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatusKind {
    Unauthorized,
    NotFound,
    Quota,
    RateLimit,
    PromptTooLong,
    /// The server does not take the token cap as it was sent.
    TokenCap,
    Other,
}

impl Error {
    /// Rewrites the text that came from the server.
    pub(crate) fn map_server_text(mut self, rewrite: impl Fn(&str) -> String) -> Self {
        if let Self::Status { message: text, .. } | Self::Refused(text) | Self::Malformed(text) = &mut self {
            *text = rewrite(text);
        }
        self
    }
}
