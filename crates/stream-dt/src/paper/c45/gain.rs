//! The best test on one attribute, by information gain.

use std::f64::consts::LOG2_E;

use super::tree::{Case, SLACK, Training};

/// No cut lies between closer numbers. It shrinks with a column whose numbers are all below 1.
const MIN_GAP: f64 = 1e-5;

/// A row with a known number, in a list sorted by that number.
#[derive(Clone, Copy)]
pub(super) struct Ranked {
    /// The number's place among the column's distinct values.
    pub rank: u32,
    pub row: u32,
}

/// A valid test.
pub(super) struct Candidate {
    pub gain: f64,
    pub gain_ratio: f64,
    /// For a number, the ranks on either side of the cut.
    pub cut: Option<(u32, u32)>,
}

/// `weight * log2(weight)`, of which every entropy here is a sum.
pub(super) fn weighted_log(weight: f64) -> f64 {
    core_data::internal::numeric::n_ln_n(weight) * LOG2_E
}

/// A node's rows, ready to be scored against each attribute.
pub(super) struct Scorer<'a> {
    pub training: &'a Training<'a>,
    pub cases: &'a [Case],
    pub classes: &'a [f64],
    pub min_weight: f64,
    /// [`weighted_log`] of each whole number.
    pub whole_logs: &'a [f64],
    /// Each row's weight, or `None` if all weigh 1.
    pub row_weights: Option<&'a [f64]>,
}

impl Scorer<'_> {
    fn log(&self, weight: f64) -> f64 {
        match self.row_weights {
            None => self.whole_logs[weight as u32 as usize],
            Some(_) => weighted_log(weight),
        }
    }

    /// Entropy in bits, times the total weight.
    fn impurity(&self, weights: &[f64]) -> f64 {
        self.log(weights.iter().sum()) - weights.iter().map(|&w| self.log(w)).sum::<f64>()
    }

    /// Rows without a value count as one more branch in the split information.
    fn candidate(&self, gain: f64, branches: &[f64], cut: Option<(u32, u32)>) -> Candidate {
        let total: f64 = self.classes.iter().sum();
        let unknown = total - branches.iter().sum::<f64>();
        let parts: f64 = branches.iter().chain([&unknown]).map(|&w| self.log(w)).sum();
        let split_information = self.log(total) - parts;
        let gain_ratio =
            if split_information < SLACK { 0.0 } else { gain * total / split_information };
        Candidate { gain, gain_ratio, cut }
    }

    /// A branch per category.
    pub(super) fn nominal(&self, cells: &[f64], categories: usize) -> Option<Candidate> {
        let class_count = self.classes.len();
        let mut counts = vec![0.0; categories * class_count];
        let mut known = vec![0.0; class_count];
        let mut branches = vec![0.0; categories];
        for case in self.cases {
            let cell = cells[case.row as usize];
            if !cell.is_nan() {
                let class = self.training.classes[case.row as usize] as usize;
                counts[cell as usize * class_count + class] += case.weight;
                branches[cell as usize] += case.weight;
                known[class] += case.weight;
            }
        }
        branches.iter().filter(|&&weight| weight > self.min_weight - SLACK).nth(1)?;
        let after: f64 = counts.chunks(class_count).map(|branch| self.impurity(branch)).sum();
        let gain = (self.impurity(&known) - after) / self.classes.iter().sum::<f64>();
        Some(self.candidate(gain, &branches, None))
    }

    /// The cut of highest gain, charged for the number of cuts tried (Quinlan 1996).
    pub(super) fn numeric(&self, sorted: &[Ranked], distinct: &[f64]) -> Option<Candidate> {
        match self.row_weights {
            None => self.scan(sorted, distinct, |_| 1u32, |count| self.whole_logs[count as usize]),
            Some(weights) => self.scan(sorted, distinct, |row| weights[row as usize], weighted_log),
        }
    }

    /// Generic over the weight so that whole rows are counted in integers, which is much faster.
    fn scan<W: Weight>(
        &self,
        sorted: &[Ranked],
        distinct: &[f64],
        weight_of: impl Fn(u32) -> W,
        log: impl Fn(W) -> f64,
    ) -> Option<Candidate> {
        let size = distinct.first()?.abs().max(distinct.last()?.abs());
        let min_gap = MIN_GAP * size.min(1.0);
        let number = |entry: Ranked| distinct[entry.rank as usize];
        let class_of = |entry: &Ranked| self.training.classes[entry.row as usize] as usize;
        let mut tallies = vec![Tally::<W>::default(); self.classes.len()];
        if sorted.len() == self.cases.len() {
            tallies.iter_mut().zip(self.classes).for_each(|(t, &all)| t.all = W::from_f64(all));
        } else {
            sorted.iter().for_each(|entry| tallies[class_of(entry)].all += weight_of(entry.row));
        }
        let (mut known, mut class_logs) = (W::default(), 0.0);
        for tally in &mut tallies {
            tally.logs = log(tally.all);
            known += tally.all;
            class_logs += tally.logs;
        }
        let total: f64 = self.classes.iter().sum();
        let least_side =
            (0.1 * known.into() / tallies.len() as f64).min(25.0).max(self.min_weight) - SLACK;
        let before = log(known) - class_logs;

        let (mut left, mut cuts, mut lowest, mut best) = (W::default(), 0u32, before, None);
        for pair in sorted.windows(2) {
            let weight = weight_of(pair[0].row);
            let tally = &mut tallies[class_of(&pair[0])];
            tally.left += weight;
            left += weight;
            let logs = log(tally.left) + log(tally.all - tally.left);
            class_logs += logs - tally.logs;
            tally.logs = logs;

            let right = known - left;
            let is_cut = (number(pair[0]) + min_gap < number(pair[1]))
                & (left.into() > least_side)
                & (right.into() > least_side);
            cuts += u32::from(is_cut);
            let after = log(left) + log(right) - class_logs;
            if is_cut & (after < lowest - SLACK * total) {
                lowest = after;
                best = Some(([left.into(), right.into()], (pair[0].rank, pair[1].rank)));
            }
        }
        let (branches, cut) = best?;
        let gain = (before - lowest - self.whole_logs[cuts as usize] / f64::from(cuts)) / total;
        (gain > SLACK).then(|| self.candidate(gain, &branches, Some(cut)))
    }
}

/// One class during a scan: its weight in all, left of the cut, and its part in the entropies.
#[derive(Clone, Default)]
struct Tally<W> {
    all: W,
    left: W,
    logs: f64,
}

trait Weight: Copy + Default + Into<f64> + std::ops::AddAssign + std::ops::Sub<Output = Self> {
    fn from_f64(weight: f64) -> Self;
}

impl Weight for u32 {
    fn from_f64(weight: f64) -> Self {
        weight as u32
    }
}

impl Weight for f64 {
    fn from_f64(weight: f64) -> Self {
        weight
    }
}
