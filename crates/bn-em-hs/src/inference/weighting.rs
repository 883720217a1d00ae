//! Importance sampling. The evidence's density is about the mean weight of the particles.

use core_data::internal::numeric::ln;
use core_data::internal::numeric::random::Random;

use super::proposal::{Particle, Proposal};
use super::{Belief, Effort, Problem, effective_size, normalise};

/// For its first rounds, sampling aims at this many times the sound size. Precision beyond
/// soundness is not worth more rounds than those.
const AMPLE: f64 = 2.5;
const MIN_PARTICLES: usize = 32;

/// `None` if the effective sample stays too small, or the evidence is too far for single precision.
pub(super) fn solve(problem: Problem<'_>, effort: Effort, random: &mut Random) -> Option<Belief> {
    let (mut proposal, row) = (Proposal::new(problem), problem.row);
    let most = effort.max_particles.min(effort.max_work / proposal.work());
    let (mut rows, mut log_weights) = (Vec::new(), Vec::new());
    let mut heaviest = Particle { log_weight: f64::NEG_INFINITY, log_factors: 0.0 };
    let mut heaviest_start = 0;
    let mut count = effort.particles.min(most.max(MIN_PARTICLES));
    loop {
        while log_weights.len() < count {
            let start = rows.len();
            rows.extend(row);
            let particle = proposal.draw(&mut rows[start..], random);
            if particle.log_weight > heaviest.log_weight {
                (heaviest, heaviest_start) = (particle, start);
            }
            log_weights.push(particle.log_weight);
        }
        let mut weights = log_weights.clone();
        let log_evidence = normalise(&mut weights) - ln(count as f64);
        let size = effective_size(&weights);
        let wanted = match count {
            _ if count >= most => effort.least_size,
            _ if count < 4 * effort.particles => AMPLE * effort.sound_size,
            _ => effort.sound_size,
        };
        if size >= wanted {
            let is_precise = proposal.is_precise(&rows[heaviest_start..], heaviest.log_factors);
            let effective_size = Some(size);
            let belief = Belief { log_evidence, effective_size, weights, rows, deviations: vec![] };
            return is_precise.then_some(belief);
        }
        if count >= most || size.is_nan() {
            return None;
        }
        count = most.min(count + count / 2);
    }
}

/// Adds so many completed rows to `rows`, and returns the logs of their weights.
pub(super) fn particles(
    problem: Problem<'_>,
    count: usize,
    rows: &mut Vec<f64>,
    random: &mut Random,
) -> Vec<f64> {
    let (mut proposal, start) = (Proposal::new(problem), rows.len());
    rows.extend(problem.row.repeat(count));
    rows[start..]
        .chunks_mut(problem.row.len())
        .map(|row| proposal.draw(row, random).log_weight)
        .collect()
}
