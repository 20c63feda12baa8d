//! Turns an [`Answer`] into text for a prompt.

mod budget;
mod compact;
mod ddl;
mod notes;
mod outline;
mod text;
mod types;

#[cfg(test)]
mod tests;

pub use budget::count_tokens;
pub use outline::shown_columns;

use crate::{Answer, Error, Index, MAX_EXAMPLES, Result, TableId, check_range};
use outline::Outline;
use std::collections::HashMap;
use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

/// The smallest budget still has room to say that the text was cut.
pub const MAX_TOKENS_RANGE: RangeInclusive<i32> = 3..=i32::MAX;
pub const SAMPLE_ROWS_RANGE: RangeInclusive<i32> = 0..=100;
pub const EXAMPLES_RANGE: RangeInclusive<i32> = 0..=MAX_EXAMPLES as i32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// SQL that loads into an empty database.
    #[default]
    Ddl,
    /// The same facts in fewer tokens.
    Compact,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    pub format: Format,
    /// A hard budget in o200k tokens.
    pub max_tokens: Option<i32>,
    /// For each table.
    pub sample_rows: i32,
    pub examples: i32,
    /// Whether cell values may appear at all, matched or sampled.
    pub values: bool,
}

/// A few rows of one table, as text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sample {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Option<String>>>,
}

pub type Samples = HashMap<TableId, Sample>;

/// The context of one answer. The tokenizer is loaded only for a text that might not fit.
pub fn render(index: &Index, answer: &Answer, samples: &Samples, options: &Options) -> Result<String> {
    options.validate()?;
    let outline = Outline::of_answer(index, answer, samples, options);
    Ok(match options.max_tokens {
        Some(max_tokens) => budget::fit(&outline, options.format, max_tokens as usize),
        None => options.format.write(&outline),
    })
}

/// Whole tables, with every column and the keys among them. Unknown ids are skipped.
pub fn render_tables(index: &Index, tables: &[TableId], format: Format) -> String {
    format.write(&Outline::of_tables(tables.iter().filter_map(|&id| index.table(id))))
}

/// The schema unpruned: what a context saves tokens against.
pub fn render_schema(index: &Index, format: Format) -> String {
    format.write(&Outline::of_tables(index.tables().iter().map(AsRef::as_ref)))
}

impl Default for Options {
    fn default() -> Self {
        Self { format: Format::Ddl, max_tokens: None, sample_rows: 3, examples: 3, values: true }
    }
}

impl Options {
    /// [`render`] checks too; call this to refuse bad input before doing any work.
    pub fn validate(&self) -> Result<()> {
        check_range("sample_rows", self.sample_rows, SAMPLE_ROWS_RANGE)?;
        check_range("examples", self.examples, EXAMPLES_RANGE)?;
        self.max_tokens.map_or(Ok(()), |max_tokens| check_range("max_tokens", max_tokens, MAX_TOKENS_RANGE))
    }
}

impl Format {
    fn write(self, outline: &Outline) -> String {
        let lines = match self {
            Self::Ddl => ddl::lines(outline),
            Self::Compact => compact::lines(outline),
        };
        lines.iter().map(|line| text::defuse(line) + "\n").collect()
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "ddl" => Ok(Self::Ddl),
            "compact" => Ok(Self::Compact),
            _ => Err(Error::OutOfRange {
                name: "format",
                value: name.into(),
                expected: "ddl or compact".into(),
            }),
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Ddl => "ddl",
            Self::Compact => "compact",
        })
    }
}
