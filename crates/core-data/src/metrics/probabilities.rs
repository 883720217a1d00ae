//! How good the probabilities of classes were.

use serde::{Deserialize, Serialize};

use super::histogram::Histogram;

/// The bins that the rankings of all classes share, and the fewest that each gets.
const MAX_BINS: usize = 1 << 14;
const MIN_BINS: usize = 512;
/// A probability of 0 for the true class counts as this, as in scikit-learn.
const MIN_PROBABILITY: f64 = f64::EPSILON;

/// How well probabilities rank one class above the rest. Past some thousands of distinct
/// probabilities, the nearest count as tied, which bounds the memory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ranking {
    /// Negatives and positives, by probability.
    counts: Histogram,
    rows: u64,
}

impl Ranking {
    /// Counts one row, with the probability given to the positive class.
    pub fn add(&mut self, is_positive: bool, probability: f64) {
        self.add_within(is_positive, probability, MAX_BINS);
    }

    /// Counts the rows of another tally.
    pub fn merge(&mut self, other: &Self) {
        self.merge_within(other, MAX_BINS);
    }

    /// The area under the ROC curve, if both kinds of row were seen.
    pub fn auc(&self) -> Option<f64> {
        let (mut negatives, mut positives, mut wins) = (0.0, 0.0, 0.0);
        for (_, [negative, positive]) in self.counts.rising() {
            wins += positive * (negatives + negative / 2.0);
            negatives += negative;
            positives += positive;
        }
        (negatives * positives > 0.0).then(|| wins / (negatives * positives))
    }

    #[inline]
    fn add_within(&mut self, is_positive: bool, probability: f64, max_bins: usize) {
        let counts = [f64::from(!is_positive), f64::from(is_positive)];
        self.counts.add(Self::key(probability), counts, max_bins);
        self.rows += 1;
    }

    fn merge_within(&mut self, other: &Self, max_bins: usize) {
        self.counts.merge(&other.counts, max_bins);
        self.rows += other.rows;
    }

    /// By the distance from the nearer of 0 and 1, so that both ends are resolved alike.
    #[inline]
    fn key(probability: f64) -> u64 {
        let level = |tail: f64| if tail > 0.0 { tail.max(1e-18).to_bits() } else { 0 };
        if probability <= 0.5 { level(probability) } else { !level(1.0 - probability) }
    }
}

/// The scores of probabilities over any number of classes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct ProbabilityScores {
    rows: u64,
    log_loss: f64,
    squared_error: f64,
    /// By class. The rows that one lacks are negatives with probability 0.
    rankings: Vec<Ranking>,
}

impl ProbabilityScores {
    /// A class beyond the probabilities given has probability 0.
    #[inline]
    pub(super) fn add(&mut self, actual: usize, probabilities: &[f64]) {
        let own = probabilities.get(actual).copied().unwrap_or(0.0);
        let max_bins = self.make_room(probabilities.len().max(actual + 1));
        self.rows += 1;
        self.log_loss -= libm::log(own.max(MIN_PROBABILITY));
        self.squared_error += (1.0 - own) * (1.0 - own);
        self.rankings[actual].add_within(true, own, max_bins);
        for (class, &probability) in probabilities.iter().enumerate() {
            if class != actual && probability > 0.0 {
                self.squared_error += probability * probability;
                self.rankings[class].add_within(false, probability, max_bins);
            }
        }
    }

    pub(super) fn merge_recoded(&mut self, other: &Self, recode: impl Fn(u32) -> u32) {
        self.rows += other.rows;
        self.log_loss += other.log_loss;
        self.squared_error += other.squared_error;
        for (ranking, class) in other.rankings.iter().zip((0..).map(recode)) {
            let max_bins = self.make_room(class as usize + 1);
            self.rankings[class as usize].merge_within(ranking, max_bins);
        }
    }

    /// Gives the bins that each class may have.
    #[inline]
    fn make_room(&mut self, classes: usize) -> usize {
        if self.rankings.len() < classes {
            self.rankings.resize(classes, Ranking::default());
        }
        (MAX_BINS / self.rankings.len()).max(MIN_BINS)
    }

    pub(super) fn log_loss(&self) -> f64 {
        self.log_loss / self.rows as f64
    }

    /// Summed over the classes.
    pub(super) fn mean_squared_error(&self) -> f64 {
        self.squared_error / self.rows as f64
    }

    /// The mean over classes of the area for that class against the rest.
    pub(super) fn auc(&self) -> Option<f64> {
        let area = |ranking: &Ranking| {
            let (mut whole, zeros) = (ranking.clone(), self.rows.saturating_sub(ranking.rows));
            whole.counts.add(Ranking::key(0.0), [zeros as f64, 0.0], usize::MAX);
            whole.auc()
        };
        let areas: Vec<f64> = self.rankings.iter().filter_map(area).collect();
        (!areas.is_empty()).then(|| areas.iter().sum::<f64>() / areas.len() as f64)
    }
}
