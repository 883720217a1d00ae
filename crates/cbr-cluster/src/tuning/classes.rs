//! Tuning a classification, by log loss.

use core_data::internal::numeric::{
    Cholesky, LANES, Lanes, Points, exp_f32, ln_f32, median, vectorised,
};
use core_data::{Error, Progress};

use super::{Neighbourhood, Tuning};
use crate::reuse::{Evidence, Smoothing, tally};

const MASSES: [f64; 9] = [0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0];
const FIRST_MASS: usize = 4;
const GROWTHS: [f64; 4] = [0.0, 0.25, 0.5, 1.0];
/// The weights of the votes, the curves and the base rates that few trials stay near, and the pull.
const USUAL: [f64; 3] = [0.5, 0.5, 0.0];
const PULL: f64 = 2.0;
/// The cases always have a say, so that those retained later count.
const LEAST: [f64; 3] = [0.25, 0.0, f64::MIN];
const NEWTON_STEPS: usize = 12;
/// A step that promises less than this is not taken.
const SMALL_GAIN: f64 = 0.05;

/// Sets the smoothing's mass and growth. Also gives the weights of the evidence if the trials have
/// estimates.
pub(crate) fn tune_classes(
    mut tuning: Tuning<'_>,
    smoothing: &mut Smoothing,
    progress: Progress<'_>,
) -> Result<(Neighbourhood, Option<Evidence>), Error> {
    let (trials, classes) = (&tuning.trials, smoothing.counts.len());
    let is_revised = trials.iter().any(|trial| !trial.estimates.is_empty());
    let nearest: Vec<f64> =
        trials.iter().map(|trial| tuning.ruler.reported_sum(trial.ballots[0].sum)).collect();
    smoothing.usual_distance = median(&nearest).unwrap_or(0.0);
    let by_class = |value: &dyn Fn(usize, usize) -> f64| {
        Points::from_fn(trials.len(), classes, |trial, class| value(trial, class) as f32)
    };
    let mut likelihood = Likelihood {
        votes: by_class(&|_, _| 0.0),
        masses: Points::from_fn(0, 1, |_, _| 0.0),
        estimates: by_class(&|trial, class| {
            trials[trial].estimates.get(class).copied().unwrap_or(0.0)
        }),
        truth: by_class(&|trial, class| f64::from(trials[trial].solution == class as f64)),
        rates: (0..classes).map(|class| smoothing.rate(class) as f32).collect(),
    };
    let (mut polled, mut weights) = (None, USUAL);
    let judge = |tuning: &mut Tuning<'_>,
                 neighbourhood: Neighbourhood,
                 [mass, growth]: [usize; 2]| {
        if polled.replace(neighbourhood) != Some(neighbourhood) {
            let mut votes = vec![0.0; nearest.len() * classes];
            let mut rows = votes.chunks_mut(classes);
            tuning
                .poll(neighbourhood, |_, ballots| tally(ballots, rows.next().unwrap_or_default()));
            likelihood.votes = Points::from_fn(nearest.len(), classes, |trial, class| {
                votes[trial * classes + class] as f32
            });
        }
        // Without curves the answer is the cases' alone, and the base rates must not outvote them.
        let most = if is_revised { f64::MAX } else { neighbourhood.count as f64 / 2.0 };
        let smoothing = Smoothing {
            mass: MASSES[mass].min(most),
            growth: GROWTHS[growth],
            ..smoothing.clone()
        };
        likelihood.masses =
            Points::from_fn(nearest.len(), 1, |trial, _| smoothing.mass(nearest[trial]) as f32);
        if !is_revised {
            return (vectorised!(likelihood.at([1.0, 0.0, 0.0])).loss, (smoothing, None));
        }
        let loss = likelihood.minimise(&mut weights);
        let [votes, curves, rate] = weights;
        (loss, (smoothing, Some(Evidence { votes, curves, rate })))
    };
    let lengths = [MASSES.len(), if is_revised { GROWTHS.len() } else { 1 }];
    let (neighbourhood, (chosen, evidence)) =
        tuning.climb((lengths, [FIRST_MASS, 0]), judge, progress)?;
    *smoothing = chosen;
    Ok((neighbourhood, evidence))
}

/// The evidence in each trial (down) for each class (across).
struct Likelihood {
    votes: Points<f32>,
    /// One for each trial.
    masses: Points<f32>,
    estimates: Points<f32>,
    /// 1 for the trial's own class.
    truth: Points<f32>,
    rates: Vec<f32>,
}

/// The loss of some weights, with its first and second derivatives.
#[derive(Default)]
struct Slopes {
    loss: f64,
    first: [f64; 3],
    second: [[f64; 3]; 3],
}

