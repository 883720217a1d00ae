//! Evidence that numbers lie in ranges. Values are drawn inside the ranges, each draw is weighted as
//! ordinary evidence, and later rounds draw where the earlier found weight. So a range far in a tail
//! costs no more than one in the middle.

use core_data::internal::numeric::ln;
use core_data::internal::numeric::random::Random;
use rand::RngExt;

use super::{Belief, Problem, SOUND_SIZE, effective_size, normalise, weighting};

/// The draws in each round. Only the last is kept.
const ROUNDS: [usize; 3] = [200, 300, 2000];
const PARTICLES_PER_DRAW: usize = 6;

/// In the node's values.
#[derive(Clone, Copy, Debug)]
pub(super) struct Range {
    pub node: usize,
    pub low: f64,
    pub high: f64,
}

/// A Cauchy distribution, cut to a range.
struct Proposal {
    range: Range,
    centre: f64,
    scale: f64,
}

impl Proposal {
    /// A value, and the log of its density but for a constant.
    fn draw(&self, random: &mut Random) -> (f64, f64) {
        let Self { range, centre, scale } = *self;
        let [from, to] = [range.low, range.high].map(|end| libm::atan((end - centre) / scale));
        let reach = libm::tan(from + (to - from) * random.random::<f64>());
        ((centre + scale * reach).clamp(range.low, range.high), -ln(1.0 + reach * reach))
    }
}

/// The problem's row has any number at each range. `complete` are the nodes whose family is then known
/// and holds one of them. The belief's log-evidence means nothing.
pub(super) fn solve(
    problem: Problem<'_>,
    ranges: &[Range],
    complete: &[usize],
    random: &mut Random,
) -> Option<Belief> {
    let start =
        |&range: &Range| Proposal { range, centre: 0f64.clamp(range.low, range.high), scale: 1.0 };
    let (mut proposals, mut belief) = (Vec::from_iter(ranges.iter().map(start)), None);
    for draws in ROUNDS {
        let (mut row, mut rows, mut weights) = (problem.row.to_vec(), Vec::new(), Vec::new());
        for _ in 0..draws {
            let mut log_weight = 0.0;
            for proposal in &proposals {
                let (value, log_density) = proposal.draw(random);
                (row[proposal.range.node], log_weight) = (value, log_weight - log_density);
            }
            let nodes = complete.iter().map(|&node| &problem.network.nodes()[node]);
            log_weight += nodes.map(|node| node.log_density(&row)).sum::<f64>();
            let problem = Problem { row: &row, ..problem };
            let own = weighting::particles(problem, PARTICLES_PER_DRAW, &mut rows, random);
            weights.extend(own.into_iter().map(|own| (own + log_weight).max(f64::MIN)));
        }
        let log_evidence = normalise(&mut weights);
        let shares = weights.chunks(PARTICLES_PER_DRAW).map(|weights| weights.iter().sum());
        let effective_size = Some(effective_size(&Vec::from_iter(shares)));
        let found = Belief { log_evidence, effective_size, weights, rows, deviations: vec![] };
        for Proposal { range, centre, scale } in &mut proposals {
            *centre = found.mean(range.node);
            let parts = found.marginal(range.node);
            let variance: f64 =
                parts.map(|x| x.weight * (x.mean - *centre) * (x.mean - *centre)).sum();
            *scale = variance.sqrt().max(*scale / 10.0);
        }
        belief = Some(found);
    }
    belief.filter(|belief| belief.effective_size >= Some(SOUND_SIZE))
}
