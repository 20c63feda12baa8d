//! The lines of a data set's files.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

#[derive(Clone, Debug, Deserialize)]
pub struct Question {
    #[serde(default)]
    pub id: String,
    pub db: String,
    pub question: String,
    pub evidence: Option<String>,
    pub sql: Option<String>,
    pub kind: Option<String>,
    #[serde(flatten)]
    pub labels: Labels,
    /// Other answers that the source accepts.
    #[serde(default)]
    pub alternatives: Vec<Labels>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Labels {
    pub tables: Vec<String>,
    /// `table.column`; `None` in a set that labels tables only.
    pub columns: Option<Vec<String>>,
}

impl Question {
    pub fn with_evidence(&self) -> String {
        format!("{} {}", self.question, self.evidence.as_deref().unwrap_or_default()).trim_end().to_owned()
    }
}

#[derive(Deserialize)]
pub struct TermRecord {
    pub term: String,
    #[serde(flatten)]
    pub labels: Labels,
}

#[derive(Deserialize)]
pub struct SchemaRecord {
    pub db: String,
    pub tables: Vec<TableRecord>,
    #[serde(default)]
    pub foreign_keys: Vec<KeyRecord>,
}

#[derive(Deserialize)]
pub struct TableRecord {
    pub name: String,
    pub comment: Option<String>,
    pub primary_key: Option<Vec<String>>,
    pub columns: Vec<ColumnRecord>,
}

#[derive(Deserialize)]
pub struct ColumnRecord {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    pub comment: Option<String>,
    pub samples: Option<Vec<String>>,
    pub values: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub struct KeyRecord {
    pub table: String,
    pub columns: Vec<String>,
    pub ref_table: String,
    pub ref_columns: Vec<String>,
}

/// The lines of `<name>.jsonl` or `<name>.jsonl.gz`; none if the folder has neither.
pub fn read<T: DeserializeOwned>(folder: &Path, name: &str) -> Result<Vec<T>> {
    let Some(path) = ["jsonl", "jsonl.gz"]
        .iter()
        .map(|ending| folder.join(format!("{name}.{ending}")))
        .find(|path| path.exists())
    else {
        return Ok(Vec::new());
    };
    let file = File::open(&path).with_context(|| format!("could not read {}", path.display()))?;
    let bytes: Box<dyn Read> = match path.extension().is_some_and(|ending| ending == "gz") {
        true => Box::new(flate2::read::GzDecoder::new(file)),
        false => Box::new(file),
    };
    let mut records = Vec::new();
    for (line, number) in BufReader::new(bytes).lines().zip(1..) {
        let place = || format!("{}, line {number}", path.display());
        let line = line.with_context(place)?;
        let line = line.trim_start_matches('\u{feff}').trim();
        if !line.is_empty() {
            records.push(serde_json::from_str(line).with_context(place)?);
        }
    }
    Ok(records)
}
