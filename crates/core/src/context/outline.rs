//! What a context says, before it has a format. A budget cuts this, never the text.

use super::{Options, Sample, Samples};
use crate::{
    Answer, Column, Example, ForeignKey, Index, Join, KeptTable, Reason, Status, Table, TableId, Term,
    ValueMatch,
};
use rustc_hash::FxHashMap;

#[derive(Clone, Default)]
pub(super) struct Outline<'a> {
    /// Best first.
    pub tables: Vec<ShownTable<'a>>,
    positions: FxHashMap<TableId, usize>,
    pub joins: Vec<&'a Join>,
    pub values: Vec<&'a ValueMatch>,
    pub terms: Vec<&'a Term>,
    pub examples: Vec<&'a Example>,
    pub question: &'a str,
    pub status: Option<Status>,
    pub cut: bool,
}

#[derive(Clone)]
pub(super) struct ShownTable<'a> {
    pub table: &'a Table,
    pub reason: Reason,
    /// False once a budget has cut it.
    pub shown: bool,
    pub columns: Vec<ShownColumn<'a>>,
    pub with_comments: bool,
    pub sample: Option<&'a Sample>,
    pub sample_rows: usize,
}

#[derive(Clone)]
pub(super) struct ShownColumn<'a> {
    pub column: &'a Column,
    pub reason: Reason,
    pub score: Option<f64>,
}

/// The positions of the columns that a context shows: those kept, and the primary key.
pub fn shown_columns(table: &Table, kept: &KeptTable) -> Vec<usize> {
    let names = kept.columns.iter().map(|column| &column.name).chain(&table.primary_key);
    let mut positions: Vec<_> = names.filter_map(|name| table.column_position(name)).collect();
    positions.sort_unstable();
    positions.dedup();
    positions
}

impl<'a> Outline<'a> {
    pub fn of_answer(index: &'a Index, answer: &'a Answer, samples: &'a Samples, options: &Options) -> Self {
        let tables = answer.tables.iter().filter_map(|kept| {
            let sample = samples.get(&kept.id).filter(|_| options.values);
            let sample_rows = sample.map_or(0, |sample| sample.rows.len().min(options.sample_rows as usize));
            Some(ShownTable { sample, sample_rows, ..ShownTable::kept(index.table(kept.id)?, kept) })
        });
        Self {
            joins: answer.joins.iter().collect(),
            values: answer.values.iter().filter(|_| options.values).collect(),
            terms: answer.terms.iter().collect(),
            examples: answer.examples.iter().take(options.examples as usize).collect(),
            question: &answer.question,
            status: Some(answer.status),
            ..Self::new(tables)
        }
    }

    pub fn of_tables(tables: impl Iterator<Item = &'a Table>) -> Self {
        let whole = |column| ShownColumn { column, reason: Reason::Included, score: None };
        Self::new(
            tables.map(|table| ShownTable::new(table, Reason::Included, table.columns.iter().map(whole))),
        )
    }

    fn new(tables: impl Iterator<Item = ShownTable<'a>>) -> Self {
        let mut outline = Self::default();
        for shown in tables {
            if *outline.positions.entry(shown.table.id).or_insert(outline.tables.len())
                == outline.tables.len()
            {
                outline.tables.push(shown);
            }
        }
        outline
    }

    pub fn shown_tables(&self) -> impl DoubleEndedIterator<Item = &ShownTable<'a>> {
        self.tables.iter().filter(|table| table.shown)
    }

    pub fn table(&self, id: TableId) -> Option<&ShownTable<'a>> {
        Some(&self.tables[*self.positions.get(&id)?]).filter(|table| table.shown)
    }

    /// The table, if it is shown with all of these columns.
    pub fn table_with(&self, id: TableId, columns: &[String]) -> Option<&ShownTable<'a>> {
        self.table(id).filter(|table| table.has(columns))
    }

    /// The table's foreign keys whose two ends are shown, each with its parent.
    pub fn foreign_keys(&self, child: &ShownTable<'a>) -> Vec<(&'a ForeignKey, &ShownTable<'a>)> {
        let keys = child.table.foreign_keys.iter().filter(|key| child.has(&key.columns));
        keys.filter_map(|key| Some((key, self.table_with(key.ref_table, &key.ref_columns)?))).collect()
    }
}

impl<'a> ShownTable<'a> {
    fn new(table: &'a Table, reason: Reason, columns: impl Iterator<Item = ShownColumn<'a>>) -> Self {
        let columns = columns.collect();
        Self { table, reason, shown: true, columns, with_comments: true, sample: None, sample_rows: 0 }
    }

    fn kept(table: &'a Table, kept: &KeptTable) -> Self {
        let columns = shown_columns(table, kept).into_iter().map(|position| {
            let column = &table.columns[position];
            let kept = kept.columns.iter().find(|kept| kept.name == column.name);
            let (reason, score) = kept.map_or((Reason::Key, None), |kept| (kept.reason, kept.score));
            ShownColumn { column, reason, score }
        });
        Self::new(table, kept.reason, columns)
    }

    pub fn column(&self, name: &str) -> Option<&'a Column> {
        self.columns.iter().map(|shown| shown.column).find(|column| column.name == name)
    }

    fn has(&self, columns: &[String]) -> bool {
        columns.iter().all(|name| self.column(name).is_some())
    }

    /// Empty unless all of it is shown.
    pub fn primary_key(&self) -> &'a [String] {
        if self.has(&self.table.primary_key) { &self.table.primary_key } else { &[] }
    }
}
