//! Drawing a group's missing cells, guided by the evidence.
//!
//! A missing number is drawn from the mixture of any family that it is in, its own or a child's,
//! given that family's known and already drawn cells. So particles start where the children need
//! them. They are weighted against the blend of these guides (Veach and Guibas, 1995).
//!
//! ```text
//! q(value) = Σ share(guide) · p_guide(value | its family's known and drawn cells)
//! weight   = Π p(node | its parents) / Π q(drawn value)
//! ```
//!
//! `Tails` blends a little of a broad distribution into `q`. A missing category is drawn from its
//! own node, so it cancels from the weight.

use std::collections::BTreeMap;

use core_data::internal::numeric::random::Random;
use core_data::internal::numeric::{exp, ln};
use rand::RngExt;
use smallvec::SmallVec;

use super::chain::Chain;
use super::{Problem, Tails};
use crate::network::{CaseId, Conditional, Coordinate, LANES, Node, Normal, draw};

/// The most by which single precision may move the heaviest particle's log-density.
const MAX_ROUNDING: f64 = 0.02;
/// Every guide counts as at least this sharp, as a share of the sharpest.
const MIN_SHARPNESS: f64 = 0.15;
/// The work of one step for a node, beside that of its components.
const OVERHEAD: usize = 6;

/// How one completion of the row scores.
#[derive(Clone, Copy)]
pub(super) struct Particle {
    pub(super) log_weight: f64,
    /// The sum of the factors' log-densities, worked out in single precision.
    pub(super) log_factors: f64,
}

/// A missing number as it was drawn.
struct Drawn {
    value: f64,
    /// ln q(value)
    log_proposal: f64,
}

/// Draws a group's missing cells.
pub(super) struct Proposal<'a> {
    problem: Problem<'a>,
    /// The group's discrete nodes, with parents first.
    categories: Vec<&'a Node>,
    /// Its other nodes.
    factors: Vec<Factor<'a>>,
    /// Its missing numbers, in the order of drawing.
    steps: Vec<Step>,
    outcomes: Vec<Normal>,
}

/// The drawing of one missing number.
struct Step {
    column: usize,
    tails: Tails,
    /// The factors that it may be drawn from.
    guides: Vec<usize>,
    /// The other factors that it is in.
    followers: Vec<usize>,
}

/// A number's node, as a function of its family's missing numbers.
struct Factor<'a> {
    node: &'a Node,
    /// In the order of drawing.
    unknowns: Vec<usize>,
    /// Those drawn so far for this particle.
    values: Vec<f32>,
    /// One for each case of the node that a particle has met.
    mixtures: Vec<FamilyMixture>,
    /// Each of those cases' position in `mixtures`.
    positions: BTreeMap<CaseId, usize>,
    /// The position of this particle's case.
    current: usize,
}

/// One case of a node, as p(node | parents) = p(node, parents) / p(parents).
struct FamilyMixture {
    joint: Chain,
    /// `None` if the node is unknown: it is drawn last, so p(parents) is a stage of `joint`.
    parents: Option<Chain>,
}

impl FamilyMixture {
    /// `coordinates` are the parents, and then the node.
    fn new(conditional: &Conditional, coordinates: &[Coordinate]) -> Self {
        let chain = |coordinates| Chain::new(conditional.quadratics(coordinates));
        let parents = match coordinates {
            [parents @ .., Coordinate::Known(_)] => Some(chain(parents)),
            _ => None,
        };
        Self { joint: chain(coordinates), parents }
    }
}

