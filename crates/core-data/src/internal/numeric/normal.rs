//! The standard normal distribution. statrs and rand_distr have all of this, but call the
//! platform's `exp` and `ln`, so they serve only as the tests' oracles.

use std::f64::consts::{SQRT_2, TAU};
use std::sync::LazyLock;

use rand::RngExt;
use rand::distr::Open01;

use super::random::Random;
use super::{exp, ln};

/// The standard normal distribution function.
#[inline]
pub fn normal_cdf(z: f64) -> f64 {
    0.5 * libm::erfc(-z / SQRT_2)
}

/// The inverse of [`normal_cdf`], to nine decimals.
pub fn normal_quantile(probability: f64) -> f64 {
    let tail = probability.min(1.0 - probability);
    if tail < f64::MIN_POSITIVE {
        return f64::INFINITY.copysign(probability - 0.5);
    }
    // Hastings' approximation (Abramowitz and Stegun, 26.2.23) has three decimals, and a step of
    // Halley's method triples them.
    let t = (-2.0 * ln(tail)).sqrt();
    let above = 2.515_517 + t * (0.802_853 + t * 0.010_328);
    let below = 1.0 + t * (1.432_788 + t * (0.189_269 + t * 0.001_308));
    let guess = above / below - t;
    let newton_step = (normal_cdf(guess) - tail) * TAU.sqrt() / bell(guess);
    (guess - newton_step / (1.0 + guess * newton_step / 2.0)).copysign(probability - 0.5)
}

/// The density, scaled to a peak of 1.
fn bell(z: f64) -> f64 {
    exp(-z * z / 2.0)
}

/// Half of the bell is covered by this many layers of equal area. The lowest includes the tail.
const LAYERS: usize = 256;
const LAYER_AREA: f64 = 0.004_928_673_233_99;
const TAIL_START: f64 = 3.654_152_885_361_009;

/// Each layer's width, from the lowest up, and then 0.
static WIDTHS: LazyLock<[f64; LAYERS + 1]> = LazyLock::new(|| {
    let mut widths = [0.0; LAYERS + 1];
    (widths[0], widths[1]) = (LAYER_AREA / bell(TAIL_START), TAIL_START);
    for layer in 1..LAYERS - 1 {
        let top = bell(widths[layer]) + LAYER_AREA / widths[layer];
        widths[layer + 1] = (-2.0 * ln(top)).sqrt();
    }
    widths
});

/// A draw from the standard normal distribution, by the ziggurat (Marsaglia and Tsang 2000).
#[inline]
pub fn standard_normal(random: &mut Random) -> f64 {
    let widths = &*WIDTHS;
    loop {
        // The low bits choose a layer, and the high ones a place across it, from -1 to 1.
        let bits: u64 = random.random();
        let (layer, across) = (bits as usize % LAYERS, (bits >> 12) as f64 * 2.0 * f64::EPSILON);
        let z = (across - 1.0) * widths[layer];
        if z.abs() < widths[layer + 1] {
            return z;
        }
        if layer == 0 {
            return in_the_tail(random).copysign(z);
        }
        let (bottom, top) = (bell(widths[layer]), bell(widths[layer + 1]));
        if top - (top - bottom) * random.random::<f64>() < bell(z) {
            return z;
        }
    }
}

#[cold]
fn in_the_tail(random: &mut Random) -> f64 {
    let mut exponential = || -ln(random.sample(Open01));
    loop {
        let beyond = exponential() / TAIL_START;
        if beyond * beyond <= 2.0 * exponential() {
            return TAIL_START + beyond;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::internal::numeric::random::seeded;

    #[test]
    fn quantiles_match_statrs() {
        let tails = (1..=30).map(|power| 0.1f64.powi(power));
        for probability in (1..1000).map(|at| f64::from(at) / 1000.0).chain(tails) {
            let expected = -SQRT_2 * statrs::function::erf::erfc_inv(2.0 * probability);
            assert!((normal_quantile(probability) - expected).abs() < 1e-9, "{probability}");
        }
        assert_eq!([0.0, 1.0].map(normal_quantile), [f64::NEG_INFINITY, f64::INFINITY]);
    }

    #[test]
    fn draws_match_rand_distr_from_the_same_seed() {
        let (mut ours, mut theirs) = (seeded(1), seeded(1));
        for _ in 0..200_000 {
            let expected: f64 = theirs.sample(rand_distr::StandardNormal);
            assert!((standard_normal(&mut ours) - expected).abs() < 1e-11);
        }
    }
}
