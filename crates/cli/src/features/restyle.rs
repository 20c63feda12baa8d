//! Rewrites a database's names in another team's style.

use crate::dataset::Database;
use grasp_core::words::{self, english};
use rand::Rng;
use rand::rngs::StdRng;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

#[derive(Default)]
pub struct Style {
    seed: u64,
    glued: bool,
    abbreviated: bool,
    flips_number: bool,
    bare_keys: bool,
    /// Names mean nothing, and the comments hold the words.
    opaque: bool,
    /// Names and question are in a script that the encoder cannot read, so only links tell.
    foreign: bool,
    prefix: Option<String>,
}

impl Style {
    pub fn random(rng: &mut StdRng, roughness: f64) -> Self {
        let letters = (0..rng.random_range(1..4)).map(|_| rng.random_range('a'..='z')).collect();
        let seed = rng.random();
        let mut chance = |share: f64| rng.random_bool(share * roughness);
        Self {
            seed,
            glued: chance(0.15),
            abbreviated: chance(0.08),
            flips_number: chance(0.25),
            bare_keys: chance(0.12),
            opaque: chance(0.03),
            foreign: chance(0.025),
            prefix: chance(0.1).then_some(letters),
        }
    }

    pub fn apply(&self, database: &mut Database) {
        let referenced =
            database.tables.iter().flat_map(|table| &table.foreign_keys).flat_map(|key| &key.ref_columns);
        let referenced: HashSet<_> = referenced.cloned().collect();
        let rename_column = |name: &mut String| {
            let mut words = words::split(name);
            if self.bare_keys && words.len() > 1 && !referenced.contains(name) {
                words.pop_if(|last| last == "id");
            }
            *name = self.spell(words);
        };
        for table in &mut database.tables {
            if self.opaque {
                table.comment = Some(self.question(&table.name));
                table
                    .columns
                    .iter_mut()
                    .for_each(|column| column.comment = Some(self.question(&column.name)));
            }
            let mut words = words::split(&table.name);
            if let Some(last) = words.last_mut().filter(|_| self.flips_number) {
                *last = flip_number(last);
            }
            let is_prefixed = !self.hash(&table.name).is_multiple_of(4);
            table.name = self.spell(words);
            if let Some(prefix) = self.prefix.as_ref().filter(|_| is_prefixed) {
                table.name = format!("{prefix}_{}", table.name);
            }
            let keys = table
                .foreign_keys
                .iter_mut()
                .flat_map(|key| key.columns.iter_mut().chain(&mut key.ref_columns));
            table
                .columns
                .iter_mut()
                .map(|column| &mut column.name)
                .chain(&mut table.primary_key)
                .chain(keys)
                .for_each(rename_column);
        }
    }

    pub fn question(&self, text: &str) -> String {
        if self.foreign {
            words::split(text).iter().map(|word| self.cipher(word)).collect()
        } else {
            text.to_owned()
        }
    }

    fn spell(&self, words: Vec<String>) -> String {
        if self.opaque {
            return format!("{}{}", (b'a' + (self.seed % 26) as u8) as char, self.hash(&words) % 1000);
        }
        let respell = |word: String| match self.hash(&word) % 4 {
            _ if self.foreign => self.cipher(&word),
            _ if !self.abbreviated || word.len() < 6 || !word.is_ascii() => word,
            0 => word[..4].to_owned(),
            1 => word
                .char_indices()
                .filter(|&(at, letter)| at == 0 || !"aeiou".contains(letter))
                .map(|(_, letter)| letter)
                .take(4)
                .collect(),
            _ => word,
        };
        words.into_iter().map(respell).collect::<Vec<_>>().join(if self.glued { "" } else { "_" })
    }

    /// Two ideographs for each stem.
    fn cipher(&self, word: &str) -> String {
        let hash = self.hash(&english::stem(word));
        [hash, hash >> 32].iter().filter_map(|part| char::from_u32(0x4e00 + (part % 0x5000) as u32)).collect()
    }

    fn hash(&self, value: &impl Hash) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.seed, value).hash(&mut hasher);
        hasher.finish()
    }
}

fn flip_number(word: &str) -> String {
    let forms = [("ies", "y"), ("ses", "s"), ("s", ""), ("y", "ies"), ("s", "ses"), ("", "s")];
    let mut flipped = forms.iter().filter_map(|(from, to)| Some(format!("{}{to}", word.strip_suffix(from)?)));
    flipped
        .find(|form| {
            english::rank(form).is_some() && english::singular_key(form) == english::singular_key(word)
        })
        .unwrap_or(word.to_owned())
}