impl Likelihood {
    /// Moves the weights to the least loss by Newton's method, and gives that loss.
    fn minimise(&self, weights: &mut [f64; 3]) -> f64 {
        let (mut next, mut least) = (*weights, f64::INFINITY);
        for _ in 0..NEWTON_STEPS {
            let Slopes { mut loss, first: mut step, mut second } = vectorised!(self.at(next));
            for at in 0..3 {
                loss += PULL / 2.0 * (next[at] - USUAL[at]) * (next[at] - USUAL[at]);
                step[at] += PULL * (next[at] - USUAL[at]);
                second[at][at] += PULL;
                if next[at] <= LEAST[at] && step[at] > 0.0 {
                    // This weight stays at its bound.
                    (step[at], second[at][at]) = (0.0, f64::from(f32::MAX));
                }
            }
            if loss > least || loss.is_nan() {
                next = std::array::from_fn(|at| next[at].midpoint(weights[at]));
                continue;
            }
            (*weights, least) = (next, loss);
            let (slopes, Some(factor)) = (step, Cholesky::new(second.as_flattened(), 3)) else {
                break;
            };
            factor.solve(&mut step);
            if (0..3).map(|at| slopes[at] * step[at]).sum::<f64>() / 2.0 < SMALL_GAIN {
                break;
            }
            next = std::array::from_fn(|at| (next[at] - step[at]).max(LEAST[at]));
        }
        least
    }

    #[inline(always)]
    fn at(&self, weights: [f64; 3]) -> Slopes {
        let (weights, mut slopes) = (weights.map(|weight| weight as f32), Slopes::default());
        let mut evidence = vec![[Lanes::<f32>::default(); 3]; self.rates.len()];
        for block in 0..self.votes.block_count() {
            let top = self.weigh(block, weights, &mut evidence);
            let (mut total, mut is_trial) = (Lanes::<f32>::default(), Lanes::<f32>::default());
            let (mut first, mut second) =
                ([Lanes::<f32>::default(); 3], [[Lanes::<f32>::default(); 3]; 3]);
            is_trial[..self.votes.rows_in(block)].fill(1.0);
            for evidence in &evidence {
                let mut odds = Lanes::<f32>::default();
                for lane in 0..LANES {
                    odds[lane] = exp_f32(score(weights, evidence, lane) - top[lane]);
                    total[lane] += odds[lane];
                }
                for at in 0..3 {
                    add_products(&mut first[at], &odds, &evidence[at], &is_trial);
                    for other in 0..=at {
                        add_products(
                            &mut second[at][other],
                            &odds,
                            &evidence[at],
                            &evidence[other],
                        );
                    }
                }
            }
            let (mut losses, mut shares) = (Lanes::<f32>::default(), Lanes::<f32>::default());
            for lane in 0..LANES {
                losses[lane] = is_trial[lane] * (ln_f32(total[lane].max(1.0)) + top[lane]);
                shares[lane] = is_trial[lane] / total[lane].max(1.0);
            }
            slopes.loss += f64::from(losses.sum());
            for at in 0..3 {
                first[at].iter_mut().zip(shares.iter()).for_each(|(mean, share)| *mean *= share);
                slopes.first[at] += f64::from(first[at].sum());
                for other in 0..=at {
                    let covariance = &mut second[at][other];
                    for lane in 0..LANES {
                        covariance[lane] =
                            covariance[lane] * shares[lane] - first[at][lane] * first[other][lane];
                    }
                    slopes.second[at][other] += f64::from(covariance.sum());
                }
            }
        }
        slopes
    }

    /// Writes each class's evidence, less that of the trial's own class. Gives the greatest score.
    #[inline(always)]
    fn weigh(
        &self,
        block: usize,
        weights: [f32; 3],
        evidence: &mut [[Lanes<f32>; 3]],
    ) -> Lanes<f32> {
        let (masses, mut own) = (&self.masses.block(block)[0], [Lanes::<f32>::default(); 3]);
        for (class, evidence) in evidence.iter_mut().enumerate() {
            let (votes, rate) = (&self.votes.block(block)[class], self.rates[class]);
            for lane in 0..LANES {
                evidence[0][lane] = ln_f32(votes[lane] + masses[lane] * rate + f32::MIN_POSITIVE);
            }
            (evidence[1], evidence[2]) =
                (self.estimates.block(block)[class], Lanes::splat(ln_f32(rate)));
            for at in 0..3 {
                add_products(
                    &mut own[at],
                    &evidence[at],
                    &self.truth.block(block)[class],
                    &Lanes::splat(1.0),
                );
            }
        }
        let mut top = Lanes::<f32>::default();
        for evidence in evidence {
            for at in 0..3 {
                evidence[at].iter_mut().zip(own[at].iter()).for_each(|(value, own)| *value -= own);
            }
            for lane in 0..LANES {
                top[lane] = top[lane].max(score(weights, evidence, lane));
            }
        }
        top
    }
}

#[inline(always)]
fn score(weights: [f32; 3], evidence: &[Lanes<f32>; 3], lane: usize) -> f32 {
    weights[0] * evidence[0][lane] + weights[1] * evidence[1][lane] + weights[2] * evidence[2][lane]
}

#[inline(always)]
fn add_products(
    sums: &mut Lanes<f32>,
    first: &Lanes<f32>,
    second: &Lanes<f32>,
    third: &Lanes<f32>,
) {
    for lane in 0..LANES {
        sums[lane] += first[lane] * second[lane] * third[lane];
    }
}
