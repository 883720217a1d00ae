//! A number on a map: regression kriging whose trend is a small tree.
//!
//! ```text
//! prediction = the rule's value + the rule's slopes + the curves that all rules share
//!              + the kriged residual of the nearest places
//! ```
//!
//! `fitting` weighs the `curves` and the tree's `leaves` in one `regression`, and kriges the rest:
//! together they are a `predictor`.
//! `intervals` measures its errors on rows that it has not seen. All of these work on
//! the standardised target; `model`, `describe` and `explanation` speak in the user's units.

mod curves;
mod describe;
mod explanation;
mod fitting;
mod intervals;
mod leaves;
mod model;
mod predictor;
mod regression;

use core_data::internal::{Calibration, NumberTarget, Support};
use core_data::{Error, Progress, Table, Target};

pub use self::describe::{Effect, Formula};
pub use self::explanation::{Contribution, Kriged, NumberExplanation};
use self::fitting::Fitter;
pub use self::model::NumberSpatialModel;
use self::model::State;
use super::ground::Ground;
use super::{Mode, Spatial, map};

const COVERAGE: f64 = 0.9;

pub(super) fn learn(
    learner: &Spatial<f64>,
    table: &Table,
    progress: Progress<'_>,
) -> Result<NumberSpatialModel, Error> {
    let (mode, coverage) = (learner.mode, learner.coverage.unwrap_or(COVERAGE));
    Error::check_parameter(mode != Mode::Forest, "mode", "a forest", "one tree, for a number")?;
    learner.bounds.iter().try_for_each(Support::check)?;
    let ground = Ground::new(learner, table, Target::number(&learner.target))?;
    let training = &ground.located.training;
    let (targets, dependence) = (training.target_numbers(), training.dependence());
    let needed = Calibration::rows_needed(coverage, targets.len())?;
    let NumberTarget { tame, bounds, summary, notes } = NumberTarget::of(training, learner.bounds);

    // Copies would pass for evidence that a place has no noise.
    let counts = |&row: &usize| tame.contains(&targets[row]) && !dependence.is_copy(row);
    let mut rows: Vec<usize> = (0..targets.len()).filter(counts).collect();
    if rows.len() < needed.max(2) {
        rows = (0..targets.len()).collect();
    }
    let mut fitter = Fitter::new(learner, &ground, summary.standard_scale(), bounds);
    let predictor = fitter.fit(&rows, &|share| progress(0.7 * share))?;
    let (widths, calibration) =
        intervals::measure(&mut fitter, &predictor, &rows, &dependence, coverage, &|share| {
            progress(0.7 + 0.3 * share)
        })?;
    let state = State {
        target: training.target.field().clone(),
        notes: training.notes.iter().cloned().chain(notes).collect(),
        gappy: ground.gappy(1),
        domain: ground.domain(&map::needed(&ground.schema, predictor.columns())),
        provenance: Some(learner.provenance(&training.traced())),
        predictor,
        widths,
        calibration,
        schema: ground.schema,
        terrain: ground.terrain,
    };
    progress(1.0)?;
    NumberSpatialModel::new(state, ground.indexes)
}
