//! What linking knows about English.

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::LazyLock;

/// Most frequent first. Row n of the word vectors belongs to line n.
const WORD_LIST: &str = include_str!("../../../../model/words.txt");

static RANKS: LazyLock<FxHashMap<&str, u32>> = LazyLock::new(|| {
    let mut ranks = FxHashMap::with_capacity_and_hasher(WORD_LIST.len() / 8, Default::default());
    ranks.extend(WORD_LIST.lines().zip(0..));
    ranks
});

const FUNCTION_WORDS: &str = "a about all also am an and any are as at be been being both but by can could did do \
    does doing each either for from had has have he her his how i if in into is it its me my nor not of on or our \
    ours please s she should so some such t than that the their them then there these they this those to us very \
    was we were what when where whether which while who whom whose why will with would you your";

const ABBREVIATIONS: &str = "acct=account addr=address amt=amount attr=attribute avg=average bal=balance \
    cfg=configuration cnt=count config=configuration cust=customer dept=department desc=description \
    descr=description dest=destination dob=birthday dt=date emp=employee grp=group hdr=header hist=history img=image \
    lang=language lat=latitude lng=longitude loc=location lon=longitude mgr=manager msg=message nbr=number \
    num=number org=organization pct=percent pmt=payment qty=quantity seq=sequence src=source svc=service \
    tel=telephone txn=transaction txt=text usr=user yr=year";

const IRREGULAR_PLURALS: [(&str, &str); 9] = [
    ("people", "person"),
    ("children", "child"),
    ("men", "man"),
    ("indices", "index"),
    ("criteria", "criterion"),
    ("analyses", "analysis"),
    ("diagnoses", "diagnosis"),
    ("buses", "bus"),
    ("elves", "elf"),
];

pub fn word_count() -> usize {
    RANKS.len()
}

/// The place of the word, or of its singular, in the word list.
pub fn rank(word: &str) -> Option<u32> {
    RANKS.get(word).or_else(|| RANKS.get(word.strip_suffix('s')?)).copied()
}

/// From 0 for the commonest words to 1 for unknown ones.
pub fn rarity(rank: Option<u32>) -> f32 {
    rank.map_or(1.0, |rank| (1.0 + rank as f32 / 20.0).ln() / 8.0)
}

pub fn is_function_word(word: &str) -> bool {
    static WORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| FUNCTION_WORDS.split(' ').collect());
    WORDS.contains(word)
}

pub fn expansion(abbreviation: &str) -> Option<&'static str> {
    static WORDS: LazyLock<FxHashMap<&str, &str>> =
        LazyLock::new(|| ABBREVIATIONS.split(' ').filter_map(|pair| pair.split_once('=')).collect());
    WORDS.get(abbreviation).copied()
}

pub fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// Equal for a noun and its plural. It need not be a word: "movie" and "movies" give "movy".
pub fn singular_key(word: &str) -> String {
    let irregular =
        IRREGULAR_PLURALS.iter().find_map(|(many, one)| Some([word.strip_suffix(many)?, one].concat()));
    let mut key = irregular.unwrap_or_else(|| word.to_owned());
    if key.ends_with('s') && !key.ends_with("ss") && (key.len() > 3 || key == "ids") {
        key.pop();
    }
    let ends = |endings: &[&str]| endings.iter().any(|ending| key.ends_with(ending));
    if key.len() > 3 && ends(&["ie"]) {
        key.replace_range(key.len() - 2.., "y");
    } else if key.len() > 5 && ends(&["use", "iase"]) {
        key.truncate(key.len() - 2);
    } else if key.len() > 3 && ends(&["xe", "che", "she", "sse", "oe"]) {
        key.pop();
    }
    key
}

/// Whether `word` is in a list of words with spaces between.
pub fn is_among(word: &str, list: &str) -> bool {
    let word = word.as_bytes();
    list.as_bytes().split(|&byte| byte == b' ').any(|listed| listed.first() == word.first() && listed == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plurals_share_a_key_with_their_singular() {
        let pairs = "city/cities movie/movies status/statuses course/courses box/boxes class/classes \
            salesperson/salespeople alias/aliases warehouse/warehouses batch/batches menu/menus bus/buses id/ids";
        for (one, many) in pairs.split(' ').filter_map(|pair| pair.split_once('/')) {
            assert_eq!(singular_key(one), singular_key(many), "{one}");
        }
        assert_ne!(singular_key("case"), singular_key("ca"));
    }
}