impl<'a> Proposal<'a> {
    pub(super) fn new(problem: Problem<'a>) -> Self {
        let Problem { network, group, .. } = problem;
        let nodes = group.nodes.iter().map(|&node| &network.nodes()[node]);
        let (categories, numbers): (Vec<&Node>, Vec<&Node>) =
            nodes.partition(|node| node.is_discrete());
        let order = group.missing().filter(|&node| !network.nodes()[node].is_discrete());
        let factor = |node: &'a Node| Factor {
            node,
            unknowns: order.clone().filter(|&at| node.family.members().any(|m| m == at)).collect(),
            values: Vec::new(),
            mixtures: Vec::new(),
            positions: BTreeMap::new(),
            current: 0,
        };
        let factors: Vec<Factor<'a>> = numbers.into_iter().map(factor).collect();
        let steps = order.map(|column| {
            let holders = (0..factors.len()).filter(|&at| factors[at].unknowns.contains(&column));
            let (guides, followers) = holders.partition(|&at| {
                let child = factors[at].node.family.child;
                child == column || !group.effects.contains(&child)
            });
            let tails = Tails::of(group, &network.nodes()[column]);
            Step { column, tails, guides, followers }
        });
        Self { problem, categories, steps: steps.collect(), factors, outcomes: Vec::new() }
    }

    /// Of one particle.
    pub(super) fn work(&self) -> usize {
        let of_factor = |factor: &Factor<'_>| {
            (2 * factor.unknowns.len()).max(1) * (OVERHEAD + factor.node.choices().div_ceil(LANES))
        };
        1 + OVERHEAD * self.categories.len() + self.factors.iter().map(of_factor).sum::<usize>()
    }

    /// Completes `row`.
    pub(super) fn draw(&mut self, row: &mut [f64], random: &mut Random) -> Particle {
        let mut log_weight = 0.0;
        for node in &self.categories {
            if row[node.family.child].is_nan() {
                node.outcomes(row, &mut self.outcomes);
                row[node.family.child] = draw(&self.outcomes, random);
            } else {
                log_weight += node.log_density(row);
            }
        }
        self.factors.iter_mut().for_each(|factor| factor.restart(self.problem.row, row));
        for step in &self.steps {
            let Drawn { value, log_proposal } = step.draw(&mut self.factors, random);
            row[step.column] = value;
            log_weight -= log_proposal;
        }
        if !self.problem.tilts.is_empty() {
            log_weight += ln(self.problem.tilt(row));
        }
        let log_factors: f64 = self.factors.iter().map(Factor::log_density).sum();
        Particle { log_weight: log_weight + log_factors, log_factors }
    }

    /// The [`Particle::log_factors`] of another value of a group's only missing cell, after a draw.
    pub(super) fn log_factors_at(&mut self, value: f32) -> f64 {
        let log_density = |factor: &mut Factor<'_>| {
            factor.values.clear();
            factor.set(value);
            factor.log_density()
        };
        self.factors.iter_mut().map(log_density).sum()
    }

    /// Whether single precision has got a completed row's [`Particle::log_factors`] right.
    pub(super) fn is_precise(&self, row: &[f64], log_factors: f64) -> bool {
        let precise: f64 = self.factors.iter().map(|factor| factor.node.log_density(row)).sum();
        (log_factors - precise).abs() < MAX_ROUNDING
    }
}

impl Step {
    /// Draws the number, and sets it in every factor that it is in.
    fn draw(&self, factors: &mut [Factor<'_>], random: &mut Random) -> Drawn {
        // The product of the guides lies mostly where the sharpest does.
        let sharpness = |&at: &usize| factors[at].joint().sharpness(factors[at].values.len());
        let mut shares: SmallVec<[f64; 16]> = self.guides.iter().map(sharpness).collect();
        let sharpest = shares.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        shares.iter_mut().for_each(|share| *share = (*share / sharpest).max(MIN_SHARPNESS));
        let total: f64 = shares.iter().sum();

        let value = self.tails.draw(random).map(|value| value as f32).unwrap_or_else(|| {
            let mut left = total * random.random::<f64>();
            let chosen = shares.iter().position(|share| {
                left -= share;
                left < 0.0
            });
            let guide = &factors[self.guides[chosen.unwrap_or(0)]];
            guide.joint().draw(&guide.values, random)
        });
        let mut density = 0.0;
        for (&guide, share) in self.guides.iter().zip(shares) {
            density += share / total * exp(factors[guide].set(value));
        }
        for &follower in &self.followers {
            factors[follower].set(value);
        }
        let value = f64::from(value);
        Drawn { value, log_proposal: self.tails.log_blend(value, density) }
    }
}

impl Factor<'_> {
    fn joint(&self) -> &Chain {
        &self.mixtures[self.current].joint
    }

    /// Begins a particle, whose categories have been drawn.
    fn restart(&mut self, given: &[f64], particle: &[f64]) {
        self.values.clear();
        let Some((case, conditional)) = self.node.numeric_case(particle) else { return };
        self.current = *self.positions.entry(case).or_insert_with(|| {
            let coordinate = |column: usize| {
                let unknown = self.unknowns.iter().position(|&unknown| unknown == column);
                unknown.map_or(Coordinate::Known(given[column]), Coordinate::Unknown)
            };
            let coordinates: Vec<_> =
                self.node.family.coordinates().into_iter().map(coordinate).collect();
            self.mixtures.push(FamilyMixture::new(conditional, &coordinates));
            self.mixtures.len() - 1
        });
    }

    /// Sets the next unknown, and returns its log-density under the joint mixture.
    fn set(&mut self, value: f32) -> f64 {
        self.values.push(value);
        let FamilyMixture { joint, parents } = &mut self.mixtures[self.current];
        if let Some(parents) = parents {
            parents.set(&self.values);
        }
        joint.set(&self.values)
    }

    /// The node's log-density, once every unknown is set.
    fn log_density(&self) -> f64 {
        let FamilyMixture { joint, parents } = &self.mixtures[self.current];
        let count = self.values.len();
        let of_parents = match parents {
            Some(parents) => parents.log_density(count),
            None => joint.log_density(count - 1),
        };
        joint.log_density(count) - of_parents
    }
}
