//! Choosing the weight set when labels come late.
//!
//! The fast set wins by following the very latest labels, which a late stream does not have. So a
//! second copy of the ensemble is kept that many rows behind, and the sets are judged by its losses.

use std::collections::VecDeque;

use core_data::{Error, Schema};
use serde::{Deserialize, Serialize};

use super::ensemble::{Ensemble, Losses, are_sound};
use crate::online::{Engine, Verdict, Vocabulary};

pub(super) fn check(delay: usize) -> Result<(), Error> {
    Error::check_parameter(delay <= 100_000, "delay", delay, "at most 100000 rows")
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Delayed {
    pub ensemble: Ensemble,
    lag: Option<Box<Lag>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Lag {
    rows: usize,
    /// It has no lag of its own.
    past: Delayed,
    /// The rows that `past` has yet to learn.
    waiting: VecDeque<Waiting>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Waiting {
    cells: Vec<f64>,
    class: usize,
    losses: Losses,
}

impl Delayed {
    pub(super) fn new(ensemble: Ensemble, rows: usize) -> Self {
        let past = || Self { ensemble: ensemble.clone(), lag: None };
        let lag =
            (rows > 0).then(|| Box::new(Lag { rows, past: past(), waiting: VecDeque::new() }));
        Self { ensemble, lag }
    }

    pub(super) fn delay(&self) -> usize {
        self.lag.as_ref().map_or(0, |lag| lag.rows)
    }

    #[inline]
    fn advance(&mut self, cells: &[f64], class: usize, verdict: Option<&mut Option<Verdict>>) {
        let prompt = self.ensemble.learn(cells, class, verdict);
        self.ensemble.record(self.lag.as_mut().map_or(prompt, |lag| lag.advance(cells, class)));
    }
}

impl Lag {
    /// Returns the losses that a live stream would have had on this row.
    fn advance(&mut self, cells: &[f64], class: usize) -> Losses {
        let past = &mut self.past.ensemble;
        let losses = past.test(cells, class);
        self.waiting.push_back(Waiting { cells: cells.to_vec(), class, losses });
        if self.waiting.len() > self.rows
            && let Some(due) = self.waiting.pop_front()
        {
            past.learn(&due.cells, due.class, None);
            past.record(due.losses);
        }
        losses
    }
}

impl Engine for Delayed {
    #[inline]
    fn classes(&self) -> usize {
        self.ensemble.weights.classes()
    }

    #[inline]
    fn classify(&self, cells: &[f64], probabilities: &mut [f64]) -> Option<usize> {
        self.ensemble.classify(cells, probabilities)
    }

    #[inline]
    fn learn(&mut self, cells: &[f64], class: usize) {
        self.advance(cells, class, None);
    }

    #[inline]
    fn step(&mut self, cells: &[f64], class: usize) -> Option<Verdict> {
        let mut verdict = None;
        self.advance(cells, class, Some(&mut verdict));
        verdict
    }

    #[inline]
    fn past(&self) -> Option<&Self> {
        self.lag.as_ref().map(|lag| &lag.past)
    }

    fn restarted(&self, schema: &Schema) -> Self {
        Self::new(Ensemble::new(self.ensemble.options, schema), self.delay())
    }

    fn rows(&self) -> u64 {
        self.ensemble.rows
    }

    fn rule_count(&self) -> usize {
        self.ensemble.rules.len()
    }

    fn restore(&mut self, vocabulary: &Vocabulary) -> Result<(), Error> {
        if let Some(lag) = &mut self.lag {
            check(lag.rows)?;
            let fits = |row: &Waiting| {
                let is_known = row.class < vocabulary.class_count();
                is_known && vocabulary.fits(&row.cells, 1) && are_sound(&row.losses)
            };
            let is_sound = lag.past.lag.is_none() && lag.waiting.len() <= lag.rows;
            Error::check_invariant(is_sound && lag.waiting.iter().all(fits), "whole late rows")?;
            lag.past.ensemble.restore(vocabulary)?;
        }
        self.ensemble.restore(vocabulary)
    }
}
