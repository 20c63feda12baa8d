//! Fits a context into a number of tokens by leaving out the least useful text first.

use super::Format;
use super::outline::Outline;
use crate::Reason;
use crate::words::{english::stem, split};
use rustc_hash::FxHashSet;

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

    let columns = columns_worst_first(outline, &worst_first);
    let columns_of = |need| columns.iter().filter(move |it| it.need == need);
    let cut_column = |it: &Candidate<'a>| Cut::Column(it.table, it.name);

    let mut cuts = Vec::new();
    for row in (0..tables.iter().map(|table| table.sample_rows).max().unwrap_or(0)).rev() {
        cuts.extend(
            worst_first.iter().filter(|&&at| row < tables[at].sample_rows).map(|&at| Cut::SampleRow(at)),
        );
    }
    cuts.extend(outline.examples.iter().map(|_| Cut::Example));
    cuts.extend(worst_first.iter().map(|&at| Cut::Comments(at)));
    cuts.extend(columns_of(Need::NearMiss).map(cut_column));
    cuts.extend(near_misses.iter().map(|&at| Cut::Table(at)));
    cuts.extend(columns_of(Need::CameWithTable).map(cut_column));
    cuts.extend(outline.values.iter().map(|_| Cut::Value));
    cuts.extend(outline.terms.iter().map(|_| Cut::Term));
    cuts.extend(others.iter().map(|&at| Cut::Table(at)));
    cuts.extend(
        columns_of(Need::Key).chain(columns_of(Need::Asked)).filter(|it| it.table == best).map(cut_column),
    );
    cuts
}

#[derive(Clone, Copy, PartialEq)]
enum Need {
    NearMiss,
    CameWithTable,
    Key,
    Asked,
}

struct Candidate<'a> {
    table: usize,
    name: &'a str,
    need: Need,
    /// The model's score, then the share of the name's words that the question uses.
    worth: (Option<f64>, f64),
}

fn columns_worst_first<'a>(outline: &Outline<'a>, tables: &[usize]) -> Vec<Candidate<'a>> {
    let stems = |text: &str| split(text).iter().map(|word| stem(word)).collect::<FxHashSet<_>>();
    let question = stems(outline.question);
    let sides = outline.joins.iter().flat_map(|join| [&join.left, &join.right]);
    let joined: FxHashSet<_> =
        sides.flat_map(|side| side.columns.iter().map(|name| (side.id, name))).collect();
    let terms =
        outline.terms.iter().filter_map(|term| Some((term.target.table, term.target.column.as_ref()?)));
    let linked: FxHashSet<_> =
        terms.chain(outline.values.iter().map(|found| (found.id, &found.column))).collect();

    let mut columns = Vec::new();
    for &at in tables {
        let table = outline.tables[at].table;
        for shown in outline.tables[at].columns.iter().rev() {
            let name = &shown.column.name;
            let words = stems(name);
            let share = words.intersection(&question).count() as f64 / words.len().max(1) as f64;
            let need = match shown.reason {
                Reason::Model | Reason::Example => Need::Asked,
                _ if share == 1.0 || linked.contains(&(table.id, name)) => Need::Asked,
                _ if joined.contains(&(table.id, name)) || table.primary_key.contains(name) => Need::Key,
                Reason::Key => Need::Key,
                Reason::Margin => Need::NearMiss,
                _ => Need::CameWithTable,
            };
            columns.push(Candidate { table: at, name, need, worth: (shown.score, share) });
        }
    }
    columns.sort_by(|a, b| a.worth.partial_cmp(&b.worth).unwrap_or(std::cmp::Ordering::Equal));
    columns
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
