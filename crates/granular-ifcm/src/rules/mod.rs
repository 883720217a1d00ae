//! The default model: a curve for each input, and tuned fuzzy rules on top.

mod additive;
mod bank;
mod curve;
mod describe;
mod fitting;
mod global;
mod gradient;
mod model;
mod predictor;
mod screening;
mod tuning;

use core_data::scaling::Summary;
use core_data::{Learner, Progress, Table, Target, Training};
use serde::{Deserialize, Serialize};

pub use self::describe::{Condition, Effect, FuzzyRule, Shape, Slope};
pub use self::model::GranularModel;
use crate::Error;
use crate::calibration::Calibration;
use crate::domain::Domain;

/// More rows than this would hardly improve 16 rules, so a sample is fitted on.
const MAX_ROWS: usize = 256_000;
const MAX_CELLS: usize = 50_000_000;

/// Readable fuzzy rules with calibrated prediction intervals.
///
/// It keeps the structure of [`Ifcm`](crate::Ifcm): a global part, rules seeded by interval fuzzy
/// c-means on its residuals, and an answer that is a weighted sum of the rules' intervals. But the
/// global part is a curve for each input; up to 16 rules are tuned on the pinball loss, each
/// keeping only the conditions that it needs; and the intervals are calibrated on unseen rows.
///
/// ```
/// use granular_ifcm::{Column, Granular, Learner, Model, Table};
///
/// let loads = (0..200).map(|row| f64::from(row % 50));
/// let heats = loads.clone().zip(0..).map(|(load, row)| load * load / 10.0 + f64::from(row % 7));
/// let table = Table::new([Column::numbers("load", loads), Column::numbers("heat", heats)])?;
/// let model = Granular::new("heat").coverage(0.95).fit(&table)?;
/// assert!(model.predict(&table)?[30].contains(93.0));
/// # Ok::<(), granular_ifcm::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default = "Granular::defaults", deny_unknown_fields)]
#[must_use]
pub struct Granular {
    target: String,
    coverage: f64,
    seed: u64,
}

impl Granular {
    /// What serde takes an option from, if it is not given.
    fn defaults() -> Self {
        Self::new("")
    }

    /// A learner of the column of numbers called `target`.
    pub fn new(target: &str) -> Self {
        Self { target: target.to_owned(), coverage: 0.9, seed: 0 }
    }

    /// The share of new rows that the intervals should cover (0.9).
    /// [`GranularModel::set_coverage`] changes it later.
    pub fn coverage(self, coverage: f64) -> Self {
        Self { coverage, ..self }
    }

    /// The seed of the calibration's split, the first rules and the order of tuning (0).
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }
}

impl Learner for Granular {
    type Model = GranularModel;

    fn target(&self) -> Option<Target<'_>> {
        Some(Target::number(&self.target))
    }

    fn learn(&self, table: &Table, progress: Progress<'_>) -> Result<GranularModel, Error> {
        let training = Training::numbers(table, &self.target)?;
        let (domain, targets) = (Domain::of(&training)?, training.target_numbers());
        let spread = Summary::of(targets).deviation;
        let (predictor, calibration) = Calibration::around(
            |inputs, targets, seed| fitting::fit(inputs, targets, spread, seed),
            (&training.inputs, targets),
            MAX_ROWS.min(MAX_CELLS / training.inputs.columns().len().max(1)),
            self.coverage,
            self.seed,
            progress,
        )?;
        Ok(GranularModel::new(domain, predictor, calibration)?)
    }
}
