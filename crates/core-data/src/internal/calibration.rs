//! Conformal calibration (Vovk, Gammerman and Shafer 2005): stretching a model's intervals until
//! they cover the share of unseen rows that was asked for.

use serde::{Deserialize, Serialize};

use super::{Estimate, Support};
use crate::Error;

/// The share of a row's misses that a bound withholds, out of its half, if it cannot be missed.
const WITHHELD: f64 = 0.35;
/// Absorbs the rounding in products such as 20 x 0.9, which must not be rounded up to 19.
const ROUNDING: f64 = 1e-9;

/// The stretches that unseen rows needed, and the coverage that is asked of them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Calibration {
    /// In rising order.
    scores: Vec<f64>,
    /// The stretches at which those rows' bounds come to rest on the target's floor or ceiling, in
    /// rising order.
    #[serde(default)]
    rests: Vec<f32>,
    coverage: f64,
}

impl Calibration {
    /// The fewest held-out rows that serve a coverage, if a table of so many rows has them.
    pub fn rows_needed(coverage: f64, rows: usize) -> Result<usize, Error> {
        let needed = rows_needed(coverage)?;
        Error::check_rows(format_args!("a coverage of {coverage}"), rows, needed.max(2))?;
        Ok(needed)
    }

    /// From unseen rows' estimates and actual values, of which there is at least one.
    pub fn of(
        rows: impl IntoIterator<Item = (Estimate, f64)>,
        bounds: Support,
        coverage: f64,
    ) -> Self {
        let (mut scores, mut rests) = (Vec::new(), Vec::new());
        for (estimate, actual) in rows {
            scores.push(estimate.stretch_to(bounds.clamp(actual)));
            let ends = [bounds.floor, bounds.ceiling].into_iter().flatten();
            rests.extend(ends.map(|end| estimate.stretch_to(end) as f32));
        }
        scores.sort_unstable_by(f64::total_cmp);
        rests.retain(|&rest| f64::from(rest) <= scores[scores.len() - 1]);
        rests.sort_unstable_by(f32::total_cmp);
        Self { scores, rests, coverage }
    }

    /// How many rows it was measured on.
    pub fn rows(&self) -> usize {
        self.scores.len()
    }

    /// The share of rows to cover.
    pub fn coverage(&self) -> f64 {
        self.coverage
    }

    /// Asks for another share, if its rows can vouch for it.
    pub fn set_coverage(&mut self, coverage: f64) -> Result<(), Error> {
        let purpose = format_args!("calibrating a coverage of {coverage}");
        Error::check_rows(purpose, self.rows(), rows_needed(coverage)?)?;
        self.coverage = coverage;
        Ok(())
    }

    /// What each reach is multiplied by.
    pub fn stretch(&self) -> f64 {
        self.stretch_for(self.coverage)
    }

    /// The least score that leaves few enough rows outside. Each bound may be missed by half of
    /// `1 - coverage`. One that rests on a floor or ceiling cannot be missed. To pass all its
    /// half on would make the other bounds far less safe than they claim, and to pass none would
    /// cover far more than was asked.
    pub fn stretch_for(&self, coverage: f64) -> f64 {
        let rows = (self.scores.len() + 1) as f64;
        let is_enough = |&rank: &usize| {
            let resting =
                self.rests.partition_point(|&rest| f64::from(rest) <= self.scores[rank - 1]);
            rows - rank as f64 <= (1.0 - coverage) * (rows - resting as f64 * WITHHELD) + ROUNDING
        };
        let mut ranks = ((coverage * rows) as usize).max(1)..self.scores.len();
        self.scores[ranks.find(is_enough).unwrap_or(self.scores.len()) - 1]
    }

    /// Checks one that was stored.
    pub fn check(&self) -> Result<(), Error> {
        let enough = rows_needed(self.coverage).is_ok_and(|needed| needed <= self.scores.len());
        let proper = self.scores.iter().all(|score| (0.0..=f64::MAX).contains(score));
        let holds = enough && proper && self.scores.is_sorted();
        Error::check_invariant(holds, "enough calibration scores, in rising order")
    }
}

/// The fewest scores among which the rank that a coverage asks for exists.
fn rows_needed(coverage: f64) -> Result<usize, Error> {
    let allowed = "between 0 and 1, such as 0.9";
    Error::check_parameter(coverage > 0.0 && coverage < 1.0, "coverage", coverage, allowed)?;
    Ok((((coverage - ROUNDING) / (1.0 - coverage)).ceil() as usize).max(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nineteen_scores_serve_ninety_five_percent_and_no_more() {
        let scores = (1..20).map(|tenths| f64::from(tenths) / 10.0).collect();
        let mut calibration = Calibration { scores, rests: vec![], coverage: 0.9 };
        assert_eq!(calibration.stretch(), 1.8);
        let estimate = Estimate { centre: 2.0, below: 1.5, above: 2.0 };
        let interval = estimate.stretched(calibration.stretch()).interval(&Support::default());
        assert!((interval.lower + 0.7).abs() < 1e-12 && (interval.upper - 5.6).abs() < 1e-12);
        calibration.set_coverage(0.95).unwrap();
        assert!(calibration.set_coverage(0.96).unwrap_err().to_string().contains("24"));
        assert_eq!(calibration.stretch(), 1.9);
    }

    #[test]
    fn a_bound_that_rests_on_the_floor_withholds_most_of_its_misses() {
        let scores = (1..100).map(f64::from).collect();
        let calibration = Calibration { scores, rests: vec![0.5; 99], coverage: 0.9 };
        assert_eq!(calibration.stretch(), 94.0);
    }
}
