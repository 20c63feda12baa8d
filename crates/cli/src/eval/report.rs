//! The figures of a run: in all, by database and by kind of question.

use crate::dataset::{Labels, Question};
use grasp_core::{Answer, Reason, Tally};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// Tables and columns by name, as labels and answers can both spell them.
#[derive(Default)]
struct Names {
    tables: BTreeSet<String>,
    columns: BTreeSet<String>,
}

#[derive(Default)]
struct Figures {
    /// Everything that was kept, then what the paper's rule keeps.
    tables: [Tally; 2],
    columns: [Tally; 2],
}

#[derive(Default)]
pub struct Report {
    groups: BTreeMap<String, Figures>,
    results: Vec<Value>,
}

/// Sets leave out the default schema, and loading into PostgreSQL may fold case.
fn comparable(name: &str, database: &str) -> String {
    let bare =
        ["", "public", database].iter().find_map(|schema| name.strip_prefix(schema)?.strip_prefix('.'));
    bare.unwrap_or(name).to_lowercase()
}

impl Names {
    fn needed(labels: &Labels, database: &str) -> Self {
        let column = |label: &String| {
            let (table, rest) = labels
                .tables
                .iter()
                .find_map(|table| Some((table, label.strip_prefix(table)?.strip_prefix('.')?)))?;
            Some(format!("{}.{}", comparable(table, database), rest.to_lowercase()))
        };
        Self {
            tables: labels.tables.iter().map(|table| comparable(table, database)).collect(),
            columns: labels
                .columns
                .iter()
                .flatten()
                .map(|label| column(label).unwrap_or_else(|| label.clone()))
                .collect(),
        }
    }

    fn kept(answer: &Answer, database: &str, counts: fn(Reason) -> bool) -> Self {
        let mut names = Self::default();
        for table in &answer.tables {
            let name = comparable(&format!("{}.{}", table.schema, table.name), database);
            let columns = table.columns.iter().filter(|column| counts(column.reason));
            names.columns.extend(columns.map(|column| format!("{name}.{}", column.name.to_lowercase())));
            names.tables.extend(counts(table.reason).then_some(name));
        }
        names
    }
}

impl Report {
    pub fn add(&mut self, question: &Question, answer: &Answer, time: Duration) {
        let rules: [fn(Reason) -> bool; 2] = [|_| true, |reason| reason == Reason::Model];
        let kept = rules.map(|counts| Names::kept(answer, &question.db, counts));
        // Of the answers that the source accepts, the one that the result comes closest to counts.
        let missing = |needed: &Names| {
            (
                needed.tables.difference(&kept[0].tables).count(),
                needed.columns.difference(&kept[0].columns).count(),
            )
        };
        let accepted = std::iter::once(&question.labels).chain(&question.alternatives);
        let needed = accepted
            .map(|labels| Names::needed(labels, &question.db))
            .min_by_key(missing)
            .unwrap_or_default();
        let groups = [
            Some("all".into()),
            Some(format!("db {}", question.db)),
            question.kind.as_ref().map(|kind| format!("kind {kind}")),
        ];
        for group in groups.into_iter().flatten() {
            let figures = self.groups.entry(group).or_default();
            for (rule, kept) in kept.iter().enumerate() {
                figures.tables[rule].add(&kept.tables, &needed.tables);
                if question.labels.columns.is_some() {
                    figures.columns[rule].add(&kept.columns, &needed.columns);
                }
            }
        }
        self.results.push(json!({
            "id": question.id,
            "db": question.db,
            "kind": question.kind,
            "needed_tables": needed.tables,
            "needed_columns": needed.columns,
            "missing_tables": needed.tables.difference(&kept[0].tables).collect::<Vec<_>>(),
            "missing_columns": needed.columns.difference(&kept[0].columns).collect::<Vec<_>>(),
            "ms": time.as_secs_f64() * 1e3,
            "answer": answer,
        }));
    }

    pub fn is_empty(&self) -> bool {
        self.results.is_empty()
    }

    pub fn to_json(&self) -> Value {
        let tally = |[kept, paper]: &[Tally; 2]| {
            json!({
                "complete": kept.completeness(), "kept": kept.mean_kept(),
                "precision": kept.precision(), "recall": kept.recall(), "f1": kept.f1(),
                "paper": {"precision": paper.precision(), "recall": paper.recall(), "f1": paper.f1()},
            })
        };
        let group = |figures: &Figures| json!({"questions": figures.tables[0].questions, "tables": tally(&figures.tables), "columns": tally(&figures.columns)});
        let groups: BTreeMap<_, _> =
            self.groups.iter().map(|(name, figures)| (name, group(figures))).collect();
        json!({"groups": groups, "results": self.results})
    }

    pub fn to_table(&self) -> String {
        let mut lines = vec![format!("{:44}{:37}the paper's rule", "", "everything kept")];
        lines.push(format!("{:34}questions complete   kept precision recall  precision recall     F1", ""));
        for (name, figures) in &self.groups {
            for (item, [kept, paper]) in [("tables", &figures.tables), ("columns", &figures.columns)] {
                lines.extend((kept.questions > 0).then(|| {
                    format!(
                        "{name:26.26} {item:7} {:8} {:8.3} {:6.1} {:9.3} {:6.3} {:10.3} {:6.3} {:6.3}",
                        kept.questions,
                        kept.completeness(),
                        kept.mean_kept(),
                        kept.precision(),
                        kept.recall(),
                        paper.precision(),
                        paper.recall(),
                        paper.f1()
                    )
                }));
            }
        }
        lines.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_may_have_its_databases_name() {
        let labels = Labels { tables: vec!["zoo".into()], columns: Some(vec!["zoo.Name".into()]) };
        assert_eq!(Names::needed(&labels, "zoo").columns, BTreeSet::from(["zoo.name".into()]));
    }
}
