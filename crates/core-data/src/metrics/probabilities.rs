//! How good the probabilities of classes were.

use serde::{Deserialize, Serialize};

use super::{Ranking, Tie};

/// A probability of 0 for the true class counts as this, as in scikit-learn.
const MIN_PROBABILITY: f64 = f64::EPSILON;

/// The product of probabilities gives way to its logarithm below this, long before it underflows.
const MIN_PRODUCT: f64 = 1e-250;

/// The scores of probabilities over any number of classes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct ProbabilityScores {
    rows: u64,
    log_loss: f64,
    /// Of the latest rows' probabilities, which saves a logarithm for each.
    product: Option<f64>,
    squared_error: f64,
    /// By class. The rows that one lacks are negatives with probability 0.
    rankings: Vec<Ranking>,
}

impl ProbabilityScores {
    /// A class beyond the probabilities given has probability 0.
    #[inline]
    pub(super) fn add(&mut self, actual: usize, probabilities: &[f64]) {
        let own = probabilities.get(actual).copied().unwrap_or(0.0);
        self.make_room(probabilities.len().max(actual + 1));
        self.rows += 1;
        let product = self.product.unwrap_or(1.0) * own.max(MIN_PROBABILITY);
        self.product = Some(product);
        if product < MIN_PRODUCT {
            (self.log_loss, self.product) = (self.total_log_loss(), None);
        }
        self.squared_error += (1.0 - own) * (1.0 - own);
        self.rankings[actual].add(true, own);
        for (class, &probability) in probabilities.iter().enumerate() {
            if class != actual && probability > 0.0 {
                self.squared_error += probability * probability;
                self.rankings[class].add(false, probability);
            }
        }
    }

    pub(super) fn merge_recoded(&mut self, other: &Self, recode: impl Fn(u32) -> u32) {
        self.rows += other.rows;
        self.log_loss += other.total_log_loss();
        self.squared_error += other.squared_error;
        for (ranking, class) in other.rankings.iter().zip((0..).map(recode)) {
            self.make_room(other.rankings.len().max(class as usize + 1));
            self.rankings[class as usize].merge(ranking);
        }
    }

    #[inline]
    fn make_room(&mut self, classes: usize) {
        if self.rankings.len() < classes {
            self.rankings.resize(classes, Ranking::among(classes));
        }
    }

    fn total_log_loss(&self) -> f64 {
        self.log_loss - self.product.map_or(0.0, libm::log)
    }

    pub(super) fn log_loss(&self) -> f64 {
        self.total_log_loss() / self.rows as f64
    }

    /// Summed over the classes.
    pub(super) fn mean_squared_error(&self) -> f64 {
        self.squared_error / self.rows as f64
    }

    pub(super) fn ties(&self, class: usize) -> Vec<Tie> {
        self.rankings.get(class).map_or_else(Vec::new, |ranking| ranking.rising(self.rows))
    }

    /// The mean over classes of the area for that class against the rest.
    pub(super) fn auc(&self) -> Option<f64> {
        let areas: Vec<f64> =
            self.rankings.iter().filter_map(|one| one.auc_among(self.rows)).collect();
        (!areas.is_empty()).then(|| areas.iter().sum::<f64>() / areas.len() as f64)
    }
}
