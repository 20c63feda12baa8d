//! The JSON of the two protocols, and the ways in which servers bend it.

use crate::{ApiKey, Config, Conversation, Error, Protocol, Result, StatusKind};
use reqwest::RequestBuilder;
use reqwest::header::HeaderValue;
use serde_json::{Value, json};

const ANTHROPIC_VERSION: &str = "2023-06-01";

impl Protocol {
    pub(crate) fn path(self) -> &'static str {
        match self {
            Self::OpenAi => "chat/completions",
            Self::Anthropic => "messages",
        }
    }

    /// The names to try for the token cap, in turn; `None` sends no cap.
    ///
    /// Ollama silently ignores the newer name, while OpenAI's reasoning models refuse the older one
    /// aloud, so the older goes first. vLLM refuses a cap that its window cannot hold.
    pub(crate) fn cap_fields(self) -> &'static [Option<&'static str>] {
        match self {
            Self::OpenAi => &[Some("max_tokens"), Some("max_completion_tokens"), None],
            Self::Anthropic => &[Some("max_tokens")],
        }
    }

    pub(crate) fn add_headers(self, request: RequestBuilder, key: Option<&ApiKey>) -> RequestBuilder {
        match (self, key) {
            (Self::OpenAi, None) => request,
            (Self::OpenAi, Some(key)) => request.bearer_auth(key.expose()),
            (Self::Anthropic, None) => request.header("anthropic-version", ANTHROPIC_VERSION),
            (Self::Anthropic, Some(key)) => {
                let mut value = HeaderValue::from_str(key.expose()).expect("a key is visible ASCII");
                value.set_sensitive(true);
                self.add_headers(request, None).header("x-api-key", value)
            }
        }
    }

    pub(crate) fn body(self, config: &Config, conversation: &Conversation, cap_field: Option<&str>) -> Value {
        let mut body = json!({"model": config.model, "stream": false});
        let mut messages = conversation.messages();
        match self {
            Self::OpenAi => {
                messages.insert(0, json!({"role": "system", "content": conversation.instructions()}))
            }
            Self::Anthropic => body["system"] = conversation.instructions().into(),
        }
        body["messages"] = messages.into();
        if let Some(field) = cap_field {
            body[field] = config.max_tokens.into();
        }
        if let Some(temperature) = config.temperature {
            body["temperature"] = temperature.into();
        }
        body
    }

    /// The text of a successful reply. A cut-off or refused one is HTTP 200 too.
    pub(crate) fn read_reply(self, body: &[u8]) -> Result<String> {
        let reply: Value = serde_json::from_slice(body)
            .map_err(|cause| Error::Malformed(format!("it is not JSON: {cause}")))?;
        // Gateways report the failure of the server behind them this way.
        if !reply["error"].is_null() {
            return Err(read_error(200, body));
        }
        let (message, stop, expected) = match self {
            Self::OpenAi => {
                (&reply["choices"][0]["message"], &reply["choices"][0]["finish_reason"], "choices")
            }
            Self::Anthropic => (&reply, &reply["stop_reason"], "content"),
        };
        if !reply[expected].is_array() {
            return Err(Error::Malformed(format!("it has no \"{expected}\" list")));
        }
        if let Some(refusal) = message["refusal"].as_str().filter(|text| !text.is_empty()) {
            return Err(Error::Refused(refusal.into()));
        }
        match stop.as_str() {
            Some(stop @ ("length" | "max_tokens" | "model_context_window_exceeded")) => {
                Err(Error::CutOff(stop.into()))
            }
            Some(stop @ ("content_filter" | "refusal")) => Err(Error::Refused(stop.into())),
            Some(stop @ ("abort" | "error" | "pause_turn")) => {
                Err(Error::Malformed(format!("it stopped early ({stop})")))
            }
            _ => {
                Some(text_of(&message["content"])).filter(|text| !text.trim().is_empty()).ok_or(Error::Empty)
            }
        }
    }
}

/// Content is a string, null, or a list of blocks among which some hold reasoning.
fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => blocks
            .iter()
            .filter(|block| block["type"] == "text")
            .filter_map(|block| block["text"].as_str())
            .collect(),
        _ => String::new(),
    }
}

pub(crate) fn read_error(status: u16, body: &[u8]) -> Error {
    let text = String::from_utf8_lossy(body);
    let reply: Value = serde_json::from_str(&text).unwrap_or_default();
    let places = [&reply["error"]["message"], &reply["error"], &reply["message"], &reply["detail"]];
    let message = match places.into_iter().find(|place| !place.is_null()) {
        Some(Value::String(message)) => message.clone(),
        Some(other) => other.to_string(),
        None if text.trim().is_empty() => "no message".into(),
        None => text.to_string(),
    };
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
    let kind = match status {
        401 | 403 => StatusKind::Unauthorized,
        404 => StatusKind::NotFound,
        _ if says(&["insufficient_quota"]) => StatusKind::Quota,
        429 => StatusKind::RateLimit,
        400 | 422 if says(&["max_tokens", "max_completion_tokens"]) => StatusKind::TokenCap,
        413 => StatusKind::PromptTooLong,
        _ if says(&["context_length", "context length", "exceed_context_size", "prompt is too long"]) => {
            StatusKind::PromptTooLong
        }
        _ => StatusKind::Other,
    };
    Error::Status { status, kind, message }
}
