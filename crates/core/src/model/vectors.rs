//! One vector for each word of the English word list.

use super::files::{self, ModelFiles};
use crate::Result;
use crate::words::english;
use memmap2::Mmap;

const FILE: &str = "words.i8";
const DIMENSIONS: usize = 160;
/// The length of every vector, as stored.
const LENGTH: f32 = 256.0;

/// 16-bit lanes, which every x86-64 and Arm processor multiplies in bulk.
#[derive(Clone)]
pub struct Vector([i16; DIMENSIONS]);

impl Vector {
    pub fn cosine(&self, other: &Self) -> f32 {
        let dot: i32 = self.0.iter().zip(&other.0).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum();
        dot as f32 / (LENGTH * LENGTH)
    }
}

pub struct WordVectors(Mmap);

impl WordVectors {
    pub fn load(files: &mut ModelFiles) -> Result<Self> {
        let bytes = files.checked(FILE)?;
        if bytes.len() != english::word_count() * DIMENSIONS {
            return Err(files::damaged(&files.path(FILE), "it was made for another word list"));
        }
        Ok(Self(bytes))
    }

    pub fn get(&self, rank: u32) -> Vector {
        let row = &self.0[rank as usize * DIMENSIONS..][..DIMENSIONS];
        Vector(std::array::from_fn(|lane| i16::from(row[lane] as i8)))
    }

    /// What a text is about: the direction of its words' sum, in which rare words weigh more.
    pub fn topic(&self, ranks: impl Iterator<Item = u32>) -> Vector {
        let mut sum = [0f32; DIMENSIONS];
        for rank in ranks {
            let weight = english::rarity(Some(rank));
            sum.iter_mut().zip(self.get(rank).0).for_each(|(total, lane)| *total += weight * f32::from(lane));
        }
        let length = sum.iter().map(|lane| lane * lane).sum::<f32>().sqrt().max(1.0);
        Vector(sum.map(|lane| (lane * LENGTH / length) as i16))
    }
}
