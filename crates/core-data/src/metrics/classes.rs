//! How often the class answered was right.

use serde::{Deserialize, Serialize};

/// How often each class was answered for each true class.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Confusion {
    /// By true class, then by answer.
    counts: Vec<Vec<u64>>,
    rows: u64,
    correct: u64,
}

impl Confusion {
    /// Counts one row, by class codes. No answer counts as a wrong one.
    #[inline]
    pub fn add(&mut self, actual: u32, answered: impl Into<Option<u32>>) {
        self.add_rows(actual, answered.into(), 1);
    }

    /// Counts the rows of another tally of the same classes.
    pub fn merge(&mut self, other: &Self) {
        self.merge_recoded(other, |class| class);
    }

    pub(super) fn merge_recoded(&mut self, other: &Self, recode: impl Fn(u32) -> u32) {
        for (counts, actual) in other.counts.iter().zip(0..) {
            let answers = [None].into_iter().chain((0..).map(Some));
            for (&rows, answered) in counts.iter().zip(answers).filter(|(rows, _)| **rows > 0) {
                self.add_rows(recode(actual), answered.map(&recode), rows);
            }
        }
    }

    #[inline]
    fn add_rows(&mut self, actual: u32, answered: Option<u32>, rows: u64) {
        // Column 0 counts the rows with no answer.
        let (row, column) = (actual as usize, answered.map_or(0, |class| class as usize + 1));
        if self.counts.len() <= row {
            self.counts.resize(row + 1, Vec::new());
        }
        if self.counts[row].len() <= column {
            self.counts[row].resize(column + 1, 0);
        }
        self.counts[row][column] += rows;
        self.rows += rows;
        self.correct += rows * u64::from(answered == Some(actual));
    }

    /// The rows counted.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The rows answered correctly.
    pub fn correct(&self) -> u64 {
        self.correct
    }

    /// The rows of one class that got one answer.
    pub fn count(&self, actual: u32, answered: u32) -> u64 {
        let row = self.counts.get(actual as usize);
        row.and_then(|row| row.get(answered as usize + 1)).copied().unwrap_or(0)
    }

    /// The share of rows answered correctly.
    pub fn accuracy(&self) -> f64 {
        self.correct as f64 / self.rows as f64
    }

    /// The rows of one class.
    pub fn rows_of(&self, class: u32) -> u64 {
        self.counts.get(class as usize).map_or(0, |counts| counts.iter().sum())
    }

    /// The share of a class's rows that were answered with it.
    pub fn recall(&self, class: u32) -> f64 {
        self.count(class, class) as f64 / self.rows_of(class) as f64
    }

    /// The share of the rows answered with a class that belong to it.
    pub fn precision(&self, class: u32) -> f64 {
        self.count(class, class) as f64 / self.answered_with(class) as f64
    }

    /// The mean recall of the classes that have rows.
    pub fn balanced_accuracy(&self) -> f64 {
        self.classes().map(|class| self.recall(class)).sum::<f64>() / self.classes().count() as f64
    }

    /// The accuracy of always answering the commonest class.
    pub fn majority_share(&self) -> f64 {
        self.shares().fold(f64::NAN, f64::max)
    }

    /// Cohen's kappa: the gain in accuracy over chance, as a share of the gain possible.
    pub fn kappa(&self) -> f64 {
        let chance_hits = |class| self.answered_with(class) as f64 * self.rows_of(class) as f64;
        let rows = self.rows as f64;
        skill(self.accuracy(), self.classes().map(chance_hits).sum::<f64>() / (rows * rows))
    }

    /// The classes that have rows.
    pub(super) fn classes(&self) -> impl Iterator<Item = u32> {
        (0..self.counts.len() as u32).filter(|&class| self.rows_of(class) > 0)
    }

    /// Their shares of the rows.
    pub(super) fn shares(&self) -> impl Iterator<Item = f64> {
        self.classes().map(|class| self.rows_of(class) as f64 / self.rows as f64)
    }

    fn answered_with(&self, class: u32) -> u64 {
        (0..self.counts.len() as u32).map(|actual| self.count(actual, class)).sum()
    }
}

/// The gain in accuracy over a baseline, as a share of the gain possible: 0 if none is possible.
pub fn skill(accuracy: f64, baseline: f64) -> f64 {
    if baseline >= 1.0 { 0.0 } else { (accuracy - baseline) / (1.0 - baseline) }
}
