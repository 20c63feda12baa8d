//! A question and its options.

use crate::{Error, Result, RuleLayers, TableId, ValueMatch};
use std::fmt::Display;
use std::ops::RangeInclusive;

pub const MAX_QUESTION_BYTES: usize = 8192;
pub const DEFAULT_MAX_TABLES: i32 = 16;
pub const MAX_TABLES_RANGE: RangeInclusive<i32> = 1..=10_000;
/// Scores and thresholds lie in [-1, 1], so 2 keeps everything that was scored.
pub const MARGIN_RANGE: RangeInclusive<f64> = 0.0..=2.0;
pub const MAX_DEPTH_RANGE: RangeInclusive<i32> = 0..=100;

#[derive(Clone, Debug)]
pub struct Request<'a> {
    pub question: &'a str,
    pub max_tables: i32,
    /// `None` takes the margin that ships with the model.
    pub margin: Option<f64>,
    /// Always kept, even past `max_tables`.
    pub include: Vec<TableId>,
    /// Foreign-key hops of the rules engine.
    pub max_depth: i32,
    /// Cell values found in the question by a [`crate::ValueProbe`]. Column labels need none.
    pub values: Vec<ValueMatch>,
    pub rule_layers: RuleLayers,
    /// A position in [`crate::Index::examples`] that must not count as evidence.
    pub left_out_example: Option<usize>,
}

impl<'a> Request<'a> {
    pub fn new(question: &'a str) -> Self {
        Self {
            question,
            max_tables: DEFAULT_MAX_TABLES,
            margin: None,
            include: Vec::new(),
            max_depth: 0,
            values: Vec::new(),
            rule_layers: RuleLayers::All,
            left_out_example: None,
        }
    }

    /// [`crate::prune`] checks too; call this to refuse bad input before doing any work.
    pub fn validate(&self) -> Result<()> {
        if self.question.len() > MAX_QUESTION_BYTES {
            return Err(Error::QuestionTooLong { bytes: self.question.len(), limit: MAX_QUESTION_BYTES });
        }
        if self.question.trim().is_empty() {
            return Err(Error::EmptyQuestion);
        }
        check_range("max_tables", self.max_tables, MAX_TABLES_RANGE)?;
        check_range("max_depth", self.max_depth, MAX_DEPTH_RANGE)?;
        self.margin.map_or(Ok(()), |margin| check_range("margin", margin, MARGIN_RANGE))
    }
}

pub fn check_range<T: PartialOrd + Display>(
    name: &'static str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    let expected = format!("a value from {} to {}", range.start(), range.end());
    Err(Error::OutOfRange { name, value: value.to_string(), expected })
}
