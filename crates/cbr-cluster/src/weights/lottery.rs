//! Choosing the anchors.

use core_data::internal::numeric::random;
use rand::RngExt;

/// Draws half of the anchors by their surprise, and weighs each by its chance. Most of what there is to learn
/// often lies in a few cases, which an even draw would seldom meet.
pub(super) struct Lottery {
    /// The running total of the cases' chances.
    ends: Vec<f64>,
}

impl Lottery {
    pub(super) fn new(surprises: &[f64]) -> Self {
        let mean = surprises.iter().sum::<f64>() / surprises.len() as f64;
        let chance = |surprise: f64| 1.0 + if mean.is_normal() { surprise / mean } else { 0.0 };
        let ends = surprises.iter().scan(0.0, |total, &surprise| {
            *total += chance(surprise);
            Some(*total)
        });
        Self { ends: ends.collect() }
    }

    /// A row, and the weight that makes up for its chance.
    pub(super) fn draw(&self, random: &mut random::Random) -> (usize, f32) {
        let last = self.ends.len() - 1;
        let ticket = random.random::<f64>() * self.ends[last];
        let row = self.ends[..last].partition_point(|&end| end <= ticket);
        let chance = self.ends[row] - row.checked_sub(1).map_or(0.0, |earlier| self.ends[earlier]);
        (row, (self.ends[last] / self.ends.len() as f64 / chance) as f32)
    }
}
