//! Tempered sequential Monte Carlo (Del Moral, Doucet and Jasra, 2006), in double precision, for
//! evidence that importance sampling cannot reach.
//!
//! Resampling makes any population look evenly weighted, so tempering runs on independent islands,
//! and its effective sample size comes from how well they agree.

use core_data::internal::numeric::random::Random;
use core_data::internal::numeric::{exp, ln};
use rand::RngExt;

use super::{
    Belief, Effort, Group, Problem, SOUND_SIZE, Tails, effective_size, normalise, resample,
};
use crate::network::{LANES, Node, Normal, draw};

const ISLANDS: usize = 8;
const SMALLEST_ISLAND: usize = 48;
/// Each stage moves the particles by about one standard deviation.
const MAX_STAGES: usize = 200;
/// Tempering is tried with this much more work in turn.
const EFFORTS: [usize; 3] = [1, 2, 4];

/// Evidence further out than this, in deviations, is not tried.
const MAX_REACH: f64 = 100.0;

pub(super) fn solve(problem: Problem<'_>, effort: Effort, random: &mut Random) -> Option<Belief> {
    let Problem { network, group, row, .. } = problem;
    let is_far =
        |&node: &usize| !network.nodes()[node].is_discrete() && row[node].abs() > MAX_REACH;
    if effort.tempering_work == 0 || group.evidence.iter().any(is_far) {
        return None;
    }
    let nodes = |indices: &[usize]| indices.iter().map(|&node| &network.nodes()[node]).collect();
    let (causes, evidence) = (nodes(&group.causes), nodes(&group.evidence));
    let mut sampler = Sampler {
        group,
        causes,
        evidence,
        row,
        random,
        outcomes: Vec::new(),
        work_left: effort.tempering_work,
    };
    let mut belief = sampler.temper_until_sound(effort.particles)?;
    for &effect in &group.effects {
        sampler.draw_into(&network.nodes()[effect], &mut belief.rows);
    }
    let tilted = belief.weights.iter_mut().zip(belief.rows.chunks(row.len()));
    tilted.for_each(|(weight, row)| *weight = ln(*weight * problem.tilt(row)));
    let before = belief.effective_size?;
    belief.log_evidence += normalise(&mut belief.weights);
    belief.effective_size =
        Some(effective_size(&belief.weights)).filter(|&size| size >= SOUND_SIZE);
    belief.effective_size = Some(belief.effective_size?.min(before));
    Some(belief)
}

struct Sampler<'a> {
    group: &'a Group,
    causes: Vec<&'a Node>,
    evidence: Vec<&'a Node>,
    row: &'a [f64],
    random: &'a mut Random,
    outcomes: Vec<Normal>,
    work_left: usize,
}

/// A completed row, with the log-density of each cause and then of each piece of evidence.
#[derive(Clone)]
struct Particle {
    row: Vec<f64>,
    terms: Vec<f64>,
}

