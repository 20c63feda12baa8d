//! Lists of relation names with wildcards, such as `audit.*, *_backup, "Old Orders"`.

use std::str::FromStr;

/// Comma-separated `table` or `schema.table` patterns. `*` or `%` stands for any text and `?` for
/// one character. Case is ignored, except in double quotes, where every character is itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Patterns(Vec<Pattern>);

#[derive(Clone, Debug, Default, PartialEq)]
struct Pattern {
    schema: Option<Vec<Piece>>,
    name: Vec<Piece>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Piece {
    AnyText,
    AnyCharacter,
    Exactly(char),
    AnyCase(char),
}

impl Patterns {
    pub fn matches(&self, schema: &str, name: &str) -> bool {
        self.0
            .iter()
            .any(|it| matches(&it.name, name) && it.schema.as_ref().is_none_or(|it| matches(it, schema)))
    }
}

impl FromStr for Patterns {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (mut patterns, mut pattern) = (Vec::new(), Pattern::default());
        let (mut quoted, mut after_space) = (false, false);
        let mut characters = text.chars().chain([',']).peekable();
        while let Some(character) = characters.next() {
            match character {
                '"' if quoted && characters.next_if_eq(&'"').is_some() => {
                    pattern.name.push(Piece::Exactly('"'))
                }
                '"' if quoted => quoted = false,
                _ if quoted => pattern.name.push(Piece::Exactly(character)),
                _ if character.is_whitespace() => {}
                ',' if pattern == Pattern::default() => {}
                ',' | '.' if pattern.name.is_empty() => return Err("a name is missing beside a dot"),
                ',' => patterns.push(std::mem::take(&mut pattern)),
                '.' if pattern.schema.is_some() => return Err("a pattern has more than one dot"),
                '.' => pattern.schema = Some(std::mem::take(&mut pattern.name)),
                _ if after_space && !pattern.name.is_empty() => {
                    return Err("a comma or quotes are missing at a space");
                }
                '"' => quoted = true,
                '*' | '%' => pattern.name.push(Piece::AnyText),
                '?' => pattern.name.push(Piece::AnyCharacter),
                _ => pattern.name.push(Piece::AnyCase(character)),
            }
            after_space = character.is_whitespace();
        }
        if quoted { Err("a quote is not closed") } else { Ok(Self(patterns)) }
    }
}

/// Only the last wildcard is ever retried, so the time is at most the product of the lengths.
fn matches(mut pattern: &[Piece], text: &str) -> bool {
    let mut text = text.chars();
    let mut retry = None;
    loop {
        if let [Piece::AnyText, rest @ ..] = pattern {
            pattern = rest;
            retry = Some((rest, text.clone()));
            continue;
        }
        let Some(character) = text.next() else { return pattern.is_empty() };
        let fits = pattern.first().is_some_and(|piece| match *piece {
            Piece::Exactly(wanted) => wanted == character,
            Piece::AnyCase(wanted) => wanted.to_lowercase().eq(character.to_lowercase()),
            Piece::AnyText | Piece::AnyCharacter => true,
        });
        if fits {
            pattern = &pattern[1..];
        } else if let Some((rest, from)) = &mut retry {
            from.next();
            (pattern, text) = (*rest, from.clone());
        } else {
            return false;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_case_and_quotes() {
        let patterns: Patterns = r#" audit.* , *_backup,tmp_%, x?z, "A.*""b", Crm . note,"#.parse().unwrap();
        for (schema, name) in [
            ("audit", "log"),
            ("s", "a_b_backup"),
            ("s", "TMP_"),
            ("s", "xéz"),
            ("s", "A.*\"b"),
            ("crm", "note"),
        ] {
            assert!(patterns.matches(schema, name), "{schema}.{name}");
        }
        for (schema, name) in
            [("s", "audit"), ("s", "a_backups"), ("s", "tmpx"), ("s", "xz"), ("s", "a.*\"b"), ("s", "note")]
        {
            assert!(!patterns.matches(schema, name), "{schema}.{name}");
        }
    }

    #[test]
    fn doubtful_lists_are_refused() {
        for text in ["\"a", "a.b.c", "a.", ".a", "a b"] {
            assert!(text.parse::<Patterns>().is_err(), "{text}");
        }
        assert_eq!("".parse(), Ok(Patterns::default()));
    }
}
