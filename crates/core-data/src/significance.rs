//! Statistical tests.

use crate::internal::numeric::{exp, ln, normal_cdf};
use crate::scaling::Summary;

/// A test's statistic and its p-value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    /// The statistic.
    pub statistic: f64,
    /// The chance of a statistic this extreme if there is no difference.
    pub p: f64,
}

/// Wilcoxon's signed-rank test that `first` exceeds `second`, pair by pair. It uses the normal
/// approximation with the tie correction, and drops equal pairs: with none left, p is 1.
pub fn signed_rank(first: &[f64], second: &[f64]) -> Outcome {
    let differences: Vec<f64> = differences(first, second).filter(|&d| d != 0.0).collect();
    let (ranks, ties) = mid_ranks(&differences.iter().map(|d| d.abs()).collect::<Vec<_>>());
    let statistic = ranks.iter().zip(&differences).filter(|(_, d)| **d > 0.0).map(|(r, _)| r).sum();
    let n = differences.len() as f64;
    let variance = n * (n + 1.0) * (2.0 * n + 1.0) / 24.0 - ties / 48.0;
    Outcome { statistic, p: upper_tail(statistic - n * (n + 1.0) / 4.0, variance) }
}

/// The Mann-Whitney rank-sum test that `first` exceeds `second`. It uses the normal approximation
/// with the tie and continuity corrections.
pub fn rank_sum(first: &[f64], second: &[f64]) -> Outcome {
    let (ranks, ties) = mid_ranks(&[first, second].concat());
    let (m, n, total) = (first.len() as f64, second.len() as f64, ranks.len() as f64);
    let statistic = ranks[..first.len()].iter().sum::<f64>() - m * (m + 1.0) / 2.0;
    let variance = m * n / 12.0 * (total + 1.0 - ties / (total * (total - 1.0)));
    Outcome { statistic, p: upper_tail(statistic - m * n / 2.0 - 0.5, variance) }
}

/// The two-sided paired t-test. With under two pairs, or no difference at all, p is 1.
pub fn paired_t(first: &[f64], second: &[f64]) -> Outcome {
    let summary = Summary::of(&differences(first, second).collect::<Vec<_>>());
    let freedom = summary.count as f64 - 1.0;
    let statistic = summary.mean / summary.deviation * freedom.sqrt();
    if freedom < 1.0 || statistic.is_nan() {
        return Outcome { statistic: 0.0, p: 1.0 };
    }
    let p = incomplete_beta(freedom / (freedom + statistic * statistic), freedom / 2.0, 0.5);
    Outcome { statistic, p }
}

/// Holm's adjusted p-values, in the order given. Rejecting those at or below a level keeps the
/// chance of any false rejection at that level.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut adjusted = vec![0.0; p_values.len()];
    let mut greatest = 0.0f64;
    for (rank, test) in rising_order(p_values).into_iter().enumerate() {
        greatest = greatest.max(p_values[test] * (p_values.len() - rank) as f64);
        adjusted[test] = greatest.min(1.0);
    }
    adjusted
}

fn differences(first: &[f64], second: &[f64]) -> impl Iterator<Item = f64> {
    first.iter().zip(second).map(|(a, b)| a - b)
}

fn upper_tail(excess: f64, variance: f64) -> f64 {
    if variance > 0.0 { normal_cdf(-excess / variance.sqrt()) } else { 1.0 }
}

/// The regularised incomplete beta function, by its hypergeometric series:
/// `xᵃ (1 - x)ᵇ / (a B(a, b)) · (1 + (a + b) / (a + 1) · x + …)`.
fn incomplete_beta(x: f64, a: f64, b: f64) -> f64 {
    let series = |x: f64, a: f64, b: f64| {
        let ln_beta = libm::lgamma(a) + libm::lgamma(b) - libm::lgamma(a + b);
        let (mut term, mut sum, mut index) = (1.0, 0.0, 0.0);
        while term > f64::EPSILON * sum {
            sum += term;
            term *= (a + b + index) / (a + 1.0 + index) * x;
            index += 1.0;
        }
        exp(a * ln(x) + b * ln(1.0 - x) - ln_beta) / a * sum
    };
    // The terms fall from the start on one side of this point, and symmetry serves the other.
    if x < (a + 1.0) / (a + b + 2.0) { series(x, a, b) } else { 1.0 - series(1.0 - x, b, a) }
}

fn rising_order(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    order
}

/// Each value's rank from 1, ties sharing their mean; and the sum of `size³ - size` over the ties.
fn mid_ranks(values: &[f64]) -> (Vec<f64>, f64) {
    let (mut ranks, mut ties, mut below) = (vec![0.0; values.len()], 0.0, 0.0);
    for tied in rising_order(values).chunk_by(|&a, &b| values[a] == values[b]) {
        let size = tied.len() as f64;
        tied.iter().for_each(|&at| ranks[at] = below + (size + 1.0) / 2.0);
        ties += size * size * size - size;
        below += size;
    }
    (ranks, ties)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST: [f64; 10] = [88., 85., 90., 84., 87., 86., 89., 83., 88., 85.];
    const SECOND: [f64; 10] = [86., 85., 87., 85., 85., 84., 89., 82., 85., 86.];

    fn assert_outcome(outcome: Outcome, statistic: f64, p: f64) {
        let is_near = (outcome.statistic - statistic).abs() < 1e-6 && (outcome.p - p).abs() < 1e-6;
        assert!(is_near, "{outcome:?}");
    }

    #[test]
    fn rank_tests_match_the_worked_example() {
        assert_outcome(signed_rank(&FIRST, &SECOND), 32.0, 0.023718);
        assert_outcome(rank_sum(&FIRST, &SECOND), 63.5, 0.158900);
        assert_outcome(signed_rank(&FIRST, &FIRST), 0.0, 1.0);
    }

    #[test]
    fn paired_t_matches_the_closed_form_for_two_degrees_of_freedom() {
        let t = 12f64.sqrt();
        assert_outcome(paired_t(&[1.0, 2.0, 3.0], &[0.0; 3]), t, 1.0 - t / 14f64.sqrt());
    }

    #[test]
    fn the_incomplete_beta_function_matches_statrs() {
        for a in [0.5, 1.0, 4.5, 60.0, 5000.0] {
            for x in [0.0, 0.01, 0.5, 0.9, 0.999, 0.9999, 1.0] {
                let expected = statrs::function::beta::beta_reg(a, 0.5, x);
                let found = incomplete_beta(x, a, 0.5);
                assert!((found - expected).abs() <= 1e-8 * expected, "{a}, {x}: {found}");
            }
        }
    }

    #[test]
    fn holm_keeps_the_order_of_the_tests() {
        assert_eq!(holm(&[0.5, 0.125, 0.0625, 0.4375]), [0.875, 0.375, 0.25, 0.875]);
    }
}
