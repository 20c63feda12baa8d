//! Cuts a script into statements as psql does. The parser's own splitter cannot, since it knows
//! nothing of backslash commands and `COPY` data.

use std::borrow::Cow;

/// The comments with which goose, dbmate, sql-migrate, Play and MyBatis mark a migration's halves.
const UP_MARKS: [&str; 4] = ["+goose up", "migrate:up", "+migrate up", "!ups"];
const DOWN_MARKS: [&str; 5] = ["+goose down", "migrate:down", "+migrate down", "!downs", "//@undo"];

/// Spaces that come from web pages and joined files. The parser would make them part of a name.
const ODD_SPACES: [&str; 4] = ["\u{a0}", "\u{202f}", "\u{200b}", "\u{feff}"];

#[derive(Debug, PartialEq)]
pub struct Piece<'a> {
    pub line: usize,
    pub content: Content<'a>,
}

#[derive(Debug, PartialEq)]
pub enum Content<'a> {
    Statement {
        sql: Cow<'a, str>,
        /// The lines that follow `COPY ... FROM stdin`.
        data: &'a str,
    },
    /// `COPY` data that runs to the end of the text, and so may have swallowed statements.
    EndlessCopy,
    /// A backslash command, without the backslash.
    Command(&'a str),
}

pub fn split(text: &str) -> Vec<Piece<'_>> {
    let mut splitter = Splitter { text, at: 0, counted: 0, line: 1, is_undoing: false };
    let mut pieces = Vec::new();
    while splitter.skip_blanks() {
        let (line, is_undoing) = (splitter.line(), splitter.is_undoing);
        let content = splitter.content();
        if !is_undoing {
            pieces.push(Piece { line, content });
        }
    }
    pieces
}

struct Splitter<'a> {
    text: &'a str,
    at: usize,
    /// `line` is the line of this offset.
    counted: usize,
    line: usize,
    is_undoing: bool,
}

/// What a statement's words say about where it ends.
#[derive(Default)]
struct Words<'a> {
    /// The first one after any `CREATE OR REPLACE`.
    subject: &'a str,
    previous: &'a str,
    /// Open parentheses of a rule, or blocks of a function body. Semicolons in them end nothing.
    depth: usize,
    reads_stdin: bool,
}

impl<'a> Words<'a> {
    fn is_about(&self, subject: &str) -> bool {
        self.subject.eq_ignore_ascii_case(subject)
    }

    fn push(&mut self, word: &'a str) {
        let is = |keyword| word.eq_ignore_ascii_case(keyword);
        let follows = |keyword| self.previous.eq_ignore_ascii_case(keyword);
        if self.subject.is_empty() && !["create", "or", "replace"].into_iter().any(is) {
            self.subject = word;
        } else if self.is_about("copy") {
            self.reads_stdin |= follows("from") && is("stdin");
        } else if self.is_about("function") || self.is_about("procedure") {
            if follows("begin") && is("atomic") || self.depth > 0 && is("case") {
                self.depth += 1;
            } else if is("end") {
                self.depth = self.depth.saturating_sub(1);
            }
        }
        self.previous = word;
    }
}

impl<'a> Splitter<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn line(&mut self) -> usize {
        self.line += self.text[self.counted..self.at].matches('\n').count();
        self.counted = self.at;
        self.line
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let taken = &self.rest()[..bytes];
        self.at += bytes;
        taken
    }

    fn take_line(&mut self) -> &'a str {
        self.take(self.rest().find('\n').map_or(self.rest().len(), |end| end + 1))
    }

    /// False at the end of the text.
    fn skip_blanks(&mut self) -> bool {
        loop {
            let rest = self.rest();
            if rest.starts_with("--") {
                let comment = self.take_line()[2..].trim().to_ascii_lowercase();
                let is_among = |marks: &[&str]| marks.iter().any(|mark| comment.starts_with(mark));
                self.is_undoing = is_among(&DOWN_MARKS) || self.is_undoing && !is_among(&UP_MARKS);
            } else if let Some(bytes) = block_comment(rest).or_else(|| odd_space(rest)) {
                self.at += bytes;
            } else if rest.starts_with(|c: char| c.is_ascii_whitespace() || c == ';') {
                self.at += 1;
            } else {
                return !rest.is_empty();
            }
        }
    }

    fn content(&mut self) -> Content<'a> {
        if !self.rest().starts_with('\\') {
            return self.statement();
        }
        let command = self.take_line()[1..].trim_end();
        let mut words = Words::default();
        command.split([' ', '\t', ';']).filter(|word| !word.is_empty()).for_each(|word| words.push(word));
        match words.reads_stdin {
            true => self.copy(command.into()),
            false => Content::Command(command),
        }
    }

    fn statement(&mut self) -> Content<'a> {
        let mut words = Words::default();
        let (mut sql, mut start) = (Cow::Borrowed(""), self.at);
        while let Some(&byte) = self.rest().as_bytes().first() {
            let rest = self.rest();
            if let Some(bytes) = odd_space(rest) {
                sql.to_mut().extend([&self.text[start..self.at], " "]);
                self.at += bytes;
                start = self.at;
                continue;
            }
            match byte {
                b'\\' => break,
                b';' if words.depth == 0 => break,
                b'-' if rest.starts_with("--") => _ = self.take_line(),
                b'/' if rest.starts_with("/*") => self.at += block_comment(rest).unwrap_or(rest.len()),
                b'\'' | b'"' => self.at += quoted(rest, false),
                b'e' | b'E' if rest[1..].starts_with('\'') => self.at += 1 + quoted(&rest[1..], true),
                b'$' => self.at += dollar_quoted(rest).unwrap_or(1),
                b'(' | b')' if words.is_about("rule") => {
                    words.depth = words.depth.saturating_add_signed(if byte == b'(' { 1 } else { -1 });
                    self.at += 1;
                }
                _ if is_name_part(byte) => words.push(self.take(word(rest))),
                _ => self.at += 1,
            }
        }
        sql += &self.text[start..self.at];
        if !words.reads_stdin {
            return Content::Statement { sql, data: "" };
        }
        self.take_line();
        self.copy(sql)
    }

    fn copy(&mut self, sql: Cow<'a, str>) -> Content<'a> {
        let start = self.at;
        while !self.rest().is_empty() {
            let data = &self.text[start..self.at];
            if self.take_line().trim_end() == "\\." {
                return Content::Statement { sql, data };
            }
        }
        Content::EndlessCopy
    }
}

