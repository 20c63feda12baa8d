//! A [`Schema`] prepared for questions: names split into words, and keys resolved or inferred.
//!
//! From here on a table is its position in [`Index::tables`].

mod inferred_keys;
mod keys;
mod names;

use crate::words::{self, english};
use crate::{Example, Schema, Table, TableId, Target, Term, TypeClass, ValueSet};
use names::VocabularyBuilder;
use rustc_hash::FxHashMap;
use std::sync::Arc;

pub(crate) use inferred_keys::{comparable, polymorphic_pairs};
pub(crate) use keys::Key;
pub(crate) use names::{NameId, Vocabulary, Word, WordId};

/// A table, or one of its columns, by position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub table: usize,
    pub column: Option<usize>,
}

impl Place {
    pub fn table(table: usize) -> Self {
        Self { table, column: None }
    }

    pub fn column(table: usize, column: usize) -> Self {
        Self { table, column: Some(column) }
    }
}

#[derive(Debug)]
pub(crate) struct TableFacts {
    pub name: NameId,
    pub schema_name: NameId,
    pub comment: Vec<WordId>,
    pub columns: Vec<ColumnFacts>,
    /// The distinct words of the columns' names.
    pub column_words: Vec<WordId>,
    pub primary_key: Vec<usize>,
    /// Positions in `Index::keys` of the keys from and to this table.
    pub keys: Vec<usize>,
    /// The other tables that it refers to, and that refer to it.
    pub parents: Vec<usize>,
    pub children: Vec<usize>,
}

#[derive(Debug)]
pub(crate) struct ColumnFacts {
    pub name: NameId,
    pub comment: Vec<WordId>,
    pub class: TypeClass,
    pub is_reference: bool,
}

#[derive(Debug)]
pub(crate) struct ExampleFacts {
    pub words: Vec<WordId>,
    /// Every table that it reads, and every column.
    pub reads: Vec<Place>,
}

#[derive(Debug)]
pub struct Index {
    tables: Vec<Arc<Table>>,
    positions: FxHashMap<TableId, usize>,
    examples: Vec<Example>,
    pub(crate) facts: Vec<TableFacts>,
    pub(crate) vocabulary: Vocabulary,
    pub(crate) keys: Vec<Key>,
    pub(crate) labels: Vec<ValueSet>,
    /// By [`words::phrase_key`].
    pub(crate) terms: FxHashMap<String, Vec<(Term, Place)>>,
    pub(crate) example_facts: Vec<ExampleFacts>,
    pub(crate) postgis_schema: Option<String>,
}

impl TableFacts {
    pub fn neighbours(&self) -> impl Iterator<Item = usize> {
        self.parents.iter().chain(&self.children).copied()
    }

    pub fn degree(&self) -> usize {
        self.parents.len() + self.children.len()
    }

    /// Whether it exists to join other tables.
    pub fn is_junction(&self) -> bool {
        let payload =
            self.columns.iter().filter(|column| !column.is_reference && column.class != TypeClass::Time);
        self.parents.len() >= 2 && payload.count() <= 3
    }
}

impl Index {
    pub fn new(schema: Schema) -> Self {
        let Schema { mut tables, joins, mut terms, mut examples, postgis_schema } = schema;
        // The same catalog must give the same answer, in whatever order it was read.
        tables.sort_by(|a, b| (&a.schema, &a.name).cmp(&(&b.schema, &b.name)));
        terms.sort_by(|a, b| (&a.term, &a.target.column).cmp(&(&b.term, &b.target.column)));
        examples.sort_by(|a, b| (&a.question, &a.sql).cmp(&(&b.question, &b.sql)));
        let mut builder = VocabularyBuilder::default();
        let mut index = Self {
            positions: tables.iter().enumerate().map(|(position, table)| (table.id, position)).collect(),
            facts: tables.iter().map(|table| table_facts(table, &mut builder)).collect(),
            labels: tables.iter().filter_map(|table| labels(table)).collect(),
            tables: tables.clone(),
            examples: Vec::new(),
            example_facts: Vec::new(),
            vocabulary: Vocabulary::default(),
            keys: Vec::new(),
            terms: FxHashMap::default(),
            postgis_schema,
        };
        examples.into_iter().for_each(|example| index.add_example(example, &mut builder));
        for term in terms {
            if let Some(place) = index.place(&term.target) {
                index.terms.entry(words::phrase_key(&term.term)).or_default().push((term, place));
            }
        }
        index.vocabulary = builder.finish(tables.len());
        index.add_keys(keys::declared(&index, &joins));
        index.add_keys(inferred_keys::infer(&index));
        index
    }

    /// Sorted by schema and name.
    pub fn tables(&self) -> &[Arc<Table>] {
        &self.tables
    }

    pub fn table(&self, id: TableId) -> Option<&Table> {
        self.position(id).map(|position| &*self.tables[position])
    }

    pub fn examples(&self) -> &[Example] {
        &self.examples
    }

