//! The default: a bounded set of rules whose weights follow the stream.
//!
//! `ensemble` scores and learns each row, with `matcher`, `scale`, `weights` and `centres`. At the
//! end of a block, `renew` asks `bins` and `propose` for new rules, or while the concept holds
//! (`change`) lets a `review` improve them. `numbers` is the same model for a target of numbers.
//! `delay` copes with late labels, `loading` checks a stored model, and `terms` and `describe` put a model into words.

mod bins;
mod centres;
mod change;
mod delay;
mod describe;
mod ensemble;
mod loading;
mod matcher;
mod numbers;
mod options;
mod propose;
mod renew;
mod review;
mod rule;
mod scale;
mod terms;
mod weights;

use core_data::{DataError, Learner, Progress, Schema, Table, Target};
use serde::{Deserialize, Serialize};

use delay::Delayed;
pub use describe::Explanation;
use ensemble::Ensemble;
pub use numbers::{NumberExplanation, NumberStream, NumberStreamModel};
use options::Options;
pub use terms::{Contribution, Term, WeightedTerm};

use crate::Error;
use crate::online::{Engine, Learning, online_classifier};

/// The adaptive rule model: an online, boosted ensemble of a few readable rules.
///
/// A class's score is a constant, plus a linear term per number column, plus the weights of the
/// rules that fire and, where they help, of the nearest of a few centres. Every labelled row moves
/// the weights, in a slow, a medium, a fast and a steady set, and the set that has lately done best
/// answers. After each block of 256 rows, a shallow tree grown on the model's errors proposes new
/// rules, and the least useful are dropped. While one concept holds, the rules are refined on the
/// latest few thousand rows instead. It takes no seed, and its memory does not grow with the stream.
///
/// It keeps the outline of [`Sdt`](crate::Sdt), but is not the paper's method; its form is closer
/// to RuleFit (Friedman and Popescu 2008).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Stream {
    target: String,
    #[serde(flatten)]
    options: Options,
    #[serde(default)]
    delay: usize,
}

impl Stream {
    /// A learner of the classes in this column.
    pub fn new(target: &str) -> Self {
        Self { target: target.into(), options: Options::default(), delay: 0 }
    }

    /// The most rules to keep, up to 64. The default is 32.
    pub fn max_rules(mut self, rules: usize) -> Self {
        self.options.max_rules = rules;
        self
    }

    /// Whether each number column also has a linear term. The default is true.
    pub fn linear_terms(mut self, linear_terms: bool) -> Self {
        self.options.linear_terms = linear_terms;
        self
    }

    /// Whether the slow weights always answer, which suits a model that will be used long after
    /// its last label. The default is false.
    pub fn slow_weights(mut self, slow_weights: bool) -> Self {
        self.options.slow_weights = slow_weights;
        self
    }

    /// Whether up to 32 moving centres may join the rules, where they help. They need the linear
    /// terms. The default is true.
    pub fn centres(mut self, centres: bool) -> Self {
        self.options.centres = centres;
        self
    }

    /// A learner with the same options, for a target of numbers. It has no centres.
    pub fn for_a_number(self) -> NumberStream {
        NumberStream::with(self.target, self.options, self.delay)
    }

    /// How many rows late the labels come, up to 100,000. The weight set is then chosen by how well
    /// each does at that delay, which makes learning about half as fast. The default is 0.
    pub fn delay(self, rows: usize) -> Self {
        Self { delay: rows, ..self }
    }

    /// A model that has seen no row yet, for every column of `schema` but the target. Categories
    /// need not be declared.
    pub fn start(&self, schema: &Schema) -> Result<StreamModel, Error> {
        Ok(StreamModel { state: Learning::start(schema, &self.target, self.engine()?)? })
    }

    /// Like [`start`](Self::start), for a stream that begins with these rows, which it does not
    /// learn. They show which columns to leave out.
    pub fn start_from(&self, first: &Table) -> Result<StreamModel, Error> {
        Ok(StreamModel { state: Learning::start_from(first, &self.target, self.engine()?)? })
    }

    fn engine(&self) -> Result<impl FnOnce(&Schema) -> Delayed<Ensemble>, DataError> {
        self.options.check()?;
        delay::check(self.delay)?;
        Ok(|schema: &Schema| {
            Delayed::new(Ensemble::new(self.options, schema, self.delay), self.delay)
        })
    }
}

impl Learner for Stream {
    type Model = StreamModel;

    fn target(&self) -> Option<Target<'_>> {
        Some(Target::classes(&self.target))
    }

    fn learn(&self, table: &Table, progress: Progress<'_>) -> Result<StreamModel, Error> {
        Ok(StreamModel { state: Learning::fit(table, &self.target, self.engine()?, progress)? })
    }
}

/// The model that [`Stream`] learns. It prints as its current rules.
#[derive(Clone, Debug)]
pub struct StreamModel {
    state: Learning<Delayed<Ensemble>>,
}

impl StreamModel {
    /// The [delay](Stream::delay) that it was told.
    pub fn delay(&self) -> usize {
        self.state.engine.delay()
    }
}

online_classifier!(StreamModel, Delayed<Ensemble>, Explanation, "stream");
