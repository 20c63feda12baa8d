//! Replays stored cases: Rust's int8 scores must be PyTorch's float ones.

use crate::dataset::{Dataset, find_values};
use grasp_core::{Device, Engine, Index, Model, ModelSource, Request, prune};
use serde::Deserialize;
use std::path::Path;

/// Scores span 2, and int8 rounding moves them by hundredths.
const TOLERANCE: f64 = 0.06;

#[derive(Deserialize)]
struct Expected {
    tables: Vec<f64>,
    columns: Vec<f64>,
    thresholds: [f64; 2],
}

#[test]
fn scores_agree_with_pytorch() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let runtime = std::env::var("GRASP_ONNXRUNTIME").expect("GRASP_ONNXRUNTIME names the runtime").into();
    let mut model =
        Model::load(&ModelSource { directory: root.join("model"), runtime, device: Device::Cpu }).unwrap();
    let cases = Dataset::load(&[root.join("training/data/replay")], "train").unwrap();
    let expected: Vec<Expected> =
        serde_json::from_slice(&std::fs::read(root.join("model/replay.json")).unwrap()).unwrap();
    assert_eq!(cases.questions.len(), expected.len());
    for (case, expected) in cases.questions.iter().zip(expected) {
        let database = &cases.databases[&case.db];
        let index = Index::new(database.schema());
        let request = Request {
            values: find_values(&case.question, &database.value_sets()),
            ..Request::new(&case.question)
        };
        let answer = prune(&index, Engine::Model(&mut model), &request, &|| ()).unwrap();
        let assert_close = |ours: f64, theirs: f64| {
            assert!((ours - theirs).abs() < TOLERANCE, "{}: {ours} is not {theirs}", case.question)
        };
        let [table_threshold, column_threshold] = expected.thresholds;
        assert_close(answer.thresholds.table.unwrap(), table_threshold);
        assert_close(answer.thresholds.column.unwrap(), column_threshold);
        let mut columns = expected.columns.into_iter();
        for (table, table_score) in index.tables().iter().zip(expected.tables) {
            let score = |column| {
                answer
                    .scored
                    .iter()
                    .find(|scored| (scored.table, scored.column) == (table.id, column))
                    .unwrap()
                    .score
            };
            assert_close(score(None), table_score);
            // No column leads its threshold by more than its table does.
            let ceiling = table_score - table_threshold + column_threshold;
            (0..table.columns.len())
                .for_each(|column| assert_close(score(Some(column)), columns.next().unwrap().min(ceiling)));
        }
        assert_eq!(columns.next(), None);
    }
}
