//! Does some stretch of a batch have other mean features than the reference?
//!
//! This is a permutation test of the greatest Hotelling statistic over many stretches: the whole
//! batch, its tails, and episodes within it. Permuting assumes independent rows, but neighbours in
//! time and rows of one group err alike, so that a mean wanders further. So each observed difference
//! is first shrunk by how many rows are worth one.

use std::ops::Range;

use core_data::internal::numeric::random::Random;
use core_data::internal::numeric::{Cholesky, argmax, dot};
use rand::seq::SliceRandom;

use super::persistence::{centre, column_sums, persistences};
use super::reference::Reference;

/// Drawing stops at this many exceedances (Besag and Clifford, 1991).
const ENOUGH_EXCEEDANCES: usize = 50;
/// Stretches start and end at so many even steps, and ever closer to the batch's end.
const STEPS: usize = 16;
const MIN_STRETCH: usize = 8;
/// The chance of a false alarm is shared so between the whole batch and all its stretches.
const SHARES: [f64; 2] = [0.6, 0.4];
/// Taken off the statistic of a stretch that ends before the batch does: there are many more of those.
const EPISODE_HANDICAP: f64 = 6.0;
/// Short stretches of correlated rows have heavier tails than permutations show, so their persistence
/// counts so many times over.
const STRETCH_CAUTION: f64 = 1.2;
/// A batch that is more persistent than this, and than twice training, has changed.
const MAX_NEW_PERSISTENCE: f64 = 20.0;
/// Taking out trends halves the persistence that shows in a batch of so many rows.
const DETRENDING_ROWS: f64 = 100.0;

pub(super) struct Outcome {
    pub p_value: f64,
    /// The rows of the batch that differ most.
    pub stretch: Range<usize>,
}

/// What a batch's statistics come to.
struct Scan {
    /// That of the whole batch, and the greatest of any stretch.
    statistics: [f64; 2],
    stretch: Range<usize>,
}

/// The reference's features and then the batch's, centred together.
struct Pooled {
    rows: Vec<f64>,
    width: usize,
    old: usize,
    /// Where stretches of the batch may start and end.
    knots: Vec<usize>,
    /// Between two of those.
    stretches: Vec<[usize; 2]>,
}

/// `group_size` is the size of a usual row's group in the batch, if that is known. The p-value comes
/// from at most `draws` permutations.
pub(super) fn test(
    reference: &Reference,
    batch: &[f32],
    group_size: Option<f64>,
    draws: usize,
    random: &mut Random,
) -> Outcome {
    let mut pooled = Pooled::new(reference, batch);
    let (width, count) = (pooled.width, pooled.count());
    let sums = pooled.running_sums(pooled.old..count);
    let nothing = Outcome { p_value: 1.0, stretch: 0..count - pooled.old };
    let Some(factor) = pooled.covariance_factor() else { return nothing };
    let Scan { statistics: [_, plain], stretch: suspect } =
        pooled.scan(&sums, |_, sums| factor.whiten(sums));
    let persistence = pooled.persistences(reference, batch, &suspect);

    // A gross change would widen the very scatter that it is measured by.
    let excess = 1.0 - ((count as f64 / 4.0).max(30.0) / plain.max(1.0)).sqrt();
    pooled.level(&suspect, excess.max(0.0));
    let Some(factor) = pooled.covariance_factor() else { return nothing };
    let observed = pooled.scan(&sums, |rows, sums| {
        for (feature, sum) in sums.iter_mut().enumerate() {
            *sum /=
                pooled.inflation(reference, feature, persistence[feature], group_size, rows).sqrt();
        }
        factor.whiten(sums);
    });

    pooled.rows.chunks_mut(width).for_each(|row| factor.whiten(row));
    let (mut order, mut exceedances, mut drawn) = (Vec::from_iter(0..count), [0; 2], 0);
    while drawn < draws && exceedances.iter().any(|&count| count < ENOUGH_EXCEEDANCES) {
        let (chosen, _) = order.partial_shuffle(random, count - pooled.old);
        let permuted = pooled.scan(&pooled.running_sums(chosen.iter().copied()), |_, _| {});
        for (at, count) in exceedances.iter_mut().enumerate() {
            *count += usize::from(permuted.statistics[at] >= observed.statistics[at] - 1e-6);
        }
        drawn += 1;
    }
    let [whole, part] =
        [0, 1].map(|at| (1 + exceedances[at]) as f64 / (1 + drawn) as f64 / SHARES[at]);
    let stretch = if exceedances[0] < exceedances[1] { nothing.stretch } else { observed.stretch };
    Outcome { p_value: whole.min(part).min(1.0), stretch }
}

