//! Answers from `grasp_prune` on a server that has the set's databases and the extension.

use super::{Args, Pruner};
use crate::dataset::Question;
use crate::server::Connection;
use anyhow::{Context, Result};
use clap::ValueEnum;
use grasp_core::Answer;

const PRUNE: &str =
    "SELECT grasp_prune($1, max_tables => $2, margin => $3, engine => $4, max_depth => nullif($5, 0))";

pub struct Server<'a> {
    args: &'a Args,
    conninfo: &'a str,
    client: Option<Connection>,
}

impl<'a> Server<'a> {
    pub fn new(conninfo: &'a str, args: &'a Args) -> Result<Self> {
        Ok(Self { args, conninfo, client: None })
    }
}

impl Pruner for Server<'_> {
    fn open(&mut self, database: &str, questions: Vec<Question>) -> Result<Vec<Question>> {
        let name = if self.args.one_database { "" } else { database };
        self.client = Some(Connection::open_database(self.conninfo, name)?);
        Ok(questions)
    }

    fn prune(&mut self, question: &str) -> Result<Answer> {
        let (keep, client) = (&self.args.keep, self.client.as_mut().context("no database is open")?);
        let engine = self.args.engine.engine.to_possible_value().map(|value| value.get_name().to_owned());
        let (max_tables, margin) =
            (keep.max_tables.map(|it| it.to_string()), keep.margin.map(|it| it.to_string()));
        let parameters =
            [Some(question.into()), max_tables, margin, engine, Some(keep.max_depth.to_string())];
        let rows = client.query(PRUNE, &parameters.each_ref().map(Option::as_deref))?;
        Ok(serde_json::from_str(&rows.into_iter().flatten().flatten().collect::<String>())?)
    }
}
