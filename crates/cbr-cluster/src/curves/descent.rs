//! Fitting the coefficients by preconditioned conjugate gradients, under a falling ridge penalty.
//!
//! Each penalty starts from the result of the last, and is eased for the columns that had large
//! coefficients there. That keeps strong curves sharp and flattens useless ones. The path ends when
//! the held-out loss no longer falls.

use core_data::internal::numeric::vectorised;
use core_data::{Error, Progress};
use rayon::prelude::*;

use super::design::{Design, Matrix, Term};
use super::folds::{FOLDS, Folds};
use super::loss::{Loss, Outcome, Truth};

const FIRST_PENALTY_FOR_NUMBERS: f32 = 1000.0;
const FIRST_PENALTY_FOR_CLASSES: f32 = 100.0;
const PENALTIES: usize = 12;
const PENALTY_RATIO: f32 = 3.0;
/// The least that a column's mean squared coefficient counts as, beside the mean of all columns.
const LEAST_STRENGTH: f32 = 0.05;
const STEPS: usize = 12;
/// Two steps in a row that gain less than this share of the loss end a descent.
const SMALL_STEP: f32 = 2e-4;
/// Two penalties that gain less than this share of the held-out loss end the path.
const SMALL_GAIN: f32 = 1e-3;
/// Keeps a quotient finite where nothing is left to learn.
const TINY: f32 = 1e-20;

/// The coefficients with the least held-out loss, output after output.
pub(super) fn fit(
    design: &Design,
    truth: &Truth,
    progress: Progress<'_>,
) -> Result<Vec<Folds>, Error> {
    let mut descent = Descent::new(design, truth);
    let is_number = truth.outcome == Outcome::Number;
    let mut penalty = if is_number { FIRST_PENALTY_FOR_NUMBERS } else { FIRST_PENALTY_FOR_CLASSES };
    let (mut best, mut least, mut small_gains) = (descent.coefficients.clone(), f32::INFINITY, 0);
    for round in 0..PENALTIES {
        progress(round as f64 / PENALTIES as f64)?;
        descent.set_penalties(penalty, round > 0);
        descent.descend();
        let loss = descent.loss.held_out;
        if loss >= least || loss.is_nan() {
            break;
        }
        small_gains += usize::from(loss > (1.0 - SMALL_GAIN) * least);
        (best, least) = (descent.coefficients.clone(), loss);
        if small_gains == 2 {
            break;
        }
        penalty /= PENALTY_RATIO;
    }
    Ok(best)
}

struct Descent<'a> {
    design: &'a Design,
    truth: &'a Truth,
    coefficients: Vec<Folds>,
    /// For the coefficients of one output.
    penalties: Vec<Folds>,
    scores: Vec<Folds>,
    expected: Vec<Folds>,
    loss: Loss,
}

/// For one output: the inverse second derivatives of the constant, and of each curve by itself.
struct Preconditioner {
    constant: f32,
    terms: Vec<Matrix>,
}

impl<'a> Descent<'a> {
    fn new(design: &'a Design, truth: &'a Truth) -> Self {
        let (size, outputs) = (design.size(), truth.outcome.outputs());
        let (mut coefficients, mut scores) = (vec![Folds::ZERO; size * outputs], Vec::new());
        for output in 0..outputs {
            coefficients[output * size] = truth.constant(output).into();
            scores.resize(scores.len() + truth.solutions.len(), coefficients[output * size]);
        }
        let mut expected = scores.clone();
        let loss = vectorised!(truth.loss(&scores, &mut expected));
        Self {
            design,
            truth,
            coefficients,
            penalties: vec![Folds::ZERO; size],
            scores,
            expected,
            loss,
        }
    }

    fn set_penalties(&mut self, penalty: f32, is_eased: bool) {
        let strength = |Term { points, counts, .. }: &Term| {
            let own = self.coefficients.chunks(self.design.size()).map(|all| &all[points.clone()]);
            let used = counts.iter().filter(|&&count| count > 0.0).count().max(2);
            own.map(|own| Folds::dot(own, own)).sum::<Folds>() / used as f32
        };
        let strengths: Vec<Folds> = self.design.terms.iter().map(strength).collect();
        let mean = strengths.iter().copied().sum::<Folds>() / strengths.len() as f32 + TINY;
        for (term, strength) in self.design.terms.iter().zip(strengths) {
            let ease = if is_eased {
                (strength / mean + LEAST_STRENGTH).map(f32::sqrt)
            } else {
                1.0.into()
            };
            self.penalties[term.points.clone()].fill(Folds::from(penalty) / ease);
        }
    }

