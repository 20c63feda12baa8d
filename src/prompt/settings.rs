//! The `grasp.llm_*` settings. Only superusers may change them.

use crate::error::{OrRaise, SqlError};
use crate::pg::text;
use crate::settings::{TextSetting, path};
use grasp_llm::{
    ApiKey, Config, DEFAULT_MAX_REPLY_BYTES, DEFAULT_MAX_TOKENS, DEFAULT_RETRIES, DEFAULT_TIMEOUT, Protocol,
};
use pgrx::{GucContext, GucFlags, GucRegistry, GucSetting, PgSqlErrorCode, PostgresGucEnum};
use std::ffi::CStr;
use std::ops::RangeInclusive;
use std::time::Duration;

#[derive(Clone, Copy, PostgresGucEnum)]
enum ProtocolName {
    #[name = c"auto"]
    Auto,
    #[name = c"openai"]
    OpenAi,
    #[name = c"anthropic"]
    Anthropic,
}

pub static SEND_VALUES: GucSetting<bool> = GucSetting::<bool>::new(false);
pub static REPAIRS: GucSetting<i32> = GucSetting::<i32>::new(2);
static URL: TextSetting = TextSetting::new(Some(c""));
static MODEL: TextSetting = TextSetting::new(Some(c""));
static API_KEY_FILE: TextSetting = TextSetting::new(Some(c""));
static PROTOCOL: GucSetting<ProtocolName> = GucSetting::<ProtocolName>::new(ProtocolName::Auto);
static TIMEOUT_MS: GucSetting<i32> = GucSetting::<i32>::new(DEFAULT_TIMEOUT.as_millis() as i32);
static RETRIES: GucSetting<i32> = GucSetting::<i32>::new(DEFAULT_RETRIES as i32);
static MAX_TOKENS: GucSetting<i32> = GucSetting::<i32>::new(DEFAULT_MAX_TOKENS as i32);
static MAX_REPLY_KB: GucSetting<i32> = GucSetting::<i32>::new((DEFAULT_MAX_REPLY_BYTES / 1024) as i32);
static TEMPERATURE: GucSetting<f64> = GucSetting::<f64>::new(-1.0);

pub fn define() {
    let (plain, private) = (GucFlags::default(), GucFlags::SUPERUSER_ONLY);
    define_text(c"grasp.llm_url", c"Sets the LLM's base URL, ending in /v1.", &URL, private);
    define_text(c"grasp.llm_model", c"Sets the name of the LLM's model.", &MODEL, plain);
    define_text(
        c"grasp.llm_api_key_file",
        c"Sets the file that holds the LLM's API key.",
        &API_KEY_FILE,
        private,
    );
    define_number(
        c"grasp.llm_timeout",
        c"Sets the longest wait for one reply, retries included.",
        &TIMEOUT_MS,
        1..=i32::MAX,
        GucFlags::UNIT_MS,
    );
    define_number(
        c"grasp.llm_retries",
        c"Sets how often a failed request is sent again.",
        &RETRIES,
        0..=10,
        plain,
    );
    define_number(
        c"grasp.llm_repairs",
        c"Sets how often a refused query goes back to the LLM.",
        &REPAIRS,
        0..=10,
        plain,
    );
    define_number(
        c"grasp.llm_max_tokens",
        c"Sets the most tokens in a reply, reasoning included.",
        &MAX_TOKENS,
        1..=i32::MAX,
        plain,
    );
    define_number(
        c"grasp.llm_max_reply_size",
        c"Sets the largest reply that is read.",
        &MAX_REPLY_KB,
        1..=64 * 1024,
        GucFlags::UNIT_KB,
    );
    GucRegistry::define_enum_guc(
        c"grasp.llm_protocol",
        c"Sets the LLM's protocol.",
        c"auto takes anthropic for api.anthropic.com, and openai for any other host.",
        &PROTOCOL,
        GucContext::Suset,
        plain,
    );
    GucRegistry::define_float_guc(
        c"grasp.llm_temperature",
        c"Sets the LLM's sampling temperature.",
        c"A negative value sends none, which some models require.",
        &TEMPERATURE,
        -1.0,
        2.0,
        GucContext::Suset,
        plain,
    );
    GucRegistry::define_bool_guc(
        c"grasp.llm_send_values",
        c"Lets grasp_sql send cell values to the LLM.",
        c"These are the sample rows, and the values that the question matched.",
        &SEND_VALUES,
        GucContext::Suset,
        plain,
    );
}

fn define_text(name: &'static CStr, about: &'static CStr, setting: &'static TextSetting, flags: GucFlags) {
    GucRegistry::define_string_guc(name, about, c"", setting, GucContext::Suset, flags);
}

fn define_number(
    name: &'static CStr,
    about: &'static CStr,
    setting: &'static GucSetting<i32>,
    range: RangeInclusive<i32>,
    flags: GucFlags,
) {
    GucRegistry::define_int_guc(
        name,
        about,
        c"",
        setting,
        *range.start(),
        *range.end(),
        GucContext::Suset,
        flags,
    );
}

/// Reads the key file each time, so that a new key needs no reload.
pub fn config() -> Config {
    Config {
        url: required("grasp.llm_url", &URL, "the LLM's base URL, such as http://localhost:11434/v1"),
        model: required("grasp.llm_model", &MODEL, "the name of a model that the LLM's server offers"),
        protocol: match PROTOCOL.get() {
            ProtocolName::Auto => None,
            ProtocolName::OpenAi => Some(Protocol::OpenAi),
            ProtocolName::Anthropic => Some(Protocol::Anthropic),
        },
        key: path(&API_KEY_FILE).map(|path| ApiKey::read(&path).or_raise()),
        timeout: Duration::from_millis(TIMEOUT_MS.get() as u64),
        retries: RETRIES.get() as u32,
        max_tokens: MAX_TOKENS.get() as u32,
        temperature: Some(TEMPERATURE.get()).filter(|&temperature| temperature >= 0.0),
        max_reply_bytes: MAX_REPLY_KB.get() as usize * 1024,
    }
}

fn required(name: &str, setting: &TextSetting, meaning: &str) -> String {
    let value = text::decode(setting.get().unwrap_or_default().as_bytes());
    if value.trim().is_empty() {
        SqlError::new(PgSqlErrorCode::ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE, format!("{name} is not set"))
            .hint(format!("A superuser must set it to {meaning}."))
            .raise()
    }
    value
}
