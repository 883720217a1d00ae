//! Parting a node's rows by the very test that the model will apply.

use core_data::internal::numeric::vectorised;

use super::data::Data;
use super::node::Margin;
use super::sampling::spaced;
use super::sweep::facing_values;
use crate::place_tree::test::{ANY_VALUE, Test};

/// A threshold is refined among the nearest of this many rows.
const REFINED_ONE_IN: usize = 40;

pub(super) struct Partition {
    /// How many rows pass the test.
    pub(super) passed: usize,
    pub(super) margin: Margin,
}

/// The buffers that one tree's partitions share.
#[derive(Default)]
pub(super) struct Partitioner {
    /// The test's measure of each row.
    values: Vec<f64>,
    failed: Vec<u32>,
}

impl Partitioner {
    /// Moves the rows that pass to the front; `None` if a side is empty. If no row here lacks the
    /// measure, the test is told to send those that do to the larger side.
    pub(super) fn partition(
        &mut self,
        data: &Data<'_>,
        rows: &mut [u32],
        test: &mut Test,
    ) -> Option<Partition> {
        self.values.clear();
        let sites = rows.iter().map(|&row| data.site(row));
        let (threshold, gaps_pass) = match &mut *test {
            Test::Among { .. } => {
                // As a measure, a listed category is 0 and any other is 1.
                self.values.extend(sites.map(|site| 1.0 - test.apply(&site, &data.frame).1));
                (0.5, false)
            }
            Test::AtMost { measure, threshold, gaps_pass, .. } => {
                self.values.extend(sites.map(|site| measure.of(&site, &data.frame)));
                if !data.numbers.is_empty() && *threshold != ANY_VALUE {
                    *threshold = refined(&self.values, &data.centred(rows), *threshold);
                }
                (*threshold, *gaps_pass)
            }
        };
        let passed = self.move_to_front(rows, threshold, gaps_pass);
        let failed = rows.len() - passed;
        let has_gaps = self.values.iter().fold(false, |found, value| found | value.is_nan());
        if !has_gaps && let Test::AtMost { gaps_pass, .. } = test {
            *gaps_pass = passed > failed;
        }
        let [below, above] = vectorised!(facing_values(&self.values, threshold));
        let is_sound = threshold == ANY_VALUE || (below.is_finite() && above.is_finite());
        let partition = Partition { passed, margin: Margin { below, above } };
        (passed > 0 && failed > 0 && is_sound).then_some(partition)
    }

    /// Keeps the order within each side, and gives the number of rows that pass.
    fn move_to_front(&mut self, rows: &mut [u32], threshold: f64, gaps_pass: bool) -> usize {
        self.failed.resize(rows.len(), 0);
        let mut passed = 0;
        for (at, &value) in self.values.iter().enumerate() {
            // Each row is written to both sides and one side advances, which needs no branch.
            let row = rows[at];
            (rows[passed], self.failed[at - passed]) = (row, row);
            passed += usize::from((value <= threshold) | (value.is_nan() & gaps_pass));
        }
        let failed = rows.len() - passed;
        rows[passed..].copy_from_slice(&self.failed[..failed]);
        passed
    }
}

/// The best threshold among the rows near one that was found on bins. At a step in a number, each
/// row on the wrong side costs the whole step.
fn refined(values: &[f64], numbers: &[f32], threshold: f64) -> f64 {
    let distances =
        spaced(values.len(), 16 * REFINED_ONE_IN).map(|at| (values[at] - threshold).abs());
    let mut distances: Vec<f64> = distances.collect();
    let rank = distances.len() / REFINED_ONE_IN;
    let reach = *distances.select_nth_unstable_by(rank, f64::total_cmp).1;
    let (mut near, mut rows, mut sum) = (Vec::new(), 0.0, 0.0);
    for (&value, &number) in values.iter().zip(numbers) {
        if value.is_nan() {
            return threshold;
        } else if (value - threshold).abs() <= reach {
            near.push((value, number));
        } else {
            let is_below = f64::from(value < threshold);
            (rows, sum) = (rows + is_below, sum + is_below * f64::from(number));
        }
    }
    near.sort_by(|a, b| a.0.total_cmp(&b.0));
    // The cut below all the near rows may be the one that was found.
    let explained = |rows: f64, sum: f64| {
        Some(sum * sum / (rows * (values.len() as f64 - rows))).filter(|part| part.is_finite())
    };
    let below_all = near.first().map_or(threshold, |row| row.0.next_down());
    let mut best = (explained(rows, sum), below_all);
    for equals in near.chunk_by(|a, b| a.0 == b.0) {
        rows += equals.len() as f64;
        sum += equals.iter().map(|row| f64::from(row.1)).sum::<f64>();
        if explained(rows, sum) > best.0 {
            best = (explained(rows, sum), equals[0].0);
        }
    }
    best.1
}
