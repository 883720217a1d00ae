//! Finding the best cut of a histogram.

use std::ops::Range;

use core_data::internal::numeric::vectorised;
use core_data::internal::numeric::{Real, ln};
use smallvec::SmallVec;

use super::data::Data;
use crate::place_tree::test::{Measure, Test};

/// Equal bins between the least and the greatest value of a place measure or a score.
const EQUAL_BINS: usize = 64;
const LEADING_CLASSES: usize = 3;
/// The share of the rows at each end of the numbers that shapes are drawn about.
const END_SHARE: f64 = 0.15;
/// Merits that differ by less are tied, and the first wins.
const TIE: f64 = 1e-9;

/// A node's rows, in order of class.
pub(super) struct Group<'a> {
    pub(super) data: &'a Data<'a>,
    pub(super) rows: &'a [u32],
    /// Where each class that is present lies among the rows.
    pub(super) runs: SmallVec<[Range<usize>; 8]>,
    /// The longest runs.
    pub(super) leading: SmallVec<[usize; 8]>,
    /// Under a target of numbers: the rows' own, about their mean.
    numbers: Vec<f32>,
    impurity: f64,
    /// What a fall of 1 in the impurity is worth.
    pub(super) nats: f64,
    min_rows: usize,
}

impl<'a> Group<'a> {
    pub(super) fn new(
        data: &'a Data<'a>,
        rows: &'a [u32],
        counts: &[u32],
        impurity: f64,
        min_rows: usize,
    ) -> Self {
        let mut end = 0;
        let run = |&count: &u32| {
            end += count as usize;
            end - count as usize..end
        };
        let runs: SmallVec<[_; 8]> = counts.iter().filter(|&&count| count > 0).map(run).collect();
        let mut leading: SmallVec<[usize; 8]> = (0..runs.len()).collect();
        leading.sort_by_key(|&run| std::cmp::Reverse(runs[run].len()));
        leading.truncate(LEADING_CLASSES);
        let numbers = data.centred(rows);
        let nats = if numbers.is_empty() { 1.0 } else { rows.len() as f64 / (2.0 * impurity) };
        Self { data, rows, runs, leading, numbers, impurity, nats, min_rows }
    }

    /// The sets of rows that may gather somewhere: the leading classes, or the two ends of the numbers.
    pub(super) fn clusters(&self) -> SmallVec<[Range<usize>; LEADING_CLASSES]> {
        if self.numbers.is_empty() {
            return self.leading.iter().map(|&run| self.runs[run].clone()).collect();
        }
        let (rows, end) = (self.rows.len(), (END_SHARE * self.rows.len() as f64) as usize);
        [0..end, rows - end..rows].into_iter().collect()
    }

    /// The leading classes that are worth setting against the rest: of two, either will do.
    pub(super) fn contrasts(&self) -> &[usize] {
        if self.runs.len() == 2 { &self.leading[..1] } else { &self.leading }
    }
}

/// The best of some choices: the one whose gain most exceeds the cost of having searched for it.
pub(super) struct Best<T> {
    pub(super) merit: f64,
    pub(super) cost: f64,
    pub(super) choice: Option<T>,
}

impl<T> Best<T> {
    pub(super) fn new() -> Self {
        Self { merit: f64::NEG_INFINITY, cost: 0.0, choice: None }
    }

    #[inline]
    pub(super) fn offer(&mut self, gain: f64, cost: f64, choice: impl FnOnce() -> T) {
        if gain - cost > self.merit + TIE {
            *self = Self { merit: gain - cost, cost, choice: Some(choice()) };
        }
    }

    pub(super) fn or(self, later: Self) -> Self {
        if later.choice.is_some() && later.merit > self.merit + TIE { later } else { self }
    }

    pub(super) fn and_then<U>(self, make: impl FnOnce(T) -> Option<U>) -> Best<U> {
        let Self { merit, cost, choice } = self;
        choice.and_then(make).map_or_else(Best::new, |choice| Best {
            merit,
            cost,
            choice: Some(choice),
        })
    }
}

/// A cut after the bin at `position` of the order swept.
pub(super) struct Cut {
    pub(super) position: usize,
    pub(super) gain: f64,
    /// How many cuts were admissible.
    pub(super) choices: f64,
}

/// The rows of each class in each bin, or the sum of their numbers.
#[derive(Default)]
pub(super) struct Histogram {
    /// By run, then by bin.
    counts: Vec<u32>,
    sums: Vec<f32>,
    pub(super) totals: Vec<u32>,
    /// The occupied bins, in the order to sweep them.
    pub(super) order: Vec<u32>,
    impurities: Vec<f64>,
}

