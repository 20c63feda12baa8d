//! Keeps users' text inside quotes and on one line, so that it cannot pass for anything else.

use crate::quote;
use std::borrow::Cow;

const MAX_PROSE_CHARS: usize = 500;
const MAX_DEFINITION_CHARS: usize = 4000;
const MAX_CELL_CHARS: usize = 60;
const MAX_LABELS: usize = 50;

/// A SQL string that means exactly `value`.
pub(super) fn literal(value: &str) -> String {
    if !value.contains(is_unsafe) && !value.contains("<|") {
        return quote::literal(value);
    }
    let escape = |c: char| match c {
        '\'' => "''".into(),
        '\\' => r"\\".into(),
        '\n' => r"\n".into(),
        c if is_unsafe(c) || c == '|' => format!(r"\u{:04X}", u32::from(c)),
        c => String::from(c),
    };
    format!("E'{}'", value.chars().map(escape).collect::<String>())
}

/// A comment or a question.
pub(super) fn prose(text: &str) -> String {
    one_line(text, MAX_PROSE_CHARS)
}

/// Users write definitions for the prompt, so these get more room than comments.
pub(super) fn definition(text: &str) -> String {
    one_line(text, MAX_DEFINITION_CHARS)
}

fn one_line(text: &str, max_chars: usize) -> String {
    let words: Vec<_> = text.split_whitespace().take(max_chars).collect();
    literal(&shorten(&words.join(" "), max_chars))
}

/// A sampled value. `bare` says that its type is one whose values need no quotes.
pub(super) fn cell(value: Option<&str>, bare: bool) -> String {
    let plain = |value: &str| value.chars().all(|c| c.is_ascii_digit() || "-.".contains(c));
    match value {
        None => "NULL".into(),
        Some("t" | "true") if bare => "true".into(),
        Some("f" | "false") if bare => "false".into(),
        Some(value) if bare && plain(value) => shorten(value, MAX_CELL_CHARS).into(),
        Some(value) => literal(&shorten(value, MAX_CELL_CHARS)),
    }
}

/// The first labels, and a remark if there are more.
pub(super) fn labels(labels: &[String]) -> (String, Option<String>) {
    let shown = list(labels.iter().take(MAX_LABELS).map(|label| literal(label)));
    (shown, (labels.len() > MAX_LABELS).then(|| format!("and {} more", labels.len() - MAX_LABELS)))
}

pub(super) fn names(names: &[String]) -> String {
    list(names.iter().map(|name| quote::identifier(name)))
}

pub(super) fn list<T: AsRef<str>>(items: impl Iterator<Item = T>) -> String {
    items.map(|item| item.as_ref().to_owned()).collect::<Vec<_>>().join(", ")
}

/// The last guard on a finished line: it stays one line, and holds no chat template's `<|token|>`.
pub(super) fn defuse(line: &str) -> String {
    let line = line.replace(is_unsafe, " ");
    // `<<|` is an operator that an example may use.
    line.split("<<| ").map(|part| part.replace("<|", "< |")).collect::<Vec<_>>().join("<<| ")
}

/// Line breaks of any kind, and the invisible characters that reorder text.
fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn shorten(text: &str, max_chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}...", &text[..end]).into(),
        None => text.into(),
    }
}
