//! Answers from `grasp_prune` on a server that has the set's databases and the extension.

use super::{Args, Pruner};
use crate::dataset::Question;
use anyhow::{Context, Result};
use clap::ValueEnum;
use grasp_core::Answer;
use postgres::{Client, Config, NoTls, types::Json};

const PRUNE: &str =
    "SELECT grasp_prune($1, max_tables => $2, margin => $3, engine => $4, max_depth => nullif($5, 0))";

pub struct Server<'a> {
    args: &'a Args,
    config: Config,
    client: Option<Client>,
}

impl<'a> Server<'a> {
    pub fn new(connection: &str, args: &'a Args) -> Result<Self> {
        Ok(Self { args, config: connection.parse()?, client: None })
    }
}

impl Pruner for Server<'_> {
    fn open(&mut self, database: &str, questions: Vec<Question>) -> Result<Vec<Question>> {
        if !self.args.one_database {
            self.config.dbname(database);
        }
        self.client = Some(self.config.connect(NoTls)?);
        Ok(questions)
    }

    fn prune(&mut self, question: &str) -> Result<Answer> {
        let (keep, client) = (&self.args.keep, self.client.as_mut().context("no database is open")?);
        let engine = self.args.engine.engine.to_possible_value().map(|value| value.get_name().to_owned());
        let row = client
            .query_one(PRUNE, &[&question, &keep.max_tables, &keep.margin, &engine, &keep.max_depth])?;
        Ok(row.try_get::<_, Json<Answer>>(0)?.0)
    }
}
