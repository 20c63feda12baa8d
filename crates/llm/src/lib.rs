//! Asks an LLM for SQL, over the OpenAI or the Anthropic chat protocol.
//!
//! The client is safe inside a PostgreSQL backend: it waits on the calling thread, can be
//! cancelled, and never lets another thread take a signal.

mod client;
mod config;
mod conversation;
mod dns;
mod error;
mod key;
mod protocol;
mod reply;
mod retry;

pub use client::Client;
pub use config::*;
pub use conversation::Conversation;
pub use error::{Error, Result, StatusKind};
pub use key::ApiKey;
pub use reply::extract_sql;
