//! Fitting a model several times, so that some rows are answered by a fit that never saw them, nor
//! their copies, their group or their future.

use std::sync::atomic::{AtomicUsize, Ordering};

use core_data::internal::Estimate;
use core_data::internal::numeric::random::{sample, seeded, sub_seed};
use core_data::splits::Fold;
use core_data::{DataError, Dependence, Progress, Table, Training};
use rayon::prelude::*;

use crate::Error;

const FOLDS: usize = 5;
const FORWARD_FOLDS: usize = 3;
/// Shorter periods are judged together.
const MIN_PERIOD_ROWS: usize = 50;
/// Folds are run until this many rows, or groups of rows, have been held out.
const ENOUGH_HELD_OUT: usize = 250;
/// A large table holds out this many rows, and no more.
const AMPLE_HELD_OUT: usize = 2000;
/// A trial that left out less than this share of the rows serves as the model.
const NEGLIGIBLE_SHARE: f64 = 0.08;
/// A trial that is thrown away learns from at most this many rows.
const MAX_TRIAL_ROWS: usize = 32_000;

/// An uncalibrated model.
pub(crate) trait Estimator: Send + Sync {
    fn estimate(&self, cells: &[f64]) -> Estimate;
}

/// Some rows, as answered by a fit that they were new to.
#[derive(Clone)]
pub(crate) struct Trial {
    pub(crate) inputs: Table,
    pub(crate) estimates: Vec<Estimate>,
    pub(crate) targets: Vec<f64>,
}

/// The model to keep, and the trials of each way in which rows can be new: by group, or by time.
pub(crate) struct Fits<M> {
    pub(crate) model: M,
    pub(crate) schemes: Vec<Vec<Trial>>,
}

/// How much a learner asks of its trials.
pub(crate) struct Plan {
    /// The fewest held-out rows that will do.
    pub(crate) needed: usize,
    /// One fit learns from a sample of at most this many rows.
    pub(crate) max_rows: usize,
    pub(crate) seed: u64,
}

impl Plan {
    /// Runs `fit` for each trial and then for the model. It gets some rows of `training`, perhaps an
    /// earlier fit on a random most of them to go on from, and a seed.
    pub(crate) fn run<M: Estimator>(
        &self,
        training: &Training,
        dependence: &Dependence,
        fit: impl Fn(&[usize], Option<&M>, u64) -> Result<M, Error> + Sync,
        progress: Progress<'_>,
    ) -> Result<Fits<M>, Error> {
        let (targets, rows) = (training.target_numbers(), training.inputs.row_count());
        let schemes = self.schemes(dependence, rows)?;
        let folds: Vec<&Fold> = schemes.iter().flatten().collect();
        let is_ample = |fold: &Fold| (fold.test.len() as f64) < NEGLIGIBLE_SHARE * rows as f64;
        let is_kept = folds.len() == 1 && is_ample(folds[0]) && !dependence.has_time();
        let max_rows = if is_kept { self.max_rows } else { self.max_rows.min(MAX_TRIAL_ROWS) };
        let done = AtomicUsize::new(0);
        let run = |(part, Fold { train, test }): (usize, &&Fold)| {
            let seed = sub_seed(self.seed, 1 + part as u64);
            let model = fit(&some_of(train, max_rows, seed), None, seed)?;
            progress((done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / (folds.len() + 1) as f64)?;
            let test = some_of(test, AMPLE_HELD_OUT.max(self.needed), seed);
            let targets = test.iter().map(|&row| targets[row]).collect();
            let inputs = training.inputs.take_rows(&test)?;
            let estimates = inputs.map_rows(|| (), |(), row| model.estimate(row));
            Ok((model, Trial { inputs, estimates, targets }))
        };
        let (mut models, trials): (Vec<M>, Vec<Trial>) =
            folds.par_iter().enumerate().map(run).collect::<Result<_, Error>>()?;
        let model = if is_kept {
            models.swap_remove(0)
        } else {
            // A fit on the past, or on a sample, may lack a whole part of the inputs' range.
            let is_like_the_whole = !dependence.has_time() && rows <= max_rows;
            let all = sample(rows, self.max_rows, &mut seeded(self.seed));
            fit(&all, is_like_the_whole.then_some(&models[0]), sub_seed(self.seed, 0))?
        };
        progress(1.0)?;
        let mut trials = trials.into_iter();
        let schemes = schemes.iter().map(|folds| trials.by_ref().take(folds.len()).collect());
        Ok(Fits { model, schemes: schemes.collect() })
    }

    fn schemes(&self, dependence: &Dependence, rows: usize) -> Result<Vec<Vec<Fold>>, DataError> {
        let forward = dependence.forward_folds(FORWARD_FOLDS).unwrap_or_default();
        let sizes = || forward.iter().map(|fold| fold.test.len());
        // Errors come in spells, so the periods are few throws of the dice, and each must be covered.
        let mut schemes = if sizes().all(|rows| rows >= self.needed.max(MIN_PERIOD_ROWS)) {
            forward.into_iter().map(|fold| vec![fold]).collect()
        } else {
            Vec::from_iter((sizes().sum::<usize>() >= self.needed).then_some(forward))
        };
        // Later rows are harder than random ones, but need not be harder than new groups.
        if schemes.is_empty() || dependence.has_groups() {
            schemes.push(self.random_folds(dependence, rows)?);
        }
        Ok(schemes)
    }

    fn random_folds(&self, dependence: &Dependence, rows: usize) -> Result<Vec<Fold>, DataError> {
        let are_enough = |folds: &[Fold]| {
            let tested = folds.iter().flat_map(|fold| &fold.test);
            let mut groups: Vec<usize> = tested.map(|&row| dependence.group(row)).collect();
            groups.sort_unstable();
            groups.dedup();
            groups.len() >= ENOUGH_HELD_OUT.max(self.needed)
        };
        let ample = AMPLE_HELD_OUT.max(self.needed);
        if rows >= FOLDS * ample {
            let holdout = vec![dependence.holdout(ample, self.seed)];
            if are_enough(&holdout) {
                return Ok(holdout);
            }
        }
        let mut folds = dependence.folds(FOLDS.min(rows), self.seed)?;
        let enough = (1..folds.len()).find(|&count| are_enough(&folds[..count]));
        folds.truncate(enough.unwrap_or(FOLDS));
        Ok(folds)
    }
}

fn some_of(rows: &[usize], count: usize, seed: u64) -> Vec<usize> {
    sample(rows.len(), count, &mut seeded(sub_seed(seed, 0)))
        .into_iter()
        .map(|at| rows[at])
        .collect()
}
