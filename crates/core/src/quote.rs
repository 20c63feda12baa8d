//! SQL quoting, so that users' names and values stay text.

use crate::Table;
use std::borrow::Cow;

/// The keywords that `quote_ident` quotes in some version from 15 to 18.
const KEYWORDS: &str = "all analyse analyze and any array as asc asymmetric authorization between bigint binary bit \
    boolean both case cast char character check coalesce collate collation column concurrently constraint create \
    cross current_catalog current_date current_role current_schema current_time current_timestamp current_user dec \
    decimal default deferrable desc distinct do else end except exists extract false fetch float for foreign freeze \
    from full grant greatest group grouping having ilike in initially inner inout int integer intersect interval \
    into is isnull join json json_array json_arrayagg json_exists json_object json_objectagg json_query json_scalar \
    json_serialize json_table json_value lateral leading least left like limit localtime localtimestamp \
    merge_action national natural nchar none normalize not notnull null nullif numeric offset on only or order out \
    outer overlaps overlay placing position precision primary real references returning right row select \
    session_user setof similar smallint some substring symmetric system_user table tablesample then time timestamp \
    to trailing treat trim true union unique user using values varchar variadic verbose when where window with \
    xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable";

pub fn identifier(name: &str) -> Cow<'_, str> {
    let is_plain = name.starts_with(|first: char| first.is_ascii_lowercase() || first == '_')
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
        && !crate::words::english::is_among(name, KEYWORDS);
    if is_plain {
        return name.into();
    }
    let doubled = name.replace('"', "\"\"");
    let breaks_line = |letter: char| letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}');
    if !name.contains(breaks_line) {
        return format!("\"{doubled}\"").into();
    }
    // On one line, a name cannot escape from a comment in a prompt.
    let escape = |letter: char| {
        if breaks_line(letter) || letter == '\\' { format!("\\{:04X}", letter as u32) } else { letter.into() }
    };
    format!("U&\"{}\"", doubled.chars().map(escape).collect::<String>()).into()
}

/// Reads the same whatever `standard_conforming_strings` is.
pub fn literal(value: &str) -> String {
    let escape = if value.contains('\\') { "E" } else { "" };
    format!("{escape}'{}'", value.replace('\\', "\\\\").replace('\'', "''"))
}

pub fn table(table: &Table) -> String {
    match table.schema.as_str() {
        "" => identifier(&table.name).into_owned(),
        schema => format!("{}.{}", identifier(schema), identifier(&table.name)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_only_what_needs_it() {
        assert_eq!(
            ["a_1", "group", "unitPrice", "a\"b", ""].map(identifier),
            ["a_1", "\"group\"", "\"unitPrice\"", "\"a\"\"b\"", "\"\""]
        );
        assert_eq!(identifier("a\nb"), "U&\"a\\000Ab\"");
        assert_eq!(["it's", "a\\b"].map(literal), ["'it''s'", "E'a\\\\b'"]);
    }
}
