//! Joins that names imply and no constraint declares.

use super::{Index, Key, NameId};
use crate::words::english::is_among;
use crate::{TypeClass, types};
use rustc_hash::FxHashMap;

/// A table's position and a column's.
type End = (usize, usize);

const KEY_WORDS: &str = "id key code no number uuid guid fk pk sk ref";
const ROLES: &str = "author owner creator assignee reviewer approver requester sender recipient reporter editor \
    updater modifier actor manager by";
const PEOPLE: [&str; 5] = ["user", "employee", "person", "account", "member"];
/// A key name shared by more tables than this, and owned by none, joins nothing in particular.
const MOST_SHARERS: usize = 8;
/// Bounds the work where thousands of tables end in the same word.
const MOST_NAMESAKES: usize = 32;

struct Guesser<'a> {
    index: &'a Index,
    /// The keys of each name's words.
    spelled: Vec<Vec<&'a str>>,
    /// Tables by every tail of their name: `shop_order_lines` is under "line" and "orderline" too.
    by_tail: FxHashMap<String, Vec<usize>>,
    /// Where declared keys on columns of this name lead; `None` is back to their own table.
    precedents: FxHashMap<NameId, Vec<Option<End>>>,
    /// Tables by the name of their one-column primary key.
    owners: FxHashMap<NameId, Vec<usize>>,
}

pub fn infer(index: &Index) -> Vec<Key> {
    let guesser = Guesser::new(index);
    let mut keys = Vec::new();
    let mut unowned: FxHashMap<NameId, Vec<End>> = FxHashMap::default();
    for (table, facts) in index.facts.iter().enumerate() {
        for (column, column_facts) in facts.columns.iter().enumerate() {
            let can_refer =
                matches!(column_facts.class, TypeClass::Number | TypeClass::Text | TypeClass::Other);
            if column_facts.is_reference || !can_refer || guesser.is_generic(column_facts.name) {
                continue;
            }
            match guesser.target((table, column)) {
                Some(target) if target == (table, column) => {}
                Some(target) => keys.push(Key::inferred((table, column), target)),
                None if guesser.subject(column_facts.name).is_some() && !index.tables[table].is_view() => {
                    unowned.entry(column_facts.name).or_default().push((table, column));
                }
                None => {}
            }
        }
    }
    // Where nothing is declared at all, a shared key name is the only clue there is.
    let is_loose = |end: &&End| index.facts[end.0].keys.is_empty();
    for sharers in unowned.values().filter(|sharers| sharers.len() <= MOST_SHARERS) {
        for (at, &from) in sharers.iter().enumerate() {
            let joinable = |to: &&End| (is_loose(to) || is_loose(&&from)) && comparable(index, from, **to);
            keys.extend(sharers[..at].iter().filter(joinable).map(|&to| Key::inferred(from, to)));
        }
    }
    keys.sort_unstable();
    keys
}

/// The `(x_type, x_id)` columns of a table whose `x_id` can point into any table.
pub fn polymorphic_pairs(index: &Index, table: usize) -> Vec<(usize, usize)> {
    let columns = &index.facts[table].columns;
    let ending_in = |endings: &'static str| {
        columns.iter().enumerate().filter_map(move |(at, column)| {
            let (&last, subject) = index.vocabulary.names[column.name].words.split_last()?;
            let fits = !subject.is_empty()
                && !column.is_reference
                && is_among(&index.vocabulary.words[last].key, endings);
            fits.then_some((at, subject))
        })
    };
    let pair = |(id, subject)| Some((ending_in("type").find(|&(_, other)| other == subject)?.0, id));
    ending_in("id").filter_map(pair).collect()
}

/// Whether `=` works between the two columns.
pub fn comparable(index: &Index, a: End, b: End) -> bool {
    let class = |(table, column): End| index.facts[table].columns[column].class;
    let [left, right] = [a, b].map(|(table, column)| &index.tables[table].columns[column]);
    let is_uuid = |column: &crate::Column| column.underlying_type().eq_ignore_ascii_case("uuid");
    let is_scalar = |column: &crate::Column| !types::is_array(column) && column.labels.is_empty();
    class(a) == class(b)
        && is_scalar(left)
        && is_scalar(right)
        && (class(a) != TypeClass::Other || is_uuid(left) && is_uuid(right))
}

impl<'a> Guesser<'a> {
    fn new(index: &'a Index) -> Self {
        let spell = |name| index.vocabulary.words_of(name).map(|word| word.key.as_str()).collect();
        let mut guesser = Self {
            index,
            spelled: (0..index.vocabulary.names.len()).map(spell).collect(),
            by_tail: FxHashMap::default(),
            precedents: FxHashMap::default(),
            owners: FxHashMap::default(),
        };
        for (table, facts) in
            index.facts.iter().enumerate().filter(|(table, _)| !index.tables[*table].is_view())
        {
            let words = &guesser.spelled[facts.name];
            (0..words.len())
                .for_each(|start| guesser.by_tail.entry(words[start..].concat()).or_default().push(table));
            if let [key] = facts.primary_key[..] {
                guesser.owners.entry(facts.columns[key].name).or_default().push(table);
            }
        }
        for tables in guesser.by_tail.values_mut().chain(guesser.owners.values_mut()) {
            tables.sort_by_key(|&table| guesser.spelled[index.facts[table].name].len());
        }
        for key in index.keys.iter().filter(|key| key.columns.len() == 1) {
            let target = (key.table != key.ref_table).then_some((key.ref_table, key.ref_columns[0]));
            guesser
                .precedents
                .entry(index.facts[key.table].columns[key.columns[0]].name)
                .or_default()
                .push(target);
        }
        guesser.precedents.retain(|_, targets| keep_majority(targets));
        guesser
    }

