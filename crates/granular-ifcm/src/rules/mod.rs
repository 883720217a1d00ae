//! The default model: a curve for each input, and tuned fuzzy rules on top.
//!
//! | Job | Modules |
//! |---|---|
//! | The model's parts | `curve`, `bank` (the rules), `width`; `predictor` runs them |
//! | Fitting the curves | `screening`, `global`, `additive`, `smoothing`, `banded` |
//! | Fitting the rules | `seeding`, `batch`, `gradient`, `tuning`, `tidy`; `fitting` runs all the stages |
//! | Around a fit | `wild` targets before it; `gaps` and `averages` after it |
//! | Showing it | `describe`, `outline`, `print`, `explain`; `model` is what users hold |

mod additive;
mod averages;
mod banded;
mod bank;
mod batch;
mod curve;
mod describe;
mod explain;
mod fitting;
mod gaps;
mod global;
mod gradient;
mod model;
mod outline;
mod predictor;
mod print;
mod screening;
mod seeding;
mod smoothing;
mod tidy;
mod tuning;
mod width;

use core_data::internal::{Calibration, Estimate, NumberTarget, Provenance, Support};
use core_data::{Learner, Progress, Table, Target, Training};
use serde::{Deserialize, Serialize};

use self::averages::Averages;
pub use self::describe::{Condition, Effect, FuzzyRule, Reach, Shape, Slope, Widths};
use self::fitting::Fitted;
use self::gaps::Gaps;
pub use self::model::GranularModel;
use self::predictor::Predictor;
use crate::Error;
use crate::calibration::Hardest;
use crate::columns::Columns;
use crate::feature::MIN_GAPS;
use crate::trials::{Plan, Trial};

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
    bounds: Option<Support>,
    seed: u64,
}

impl Granular {
    /// What serde takes an option from, if it is not given.
    fn defaults() -> Self {
        Self::new("")
    }

    /// A learner of the column of numbers called `target`.
    pub fn new(target: &str) -> Self {
        Self { target: target.to_owned(), coverage: 0.9, bounds: None, seed: 0 }
    }

    /// The share of new rows that the intervals should cover (0.9).
    /// [`GranularModel::set_coverage`] changes it later.
    pub fn coverage(self, coverage: f64) -> Self {
        Self { coverage, ..self }
    }

    /// The least and the greatest value that the target can take, where `None` is no limit. By
    /// default answers keep the target's sign, and stay within a floor or ceiling that rows pile up on.
    pub fn bounds(self, floor: Option<f64>, ceiling: Option<f64>) -> Self {
        let floor = floor.filter(|&floor| floor != f64::NEG_INFINITY);
        let ceiling = ceiling.filter(|&ceiling| ceiling != f64::INFINITY);
        Self { bounds: Some(Support { floor, ceiling }), ..self }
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
        self.bounds.iter().try_for_each(Support::check)?;
        let training = Training::numbers(table, &self.target)?;
        let (inputs, targets) = (&training.inputs, training.target_numbers());
        let (mut columns, dependence) = (Columns::of(&training)?, training.dependence());
        let needed = Calibration::rows_needed(self.coverage, targets.len())?;

        let NumberTarget { tame, bounds, summary, notes } =
            NumberTarget::of(&training, self.bounds);
        columns.notes.extend(notes);
        let target = fitting::Target { bounds, spread: summary.deviation };

        // Copies would pass for evidence, and let the curves and rules follow noise.
        let counts = |row: &usize| tame.contains(&targets[*row]) && !dependence.is_copy(*row);
        let fit = |rows: &[usize], earlier: Option<&Fitted>, seed| {
            let counted: Vec<usize> = rows.iter().copied().filter(counts).collect();
            fitting::fit(
                &training,
                if counted.is_empty() { rows } else { &counted },
                &target,
                earlier,
                seed,
            )
        };
        let max_rows = MAX_ROWS.min(MAX_CELLS / inputs.columns().len().max(1));
        let fits = Plan { needed, max_rows, seed: self.seed }.run(
            &training,
            &dependence,
            fit,
            progress,
        )?;
        let (predictor, Hardest { calibration, scheme, .. }) =
            calibrate(fits.model.predictor, &fits.schemes, target.spread, self.coverage);

        let averages = Averages::of(&predictor, inputs);
        let mut used = strongest_first(&predictor, &averages);
        columns.domain = columns.domain.only(|column| used.contains(&column));
        used.retain(|&column| inputs.columns()[column].missing_count() < MIN_GAPS);
        let gaps = Gaps::measure(&predictor, &used, &fits.schemes[scheme], &calibration);
        let (predictor, averages) = (predictor.state, Some(averages));
        Ok(GranularModel::from_state(model::State {
            columns,
            predictor,
            calibration,
            gaps,
            averages,
            provenance: Some(Provenance::new(self, &training.traced())),
        })?)
    }
}

/// Widths that were learned from the training rows' errors may say nothing of new rows': those of a
/// later time, say. If one width for all serves the trials clearly better, the predictor gets that.
fn calibrate(
    shaped: Predictor,
    schemes: &[Vec<Trial>],
    spread: f64,
    coverage: f64,
) -> (Predictor, Hardest) {
    let bounds = shaped.state.bounds;
    let own = Hardest::of(schemes, bounds, coverage, |own| own);
    let even = Hardest::of(schemes, bounds, coverage, |own| Estimate {
        below: spread,
        above: spread,
        ..own
    });
    if spread > 0.0 && even.beats(&own) {
        (Predictor::new(shaped.state.evened(spread)), even)
    } else {
        (shaped, own)
    }
}

/// The columns that a model reads, by the span of their effects.
fn strongest_first(predictor: &Predictor, averages: &Averages) -> Vec<usize> {
    let pairs = predictor.state.curves.iter().zip(&averages.through_rules);
    let mut spans: Vec<_> =
        pairs.map(|(own, more)| (own.span() + more.span(), own.column)).collect();
    spans.sort_by(|a, b| b.0.total_cmp(&a.0));
    spans.into_iter().map(|(_, column)| column).collect()
}
