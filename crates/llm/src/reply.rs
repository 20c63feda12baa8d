//! Finds the SQL in what a model wrote.

const FENCE: &str = "```";
const SQL_TAGS: [&str; 5] = ["sql", "postgresql", "postgres", "pgsql", "psql"];

/// Drops reasoning, code fences and the prose around them. The result still needs checking.
pub fn extract_sql(reply: &str) -> &str {
    let answer = after_reasoning(reply.trim());
    let sql = last_code_block(answer).unwrap_or_else(|| after_lead_in(answer));
    sql.trim().trim_end_matches(';').trim_end()
}

/// Some chat templates put the opening tag in the prompt, so the reply has only the closing one.
fn after_reasoning(reply: &str) -> &str {
    let opened = reply.starts_with("<think>");
    let in_a_literal = |after: &str| after.starts_with(['\'', '%']);
    match reply.split_once("</think>") {
        Some((_, after)) if opened || !in_a_literal(after) => after.trim_start(),
        None if opened => "",
        _ => reply,
    }
}

/// Models that correct themselves put the answer last. A block tagged as SQL beats any other.
fn last_code_block(mut text: &str) -> Option<&str> {
    let mut blocks = Vec::new();
    while let Some(start) =
        find_fence(text, |before, _| starts_line(before) || before.trim_end().ends_with(':'))
    {
        let rest = text[start..].trim_start_matches('`');
        let end =
            find_fence(rest, |before, after| starts_line(before) || ends_line(after)).unwrap_or(rest.len());
        let block = &rest[..end];
        let (tag, body) = block.split_once(char::is_whitespace).unwrap_or((block, ""));
        let tagged = SQL_TAGS.iter().any(|known| tag.eq_ignore_ascii_case(known));
        blocks.push((tagged, if tagged { body } else { block }));
        text = rest[end..].trim_start_matches('`');
    }
    blocks.into_iter().max_by_key(|(tagged, _)| *tagged).map(|(_, sql)| sql)
}

fn find_fence(text: &str, counts: impl Fn(&str, &str) -> bool) -> Option<usize> {
    text.match_indices(FENCE).map(|(at, _)| at).find(|&at| counts(&text[..at], &text[at + FENCE.len()..]))
}

fn starts_line(before: &str) -> bool {
    matches!(before.trim_end_matches([' ', '\t']).chars().next_back(), None | Some('\n'))
}

fn ends_line(after: &str) -> bool {
    matches!(after.trim_start_matches([' ', '\t']).chars().next(), None | Some('\r' | '\n'))
}

/// Skips a first line such as "Here is the query:".
fn after_lead_in(text: &str) -> &str {
    match text.split_once('\n') {
        Some((first, rest)) if first.trim_end().ends_with(':') && !first.contains("--") => rest,
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use super::extract_sql;

    #[test]
    fn wrappings_are_removed() {
        for reply in [
            " SELECT 1;\n",
            "```sql\nSELECT 1;\n```",
            "```\r\nSELECT 1\r\n```\r\n",
            "```SELECT 1```",
            "Try this: ```sql SELECT 1```",
            "Here it is.\n```PostgreSQL\nSELECT 1\n```\nIt gives:\n```\n1\n```",
            "```sql\nSELECT 2\n```\nNo, rather:\n```sql\nSELECT 1\n```",
            "```sql\nSELECT 1",
            "Here is the query:\n\nSELECT 1",
            "<think>\n```sql\nSELECT 2\n```\n</think>\nSELECT 1",
            "Select which? I'd say one.</think>SELECT 1",
        ] {
            assert_eq!(extract_sql(reply), "SELECT 1", "{reply}");
        }
    }

    #[test]
    fn sql_is_left_whole() {
        for sql in
            ["SELECT ';'", "SELECT '```' AS a", "SELECT a LIKE '%</think>%'", "SELECT 1; DELETE FROM t"]
        {
            assert_eq!(extract_sql(sql), sql);
            assert_eq!(extract_sql(&format!("```sql\n{sql}\n```")), sql);
        }
    }

    #[test]
    fn unfinished_reasoning_is_no_answer() {
        assert_eq!(extract_sql("<think>\n```sql\nSELECT 2\n```"), "");
    }
}
