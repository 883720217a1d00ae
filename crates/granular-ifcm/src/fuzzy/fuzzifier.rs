//! Choosing a fuzzifier at which the centres stay apart.

use core_data::internal::numeric::dot;
use core_data::internal::numeric::random::{Random, sample};
use rand::RngExt;

const SAMPLED_ROWS: usize = 2000;
const POWER_STEPS: usize = 30;
const MIN_FUZZIFIER: f64 = 1.01;

/// The usual 2, or less where that would draw every centre to the mean.
///
/// The mean is a stable resting place once the fuzzifier passes `1 / (1 - 2λ)`, where `λ` is the
/// greatest eigenvalue of the mean outer product of the rows' directions from the mean (Yu, Cheng
/// and Huang 2004). This stays halfway between 1 and that bound. `value` must be centred.
pub(super) fn choose(
    rows: usize,
    dimensions: usize,
    value: impl Fn(usize, usize) -> f64,
    random: &mut Random,
) -> f64 {
    let direction = |row: usize| normalised((0..dimensions).map(|axis| value(row, axis)).collect());
    let mut directions: Vec<_> =
        sample(rows, SAMPLED_ROWS, random).into_iter().map(direction).collect();
    directions.retain(|(_, length)| *length > 0.0);
    let mut top = normalised((0..dimensions).map(|_| random.random::<f64>() - 0.5).collect());
    for _ in 0..POWER_STEPS {
        let mut next = vec![0.0; dimensions];
        for (direction, _) in &directions {
            let along = dot(direction, &top.0) / directions.len() as f64;
            next.iter_mut().zip(direction).for_each(|(sum, part)| *sum += along * part);
        }
        top = normalised(next);
    }
    match top.1 {
        eigenvalue if eigenvalue > 0.0 && eigenvalue < 1.0 / 3.0 => {
            let fuzzifier = 1.0 + eigenvalue / (1.0 - 2.0 * eigenvalue);
            ((fuzzifier * 100.0).round() / 100.0).max(MIN_FUZZIFIER)
        }
        _ => 2.0,
    }
}

/// A vector at length 1, and the length that it had.
fn normalised(mut vector: Vec<f64>) -> (Vec<f64>, f64) {
    let length = dot(&vector, &vector).sqrt();
    vector.iter_mut().for_each(|part| *part /= length.max(f64::MIN_POSITIVE));
    (vector, length)
}
