//! The default model at work, before calibration.

use core_data::internal::numeric::fearless_simd::{Simd, SimdBase};
use core_data::internal::numeric::vectorised;
use core_data::scaling::Scale;
use core_data::{DataError, Schema};
use serde::{Deserialize, Serialize};

use super::bank::{Bank, Fired, PerRule, RULES, Reaches, Rule, load};
use super::curve::Curve;
use crate::calibration::Estimator;
use crate::feature::Feature;
use crate::interval::Estimate;

/// The curves' values and the rules' outputs are in the unit of `target`, from its offset.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct State {
    pub(super) target: Scale,
    pub(super) curves: Vec<Curve>,
    pub(super) features: Vec<Feature>,
    pub(super) rules: Vec<Rule>,
}

impl State {
    pub(super) fn check(&self, schema: &Schema) -> Result<(), DataError> {
        let Self { target, curves, features, rules } = self;
        let holds = target.is_valid()
            && curves.iter().all(|curve| curve.fits(schema))
            && features.iter().all(|feature| feature.fits(schema));
        DataError::check_invariant(holds, "curves and inputs that fit the columns")?;
        let within =
            |numbers: &[f32], bound: f32| numbers.iter().all(|number| number.abs() <= bound);
        let is_rule = |Rule { log_weight, offset, log_reach, centre, sharpness, slopes }: &Rule| {
            within(&[*log_weight, *offset], 1e6)
                && within(log_reach, 85.0)
                && [centre, sharpness, slopes]
                    .iter()
                    .all(|all| all.len() == features.len() && within(all, 1e6))
        };
        let holds = (1..=RULES).contains(&rules.len()) && rules.iter().all(is_rule);
        DataError::check_invariant(holds, "1 to 16 rules, with three numbers for each input")
    }
}

/// A feature's value as the rules see it: no further out than in training.
#[inline(always)]
pub(super) fn scaled(feature: &Feature, value: f64) -> f32 {
    feature.scale.apply(value.max(feature.min).min(feature.max)) as f32
}

/// The state, with the rules also laid out side by side.
#[derive(Clone, Debug)]
pub(super) struct Predictor {
    pub(super) state: State,
    bank: Bank,
    pub(super) reaches: Reaches,
}

impl Predictor {
    pub(super) fn new(state: State) -> Self {
        let bank = Bank::of(&state.rules, state.features.len());
        Self { state, reaches: bank.reaches(), bank }
    }

    #[inline(always)]
    fn fire<S: Simd>(&self, simd: S, cells: &[f64]) -> Fired<S> {
        self.bank.fire(
            simd,
            #[inline(always)]
            |at| {
                let feature = &self.state.features[at];
                scaled(feature, feature.value(cells[feature.column]))
            },
        )
    }

    /// Each rule's weight for a row, and what it adds, weight included.
    pub(super) fn firings(&self, cells: &[f64]) -> [PerRule; 2] {
        vectorised!(simd => {
            let Fired { weights, outputs } = self.fire(simd, cells);
            [weights.to_array(), (weights * outputs).to_array()]
        })
    }

    #[inline(always)]
    fn estimate_with<S: Simd>(&self, simd: S, cells: &[f64]) -> Estimate {
        let State { target, curves, .. } = &self.state;
        let fired = self.fire(simd, cells);
        // Summing in double precision lets an explanation's parts add up to the answer.
        let mut sum = 0.0;
        for curve in curves {
            sum += f64::from(curve.at(cells[curve.column]));
        }
        for adds in (fired.weights * fired.outputs).to_array() {
            sum += f64::from(adds);
        }
        Estimate {
            centre: target.invert(sum),
            below: f64::from(fired.blend(load(simd, &self.reaches.below))) * target.spread,
            above: f64::from(fired.blend(load(simd, &self.reaches.above))) * target.spread,
        }
    }
}

impl Estimator for Predictor {
    fn estimate(&self, cells: &[f64]) -> Estimate {
        vectorised!(simd => self.estimate_with(simd, cells))
    }
}
