//! The LLM under test.

use anyhow::Result;
use grasp_llm::{
    ApiKey, Client, Config, Conversation, DEFAULT_MAX_TOKENS, DEFAULT_TIMEOUT, Error, Protocol, StatusKind,
    extract_sql,
};
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
#[command(next_help_heading = "The LLM, for --execute")]
pub struct LlmOptions {
    /// The base URL, ending in /v1
    #[arg(long, value_name = "URL", requires = "execute")]
    llm_url: Option<String>,
    /// The model's name
    #[arg(long, value_name = "NAME", requires = "execute")]
    llm_model: Option<String>,
    /// openai or anthropic [default: anthropic for api.anthropic.com only]
    #[arg(long, value_name = "NAME")]
    llm_protocol: Option<Protocol>,
    /// A file that holds the key alone
    #[arg(long, value_name = "FILE")]
    llm_api_key_file: Option<PathBuf>,
    /// The longest wait for one reply
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT.as_secs() as u32,
          value_parser = clap::value_parser!(u32).range(1..))]
    llm_timeout: u32,
    /// The most tokens in a reply, reasoning included
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_TOKENS)]
    llm_max_tokens: u32,
    /// The sampling temperature [default: none is sent]
    #[arg(long, value_name = "NUMBER")]
    llm_temperature: Option<f64>,
    /// Put sample rows and matched values in the pruned context
    #[arg(long)]
    pub llm_send_values: bool,
}

impl LlmOptions {
    pub fn client(&self) -> Result<Client> {
        Ok(Client::new(Config {
            protocol: self.llm_protocol,
            key: self.llm_api_key_file.as_deref().map(ApiKey::read).transpose()?,
            timeout: Duration::from_secs(self.llm_timeout.into()),
            max_tokens: self.llm_max_tokens,
            temperature: self.llm_temperature,
            ..Config::new(
                self.llm_url.clone().unwrap_or_default(),
                self.llm_model.clone().unwrap_or_default(),
            )
        })?)
    }
}

/// `None` if the model could not answer this prompt. An endpoint that is down or misconfigured is an
/// error, since counting that against the model would give a false figure.
pub fn write_sql(client: &Client, schema: &str, question: &str) -> Result<Option<String>> {
    match client.complete(&Conversation::new(schema.into(), question), &|| ()) {
        Ok(reply) => Ok(Some(extract_sql(&reply).into())),
        Err(Error::CutOff(_) | Error::Refused(_) | Error::Empty | Error::TooLarge(_) | Error::Timeout(_)) => {
            Ok(None)
        }
        Err(Error::Status { kind: StatusKind::PromptTooLong, .. }) => Ok(None),
        Err(error) => Err(error.into()),
    }
}
