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
mod wild;

use core_data::internal::Support;
use core_data::internal::numeric::sorted_known;
use core_data::scaling::Summary;
use core_data::text::{count, number, quoted};
use core_data::{Learner, Message, Note, Progress, Remedy, Table, Target, Training};
use serde::{Deserialize, Serialize};

use self::averages::Averages;
pub use self::describe::{Condition, Effect, FuzzyRule, Reach, Shape, Slope, Widths};
use self::gaps::Gaps;
pub use self::model::GranularModel;
use self::predictor::Predictor;
use crate::Error;
use crate::calibration::Calibration;
use crate::columns::Columns;
use crate::feature::MIN_GAPS;
use crate::trials::Plan;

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

        let mut sorted = sorted_known(targets);
        let tame = wild::tame_range(inputs, targets, &sorted);
        columns
            .notes
            .extend(self.note_on_wild(sorted.iter().filter(|target| !tame.contains(target))));
        sorted.retain(|target| tame.contains(target));
        let bounds = self.bounds.unwrap_or_else(|| Support::of_sorted(&sorted));
        columns.notes.extend(self.note_on_bounds(bounds, &sorted));
        let target = fitting::Target { bounds, spread: Summary::of(&sorted).deviation };

        // Copies would pass for evidence, and let the curves and rules follow noise.
        let counts = |row: &usize| tame.contains(&targets[*row]) && !dependence.is_copy(*row);
        let fit = |rows: &[usize], earlier: Option<&fitting::Fitted>, seed| {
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
        let (calibration, trials) = Calibration::by_hardest(&fits.schemes, self.coverage);

        let (predictor, averages) =
            (&fits.model.predictor, Averages::of(&fits.model.predictor, inputs));
        let mut used = strongest_first(predictor, &averages);
        columns.domain = columns.domain.only(|column| used.contains(&column));
        used.retain(|&column| inputs.columns()[column].missing_count() < MIN_GAPS);
        let gaps = Gaps::measure(&used, trials, &calibration, predictor.state.target.spread);
        let (predictor, averages) = (fits.model.predictor.state, Some(averages));
        Ok(GranularModel::from_state(model::State {
            columns,
            predictor,
            calibration,
            gaps,
            averages,
        })?)
    }
}

impl Granular {
    fn note_on_wild<'a>(&self, wild: impl Iterator<Item = &'a f64>) -> Option<Note> {
        let wild: Vec<f64> = wild.copied().collect();
        let (example, rows) = (number(*wild.last()?), count(wild.len(), "row"));
        let target = quoted(&self.target);
        Some(Note::remark(format!(
            "not learned from: {rows} whose {target} lies far from all others, such as {example}"
        )))
    }

    /// Says what was found beyond the sign, or what the bounds that were given cut off.
    fn note_on_bounds(&self, bounds: Support, targets: &[f64]) -> Option<Note> {
        let target = quoted(&self.target);
        if self.bounds.is_some() {
            let outside = targets.iter().filter(|&&value| bounds.clamp(value) != value).count();
            let rows = count(outside, "row");
            return (outside > 0).then(|| {
                Note::remark(format!("{target} is held {bounds}, which moves it in {rows}"))
            });
        }
        let is_piled = [bounds.floor, bounds.ceiling].into_iter().flatten().any(|end| end != 0.0);
        let found =
            Message::from(format!("rows pile up at an end of {target}, so answers are {bounds}; "));
        is_piled.then(|| Note::remark(found + Remedy::option("bounds") + " changes that"))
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
