//! One question with its options, from SQL arguments to an answer.

use crate::catalog::{self, Selection, View};
use crate::error::{OrRaise, SqlError};
use crate::pg::arguments::Arguments;
use crate::pg::check_for_interrupts;
use crate::{model, settings, values};
use grasp_core::{Answer, Engine, Request, TableId};
use pgrx::PgSqlErrorCode;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EngineName {
    Model,
    Rules,
}

impl EngineName {
    /// NULL means the model.
    pub fn parse(name: Option<&str>) -> Self {
        match name.map(str::to_ascii_lowercase).as_deref() {
            None | Some("model") => Self::Model,
            Some("rules") => Self::Rules,
            Some(other) => SqlError::new(
                PgSqlErrorCode::ERRCODE_INVALID_PARAMETER_VALUE,
                format!("unknown engine \"{other:.64}\""),
            )
            .hint("Use 'model' or 'rules'.")
            .raise(),
        }
    }

    pub fn run<T>(self, work: impl FnOnce(Engine) -> grasp_core::Result<T>) -> T {
        match self {
            Self::Model => model::with_model(|model| work(Engine::Model(model))),
            Self::Rules => work(Engine::Rules),
        }
        .or_raise()
    }
}

/// The arguments of `grasp_prune`, with the settings in place of NULLs.
#[derive(Clone, Debug)]
pub struct Call {
    pub question: String,
    pub selection: Selection,
    pub max_tables: i32,
    /// `None` takes the model's own.
    pub margin: Option<f64>,
    pub engine: EngineName,
    pub max_depth: i32,
}

impl Call {
    /// Reads the eight arguments of `grasp_prune`; `None` if the question is NULL.
    pub fn read(arguments: &mut Arguments) -> Option<Self> {
        Some(Self::read_options(arguments.text()?, arguments))
    }

    /// Reads the seven arguments that follow the question.
    pub fn read_options(question: String, arguments: &mut Arguments) -> Self {
        let schemas = arguments.texts("schemas");
        let max_tables = arguments.scalar().unwrap_or(settings::MAX_TABLES.get());
        let margin = arguments.scalar().or_else(settings::margin);
        let include = arguments.relations("include_tables").unwrap_or_default();
        let exclude = arguments.relations("exclude_tables").unwrap_or_default();
        let engine = EngineName::parse(arguments.text().as_deref());
        let max_depth = arguments.scalar().unwrap_or(0);
        let selection = Selection { schemas, include, exclude };
        Self { question, selection, max_tables, margin, engine, max_depth }
    }

    /// The answer, and the view of the catalog that it refers to.
    pub fn prune(&self) -> (Rc<View>, Answer) {
        let mut request = self.request(&self.question);
        request.validate().or_raise();
        let view = catalog::view(&self.selection);
        request.include = self.included(&view);
        request.values = values::find(&view, &self.question);
        let answer =
            self.engine.run(|engine| grasp_core::prune(&view.index, engine, &request, &check_for_interrupts));
        (view, answer)
    }

    /// This call's limits, for any question.
    pub fn request<'a>(&self, question: &'a str) -> Request<'a> {
        let &Self { max_tables, margin, max_depth, .. } = self;
        Request { max_tables, margin, max_depth, ..Request::new(question) }
    }

    pub fn included(&self, view: &View) -> Vec<TableId> {
        // The messages give positions, since the role may have no right to the names.
        let listed = |(position, &id): (usize, &TableId)| {
            view.listed(id).unwrap_or_else(|| {
                let element = format!("element {} of include_tables", position + 1);
                if self.selection.exclude.contains(&id) {
                    SqlError::new(
                        PgSqlErrorCode::ERRCODE_INVALID_PARAMETER_VALUE,
                        format!("{element} is in exclude_tables too"),
                    )
                    .hint("Take it out of one of the two.")
                    .raise()
                }
                SqlError::new(
                    PgSqlErrorCode::ERRCODE_INSUFFICIENT_PRIVILEGE,
                    format!("{element} is not available to grasp"),
                )
                .hint("Name a table or view that this role may select from and that is not excluded.")
                .raise()
            })
        };
        let mut ids: Vec<TableId> = self.selection.include.iter().enumerate().map(listed).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}
