//! Do a batch's features have the same means as the reference's?
//!
//! This is a permutation test of Hotelling's statistic. Permuting assumes independent rows, but
//! batches come in time order, where neighbours err alike and a mean wanders further. So the
//! observed difference is first shrunk by each feature's autocorrelation time.

use core_data::internal::numeric::random::Random;
use core_data::internal::numeric::{Cholesky, dot};
use rand::seq::SliceRandom;

use super::reference::Reference;

/// How many consecutive rows are worth one independent row.
pub(super) type Persistence = f64;

/// Drawing stops at this many exceedances (Besag and Clifford, 1991).
const ENOUGH_EXCEEDANCES: usize = 50;

/// The p-value, from at most `draws` permutations.
pub(super) fn p_value(
    reference: &Reference,
    batch: &[f32],
    draws: usize,
    random: &mut Random,
) -> f64 {
    let width = reference.width();
    let (old, new) = (reference.scores.len() / width, batch.len() / width);
    let mut rows: Vec<f64> =
        reference.scores.iter().chain(batch).map(|&score| score.into()).collect();
    centre(&mut rows, width);
    let Some(factor) = scatter_factor(&rows, width) else { return 1.0 };

    let mut observed = column_sums(rows[old * width..].chunks(width), width);
    let pairs = persistences(batch, width).into_iter().zip(&reference.persistences);
    for (sum, (own, &trained)) in observed.iter_mut().zip(pairs) {
        // A short batch understates its persistence, so training's counts too, but only as far as
        // the batch bears it out: a table sorted by a column would otherwise blind the test.
        let persistence = own.max(trained.min(own * own));
        let independent = 1.0 / old as f64 + 1.0 / new as f64;
        let extra = (persistence - 1.0) * (1.0 / reference.training_rows as f64 + 1.0 / new as f64);
        *sum /= (1.0 + extra / independent).sqrt();
    }
    factor.whiten(&mut observed);
    let observed = dot(&observed, &observed) * (1.0 - 1e-9);

    rows.chunks_mut(width).for_each(|row| factor.whiten(row));
    let mut order: Vec<usize> = (0..old + new).collect();
    let mut exceedances = 0;
    for drawn in 1..=draws {
        // The two sets' sums are opposite, so the smaller will do.
        let (chosen, _) = order.partial_shuffle(random, old.min(new));
        let sums = column_sums(chosen.iter().map(|row| &rows[row * width..][..width]), width);
        exceedances += usize::from(dot(&sums, &sums) >= observed);
        if exceedances == ENOUGH_EXCEEDANCES {
            return exceedances as f64 / drawn as f64;
        }
    }
    (1 + exceedances) as f64 / (1 + draws) as f64
}

fn column_sums<'a>(rows: impl Iterator<Item = &'a [f64]>, width: usize) -> Vec<f64> {
    let mut sums = vec![0.0; width];
    rows.for_each(|row| sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value));
    sums
}

fn centre(rows: &mut [f64], width: usize) {
    let (sums, count) = (column_sums(rows.chunks(width), width), (rows.len() / width) as f64);
    rows.iter_mut().zip(sums.iter().cycle()).for_each(|(value, sum)| *value -= sum / count);
}

fn scatter_factor(rows: &[f64], width: usize) -> Option<Cholesky> {
    let mut scatter = vec![0.0; width * width];
    for row in rows.chunks(width) {
        for (line, first) in scatter.chunks_mut(width).zip(row) {
            line.iter_mut().zip(row).for_each(|(cell, second)| *cell += first * second);
        }
    }
    // The ridge silences features that are constant, or that repeat others.
    let ridge = 1e-6 * (rows.len() / width) as f64;
    scatter.iter_mut().step_by(width + 1).for_each(|cell| *cell = *cell * (1.0 + 1e-3) + ridge);
    Cholesky::new(&scatter, width)
}

/// The autocorrelation time of each feature.
pub(super) fn persistences(scores: &[f32], width: usize) -> Vec<Persistence> {
    let feature = |feature: usize| {
        let mut series: Vec<f64> =
            scores.iter().skip(feature).step_by(width).map(|&score| score.into()).collect();
        centre(&mut series, 1);
        persistence(&series)
    };
    (0..width).map(feature).collect()
}

/// Geyer's (1992) initial monotone sequence estimate, of a centred series.
fn persistence(series: &[f64]) -> Persistence {
    const MAX_LAG: usize = 500;
    const MARGIN: f64 = 4.0;
    let (count, variance) = (series.len(), dot(series, series));
    if variance < 1e-9 {
        return 1.0;
    }
    let correlation = |lag: usize| dot(&series[lag..], series) / variance;
    let (mut time, mut ceiling, mut window) = (-1.0, f64::INFINITY, 0);
    for lag in (0..(count / 2).min(MAX_LAG)).step_by(2) {
        ceiling = ceiling.min(correlation(lag) + correlation(lag + 1));
        if ceiling <= 0.0 {
            break;
        }
        (time, window) = (time + 2.0 * ceiling, lag + 1);
    }
    // The estimate is low and noisy in proportion to the share of the series that it spans.
    (time * (1.0 + MARGIN * window as f64 / count as f64)).max(1.0)
}