fn is_name_part(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

// Each of these gives the length of the token that `text` starts with. An unclosed one takes all
// the text, for the parser to complain about.

fn odd_space(text: &str) -> Option<usize> {
    text.as_bytes().first().filter(|byte| !byte.is_ascii())?;
    ODD_SPACES.iter().find(|space| text.starts_with(*space)).map(|space| space.len())
}

fn word(text: &str) -> usize {
    let ends = |&at: &usize| {
        let byte = text.as_bytes()[at];
        !(is_name_part(byte) || byte == b'$') || text.get(at..).and_then(odd_space).is_some()
    };
    (0..text.len()).find(ends).unwrap_or(text.len())
}

fn quoted(text: &str, has_escapes: bool) -> usize {
    let bytes = text.as_bytes();
    let mut at = 1;
    while at < bytes.len() {
        let is_quote = bytes[at] == bytes[0];
        if is_quote && bytes.get(at + 1) != Some(&bytes[0]) {
            return at + 1;
        }
        at += if is_quote || has_escapes && bytes[at] == b'\\' { 2 } else { 1 };
    }
    text.len()
}

fn dollar_quoted(text: &str) -> Option<usize> {
    let name = text[1..].bytes().take_while(|&byte| is_name_part(byte)).count();
    let tag = text.get(..name + 2).filter(|tag| tag.ends_with('$') && !tag.as_bytes()[1].is_ascii_digit())?;
    Some(text[tag.len()..].find(tag).map_or(text.len(), |body| body + 2 * tag.len()))
}

/// `None` too if it is not closed, so that the loss of the rest is not silent.
fn block_comment(text: &str) -> Option<usize> {
    let bytes = text.strip_prefix("/*")?.as_bytes();
    let (mut at, mut depth) = (0, 1);
    while depth > 0 {
        match bytes.get(at..at + 2)? {
            b"/*" => (at, depth) = (at + 2, depth + 1),
            b"*/" => (at, depth) = (at + 2, depth - 1),
            _ => at += 1,
        }
    }
    Some(at + 2)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::prelude::*;

    fn pieces(text: &str) -> Vec<String> {
        let show = |Piece { line, content }| match content {
            Content::Statement { sql, data } => format!("{line} {}|{data}", sql.trim_end()),
            Content::EndlessCopy => format!("{line} endless"),
            Content::Command(command) => format!("{line} \\{command}"),
        };
        split(text).into_iter().map(show).collect()
    }

    #[test]
    fn semicolons_inside_a_statement_end_nothing() {
        for sql in [
            "SELECT ';', 'it''s;', E'\\';', 'a\\', \"b;\", a$b$, $1 /* ; /* ; */ ; */ -- ;\n, 1",
            "DO $x$ ; $$ ; $x$",
            "CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT 2)",
            "CREATE OR REPLACE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN a THEN 1 END; SELECT 2; END",
        ] {
            assert_eq!(pieces(&format!("{sql};x")).len(), 2, "{sql}");
            assert_eq!(pieces(&format!("{sql};"))[0], format!("1 {sql}|"));
        }
    }

    #[test]
    fn commands_and_copy_data_are_not_sql() {
        let script = "\\restrict a'b\n-- it's\nCOPY t FROM stdin;\n';\n\\.\nSELECT 1 \\gset\n\\copy t from stdin\nx\n\\.\ny";
        let expected = [
            "1 \\restrict a'b",
            "3 COPY t FROM stdin|';\n",
            "6 SELECT 1|",
            "6 \\gset",
            "7 copy t from stdin|x\n",
            "10 y|",
        ];
        assert_eq!(pieces(script), expected);
    }

    #[test]
    fn the_down_half_of_a_migration_is_left_out() {
        assert_eq!(pieces("-- +goose Up\na;\n-- +goose Down\nb;\n-- migrate:up\nc;"), ["2 a|", "6 c|"]);
    }

    #[test]
    fn odd_spaces_are_spaces_outside_quotes() {
        assert_eq!(pieces("\u{feff}a\u{a0}é '\u{a0}'"), ["1 a é '\u{a0}'|"]);
    }

    #[test]
    fn any_text_can_be_split() {
        let parts: Vec<_> =
            "' \" $ $a$ \\ \\. ; \n -- /* */ E é \u{a0} ( copy\tfrom\tstdin rule".split(' ').collect();
        let mut random = StdRng::seed_from_u64(1);
        for _ in 0..5000 {
            let text: String = (0..12).map(|_| *parts.choose(&mut random).unwrap()).collect();
            assert!(split(&text).iter().all(|piece| piece.line <= text.lines().count()), "{text:?}");
        }
    }
}
