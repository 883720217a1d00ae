//! Widening the interval of a row that lacks an input which training always had.
//!
//! Held-out rows are answered again with one column blanked, which shows the extra reach that
//! restores each coverage. The strongest columns are also blanked in every combination. Other
//! combinations add as the deviations of errors do:
//!
//! ```text
//! reach² = own reach² + Σ correlation · extra · extra′    over all pairs of blank columns
//! ```

use core_data::internal::Calibration;
use core_data::internal::numeric::dot;
use core_data::{Field, Kind, Schema};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::predictor::Predictor;
use crate::columns::are_moderate;
use crate::trials::Trial;

/// The coverages at which the extra reach is measured. It is interpolated between them.
const COVERAGES: [f64; 9] = [0.0, 0.25, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0];
const MAX_ROWS: usize = 600;
/// This many columns are measured one by one, and the weaker ones all together.
const MAX_MEASURED: usize = 20;
/// This many are measured in every combination.
const MAX_JOINT: usize = 4;
const MAX_GAPS: usize = (1 << MAX_JOINT) + MAX_MEASURED;

/// What gaps cost. By default they cost nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Gaps {
    /// The strongest columns. The first gaps are their combinations, in binary order from 1.
    joint: Vec<usize>,
    gaps: Vec<Gap>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Gap {
    columns: Vec<usize>,
    /// In the predictor's unit, at each of [`COVERAGES`].
    extras: [f32; COVERAGES.len()],
    /// Of the prediction's shift with its shift for each earlier gap.
    correlations: Vec<f32>,
}

/// For each column, what its known cells lie below. To the model, a category that training did not
/// have is a gap too.
#[derive(Clone, Debug)]
pub(super) struct Known(Vec<f64>);

impl Known {
    pub(super) fn of(schema: &Schema) -> Self {
        let end = |field: &Field| match field.kind() {
            Kind::Category => field.labels().len() as f64,
            Kind::Number => f64::INFINITY,
        };
        Self(schema.fields().iter().map(end).collect())
    }

    fn has(&self, column: usize, cell: f64) -> bool {
        cell < self.0[column]
    }

    #[inline]
    pub(super) fn has_all(&self, cells: &[f64]) -> bool {
        cells.iter().zip(&self.0).all(|(cell, end)| cell < end)
    }
}

/// A held-out row, as the model that is kept answers it.
struct Probe {
    cells: Vec<f64>,
    prediction: f64,
    /// The model has since learned from the row, so this lies as far off as the trial's error did.
    actual: f64,
}

impl Probe {
    fn new(kept: &Predictor, Trial { inputs, estimates, targets }: &Trial, row: usize) -> Self {
        let mut cells = vec![0.0; inputs.columns().len()];
        inputs.copy_row(row, &mut cells);
        let (prediction, error) =
            (kept.estimate(&cells).centre, targets[row] - estimates[row].centre);
        Self { cells, prediction, actual: kept.state.bounds.clamp(prediction + error) }
    }
}

impl Gaps {
    /// Measures these columns, of which the strongest come first.
    pub(super) fn measure(
        model: &Predictor,
        columns: &[usize],
        trials: &[Trial],
        calibration: &Calibration,
    ) -> Self {
        let held_out: usize = trials.iter().map(|trial| trial.targets.len()).sum();
        let rows =
            trials.iter().flat_map(|trial| (0..trial.targets.len()).map(move |row| (trial, row)));
        let rows = rows.step_by(held_out.div_ceil(MAX_ROWS));
        let probes: Vec<Probe> = rows.map(|(trial, row)| Probe::new(model, trial, row)).collect();
        let stretches = COVERAGES.map(|coverage| calibration.stretch_for(coverage));
        // Were the nominal coverage the aim, each gap alone could hide in what the whole rows have to spare.
        let whole = blank(model, &[], &probes);
        let covered = stretches
            .map(|stretch| whole.iter().filter(|row| row.shortfall(stretch) <= 0.0).count());

        let (strong, weak) = columns.split_at(columns.len().min(MAX_MEASURED));
        let (joint, single) = strong.split_at(strong.len().min(MAX_JOINT));
        let combination = |bits: usize| {
            (0..joint.len()).filter(|at| bits >> at & 1 == 1).map(|at| joint[at]).collect()
        };
        let others =
            single.chunks(1).chain((!weak.is_empty()).then_some(weak)).map(<[usize]>::to_vec);
        let sets: Vec<Vec<usize>> = (1..1 << joint.len()).map(combination).chain(others).collect();
        let blanked: Vec<Vec<Blanked>> =
            sets.par_iter().map(|set| blank(model, set, &probes)).collect();
        let shifts: Vec<Vec<f64>> =
            blanked.iter().map(|rows| rows.iter().map(|row| row.shift).collect()).collect();
        let sizes: Vec<f64> = shifts.iter().map(|own| dot(own, own).sqrt().max(1e-30)).collect();
        let gap = |at: usize| Gap {
            columns: sets[at].clone(),
            extras: std::array::from_fn(|level| {
                extra(&blanked[at], covered[level], stretches[level])
            }),
            correlations: (0..at)
                .map(|other| (dot(&shifts[at], &shifts[other]) / sizes[at] / sizes[other]) as f32)
                .collect(),
        };
        Self { joint: joint.to_vec(), gaps: (0..sets.len()).map(gap).collect() }
    }

