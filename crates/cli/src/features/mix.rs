//! The training mix: which sets, in what shares, and which databases stay out.

use crate::dataset::{Database, Dataset, Need, Question};
use anyhow::{Context, Result};
use grasp_core::TableId;
use grasp_core::words::fold;
use serde::Deserialize;
use std::path::{Path, PathBuf};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MixFile {
    /// Databases that are evaluation schemas under another name.
    #[serde(default)]
    excluded: Vec<String>,
    #[serde(default)]
    held_out: Vec<String>,
    sets: Vec<SetOptions>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetOptions {
    /// A folder under any of the data roots.
    pub name: String,
    /// Its share of the examples, relative to the others.
    pub weight: f64,
    /// Scales the chance of every change to its schemas.
    pub roughness: f64,
    /// The chance that other databases' tables are added as distractors.
    pub crowding: f64,
}

pub struct Solved {
    pub question: Question,
    pub needs: Vec<Need>,
}

pub struct Source {
    pub name: String,
    pub database: Database,
    pub questions: Vec<Solved>,
}

pub struct TrainingSet {
    pub options: SetOptions,
    pub sources: Vec<Source>,
}

/// Reads the `train` splits: the held-out databases, or the others.
pub fn load(path: &Path, roots: &[PathBuf], held_out: bool) -> Result<Vec<TrainingSet>> {
    let text = std::fs::read_to_string(path).with_context(|| format!("could not read {}", path.display()))?;
    let mix: MixFile = serde_json::from_str(&text).with_context(|| format!("in {}", path.display()))?;
    let load_set = |options: &SetOptions| {
        let folders: Vec<_> =
            roots.iter().map(|root| root.join(&options.name)).filter(|folder| folder.is_dir()).collect();
        let mut dataset =
            Dataset::load(&folders, "train").with_context(|| format!("in the set \"{}\"", options.name))?;
        let mut by_database = dataset.by_database();
        by_database.retain(|name, _| !mix.excluded.contains(name) && mix.held_out.contains(name) == held_out);
        let source = |(name, questions): (String, Vec<Question>)| {
            let database =
                dataset.databases.remove(&name).with_context(|| format!("found no schema of \"{name}\""))?;
            Source::new(name, database, questions)
        };
        Ok(TrainingSet {
            options: options.clone(),
            sources: by_database.into_iter().map(source).collect::<Result<_>>()?,
        })
    };
    mix.sets.iter().map(load_set).collect()
}

impl Source {
    fn new(name: String, mut database: Database, questions: Vec<Question>) -> Result<Self> {
        let solve = |question: Question| {
            let needs = database
                .resolve(&question.labels)
                .with_context(|| format!("in \"{}\"", question.question))?;
            Ok(Solved { needs, question })
        };
        let questions: Vec<_> = questions.into_iter().map(solve).collect::<Result<_>>()?;
        let mined: Vec<_> =
            questions.iter().flat_map(|solved| compared_literals(&database, solved)).collect();
        database.cells.extend(mined);
        Ok(Self { name, database, questions })
    }
}

/// Few sets come with rows, but each `column = 'text'` in a query tells one cell.
fn compared_literals(database: &Database, solved: &Solved) -> Vec<(TableId, usize, String)> {
    let sql = solved.question.sql.as_deref().unwrap_or_default();
    let mut cells = Vec::new();
    let mut columns: Vec<(TableId, usize)> = Vec::new();
    let quote = if sql.contains('\'') { '\'' } else { '"' };
    let pieces: Vec<_> = sql.split(quote).collect();
    for pair in pieces.chunks_exact(2) {
        let before = fold(pair[0]);
        if before.trim() != "," {
            let subject =
                before.trim_end().trim_end_matches(['=', '!', '<', '>', '(', ' ']).trim_end_matches(" in");
            let subject = subject.trim_end_matches(['"', '`', ')']);
            let is_subject = |&(table, column): &(TableId, usize)| {
                subject.ends_with(&fold(&database.table(table).columns[column].name))
            };
            columns = solved
                .needs
                .iter()
                .filter_map(|&(table, column)| Some((table, column?)))
                .filter(is_subject)
                .collect();
        }
        cells.extend(columns.iter().map(|&(table, column)| (table, column, pair[1].to_owned())));
    }
    cells
}
