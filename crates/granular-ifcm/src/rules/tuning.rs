//! Tuning by Adam, with a lasso that drops idle conditions and slopes. The loss is that of
//! [`gradient`](super::gradient), summed over the rows, plus `Σ price · |number|` over the
//! sharpnesses, the slopes and the widening.
//!
//! A search holds each rule to its few conditions and slopes by raising the price of all others,
//! slowly enough that those which stay can take over their work.

use core_data::internal::numeric::fearless_simd::{Simd, SimdBase};
use core_data::internal::numeric::{Adam, exp_f32, vectorised};

use super::bank::{Bank, PerRule, RULES, load};
use super::batch::{BATCH_ROWS, Parameters, Rows};
use super::gradient::Loss;
use super::tidy::{Axis, MAX_CONDITIONS, MAX_SLOPES};

const SEARCH: Schedule = Schedule { steps: 1100.0, first_rate: 0.03, last_rate: 0.008 };
const POLISH: Schedule = Schedule { steps: 350.0, first_rate: 0.02, last_rate: 0.0 };
/// The curves and the widening move at this share of the rate.
const GENTLE_SHARE: f64 = 0.5;
const SHARPNESS_PRICE: f32 = 2.4;
const SLOPE_PRICE: f32 = 1.0;
const WIDENING_PRICE: f32 = 7.0;
const RAMP_PRICE: f32 = 0.25;
/// For this share of a search the rules pay nothing. Then the logarithm of the surcharge rises evenly.
const FREE_SHARE: f64 = 0.15;
const LAST_LOG_SURCHARGE: f32 = 12.0;
const MIN_STEPS: usize = 50;
const EPSILON: f32 = 1e-6;
const MIN_LOG_REACH: f32 = -9.0;
/// A price that no number can pay.
const PROHIBITIVE: f32 = 1e20;
const STEPS_BETWEEN_PRICES: usize = 24;

/// One stretch of tuning.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    /// The rules find their places, and give up all but a few conditions and slopes.
    Search,
    /// The conditions and slopes that are left find their values.
    Polish,
}

/// What a table multiplies the usual steps and prices by.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    pub(super) steps: f64,
    pub(super) prices: f32,
}

/// The rate falls in a straight line.
struct Schedule {
    steps: f64,
    first_rate: f64,
    last_rate: f64,
}

pub(super) fn tune(
    parameters: &mut Parameters,
    rows: &Rows,
    axes: &[Axis],
    stage: Stage,
    effort: Effort,
) {
    let Schedule { steps, first_rate, last_rate } =
        if stage == Stage::Search { SEARCH } else { POLISH };
    let steps = ((steps * effort.steps) as usize).max(MIN_STEPS);
    let mut optimisers = parameters.groups().map(|group| Adam::new(group.len(), EPSILON));
    let (mut loss, mut gradient) = (Loss::default(), parameters.clone());
    let mut conditions = Lasso::new(&parameters.rules.sharpnesses, MAX_CONDITIONS, stage);
    let mut slopes = Lasso::new(&parameters.rules.slopes, MAX_SLOPES, stage);
    for step in 0..steps {
        let done = step as f64 / steps as f64;
        let rate = first_rate + done * (last_rate - first_rate);
        let mut rates = [rate; Parameters::GROUPS];
        rates[Parameters::CURVES..].fill(GENTLE_SHARE * rate);
        let is_last = step + 1 == steps;
        let is_priced = stage == Stage::Search
            && done > FREE_SHARE
            && (step % STEPS_BETWEEN_PRICES == 0 || is_last);
        let pressure = ((done - FREE_SHARE) / (1.0 - FREE_SHARE)) as f32;
        let surcharge = if is_last { PROHIBITIVE } else { exp_f32(LAST_LOG_SURCHARGE * pressure) };
        vectorised!(simd => {
            loss.gradient(simd, rows, step * BATCH_ROWS % rows.count, parameters, &mut gradient);
            let (groups, gradients) = (parameters.groups(), gradient.groups());
            for at in 0..Parameters::GROUPS {
                optimisers[at].step(groups[at], gradients[at], rates[at]);
            }

            // The loss shrinks with the intervals, so numbers without a unit get cheaper as it does.
            let (per_row, narrowing) = ((rate / rows.count as f64) as f32, loss.narrowing());
            for (at, price) in [WIDENING_PRICE, RAMP_PRICE, RAMP_PRICE].into_iter().enumerate() {
                let (at, amount) = (Parameters::WIDENING + at, price * per_row * GENTLE_SHARE as f32 * narrowing);
                for (number, &denominator) in groups[at].iter_mut().zip(optimisers[at].denominators()) {
                    *number = shrunk(*number, amount / denominator);
                }
            }
            let (rules, amount) = (&mut parameters.rules, per_row * effort.prices);
            let [for_sharpnesses, for_slopes] = [Parameters::SHARPNESSES, Parameters::SLOPES].map(|at| optimisers[at].denominators().as_chunks().0);
            if is_priced {
                conditions.choose(&rules.sharpnesses, for_sharpnesses, surcharge);
                slopes.choose(&rules.slopes, for_slopes, surcharge);
            }
            conditions.shrink(&mut rules.sharpnesses, for_sharpnesses, SHARPNESS_PRICE * amount * narrowing.sqrt());
            slopes.shrink(&mut rules.slopes, for_slopes, SLOPE_PRICE * amount);
            confine(simd, rules, axes);
        });
    }
}

