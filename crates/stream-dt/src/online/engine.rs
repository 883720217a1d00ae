//! What a stream algorithm must do. It sees only encoded cells.

use std::fmt::Debug;

use core_data::{Answers, Classes, Classification, Error, Probabilities, Schema, Task};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::estimate::Estimate;
use super::vocabulary::Vocabulary;

/// A row's label as an algorithm takes it: a class's number in order of arrival, or a number.
pub(crate) trait Outcome: Copy + Debug + Sync + Serialize + DeserializeOwned {
    const TASK: Task;
    /// What an algorithm says of a row.
    type Verdict;
    /// The same, for the user.
    type Answer;

    fn from_cell(cell: f64) -> Self;

    /// `classes` were known before the row came.
    fn named(verdict: Self::Verdict, vocabulary: &Vocabulary, classes: usize) -> Self::Answer;

    fn by_column(answers: &[Option<Self::Answer>], vocabulary: &Vocabulary) -> Answers;
}

/// An answer by class code.
pub(crate) struct Verdict {
    pub class: usize,
    /// For the classes that the algorithm has learned.
    pub probabilities: Probabilities,
}

impl Outcome for usize {
    const TASK: Task = Task::Classify;
    type Verdict = Verdict;
    type Answer = Classification;

    #[inline]
    fn from_cell(cell: f64) -> Self {
        cell as u32 as usize
    }

    #[inline]
    fn named(mut verdict: Verdict, vocabulary: &Vocabulary, classes: usize) -> Classification {
        if verdict.probabilities.len() < classes {
            verdict.probabilities.resize(classes, 0.0);
        }
        Classification::new(vocabulary.target.labels(), verdict.class as u32, verdict.probabilities)
    }

    fn by_column(answers: &[Option<Classification>], vocabulary: &Vocabulary) -> Answers {
        Classes::of_answers(vocabulary.target.labels(), answers).into()
    }
}

impl Outcome for f64 {
    const TASK: Task = Task::Regress;
    type Verdict = Estimate;
    type Answer = Estimate;

    #[inline]
    fn from_cell(cell: f64) -> Self {
        cell
    }

    #[inline]
    fn named(estimate: Estimate, _: &Vocabulary, _: usize) -> Estimate {
        estimate
    }

    fn by_column(answers: &[Option<Estimate>], _: &Vocabulary) -> Answers {
        Estimate::by_column(answers)
    }
}

pub(crate) type VerdictOf<E> = <<E as Engine>::Label as Outcome>::Verdict;
pub(crate) type AnswerOf<E> = <<E as Engine>::Label as Outcome>::Answer;

/// A stream algorithm.
pub(crate) trait Engine: Clone + Sync {
    type Label: Outcome;

    fn answer(&self, cells: &[f64]) -> Option<VerdictOf<Self>>;

    fn learn(&mut self, cells: &[f64], label: Self::Label);

    /// Answers a row, then learns it.
    fn step(&mut self, cells: &[f64], label: Self::Label) -> Option<VerdictOf<Self>> {
        let verdict = self.answer(cells);
        self.learn(cells, label);
        verdict
    }

    /// The algorithm as it was before the labels that would still be on their way, if they are late.
    fn past(&self) -> Option<&Self> {
        None
    }

    /// How many rows late it was told that labels come.
    fn delay(&self) -> usize {
        0
    }

    /// The rows that it had learned when the concept last changed, if it watches for that.
    fn latest_change(&self) -> Option<u64> {
        None
    }

    /// The same settings, with nothing learned.
    fn restarted(&self, schema: &Schema) -> Self;

    fn rows(&self) -> u64;

    fn rule_count(&self) -> usize;

    /// Checks what was loaded, and rebuilds what is derived from it.
    fn restore(&mut self, vocabulary: &Vocabulary) -> Result<(), Error>;
}

/// An algorithm for classes, which can answer without allocating.
pub(crate) trait Classifier: Engine<Label = usize> {
    /// The classes that it has learned.
    fn classes(&self) -> usize;

    /// Fills a probability for each of those classes, from zero, and gives the class answered.
    fn classify(&self, cells: &[f64], probabilities: &mut [f64]) -> Option<usize>;

    #[inline]
    fn verdict(&self, cells: &[f64]) -> Option<Verdict> {
        let mut probabilities = Probabilities::from_elem(0.0, self.classes());
        Some(Verdict { class: self.classify(cells, &mut probabilities)?, probabilities })
    }
}
