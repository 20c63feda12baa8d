//! Sends a conversation and waits for the reply, on the calling thread.

use crate::protocol::read_error;
use crate::{Config, Conversation, Error, Protocol, Result, StatusKind, dns, retry};
use reqwest::header::HeaderMap;
use reqwest::{StatusCode, Url, redirect};
use serde_json::Value;
use std::cell::Cell;
use std::net::IpAddr;
use std::pin::pin;
use std::time::{Duration, Instant};
use tokio::runtime::{Builder, Runtime};
use tokio::time::{sleep, timeout};

const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// An error page can be a whole web site.
const MAX_MESSAGE_CHARS: usize = 500;

pub struct Client {
    config: Config,
    protocol: Protocol,
    url: Url,
    /// Which of the protocol's names for the token cap this server takes.
    cap_field: Cell<usize>,
    http: reqwest::Client,
    runtime: Runtime,
}

impl Client {
    /// Sends nothing yet.
    pub fn new(config: Config) -> Result<Self> {
        let (protocol, url) = config.endpoint()?;
        let runtime = Builder::new_current_thread().enable_all().build().map_err(|cause| failed(&cause))?;
        let http = http_client(&url).map_err(connection_failed)?;
        Ok(Self { config, protocol, url, cap_field: Cell::new(0), http, runtime })
    }

    /// The model's reply. Calls `interrupt` every 20 ms, which may unwind to cancel the request.
    pub fn complete(&self, conversation: &Conversation, interrupt: &dyn Fn()) -> Result<String> {
        let deadline = Instant::now() + self.config.timeout;
        let mut exchange = pin!(self.exchange(conversation, deadline));
        let outcome = loop {
            // Outside the runtime, so that nothing unwinds through it.
            interrupt();
            if let Ok(outcome) = self.runtime.block_on(async { timeout(POLL_INTERVAL, &mut exchange).await })
            {
                break outcome;
            }
            if Instant::now() >= deadline {
                break Err(Error::Timeout(self.config.timeout));
            }
        };
        match (outcome, &self.config.key) {
            (Ok(reply), Some(key)) => Ok(key.redact_reply(reply)),
            (outcome, _) => outcome.map_err(|error| error.map_server_text(|text| self.printable(text))),
        }
    }

    async fn exchange(&self, conversation: &Conversation, deadline: Instant) -> Result<String> {
        let cap_fields = self.protocol.cap_fields();
        let mut retries_made = 0;
        loop {
            let body = self.protocol.body(&self.config, conversation, cap_fields[self.cap_field.get()]);
            let (error, wait) = match self.post(&body).await {
                Ok((status, _, body)) if status.is_success() => return self.protocol.read_reply(&body),
                Ok((status, ..)) if status.is_redirection() => return Err(Error::Redirect(status.as_u16())),
                Ok((status, headers, body)) => {
                    let status = status.as_u16();
                    (read_error(status, &body), retry::after_status(status, &headers, retries_made))
                }
                Err(error @ Error::Connection(_)) => (error, Some(retry::backoff(retries_made))),
                Err(error) => return Err(error),
            };
            match (&error, wait) {
                (Error::Status { kind: StatusKind::Quota, .. }, _) => return Err(error),
                (Error::Status { kind: StatusKind::TokenCap, .. }, _)
                    if self.cap_field.get() + 1 < cap_fields.len() =>
                {
                    self.cap_field.set(self.cap_field.get() + 1);
                }
                (_, Some(wait)) if retries_made < self.config.retries && Instant::now() + wait < deadline => {
                    retries_made += 1;
                    sleep(wait).await;
                }
                _ => return Err(error),
            }
        }
    }

    async fn post(&self, body: &Value) -> Result<(StatusCode, HeaderMap, Vec<u8>)> {
        let request = self.protocol.add_headers(self.http.post(self.url.clone()), self.config.key.as_ref());
        let mut response = request.json(body).send().await.map_err(connection_failed)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(connection_failed)? {
            if body.len() + chunk.len() > self.config.max_reply_bytes {
                return Err(Error::TooLarge(self.config.max_reply_bytes));
            }
            body.extend_from_slice(&chunk);
        }
        Ok((response.status(), std::mem::take(response.headers_mut()), body))
    }

    /// The server's words, fit for an error message and a log: one short line, without the key.
    fn printable(&self, text: &str) -> String {
        let text = self.config.key.as_ref().map_or_else(|| text.into(), |key| key.redact_error(text));
        text.trim().chars().take(MAX_MESSAGE_CHARS).map(|c| if c.is_control() { ' ' } else { c }).collect()
    }
}

fn http_client(url: &Url) -> reqwest::Result<reqwest::Client> {
    // ring is deprecated for lacking post-quantum key exchange; the alternative needs a far heavier
    // build. Installing fails only when a provider is there already.
    #[allow(deprecated)]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("grasp/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        // Nothing drives an idle connection between requests, so none is kept.
        .pool_max_idle_per_host(0)
        .dns_resolver(dns::Resolver);
    if url.scheme() == "http" {
        // Loading the system's certificates is slow, and fails where there are none.
        builder = builder.tls_certs_only([]);
    }
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    builder.build()
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

fn connection_failed(error: reqwest::Error) -> Error {
    failed(&error.without_url())
}

/// The innermost cause is the one that says something, such as "Connection refused".
fn failed(mut error: &dyn std::error::Error) -> Error {
    while let Some(source) = error.source() {
        error = source;
    }
    Error::Connection(error.to_string())
}
