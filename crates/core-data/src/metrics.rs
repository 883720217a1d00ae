//! Measures of quality. Each is a tally that takes rows one by one, in bounded memory; with no rows
//! its figures are NaN.

use std::collections::BTreeMap;

/// How often each class was answered for each true class.
#[derive(Clone, Debug, Default, PartialEq)]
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
        let answered = answered.into();
        // Column 0 counts the rows with no answer.
        let (row, column) = (actual as usize, answered.map_or(0, |class| class as usize + 1));
        if self.counts.len() <= row {
            self.counts.resize(row + 1, Vec::new());
        }
        if self.counts[row].len() <= column {
            self.counts[row].resize(column + 1, 0);
        }
        self.counts[row][column] += 1;
        self.rows += 1;
        self.correct += u64::from(answered == Some(actual));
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

    /// The accuracy of always answering the commonest class.
    pub fn majority_share(&self) -> f64 {
        let commonest = self.counts.iter().map(|row| row.iter().sum::<u64>()).max();
        commonest.unwrap_or(0) as f64 / self.rows as f64
    }

    /// Cohen's kappa: the gain in accuracy over chance, as a share of the gain possible.
    pub fn kappa(&self) -> f64 {
        let classes = 0..self.counts.len() as u32;
        let chance_hits = |class: u32| {
            let answered: u64 = classes.clone().map(|actual| self.count(actual, class)).sum();
            answered as f64 * self.counts[class as usize].iter().sum::<u64>() as f64
        };
        let rows = self.rows as f64;
        skill(self.accuracy(), classes.clone().map(chance_hits).sum::<f64>() / (rows * rows))
    }
}

/// The gain in accuracy over a baseline, as a share of the gain possible: 0 if none is possible.
pub fn skill(accuracy: f64, baseline: f64) -> f64 {
    if baseline >= 1.0 { 0.0 } else { (accuracy - baseline) / (1.0 - baseline) }
}

/// How well probabilities rank one class above the rest. Probabilities whose distances from 0 or 1
/// agree to about four digits count as tied, which bounds the memory.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ranking {
    /// Negatives and positives, by rising probability.
    counts: BTreeMap<i32, [u64; 2]>,
}

impl Ranking {
    /// Counts one row, with the probability given to the positive class.
    pub fn add(&mut self, is_positive: bool, probability: f64) {
        let level = |tail: f64| (tail.max(1e-12) as f32).to_bits() as i32 >> 11;
        let key = if probability <= 0.5 {
            level(probability)
        } else {
            i32::MAX - level(1.0 - probability)
        };
        self.counts.entry(key).or_default()[usize::from(is_positive)] += 1;
    }

    /// The area under the ROC curve, if both kinds of row were seen.
    pub fn auc(&self) -> Option<f64> {
        let (mut negatives, mut positives, mut wins) = (0.0, 0.0, 0.0);
        for &[negative, positive] in self.counts.values() {
            wins += positive as f64 * (negatives + negative as f64 / 2.0);
            negatives += negative as f64;
            positives += positive as f64;
        }
        (negatives * positives > 0.0).then(|| wins / (negatives * positives))
    }
}

/// The errors of predicted numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Residuals {
    rows: u64,
    /// The root of the sum of squares, which cannot overflow as the sum can.
    length: f64,
    absolute: f64,
}

impl Residuals {
    /// Counts one row.
    pub fn add(&mut self, actual: f64, predicted: f64) {
        self.rows += 1;
        self.length = libm::hypot(self.length, actual - predicted);
        self.absolute += (actual - predicted).abs();
    }

    /// The root mean squared error.
    pub fn rmse(&self) -> f64 {
        self.length / (self.rows as f64).sqrt()
    }

    /// The mean absolute error.
    pub fn mae(&self) -> f64 {
        self.absolute / self.rows as f64
    }
}

/// The quality of prediction intervals.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Intervals {
    rows: u64,
    covered: u64,
    width: f64,
    missed_by: f64,
}

impl Intervals {
    /// Counts one row.
    pub fn add(&mut self, actual: f64, lower: f64, upper: f64) {
        self.rows += 1;
        self.covered += u64::from((lower..=upper).contains(&actual));
        self.width += upper - lower;
        self.missed_by += (lower - actual).max(actual - upper).max(0.0);
    }

    /// The share of rows inside their interval, ends included.
    pub fn coverage(&self) -> f64 {
        self.covered as f64 / self.rows as f64
    }

    /// The mean width.
    pub fn mean_width(&self) -> f64 {
        self.width / self.rows as f64
    }

    /// The mean of the width plus `2 / (1 - coverage_asked)` times the distance by which the value
    /// falls outside. Lower is better.
    pub fn interval_score(&self, coverage_asked: f64) -> f64 {
        (self.width + 2.0 / (1.0 - coverage_asked) * self.missed_by) / self.rows as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kappa_matches_a_hand_calculation() {
        let mut confusion = Confusion::default();
        for (actual, answered, rows) in [(0, 0, 20), (0, 1, 5), (1, 0, 10), (1, 1, 15)] {
            (0..rows).for_each(|_| confusion.add(actual, answered));
        }
        assert_eq!(confusion.accuracy(), 0.7);
        assert!((confusion.kappa() - 0.4).abs() < 1e-12);
    }

    #[test]
    fn auc_counts_a_tie_as_half() {
        let mut ranking = Ranking::default();
        ranking.add(false, 0.1);
        assert_eq!(ranking.auc(), None);
        for (is_positive, probability) in [(false, 0.8), (true, 0.8), (true, 0.999)] {
            ranking.add(is_positive, probability);
        }
        assert_eq!(ranking.auc(), Some(3.5 / 4.0));
    }

    #[test]
    fn errors_and_intervals_match_hand_calculations() {
        let (mut residuals, mut intervals) = (Residuals::default(), Intervals::default());
        for (actual, predicted) in [(1.0, 2.0), (9.0, 2.0)] {
            residuals.add(actual, predicted);
            intervals.add(actual, predicted - 1.0, predicted + 1.0);
        }
        assert!((residuals.rmse() - 5.0).abs() < 1e-12);
        assert_eq!((intervals.coverage(), intervals.interval_score(0.5)), (0.5, 14.0));
    }
}
