//! Noticing that the concept has changed: a block's loss jumps above its running average.

use serde::{Deserialize, Serialize};

/// How many standard errors a block's mean loss must rise by.
const MIN_JUMP: f64 = 4.0;
const RATE: f64 = 0.25;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Detector {
    average: Option<f64>,
    /// Of the open block's losses.
    sum: f64,
    squares: f64,
    /// The rows that had been learned when the latest changed block began.
    pub latest_change: Option<u64>,
}

impl Detector {
    #[inline(always)]
    pub(super) fn add(&mut self, loss: f64) {
        // The squares of greater losses would overflow.
        let loss = loss.min(1e150);
        self.sum += loss;
        self.squares += loss * loss;
    }

    /// Whether the block of so many `rows`, which ends with `learned` rows in all, shows a change.
    pub(super) fn end_block(&mut self, rows: usize, learned: u64) -> bool {
        let count = rows as f64;
        let mean = std::mem::take(&mut self.sum) / count;
        let variance = (std::mem::take(&mut self.squares) / count - mean * mean).max(0.0);
        let has_changed = self.average.is_some_and(|average| {
            mean - average > MIN_JUMP * (variance / count).sqrt().max(average / 20.0)
        });
        let earlier = self.average.filter(|_| !has_changed).unwrap_or(mean);
        self.average = Some(earlier + RATE * (mean - earlier));
        if has_changed {
            self.latest_change = Some(learned.saturating_sub(rows as u64));
        }
        has_changed
    }
}
