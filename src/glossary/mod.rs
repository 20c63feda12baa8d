//! Terms, examples and joins that users have added.
//!
//! An entry is stored with the names that its objects had, and bound to the catalog whenever it is
//! used. Renames are recorded apart from it, so DDL never touches an entry.

mod binding;
mod edit;
mod evaluate;
mod listing;
mod mentions;
mod permission;
mod rename_trigger;
mod renames;
mod rewrite;
mod storage;

use crate::pg::transaction::{rolled_back, with_settings};
use crate::pg::{PerBackend, per_backend};
use binding::Object;
use grasp_core::catalog::{Changes, Visible};
use grasp_core::{Example, ForeignKey, Target, Term, UserJoin};
use permission::Role;
use storage::{Glossary, Kind};

#[derive(Default)]
struct Cache {
    glossary: Glossary,
    is_current: bool,
}

thread_local! {
    static CACHE: PerBackend<Cache> = per_backend();
}

/// Catches up with `changes`, at the start of every call; true if what [`attach`] adds may differ.
pub fn refresh(changes: &Changes) -> bool {
    CACHE.with(|cache| {
        let mut cache = cache.borrow_mut();
        cache.is_current &= !storage::is_touched_by(changes);
        if cache.is_current {
            return false;
        }
        // While the storage is locked, as by VACUUM FULL, the last copy serves.
        let load = || with_settings(&[("lock_timeout", "1")], || storage::load(None, None));
        let Ok(glossary) = rolled_back(load) else { return false };
        let differs = glossary != cache.glossary;
        *cache = Cache { glossary, is_current: true };
        differs
    })
}

/// Adds the current role's entries to its schema. The index drops those that are out of scope.
pub fn attach(visible: &mut Visible) {
    let Visible { schema, folded } = visible;
    let target = |object: &Object| {
        let id = object.relation?;
        Some(Target { table: *folded.get(&id).unwrap_or(&id), column: object.name.column.clone() })
    };
    CACHE.with(|cache| {
        let role = Role::current();
        for bound in cache.borrow().glossary.bound().filter(|bound| !bound.is_dangling() && role.sees(bound))
        {
            let targets: Vec<Target> = bound.objects.iter().filter_map(target).collect();
            let (phrase, body) = (bound.entry.phrase.clone(), bound.entry.body.clone());
            match bound.entry.kind {
                Kind::Term => {
                    schema.terms.push(Term { term: phrase, target: targets[0].clone(), definition: body })
                }
                Kind::Example => {
                    schema.examples.push(Example { question: phrase, sql: bound.sql(), reads: targets })
                }
                Kind::Join => schema.joins.push(user_join(&targets)),
            }
        }
    });
}

fn user_join(targets: &[Target]) -> UserJoin {
    let (left, right) = storage::sides(targets);
    let names = |side: &[Target]| side.iter().filter_map(|target| target.column.clone()).collect();
    let key = ForeignKey { columns: names(left), ref_table: right[0].table, ref_columns: names(right) };
    UserJoin { table: left[0].table, key }
}

pub fn clear() {
    CACHE.with(|cache| cache.take());
}
