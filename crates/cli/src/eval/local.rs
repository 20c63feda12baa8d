//! Answers from the set's own schemas, with no server.

use super::{Args, Pruner};
use crate::dataset::{self, Database, Dataset, Question, find_values};
use crate::options::engine;
use anyhow::{Context, Result};
use grasp_core::{Answer, Example, Index, Model, Request, RuleLayers, Schema, Term, ValueSet};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use std::collections::BTreeSet;

pub struct Local<'a> {
    dataset: &'a Dataset,
    args: &'a Args,
    model: Option<Model>,
    index: Index,
    values: Vec<ValueSet>,
}

impl<'a> Local<'a> {
    pub fn new(dataset: &'a Dataset, args: &'a Args) -> Result<Self> {
        let mut everything = Database::default();
        dataset
            .databases
            .iter()
            .filter(|_| args.one_database)
            .for_each(|(name, database)| everything.absorb(database, name));
        let (index, values) = (Index::new(everything.schema()), everything.value_sets());
        Ok(Self { dataset, args, model: args.engine.load()?, index, values })
    }

    fn add_terms(&self, database: &Database, schema: &mut Schema) -> Result<()> {
        for record in dataset::terms(&self.args.folders)? {
            for need in database.resolve(&record.labels)? {
                schema.terms.push(Term {
                    term: record.term.clone(),
                    target: database.target(need),
                    definition: None,
                });
            }
        }
        Ok(())
    }
}

impl Pruner for Local<'_> {
    fn open(&mut self, name: &str, mut questions: Vec<Question>) -> Result<Vec<Question>> {
        if self.args.one_database {
            return Ok(questions);
        }
        let database =
            self.dataset.databases.get(name).with_context(|| format!("found no schema of \"{name}\""))?;
        let mut schema = database.schema();
        if self.args.terms {
            self.add_terms(database, &mut schema)?;
        }
        if let Some(examples) = self.args.examples {
            for solved in set_half_aside(&mut questions).into_iter().take(examples) {
                let reads =
                    database.resolve(&solved.labels)?.into_iter().map(|need| database.target(need)).collect();
                schema.examples.push(Example {
                    question: solved.question,
                    sql: solved.sql.unwrap_or_default(),
                    reads,
                });
            }
        }
        (self.index, self.values) = (Index::new(schema), database.value_sets());
        Ok(questions)
    }

    fn prune(&mut self, question: &str) -> Result<Answer> {
        let rule_layers =
            [RuleLayers::TableNames, RuleLayers::Terms, RuleLayers::All][usize::from(self.args.layers) - 1];
        let request = Request {
            values: find_values(question, &self.values),
            rule_layers,
            ..self.args.keep.request(question)
        };
        Ok(grasp_core::prune(&self.index, engine(&mut self.model), &request, &|| ())?)
    }
}

/// Rewordings of one query stay on the same side, since they have the same labels.
fn set_half_aside(questions: &mut Vec<Question>) -> Vec<Question> {
    let mut rng = StdRng::seed_from_u64(0);
    let mut labels: Vec<_> = questions
        .iter()
        .map(|question| question.labels.clone())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    labels.shuffle(&mut rng);
    let mut aside: Vec<_> =
        questions.extract_if(.., |question| labels[..labels.len() / 2].contains(&question.labels)).collect();
    aside.shuffle(&mut rng);
    aside
}
