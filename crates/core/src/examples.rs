//! Stored examples that resemble the question.

use crate::Index;
use crate::link::Links;
use crate::words::english;
use rustc_hash::FxHashMap;

/// An example this similar asks the same thing, so all that it reads is kept.
pub const SAME_QUESTION: f32 = 0.85;

/// For each example, the rarity-weighted share of words that it has in common with the question.
pub fn word_overlap(index: &Index, links: &Links) -> Vec<f32> {
    let content = links.question.words.iter().filter(|word| !word.is_function_word);
    let asked: FxHashMap<&str, f32> =
        content.map(|word| (word.key.as_str(), english::rarity(english::rank(&word.text)))).collect();
    let asked_weight: f32 = asked.values().sum();
    let overlap = |(position, example): (usize, &crate::index::ExampleFacts)| {
        if links.left_out_example == Some(position) {
            return f32::NEG_INFINITY;
        }
        let mut words: Vec<_> = example.words.iter().map(|&word| &index.vocabulary.words[word]).collect();
        words.sort_by_key(|word| &word.key);
        words.dedup_by_key(|word| &word.key);
        let shared: f32 = words.iter().filter_map(|word| asked.get(word.key.as_str())).sum();
        let own: f32 = words.iter().map(|word| english::rarity(word.rank)).sum();
        2.0 * shared / (own + asked_weight).max(f32::EPSILON)
    };
    index.example_facts.iter().enumerate().map(overlap).collect()
}

/// Positions of the examples that are at all similar, the most similar first.
pub fn ranking(similarities: &[f32]) -> Vec<usize> {
    let mut ranking: Vec<_> =
        (0..similarities.len()).filter(|&example| similarities[example].is_finite()).collect();
    ranking.sort_by(|&a, &b| similarities[b].total_cmp(&similarities[a]));
    ranking
}
