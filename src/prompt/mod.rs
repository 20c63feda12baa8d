//! The functions of `sql/objects/40_prompts.sql`.

mod errors;
mod generate;
pub mod settings;
mod widen;

use crate::call::Call;
use crate::catalog::View;
use crate::check::check;
use crate::error::OrRaise;
use crate::pg::arguments::Arguments;
use crate::pg::text::to_text;
use crate::values;
use grasp_core::Answer;
use grasp_core::context::{self, Options, Samples};
use pgrx::pg_sys::FunctionCallInfo;
use pgrx::prelude::*;

#[pg_extern]
fn grasp_context(fcinfo: FunctionCallInfo) -> Option<Vec<u8>> {
    let (call, options) = read_arguments(unsafe { Arguments::new(fcinfo) })?;
    let (view, answer) = call.prune();
    Some(to_text(&render(&view, &answer, &options)))
}

#[pg_extern]
fn grasp_check_sql(fcinfo: FunctionCallInfo) -> Option<Vec<u8>> {
    let sql = unsafe { Arguments::new(fcinfo) }.text()?;
    Some(to_text(&check(&sql).or_raise().statement))
}

#[pg_extern]
fn grasp_sql(fcinfo: FunctionCallInfo) -> Option<Vec<u8>> {
    let (call, options) = read_arguments(unsafe { Arguments::new(fcinfo) })?;
    Some(to_text(&generate::sql(&call, options)))
}

/// `None` if the question is NULL.
fn read_arguments(mut arguments: Arguments) -> Option<(Call, Options)> {
    let call = Call::read(&mut arguments)?;
    let default = Options::default();
    let options = Options {
        format: arguments.text().map_or(default.format, |name| name.to_ascii_lowercase().parse().or_raise()),
        max_tokens: arguments.scalar(),
        sample_rows: arguments.scalar().unwrap_or(default.sample_rows),
        examples: arguments.scalar().unwrap_or(default.examples),
        values: true,
    };
    options.validate().or_raise();
    Some((call, options))
}

fn render(view: &View, answer: &Answer, options: &Options) -> String {
    let sampled = answer.tables.iter().filter(|_| options.values && options.sample_rows > 0);
    let samples = sampled.filter_map(|kept| {
        let table = view.index.table(kept.id)?;
        let columns = context::shown_columns(table, kept);
        Some((kept.id, values::sample_rows(table, &columns, options.sample_rows as usize)))
    });
    context::render(&view.index, answer, &samples.collect::<Samples>(), options).or_raise()
}
