//! `grasp_evaluate`: how well the stored examples are answered.

use crate::call::Call;
use crate::error::OrRaise;
use crate::pg::arguments::Arguments;
use crate::pg::check_for_interrupts;
use crate::pg::text::to_text;
use crate::{catalog, values};
use grasp_core::{Request, Tally, evaluate_examples};
use pgrx::pg_sys::FunctionCallInfo;
use pgrx::prelude::*;

#[pg_extern]
#[expect(clippy::type_complexity, reason = "pgrx reads the columns from the signature")]
fn grasp_evaluate(
    fcinfo: FunctionCallInfo,
) -> TableIterator<
    'static,
    (
        name!(level, Vec<u8>),
        name!(examples, i32),
        name!(precision, Option<f64>),
        name!(recall, Option<f64>),
        name!(completeness, Option<f64>),
        name!(mean_kept, Option<f64>),
    ),
> {
    let call = Call::read_options(String::new(), &mut unsafe { Arguments::new(fcinfo) });
    // Bad options are refused even when there is no example to ask.
    call.request("any question").validate().or_raise();
    let view = catalog::view(&call.selection);
    let include = call.included(&view);
    let evaluation = call.engine.run(|engine| {
        evaluate_examples(
            &view.index,
            engine,
            &mut |question| Request {
                include: include.clone(),
                values: values::find(&view, question),
                ..call.request(question)
            },
            &check_for_interrupts,
        )
    });
    TableIterator::new([("table", evaluation.tables), ("column", evaluation.columns)].map(
        |(level, tally)| {
            let figure = |of: fn(&Tally) -> f64| (tally.questions > 0).then(|| of(&tally));
            let (precision, recall) = (figure(Tally::precision), figure(Tally::recall));
            let (completeness, mean_kept) = (figure(Tally::completeness), figure(Tally::mean_kept));
            (to_text(level), tally.questions as i32, precision, recall, completeness, mean_kept)
        },
    ))
}
