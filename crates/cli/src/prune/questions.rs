//! A file of questions: one on each line, all as plain text or all as JSON with a `question` field.

use crate::input;
use anyhow::{Context, Result};
use grasp_core::Request;
use serde_json::Value;
use std::path::Path;

const MAX_BYTES: usize = 256 << 20;

/// All are checked before any is answered.
pub fn read(path: &Path) -> Result<Vec<String>> {
    let text = input::read_text(path, MAX_BYTES)?;
    let lines = text.lines().map(|line| line.trim_start_matches('\u{feff}').trim()).zip(1..);
    let is_json = lines
        .clone()
        .any(|(line, _)| line == "[" || ["{", "[{", "[\""].iter().any(|start| line.starts_with(start)));
    let read = |(line, number)| {
        question(line, is_json).with_context(|| format!("{}, line {number}", input::label(path)))
    };
    lines.filter(|(line, _)| !line.is_empty()).map(read).collect()
}

fn question(line: &str, is_json: bool) -> Result<String> {
    let question = match is_json {
        true => {
            json_question(line).context("JSON must be one object on each line, with a \"question\" string")?
        }
        false => line.to_owned(),
    };
    Request::new(&question).validate()?;
    Ok(question)
}

fn json_question(line: &str) -> Option<String> {
    Some(serde_json::from_str::<Value>(line).ok()?.get("question")?.as_str()?.to_owned())
}
