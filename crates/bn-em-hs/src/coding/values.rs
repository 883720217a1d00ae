//! The numbers that a column can hold.

use core_data::internal::Support;
use serde::{Deserialize, Serialize};

use crate::rows::{greatest_common_divisor, rounding_step};

/// A column of at most so many values, with few rows alone in theirs, holds no others.
const MAX_LISTED: usize = 32;
const MAX_COMMON: usize = 1000;
const MAX_LONE_SHARE: f64 = 0.05;
/// A heap has at least so many rows, this share of them, and this multiple of what its
/// surroundings would give it.
const MIN_HEAP_ROWS: usize = 5;
pub(super) const MIN_HEAP_SHARE: f64 = 0.02;
const MIN_HEAP_EXCESS: f64 = 3.0;

/// By default, any number.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Values {
    pub support: Support,
    /// The least and the greatest that were learned from.
    pub range: Option<[f64; 2]>,
    /// All of them in rising order, if they are few.
    listed: Vec<f64>,
    grid: Option<Grid>,
    /// In rising order: values that several rows share, where most of the grid's have none. People
    /// give round sums.
    common: Vec<f64>,
    /// The usual gap between neighbouring values, over which each is spread in training.
    pub step: f64,
    pub heaps: Vec<Heap>,
}

/// A value that far more rows have than its neighbours, such as a debt of zero.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Heap {
    pub value: f64,
    /// Of the numbers around it that count as it.
    pub width: f64,
    pub rows: usize,
    /// The length that its rows would fill at the density of its surroundings.
    pub room: f64,
}

/// Whole multiples of `numerator / denominator`. The latter is a power of ten, so that a multiple
/// prints as it was written.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Grid {
    numerator: f64,
    denominator: f64,
}

impl Values {
    pub(super) fn of(sorted: &[f64]) -> Self {
        let runs = runs(sorted);
        let lone = runs.iter().filter(|(_, rows)| *rows == 1).count();
        let is_listed =
            runs.len() <= MAX_LISTED && lone as f64 <= MAX_LONE_SHARE * sorted.len() as f64;
        let distinct: Vec<f64> = runs.iter().map(|&(value, _)| value).collect();
        Self {
            support: support(sorted),
            range: Some([sorted[0], sorted[sorted.len() - 1]]),
            grid: Grid::of(&distinct),
            listed: if is_listed { distinct } else { Vec::new() },
            common: Vec::new(),
            step: 0.0,
            heaps: Vec::new(),
        }
    }

    /// Sets the step, the common values and the heaps. `spread` is the column's.
    pub(super) fn find_heaps(&mut self, sorted: &[f64], spread: f64) {
        let (runs, count) = (runs(sorted), sorted.len());
        if runs.len() < 2 {
            return;
        }
        self.step = rounding_step(&runs).clamp(1e-9 * spread, 10.0 * spread);
        if self.grid.is_none_or(|grid| self.step * grid.denominator > 1.5 * grid.numerator) {
            let least = MIN_HEAP_ROWS.max(count / MAX_COMMON);
            self.common = runs.iter().filter(|(_, rows)| *rows >= least).map(|run| run.0).collect();
        }
        let least = MIN_HEAP_ROWS.max((MIN_HEAP_SHARE * count as f64) as usize);
        for &(value, rows) in runs.iter().filter(|(_, rows)| *rows >= least) {
            let others = sorted.iter().filter(|&&other| other != value);
            let mut distances: Vec<f64> = others.map(|other| (other - value).abs()).collect();
            let rank = (count / 10).max(10).min(distances.len()) - 1;
            let reach = *distances.select_nth_unstable_by(rank, f64::total_cmp).1;
            let near = distances.iter().filter(|&&distance| distance <= reach).count();
            let length = (value + reach).min(sorted[count - 1]) - (value - reach).max(sorted[0]);
            let room = length * rows as f64 / near as f64;
            if room > MIN_HEAP_EXCESS * self.step {
                self.heaps.push(Heap { value, width: self.step, rows, room });
            }
        }
        for at in 1..self.heaps.len() {
            let apart = self.heaps[at].value - self.heaps[at - 1].value;
            self.heaps[at - 1..=at].iter_mut().for_each(|heap| heap.width = heap.width.min(apart));
        }
    }

