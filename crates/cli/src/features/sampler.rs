//! Draws a database, changes it, and poses a few of its questions as the server would see them.

use super::mix::{Solved, Source, TrainingSet};
use super::restyle::Style;
use super::roughen;
use crate::dataset::{Database, Need, find_values};
use grasp_core::words::{self, english};
use grasp_core::{Example, Index, Place, Term, ValueMatch};
use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};

/// Indexing a schema costs more than a question, so each variant is asked several.
const QUESTIONS_PER_VARIANT: usize = 8;
const OFF_TOPIC_SHARE: f64 = 0.015;
const TERM_SHARE: f64 = 0.04;
const EXAMPLES_SHARE: f64 = 0.15;

pub struct Posed {
    pub question: String,
    pub values: Vec<ValueMatch>,
    pub needs: Vec<Place>,
}

pub struct Variant {
    pub index: Index,
    pub questions: Vec<Posed>,
}

/// A held-out database as it is, with all its questions.
pub fn unchanged(source: &Source) -> Variant {
    let asked = source
        .questions
        .iter()
        .map(|solved| (solved.question.with_evidence(), solved.needs.clone()))
        .collect();
    pose(&source.database, Index::new(source.database.schema()), asked)
}

pub fn draw(set: &TrainingSet, rng: &mut StdRng) -> Variant {
    let weight = |source: &Source| source.questions.len().div_ceil(QUESTIONS_PER_VARIANT);
    let source = set.sources.choose_weighted(rng, weight).expect("a set has questions");
    let mut questions: Vec<&Solved> = source.questions.iter().collect();
    questions.shuffle(rng);
    let (asked, others) = questions.split_at(questions.len().min(QUESTIONS_PER_VARIANT));
    let roughness = set.options.roughness;
    let style = Style::random(rng, roughness);

    let mut database = source.database.clone();
    asked.iter().for_each(|solved| roughen::add_stray_cells(&mut database, &solved.question.question, rng));
    if rng.random_bool(0.3 * roughness) {
        roughen::add_near_duplicates(&mut database, rng);
    }
    if rng.random_bool(set.options.crowding) {
        crowd(&mut database, source, set, rng);
    }
    roughen::drop_declarations(&mut database, rng, roughness);
    style.apply(&mut database);

    let mut schema = database.schema();
    schema.tables.retain(|table| !table.columns.is_empty());
    if rng.random_bool(EXAMPLES_SHARE * roughness) {
        // A rewording of an asked question would give the answer away.
        let distinct = others.iter().filter(|other| asked.iter().all(|solved| solved.needs != other.needs));
        let example = |solved: &&Solved| Example {
            question: style.question(&solved.question.question),
            sql: String::new(),
            reads: solved.needs.iter().map(|&need| database.target(need)).collect(),
        };
        schema.examples = distinct.take(rng.random_range(3..70)).map(example).collect();
    }
    let mut posed = Vec::new();
    for solved in asked {
        let text = if rng.random_bool(0.6) {
            solved.question.with_evidence()
        } else {
            solved.question.question.clone()
        };
        let text = style.question(&if rng.random_bool(0.1) { text.to_lowercase() } else { text });
        schema.terms.extend(
            rng.random_bool(TERM_SHARE).then(|| invent_term(&database, &text, &solved.needs, rng)).flatten(),
        );
        posed.push((text, solved.needs.clone()));
    }
    if let Some(other) =
        set.sources.choose(rng).filter(|other| other.name != source.name && database.tables.len() < 100)
    {
        let stranger =
            other.questions.choose(rng).filter(|_| rng.random_bool(OFF_TOPIC_SHARE * asked.len() as f64));
        posed.extend(stranger.map(|solved| (solved.question.question.clone(), Vec::new())));
    }
    pose(&database, Index::new(schema), posed)
}

/// Small databases sit side by side in schemas of their own; applications grow into one another.
fn crowd(database: &mut Database, source: &Source, set: &TrainingSet, rng: &mut StdRng) {
    let size = (rng.random_range(5.0..6.8f64)).exp() as usize;
    let side_by_side = source.database.tables.len() < 30;
    if side_by_side {
        database.tables.iter_mut().for_each(|table| table.schema = source.name.clone());
    }
    let mut others: Vec<_> = set.sources.iter().filter(|other| other.name != source.name).collect();
    others.shuffle(rng);
    for other in others {
        match side_by_side {
            _ if database.tables.len() >= size => break,
            true => database.absorb(&other.database, &other.name),
            false => roughen::graft(database, &other.database),
        }
    }
}

fn invent_term(database: &Database, question: &str, needs: &[Need], rng: &mut StdRng) -> Option<Term> {
    let term = words::split(question).into_iter().max_by_key(|word| english::rank(word))?;
    Some(Term { term, target: database.target(*needs.choose(rng)?), definition: None })
}

fn pose(database: &Database, index: Index, asked: Vec<(String, Vec<Need>)>) -> Variant {
    let sets = database.value_sets();
    let place = |(table, column): Need| Some(Place { table: index.position(table)?, column });
    let pose = |(question, needs): (String, Vec<Need>)| Posed {
        values: find_values(&question, &sets),
        needs: needs.into_iter().filter_map(place).collect(),
        question,
    };
    Variant { questions: asked.into_iter().map(pose).collect(), index }
}
