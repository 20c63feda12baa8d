//! What each of the two networks trains on.

use super::tensors::Batch;
use anyhow::Result;
use grasp_core::Place;
use grasp_core::model::candidates::Candidates;
use grasp_core::model::evidence::Evidence;
use grasp_core::model::graph::Graph;
use grasp_core::model::relation::RELATIONS;
use grasp_core::model::scorer::node_list;
use grasp_core::model::shortlist::{Ranker, Shortlist, Size};
use grasp_core::model::tokens::{LONGEST_NAME, QuestionTokens, Tokens};
use ndarray::{Array1, aview1};
use rand::Rng;
use rand::rngs::StdRng;
use std::collections::HashMap;

pub trait Stage {
    type Example;

    /// Without `rng`, the example is what the server would see.
    fn example(
        &mut self,
        evidence: &Evidence,
        needs: &[Place],
        rng: Option<&mut StdRng>,
    ) -> Result<Self::Example>;
    /// Examples of a like size share a batch, to spare padding.
    fn size(example: &Self::Example) -> (usize, usize);
    fn batch(&self, examples: &[&Self::Example], batch: &mut Batch) -> Result<()>;
}

fn labels(places: impl Iterator<Item = Place>, needs: &[Place]) -> Array1<f32> {
    places.map(|place| f32::from(needs.contains(&place))).collect()
}

pub struct RankerStage;

impl Stage for RankerStage {
    type Example = (Candidates, Array1<f32>);

    fn example(
        &mut self,
        evidence: &Evidence,
        needs: &[Place],
        _: Option<&mut StdRng>,
    ) -> Result<Self::Example> {
        let candidates = Candidates::new(evidence);
        let labels = labels(candidates.tables.iter().map(|&table| Place::table(table)), needs);
        Ok((candidates, labels))
    }

    fn size((candidates, _): &Self::Example) -> (usize, usize) {
        (candidates.tables.len() / 32, candidates.word_features.nrows())
    }

    fn batch(&self, examples: &[&Self::Example], batch: &mut Batch) -> Result<()> {
        let each = || examples.iter().map(|(candidates, _)| candidates);
        batch.stack("table_features", 0.0, each().map(|one| one.table_features.view().into_dyn()));
        batch.stack("word_features", 0.0, each().map(|one| one.word_features.view().into_dyn()));
        batch.stack("pair_features", 0.0, each().map(|one| one.pair_features.view().into_dyn()));
        batch.stack("references", 0.0, each().map(|one| one.references.view().into_dyn()));
        batch.stack("table_labels", -1.0, examples.iter().map(|(_, labels)| labels.view().into_dyn()));
        Ok(())
    }
}

pub struct NetworkStage {
    pub ranker: Ranker,
    pub tokens: Tokens,
}

pub struct NetworkExample {
    question: QuestionTokens,
    graph: Graph,
    table_labels: Array1<f32>,
    column_labels: Array1<f32>,
}

/// Names are grouped by length; the encoder masks padding, so the groups need not be the server's.
const NAME_WIDTHS: [usize; 3] = [4, 7, LONGEST_NAME];

/// Training shows fewer columns than the server does, since the unlikely ones cost much and teach little.
const TRAINING_COLUMNS: usize = 72;

impl Stage for NetworkStage {
    type Example = NetworkExample;

    fn example(
        &mut self,
        evidence: &Evidence,
        needs: &[Place],
        rng: Option<&mut StdRng>,
    ) -> Result<NetworkExample> {
        let ranking = self.ranker.rank(evidence)?;
        let mut size = Size::of(evidence.index);
        if let Some(rng) = rng {
            size.tables = rng.random_range(Size::WHOLE.tables..=size.tables);
            size.columns = size.columns.min(TRAINING_COLUMNS);
        }
        let shortlist = Shortlist::new(evidence, &ranking, size);
        Ok(NetworkExample {
            question: self.tokens.question(&evidence.links.question)?,
            graph: Graph::new(evidence, &ranking, &shortlist),
            table_labels: labels(shortlist.tables.iter().map(|&table| Place::table(table)), needs),
            column_labels: labels(shortlist.columns.iter().copied(), needs),
        })
    }

    fn size(example: &NetworkExample) -> (usize, usize) {
        (example.graph.len(), 0)
    }

    fn batch(&self, examples: &[&NetworkExample], batch: &mut Batch) -> Result<()> {
        let each = || examples.iter();
        batch.stack("question_ids", 0, each().map(|one| aview1(&one.question.ids).into_dyn()));
        batch.stack("question_pooling", 0.0, each().map(|one| one.question.pooling.view().into_dyn()));
        batch.stack("features", 0.0, each().map(|one| one.graph.features.view().into_dyn()));
        batch.stack("codes", RELATIONS, each().map(|one| one.graph.codes.view().into_dyn()));
        batch.stack("table_labels", -1.0, each().map(|one| one.table_labels.view().into_dyn()));
        batch.stack("column_labels", -1.0, each().map(|one| one.column_labels.view().into_dyn()));
        let lists: Vec<_> = each()
            .map(|one| [&one.graph.words, &one.graph.tables, &one.graph.columns].map(node_list))
            .collect();
        for (kind, name) in ["word_nodes", "table_nodes", "column_nodes"].into_iter().enumerate() {
            batch.stack(name, -1, lists.iter().map(|lists| lists[kind].view().into_dyn()));
        }

        // Each distinct name is encoded once. A node's source counts through the padded words of
        // every question, then through the groups of names.
        let mut texts: Vec<&String> = each().flat_map(|one| &one.graph.texts).collect();
        texts.sort_unstable();
        texts.dedup();
        let mut names =
            texts.into_iter().map(|text| Ok((text, self.tokens.name(text)?))).collect::<Result<Vec<_>>>()?;
        let group = |ids: &[i32]| NAME_WIDTHS.iter().position(|&width| width >= ids.len());
        names.sort_by_key(|(_, ids)| group(ids));
        for (number, names) in names.chunk_by(|a, b| group(&a.1) == group(&b.1)).enumerate() {
            batch.stack(
                &format!("name_ids_{number}"),
                0,
                names.iter().map(|(_, ids)| aview1(ids).into_dyn()),
            );
        }
        let words = each().map(|one| one.graph.words.len()).max().unwrap_or_default();
        let rows: HashMap<_, _> = names.iter().map(|(text, _)| *text).zip(examples.len() * words..).collect();
        let sources = each().enumerate().map(|(example, one)| {
            let nodes = one
                .graph
                .words
                .clone()
                .map(|word| example * words + word)
                .chain(one.graph.texts.iter().map(|text| rows[text]));
            nodes.map(|row| row as i32).collect::<Array1<_>>()
        });
        batch.stack(
            "node_sources",
            -1,
            sources.collect::<Vec<_>>().iter().map(|sources| sources.view().into_dyn()),
        );
        Ok(())
    }
}