    fn is_generic(&self, name: NameId) -> bool {
        match self.spelled[name][..] {
            [only] => is_among(only, KEY_WORDS) || is_among(only, "name type date version"),
            [first, _] => is_among(first, "row external record"),
            _ => false,
        }
    }

    /// "billing customer" in `billing_customer_id`; `None` if the name is not a key's.
    fn subject(&self, name: NameId) -> Option<&[&'a str]> {
        match &self.spelled[name][..] {
            [subject @ .., last] if is_among(last, KEY_WORDS) && !subject.is_empty() => Some(subject),
            [first, subject @ ..] if is_among(first, "id fk") && !subject.is_empty() => Some(subject),
            words @ [_, .., "by"] => Some(words),
            _ => None,
        }
    }

    fn target(&self, from: End) -> Option<End> {
        let column = &self.index.facts[from.0].columns[from.1];
        let subject = self.subject(column.name);
        let precedent =
            || self.precedents.get(&column.name)?[0].filter(|&to| comparable(self.index, from, to));
        let owner = || self.best(from, self.owners.get(&column.name)?, usize::MAX);
        let Some(subject) = subject else {
            // A bare `customer` is a key only if it is a number, or if it is one elsewhere.
            let words = &self.spelled[column.name];
            let is_integer = self.index.tables[from.0].columns[from.1]
                .underlying_type()
                .to_ascii_lowercase()
                .contains("int");
            let is_whole =
                |to: &End| to.0 != from.0 && self.spelled[self.index.facts[to.0].name].len() == words.len();
            let named = || is_integer.then(|| self.named(from, words).filter(is_whole)).flatten();
            return precedent()
                .or_else(named)
                .or_else(|| owner().filter(|to| self.mentions(column.name, to.0)));
        };
        if subject == ["parent"] {
            return self.key_column(from, from.0);
        }
        let local = self
            .named(from, subject)
            .filter(|to| self.index.tables[to.0].schema == self.index.tables[from.0].schema);
        local
            .or_else(precedent)
            .or_else(|| self.named(from, subject))
            .or_else(owner)
            .or_else(|| (1..subject.len()).find_map(|start| self.named(from, &subject[start..])))
            .or_else(|| {
                is_among(subject.last()?, ROLES)
                    .then(|| PEOPLE.iter().find_map(|&people| self.named(from, &[people])))?
            })
    }

    fn mentions(&self, name: NameId, table: usize) -> bool {
        self.spelled[self.index.facts[table].name]
            .iter()
            .any(|word| self.spelled[name].concat().starts_with(word))
    }

    fn named(&self, from: End, words: &[&str]) -> Option<End> {
        self.best(from, self.by_tail.get(&words.concat())?, words.len())
    }

    /// The likeliest of several tables: near the referring one, much referred to, and with few
    /// words in its name beyond the `matched` last ones.
    fn best(&self, from: End, tables: &[usize], matched: usize) -> Option<End> {
        let own = &self.spelled[self.index.facts[from.0].name];
        let is_local = |table: usize| self.index.tables[table].schema == self.index.tables[from.0].schema;
        // A tenant's own copies must be found among thousands.
        let local = tables.iter().skip(MOST_NAMESAKES).filter(|&&table| is_local(table)).take(MOST_NAMESAKES);
        let scored = tables.iter().take(MOST_NAMESAKES).chain(local).filter_map(|&table| {
            let facts = &self.index.facts[table];
            let words = &self.spelled[facts.name];
            let extra = &words[..words.len().saturating_sub(matched)];
            let foreign = extra.iter().filter(|word| word.len() > 1 && !own.contains(word)).count() as f32;
            let shared = extra.iter().filter(|word| own.contains(word)).count() as f32;
            let score = 0.6 * shared.min(1.0) - foreign
                + 0.25 * (facts.children.len() as f32).ln_1p()
                + f32::from(is_local(table));
            // `line_id` in `order_line` may be its own key, but `order_id` there is not.
            let to = self
                .key_column(from, table)
                .filter(|to| to.0 != from.0 || *to == from || extra.is_empty())?;
            (foreign < 2.0 || tables.len() == 1).then_some((score, to))
        });
        scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, to)| to)
    }

    /// The column of `table` that `from` would refer to.
    fn key_column(&self, from: End, table: usize) -> Option<End> {
        let facts = &self.index.facts[table];
        let name = self.index.facts[from.0].columns[from.1].name;
        let spelled =
            |words: &[&str]| facts.columns.iter().position(|column| self.spelled[column.name] == words);
        let ending =
            self.spelled[name].last().copied().filter(|last| is_among(last, "code number no uuid guid"));
        let primary = (facts.primary_key.len() == 1).then(|| facts.primary_key[0]);
        let namesake = spelled(&self.spelled[name])
            .filter(|&column| !facts.columns[column].is_reference || primary == Some(column));
        let namesake =
            namesake.filter(|_| self.subject(name).is_some() && (table != from.0 || primary.is_none()));
        let options = [namesake, ending.and_then(|ending| spelled(&[ending])), primary, spelled(&["id"])];
        options
            .into_iter()
            .flatten()
            .map(|column| (table, column))
            .find(|&to| comparable(self.index, from, to))
    }
}

/// Reduces `targets` to the one that over half of them are, if there is one.
fn keep_majority(targets: &mut Vec<Option<End>>) -> bool {
    targets.sort_unstable();
    let middle = targets[targets.len() / 2];
    let has_majority = 2 * targets.iter().filter(|&&target| target == middle).count() > targets.len();
    *targets = vec![middle];
    has_majority
}
