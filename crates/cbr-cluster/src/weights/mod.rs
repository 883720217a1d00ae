//! Learning the attributes' weights: neighbourhood components analysis (Goldberger and others
//! 2004), with one weight for each attribute and on samples of the cases.
//!
//! An anchor case picks each reference case with a probability that falls exponentially with the
//! sum of terms between them. The weights move so that the cases picked have the anchor's solution.
//!
//! ```text
//! pick(reference) ∝ exp(−Σ weight · term)
//! expected        = Σ pick(reference) · outcome(reference)
//! loss(anchor)    = −ln(expected + CLASS_FLOOR) for a class, ½ (solution − expected)² for a number
//! ```

mod lottery;
mod moves;
mod pass;

use core_data::internal::numeric::{Adam, Lanes, exp, random, vectorised};
use core_data::scaling::Summary;
use core_data::{Error, Kind, Progress};
use rayon::prelude::*;

use self::lottery::Lottery;
use self::moves::{FEW, leap, thin};
use self::pass::{Pass, REFERENCES, References};
use crate::space::{Cloud, Ruler};

const STEPS: usize = 100;
const ANCHORS: usize = 64;
const FIRST_RATE: f64 = 0.2;
/// The steps at which the moves are tried, and how many anchors judge them.
const LEAP_STEP: usize = 40;
const THINNING_STEPS: [usize; 4] = [50, 60, 70, 80];
const JUDGES: usize = 384;
/// How fast the running mean of the squared error follows, and the least that it counts as.
const ERROR_GAIN: f64 = 0.2;
const ERROR_FLOOR: f64 = 1e-4;

/// The cases to learn from, by row.
pub(crate) struct Examples {
    pub(crate) cloud: Cloud,
    pub(crate) solutions: Vec<f64>,
    /// An anchor picks no case of its own group.
    pub(crate) groups: Vec<u32>,
    /// How far off the curves are for each: all equal if there are none.
    pub(crate) surprises: Vec<f64>,
    pub(crate) target: Kind,
}

/// A factor for each coordinate's weight under `ruler`, which measures numbers in standard deviations.
/// It is 0 for one that is better left out.
pub(crate) fn learn_weights(
    examples: &Examples,
    ruler: &Ruler,
    seed: u64,
    progress: Progress<'_>,
) -> Result<Vec<f64>, Error> {
    let &Examples { ref cloud, ref solutions, ref groups, ref surprises, target } = examples;
    let (cases, width) = (cloud.len(), cloud.width);
    if cases < 3 || width == 0 {
        return Ok(vec![1.0; width]);
    }
    let scale = Summary::of(solutions).standard_scale();
    let solution = |row: usize| match target {
        Kind::Number => (solutions[row] / scale.spread - scale.offset / scale.spread) as f32,
        Kind::Category => solutions[row] as f32,
    };
    let mut random = random::seeded(seed);
    let mut references = References::draw(cloud, solution, |row| groups[row], &mut random);
    let (mut logs, mut adam) = (vec![0.0; width], Adam::new(width, 1e-8));
    let (lottery, mut mean_square) = (Lottery::new(surprises), 1.0);
    let mut judges = Vec::new();
    for step in 0..STEPS {
        progress(step as f64 / STEPS as f64)?;
        if step > 0 && cases > REFERENCES {
            references = References::draw(cloud, solution, |row| groups[row], &mut random);
        }
        if step == LEAP_STEP || width > FEW && THINNING_STEPS.contains(&step) {
            judges.resize_with(JUDGES, || lottery.draw(&mut random));
            let losses = |logs: &[f64]| {
                let weights = &weights_of(logs, ruler);
                let pass = Pass { references: &references, ruler, weights, target };
                let loss = |picks: &mut Vec<Lanes<f32>>, &(row, weight): &(usize, f32)| {
                    f64::from(
                        weight
                            * vectorised!(pass.loss(
                                groups[row],
                                cloud.point(row),
                                solution(row),
                                picks
                            )),
                    )
                };
                judges.par_iter().with_min_len(ANCHORS).map_init(Vec::new, loss).collect()
            };
            match step {
                LEAP_STEP => leap(&mut logs, ruler.numbers, losses),
                _ => thin(&mut logs, losses),
            }
        }
        let weights = weights_of(&logs, ruler);
        let pass = Pass { references: &references, ruler, weights: &weights, target };
        let anchors: Vec<_> = (0..ANCHORS).map(|_| lottery.draw(&mut random)).collect();
        let slopes = |picks: &mut Vec<Lanes<f32>>, &(row, weight): &(usize, f32)| {
            let (error, mut slopes) =
                vectorised!(pass.slopes(groups[row], cloud.point(row), solution(row), picks));
            slopes.iter_mut().for_each(|slope| *slope *= weight);
            (weight * error * error, slopes)
        };
        let anchors =
            anchors.par_iter().with_min_len((1 << 19) / (cases.min(REFERENCES) * width) + 1);
        let (squares, slopes): (Vec<f32>, Vec<Vec<f32>>) =
            anchors.map_init(Vec::new, slopes).unzip();
        let squares = squares.into_iter().map(f64::from).sum::<f64>();
        mean_square += ERROR_GAIN * (squares / ANCHORS as f64 - mean_square);
        // The loss of a regression is half the log of its mean squared error. Like that of a
        // classification it is then a likelihood, and stands up to the shrinkage when errors are small.
        let gain = if target == Kind::Number { 1.0 / (mean_square + ERROR_FLOOR) } else { 1.0 };
        let gradient = pass.gradient(&logs, &slopes, gain, cases);
        adam.step(&mut logs, &gradient, FIRST_RATE * (1.0 - step as f64 / STEPS as f64));
    }
    Ok(logs.into_iter().map(exp).collect())
}

fn weights_of(logs: &[f64], ruler: &Ruler) -> Vec<f32> {
    logs.iter()
        .enumerate()
        .map(|(axis, &log)| (ruler.reported_weight(axis) * exp(log)) as f32)
        .collect()
}
