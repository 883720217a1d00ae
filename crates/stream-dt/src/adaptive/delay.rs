//! Choosing the weight set when labels come late.
//!
//! The fast set wins by following the very latest labels, which a late stream does not have. So a
//! second copy of the ensemble is kept that many rows behind, and the sets are judged by its losses.

use std::collections::VecDeque;
use std::fmt::Debug;

use core_data::{Error, Schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::online::{Classifier, Engine, Outcome, Vocabulary};

pub(super) fn check(delay: usize) -> Result<(), Error> {
    Error::check_parameter(delay <= 100_000, "delay", delay, "at most 100000 rows")
}

pub(super) type Verdict<S> = <<S as Weighing>::Label as Outcome>::Verdict;

/// Several sets of weights, of which the one with the lowest recorded losses answers.
pub(super) trait Weighing: Clone + Sync + Serialize + DeserializeOwned {
    type Label: Outcome;
    /// How each set did on one row.
    type Losses: Copy + Debug + Sync + Serialize + DeserializeOwned;

    /// The same options with nothing learned, for labels that come `delay` rows late.
    fn restarted(&self, schema: &Schema, delay: usize) -> Self;

    fn answer(&self, cells: &[f64]) -> Option<Verdict<Self>>;

    /// The losses on a row, and no learning.
    fn test(&self, cells: &[f64], label: Self::Label) -> Self::Losses;

    /// Learns a row, and returns the losses on it, for the caller to [`record`](Self::record). If
    /// `verdict` is given, it gets the answer from before.
    fn learn(
        &mut self,
        cells: &[f64],
        label: Self::Label,
        verdict: Option<&mut Option<Verdict<Self>>>,
    ) -> Self::Losses;

    fn record(&mut self, losses: Self::Losses);

    fn rows(&self) -> u64;

    fn rule_count(&self) -> usize;

    fn latest_change(&self) -> Option<u64>;

    /// Checks what was loaded, and rebuilds what is derived from it.
    fn restore(&mut self, vocabulary: &Vocabulary) -> Result<(), Error>;

    /// Whether a loaded row could have had this label and these losses.
    fn could_have(label: Self::Label, losses: &Self::Losses, vocabulary: &Vocabulary) -> bool;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub(super) struct Delayed<S: Weighing> {
    pub ensemble: S,
    lag: Option<Box<Lag<S>>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
struct Lag<S: Weighing> {
    rows: usize,
    /// It has no lag of its own.
    past: Delayed<S>,
    /// The rows that `past` has yet to learn.
    waiting: VecDeque<Waiting<S::Label, S::Losses>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Waiting<Label, Losses> {
    cells: Vec<f64>,
    #[serde(alias = "class")]
    label: Label,
    losses: Losses,
}

impl<S: Weighing> Delayed<S> {
    pub(super) fn new(ensemble: S, rows: usize) -> Self {
        let past = || Self { ensemble: ensemble.clone(), lag: None };
        let lag =
            (rows > 0).then(|| Box::new(Lag { rows, past: past(), waiting: VecDeque::new() }));
        Self { ensemble, lag }
    }

    #[inline]
    fn advance(
        &mut self,
        cells: &[f64],
        label: S::Label,
        verdict: Option<&mut Option<Verdict<S>>>,
    ) {
        let prompt = self.ensemble.learn(cells, label, verdict);
        self.ensemble.record(self.lag.as_mut().map_or(prompt, |lag| lag.advance(cells, label)));
    }
}

impl<S: Weighing> Lag<S> {
    /// Returns the losses that a live stream would have had on this row.
    fn advance(&mut self, cells: &[f64], label: S::Label) -> S::Losses {
        let past = &mut self.past.ensemble;
        let losses = past.test(cells, label);
        self.waiting.push_back(Waiting { cells: cells.to_vec(), label, losses });
        if self.waiting.len() > self.rows
            && let Some(due) = self.waiting.pop_front()
        {
            past.learn(&due.cells, due.label, None);
            past.record(due.losses);
        }
        losses
    }
}

impl<S: Weighing> Engine for Delayed<S> {
    type Label = S::Label;

    #[inline]
    fn answer(&self, cells: &[f64]) -> Option<Verdict<S>> {
        self.ensemble.answer(cells)
    }

    #[inline]
    fn learn(&mut self, cells: &[f64], label: S::Label) {
        self.advance(cells, label, None);
    }

    #[inline]
    fn step(&mut self, cells: &[f64], label: S::Label) -> Option<Verdict<S>> {
        let mut verdict = None;
        self.advance(cells, label, Some(&mut verdict));
        verdict
    }

    #[inline]
    fn past(&self) -> Option<&Self> {
        self.lag.as_ref().map(|lag| &lag.past)
    }

    fn delay(&self) -> usize {
        self.lag.as_ref().map_or(0, |lag| lag.rows)
    }

    fn latest_change(&self) -> Option<u64> {
        self.ensemble.latest_change()
    }

    fn restarted(&self, schema: &Schema) -> Self {
        Self::new(self.ensemble.restarted(schema, self.delay()), self.delay())
    }

    fn rows(&self) -> u64 {
        self.ensemble.rows()
    }

    fn rule_count(&self) -> usize {
        self.ensemble.rule_count()
    }

    fn restore(&mut self, vocabulary: &Vocabulary) -> Result<(), Error> {
        if let Some(lag) = &mut self.lag {
            check(lag.rows)?;
            let fits = |row: &Waiting<_, _>| {
                vocabulary.fits(&row.cells, 1) && S::could_have(row.label, &row.losses, vocabulary)
            };
            let is_sound = lag.past.lag.is_none() && lag.waiting.len() <= lag.rows;
            Error::check_invariant(is_sound && lag.waiting.iter().all(fits), "whole late rows")?;
            lag.past.ensemble.restore(vocabulary)?;
        }
        self.ensemble.restore(vocabulary)
    }
}

impl Classifier for Delayed<super::ensemble::Ensemble> {
    #[inline]
    fn classes(&self) -> usize {
        self.ensemble.weights.classes()
    }

    #[inline]
    fn classify(&self, cells: &[f64], probabilities: &mut [f64]) -> Option<usize> {
        self.ensemble.classify(cells, probabilities)
    }
}
