//! Micro-averaged precision and recall, and the share of questions with nothing missing.

use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub questions: usize,
    complete: usize,
    kept: usize,
    needed: usize,
    hits: usize,
}

impl Tally {
    pub fn add<T: Ord>(&mut self, kept: &BTreeSet<T>, needed: &BTreeSet<T>) {
        let hits = kept.intersection(needed).count();
        self.questions += 1;
        self.complete += usize::from(hits == needed.len());
        self.kept += kept.len();
        self.needed += needed.len();
        self.hits += hits;
    }

    pub fn precision(&self) -> f64 {
        ratio(self.hits, self.kept)
    }

    pub fn recall(&self) -> f64 {
        ratio(self.hits, self.needed)
    }

    pub fn f1(&self) -> f64 {
        ratio(2 * self.hits, self.kept + self.needed)
    }

    /// The share of questions that kept everything they need.
    pub fn completeness(&self) -> f64 {
        ratio(self.complete, self.questions)
    }

    pub fn mean_kept(&self) -> f64 {
        ratio(self.kept, self.questions)
    }
}

fn ratio(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn averages_over_items_not_questions() {
        let mut tally = Tally::default();
        tally.add(&BTreeSet::from([1, 2, 3]), &BTreeSet::from([1]));
        tally.add(&BTreeSet::from([1]), &BTreeSet::from([1, 2, 3, 4]));
        assert_eq!((tally.precision(), tally.recall()), (0.5, 0.4));
        assert_eq!((tally.f1(), tally.completeness(), tally.mean_kept()), (4.0 / 9.0, 0.5, 2.0));
    }
}
