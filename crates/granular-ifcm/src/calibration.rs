//! Calibrating a model on the rows that its trials left unseen.

use core_data::internal::{Calibration, Estimate, Support};
use core_data::metrics::Intervals;

use crate::Error;
use crate::trials::Trial;

/// The ratio of two interval scores that a few hundred rows can tell from chance.
const CLEARLY_BETTER: f64 = 0.95;

/// The calibration of the scheme of trials that needs the widest intervals.
pub(crate) struct Hardest {
    pub(crate) calibration: Calibration,
    pub(crate) scheme: usize,
    /// The interval score that it gives each scheme.
    scores: Vec<f64>,
}

impl Hardest {
    /// `shape` may change each estimate first.
    pub(crate) fn of(
        schemes: &[Vec<Trial>],
        bounds: Support,
        coverage: f64,
        shape: impl Fn(Estimate) -> Estimate,
    ) -> Self {
        let rows = |scheme: usize| {
            let each =
                schemes[scheme].iter().flat_map(|trial| trial.estimates.iter().zip(&trial.targets));
            each.map(|(&estimate, &actual)| (shape(estimate), actual))
        };
        let each = (0..schemes.len())
            .map(|scheme| (scheme, Calibration::of(rows(scheme), bounds, coverage)));
        let (scheme, calibration) = each
            .max_by(|a, b| a.1.stretch().total_cmp(&b.1.stretch()))
            .expect("there is always a scheme");
        let stretch = calibration.stretch();
        let score = |scheme: usize| {
            let mut all = Intervals::default();
            for (estimate, actual) in rows(scheme) {
                let interval = estimate.stretched(stretch).interval(&bounds);
                all.add(actual, interval.lower, interval.upper);
            }
            all.interval_score(coverage)
        };
        Self { scores: (0..schemes.len()).map(score).collect(), scheme, calibration }
    }

    /// Whether its intervals serve any scheme clearly better than those of another.
    pub(crate) fn beats(&self, other: &Self) -> bool {
        self.scores.iter().zip(&other.scores).any(|(own, other)| *own < CLEARLY_BETTER * other)
    }
}

pub(crate) fn set_coverage(calibration: &mut Calibration, coverage: f64) -> Result<(), Error> {
    let (found, needed) = (calibration.rows(), Calibration::rows_needed(coverage, usize::MAX)?);
    if found < needed {
        return Err(Error::Coverage { coverage, found, needed });
    }
    Ok(calibration.set_coverage(coverage)?)
}
