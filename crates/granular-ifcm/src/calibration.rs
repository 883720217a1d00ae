//! Conformal calibration (Vovk, Gammerman and Shafer 2005): stretching a model's intervals until
//! they cover the share of unseen rows that was asked for.

use std::sync::atomic::{AtomicUsize, Ordering};

use core_data::internal::numeric::random::{sample, seeded, sub_seed};
use core_data::splits::{self, Fold};
use core_data::{DataError, Progress, Table};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::interval::Estimate;

/// From this many rows, some are held out for calibration. Fewer are cross-validated.
const HOLD_OUT_FROM: usize = 2000;
const USUALLY_HELD_OUT: usize = 2000;
const FOLDS: usize = 5;
/// Absorbs the rounding in products such as 20 x 0.9, which must not be rounded up to 19.
const ROUNDING: f64 = 1e-9;

/// An uncalibrated model.
pub(crate) trait Estimator: Send + Sync {
    fn estimate(&self, cells: &[f64]) -> Estimate;
}

/// The stretches that unseen rows needed, and the coverage that is asked of them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Calibration {
    /// In rising order.
    scores: Vec<f64>,
    coverage: f64,
}

impl Calibration {
    /// Fits a model by `fit`, on at most `max_rows` rows, and scores rows that it did not see.
    pub(crate) fn around<M: Estimator>(
        fit: impl Fn(&Table, &[f64], u64) -> Result<M, Error> + Sync,
        (inputs, targets): (&Table, &[f64]),
        max_rows: usize,
        coverage: f64,
        seed: u64,
        progress: Progress<'_>,
    ) -> Result<(M, Self), Error> {
        let (rows, needed) = (targets.len(), rows_needed(coverage)?);
        DataError::check_rows(format_args!("a coverage of {coverage}"), rows, needed.max(2))?;
        let mut folds = folds(rows, needed, seed)?;
        for (fold, part) in folds.iter_mut().zip(1..) {
            if fold.train.len() > max_rows {
                let kept = sample(fold.train.len(), max_rows, &mut seeded(sub_seed(seed, part)));
                fold.train = kept.iter().map(|&at| fold.train[at]).collect();
            }
        }
        let done = AtomicUsize::new(0);
        let run = |(part, Fold { train, test }): (usize, &Fold)| {
            let known: Vec<f64> = train.iter().map(|&row| targets[row]).collect();
            let model = fit(&inputs.take_rows(train)?, &known, sub_seed(seed, 100 + part as u64))?;
            let estimates = inputs.take_rows(test)?.map_rows(|| (), |(), row| model.estimate(row));
            let scores = estimates.iter().zip(test).map(|(one, &row)| one.stretch_to(targets[row]));
            progress((done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / folds.len() as f64)?;
            Ok((model, scores.collect()))
        };
        let runs: Vec<(M, Vec<f64>)> =
            folds.par_iter().enumerate().map(run).collect::<Result<_, Error>>()?;
        let mut scores: Vec<f64> = runs.iter().flat_map(|run| run.1.iter().copied()).collect();
        scores.sort_unstable_by(f64::total_cmp);
        let (model, _) = runs.into_iter().next_back().expect("there is always a fold");
        Ok((model, Self { scores, coverage }))
    }

    pub(crate) fn coverage(&self) -> f64 {
        self.coverage
    }

    pub(crate) fn set_coverage(&mut self, coverage: f64) -> Result<(), Error> {
        let (found, needed) = (self.scores.len(), rows_needed(coverage)?);
        if found < needed {
            return Err(Error::Coverage { coverage, found, needed });
        }
        self.coverage = coverage;
        Ok(())
    }

    /// What each reach is multiplied by.
    #[inline]
    pub(crate) fn stretch(&self) -> f64 {
        let rank = ((self.scores.len() + 1) as f64 * self.coverage - ROUNDING).ceil() as usize;
        self.scores[rank.clamp(1, self.scores.len()) - 1]
    }

    pub(crate) fn check(&self) -> Result<(), DataError> {
        let enough = rows_needed(self.coverage).is_ok_and(|needed| needed <= self.scores.len());
        let proper = self.scores.iter().all(|score| (0.0..=f64::MAX).contains(score));
        let holds = enough && proper && self.scores.is_sorted();
        DataError::check_invariant(holds, "enough calibration scores, in rising order")
    }
}

/// The fewest scores among which the rank that a coverage asks for exists.
fn rows_needed(coverage: f64) -> Result<usize, DataError> {
    let allowed = "between 0 and 1, such as 0.9";
    DataError::check_parameter(coverage > 0.0 && coverage < 1.0, "coverage", coverage, allowed)?;
    Ok((((coverage - ROUNDING) / (1.0 - coverage)).ceil() as usize).max(1))
}

/// The fits to make. The last one's model is kept.
fn folds(rows: usize, needed: usize, seed: u64) -> Result<Vec<Fold>, DataError> {
    if rows >= HOLD_OUT_FROM && needed <= rows / FOLDS {
        let held_out = USUALLY_HELD_OUT.max(needed).min(rows / FOLDS);
        return Ok(vec![splits::holdout(rows, held_out, seed)]);
    }
    let mut folds = splits::random_folds(rows, FOLDS.min(rows), seed)?;
    folds.push(splits::split(rows, |_| false));
    Ok(folds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nineteen_scores_serve_ninety_five_percent_and_no_more() {
        let scores = (1..20).map(|tenths| f64::from(tenths) / 10.0).collect();
        let mut calibration = Calibration { scores, coverage: 0.9 };
        assert_eq!(calibration.stretch(), 1.8);
        let estimate = Estimate { centre: 2.0, below: 1.5, above: 2.0 };
        let interval = estimate.interval(calibration.stretch(), false);
        assert!((interval.lower + 0.7).abs() < 1e-12 && (interval.upper - 5.6).abs() < 1e-12);
        calibration.set_coverage(0.95).unwrap();
        let refusal = calibration.set_coverage(0.96);
        assert!(matches!(refusal, Err(Error::Coverage { found: 19, needed: 24, .. })));
        assert_eq!(calibration.stretch(), 1.9);
    }
}
