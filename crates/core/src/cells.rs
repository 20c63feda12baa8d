//! Which cells grasp reads, and how many. The extension and the command follow the same rules.

use crate::{Column, Table, TypeClass, looks_secret};
use serde_json::Value;

/// A table of at most this many pages (1 MB) is read whole. A larger one has only its statistics.
pub const SMALL_TABLE_PAGES: u32 = 128;
/// The pages at the start of a larger table that sample rows come from.
pub const HEAD_PAGES: u32 = 16;
/// The pages of all small tables together. The smallest tables go first.
pub const MAX_PAGES: u32 = 4096;
/// The memory that the values of one database may take; about 120,000 values.
pub const MAX_VALUE_BYTES: usize = 8 << 20;
/// A sample cell is cut to this many characters, which is more than a prompt shows.
pub const SAMPLE_CHARS: usize = 200;

/// Positions of the columns whose values a question may quote. Labels need no reading.
pub fn searchable_columns(table: &Table) -> Vec<usize> {
    let holds_names = |column: &Column| column.labels.is_empty() && TypeClass::of(column) == TypeClass::Text;
    let positions = (0..table.columns.len()).filter(|&position| holds_names(&table.columns[position]));
    sampled_columns(table, &positions.collect::<Vec<_>>())
}

/// The positions in `wanted` that may be read.
pub fn sampled_columns(table: &Table, wanted: &[usize]) -> Vec<usize> {
    wanted.iter().copied().filter(|&position| !looks_secret(table, &table.columns[position])).collect()
}

/// A cell's text as a sample may show it: short, and without the secrets inside JSON.
pub fn sample_text(column: &Column, mut text: String) -> String {
    if matches!(column.underlying_type(), "json" | "jsonb")
        && let Ok(mut json) = serde_json::from_str(&text)
        && hide_secrets(&mut json)
    {
        text = json.to_string();
    }
    text.chars().take(SAMPLE_CHARS).collect()
}

/// Whether it hid any. The parser has bounded the depth.
fn hide_secrets(json: &mut Value) -> bool {
    let hide_field = |(key, value): (&String, &mut Value)| {
        if !looks_secret(&Table::default(), &Column { name: key.clone(), ..Column::default() }) {
            return hide_secrets(value);
        }
        *value = "...".into();
        true
    };
    match json {
        Value::Object(fields) => fields.iter_mut().map(hide_field).filter(|&hid| hid).count() > 0,
        Value::Array(items) => items.iter_mut().map(hide_secrets).filter(|&hid| hid).count() > 0,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(name: &str, type_name: &str) -> Column {
        Column { name: name.into(), type_name: type_name.into(), ..Column::default() }
    }

    #[test]
    fn searches_text_that_is_neither_secret_nor_labelled() {
        let labelled = Column { labels: vec!["a".into()], ..column("tier", "text") };
        let columns =
            vec![column("id", "integer"), column("name", "text"), column("password", "text"), labelled];
        assert_eq!(searchable_columns(&Table { columns, ..Table::default() }), [1]);
    }

    #[test]
    fn samples_hide_secrets_inside_json() {
        let text = r#"[{"smtp": {"host": "h", "password": "p"}}, {"apiKey": "k"}]"#;
        let shown = sample_text(&column("options", "jsonb"), text.into());
        assert_eq!(shown, r#"[{"smtp":{"host":"h","password":"..."}},{"apiKey":"..."}]"#);
    }
}
