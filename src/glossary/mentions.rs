//! The tables and columns that a definition names, so that its term is hidden along with them.

use super::permission::Role;
use super::storage::Name;
use crate::pg::{names, text};
use pgrx::pg_sys::{self, Oid};
use std::collections::BTreeSet;

/// Those that the role may read, written as in SQL: `refunds`, `hr.payroll.salary`, or a bare
/// column of the term's own table.
pub fn in_definition(definition: &str, target: &Name, role: &Role) -> BTreeSet<Name> {
    let own_table = names::relation_named(&target.schema, &target.table);
    let unqualified = |table: &str| {
        let on_path = unsafe { pg_sys::RelnameGetRelid(text::encode(table).as_ptr()) };
        [on_path, names::relation_named(&target.schema, table)]
    };
    let mut mentions = BTreeSet::new();
    let mut try_object = |relation: Oid, column: Option<&String>| {
        let name = |column| role.name_for(relation, column).ok();
        mentions.extend(name(column.map(String::as_str)).or_else(|| name(None)));
    };
    for parts in dotted_names(definition) {
        try_object(own_table, parts.last());
        unqualified(&parts[0]).into_iter().for_each(|relation| try_object(relation, parts.get(1)));
        if let [schema, table, rest @ ..] = &parts[..] {
            try_object(names::relation_named(schema, table), rest.first());
        }
    }
    mentions.retain(|name| name != target && !(name.column.is_none() && target.is_in(name)));
    mentions
}

/// Each run of identifiers joined by dots, folded to lower case unless it is quoted.
fn dotted_names(text: &str) -> BTreeSet<Vec<String>> {
    let mut is_quoted = false;
    let runs = text.split(|letter: char| {
        is_quoted ^= letter == '"';
        !is_quoted && !letter.is_alphanumeric() && !"_$.\"".contains(letter)
    });
    let identifier = |part: &str| match part.strip_prefix('"') {
        Some(quoted) => quoted.trim_end_matches('"').to_owned(),
        None => part.to_ascii_lowercase(),
    };
    let parts =
        |run: &str| run.split('.').filter(|part| !part.is_empty()).map(identifier).collect::<Vec<_>>();
    runs.map(parts).filter(|parts| !parts.is_empty()).collect()
}