    pub(super) fn widen(&mut self, sorted: &[f64]) {
        let Some([low, high]) = self.range else { return };
        let new = Self::of(sorted);
        let (low, high) = (low.min(sorted[0]), high.max(sorted[sorted.len() - 1]));
        self.range = Some([low, high]);
        self.support.floor = self.support.floor.filter(|&floor| floor <= low);
        self.support.floor = self.support.floor.or((low >= 0.0).then_some(0.0));
        self.support.ceiling = self.support.ceiling.filter(|&ceiling| ceiling >= high);
        self.grid = self.grid.zip(new.grid).and_then(|(old, new)| old.shared_with(new));
        if !self.listed.is_empty() {
            self.listed.extend(sorted);
            self.listed.sort_by(f64::total_cmp);
            self.listed.dedup();
            if self.listed.len() > MAX_LISTED {
                self.listed.clear();
            }
        }
    }

    /// The width of the numbers that round to a cell.
    pub(super) fn width_at(&self, cell: f64) -> f64 {
        self.heaps.iter().find(|heap| heap.value == cell).map_or(self.step, |heap| heap.width)
    }

    pub(super) fn nearest(&self, number: f64) -> f64 {
        let distance = |value: &f64| (value - number).abs();
        let heap = self.heaps.iter().find(|heap| distance(&heap.value) <= heap.width / 2.0);
        let nearest_of = |sorted: &[f64]| {
            let above = sorted.partition_point(|&value| value < number);
            let around = sorted.iter().skip(above.saturating_sub(1)).take(2);
            around.copied().min_by(|a, b| distance(a).total_cmp(&distance(b)))
        };
        (heap.map(|heap| heap.value).or_else(|| nearest_of(&self.listed)))
            .or_else(|| nearest_of(&self.common).filter(|value| distance(value) <= self.step / 2.0))
            .unwrap_or_else(|| self.grid.map_or(number, |grid| grid.nearest(number)))
    }

    pub(super) fn is_valid(&self) -> bool {
        let is_size = |size: f64| size.is_finite() && size >= 0.0;
        self.support.check().is_ok()
            && is_size(self.step)
            && self.listed.iter().chain(&self.common).all(|value| value.is_finite())
            && self.heaps.iter().all(|heap| heap.value.is_finite() && is_size(heap.width))
            && self.grid.is_none_or(|grid| {
                [grid.numerator, grid.denominator].iter().all(|part| (1.0..1e16).contains(part))
            })
    }
}

fn runs(sorted: &[f64]) -> Vec<(f64, usize)> {
    sorted.chunk_by(|a, b| a == b).map(|run| (run[0] + 0.0, run.len())).collect()
}

/// Shares and percentages that come close to their ceiling have it too.
fn support(sorted: &[f64]) -> Support {
    let (support, greatest) = (Support::of_sorted(sorted), sorted[sorted.len() - 1]);
    let is_near = |whole: &f64| sorted[0] >= 0.0 && (0.99 * whole..=*whole).contains(&greatest);
    Support { ceiling: support.ceiling.or([1.0, 100.0].into_iter().find(is_near)), ..support }
}

impl Grid {
    const MAX_DIGITS: f64 = 1e15;

    fn of(distinct: &[f64]) -> Option<Self> {
        /// Fewer values could share a factor by chance.
        const MIN_VALUES_FOR_A_FACTOR: usize = 12;
        let is_fit = |&denominator: &f64| {
            let grid = Self { numerator: 1.0, denominator };
            let is_on =
                |&x: &f64| (x * denominator).abs() < Self::MAX_DIGITS && grid.nearest(x) == x;
            distinct.iter().all(is_on)
        };
        let powers = std::iter::successors(Some(1.0), |power| Some(power * 10.0));
        let denominator = powers.take(10).find(is_fit)?;
        let wholes = distinct.iter().map(|value| (value * denominator).round().abs() as usize);
        let factor = (distinct.len() >= MIN_VALUES_FOR_A_FACTOR)
            .then(|| wholes.fold(0, greatest_common_divisor));
        Some(Self { numerator: factor.unwrap_or(1) as f64, denominator })
    }

    /// The coarsest grid that holds both.
    fn shared_with(self, other: Self) -> Option<Self> {
        let denominator = self.denominator.max(other.denominator);
        let [one, other] =
            [self, other].map(|grid| grid.numerator * denominator / grid.denominator);
        let numerator = greatest_common_divisor(one as usize, other as usize) as f64;
        (one.max(other) < Self::MAX_DIGITS).then_some(Self { numerator, denominator })
    }

    fn nearest(self, number: f64) -> f64 {
        let multiple = (number * self.denominator / self.numerator).round();
        if multiple.is_finite() {
            multiple * self.numerator / self.denominator + 0.0
        } else {
            number
        }
    }
}
