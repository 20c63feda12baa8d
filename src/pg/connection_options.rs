//! Settings from a client's connection options, given before this library was loaded.
//!
//! The server accepts any `grasp.*` at that point. If the setting turns out to be for superusers,
//! the server falls back to its built-in default, and what the DBA configured is lost.

use pgrx::pg_sys::{self, GucContext, GucSource, config_generic};
use std::ffi::CStr;

/// Runs `define`, and returns a superusers' setting that a connection option has displaced.
pub fn displaced_by(define: impl FnOnce()) -> Option<String> {
    let is_from_client = |setting: &config_generic| setting.reset_source == GucSource::PGC_S_CLIENT;
    let from_client = names(is_from_client);
    define();
    let candidates = names(|setting| setting.context != GucContext::PGC_USERSET && !is_from_client(setting));
    candidates.into_iter().find(|name| from_client.contains(name))
}

fn names(wanted: impl Fn(&config_generic) -> bool) -> Vec<String> {
    let name =
        |setting: &config_generic| unsafe { CStr::from_ptr(setting.name) }.to_bytes().to_ascii_lowercase();
    // SAFETY: nothing defines a setting while the list is read.
    let settings = unsafe { all_settings() }.iter().map(|&setting| unsafe { &*setting });
    let names = settings.filter(|setting| wanted(setting)).map(name);
    names.filter(|name| name.starts_with(b"grasp.")).filter_map(|name| String::from_utf8(name).ok()).collect()
}

#[cfg(feature = "pg15")]
unsafe fn all_settings<'a>() -> &'a [*mut config_generic] {
    unsafe { std::slice::from_raw_parts(pg_sys::get_guc_variables(), pg_sys::GetNumConfigOptions() as usize) }
}

#[cfg(not(feature = "pg15"))]
unsafe fn all_settings<'a>() -> &'a [*mut config_generic] {
    let mut count = 0;
    let settings = unsafe { pg_sys::get_guc_variables(&mut count) };
    unsafe { std::slice::from_raw_parts(settings, count as usize) }
}
