//! The shipped model on schemas of our own.

mod common;

use common::*;
use grasp_core::*;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng, rngs::StdRng};

const NOUNS: [&str; 12] = [
    "berth", "cargo", "crew", "customs", "dock", "fuel", "pilot", "route", "tariff", "tide", "tug", "vessel",
];

/// 144 tables with keys and near-duplicate names, so that a shortlist is needed.
fn harbour() -> Schema {
    let table = |a: &str, b: &str| match a == b {
        true => format!("{a}: id, name text, created_at date"),
        false => format!("{a}_{b}: id, {a}_id>{a}, {b}_id>{b}, {b}_fee numeric, note text"),
    };
    schema(&NOUNS.iter().flat_map(|a| NOUNS.iter().map(|b| table(a, b))).collect::<Vec<_>>().join("\n"))
}

#[test]
fn keeps_what_the_papers_case_study_needs() {
    let index = Index::new(schema(
        "district: District_ID, Name text, Area_km real, Population real, Density_km real, Government_website text
         spokesman: Spokesman_ID, Name text, Age, Speach_title text, Rank_position real, Points real
         spokesman_district: Spokesman_ID, District_ID, Start_year real",
    ));
    let question = "What is the total population of the districts whose areas are in the top 3?";
    let answer = ask(&index, Engine::Model(&mut model()), &Request::new(question));
    let columns =
        answer.tables.iter().flat_map(|table| &table.columns).filter(|column| column.reason == Reason::Model);
    assert_eq!(columns.map(|column| column.name.as_str()).collect::<Vec<_>>(), ["Area_km", "Population"]);
}

#[test]
fn a_time_phrase_keeps_a_date_even_with_no_margin() {
    let index = Index::new(schema("refund: id, amount numeric, ts timestamp\nshelf: id, label text"));
    let answer = ask(
        &index,
        Engine::Model(&mut model()),
        &Request { margin: Some(0.0), ..Request::new("refunds last week") },
    );
    assert_eq!(table_names(&answer), ["refund"]);
    assert!(answer.tables[0].columns.iter().any(|column| column.name == "ts"));
}

#[test]
fn reads_a_long_question_to_its_end() {
    let question = format!("{} list each tug by name", "as we discussed in the meeting, ".repeat(200));
    let answer = ask(&Index::new(harbour()), Engine::Model(&mut model()), &Request::new(&question));
    assert!(table_names(&answer).contains(&"tug"));
}

#[test]
fn answers_hold_together_and_never_depend_on_the_cache() {
    let (index, mut rng) = (Index::new(harbour()), StdRng::seed_from_u64(7));
    let (mut warm, mut cold) = (model(), model());
    let words = [&NOUNS[..], &["per", "fee", "total", "yesterday", "船", "'", "é", "?", "12"]].concat();
    for _ in 0..20 {
        let length = rng.random_range(1..8);
        let question = words.choose_multiple(&mut rng, length).copied().collect::<Vec<_>>().join(" ");
        let request = Request {
            max_tables: rng.random_range(1..12),
            margin: Some(rng.random_range(0.0..0.5)),
            ..Request::new(&question)
        };
        let answer = ask(&index, Engine::Model(&mut warm), &request);
        cold.clear_cache();
        assert_eq!(answer, ask(&index, Engine::Model(&mut cold), &request));
        assert!(answer.tables.len() <= request.max_tables as usize);
        for table in &answer.tables {
            assert_eq!(table.reason == Reason::Model, table.score >= answer.thresholds.table, "{question}");
            assert!(
                table
                    .columns
                    .iter()
                    .all(|column| (column.reason == Reason::Model)
                        == (column.score >= answer.thresholds.column))
            );
        }
        for side in answer.joins.iter().flat_map(|join| [&join.left, &join.right]) {
            let table = answer.tables.iter().find(|table| table.id == side.id).unwrap();
            assert!(side.columns.iter().all(|name| table.columns.iter().any(|column| column.name == *name)));
        }
    }
}
