//! From scores to the kept tables and columns.

use crate::index::Place;
use crate::joins::{LEADING_TABLES, paths};
use crate::link::Links;
use crate::question::overlap;
use crate::scores::Scores;
use crate::selection::Selection;
use crate::{Index, Reason, TypeClass, examples};

/// What a path may cost between tables that the model keeps, and from one within the margin.
const SURE_PATH_BUDGET: f32 = 5.0;
const MARGIN_PATH_BUDGET: f32 = 1.5;
/// The answer is unsure unless its best table leads the threshold by this much.
const SURE_LEAD: f32 = 0.05;
/// A value in more tables than this does not say which one is meant.
const MOST_HOLDERS: usize = 2;

/// Returns whether the model is sure.
pub fn select(
    index: &Index,
    links: &Links,
    scores: &Scores,
    similarities: &[f32],
    margin: f64,
    selection: &mut Selection,
) -> bool {
    let ranking = scores.ranking();
    let reason = |place: Place| match scores.score(place)? - scores.threshold(place) {
        0.0.. => Some(Reason::Model),
        lead => (lead >= -margin).then_some(Reason::Margin),
    };
    let tables_for =
        |wanted| ranking.iter().copied().filter(move |&table| reason(Place::table(table)) == Some(wanted));

    links.terms.iter().for_each(|link| _ = selection.keep(link.place, Reason::Term));
    tables_for(Reason::Model).for_each(|table| _ = selection.keep(Place::table(table), Reason::Model));
    if let Some(&example) = examples::ranking(similarities)
        .first()
        .filter(|&&example| similarities[example] >= examples::SAME_QUESTION)
    {
        index.example_facts[example]
            .reads
            .iter()
            .for_each(|&place| _ = selection.keep(place, Reason::Example));
    }
    keep_quoted_values(index, links, scores, selection);
    keep_named_tables(index, links, scores, selection);
    connect_kept(index, scores, selection);
    for table in tables_for(Reason::Margin) {
        let is_new = !selection.has_table(table);
        if selection.keep(Place::table(table), Reason::Margin) && is_new {
            let path =
                paths::connect(index, scores, table, |other| selection.has_table(other), MARGIN_PATH_BUDGET);
            keep_path(&path.unwrap_or_default(), selection);
        }
    }
    // A junction says nothing without both of its ends, one of which the question may only hint at.
    for table in selection.tables().into_iter().take(LEADING_TABLES) {
        let facts = &index.facts[table];
        if facts.is_junction() && facts.parents.len() == 2 {
            keep_path(&facts.parents, selection);
        }
    }
    for table in selection.tables() {
        for (column, reason) in index.columns_of(table).filter_map(|column| Some((column, reason(column)?))) {
            selection.keep(column, reason);
        }
    }
    keep_linked_columns(index, links, scores, selection);
    ranking.first().and_then(|&best| scores.lead(Place::table(best))).is_some_and(|lead| lead >= SURE_LEAD)
}

/// A value that few tables hold keeps one of them, unless a kept table or a name explains the words.
fn keep_quoted_values(index: &Index, links: &Links, scores: &Scores, selection: &mut Selection) {
    let mut quoted: Vec<_> = links.values.iter().filter(|link| link.source.is_whole).collect();
    quoted.sort_by_key(|link| (std::cmp::Reverse(link.words.len()), link.words.start));
    let kept_places =
        selection.tables().into_iter().flat_map(|table| index.columns_of(table).chain([Place::table(table)]));
    let mut explained: Vec<_> =
        kept_places.flat_map(|place| links.spelled_out(index.name_at(place))).cloned().collect();
    for holders in quoted.chunk_by(|a, b| a.words == b.words) {
        let words = &holders[0].words;
        let is_explained = holders.iter().any(|link| selection.has_table(link.place.table))
            || explained.iter().any(|other| overlap(other, words) && other.len() >= words.len());
        if !is_explained && holders.chunk_by(|a, b| a.place.table == b.place.table).count() <= MOST_HOLDERS {
            scores
                .best(holders.iter().map(|link| link.place))
                .map(|column| selection.keep(column, Reason::Value));
        }
        explained.push(words.clone());
    }
}

/// A table that the question names is kept, unless a kept table's name has the same words.
fn keep_named_tables(index: &Index, links: &Links, scores: &Scores, selection: &mut Selection) {
    for table in scores.ranking() {
        let name = index.facts[table].name;
        let shares_words = |kept: &usize| {
            index.vocabulary.words_of(name).all(|word| {
                index.vocabulary.words_of(index.facts[*kept].name).any(|other| other.key == word.key)
            })
        };
        if !links.spelled_out(name).is_empty() && !selection.tables().iter().any(shares_words) {
            selection.keep(Place::table(table), Reason::Name);
        }
    }
}

/// Joins up the kept tables: first those that a key already joins, then the rest by the cheapest path.
fn connect_kept(index: &Index, scores: &Scores, selection: &mut Selection) {
    let mut waiting = selection.tables();
    let mut connected = std::collections::BTreeSet::new();
    while !waiting.is_empty() {
        let adjacent = waiting
            .iter()
            .position(|&table| index.facts[table].neighbours().any(|other| connected.contains(&other)));
        let table = waiting.remove(adjacent.unwrap_or(0));
        if adjacent.is_none() && !connected.is_empty() {
            let path =
                paths::connect(index, scores, table, |other| connected.contains(&other), SURE_PATH_BUDGET)
                    .unwrap_or_default();
            keep_path(&path, selection);
            connected.extend(path.into_iter().filter(|&stop| selection.has_table(stop)));
        }
        connected.insert(table);
    }
}

/// Half a path joins nothing, so it is kept whole or not at all.
fn keep_path(path: &[usize], selection: &mut Selection) {
    let missing: Vec<_> = path.iter().filter(|&&table| !selection.has_table(table)).collect();
    if !missing.is_empty() && selection.has_room_for(missing.len()) {
        missing.into_iter().for_each(|&table| _ = selection.keep(Place::table(table), Reason::Join));
    }
}

/// In kept tables: the columns that hold a quoted value, that are named, or that a time phrase needs.
fn keep_linked_columns(index: &Index, links: &Links, scores: &Scores, selection: &mut Selection) {
    for link in links.values.iter().filter(|link| link.source.is_whole) {
        if selection.has_table(link.place.table) {
            selection.keep(link.place, Reason::Value);
        }
    }
    let tells_time = links.question.tells_time();
    for (rank, table) in selection.tables().into_iter().enumerate() {
        if rank > 0 && selection.reason(Place::table(table)) == Some(Reason::Margin) {
            continue;
        }
        let named =
            index.columns_of(table).filter(|&column| !links.spelled_out(index.name_at(column)).is_empty());
        let date = scores.best(
            index
                .columns_of(table)
                .filter(|&column| tells_time && index.class_at(column) == Some(TypeClass::Time)),
        );
        named.chain(date).for_each(|column| _ = selection.keep(column, Reason::Name));
    }
}
