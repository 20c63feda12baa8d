//! Whole-word links from a question to names, terms and values. Both engines start here.

use crate::index::{NameId, Place};
use crate::question::Question;
use crate::{Index, Request, Term, ValueMatch, ValueProbe};
use rustc_hash::FxHashMap;
use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Link<T> {
    pub place: Place,
    pub words: Range<usize>,
    pub source: T,
}

#[derive(Clone, Debug)]
pub struct Links<'a> {
    pub question: Question<'a>,
    /// Where the question spells out a whole name.
    pub names: FxHashMap<NameId, Vec<Range<usize>>>,
    pub terms: Vec<Link<&'a Term>>,
    pub values: Vec<Link<ValueMatch>>,
    pub left_out_example: Option<usize>,
}

impl<'a> Links<'a> {
    pub fn new(index: &'a Index, request: &Request<'a>) -> Self {
        let question = Question::new(request.question);
        let mut names: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let mut terms = Vec::new();
        for phrase in question.phrases() {
            for &name in index.vocabulary.names_by_key.get(&phrase.key).into_iter().flatten() {
                names.entry(name).or_default().push(phrase.words.clone());
            }
            let entries = index.terms.get(&phrase.key).into_iter().flatten();
            terms.extend(entries.map(|(term, place)| Link {
                place: *place,
                words: phrase.words.clone(),
                source: term,
            }));
        }
        terms.sort_by_key(|link| (link.words.start, link.place));
        Self {
            question,
            names,
            terms,
            values: value_links(index, request),
            left_out_example: request.left_out_example,
        }
    }

    pub fn spelled_out(&self, name: NameId) -> &[Range<usize>] {
        self.names.get(&name).map_or(&[], Vec::as_slice)
    }

    /// The links of a part of the question, as if it were the whole.
    pub fn window(&self, window: Range<usize>) -> Self {
        let shift = |words: &Range<usize>| {
            (window.contains(&words.start))
                .then(|| words.start - window.start..words.end.min(window.end) - window.start)
        };
        fn shifted<T: Clone>(
            links: &[Link<T>],
            shift: impl Fn(&Range<usize>) -> Option<Range<usize>>,
        ) -> Vec<Link<T>> {
            links
                .iter()
                .filter_map(|link| Some(Link { words: shift(&link.words)?, ..link.clone() }))
                .collect()
        }
        Self {
            question: Question {
                text: self.question.text,
                words: self.question.words[window.clone()].to_vec(),
            },
            names: self
                .names
                .iter()
                .map(|(&name, places)| (name, places.iter().filter_map(shift).collect()))
                .collect(),
            terms: shifted(&self.terms, shift),
            values: shifted(&self.values, shift),
            left_out_example: self.left_out_example,
        }
    }
}

fn value_links(index: &Index, request: &Request) -> Vec<Link<ValueMatch>> {
    let probe = ValueProbe::new(request.question);
    let matches =
        request.values.iter().cloned().chain(index.labels.iter().flat_map(|labels| probe.find(labels)));
    let link = |found: ValueMatch| {
        let table = index.position(found.id)?;
        let place = Place::column(table, index.tables()[table].column_position(&found.column)?);
        Some(Link { place, words: found.words.clone(), source: found })
    };
    let mut links: Vec<_> = matches.filter_map(link).collect();
    // One word of a value is no clue when the question quotes a longer value around it.
    let mut quoted: Vec<_> =
        links.iter().filter(|link| link.words.len() > 1).flat_map(|link| link.words.clone()).collect();
    quoted.sort_unstable();
    links.retain(|link| link.source.is_whole || quoted.binary_search(&link.words.start).is_err());
    links.sort_by(|a, b| {
        (a.place, a.words.start, &a.source.value).cmp(&(b.place, b.words.start, &b.source.value))
    });
    links.dedup_by(|a, b| a.place == b.place && a.source.value == b.source.value);
    links
}
