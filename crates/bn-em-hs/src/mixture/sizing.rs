//! How many components a sample deserves, and pools of mixtures.

use core_data::internal::numeric::ln;
use core_data::internal::numeric::random::{Random, sample, seeded, sub_seed};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::em::Fit;
use super::kernel::moments_per_component;
use super::{Component, Em, Mixture, Sample};
use crate::rows::Rows;

const SIZES: [usize; 11] = [2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64];
/// The sweep ends after this many sizes in a row fail to beat the best.
const PATIENCE: usize = 2;
/// Small mixtures often stall in a poor optimum, and are cheap, so the sweep always gets this far.
const ALWAYS_TRIED: usize = 8;
/// Looser than one mixture would need: averaging makes up for members that stop early.
const TOLERANCE: f64 = 2e-3;
/// A pool's members are spread between these multiples of the best single size.
const MULTIPLES: (f64, f64) = (1.25, 2.5);
/// Each mixture sees its own random choice of at most this many rows.
const MAX_ROWS: usize = 20_000;

/// A component of fewer rows would let a sample give them away.
const MIN_COMPONENT_ROWS: f64 = 2.5;
/// The broad member has this multiple of the rows' covariance, and counts as so many rows.
const BROAD_VARIANCE: f64 = 4.0;
const BROAD_ROWS: f64 = 2.0;

/// Mixtures that count equally, and perhaps one broad Gaussian, which takes over where they have no
/// rows. Averaging over seeds smooths away EM's local optima.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pool(pub Vec<Mixture>);

/// The most components that a sample can carry.
fn capacity(sample: &Sample) -> usize {
    sample.rows() / (2 * sample.dimensions() + 2)
}

/// The fit of the size that has the best Bayesian information criterion.
pub(super) fn best_fit<'a>(
    em: &Em<'a>,
    seed: u64,
    fit: fn(&Em<'a>, usize, &mut Random) -> Fit,
) -> Fit {
    let sample = em.sample();
    let cost = 0.5 * ln(sample.rows() as f64) * moments_per_component(sample.dimensions()) as f64;
    let score = |fit: &Fit| fit.log_likelihood - cost * fit.mixture.components.len() as f64;
    let mut random = seeded(seed);
    let (mut best, mut failures) = (em.fit(1, &mut random), 0);
    for size in SIZES.into_iter().filter(|&size| size <= capacity(sample)) {
        let fit = fit(em, size, &mut random);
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

/// One wide Gaussian over these rows.
pub(crate) fn broad_component(data: &Rows, columns: &[usize], rows: &[usize]) -> Component {
    let sample = subsample(data, columns, rows, 0);
    let mut component = Em::new(&sample).fit(1, &mut seeded(0)).mixture.components.remove(0);
    component.covariance.iter_mut().for_each(|cell| *cell *= BROAD_VARIANCE);
    component
}

/// How a pool is made.
#[derive(Clone, Copy)]
pub(crate) struct Sizing {
    /// With several, each is larger than the best single mixture.
    pub members: usize,
    /// That mixture's components, if they are known.
    pub best: Option<usize>,
}

/// Also gives the size of the best single mixture.
pub(crate) fn fit_pool(
    data: &Rows,
    columns: &[usize],
    rows: &[usize],
    sizing: Sizing,
    seed: u64,
) -> (Pool, usize) {
    let sample = subsample(data, columns, rows, seed);
    let mut em = Em::new(&sample);
    em.tolerance = TOLERANCE;
    let members = sizing.members;
    let size = match sizing.best.map(|size| size.min(capacity(&sample)).max(1)) {
        Some(size) if size > 1 && members > 1 => size,
        known => {
            let best = match known {
                Some(size) => em.fit(size, &mut seeded(seed)).mixture,
                None => best_fit(&em, seed, Em::fit).mixture,
            };
            let size = best.components.len();
            if size == 1 || members == 1 {
                return (Pool(vec![without_lone_rows(best, sample.rows())]), size);
            }
            size
        }
    };
    let member = |member: usize| {
        let seed = sub_seed(seed, member as u64);
        let (least, most) = MULTIPLES;
        let multiple = least + (most - least) * member as f64 / (members - 1) as f64;
        let size = capacity(&sample).clamp(size, (multiple * size as f64).round() as usize);
        let own = (rows.len() > MAX_ROWS).then(|| subsample(data, columns, rows, seed));
        let mut em = own.as_ref().map_or_else(|| em.clone(), Em::new);
        em.tolerance = TOLERANCE;
        without_lone_rows(em.fit(size, &mut seeded(seed)).mixture, sample.rows())
    };
    (Pool((0..members).into_par_iter().with_max_len(1).map(member).collect()), size)
}

fn without_lone_rows(mut mixture: Mixture, rows: usize) -> Mixture {
    let heaviest = mixture.components.iter().map(|one| one.weight).fold(0.0, f64::max);
    mixture.components.retain(|one| one.weight >= heaviest.min(MIN_COMPONENT_ROWS / rows as f64));
    let total: f64 = mixture.components.iter().map(|one| one.weight).sum();
    mixture.components.iter_mut().for_each(|one| one.weight /= total);
    mixture
}

impl Pool {
    /// With a broad member, beside so many rows.
    pub(crate) fn with_broad(mut self, broad: &Component, rows: usize) -> Self {
        let weight = BROAD_ROWS / (rows as f64 + BROAD_ROWS);
        self.0.retain(|member| !member.is_broad);
        self.0.push(Mixture {
            components: vec![Component { weight, ..broad.clone() }],
            is_broad: true,
        });
        self
    }

    /// Without the broad one.
    pub(crate) fn members(&self) -> usize {
        self.0.iter().filter(|member| !member.is_broad).count().max(1)
    }

    /// Every component, with its weight among all.
    pub(crate) fn components(&self) -> impl Iterator<Item = (f64, &Component)> {
        let members = self.members() as f64;
        self.0.iter().flat_map(move |member| {
            let weight = move |share: f64| {
                if member.is_broad { members * share / (1.0 - share).max(1e-9) } else { share }
            };
            member.components.iter().map(move |component| (weight(component.weight), component))
        })
    }

    /// Applies `revise` to each member but the broad one, with EM on these rows.
    pub(crate) fn revised(
        &self,
        data: &Rows,
        columns: &[usize],
        rows: &[usize],
        revise: impl Fn(&Em<'_>, &Mixture) -> Mixture + Sync,
    ) -> Self {
        let members = self.0.par_iter().enumerate().map(|(index, member)| {
            if member.is_broad {
                return member.clone();
            }
            revise(&Em::new(&subsample(data, columns, rows, index as u64)), member)
        });
        Self(members.collect())
    }

    pub(crate) fn is_valid(&self, dimensions: usize) -> bool {
        !self.0.is_empty() && self.0.iter().all(|member| member.is_valid(dimensions))
    }
}
