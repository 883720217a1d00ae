//! Parting a node's rows by the very test that the model will apply.

use core_data::internal::numeric::vectorised;

use super::data::Data;
use super::node::Margin;
use super::sweep::facing_values;
use crate::place_tree::test::{ANY_VALUE, Test};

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
        let (threshold, gaps_pass) = match &*test {
            Test::Among { .. } => {
                // As a measure, a listed category is 0 and any other is 1.
                self.values.extend(sites.map(|site| 1.0 - test.apply(&site, &data.frame).1));
                (0.5, false)
            }
            Test::AtMost { measure, threshold, gaps_pass, .. } => {
                self.values.extend(sites.map(|site| measure.of(&site, &data.frame)));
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
