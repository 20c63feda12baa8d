//! The functions that add and remove entries. Adding one again replaces it.

use super::binding::{Bound, Object};
use super::mentions;
use super::permission::Role;
use super::storage::{self, Kind, Name, sides};
use crate::check::{self, Checked};
use crate::error::{OrRaise, SqlError};
use crate::pg::arguments::Arguments;
use crate::pg::names;
use crate::pg::transaction::rolled_back;
use grasp_core::{LONGEST_PHRASE, Request, words};
use pgrx::PgSqlErrorCode::*;
use pgrx::pg_sys::{self, FunctionCallInfo, Oid};
use pgrx::prelude::*;
use std::collections::BTreeSet;

const MAX_TERM_BYTES: usize = 1 << 10;
const MAX_DEFINITION_BYTES: usize = 8 << 10;

#[pg_extern]
fn grasp_add_term(fcinfo: FunctionCallInfo) {
    let mut arguments = unsafe { Arguments::new(fcinfo) };
    let term = phrase(arguments.text(), "term");
    let (relation, column) = (required(arguments.scalar(), "relation"), arguments.text());
    let definition = arguments.text().filter(|text| !text.trim().is_empty());
    limit(term.len(), MAX_TERM_BYTES, "bytes in the term");
    limit(definition.as_ref().map_or(0, String::len), MAX_DEFINITION_BYTES, "bytes in the definition");
    let word_count = words::spans(&term).len();
    limit(word_count, LONGEST_PHRASE, "words in the term");
    if word_count == 0 {
        invalid("the term has no letters or digits", "Give a word or phrase as people would ask with it.");
    }
    let role = Role::current();
    let name = role.name_for(relation, column.as_deref()).or_raise();
    let mentions = mentions::in_definition(definition.as_deref().unwrap_or_default(), &name, &role);
    remove(Some(Kind::Term), Some(&term), |bound| bound.objects[0].name == name);
    storage::add(
        Kind::Term,
        &term,
        definition.as_deref(),
        &[name].into_iter().chain(mentions).collect::<Vec<_>>(),
    );
}

#[pg_extern]
fn grasp_remove_term(fcinfo: FunctionCallInfo) -> i32 {
    let mut arguments = unsafe { Arguments::new(fcinfo) };
    let term = phrase(arguments.text(), "term");
    let (relation, column) = (arguments.scalar(), arguments.text().map(|name| vec![name]));
    remove(Some(Kind::Term), Some(&term), |bound| matches(&bound.objects[..1], relation, &column))
}

#[pg_extern]
fn grasp_add_example(fcinfo: FunctionCallInfo) {
    let mut arguments = unsafe { Arguments::new(fcinfo) };
    let question = phrase(arguments.text(), "question");
    Request::new(&question).validate().or_raise();
    let checked = check::analyze(&required(arguments.text(), "sql")).or_raise();
    let names = names_read(&checked);
    remove(Some(Kind::Example), Some(&question), |_| true);
    storage::add(Kind::Example, &question, Some(&checked.statement), &names);
}

#[pg_extern]
fn grasp_remove_example(fcinfo: FunctionCallInfo) -> i32 {
    let question = phrase(unsafe { Arguments::new(fcinfo) }.text(), "question");
    remove(Some(Kind::Example), Some(&question), |_| true)
}

#[pg_extern]
fn grasp_add_join(fcinfo: FunctionCallInfo) {
    let (mut arguments, role) = (unsafe { Arguments::new(fcinfo) }, Role::current());
    let mut side = |table, columns| -> (Oid, Vec<String>) {
        (required(arguments.scalar(), table), required(arguments.texts(columns), columns))
    };
    let (left, right) = (side("left_table", "left_columns"), side("right_table", "right_columns"));
    if left.1.is_empty() || left.1.len() != right.1.len() {
        invalid("the two sides must have the same number of columns", "Name one or more pairs of columns.");
    }
    if left == right {
        invalid("the two sides are the same", "A table joins itself through different columns.");
    }
    limit(left.1.len(), pg_sys::INDEX_MAX_KEYS as usize, "pairs of columns");
    let mut names = Vec::new();
    for (table, columns) in [&left, &right] {
        names.extend(columns.iter().map(|column| role.name_for(*table, Some(column)).or_raise()));
    }
    for (left_column, right_column) in left.1.iter().zip(&right.1) {
        check_comparable((left.0, left_column), (right.0, right_column));
    }
    remove_joins((Some(left.0), Some(left.1)), (Some(right.0), Some(right.1)));
    storage::add(Kind::Join, "", None, &names);
}