impl Histogram {
    /// Counts one item for each row of the group into `width` bins.
    #[inline(always)]
    pub(super) fn count<T: Copy>(
        &mut self,
        group: &Group<'_>,
        width: usize,
        items: &[T],
        bin: impl Fn(T) -> usize,
    ) {
        self.counts.clear();
        self.totals.clear();
        self.totals.resize(width, 0);
        if group.numbers.is_empty() {
            self.counts.resize(width * group.runs.len(), 0);
        } else {
            self.sums.clear();
            self.sums.resize(width, 0.0);
            let (sums, totals) = (&mut self.sums[..], &mut self.totals[..width]);
            for (&item, number) in items.iter().zip(&group.numbers) {
                let bin = bin(item);
                sums[bin] += number;
                totals[bin] += 1;
            }
        }
        for (counts, run) in self.counts.chunks_exact_mut(width).zip(&group.runs) {
            let (fours, rest) = items[run.clone()].as_chunks::<4>();
            for four in fours {
                four.map(&bin).into_iter().for_each(|bin| counts[bin] += 1);
            }
            rest.iter().for_each(|&item| counts[bin(item)] += 1);
            self.totals.iter_mut().zip(counts).for_each(|(total, count)| *total += *count);
        }
        self.order.resize(width, 0);
        let mut occupied = 0;
        for (bin, &total) in (0..).zip(&self.totals) {
            self.order[occupied] = bin;
            occupied += usize::from(total > 0);
        }
        self.order.truncate(occupied);
    }

    /// Orders the bins by their smoothed share of one class, or by their smoothed mean.
    pub(super) fn order_by_share(&mut self, group: &Group<'_>, run: usize) {
        if !group.numbers.is_empty() {
            let mean = |bin: u32| self.sums[bin as usize] / (self.totals[bin as usize] + 1) as f32;
            return self.order.sort_by(|&a, &b| mean(a).total_cmp(&mean(b)));
        }
        let (counts, totals) = (&self.counts[run * self.totals.len()..], &self.totals);
        let prior = group.runs[run].len() as f64 / group.rows.len() as f64;
        let share = |bin: usize| (f64::from(counts[bin]) + prior) / f64::from(totals[bin] + 1);
        self.order.sort_unstable_by_key(|&bin| (share(bin as usize).to_bits(), bin));
    }

    /// The cut of greatest gain that leaves enough rows on each side.
    pub(super) fn sweep(&mut self, group: &Group<'_>) -> Option<Cut> {
        if group.numbers.is_empty() { self.sweep_classes(group) } else { self.sweep_numbers(group) }
    }

    fn sweep_numbers(&self, group: &Group<'_>) -> Option<Cut> {
        let (rows, mut sum) = (group.rows.len() as f64, 0.0);
        self.least(group, |_, bin, left| {
            sum += f64::from(self.sums[bin]);
            group.impurity - sum * sum * rows / (left as f64 * (rows - left as f64))
        })
    }

    fn sweep_classes(&mut self, group: &Group<'_>) -> Option<Cut> {
        let (n_ln_n, rows) = (&group.data.n_ln_n[..], group.rows.len());
        let cuts = &self.order[..self.order.len() - 1];
        self.impurities.clear();
        self.impurities.resize(cuts.len(), 0.0);
        for (counts, run) in self.counts.chunks_exact(self.totals.len()).zip(&group.runs) {
            let (n_ln_n, mut left) = (&n_ln_n[..=run.len()], 0);
            for (impurity, &bin) in self.impurities.iter_mut().zip(cuts) {
                left += counts[bin as usize] as usize;
                *impurity -= n_ln_n[left] + n_ln_n[run.len() - left];
            }
        }
        self.least(group, |position, _, left| {
            self.impurities[position] + (n_ln_n[left] + n_ln_n[rows - left])
        })
    }

