//! The rules engine: table names, then terms, then column names and values, then key hops.

use crate::index::Place;
use crate::link::Links;
use crate::question::overlap;
use crate::selection::Selection;
use crate::words::english::is_among;
use crate::{Index, Reason, Request};
use std::collections::BTreeMap;
use std::ops::Range;

/// Shorter column names, and these, are in too many tables to point at one.
const SHORTEST_COLUMN_NAME: usize = 6;
const GENERIC_COLUMNS: &str = "status description created updated deleted number";

/// How many of the engine's layers run. Fewer than all are for ablation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum RuleLayers {
    TableNames,
    Terms,
    #[default]
    All,
}

pub fn select(index: &Index, links: &Links, request: &Request, selection: &mut Selection) {
    let mut resolved: Vec<Range<usize>> = Vec::new();
    for (table, facts) in index.facts.iter().enumerate() {
        for words in links.spelled_out(facts.name) {
            selection.keep(Place::table(table), Reason::Name);
            resolved.push(words.clone());
        }
    }
    if request.rule_layers >= RuleLayers::Terms {
        for link in &links.terms {
            selection.keep(link.place, Reason::Term);
            resolved.push(link.words.clone());
        }
    }
    if request.rule_layers == RuleLayers::All {
        keep_columns(index, links, resolved, selection);
    }
    let mut frontier = selection.tables();
    for _ in 0..request.max_depth {
        let mut reached: Vec<_> =
            frontier.iter().flat_map(|&table| index.facts[table].neighbours()).collect();
        reached.retain(|&table| {
            !selection.has_table(table) && selection.keep(Place::table(table), Reason::Join)
        });
        frontier = reached;
    }
    selection.keep_whole_tables(index);
}

/// Columns that the question names, or whose values it quotes, in words that nothing else explains.
fn keep_columns(index: &Index, links: &Links, mut resolved: Vec<Range<usize>>, selection: &mut Selection) {
    // The longest phrase comes first, and a name before a value.
    let mut clues: BTreeMap<_, Vec<Place>> = BTreeMap::new();
    let mut add = |words: &Range<usize>, reason, place| {
        clues
            .entry((std::cmp::Reverse(words.len()), reason == Reason::Value, words.start))
            .or_default()
            .push(place);
    };
    for place in (0..index.facts.len()).flat_map(|table| index.columns_of(table)) {
        let name = index.name_at(place);
        for words in links.spelled_out(name) {
            let is_generic = index
                .vocabulary
                .words_of(name)
                .next()
                .is_some_and(|word| is_among(&word.text, GENERIC_COLUMNS));
            if links.question.excerpt(words).len() >= SHORTEST_COLUMN_NAME && !is_generic {
                add(words, Reason::Name, place);
            }
        }
    }
    links
        .values
        .iter()
        .filter(|link| link.source.is_whole)
        .for_each(|link| add(&link.words, Reason::Value, link.place));
    for ((length, is_value, start), mut places) in clues {
        let words = start..start + length.0;
        // A table that is kept already explains the words, so others that share them are not needed.
        if places.iter().any(|place| selection.has_table(place.table))
            || resolved.iter().any(|other| overlap(other, &words))
        {
            places.retain(|place| selection.has_table(place.table));
        }
        for place in places {
            selection.keep(place, if is_value { Reason::Value } else { Reason::Name });
        }
        resolved.push(words);
    }
}
