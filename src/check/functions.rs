//! Which functions a query may call.
//!
//! Volatility alone does not say: a STABLE function can write through another, and `random()` is
//! VOLATILE. So a query may call what is IMMUTABLE, and what is on a reviewed list.

use super::tree::walk;
use crate::error::{OrRaise, SqlError};
use crate::pg::spi::latest_rows;
use crate::pg::transaction::with_settings;
use crate::pg::{names, text};
use grasp_core::catalog::QUERY_SETTINGS;
use pgrx::PgSqlErrorCode;
use pgrx::pg_sys::{self, Node, NodeTag, Oid};
use serde::Deserialize;
use std::collections::BTreeSet;
use std::ffi::c_void;

const REVIEWED: &str = include_str!("reviewed_functions.txt");
const CALLED_FUNCTIONS: &str = include_str!("../../sql/queries/called_functions.sql");
const DOMAIN_CHECKS: &str = include_str!("../../sql/queries/domain_checks.sql");

/// The functions that a tree calls, by name, operator or cast, and the types whose values it makes.
#[derive(Default)]
pub struct Calls {
    functions: BTreeSet<u32>,
    types: BTreeSet<u32>,
}

/// Who wrote the code that makes the calls.
#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    Caller,
    /// A view's owner chose its functions, so STABLE is taken at its word.
    View,
    /// A domain's check, or an argument's default.
    Definition,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    /// The stored tree of its arguments' defaults, which only the planner would put in.
    defaults: Option<String>,
    volatility: char,
    permitted: bool,
    source: Option<String>,
    is_syntax: bool,
}

impl Calls {
    /// # Safety
    /// `node` must belong to an analyzed tree.
    pub unsafe fn note(&mut self, node: *mut Node) {
        unsafe extern "C-unwind" fn insert(function: Oid, functions: *mut c_void) -> bool {
            unsafe { (*functions.cast::<BTreeSet<u32>>()).insert(function.to_u32()) };
            false
        }
        use NodeTag::*;
        unsafe {
            pg_sys::check_functions_in_node(node, Some(insert), (&raw mut self.functions).cast());
            let makes_value = match (*node).type_ {
                T_Const | T_CoerceToDomain | T_CoerceViaIO | T_FuncExpr => true,
                #[cfg(not(any(feature = "pg15", feature = "pg16")))]
                T_JsonExpr => true,
                _ => false,
            };
            self.types.extend(makes_value.then(|| pg_sys::exprType(node).to_u32()));
            let column_types = match (*node).type_ {
                T_RangeTblFunction => names::oids((*node.cast::<pg_sys::RangeTblFunction>()).funccoltypes),
                T_TableFunc => names::oids((*node.cast::<pg_sys::TableFunc>()).coltypes),
                _ => Vec::new(),
            };
            self.types.extend(column_types.into_iter().map(Oid::to_u32));
        }
    }

    /// Fails at the first function that may not be called, here or in the definitions behind.
    pub fn check(self, author: Author) -> Result<(), SqlError> {
        let mut pending = vec![(self, author)];
        let mut seen = Self::default();
        while let Some((calls, author)) = pending.pop() {
            let functions = calls.functions.into_iter().filter(|&id| seen.functions.insert(id));
            let types = calls
                .types
                .into_iter()
                .filter(|&id| id >= pg_sys::FirstNormalObjectId && seen.types.insert(id));
            let mut trees = catalog_rows(DOMAIN_CHECKS, types);
            for row in catalog_rows(CALLED_FUNCTIONS, functions) {
                let function: Function = serde_json::from_str(&row).or_raise();
                function.check(author)?;
                trees.extend(function.defaults);
            }
            for tree in trees {
                let mut calls = Self::default();
                unsafe {
                    walk(pg_sys::stringToNode(text::encode(&tree).as_ptr()).cast(), |node| calls.note(node))
                };
                pending.push((calls, if author == Author::View { author } else { Author::Definition }));
            }
        }
        Ok(())
    }
}

impl Function {
    /// Only the caller's own query gets the name: the caller may have no right to know the others.
    fn check(&self, author: Author) -> Result<(), SqlError> {
        let function = match author {
            Author::Caller => format!("function {}", self.name),
            Author::View => "a function in a view".into(),
            Author::Definition => "a function in a domain's check or an argument's default".into(),
        };
        let code = PgSqlErrorCode::ERRCODE_INSUFFICIENT_PRIVILEGE;
        if !self.permitted {
            return Err(SqlError::new(code, format!("permission denied for {function}")));
        }
        if self.is_harmless(author) {
            return Ok(());
        }
        Err(SqlError::new(code, format!("{function} is not allowed: it may have side effects or read files"))
            .hint("A query may call IMMUTABLE functions, and built-in ones that only compute a value."))
    }

    fn is_harmless(&self, author: Author) -> bool {
        let Some(source) = self.source.as_deref() else { return self.is_declared_harmless(author) };
        // These claim to be IMMUTABLE, and run an expression or a function that they are given.
        if source == "postgis_raster" && self.name.contains("st_mapalgebra") {
            return false;
        }
        let is_reviewed = |line: &str| {
            let mut words = line.split(' ');
            words.next() == Some(source) && words.any(|name| name == self.name)
        };
        self.is_declared_harmless(author) || self.is_syntax || REVIEWED.lines().any(is_reviewed)
    }

    fn is_declared_harmless(&self, author: Author) -> bool {
        self.volatility == 'i' || (self.volatility == 's' && author == Author::View)
    }
}

fn catalog_rows(query: &'static str, ids: impl IntoIterator<Item = u32>) -> Vec<String> {
    let ids: Vec<_> = ids.into_iter().map(|id| id.to_string()).collect();
    if ids.is_empty() {
        return Vec::new();
    }
    with_settings(QUERY_SETTINGS, || latest_rows(query, &[Some(&format!("{{{}}}", ids.join(",")))]))
}
