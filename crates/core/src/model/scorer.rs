//! The upper layers, which read the graph and score its tables and columns.

use super::graph::Graph;
use super::runtime::{Input, Network};
use super::shortlist::{Shortlist, batch_of_one};
use crate::index::Place;
use crate::scores::Scores;
use crate::{Error, Result};
use ndarray::{Array1, Array2};
use std::ops::Range;

/// The nodes of one kind; -1 pads, since the network takes no empty tensor.
pub fn node_list(nodes: &Range<usize>) -> Array1<i32> {
    if nodes.is_empty() { Array1::from_elem(1, -1) } else { nodes.clone().map(|node| node as i32).collect() }
}

pub fn score(
    network: &mut Network,
    graph: &Graph,
    nodes: &Array2<f32>,
    shortlist: &Shortlist,
) -> Result<Scores> {
    let codes = graph.codes.mapv(i32::from);
    let [words, tables, columns] = [&graph.words, &graph.tables, &graph.columns].map(node_list);
    let inputs = vec![
        ("nodes", Input::Float(batch_of_one(nodes.view()))),
        ("features", Input::Float(batch_of_one(graph.features.view()))),
        ("codes", Input::Index(batch_of_one(codes.view()))),
        ("word_nodes", Input::Index(batch_of_one(words.view()))),
        ("table_nodes", Input::Index(batch_of_one(tables.view()))),
        ("column_nodes", Input::Index(batch_of_one(columns.view()))),
    ];
    let [table_scores, column_scores, thresholds] =
        network.run(inputs, ["table_scores", "column_scores", "thresholds"])?;
    let (Some(&[table_threshold, column_threshold]), true) =
        (thresholds.as_slice(), (table_scores.len(), column_scores.len()) == (tables.len(), columns.len()))
    else {
        return Err(Error::Inference("the network's output has the wrong size".into()));
    };
    let table_leads = shortlist
        .tables
        .iter()
        .zip(table_scores)
        .map(|(&table, score)| (Place::table(table), score - table_threshold));
    let column_leads = shortlist
        .columns
        .iter()
        .zip(column_scores)
        .map(|(&column, score)| (column, score - column_threshold));
    Ok(Scores { table_threshold, column_threshold, leads: table_leads.chain(column_leads).collect() })
}
