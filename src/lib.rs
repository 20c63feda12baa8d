//! The PostgreSQL extension. Its SQL objects are declared in `sql/objects`.

mod api;
mod call;
mod catalog;
mod check;
mod error;
mod glossary;
mod model;
mod notify;
mod offered;
mod pg;
mod prompt;
mod settings;
mod values;

use pgrx::prelude::*;

pgrx::pg_module_magic!();

#[pg_guard]
pub extern "C-unwind" fn _PG_init() {
    settings::register(|| {
        settings::define();
        prompt::settings::define();
    });
}
