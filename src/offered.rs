//! Lets the `grasp` command obey `grasp.exclude`, which only superusers can read.

use crate::catalog::{self, Selection};
use pgrx::pg_sys::Oid;
use pgrx::prelude::*;

#[pg_extern]
fn grasp_internal_offered(relations: Vec<Option<Oid>>) -> Vec<Oid> {
    let view = catalog::view(&Selection::default());
    relations.into_iter().flatten().filter(|&id| view.listed(id.into()).is_some()).collect()
}
