//! One fit, stage by stage: screen, fit the curves, seed the rules, search, tidy, fit the curves
//! again, polish.

use core_data::internal::numeric::random::{Random, permutation, seeded};
use core_data::internal::numeric::{exp, ln};
use core_data::internal::{Estimate, Support};
use core_data::scaling::{Scale, Summary};
use core_data::{Table, Training};
use rayon::prelude::*;

use super::bank::Bank;
use super::batch::{Answer, Parameters, Rows};
use super::global::Global;
use super::predictor::{Predictor, State, scaled};
use super::screening::screen;
use super::seeding::{first_rule, seed_rules};
use super::smoothing::Smoothing;
use super::tidy::{Axis, drop_traces, tidy};
use super::tuning::{Effort, Stage, tune};
use super::width::Widening;
use crate::Error;
use crate::feature::{Encoding, Feature};
use crate::trials::Estimator;

const MAX_FEATURES: usize = 10_000;
/// This many rows seed the rules, and show which of them fire.
const PROBES: usize = 1500;
/// In the curves' second fit, an error counts for at most this many widths of its interval.
const MAX_ERROR: f32 = 1.0;
/// That width has this share of the usual one, which keeps it from zero.
const USUAL_SHARE: f32 = 0.3;

/// What all the training rows say of the target.
pub(super) struct Target {
    pub(super) bounds: Support,
    /// The intervals' unit, if the targets of one fit happen to be constant.
    pub(super) spread: f64,
}

/// A predictor, with what it takes to go on fitting it.
#[derive(Clone)]
pub(super) struct Fitted {
    pub(super) predictor: Predictor,
    smoothings: Vec<Smoothing>,
    /// The deviation of what the first curves left, as a share of the target's.
    unexplained: f64,
}

impl Estimator for Fitted {
    fn estimate(&self, cells: &[f64]) -> Estimate {
        self.predictor.estimate(cells)
    }
}

/// Fits curves and rules to some `rows` of `training`. Given an `earlier` fit on most of them, it
/// keeps that one's features and conditions, and skips the search.
pub(super) fn fit(
    training: &Training,
    rows: &[usize],
    about: &Target,
    earlier: Option<&Fitted>,
    seed: u64,
) -> Result<Fitted, Error> {
    let (random, bounds) = (&mut seeded(seed), about.bounds);
    let order: Vec<usize> =
        permutation(rows.len(), random).into_iter().map(|at| rows[at]).collect();
    let targets: Vec<f64> =
        order.iter().map(|&row| bounds.clamp(training.target_numbers()[row])).collect();
    let inputs = &training.inputs.take_rows(&order)?;
    let summary = Summary::of(&targets);
    if summary.deviation == 0.0 {
        let (target, rules) =
            (Scale::new(summary.mean, about.spread), vec![first_rule(Vec::new(), 0.0)]);
        let state = State {
            target,
            curves: vec![],
            features: vec![],
            rules,
            widening: Widening::default(),
            bounds,
        };
        return Ok(Fitted {
            predictor: Predictor::new(state),
            smoothings: vec![],
            unexplained: 0.0,
        });
    }
    Ok(match earlier.filter(|earlier| earlier.unexplained > 0.0) {
        Some(earlier) => Fit::resume(earlier, inputs, &targets).polish_at_the_same_width(),
        None => Fit::search(inputs, &targets, bounds, random)?.polish(),
    }
    .finish())
}

/// A fit under way. Its unit, the spread of `target`, is the deviation of what the first curves left.
struct Fit {
    target: Scale,
    bounds: Support,
    unexplained: f64,
    features: Vec<Feature>,
    global: Global,
    rows: Rows,
    parameters: Parameters,
}

impl Fit {
    fn search(
        inputs: &Table,
        targets: &[f64],
        bounds: Support,
        random: &mut Random,
    ) -> Result<Self, Error> {
        let all = Feature::all(inputs, Encoding::Rules, MAX_FEATURES)?;
        let standard = Summary::of(targets).standard_scale();
        let standardised: Vec<f32> =
            targets.iter().map(|&value| standard.apply(value) as f32).collect();
        let features = screen(&all, inputs, &standardised, random);
        let mut global = Global::fit(inputs, &all, &features, &standardised);
        let residuals = global.residuals(&standardised);
        let unexplained = Summary::of(&residuals).deviation.max(1e-4);
        let target = Scale::new(standard.offset, standard.spread * unexplained);
        global.values.iter_mut().for_each(|value| *value /= unexplained as f32);

        let rows =
            rows(inputs, &features, targets, target, bounds).with_curves(&global, global.tuned);
        let probes = rows.points(PROBES);
        let rules = seed_rules(&probes, &residuals[..probes.len()], random)?;
        let widening = Widening { by_feature: vec![0.0; features.len()], ..Widening::default() };
        let parameters = Parameters {
            rules: Bank::of(&rules, features.len()),
            curves: global.values[..global.design.size(global.tuned)].to_vec(),
            widening: widening.around(&global.design.sums(0, &global.values)),
        };
        let mut fit = Self { target, bounds, unexplained, features, global, rows, parameters };
        fit.tune(Stage::Search);
        let tuned = std::mem::take(&mut fit.parameters.curves);
        fit.global.values[..tuned.len() - 1].copy_from_slice(&tuned[..tuned.len() - 1]);
        fit.rows = fit.rows.with_curves(&fit.global, 0);
        fit.tidy();
        Ok(fit)
    }

