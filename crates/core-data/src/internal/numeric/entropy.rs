//! Shannon entropy.

use std::f64::consts::LOG2_E;

use super::ln;

/// `n ln n`, and 0 at 0. A set's size times its entropy is this of the size, less this of each
/// class's count.
#[inline(always)]
pub fn n_ln_n(n: f64) -> f64 {
    if n >= f64::MIN_POSITIVE { n * ln(n) } else { 0.0 }
}

/// The entropy in bits of the distribution with these weights: 0 if they are all 0.
#[inline]
pub fn entropy_bits(weights: &[f64]) -> f64 {
    let total: f64 = weights.iter().sum();
    let parts: f64 = weights.iter().map(|&weight| n_ln_n(weight)).sum();
    if total > 0.0 { (n_ln_n(total) - parts) / total * LOG2_E } else { 0.0 }
}

#[cfg(test)]
mod tests {
    #[test]
    fn three_to_one_has_the_textbook_entropy() {
        assert!((super::entropy_bits(&[3.0, 0.0, 1.0]) - 0.811278124).abs() < 1e-9);
    }
}
