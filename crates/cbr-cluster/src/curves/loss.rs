//! How well scores fit a sample: by squared error for a number, and by log loss for classes.

use core_data::internal::numeric::{exp_f32, ln_f32, vectorised};

use super::folds::{FOLDS, Folds};

/// What the scores predict.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Outcome {
    /// A standardised number.
    Number,
    /// The log odds of the second of two classes.
    Odds,
    /// A score for each of so many classes.
    Classes(usize),
}

impl Outcome {
    #[inline(always)]
    pub(super) fn outputs(self) -> usize {
        if let Self::Classes(classes) = self { classes } else { 1 }
    }
}

/// The solutions of a sample. Scores and expectations for it lie output after output.
pub(super) struct Truth {
    pub(super) outcome: Outcome,
    pub(super) solutions: Vec<f32>,
    /// By case: 1 for the fits that learn from it, and 0 for the one that holds it out.
    pub(super) learners: Vec<Folds>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Loss {
    /// Each fit's, summed over the cases that it learns from.
    pub(super) learned: Folds,
    /// The mean over the cases, each in the fit that holds it out.
    pub(super) held_out: f32,
}

impl Truth {
    /// What an output should expect for a case.
    #[inline(always)]
    pub(super) fn wanted(&self, output: usize, case: usize) -> f32 {
        match self.outcome {
            Outcome::Classes(_) => f32::from(self.solutions[case] == output as f32),
            _ => self.solutions[case],
        }
    }

    /// The score of an output that suits all cases alike.
    pub(super) fn constant(&self, output: usize) -> f32 {
        let cases = self.solutions.len();
        let total: f32 = (0..cases).map(|case| self.wanted(output, case)).sum();
        match self.outcome {
            Outcome::Number => total / cases as f32,
            Outcome::Odds => ln_f32((total + 0.5) / (cases as f32 - total + 0.5)),
            Outcome::Classes(_) => ln_f32((total + 0.5) / cases as f32),
        }
    }

    /// The loss of some scores. Writes the numbers or probabilities that they expect.
    #[inline(always)]
    pub(super) fn loss(&self, scores: &[Folds], expected: &mut [Folds]) -> Loss {
        let (cases, outputs) = (self.solutions.len(), self.outcome.outputs());
        let (mut learned, mut held_out) = (Folds::ZERO, Folds::ZERO);
        for (case, (&solution, &learners)) in self.solutions.iter().zip(&self.learners).enumerate()
        {
            let loss = if self.outcome == Outcome::Number {
                expected[case] = scores[case];
                (scores[case] - solution) * (scores[case] - solution) * 0.5
            } else {
                // The first of two classes has the score 0.
                let (mut top, own) = match self.outcome {
                    Outcome::Odds => (Folds::ZERO, scores[case] * solution),
                    _ => (scores[case], scores[solution as usize * cases + case]),
                };
                for output in 0..outputs {
                    top = top.max(scores[output * cases + case]);
                }
                let mut total = if outputs == 1 { (top * -1.0).map(exp_f32) } else { Folds::ZERO };
                for at in (case..).step_by(cases).take(outputs) {
                    expected[at] = (scores[at] - top).map(exp_f32);
                    total += expected[at];
                }
                let share = Folds::from(1.0) / total;
                for at in (case..).step_by(cases).take(outputs) {
                    expected[at] = expected[at] * share;
                }
                total.map(ln_f32) + top - own
            };
            learned += loss * learners;
            held_out += loss - loss * learners;
        }
        Loss { learned, held_out: held_out.mean() * FOLDS as f32 / cases as f32 }
    }

    /// How far each case is from what the fit that holds it out expects.
    pub(super) fn surprises(&self, scores: &[Folds]) -> Vec<f64> {
        let (cases, mut expected) = (self.solutions.len(), scores.to_vec());
        vectorised!(self.loss(scores, &mut expected));
        let surprise = |case: usize| {
            let output = if self.outcome.outputs() > 1 { self.solutions[case] as usize } else { 0 };
            let errors = expected[output * cases + case] - self.wanted(output, case);
            let error = f64::from((errors - errors * self.learners[case]).mean() * FOLDS as f32);
            if self.outcome == Outcome::Number { error * error } else { error.abs() }
        };
        (0..cases).map(surprise).collect()
    }

    /// The loss's second derivative in one output's score of each case, averaged over the fits.
    pub(super) fn curvatures(&self, expected: &[Folds]) -> Vec<f32> {
        const LEAST: f32 = 1e-4;
        let curvature = |(&expected, &learners): (&Folds, &Folds)| match self.outcome {
            Outcome::Number => learners.mean(),
            _ => ((expected - expected * expected) * learners).mean() + LEAST,
        };
        expected.iter().zip(&self.learners).map(curvature).collect()
    }

    /// The loss's second derivative along a change of the scores.
    #[inline(always)]
    pub(super) fn curvature_along(&self, changes: &[Folds], expected: &[Folds]) -> Folds {
        if self.outcome == Outcome::Number {
            let mut total = Folds::ZERO;
            for (&change, &learners) in changes.iter().zip(&self.learners) {
                total += change * change * learners;
            }
            return total;
        }
        let (cases, mut total) = (self.solutions.len(), Folds::ZERO);
        for (case, &learners) in self.learners.iter().enumerate() {
            let (mut mean, mut square) = (Folds::ZERO, Folds::ZERO);
            for at in (case..changes.len()).step_by(cases) {
                mean += expected[at] * changes[at];
                square += expected[at] * changes[at] * changes[at];
            }
            total += (square - mean * mean).max(0.0) * learners;
        }
        total
    }
}