#[pg_extern]
fn grasp_remove_join(fcinfo: FunctionCallInfo) -> i32 {
    let mut arguments = unsafe { Arguments::new(fcinfo) };
    let left = (Some(required(arguments.scalar(), "left_table")), arguments.texts("left_columns"));
    remove_joins(left, (arguments.scalar(), arguments.texts("right_columns")))
}

#[pg_extern]
fn grasp_remove_dangling() -> i32 {
    remove(None, None, |bound| bound.is_dangling())
}

/// Removes the chosen entries among those that the role sees, and returns how many.
fn remove(kind: Option<Kind>, phrase: Option<&str>, is_chosen: impl Fn(&Bound) -> bool) -> i32 {
    let (role, glossary) = (Role::current(), storage::load(kind, phrase));
    let chosen = glossary.bound().filter(|bound| is_chosen(bound) && role.sees(bound));
    let ids: Vec<&str> = chosen.map(|bound| bound.entry.id.as_str()).collect();
    storage::remove(&ids);
    ids.len() as i32
}

/// A table and its columns; `None` stands for any.
type SidePattern = (Option<Oid>, Option<Vec<String>>);

fn remove_joins(one: SidePattern, other: SidePattern) -> i32 {
    remove(Some(Kind::Join), None, |bound| {
        let (left, right) = sides(&bound.objects);
        let fits = |first, second| matches(first, one.0, &one.1) && matches(second, other.0, &other.1);
        fits(left, right) || fits(right, left)
    })
}

fn matches(objects: &[Object], relation: Option<Oid>, columns: &Option<Vec<String>>) -> bool {
    let own_columns = objects.iter().filter_map(|object| object.name.column.as_ref());
    relation.is_none_or(|id| objects[0].relation == Some(id.to_u32()))
        && columns.as_ref().is_none_or(|names| own_columns.eq(names))
}

fn names_read(checked: &Checked) -> Vec<Name> {
    let role = Role::current();
    let mut read: BTreeSet<Name> =
        checked.relations.iter().map(|&id| role.name_for(id, None).or_raise()).collect();
    for &(relation, number) in &checked.columns {
        let whole_row = || 1..=names::class(relation).map_or(0, |class| class.relnatts);
        let numbers = if number == 0 { whole_row() } else { number..=number };
        let columns = numbers.filter_map(|number| names::of_column(relation, number));
        read.extend(columns.map(|column| role.name_for(relation, Some(&column)).or_raise()));
    }
    read.into_iter().collect()
}

/// The join's condition must run.
fn check_comparable(left: (Oid, &String), right: (Oid, &String)) {
    let type_of = |(relation, column): (Oid, &String)| {
        names::column_number(relation, column)
            .map_or(Oid::INVALID, |it| unsafe { pg_sys::get_atttype(relation, it) })
    };
    let (equals, no_parser) = (names::name_list(&[c"="]), std::ptr::null_mut());
    let exists =
        || !unsafe { pg_sys::oper(no_parser, equals, type_of(left), type_of(right), true, -1) }.is_null();
    // The rollback releases the operator's catalog row.
    if !rolled_back(exists).or_raise() {
        let message = format!("columns \"{}\" and \"{}\" cannot be compared with =", left.1, right.1);
        SqlError::new(ERRCODE_DATATYPE_MISMATCH, message)
            .hint("Make a view that casts one of them, and join to that.")
            .raise()
    }
}

/// With single spaces, so that it is found again however it is typed.
fn phrase(text: Option<String>, argument: &str) -> String {
    required(text, argument).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn required<T>(value: Option<T>, argument: &str) -> T {
    value.unwrap_or_else(|| {
        SqlError::new(ERRCODE_NULL_VALUE_NOT_ALLOWED, format!("{argument} must not be NULL"))
            .hint("Only the arguments that have a default may be NULL.")
            .raise()
    })
}

fn limit(count: usize, most: usize, what: &str) {
    if count > most {
        SqlError::new(
            ERRCODE_PROGRAM_LIMIT_EXCEEDED,
            format!("there are {count} {what}, over the limit of {most}"),
        )
        .hint("Shorten it.")
        .raise()
    }
}

fn invalid(message: &str, hint: &str) -> ! {
    SqlError::new(ERRCODE_INVALID_PARAMETER_VALUE, message).hint(hint).raise()
}
