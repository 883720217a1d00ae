//! What a stream algorithm must do. It sees only encoded cells.

use core_data::{Error, Probabilities, Schema};

use super::vocabulary::Vocabulary;

/// An answer by class code.
pub(crate) struct Verdict {
    pub class: usize,
    /// For the classes that the algorithm has learned.
    pub probabilities: Probabilities,
}

/// A stream algorithm. Classes are numbered in order of arrival.
pub(crate) trait Engine: Clone + Sync {
    /// The classes that it has learned.
    fn classes(&self) -> usize;

    /// Fills a probability for each of those classes, from zero, and gives the class answered.
    fn classify(&self, cells: &[f64], probabilities: &mut [f64]) -> Option<usize>;

    #[inline]
    fn answer(&self, cells: &[f64]) -> Option<Verdict> {
        let mut probabilities = Probabilities::from_elem(0.0, self.classes());
        Some(Verdict { class: self.classify(cells, &mut probabilities)?, probabilities })
    }

    fn learn(&mut self, cells: &[f64], class: usize);

    /// Answers a row, then learns it.
    fn step(&mut self, cells: &[f64], class: usize) -> Option<Verdict> {
        let verdict = self.answer(cells);
        self.learn(cells, class);
        verdict
    }

    /// The algorithm as it was before the labels that would still be on their way, if they are late.
    fn past(&self) -> Option<&Self> {
        None
    }

    /// The same settings, with nothing learned.
    fn restarted(&self, schema: &Schema) -> Self;

    fn rows(&self) -> u64;

    fn rule_count(&self) -> usize;

    /// Checks what was loaded, and rebuilds what is derived from it.
    fn restore(&mut self, vocabulary: &Vocabulary) -> Result<(), Error>;
}