    /// `impurity` hears each cut in turn: its position, the bin before it, and the rows up to it.
    #[inline(always)]
    fn least(
        &self,
        group: &Group<'_>,
        mut impurity: impl FnMut(usize, usize, usize) -> f64,
    ) -> Option<Cut> {
        let (mut left, mut choices, mut best) = (0, 0u32, (f64::INFINITY, 0));
        for (position, &bin) in self.order[..self.order.len() - 1].iter().enumerate() {
            left += self.totals[bin as usize] as usize;
            let impurity = impurity(position, bin as usize, left);
            if left.min(group.rows.len() - left) >= group.min_rows {
                best =
                    std::hint::select_unpredictable(impurity < best.0, (impurity, position), best);
                choices += 1;
            }
        }
        (choices > 0).then(|| Cut {
            position: best.1,
            gain: group.nats * (group.impurity - best.0),
            choices: choices.into(),
        })
    }
}

/// Sweeps measures that are worked out afresh in each node, in single precision.
#[derive(Default)]
pub(super) struct Trials {
    /// The measure on trial, for each row of the group.
    pub(super) values: Vec<f32>,
    bins: Vec<u32>,
    best_values: Vec<f32>,
    histogram: Histogram,
}

impl Trials {
    /// Offers the best cut of `values`, as `what` and a value between the two sides.
    pub(super) fn offer<T>(
        &mut self,
        group: &Group<'_>,
        cost: f64,
        what: T,
        best: &mut Best<(T, f32)>,
    ) {
        self.bins.resize(self.values.len(), 0);
        let Some((least, width)) = vectorised!(equal_bins(&self.values, &mut self.bins)) else {
            return;
        };
        self.histogram.count(group, EQUAL_BINS, &self.bins, |bin| bin as usize % EQUAL_BINS);
        let Some(Cut { position, gain, choices }) = self.histogram.sweep(group) else { return };
        best.offer(gain, cost + ln(choices), || {
            let order = &self.histogram.order;
            self.best_values.clone_from(&self.values);
            (what, least + width * (order[position] + 1 + order[position + 1]) as f32 / 2.0)
        });
    }

    /// The test of the exact measure that cuts between the rows on either side of the best offer.
    pub(super) fn test(&self, group: &Group<'_>, measure: Measure, between: f32) -> Option<Test> {
        let [below, above] = vectorised!(facing_values(&self.best_values, between)).map(|facing| {
            let at = self.best_values.iter().position(|&value| value == facing)?;
            Some(measure.of(&group.data.site(group.rows[at]), &group.data.frame))
        });
        let threshold = below?.midpoint(above?);
        threshold.is_finite().then(|| Test::at_most(measure, threshold))
    }
}

/// The least of `low` and the greatest of `high` over all values.
#[inline(always)]
fn extremes<T: Real>(values: &[T], low: impl Fn(T) -> T, high: impl Fn(T) -> T) -> [T; 2] {
    const WIDTH: usize = 16;
    let mut least = [T::from_f64(f64::INFINITY); WIDTH];
    let mut greatest = [T::from_f64(f64::NEG_INFINITY); WIDTH];
    let (runs, rest) = values.as_chunks::<WIDTH>();
    let mut last = [values[0]; WIDTH];
    last[..rest.len()].copy_from_slice(rest);
    let lower = |first: T, second: T| if first < second { first } else { second };
    let higher = |first: T, second: T| if first > second { first } else { second };
    for runs in [runs, &[last]] {
        for run in runs {
            for lane in 0..WIDTH {
                least[lane] = lower(low(run[lane]), least[lane]);
                greatest[lane] = higher(high(run[lane]), greatest[lane]);
            }
        }
    }
    [least.into_iter().fold(least[0], lower), greatest.into_iter().fold(greatest[0], higher)]
}

/// The nearest values at or below, and above, a cut; infinite where there is none.
#[inline(always)]
pub(super) fn facing_values<T: Real>(values: &[T], cut: T) -> [T; 2] {
    let [above, below] = extremes(
        values,
        |value| if value > cut { value } else { T::from_f64(f64::INFINITY) },
        |value| if value <= cut { value } else { T::from_f64(f64::NEG_INFINITY) },
    );
    [below, above]
}

/// Fills `bins`, and gives the least value and a bin's width, unless the values are all alike.
#[inline(always)]
fn equal_bins(values: &[f32], bins: &mut [u32]) -> Option<(f32, f32)> {
    // Adding this rounds to a whole number, and leaves that number in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    let [least, greatest] = extremes(values, |value| value, |value| value);
    let scale =
        Some((EQUAL_BINS as f32 - 0.001) / (greatest - least)).filter(|scale| scale.is_normal())?;
    for (bin, value) in bins.iter_mut().zip(values) {
        *bin = ((value - least) * scale - 0.5 + ROUNDER).to_bits();
    }
    Some((least, 1.0 / scale))
}