    /// An estimate that leaves out the tables, which indexes share.
    pub fn heap_bytes(&self) -> usize {
        let columns: usize = self.facts.iter().map(|table| table.columns.len()).sum();
        let examples: usize =
            self.examples.iter().map(|example| 2 * (example.question.len() + example.sql.len())).sum();
        let items = self.facts.len()
            + self.keys.len()
            + self.terms.len()
            + self.vocabulary.words.len()
            + self.vocabulary.names.len();
        200 * items + 64 * columns + examples + self.labels.iter().map(ValueSet::heap_bytes).sum::<usize>()
    }

    pub fn position(&self, id: TableId) -> Option<usize> {
        self.positions.get(&id).copied()
    }

    pub fn place(&self, target: &Target) -> Option<Place> {
        let table = self.position(target.table)?;
        match &target.column {
            Some(name) => Some(Place::column(table, self.tables[table].column_position(name)?)),
            None => Some(Place::table(table)),
        }
    }

    pub(crate) fn name_at(&self, place: Place) -> NameId {
        let table = &self.facts[place.table];
        place.column.map_or(table.name, |column| table.columns[column].name)
    }

    pub(crate) fn comment_at(&self, place: Place) -> &[WordId] {
        let table = &self.facts[place.table];
        place.column.map_or(&table.comment, |column| &table.columns[column].comment)
    }

    pub(crate) fn columns_of(&self, table: usize) -> impl Iterator<Item = Place> + use<> {
        (0..self.facts[table].columns.len()).map(move |column| Place::column(table, column))
    }

    pub(crate) fn class_at(&self, place: Place) -> Option<TypeClass> {
        Some(self.facts[place.table].columns[place.column?].class)
    }

    pub(crate) fn is_primary(&self, place: Place) -> bool {
        place.column.is_some_and(|column| self.facts[place.table].primary_key.contains(&column))
    }

    /// Whether the column is what people mean by a row of its table.
    pub(crate) fn is_label(&self, column: Place) -> bool {
        let last = self.vocabulary.words_of(self.name_at(column)).next_back();
        last.is_some_and(|word| english::is_among(&word.key, "name title label username subject"))
    }

    fn add_example(&mut self, example: Example, builder: &mut VocabularyBuilder) {
        let Some(places) = example.reads.iter().map(|target| self.place(target)).collect::<Option<Vec<_>>>()
        else {
            return;
        };
        let mut reads: Vec<_> =
            places.into_iter().flat_map(|place| [Place::table(place.table), place]).collect();
        reads.sort_unstable();
        reads.dedup();
        self.example_facts.push(ExampleFacts { words: builder.prose(Some(&example.question)), reads });
        self.examples.push(example);
    }

    fn add_keys(&mut self, keys: Vec<Key>) {
        for key in keys {
            let table = &mut self.facts[key.table];
            key.columns.iter().for_each(|&column| table.columns[column].is_reference = true);
            table.keys.push(self.keys.len());
            if key.table != key.ref_table {
                if !table.parents.contains(&key.ref_table) {
                    table.parents.push(key.ref_table);
                    self.facts[key.ref_table].children.push(key.table);
                }
                self.facts[key.ref_table].keys.push(self.keys.len());
            }
            self.keys.push(key);
        }
    }
}

fn table_facts<'a>(table: &'a Table, builder: &mut VocabularyBuilder<'a>) -> TableFacts {
    let column_facts = |column: &'a crate::Column| ColumnFacts {
        name: builder.name(&column.name),
        comment: builder.prose(column.comment.as_deref()),
        class: TypeClass::of(column),
        is_reference: false,
    };
    let columns: Vec<_> = table.columns.iter().map(column_facts).collect();
    let name = builder.name(&table.name);
    let Vocabulary { words, names, .. } = &mut builder.vocabulary;
    let mut column_words: Vec<_> =
        columns.iter().flat_map(|column| &names[column.name].words).copied().collect();
    column_words.sort_unstable();
    column_words.dedup();
    column_words.iter().for_each(|&word| words[word].tables_holding += 1);
    names[name].words.iter().for_each(|&word| words[word].tables_named += 1);
    columns.iter().for_each(|column| names[column.name].columns += 1);
    TableFacts {
        name,
        schema_name: builder.name(if table.schema == "public" { "" } else { &table.schema }),
        comment: builder.prose(table.comment.as_deref()),
        columns,
        column_words,
        primary_key: keys::positions(table, &table.primary_key).unwrap_or_default(),
        keys: Vec::new(),
        parents: Vec::new(),
        children: Vec::new(),
    }
}

fn labels(table: &Table) -> Option<ValueSet> {
    let columns = table.columns.iter().enumerate();
    let mut labels = columns
        .flat_map(|(at, column)| column.labels.iter().map(move |label| (at, label.clone())))
        .peekable();
    labels.peek().is_some().then(|| ValueSet::new(table, labels))
}
