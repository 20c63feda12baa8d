//! Finds the list of allowed strings in a `CHECK` expression.

use crate::Column;
use rustc_hash::FxHashSet;
use std::iter::Peekable;
use std::str::Chars;

const MAX_NESTING: usize = 32;

#[derive(Clone, Debug, PartialEq)]
enum Token {
    /// A keyword or bare name, in lower case.
    Word(String),
    QuotedName(String),
    Text(String),
    Symbol(char),
    /// The inside of parentheses or brackets.
    Group(Vec<Token>),
}

/// The column that `expression` limits to a list of strings, and that list. It reads `IN`, `= ANY`,
/// `<@` and `=` joined by `OR`, as people write them and as the server prints them.
pub fn check_labels(expression: &str) -> Option<(String, Vec<String>)> {
    let (column, mut labels) = allowed(&tokenize(&mut expression.chars().peekable(), 0)?)?;
    let mut seen = FxHashSet::default();
    labels.retain(|label| seen.insert(label.clone()));
    (!labels.is_empty()).then_some((column, labels))
}

/// Applies one more list to a column: a value must satisfy its type and all its checks.
pub fn restrict_labels(column: &mut Column, labels: Vec<String>) {
    if column.labels.is_empty() {
        column.labels = labels;
    } else {
        let labels: FxHashSet<String> = labels.into_iter().collect();
        column.labels.retain(|label| labels.contains(label));
    }
}

fn allowed(tokens: &[Token]) -> Option<(String, Vec<String>)> {
    if let [Token::Group(inner)] = tokens {
        return allowed(inner);
    }
    if tokens.iter().any(|token| is_word(token, "or")) {
        let mut branches = tokens.split(|token| is_word(token, "or")).map(allowed);
        let (column, mut labels) = branches.next()??;
        for branch in branches {
            labels.extend(branch.filter(|(name, _)| *name == column)?.1);
        }
        return Some((column, labels));
    }
    if tokens.iter().any(|token| is_word(token, "and")) {
        return tokens
            .split(|token| is_word(token, "and"))
            .filter_map(allowed)
            .find(|found| !found.1.is_empty());
    }
    let (subject, test) = tokens.split_first()?;
    let labels = match test {
        [is, null] if is_word(is, "is") && is_word(null, "null") => Vec::new(),
        [keyword, list] if is_word(keyword, "in") => strings(ungroup_to_list(list)?)?,
        [Token::Symbol('='), any, Token::Group(array)] if is_word(any, "any") => elements(array)?,
        [Token::Symbol('<'), Token::Symbol('@'), array @ ..] => elements(array)?,
        [Token::Symbol('='), _] => strings(&test[1..])?,
        _ => return None,
    };
    match ungroup(subject) {
        Token::Word(name) | Token::QuotedName(name) => Some((name.clone(), labels)),
        _ => None,
    }
}

fn is_word(token: &Token, wanted: &str) -> bool {
    matches!(token, Token::Word(word) if word == wanted)
}

fn ungroup(token: &Token) -> &Token {
    match token {
        Token::Group(inner) if inner.len() == 1 => ungroup(&inner[0]),
        _ => token,
    }
}

fn ungroup_to_list(token: &Token) -> Option<&[Token]> {
    match token {
        Token::Group(inner) => Some(inner),
        _ => None,
    }
}

fn strings(list: &[Token]) -> Option<Vec<String>> {
    let items = list.split(|token| *token == Token::Symbol(','));
    items
        .filter(|item| !matches!(item, [only] if is_word(ungroup(only), "null")))
        .map(|item| match item.first().map(ungroup) {
            Some(Token::Text(text)) if item.len() == 1 => Some(text.clone()),
            _ => None,
        })
        .collect()
}

/// Reads `ARRAY['a', 'b']` or `'{a,b}'`.
fn elements(array: &[Token]) -> Option<Vec<String>> {
    match array {
        [Token::Group(inner)] => elements(inner),
        [keyword, Token::Group(list)] if is_word(keyword, "array") => strings(list),
        [Token::Text(literal)] => array_elements(literal),
        _ => None,
    }
}

