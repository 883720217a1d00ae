//! Tuning a regression, by squared error.

use core_data::scaling::Summary;
use core_data::{Error, Progress};

use super::{Neighbourhood, Tuning};
use crate::reuse::{Adjustment, Means};

/// The trust and the strength are tried in so many steps from 0 to 1.
const STEPS: u8 = 20;
/// The cases always have a say, so that those retained later count.
const LEAST_TRUST: f64 = 0.25;
/// Few trials stay near this trust and strength. The pull is worth about this many trials.
const USUAL: [f64; 2] = [0.7, 0.6];
const PULL: f64 = 2.0;

/// Also gives the adjustment if the trials have estimates. Answers will stay within `range`.
pub(crate) fn tune_numbers(
    mut tuning: Tuning<'_>,
    range: [f64; 2],
    progress: Progress<'_>,
) -> Result<(Neighbourhood, Option<Adjustment>), Error> {
    let solutions: Vec<f64> = tuning.trials.iter().map(|trial| trial.solution).collect();
    let unit = Summary::of(&solutions).standard_scale().spread;
    let is_revised = tuning.trials.iter().any(|trial| !trial.estimates.is_empty());
    let judge = |tuning: &mut Tuning<'_>, neighbourhood, _| {
        // Of three differences from the query's estimate: the truth, the cases' mean, and their estimate.
        let mut products = [[0.0; 3]; 3];
        tuning.poll(neighbourhood, |trial, ballots| {
            let means = Means::of(ballots);
            let (query, cases) = trial
                .estimates
                .first()
                .map_or((means.solution, means.solution), |&query| (query, means.estimate));
            let differences =
                [trial.solution, means.solution, cases].map(|value| value / unit - query / unit);
            for (products, first) in products.iter_mut().zip(differences) {
                products
                    .iter_mut()
                    .zip(differences)
                    .for_each(|(product, second)| *product += first * second);
            }
        });
        if is_revised {
            best_adjustment(&products, solutions.len(), range)
        } else {
            (products[0][0], None)
        }
    };
    tuning.climb(([1, 1], [0, 0]), judge, progress)
}

fn best_adjustment(
    products: &[[f64; 3]; 3],
    trials: usize,
    range: [f64; 2],
) -> (f64, Option<Adjustment>) {
    let shares = (0..=STEPS).rev().map(|step| f64::from(step) / f64::from(STEPS));
    let mut best = (f64::INFINITY, Some(Adjustment { trust: 1.0, strength: 0.0, range }));
    for trust in shares.clone().filter(|&trust| trust >= LEAST_TRUST) {
        for strength in shares.clone() {
            let factors = [1.0, -trust, trust * strength];
            let row = |at: usize| {
                (0..3).map(|other| factors[at] * factors[other] * products[at][other]).sum::<f64>()
            };
            let oddness = (trust - USUAL[0]) * (trust - USUAL[0])
                + (strength - USUAL[1]) * (strength - USUAL[1]);
            let loss =
                (0..3).map(row).sum::<f64>().max(0.0) * (1.0 + PULL * oddness / trials as f64);
            if loss < best.0 {
                best = (loss, Some(Adjustment { trust, strength, range }));
            }
        }
    }
    best
}
