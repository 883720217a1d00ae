//! Calibrating a model on the rows that its trials left unseen.

use core_data::internal::{Calibration, Estimate, Support};
use core_data::metrics::Intervals;

use crate::Error;
use crate::trials::Trial;

/// An uncalibrated model.
pub(crate) trait Estimator: Send + Sync {
    fn estimate(&self, cells: &[f64]) -> Estimate;

    /// What its answers keep to.
    fn bounds(&self) -> Support {
        Support::default()
    }
}

/// By the scheme of trials that needs the widest intervals, which is returned too.
pub(crate) fn by_hardest<M: Estimator>(
    schemes: &[Vec<Trial<M>>],
    coverage: f64,
) -> (Calibration, &[Trial<M>]) {
    let calibrate = |trials: &[Trial<M>]| {
        let rows = trials.iter().flat_map(|Trial { model, inputs, targets }| {
            let estimates = inputs.map_rows(|| (), |(), row| model.estimate(row));
            estimates.into_iter().zip(targets.iter().copied())
        });
        Calibration::of(rows, trials[0].model.bounds(), coverage)
    };
    let each = schemes.iter().map(|trials| (calibrate(trials), &trials[..]));
    each.max_by(|a, b| a.0.stretch().total_cmp(&b.0.stretch())).expect("there is always a scheme")
}

/// The interval score that a calibration gives the trials' rows.
pub(crate) fn interval_score<M: Estimator>(calibration: &Calibration, trials: &[Trial<M>]) -> f64 {
    let (stretch, mut all) = (calibration.stretch(), Intervals::default());
    for Trial { model, inputs, targets } in trials {
        let interval =
            |row: &[f64]| model.estimate(row).stretched(stretch).interval(&model.bounds());
        for (one, &actual) in inputs.map_rows(|| (), |(), row| interval(row)).iter().zip(targets) {
            all.add(actual, one.lower, one.upper);
        }
    }
    all.interval_score(calibration.coverage())
}

pub(crate) fn set_coverage(calibration: &mut Calibration, coverage: f64) -> Result<(), Error> {
    let (found, needed) = (calibration.rows(), Calibration::rows_needed(coverage, usize::MAX)?);
    if found < needed {
        return Err(Error::Coverage { coverage, found, needed });
    }
    Ok(calibration.set_coverage(coverage)?)
}