/// The strings in a one-dimensional array's text, such as `{a,"b c"}`.
pub fn array_elements(literal: &str) -> Option<Vec<String>> {
    let list = literal.strip_prefix('{')?.strip_suffix('}')?;
    let (mut elements, mut element) = (Vec::new(), String::new());
    let (mut quoted, mut was_quoted) = (false, false);
    let mut characters = list.chars().chain([',']);
    while let Some(character) = characters.next() {
        match character {
            '\\' => element.push(characters.next()?),
            '"' => (quoted, was_quoted) = (!quoted, true),
            '{' if !quoted => return None,
            ',' if !quoted => {
                let text = if was_quoted { &element } else { element.trim() };
                if was_quoted || !(text.is_empty() || text.eq_ignore_ascii_case("null")) {
                    elements.push(text.to_owned());
                }
                (element, was_quoted) = (String::new(), false);
            }
            _ if !quoted && character.is_whitespace() && (was_quoted || element.is_empty()) => {}
            _ => element.push(character),
        }
    }
    Some(elements)
}

/// Reads to the end of the enclosing group, leaving out casts.
fn tokenize(characters: &mut Peekable<Chars>, depth: usize) -> Option<Vec<Token>> {
    let is_name_part = |c: &char| c.is_alphanumeric() || "_$".contains(*c);
    let mut tokens = Vec::new();
    let mut in_cast = false;
    while let Some(character) = characters.next() {
        let token = match character {
            ')' | ']' => break,
            '(' | '[' if depth == MAX_NESTING => return None,
            '(' | '[' => Token::Group(tokenize(characters, depth + 1)?),
            '\'' => Token::Text(until_quote(characters, character)?),
            // A deparser writes this form only to double the backslashes.
            'E' if characters.next_if_eq(&'\'').is_some() => {
                Token::Text(until_quote(characters, '\'')?.replace("\\\\", "\\"))
            }
            '"' => Token::QuotedName(until_quote(characters, character)?),
            _ if character.is_whitespace() => continue,
            _ if is_name_part(&character) => {
                let rest = std::iter::from_fn(|| characters.next_if(is_name_part));
                Token::Word([character].into_iter().chain(rest).map(|c| c.to_ascii_lowercase()).collect())
            }
            _ => Token::Symbol(character),
        };
        in_cast = match &token {
            Token::Symbol(':') => true,
            Token::Word(word) => in_cast && !["and", "or", "in", "is", "not"].contains(&word.as_str()),
            Token::Symbol('.') | Token::QuotedName(_) | Token::Group(_) => in_cast,
            Token::Symbol(_) | Token::Text(_) => false,
        };
        if !in_cast {
            tokens.push(token);
        }
    }
    Some(tokens)
}

fn until_quote(characters: &mut Peekable<Chars>, quote: char) -> Option<String> {
    let mut text = String::new();
    loop {
        let character = characters.next()?;
        if character == quote && characters.next_if_eq(&quote).is_none() {
            return Some(text);
        }
        text.push(character);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_list_is_read() {
        for expression in [
            "Size IN ('s', 'it''s big', NULL)",
            "(size = ANY (ARRAY['s'::text, 'it''s big'::text]))",
            "((size)::text = ANY ((ARRAY['s'::character varying, 'it''s big'::character varying])::text[]))",
            "((\"size\")::text = ANY (ARRAY[('s'::character varying(3))::text, ('it''s big'::app.\"T\")::text]))",
            "(size = ANY ('{s, \"it''s big\",NULL}'::text[]))",
            "((size IS NULL) OR (size = 's'::text) OR (size = 'it''s big'::text))",
            "((size IS NOT NULL) AND (size <@ ARRAY['s'::text, 'it''s big'::text, 's'::text]))",
        ] {
            let expected = ("size".to_owned(), vec!["s".to_owned(), "it's big".to_owned()]);
            assert_eq!(check_labels(expression), Some(expected), "{expression}");
        }
    }

    #[test]
    fn other_checks_give_no_list() {
        for expression in [
            "(size <> ALL (ARRAY['s'::text]))",
            "size NOT IN ('s')",
            "(NOT (size = ANY (ARRAY['s'::text])))",
            "(upper(size) = ANY (ARRAY['S'::text]))",
            "((size = 's'::text) OR (size ~~ 'x%'::text))",
            "size = 's' OR other = 'm'",
            "size IN (1, 2)",
            "(size >= 's'::text)",
            "size = 's' || 't'",
            "size IN ('s",
            "",
            &"(".repeat(100_000),
        ] {
            assert_eq!(check_labels(expression), None, "{expression:.60}");
        }
    }
}
