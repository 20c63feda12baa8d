//! Text between the database's encoding and Rust's. pgrx's own `String` assumes UTF-8.

use super::transaction::rolled_back;
use crate::error::OrRaise;
use pgrx::pg_sys::{self, Datum, pg_enc};
use pgrx::{FromDatum, IntoDatum};
use serde::Serialize;
use std::ffi::{CStr, CString, c_int};

const UTF8: c_int = pg_enc::PG_UTF8 as c_int;

/// The database's encoding, unless its text is taken as UTF-8 already.
fn other_encoding() -> Option<c_int> {
    let encoding = unsafe { pg_sys::GetDatabaseEncoding() };
    (encoding != UTF8 && encoding != pg_enc::PG_SQL_ASCII as c_int).then_some(encoding)
}

/// Database text as Rust text.
pub fn decode(bytes: &[u8]) -> String {
    match other_encoding() {
        Some(encoding) => String::from_utf8_lossy(&convert(bytes, encoding, UTF8)).into_owned(),
        None => String::from_utf8_lossy(bytes).into_owned(),
    }
}

/// Rust text as database text, which ends at the first NUL.
pub fn encode(text: &str) -> CString {
    let bytes = text.split('\0').next().unwrap_or_default().as_bytes();
    let bytes = other_encoding().map_or_else(|| bytes.to_vec(), |encoding| convert(bytes, UTF8, encoding));
    CString::new(bytes).expect("no conversion adds a NUL")
}

/// A character that the other side lacks becomes `?`, so that one odd comment fails no call.
fn convert(bytes: &[u8], from: c_int, to: c_int) -> Vec<u8> {
    if bytes.is_ascii() {
        return bytes.to_vec();
    }
    let attempt = |bytes: &[u8]| {
        // SAFETY: the encodings differ and the input is not empty, so the result is a new C string.
        rolled_back(|| unsafe {
            let converted =
                pg_sys::pg_do_encoding_conversion(bytes.as_ptr().cast_mut(), bytes.len() as c_int, from, to);
            CStr::from_ptr(converted.cast()).to_bytes().to_vec()
        })
    };
    attempt(bytes).unwrap_or_else(|_| {
        let (mut converted, mut rest) = (Vec::new(), bytes);
        while let Some(first) = rest.first() {
            let length = match first.is_ascii() {
                true => rest.iter().take_while(|byte| byte.is_ascii()).count(),
                false => unsafe { pg_sys::pg_encoding_mblen(from, rest.as_ptr().cast()) as usize },
            };
            let piece;
            (piece, rest) = rest.split_at(length.min(rest.len()));
            converted.extend(attempt(piece).unwrap_or_else(|_| b"?".to_vec()));
        }
        converted
    })
}

/// pgrx passes messages on as UTF-8, so other databases get escapes for all but ASCII.
pub fn for_message(message: &str) -> String {
    let escapes = other_encoding().is_some();
    let shown = |c: char| {
        if c == '\0' || (escapes && !c.is_ascii()) { c.escape_unicode().to_string() } else { c.into() }
    };
    message.chars().map(shown).collect()
}

/// # Safety
/// `datum` must be a `text` or `varchar` value, and not NULL.
pub unsafe fn from_datum(datum: Datum) -> String {
    decode(unsafe { <&[u8]>::from_datum(datum, false) }.unwrap_or_default())
}

pub fn to_datum(text: &str) -> Datum {
    encode(text).as_bytes().into_datum().expect("bytes are never NULL")
}

/// What a `#[pg_extern]` function returns for `text`.
pub fn to_text(text: &str) -> Vec<u8> {
    encode(text).into_bytes()
}

/// What a `#[pg_extern]` function returns for `jsonb`.
pub fn to_jsonb(value: &impl Serialize) -> Vec<u8> {
    let json = encode(&serde_json::to_string(value).or_raise());
    unsafe { pgrx::direct_function_call(pg_sys::jsonb_in, &[Some(json.as_ptr().into())]) }
        .expect("jsonb_in never returns NULL")
}