impl Pooled {
    fn new(reference: &Reference, batch: &[f32]) -> Self {
        let width = reference.width();
        let (old, new) = (reference.scores.len() / width, batch.len() / width);
        let mut rows: Vec<f64> =
            reference.scores.iter().chain(batch).map(|&score| score.into()).collect();
        centre(&mut rows, width);
        let tails = std::iter::successors(Some(MIN_STRETCH), |rows| Some(2 * rows));
        let tails = tails.take_while(|&rows| rows < new / STEPS).map(|rows| new - rows);
        let mut knots: Vec<usize> =
            (0..=STEPS).map(|step| step * new / STEPS).chain(tails).collect();
        knots.sort_unstable();
        knots.dedup();
        let pairs = (0..knots.len()).flat_map(|end| (0..end).map(move |start| [start, end]));
        let stretches =
            pairs.filter(|&[start, end]| knots[end] - knots[start] >= MIN_STRETCH).collect();
        Self { rows, width, old, knots, stretches }
    }

    fn count(&self) -> usize {
        self.rows.len() / self.width
    }

    /// The sums of the features up to each knot, with these rows as the batch.
    fn running_sums(&self, mut rows: impl Iterator<Item = usize>) -> Vec<f64> {
        let (mut all, width) = (vec![0.0; self.width], self.width);
        for knots in self.knots.windows(2) {
            all.extend_from_within(all.len() - width..);
            let start = all.len() - width;
            for row in rows.by_ref().take(knots[1] - knots[0]) {
                let cells = all[start..].iter_mut().zip(&self.rows[row * width..][..width]);
                cells.for_each(|(sum, value)| *sum += value);
            }
        }
        all
    }

    /// `whiten` gets each stretch's length and its sums.
    fn scan(&self, sums: &[f64], whiten: impl Fn(usize, &mut [f64])) -> Scan {
        let (mut own, last) = (vec![0.0; self.width], self.knots.len() - 1);
        let mut statistic = |&[start, end]: &[usize; 2]| {
            let rows = self.knots[end] - self.knots[start];
            let ends = sums[end * self.width..].iter().zip(&sums[start * self.width..]);
            own.iter_mut().zip(ends).for_each(|(own, (end, start))| *own = end - start);
            whiten(rows, &mut own);
            let handicap = if end < last { EPISODE_HANDICAP } else { 0.0 };
            dot(&own, &own) * self.count() as f64 / (rows * (self.count() - rows)) as f64 - handicap
        };
        let statistics: Vec<f64> = self.stretches.iter().map(&mut statistic).collect();
        let best = argmax(&statistics);
        let [start, end] = self.stretches[best];
        Scan {
            statistics: [statistic(&[0, last]), statistics[best]],
            stretch: self.knots[start]..self.knots[end],
        }
    }

    /// Takes this share of a stretch's mean out of it.
    fn level(&mut self, stretch: &Range<usize>, share: f64) {
        let (width, count) = (self.width, self.count());
        let rows =
            &mut self.rows[(self.old + stretch.start) * width..(self.old + stretch.end) * width];
        let sums = column_sums(rows, width);
        let scale = share * count as f64 / (stretch.len() * (count - stretch.len())) as f64;
        rows.iter_mut().zip(sums.iter().cycle()).for_each(|(value, sum)| *value -= scale * sum);
        centre(&mut self.rows, width);
    }