/// The lasso on the rules' sharpnesses, or on their slopes.
struct Lasso {
    /// What each number's price is multiplied by.
    charges: Vec<PerRule>,
    /// How many numbers a rule may keep.
    allowed: usize,
}

impl Lasso {
    /// A search starts free, so that a condition is not dropped before it can prove its worth. In a
    /// polish, what was dropped stays so.
    fn new(numbers: &[PerRule], allowed: usize, stage: Stage) -> Self {
        let charge = |number: f32| match stage {
            Stage::Search => 0.0,
            Stage::Polish if number == 0.0 => PROHIBITIVE,
            Stage::Polish => 1.0,
        };
        Self { charges: numbers.iter().map(|numbers| numbers.map(charge)).collect(), allowed }
    }

    /// Puts a surcharge on all but each rule's most telling numbers. A number tells by its size times
    /// the root mean square of its gradient, which is Adam's denominator.
    #[inline(always)]
    fn choose(&mut self, numbers: &[PerRule], denominators: &[PerRule], surcharge: f32) {
        self.charges.fill([surcharge.max(1.001); RULES]);
        for _ in 0..self.allowed.min(numbers.len()) {
            let (mut greatest, mut chosen) = ([-1.0f32; RULES], [0u32; RULES]);
            for (at, ((numbers, denominators), charges)) in
                numbers.iter().zip(denominators).zip(&self.charges).enumerate()
            {
                for lane in 0..RULES {
                    let telling = numbers[lane].abs() * denominators[lane];
                    let is_best = (charges[lane] > 1.0) & (telling > greatest[lane]);
                    greatest[lane] = if is_best { telling } else { greatest[lane] };
                    chosen[lane] = if is_best { at as u32 } else { chosen[lane] };
                }
            }
            for (lane, &at) in chosen.iter().enumerate() {
                self.charges[at as usize][lane] = 1.0;
            }
        }
    }

    /// The proximal step, in Adam's own metric. `amount` is the price times the rate.
    #[inline(always)]
    fn shrink(&self, numbers: &mut [PerRule], denominators: &[PerRule], amount: f32) {
        let each = self.charges.as_flattened().iter().zip(denominators.as_flattened());
        for (number, (charge, denominator)) in numbers.as_flattened_mut().iter_mut().zip(each) {
            *number = shrunk(*number, amount * charge / denominator);
        }
    }
}

/// A number moved towards zero by `amount`, and no further.
#[inline(always)]
fn shrunk(number: f32, amount: f32) -> f32 {
    if number.abs() > amount { number - amount.copysign(number) } else { 0.0 }
}

/// Keeps the centres among the rows, and the reaches above zero.
#[inline(always)]
fn confine<S: Simd>(simd: S, rules: &mut Bank, axes: &[Axis]) {
    for (centres, Axis { range, .. }) in rules.centres.iter_mut().zip(axes) {
        // Adding zero leaves no negative zero, whose sign would depend on the processor.
        *centres = (load(simd, centres).max(*range.start()).min(*range.end()) + 0.0).to_array();
    }
    for log_reaches in [&mut rules.log_below, &mut rules.log_above] {
        *log_reaches = load(simd, log_reaches).max(MIN_LOG_REACH).to_array();
    }
}