    fn resume(earlier: &Fitted, inputs: &Table, targets: &[f64]) -> Self {
        let State { target, curves, features, rules, widening, bounds } =
            earlier.predictor.state.clone();
        let global = Global::of(inputs, curves, earlier.smoothings.clone(), 0);
        let rows = rows(inputs, &features, targets, target, bounds).with_curves(&global, 0);
        let parameters =
            Parameters { rules: Bank::of(&rules, features.len()), curves: Vec::new(), widening };
        Self {
            target,
            bounds,
            unexplained: earlier.unexplained,
            features,
            global,
            rows,
            parameters,
        }
    }

    fn polish(mut self) -> Self {
        let sums = self.refit_curves();
        self.parameters.widening = self.parameters.widening.around(&sums);
        self.tune(Stage::Polish);
        self.tidy();
        drop_traces(&mut self.parameters.widening.by_feature);
        self
    }

    /// Calibration stretches the earlier fit's intervals to what new rows need. Were the rows that
    /// it lacked to widen them as well, they would count twice.
    fn polish_at_the_same_width(self) -> Self {
        let before = mean_width(&self.rows.answers(&self.parameters));
        let mut fit = self.polish();
        let growth = ln((mean_width(&fit.rows.answers(&fit.parameters)) / before).into()) as f32;
        let Bank { log_below, log_above, .. } = &mut fit.parameters.rules;
        log_below.iter_mut().chain(log_above).for_each(|log| *log -= growth);
        fit
    }

    fn finish(self) -> Fitted {
        let shift = self.shift_to_the_mean();
        let Self { mut target, bounds, unexplained, features, global, parameters, .. } = self;
        let Global { mut curves, smoothings, design, values, .. } = global;
        let level = design.assign(&values, &mut curves);
        target.offset = target.invert(level + f64::from(shift));
        let (rules, mut widening) = (parameters.rules.rules(), parameters.widening);
        widening.knots.iter_mut().for_each(|knot| *knot -= level as f32);
        let predictor = Predictor::new(State { target, curves, features, rules, widening, bounds });
        Fitted { predictor, smoothings, unexplained }
    }

    fn axes(&self) -> Vec<Axis> {
        self.features.iter().map(Axis::of).collect()
    }

    /// Many rows repay more steps. They, and a target that the curves explain well, repay more conditions.
    fn tune(&mut self, stage: Stage) {
        let (size, noise) = (self.rows.count as f64 / 2000.0, self.unexplained.max(0.25) / 0.5);
        let effort = Effort { steps: exp(0.6 * ln(size)), prices: (noise / size).sqrt() as f32 };
        let axes = self.axes();
        tune(&mut self.parameters, &self.rows, &axes, stage, effort);
    }

    fn tidy(&mut self) {
        let rules = tidy(&self.parameters.rules, &self.axes(), &self.rows.points(PROBES));
        self.parameters.rules = Bank::of(&rules, self.features.len());
    }

    /// Fits all the curves to what the rules leave, and chooses their smoothness anew. Rows with
    /// narrow intervals count for more. Returns the new predictions.
    fn refit_curves(&mut self) -> Vec<f32> {
        let answers = self.rows.answers(&self.parameters);
        let usual = mean_width(&answers);
        let (mut aims, mut weights) = (Vec::new(), Vec::new());
        for (one, &target) in answers.iter().zip(&self.rows.targets) {
            let width = (1.0 - USUAL_SHARE) * one.width + USUAL_SHARE * usual;
            let error =
                (target - self.rows.held(one.sum)).clamp(-MAX_ERROR * width, MAX_ERROR * width);
            aims.push(one.sum - one.output + error);
            weights.push((usual / width).sqrt());
        }
        self.global.refit(&aims, &weights, 1);
        self.rows = std::mem::take(&mut self.rows).with_curves(&self.global, 0);
        answers.iter().zip(&self.rows.fixed).map(|(one, curves)| curves + one.output).collect()
    }

    /// What makes the mean prediction the mean target. The loss caps the pull of far targets, so a
    /// long tail leaves it short.
    fn shift_to_the_mean(&self) -> f32 {
        const STEPS: usize = 4;
        let answers = self.rows.answers(&self.parameters);
        (0..STEPS).fold(0.0, |shift, _| {
            let errors = answers
                .iter()
                .zip(&self.rows.targets)
                .map(|(one, target)| f64::from(target - self.rows.held(one.sum + shift)));
            shift + (errors.sum::<f64>() / answers.len() as f64) as f32
        })
    }
}

fn mean_width(answers: &[Answer]) -> f32 {
    (answers.iter().map(|one| f64::from(one.width)).sum::<f64>() / answers.len() as f64) as f32
}

/// The rows to tune on, as yet without curves.
fn rows(
    inputs: &Table,
    features: &[Feature],
    targets: &[f64],
    target: Scale,
    bounds: Support,
) -> Rows {
    let column = |feature: &Feature| {
        let column = &inputs.columns()[feature.column];
        let values =
            (0..targets.len()).map(|row| scaled(feature, feature.value(column.encoded(row))));
        Rows::wrapped(values.collect(), 1)
    };
    let in_unit = |value: f64| target.apply(value).clamp(-1e30, 1e30) as f32;
    Rows {
        count: targets.len(),
        features: features.par_iter().map(column).collect(),
        targets: Rows::wrapped(targets.iter().map(|&value| in_unit(value)).collect(), 1),
        floor: in_unit(bounds.lowest()),
        ceiling: in_unit(bounds.highest()),
        ..Rows::default()
    }
}