    fn covariance_factor(&self) -> Option<Cholesky> {
        let (width, mut scatter) = (self.width, vec![0.0; self.width * self.width]);
        for row in self.rows.chunks(width) {
            for (line, first) in scatter.chunks_mut(width).zip(row) {
                line.iter_mut().zip(row).for_each(|(cell, second)| *cell += first * second);
            }
        }
        scatter.iter_mut().for_each(|cell| *cell /= self.count() as f64);
        // The ridge silences features that are constant, or that repeat others.
        scatter.iter_mut().step_by(width + 1).for_each(|cell| *cell = *cell * (1.0 + 1e-3) + 1e-6);
        Cholesky::new(&scatter, width)
    }

    /// Each feature's autocorrelation time in the batch. A change looks like persistence, so this
    /// counts only as far as it lasts with the `suspect` stretch's own trend taken out.
    fn persistences(
        &self,
        reference: &Reference,
        batch: &[f32],
        suspect: &Range<usize>,
    ) -> Vec<f64> {
        let (width, mut level) = (self.width, batch.to_vec());
        let (before, rest) = level.split_at_mut(suspect.start * width);
        let (within, after) = rest.split_at_mut(suspect.len() * width);
        [before, within, after].into_iter().for_each(|part| detrend(part, width));
        let pairs = persistences(batch, width).into_iter().zip(persistences(&level, width));
        let persistence = |((whole, level), &trained): ((f64, f64), &f64)| {
            let level = level * (1.0 + DETRENDING_ROWS * width as f64 / batch.len() as f64);
            let own = whole.min(level * level).min(MAX_NEW_PERSISTENCE.max(2.0 * trained));
            // A short batch understates its persistence, so training's counts too, but only as far as
            // the batch bears it out: a table sorted by a column would otherwise blind the test.
            own.max(trained.min(own * own * own))
        };
        pairs.zip(&reference.persistences).map(persistence).collect()
    }

    /// The variance of a stretch's difference from all other rows, over that of independent rows.
    fn inflation(
        &self,
        reference: &Reference,
        feature: usize,
        persistence: f64,
        group_size: Option<f64>,
        rows: usize,
    ) -> f64 {
        let [rows, old, all] = [rows, self.old, self.count()].map(|count| count as f64);
        let (rest, trained) = (all - rows, reference.training_rows as f64);
        let caution = if rest > old { STRETCH_CAUTION } else { 1.0 };
        let in_batch = reference
            .design_effect(feature, group_size, rows)
            .max(1.0 + caution * (persistence - 1.0));
        // A mean of a few independent rows' worth has heavier tails than the permuted ones.
        let in_batch = in_batch * (1.0 + ((in_batch - 1.0) / rows).min(1.0));
        let in_reference =
            reference.design_effect(feature, None, old) + (persistence - 1.0) * old / trained;
        let variance =
            in_batch / rows + (old * in_reference + (rest - old) * in_batch) / (rest * rest);
        variance / (1.0 / rows + 1.0 / rest)
    }
}

/// Takes each feature's least-squares line out of some rows.
fn detrend(rows: &mut [f32], width: usize) {
    let count = (rows.len() / width) as f64;
    let time = |row: usize| row as f64 - (count - 1.0) / 2.0;
    for feature in 0..width.min(rows.len()) {
        let series = || rows[feature..].iter().step_by(width).map(|&value| f64::from(value));
        let mean = series().sum::<f64>() / count;
        let moment: f64 = series().enumerate().map(|(row, value)| time(row) * value).sum();
        let slope = 12.0 * moment / (count * (count * count - 1.0)).max(1.0);
        let values = rows[feature..].iter_mut().step_by(width).enumerate();
        values.for_each(|(row, value)| *value -= (mean + slope * time(row)) as f32);
    }
}