impl Sampler<'_> {
    /// The log-density with which a cause's cell is proposed, from that under the network.
    fn log_proposal(&self, cause: &Node, row: &[f64], log_density: f64) -> f64 {
        if cause.is_discrete() {
            return log_density;
        }
        Tails::of(self.group, cause).log_blend(row[cause.family.child], exp(log_density))
    }

    /// The log of a particle's weight against the proposal.
    fn log_weight(&self, particle: &Particle) -> f64 {
        let proposed = self.causes.iter().zip(&particle.terms);
        let proposed: f64 =
            proposed.map(|(cause, &term)| self.log_proposal(cause, &particle.row, term)).sum();
        particle.terms.iter().sum::<f64>() - proposed
    }

    /// Draws from `self.outcomes`, which are those of `node`, or from the tails.
    fn propose(&mut self, node: &Node) -> f64 {
        let tails = Tails::of(self.group, node);
        tails.draw(self.random).unwrap_or_else(|| draw(&self.outcomes, self.random))
    }

    fn draw_into(&mut self, node: &Node, rows: &mut [f64]) {
        let varies = node.family.parents().any(|parent| self.row[parent].is_nan());
        for (index, row) in rows.chunks_mut(self.row.len()).enumerate() {
            if varies || index == 0 {
                node.outcomes(row, &mut self.outcomes);
            }
            row[node.family.child] = self.propose(node);
        }
    }

    fn draw_causes(&mut self, count: usize) -> Vec<f64> {
        let mut rows = self.row.repeat(count);
        self.causes.clone().into_iter().for_each(|cause| self.draw_into(cause, &mut rows));
        rows
    }

    fn temper_until_sound(&mut self, particles: usize) -> Option<Belief> {
        if self.causes.is_empty() {
            return Some(Belief {
                log_evidence: 0.0,
                effective_size: Some(particles as f64),
                weights: vec![1.0 / particles as f64; particles],
                rows: self.row.repeat(particles),
                deviations: vec![],
            });
        }
        // One careful query can afford to mix its particles better than a row of a batch can.
        let sweeps = 1 + particles / 4000;
        for effort in EFFORTS {
            let size = (particles / (2 * ISLANDS)).max(SMALLEST_ISLAND) * effort;
            let islands = (0..ISLANDS).map(|_| self.temper(size, sweeps * effort));
            let (mut shares, islands): (Vec<f64>, Vec<Vec<f64>>) =
                islands.collect::<Option<_>>()?;
            let log_evidence = normalise(&mut shares) - ln(ISLANDS as f64);
            let weights = shares.iter().flat_map(|share| vec![share / size as f64; size]).collect();
            let rows = islands.concat();
            let mut belief =
                Belief { log_evidence, effective_size: None, weights, rows, deviations: vec![] };
            let agreements = self.causes.iter().map(|cause| agreement(&belief, cause.family.child));
            let agreed = agreements.fold(effective_size(&belief.weights), f64::min);
            // An island that outweighs the rest would only agree with itself.
            if agreed >= SOUND_SIZE && effective_size(&shares) >= ISLANDS as f64 / 2.0 {
                belief.effective_size = Some(agreed);
                return Some(belief);
            }
        }
        None
    }

    /// Raises the weights' power from zero to one. Returns the evidence's log-density and the rows.
    fn temper(&mut self, size: usize, sweeps: usize) -> Option<(f64, Vec<f64>)> {
        let rows = self.draw_causes(size);
        let particle = |row: &[f64]| {
            let terms = self.causes.iter().chain(&self.evidence).map(|node| node.log_density(row));
            Particle { row: row.to_vec(), terms: terms.collect() }
        };
        let mut particles: Vec<Particle> = rows.chunks(self.row.len()).map(particle).collect();
        let (mut power_left, mut log_evidence) = (1.0, 0.0);
        let blocks =
            self.causes.iter().chain(&self.evidence).map(|node| 2 + node.choices() / LANES);
        let work = size * sweeps * 16 * blocks.sum::<usize>();
        for _ in 0..MAX_STAGES {
            self.work_left = self.work_left.checked_sub(work)?;
            let log_weights: Vec<f64> = particles.iter().map(|one| self.log_weight(one)).collect();
            let (step, log_total, weights) = next_step(&log_weights, power_left);
            log_evidence += log_total - ln(size as f64);
            power_left -= step;
            let picks = resample(&weights, size, self.random).into_iter();
            let donors: Vec<Particle> = picks.map(|pick| particles[pick].clone()).collect();
            particles.clone_from(&donors);
            let mut trial = donors[0].clone();
            for particle in &mut particles {
                (0..sweeps)
                    .for_each(|_| self.sweep(particle, &mut trial, &donors, 1.0 - power_left));
            }
            if power_left <= 0.0 {
                return Some((
                    log_evidence,
                    particles.into_iter().flat_map(|one| one.row).collect(),
                ));
            }
        }
        None
    }

    /// Metropolis moves of each cause and then of all at once. Steps are differences between
    /// other particles (ter Braak, 2006), so they take the scale and direction of the target.
    fn sweep(
        &mut self,
        particle: &mut Particle,
        trial: &mut Particle,
        donors: &[Particle],
        power: f64,
    ) {
        let count = self.causes.len();
        let singly = (0..count).map(|cause| cause..cause + 1);
        for moved in singly.chain([0..count, 0..count]) {
            trial.row.copy_from_slice(&particle.row);
            trial.terms.copy_from_slice(&particle.terms);
            let first = self.causes[moved.start];
            let redrawn = moved.len() == 1 && (first.is_discrete() || self.random.random_bool(0.2));
            if redrawn {
                first.outcomes(&trial.row, &mut self.outcomes);
                trial.row[first.family.child] = self.propose(first);
            } else {
                let [from, to] =
                    [(); 2].map(|()| &donors[self.random.random_range(0..donors.len())].row);
                // A whole difference jumps between modes; a part of one explores a mode.
                let part = 2.0 * self.random.random::<f64>() / (moved.len() as f64).sqrt();
                let reach = if self.random.random_bool(0.2) { 1.0 } else { part };
                for node in self.causes[moved.clone()].iter().filter(|node| !node.is_discrete()) {
                    let cell = node.family.child;
                    trial.row[cell] += reach * (to[cell] - from[cell]);
                }
            }
            let mut log_ratio = 0.0;
            for (index, node) in self.causes.iter().chain(&self.evidence).enumerate() {
                if node.family.members().any(|cell| trial.row[cell] != particle.row[cell]) {
                    trial.terms[index] = node.log_density(&trial.row);
                    log_ratio += power * (trial.terms[index] - particle.terms[index]);
                    if index < count {
                        // For a redrawn cause, the chance of proposing it cancels one power.
                        let is_own = redrawn && index == moved.start;
                        let proposed =
                            |one: &Particle| self.log_proposal(node, &one.row, one.terms[index]);
                        log_ratio += (1.0 - power - f64::from(is_own))
                            * (proposed(trial) - proposed(particle));
                    }
                }
            }
            if ln(1.0 - self.random.random::<f64>()) < log_ratio {
                std::mem::swap(particle, trial);
            }
        }
    }
}

/// How many independent draws would give `node`'s mean as steadily as the islands do.
fn agreement(belief: &Belief, node: usize) -> f64 {
    let mean = belief.mean(node);
    let mut errors = [0.0; ISLANDS];
    let mut variance = 0.0;
    for (index, outcome) in belief.marginal(node).enumerate() {
        errors[index * ISLANDS / belief.weights.len()] += outcome.weight * (outcome.mean - mean);
        variance += outcome.weight * (outcome.mean - mean) * (outcome.mean - mean);
    }
    let squared_error = errors.iter().map(|error| error * error).sum::<f64>();
    // A category on which all particles agree leaves nothing but rounding to compare.
    if variance < 1e-20 {
        return f64::INFINITY;
    }
    variance / squared_error * (ISLANDS - 1) as f64 / ISLANDS as f64
}

/// The rise in power, at most `limit`, that keeps half of the particles effective, with the log of
/// the weights' sum and the normalised weights.
fn next_step(log_weights: &[f64], limit: f64) -> (f64, f64, Vec<f64>) {
    let mut step = limit;
    loop {
        let mut weights: Vec<f64> = log_weights.iter().map(|term| step * term).collect();
        let log_total = normalise(&mut weights);
        if effective_size(&weights) >= weights.len() as f64 / 2.0 || step < 1e-12 {
            return (step, log_total, weights);
        }
        step *= 0.7;
    }
}
