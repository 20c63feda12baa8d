//! The result of a call. Serializing an [`Answer`] gives the JSON of `grasp_prune`.

use crate::{Example, TableId, TableKind, Term, ValueMatch};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Answer {
    pub question: String,
    pub status: Status,
    pub warnings: Vec<String>,
    /// Best first.
    pub tables: Vec<KeptTable>,
    pub joins: Vec<Join>,
    pub values: Vec<ValueMatch>,
    pub thresholds: Thresholds,
    pub truncated: bool,
    /// Everything that the model scored, kept or not, best table first.
    #[serde(skip)]
    pub scored: Vec<Scored>,
    /// The glossary entries that the question uses.
    #[serde(skip)]
    pub terms: Vec<Term>,
    /// The stored examples most like the question, best first.
    #[serde(skip)]
    pub examples: Vec<Example>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    AllKept,
    Unsure,
    NoMatch,
}

/// Why something was kept. An earlier reason outranks a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Model,
    Included,
    Term,
    Example,
    Value,
    Name,
    Join,
    Key,
    Margin,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct KeptTable {
    #[serde(skip)]
    pub id: TableId,
    pub schema: String,
    pub name: String,
    pub kind: TableKind,
    pub score: Option<f64>,
    pub reason: Reason,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    /// In the table's own order.
    pub columns: Vec<KeptColumn>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct KeptColumn {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub score: Option<f64>,
    pub reason: Reason,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum JoinKind {
    ForeignKey,
    User,
    Inferred,
    Spatial,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Join {
    pub kind: JoinKind,
    /// Quoted SQL over the two aliases.
    pub condition: String,
    pub left: JoinSide,
    pub right: JoinSide,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct JoinSide {
    #[serde(skip)]
    pub id: TableId,
    pub schema: String,
    pub table: String,
    pub alias: String,
    pub columns: Vec<String>,
}

/// Both are `None` for the rules engine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Thresholds {
    pub table: Option<f64>,
    pub column: Option<f64>,
}

/// A table, or one of its columns, with the model's score.
#[derive(Clone, Debug, PartialEq)]
pub struct Scored {
    pub table: TableId,
    /// A position in the table's `columns`.
    pub column: Option<usize>,
    pub score: f64,
}
