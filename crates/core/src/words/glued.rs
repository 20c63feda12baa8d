//! Splits names that were written without separators, such as `invoicelineid`.

use super::english;

const LONGEST_PIECE: usize = 16;
/// Makes two common words cheaper than three.
const PIECE_COST: f32 = 0.8;
/// Past this rank the word list holds accidents such as "userid".
const TRUSTED_RANK: u32 = 30_000;

/// The cheapest way to spell `word` with English words, or `word` itself.
pub fn unglue(word: &str) -> Vec<&str> {
    let is_known =
        english::rank(word).is_some_and(|rank| rank < TRUSTED_RANK) || english::expansion(word).is_some();
    if is_known || !(5..=63).contains(&word.len()) || !word.is_ascii() {
        return vec![word];
    }
    // For each prefix: its cost, and where its last piece starts.
    let mut best = vec![(f32::INFINITY, 0); word.len() + 1];
    best[0].0 = 0.0;
    for start in 0..word.len() {
        if best[start].0.is_infinite() {
            continue;
        }
        for end in start + 2..=word.len().min(start + LONGEST_PIECE) {
            let cost = piece_cost(&word[start..end]).map_or(f32::INFINITY, |cost| best[start].0 + cost);
            if cost < best[end].0 {
                best[end] = (cost, start);
            }
        }
    }
    let mut pieces = Vec::new();
    let mut end = word.len();
    while end > 0 {
        pieces.insert(0, &word[best[end].1..end]);
        end = best[end].1;
    }
    pieces
}

fn piece_cost(piece: &str) -> Option<f32> {
    if piece.len() == 2 {
        return matches!(piece, "id" | "no" | "by" | "at" | "to" | "of" | "is" | "on" | "in")
            .then_some(PIECE_COST + 0.4);
    }
    if english::expansion(piece).is_some() || matches!(piece, "url" | "uuid" | "guid" | "geo" | "ref") {
        return Some(PIECE_COST + 0.6);
    }
    let rarest = match piece.len() {
        3 => 5_000,
        4 => 15_000,
        _ => u32::MAX,
    };
    english::rank(piece).filter(|&rank| rank < rarest).map(|rank| PIECE_COST + english::rarity(Some(rank)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_glued_words_and_leaves_real_ones() {
        assert_eq!(unglue("invoicelineid"), ["invoice", "line", "id"]);
        assert_eq!(unglue("ticketqty"), ["ticket", "qty"]);
        assert_eq!(unglue("allocation"), ["allocation"]);
        assert_eq!(unglue("xqzvwk"), ["xqzvwk"]);
    }
}
