//! The default model at work, before calibration.

use core_data::internal::numeric::fearless_simd::{Simd, SimdBase};
use core_data::internal::numeric::{ln, vectorised};
use core_data::internal::{Estimate, Support};
use core_data::scaling::Scale;
use core_data::{DataError, Schema};
use serde::{Deserialize, Serialize};

use super::bank::{Bank, PerRule, RULES, Rule, load};
use super::curve::Curve;
use super::width::{Sides, Widening, factor};
use crate::feature::Feature;

/// The curves' values and the rules' outputs are in the unit of `target`, from its offset.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct State {
    pub(super) target: Scale,
    pub(super) curves: Vec<Curve>,
    pub(super) features: Vec<Feature>,
    pub(super) rules: Vec<Rule>,
    #[serde(default)]
    pub(super) widening: Widening,
    #[serde(default)]
    pub(super) bounds: Support,
}

impl State {
    /// The floor and the ceiling in the model's unit.
    pub(super) fn scaled_bounds(&self) -> [f64; 2] {
        [self.bounds.lowest(), self.bounds.highest()].map(|end| self.target.apply(end))
    }

    /// With intervals that reach equally far for every row, and to both sides.
    pub(super) fn evened(mut self, reach: f64) -> Self {
        let log_reach = ln(reach / self.target.spread) as f32;
        self.rules.iter_mut().for_each(|rule| rule.log_reach = [log_reach; 2]);
        Self { widening: Widening::default(), ..self }
    }

    pub(super) fn check(&self, schema: &Schema) -> Result<(), DataError> {
        let Self { target, curves, features, rules, widening, bounds } = self;
        bounds.check()?;
        let holds = target.is_valid()
            && widening.fits(features.len())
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
    pub(super) reaches: Sides<PerRule>,
}

/// What the model makes of one row, in its own unit.
pub(super) struct Parts {
    pub(super) log_strengths: PerRule,
    pub(super) weights: PerRule,
    pub(super) outputs: PerRule,
    /// The sum of the curves.
    pub(super) curves: f64,
    /// With the rules, and not yet held within the bounds.
    pub(super) sum: f64,
    /// The rules' blended reaches.
    pub(super) blends: Sides<f32>,
    /// The same, widened.
    pub(super) reaches: Sides<f32>,
}

impl Predictor {
    pub(super) fn new(state: State) -> Self {
        let bank = Bank::of(&state.rules, state.features.len());
        Self { state, reaches: bank.reaches(), bank }
    }

    #[inline(always)]
    fn parts_with<S: Simd>(&self, simd: S, cells: &[f64]) -> Parts {
        let State { curves, features, widening, .. } = &self.state;
        let mut by_inputs = 0.0;
        let [judged] = self.bank.judge(
            simd,
            #[inline(always)]
            |at| {
                let value = scaled(&features[at], features[at].value(cells[features[at].column]));
                by_inputs += value * widening.by_feature.get(at).unwrap_or(&0.0);
                [value]
            },
        );
        let fired = judged.fire(simd);
        let mut own = 0.0;
        for curve in curves {
            own += f64::from(curve.at(cells[curve.column]));
        }
        let sum = own + f64::from(fired.blend(fired.outputs));
        let blends = Sides {
            below: fired.blend(load(simd, &self.reaches.below)),
            above: fired.blend(load(simd, &self.reaches.above)),
        };
        let logs = widening.by_prediction(sum as f32);
        Parts {
            log_strengths: judged.log_strengths.to_array(),
            weights: fired.weights.to_array(),
            outputs: fired.outputs.to_array(),
            curves: own,
            sum,
            blends,
            reaches: Sides {
                below: blends.below * factor(by_inputs + logs.below),
                above: blends.above * factor(by_inputs + logs.above),
            },
        }
    }

    pub(super) fn parts(&self, cells: &[f64]) -> Parts {
        vectorised!(simd => self.parts_with(simd, cells))
    }

    pub(super) fn estimate(&self, cells: &[f64]) -> Estimate {
        let State { target, bounds, .. } = &self.state;
        vectorised!(simd => {
            let Parts { sum, reaches, .. } = self.parts_with(simd, cells);
            Estimate {
                centre: bounds.clamp(target.invert(sum)),
                below: f64::from(reaches.below) * target.spread,
                above: f64::from(reaches.above) * target.spread,
            }
        })
    }
}
