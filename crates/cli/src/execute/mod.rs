//! `grasp eval --execute`: how often an LLM's SQL gives the right rows, with and without pruning.

mod llm;
mod rows;

use crate::database::{Database, DatabaseOptions};
use crate::dataset::Question;
use crate::options::{EngineOptions, KeepOptions, engine};
use crate::server::Connection;
use anyhow::{Context, Result};
use grasp_core::context::{self, Format, Options, Samples, count_tokens};
use grasp_core::{Index, Model, Request, prune};
use grasp_llm::Client;
use rows::{Expected, Outcome};
use serde_json::json;
use std::collections::BTreeMap;

pub use llm::LlmOptions;

const PROMPTS: [&str; 2] = ["full", "pruned"];

pub struct Execution<'a> {
    server: &'a str,
    keep: &'a KeepOptions,
    model: Option<Model>,
    client: Client,
    send_values: bool,
    /// Each question's id, and its trial with each of `PROMPTS`.
    trials: Vec<(String, [Trial; 2])>,
    /// Questions that have no SQL, or whose SQL does not run on the server.
    left_out: usize,
}

struct Trial {
    tokens: usize,
    sql: Option<String>,
    outcome: Outcome,
}

impl<'a> Execution<'a> {
    pub fn new(
        server: &'a str,
        llm: &LlmOptions,
        engine: &EngineOptions,
        keep: &'a KeepOptions,
    ) -> Result<Self> {
        let (client, model, send_values) = (llm.client()?, engine.load()?, llm.llm_send_values);
        Ok(Self { server, keep, model, client, send_values, trials: Vec::new(), left_out: 0 })
    }

    pub fn ask(
        &mut self,
        name: &str,
        questions: &[Question],
        text_of: impl Fn(&Question) -> String,
    ) -> Result<()> {
        let mut connection = Connection::open_database(self.server, name)?;
        rows::require_check(&mut connection).with_context(|| format!("in the database {name}"))?;
        let options =
            DatabaseOptions { dbname: Some(self.server.into()), database: name.into(), ..Default::default() };
        let mut database = Database::open(&options)?;
        let index = Index::new(database.schema()?);
        let full = context::render_schema(&index, Format::Ddl);
        let full_tokens = count_tokens(&full);

        for question in questions {
            let expected =
                question.sql.as_deref().map(|sql| Expected::of(&mut connection, sql)).transpose()?;
            let Some(expected) = expected.flatten() else {
                self.left_out += 1;
                continue;
            };
            let text = text_of(question);
            let pruned = self.pruned(&mut database, &index, &text)?;
            let mut trial = |schema: &str, tokens| -> Result<Trial> {
                let (sql, outcome) = match llm::write_sql(&self.client, schema, &text)? {
                    Some(sql) => expected.judge(&mut connection, &sql).map(|outcome| (Some(sql), outcome))?,
                    None => (None, Outcome::Unanswered),
                };
                Ok(Trial { tokens, sql, outcome })
            };
            let trials = [trial(&full, full_tokens)?, trial(&pruned, count_tokens(&pruned))?];
            self.trials.push((question.id.clone(), trials));
        }
        Ok(())
    }

    fn pruned(&mut self, database: &mut Database, index: &Index, question: &str) -> Result<String> {
        let request = Request { values: database.values(index, question)?, ..self.keep.request(question) };
        let answer = prune(index, engine(&mut self.model), &request, &|| ())?;
        // A stored example could be the very question that is asked.
        let options = Options { values: self.send_values, examples: 0, ..Options::default() };
        let samples = match options.values {
            true => database.samples(index, &answer, options.sample_rows as usize)?,
            false => Samples::new(),
        };
        Ok(context::render(index, &answer, &samples, &options)?)
    }

    pub fn report(&self, as_json: bool) -> Result<String> {
        let (asked, left_out) = (self.trials.len(), self.left_out);
        anyhow::ensure!(asked > 0, "no question has SQL that runs on this server ({left_out} tried)");
        let mut summaries = BTreeMap::new();
        let mut table = format!("{asked} questions; {left_out} more have no SQL that runs here\n");
        table += "schema  accuracy  wrong  failed  refused  unanswered  mean tokens";
        for (at, prompt) in PROMPTS.into_iter().enumerate() {
            let trials = || self.trials.iter().map(|(_, trials)| &trials[at]);
            let [right, wrong, failed, refused, unanswered] =
                Outcome::ALL.map(|outcome| trials().filter(|trial| trial.outcome == outcome).count());
            let accuracy = right as f64 / asked as f64;
            let tokens = trials().map(|trial| trial.tokens).sum::<usize>() / asked;
            table += &format!(
                "\n{prompt:6}  {accuracy:8.3}  {wrong:5}  {failed:6}  {refused:7}  {unanswered:10}  {tokens:11}"
            );
            let results: Vec<_> = (self.trials.iter().zip(trials()))
                .map(|((id, _), trial)| json!({"id": id, "outcome": trial.outcome, "sql": trial.sql}))
                .collect();
            summaries
                .insert(prompt, json!({"accuracy": accuracy, "mean_tokens": tokens, "results": results}));
        }
        Ok(match as_json {
            true => json!({"questions": asked, "left_out": left_out, "schemas": summaries}).to_string(),
            false => table,
        })
    }
}
