//! Importance sampling, guided by the evidence.
//!
//! A missing number is drawn from the mixture of any family that it is in, its own or a child's,
//! given that family's known and already drawn cells. So particles start where the children need
//! them. They are weighted against the blend of these guides (Veach and Guibas, 1995).

use std::collections::BTreeMap;

use core_data::numeric::random::Random;
use core_data::numeric::{exp, ln};
use rand::RngExt;
use smallvec::SmallVec;

use super::chain::Chain;
use super::{Belief, Effort, Group, Tails, effective_size, normalise};
use crate::network::{Case, Conditional, Network, Node, Normal, draw};

/// The most by which single precision may move the heaviest particle's log-density.
const ROUNDING: f64 = 0.02;
/// Every guide counts as at least this sharp, as a share of the sharpest.
const LEAST_SHARPNESS: f64 = 0.15;

/// `None` if the effective sample stays too small, or the evidence is too far for single precision.
pub(super) fn solve(
    network: &Network,
    group: &Group,
    row: &[f64],
    effort: Effort,
    random: &mut Random,
) -> Option<Belief> {
    let mut proposal = Proposal::new(network, group, row);
    let (mut rows, mut log_weights) = (Vec::new(), Vec::new());
    let (mut heaviest, mut count) = ((f64::NEG_INFINITY, 0.0, 0), effort.particles);
    loop {
        while log_weights.len() < count {
            let start = rows.len();
            rows.extend(row);
            let (log_weight, log_density) = proposal.draw(&mut rows[start..], random);
            if log_weight > heaviest.0 {
                heaviest = (log_weight, log_density, start);
            }
            log_weights.push(log_weight);
        }
        let mut weights = log_weights.clone();
        let log_evidence = normalise(&mut weights) - ln(count as f64);
        let size = effective_size(&weights);
        // Precision beyond soundness is only worth a few more rounds.
        let is_last = count >= effort.most_particles;
        let wanted = if count < 4 * effort.particles { 2.5 } else { 1.0 } * effort.sound_size;
        if size >= wanted {
            let (_, rough, start) = heaviest;
            let factors = proposal.factors.iter();
            let precise: f64 = factors.map(|factor| factor.node.log_density(&rows[start..])).sum();
            let effective_size = Some(size);
            let belief = Belief { log_evidence, effective_size, weights, rows, deviations: vec![] };
            return ((rough - precise).abs() < ROUNDING).then_some(belief);
        }
        if is_last || size.is_nan() {
            return None;
        }
        count += count / 2;
    }
}

struct Proposal<'a> {
    row: &'a [f64],
    /// The group's discrete nodes, with parents first.
    categories: Vec<&'a Node>,
    /// Its other nodes.
    factors: Vec<Factor<'a>>,
    /// Its missing numbers, in the order of drawing.
    steps: Vec<Step>,
    outcomes: Vec<Normal>,
}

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
    /// For each case that a particle has met: the family's joint mixture, and that of the parents
    /// alone unless it is a stage of the first.
    cases: Vec<(Chain, Option<Chain>)>,
    /// Each case's place in `cases`, by its address.
    places: BTreeMap<*const Conditional, usize>,
    current: usize,
}

impl<'a> Proposal<'a> {
    fn new(network: &'a Network, group: &Group, row: &'a [f64]) -> Self {
        let nodes = group.nodes.iter().map(|&node| &network.nodes()[node]);
        let (categories, numbers): (Vec<&Node>, Vec<&Node>) =
            nodes.partition(|node| node.is_discrete());
        let order = group.missing().filter(|&node| !network.nodes()[node].is_discrete());
        let factor = |node: &'a Node| Factor {
            node,
            unknowns: order.clone().filter(|&at| node.family.members().any(|m| m == at)).collect(),
            values: Vec::new(),
            cases: Vec::new(),
            places: BTreeMap::new(),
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
        Self { row, categories, steps: steps.collect(), factors, outcomes: Vec::new() }
    }

    /// Completes `row`. Returns its log-weight, and the sum of the factors' log-densities.
    fn draw(&mut self, row: &mut [f64], random: &mut Random) -> (f64, f64) {
        let mut log_weight = 0.0;
        for node in &self.categories {
            if row[node.family.child].is_nan() {
                node.outcomes(row, &mut self.outcomes);
                row[node.family.child] = draw(&self.outcomes, random);
            } else {
                log_weight += node.log_density(row);
            }
        }
        self.factors.iter_mut().for_each(|factor| factor.restart(self.row, row));
        for step in &self.steps {
            let (value, log_density) = step.draw(&mut self.factors, random);
            row[step.column] = value;
            log_weight -= log_density;
        }
        let log_density: f64 = self.factors.iter().map(Factor::log_density).sum();
        (log_weight + log_density, log_density)
    }
}

impl Step {
    /// A value, and the log-density with which it was proposed.
    fn draw(&self, factors: &mut [Factor<'_>], random: &mut Random) -> (f64, f64) {
        // The product of the guides lies mostly where the sharpest does.
        let sharpness = |&at: &usize| factors[at].joint().sharpness(factors[at].values.len());
        let mut shares: SmallVec<[f64; 16]> = self.guides.iter().map(sharpness).collect();
        let sharpest = shares.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        shares.iter_mut().for_each(|share| *share = (*share / sharpest).max(LEAST_SHARPNESS));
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
        (value.into(), self.tails.log_blend(value.into(), density))
    }
}

impl Factor<'_> {
    fn joint(&self) -> &Chain {
        &self.cases[self.current].0
    }

    /// Begins a particle, whose categories have been drawn.
    fn restart(&mut self, given: &[f64], particle: &[f64]) {
        self.values.clear();
        let Case::Numeric(conditional) = self.node.case(particle) else { return };
        self.current = *self.places.entry(conditional).or_insert_with(|| {
            let columns = self.node.family.coordinates();
            let slot = |column: &usize| self.unknowns.iter().position(|at| at == column);
            let cells: Vec<_> = columns.iter().map(|at| slot(at).ok_or(given[*at])).collect();
            let chain = |cells| Chain::new(conditional.quadratics(cells));
            let (child, parents) = (cells[cells.len() - 1], &cells[..cells.len() - 1]);
            self.cases.push((chain(&cells), child.is_err().then(|| chain(parents))));
            self.cases.len() - 1
        });
    }

    /// Sets the next unknown, and returns its log-density under the joint mixture.
    fn set(&mut self, value: f32) -> f64 {
        self.values.push(value);
        let (joint, parents) = &mut self.cases[self.current];
        if let Some(parents) = parents {
            parents.set(&self.values);
        }
        joint.set(&self.values)
    }

    /// The node's log-density, once every unknown is set.
    fn log_density(&self) -> f64 {
        let ((joint, parents), count) = (&self.cases[self.current], self.values.len());
        let of_parents = match parents {
            Some(parents) => parents.log_density(count),
            None => joint.log_density(count - 1),
        };
        joint.log_density(count) - of_parents
    }
}