    fn preconditioner(&self, expected: &[Folds]) -> Preconditioner {
        let by_case = self.truth.curvatures(expected);
        let by_point = self.design.curvatures(&by_case);
        let inverse =
            |term: &Term| term.inverse(&by_point, self.penalties[term.points.start].mean());
        let terms = self.design.terms.iter().map(inverse).collect();
        Preconditioner { constant: 1.0 / by_case.iter().sum::<f32>(), terms }
    }

    fn descend(&mut self) {
        let (design, size, cases) = (self.design, self.design.size(), self.truth.solutions.len());
        let preconditioners: Vec<Preconditioner> =
            self.expected.par_chunks(cases).map(|expected| self.preconditioner(expected)).collect();
        let blank = vec![Folds::ZERO; self.coefficients.len()];
        let [mut downhill, mut scaled, mut earlier, mut direction] =
            [(); 4].map(|()| blank.clone());
        let (mut changes, mut earlier_size, mut small_steps) =
            (self.scores.clone(), Folds::from(1.0), 0);
        for _ in 0..STEPS {
            let outputs = downhill.par_chunks_mut(size).zip(scaled.par_chunks_mut(size));
            outputs.enumerate().for_each(|(output, (downhill, scaled))| {
                vectorised!(self.slopes(output, &preconditioners[output], downhill, scaled))
            });
            // Polak and Ribière's rule.
            let own_size = Folds::dot(&downhill, &scaled);
            let kept = ((own_size - Folds::dot(&downhill, &earlier)) / earlier_size).max(0.0);
            direction.iter_mut().zip(&scaled).for_each(|(old, &new)| *old = new + *old * kept);
            std::mem::swap(&mut scaled, &mut earlier);
            earlier_size = own_size + TINY;
            let outputs = direction.par_chunks(size).zip(changes.par_chunks_mut(cases));
            outputs.for_each(|(direction, changes)| vectorised!(design.score(direction, changes)));
            let gain =
                vectorised!(self.step(&direction, &changes, Folds::dot(&downhill, &direction)));
            let is_small = gain.mean() <= SMALL_STEP * self.loss.held_out * cases as f32;
            small_steps = if is_small { small_steps + 1 } else { 0 };
            if small_steps == 2 {
                break;
            }
        }
    }

    /// Writes minus the gradient in one output's coefficients, and the same preconditioned.
    #[inline(always)]
    fn slopes(
        &self,
        output: usize,
        by: &Preconditioner,
        downhill: &mut [Folds],
        scaled: &mut [Folds],
    ) {
        let Self { design, truth, .. } = self;
        let expected = &self.expected[output * truth.solutions.len()..];
        design.gather(
            #[inline(always)]
            |case| {
                (Folds::from(truth.wanted(output, case)) - expected[case]) * truth.learners[case]
            },
            downhill,
        );
        let penalised = self.coefficients[output * design.size()..].iter().zip(&self.penalties);
        for (slope, (&coefficient, &penalty)) in downhill.iter_mut().zip(penalised) {
            *slope = *slope - coefficient * penalty;
        }
        scaled[0] = downhill[0] * by.constant;
        for (Term { points, .. }, inverse) in design.terms.iter().zip(&by.terms) {
            inverse.apply(false, &downhill[points.clone()], &mut scaled[points.clone()]);
        }
    }

    /// Takes Newton's step along a direction, or less where that overshoots, and gives the gain.
    /// `changes` are the direction's scores, and `fall` is how fast the loss falls along it.
    #[inline(always)]
    fn step(&mut self, direction: &[Folds], changes: &[Folds], fall: Folds) -> Folds {
        const RETREATS: usize = 8;
        const ROUNDING: f32 = 1e-4;
        let (mut slope, mut bend) = (Folds::ZERO, Folds::ZERO);
        let penalised = self.coefficients.iter().zip(self.penalties.iter().cycle());
        for (&direction, (&coefficient, &penalty)) in direction.iter().zip(penalised) {
            slope += penalty * coefficient * direction;
            bend += penalty * direction * direction;
        }
        let mut length = fall / (self.truth.curvature_along(changes, &self.expected) + bend + TINY);
        let (before, mut taken, mut gain) = (self.loss.learned, Folds::ZERO, Folds::ZERO);
        for _ in 0..RETREATS {
            for (score, &change) in self.scores.iter_mut().zip(changes) {
                *score += change * (length - taken);
            }
            (taken, self.loss) = (length, self.truth.loss(&self.scores, &mut self.expected));
            gain = before - self.loss.learned - length * (slope + length * bend * 0.5);
            let margin = gain + before * ROUNDING;
            if (0..FOLDS).all(|fold| margin.0[fold] >= 0.0) {
                break;
            }
            length = length
                .zip(margin, |length, margin| if margin >= 0.0 { length } else { length / 3.0 });
        }
        for (coefficient, &direction) in self.coefficients.iter_mut().zip(direction) {
            *coefficient += direction * taken;
        }
        gain
    }
}
