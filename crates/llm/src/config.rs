//! Where the LLM is and how long to wait for it.

use crate::{ApiKey, Error, Result};
use reqwest::Url;
use std::str::FromStr;
use std::time::Duration;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
pub const DEFAULT_RETRIES: u32 = 2;
/// Reasoning spends the cap too: 2,048 has left reasoning models with no room for an answer.
pub const DEFAULT_MAX_TOKENS: u32 = 8192;
pub const DEFAULT_MAX_REPLY_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    OpenAi,
    Anthropic,
}

impl FromStr for Protocol {
    type Err = String;

    fn from_str(name: &str) -> std::result::Result<Self, String> {
        match name {
            "openai" => Ok(Self::OpenAi),
            "anthropic" => Ok(Self::Anthropic),
            _ => Err(format!("unknown protocol \"{name}\": use openai or anthropic")),
        }
    }
}

#[derive(Debug)]
pub struct Config {
    /// The base URL, ending in `/v1`.
    pub url: String,
    pub model: String,
    /// `None` picks Anthropic's protocol for Anthropic's host, and OpenAI's for any other.
    pub protocol: Option<Protocol>,
    pub key: Option<ApiKey>,
    /// For one reply, retries included.
    pub timeout: Duration,
    pub retries: u32,
    pub max_tokens: u32,
    /// Left out by default, because recent models refuse it.
    pub temperature: Option<f64>,
    pub max_reply_bytes: usize,
}

impl Config {
    pub fn new(url: impl Into<String>, model: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            model: model.into(),
            protocol: None,
            key: None,
            timeout: DEFAULT_TIMEOUT,
            retries: DEFAULT_RETRIES,
            max_tokens: DEFAULT_MAX_TOKENS,
            temperature: None,
            max_reply_bytes: DEFAULT_MAX_REPLY_BYTES,
        }
    }

    /// The protocol to speak and the URL to post to.
    pub(crate) fn endpoint(&self) -> Result<(Protocol, Url)> {
        let mut url = parse_url(&self.url)?;
        let by_host = match url.host_str() {
            Some("api.anthropic.com") => Protocol::Anthropic,
            _ => Protocol::OpenAi,
        };
        let protocol = self.protocol.unwrap_or(by_host);
        let path = format!("{}/{}", url.path().trim_end_matches('/'), protocol.path());
        url.set_path(&path);
        Ok((protocol, url))
    }
}

/// Checks a base URL. The error does not repeat it, since it may hold a password.
pub fn parse_url(text: &str) -> Result<Url> {
    let url = Url::parse(text.trim()).map_err(|cause| Error::Url(cause.to_string()))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(Error::Url("it must start with http:// or https://".into()));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Error::Url("it must not hold a user name or password".into()));
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn endpoint(url: &str) -> Result<(Protocol, String)> {
        Config::new(url, "m").endpoint().map(|(protocol, url)| (protocol, url.into()))
    }

    #[test]
    fn the_host_picks_the_protocol() {
        let (protocol, url) = endpoint("https://api.anthropic.com/v1/").unwrap();
        assert_eq!((protocol, url.as_str()), (Protocol::Anthropic, "https://api.anthropic.com/v1/messages"));
        let (protocol, url) = endpoint(" http://localhost:8080/v1?version=2 ").unwrap();
        assert_eq!(protocol, Protocol::OpenAi);
        assert_eq!(url, "http://localhost:8080/v1/chat/completions?version=2");
    }

    #[test]
    fn bad_urls_are_refused_without_being_repeated() {
        for url in ["localhost:8080/v1", "file:///hunter2", "https://me:hunter2@llm.example/v1", ""] {
            assert!(!endpoint(url).unwrap_err().to_string().contains("hunter2"));
        }
    }
}
