//! Fits a context into a number of tokens by leaving out the least useful text first.

use super::Format;
use super::outline::Outline;
use crate::Reason;

/// What is left when not even one table fits.
const ALL_CUT: [&str; 2] = ["-- Truncated: all was cut.\n", "-- cut\n"];

/// Counts with tiktoken's o200k. The first call in a process loads it, which is slow.
pub fn count_tokens(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().count_ordinary(text)
}

pub(super) fn fit(outline: &Outline, format: Format, max_tokens: usize) -> String {
    // A token is at least one byte.
    let fits = |text: &str| text.len() <= max_tokens || count_tokens(text) <= max_tokens;
    let whole = format.write(outline);
    if fits(&whole) {
        return whole;
    }
    // Search for the fewest cuts that do. Only a text that was counted is ever returned.
    let cuts = cuts_in_order(outline);
    let (mut too_few, mut enough, mut best) = (0, cuts.len() + 1, None);
    while too_few + 1 < enough {
        let count = too_few.midpoint(enough);
        let mut shorter = outline.clone();
        cuts[..count].iter().for_each(|cut| cut.apply(&mut shorter));
        let text = format.write(&shorter);
        if fits(&text) {
            (enough, best) = (count, Some(text));
        } else {
            too_few = count;
        }
    }
    best.unwrap_or_else(|| ALL_CUT.into_iter().find(|text| fits(text)).unwrap_or_default().into())
}

/// The numbers are positions in the outline's tables.
enum Cut<'a> {
    SampleRow(usize),
    Example,
    Comments(usize),
    Column(usize, &'a str),
    Table(usize),
    Value,
    Term,
}

/// One missing table ruins a query, so everything that merely helps goes before any table does.
fn cuts_in_order<'a>(outline: &Outline<'a>) -> Vec<Cut<'a>> {
    let tables = &outline.tables;
    let mut worst_first: Vec<usize> = (0..tables.len()).rev().collect();
    worst_first
        .sort_by_key(|&at| (tables[at].reason != Reason::Margin, tables[at].reason == Reason::Included));
    let near_misses = worst_first.partition_point(|&at| tables[at].reason == Reason::Margin);
    let Some((&best, others)) = worst_first.split_last() else { return Vec::new() };
    let (near_misses, others) = others.split_at(near_misses.min(others.len()));

    let mut cuts = Vec::new();
    for row in (0..tables.iter().map(|table| table.sample_rows).max().unwrap_or(0)).rev() {
        cuts.extend(
            worst_first.iter().filter(|&&at| row < tables[at].sample_rows).map(|&at| Cut::SampleRow(at)),
        );
    }
    cuts.extend(outline.examples.iter().map(|_| Cut::Example));
    cuts.extend(worst_first.iter().map(|&at| Cut::Comments(at)));
    cuts.extend(column_cuts(outline, &worst_first, |reason| reason == Reason::Margin));
    cuts.extend(near_misses.iter().map(|&at| Cut::Table(at)));
    cuts.extend(column_cuts(outline, &worst_first, |reason| reason == Reason::Included));
    cuts.extend(outline.values.iter().map(|_| Cut::Value));
    cuts.extend(outline.terms.iter().map(|_| Cut::Term));
    cuts.extend(others.iter().map(|&at| Cut::Table(at)));
    cuts.extend(tables[best].columns.iter().rev().map(|shown| Cut::Column(best, &shown.column.name)));
    cuts
}

/// Columns kept for a weak reason, lowest score first. Those that a key or a join uses stay.
fn column_cuts<'a>(
    outline: &Outline<'a>,
    tables: &[usize],
    is_weak: impl Fn(Reason) -> bool,
) -> Vec<Cut<'a>> {
    let mut columns = Vec::new();
    for &at in tables {
        let table = outline.tables[at].table;
        let sides = outline.joins.iter().flat_map(|join| [&join.left, &join.right]);
        let joined = sides.filter(|side| side.id == table.id).flat_map(|side| &side.columns);
        let keys: Vec<_> = joined.chain(&table.primary_key).collect();
        let weak = outline.tables[at].columns.iter().rev().filter(|shown| is_weak(shown.reason));
        let spare = weak.filter(|shown| !keys.contains(&&shown.column.name));
        columns.extend(
            spare.map(|shown| (shown.score.unwrap_or(f64::MIN), Cut::Column(at, &shown.column.name))),
        );
    }
    columns.sort_by(|a, b| a.0.total_cmp(&b.0));
    columns.into_iter().map(|(_, cut)| cut).collect()
}

impl Cut<'_> {
    fn apply(&self, outline: &mut Outline) {
        outline.cut = true;
        match *self {
            Self::SampleRow(at) => outline.tables[at].sample_rows -= 1,
            Self::Example => _ = outline.examples.pop(),
            Self::Comments(at) => outline.tables[at].with_comments = false,
            Self::Column(at, name) => outline.tables[at].columns.retain(|shown| shown.column.name != name),
            Self::Table(at) => outline.tables[at].shown = false,
            Self::Value => _ = outline.values.pop(),
            Self::Term => _ = outline.terms.pop(),
        }
    }
}
