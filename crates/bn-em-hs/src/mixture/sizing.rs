//! How many components a sample deserves, and pools of mixtures.

use core_data::internal::numeric::ln;
use core_data::internal::numeric::random::{sample, seeded, sub_seed};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::em::Fit;
use super::kernel::moments_per_component;
use super::{Em, Mixture, Sample};
use crate::rows::Rows;

const SIZES: [usize; 11] = [2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64];
/// The sweep ends after this many sizes in a row fail to beat the best.
const PATIENCE: usize = 2;
/// Small mixtures often stall in a poor optimum, and are cheap, so the sweep always gets this far.
const ALWAYS_TRIED: usize = 12;
/// A fit that stops on a plateau would end the sweep too soon.
const SWEEP_TOLERANCE: f64 = 5e-4;
/// Averaging makes up for members that stop early.
const MEMBER_TOLERANCE: f64 = 2e-3;
/// A pool's members are spread between these multiples of the best single size.
const MULTIPLES: (f64, f64) = (1.25, 2.5);
/// Each mixture sees its own random choice of at most this many rows.
const MAX_ROWS: usize = 20_000;

/// Mixtures that count equally. Averaging over seeds smooths away EM's local optima.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pool(pub Vec<Mixture>);

/// The most components that a sample can carry.
fn capacity(sample: &Sample) -> usize {
    sample.rows() / (2 * sample.dimensions() + 2)
}

/// The fit of the size that has the best Bayesian information criterion.
pub(super) fn best_fit(em: &Em<'_>, seed: u64) -> Fit {
    let sample = em.sample();
    let cost = 0.5 * ln(sample.rows() as f64) * moments_per_component(sample.dimensions()) as f64;
    let score = |fit: &Fit| fit.log_likelihood - cost * fit.mixture.components.len() as f64;
    let mut random = seeded(seed);
    let (mut best, mut failures) = (em.fit(1, &mut random), 0);
    for size in SIZES.into_iter().filter(|&size| size <= capacity(sample)) {
        let fit = em.fit(size, &mut random);
        if score(&fit) > score(&best) {
            (best, failures) = (fit, 0);
        } else {
            failures += 1;
            if failures >= PATIENCE && size >= ALWAYS_TRIED {
                break;
            }
        }
    }
    best
}

fn subsample(data: &Rows, columns: &[usize], rows: &[usize], seed: u64) -> Sample {
    let chosen = sample(rows.len(), MAX_ROWS, &mut seeded(seed));
    Sample::new(data, columns, &chosen.into_iter().map(|at| rows[at]).collect::<Vec<_>>())
}

/// The best single mixture or, for several `members`, a pool of larger ones.
pub(crate) fn fit_pool(
    data: &Rows,
    columns: &[usize],
    rows: &[usize],
    members: usize,
    seed: u64,
) -> Pool {
    let sample = subsample(data, columns, rows, seed);
    let mut em = Em::new(&sample);
    em.tolerance = SWEEP_TOLERANCE;
    let best = best_fit(&em, seed).mixture;
    let size = best.components.len();
    if size == 1 || members == 1 {
        return Pool(vec![best]);
    }
    let member = |member: usize| {
        let seed = sub_seed(seed, member as u64);
        let (least, most) = MULTIPLES;
        let multiple = least + (most - least) * member as f64 / (members - 1) as f64;
        let size = capacity(&sample).clamp(size, (multiple * size as f64).round() as usize);
        let own = (rows.len() > MAX_ROWS).then(|| subsample(data, columns, rows, seed));
        let mut em = own.as_ref().map_or_else(|| em.clone(), Em::new);
        em.tolerance = MEMBER_TOLERANCE;
        em.fit(size, &mut seeded(seed)).mixture
    };
    Pool((0..members).into_par_iter().with_max_len(1).map(member).collect())
}

impl Pool {
    /// Applies `revise` to each member, with EM on these rows.
    pub(crate) fn revised(
        &self,
        data: &Rows,
        columns: &[usize],
        rows: &[usize],
        revise: impl Fn(&Em<'_>, &Mixture) -> Mixture + Sync,
    ) -> Self {
        let members = self.0.par_iter().enumerate().map(|(index, member)| {
            revise(&Em::new(&subsample(data, columns, rows, index as u64)), member)
        });
        Self(members.collect())
    }

    pub(crate) fn is_valid(&self, dimensions: usize) -> bool {
        !self.0.is_empty() && self.0.iter().all(|member| member.is_valid(dimensions))
    }
}
