//! A stream's answers against the baseline that repeats the latest label.

use std::collections::VecDeque;

use core_data::metrics::Metric;
use core_data::{Answers, Column};

#[derive(Debug, Default)]
pub(super) struct Contest {
    delay: usize,
    /// The latest labels, back to the one that has just been revealed.
    labels: VecDeque<f64>,
    pub tally: Tally,
}

/// Sums over the rows that both answered: of hits for classes, and of squared errors for a number.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub rows: u64,
    is_of_numbers: bool,
    model: f64,
    baseline: f64,
}

impl Contest {
    pub(super) fn new(delay: usize) -> Self {
        Self { delay, ..Self::default() }
    }

    /// `actual` is in the codes of the answers.
    pub(super) fn add(&mut self, actual: &Column, answers: &Answers) {
        let tally = &mut self.tally;
        tally.is_of_numbers = answers.numbers.is_some();
        for row in 0..answers.row_count() {
            let label = actual.encoded(row);
            if label.is_nan() {
                continue;
            }
            if self.labels.len() > self.delay
                && let Some(latest) = self.labels.pop_front()
            {
                let [model, baseline] = match (&answers.numbers, &answers.classes) {
                    (Some(numbers), _) => {
                        [numbers[row], latest].map(|one| (one - label) * (one - label))
                    }
                    (_, Some(classes)) => {
                        [classes.codes[row].into(), latest].map(|one| f64::from(one == label))
                    }
                    _ => return,
                };
                tally.rows += 1;
                tally.model += model;
                tally.baseline += baseline;
            }
            self.labels.push_back(label);
        }
    }
}

impl Tally {
    pub(crate) fn since(self, earlier: Self) -> Self {
        Self {
            rows: self.rows - earlier.rows,
            model: self.model - earlier.model,
            baseline: self.baseline - earlier.baseline,
            ..self
        }
    }

    pub(super) fn metric(self) -> Metric {
        if self.is_of_numbers { Metric::Rmse } else { Metric::Accuracy }
    }

    pub(crate) fn model(self) -> f64 {
        self.figure(self.model)
    }

    pub(crate) fn baseline(self) -> f64 {
        self.figure(self.baseline)
    }

    fn figure(self, sum: f64) -> f64 {
        let mean = sum / self.rows as f64;
        if self.is_of_numbers { mean.sqrt() } else { mean }
    }
}
