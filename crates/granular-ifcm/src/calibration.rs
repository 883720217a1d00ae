//! Calibrating a model on the rows that its trials left unseen.

use core_data::internal::{Calibration, Estimate, Support};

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

pub(crate) fn set_coverage(calibration: &mut Calibration, coverage: f64) -> Result<(), Error> {
    let (found, needed) = (calibration.rows(), Calibration::rows_needed(coverage, usize::MAX)?);
    if found < needed {
        return Err(Error::Coverage { coverage, found, needed });
    }
    Ok(calibration.set_coverage(coverage)?)
}