    /// The extra reach of a row, in the predictor's unit.
    #[cold]
    pub(super) fn extra(&self, known: &Known, cells: &[f64], coverage: f64) -> f64 {
        let is_blank = |&&column: &&usize| !known.has(column, cells[column]);
        let level = COVERAGES.partition_point(|&measured| measured <= coverage) - 1;
        let between = (coverage - COVERAGES[level]) / (COVERAGES[level + 1] - COVERAGES[level]);
        let combination = self
            .joint
            .iter()
            .rev()
            .fold(0, |bits, column| 2 * bits + usize::from(is_blank(&column)));
        let (mut earlier, mut variance) = ([0.0; MAX_GAPS], 0.0);
        for (at, Gap { columns, extras, correlations }) in self.gaps.iter().enumerate() {
            if at + 1 < 1 << self.joint.len() && at + 1 != combination {
                continue;
            }
            let blanks = columns.iter().filter(is_blank).count();
            if blanks > 0 {
                let whole = f64::from(extras[level])
                    + between * f64::from(extras[level + 1] - extras[level]);
                let own = whole * (blanks as f64 / columns.len() as f64).sqrt();
                let along: f64 =
                    correlations.iter().zip(earlier).map(|(&r, other)| f64::from(r) * other).sum();
                variance += own * (own + 2.0 * along);
                earlier[at] = own;
            }
        }
        variance.max(0.0).sqrt()
    }

    pub(super) fn fit(&self, schema: &Schema) -> bool {
        let exist =
            |columns: &[usize]| columns.iter().all(|&column| column < schema.fields().len());
        let fits = |gap: &Gap| {
            exist(&gap.columns) && are_moderate(&gap.extras) && are_moderate(&gap.correlations)
        };
        self.joint.len() <= MAX_JOINT
            && exist(&self.joint)
            && self.gaps.len() <= MAX_GAPS
            && self.gaps.iter().all(fits)
    }
}

/// What becomes of a held-out row once some of its cells are blank, in the predictor's unit.
struct Blanked {
    shift: f64,
    error: f64,
    /// On the side of the error.
    reach: f64,
}

impl Blanked {
    /// What the square of its stretched reach lacks to cover the row.
    fn shortfall(&self, stretch: f64) -> f64 {
        self.error * self.error - (stretch * self.reach) * (stretch * self.reach)
    }
}

fn blank(model: &Predictor, columns: &[usize], probes: &[Probe]) -> Vec<Blanked> {
    let (mut cells, unit) = (Vec::new(), model.state.target.spread);
    let blanked = |probe: &Probe| {
        cells.clone_from(&probe.cells);
        columns.iter().for_each(|&column| cells[column] = f64::NAN);
        let estimate = model.estimate(&cells);
        Blanked {
            shift: (estimate.centre - probe.prediction) / unit,
            error: (probe.actual - estimate.centre) / unit,
            reach: estimate.reach_towards(probe.actual) / unit,
        }
    };
    probes.iter().map(blanked).collect()
}

/// The extra reach at which the stretched intervals cover so many of the rows.
fn extra(rows: &[Blanked], covered: usize, stretch: f64) -> f32 {
    let mut shortfalls: Vec<f64> = rows.iter().map(|row| row.shortfall(stretch)).collect();
    shortfalls
        .select_nth_unstable_by(covered.max(1) - 1, f64::total_cmp)
        .1
        .max(0.0)
        .sqrt()
        .min(1e12) as f32
}
