//! Cuts questions, identifiers and values into comparable words.

pub mod english;
mod glued;

use std::ops::Range;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub use glued::unglue;

/// Byte ranges of the words in `text`, cut at punctuation, case changes, digits and ideographs.
pub fn spans(text: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    let mut previous = None;
    for (at, letter) in text.char_indices() {
        let end = at + letter.len_utf8();
        let is_mark = !letter.is_ascii() && is_combining_mark(letter);
        match (previous, spans.last_mut()) {
            (Some(_), Some(span)) if is_mark => span.end = end,
            _ if !letter.is_alphanumeric() => previous = None,
            (Some(before), Some(span)) if continues(before, letter, &text[end..]) => {
                span.end = end;
                previous = Some(letter);
            }
            _ => {
                spans.push(at..end);
                previous = Some(letter);
            }
        }
    }
    spans
}

fn continues(before: char, letter: char, rest: &str) -> bool {
    if is_unspaced(before) || is_unspaced(letter) || before.is_numeric() != letter.is_numeric() {
        return false;
    }
    if !letter.is_uppercase() {
        return true;
    }
    // "HTTPServer" is two words, but "URLs" is one.
    let mut lower = rest.chars().take_while(|next| next.is_lowercase());
    let starts_word = !matches!((lower.next(), lower.next()), (None, _) | (Some('s'), None));
    !before.is_lowercase() && !starts_word
}

/// Scripts written without spaces, where each character stands as a word.
pub fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{0e00}'..='\u{0eff}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

/// Lower case, without accents.
pub fn fold(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    let bare = word.nfkd().filter(|&letter| !matches!(letter, '\u{300}'..='\u{36f}'));
    // Going through upper case makes "ß" equal "ss", and a final sigma equal any other.
    bare.flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

pub fn split(text: &str) -> Vec<String> {
    spans(text).into_iter().map(|span| fold(&text[span])).collect()
}

/// Equal for phrases that differ only in case, accents, spacing or a final plural.
pub fn phrase_key(text: &str) -> String {
    english::singular_key(&split(text).concat())
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{Rng, SeedableRng, rngs::StdRng};

    #[test]
    fn splits_every_naming_style() {
        for (name, words) in [
            ("unit_price", "unit price"),
            ("unitPrice", "unit price"),
            ("HTTPServerURLs", "http server urls"),
            ("ADDRESS2", "address 2"),
            ("Größe-Café", "grosse cafe"),
            ("cafe\u{301}s", "cafes"),
            ("订单ID", "订 单 id"),
        ] {
            assert_eq!(split(name).join(" "), words);
        }
    }

    #[test]
    fn phrases_match_across_spelling() {
        assert_eq!(phrase_key("CrèmeBrûlée"), phrase_key("creme brulees"));
        assert_ne!(phrase_key("allocation"), phrase_key("location"));
    }

    #[test]
    fn spans_are_ordered_and_on_character_boundaries() {
        let mut rng = StdRng::seed_from_u64(1);
        let alphabet: Vec<char> = "aBs1_ é\u{301}订İß'🙂".chars().collect();
        for _ in 0..2000 {
            let text: String = (0..12).map(|_| alphabet[rng.random_range(0..alphabet.len())]).collect();
            let spans = spans(&text);
            assert!(spans.iter().all(|span| text.get(span.clone()).is_some_and(|word| !word.is_empty())));
            assert!(spans.windows(2).all(|pair| pair[0].end <= pair[1].start));
        }
    }
}
