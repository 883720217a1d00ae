//! How odd a row is, from 0 to 1: the share of the network's own rows that are less so.
//!
//! The log-density is a poor guide when odd rows were among the training rows, since a mixture gives
//! them a sharp component of their own. So a row is judged in two ways:
//!
//! - *as a whole*, by its total surprise in a blurred linear twin of the network, in which a small cluster
//!   apart from the rest stays unlikely;
//! - *by its worst cell*, in the network itself, which catches a cell that breaks a tight relation.
//!
//! Each is ranked among rows drawn from the network and given the same gaps.

use core_data::internal::numeric::random::seeded;
use rayon::prelude::*;

use crate::mixture::{Em, Mixture, Pool, Sample};
use crate::network::{Cases, Family, Mechanism, Network, Node};
use crate::rows::{self, Rows};

/// Added to each variance of the twin, in standardised units.
const BLUR: f64 = 0.5;
/// The worst cell's share of the chance of a false alarm.
const CELL_SHARE: f64 = 0.1;
/// Beyond all but so many of the drawn rows, a rank is extrapolated.
const TAIL_ROWS: usize = 20;

#[derive(Clone, Debug)]
pub(crate) struct Oddness {
    nodes: Vec<Yardstick>,
    /// Of the drawn rows, with no gaps.
    whole: [Ranking; 2],
}

/// One node of the twin, and the surprises of the drawn rows.
#[derive(Clone, Debug)]
struct Yardstick {
    /// The node given its parents, and alone.
    twins: [Node; 2],
    /// Under each of those.
    blurred: [Vec<f32>; 2],
    /// In the network, above their mean.
    sharp: Vec<f32>,
    mean_sharp: f64,
}

impl Oddness {
    pub(crate) fn new(network: &Network) -> Self {
        let (width, drawn) = (network.nodes().len(), network.drawn());
        let plain = |node: usize| {
            let values = drawn.iter().skip(node).step_by(width);
            values
                .map(|&value| unwarped(network, node, value, network.coding(node).decode(value)))
                .collect()
        };
        let data = Rows::of_columns((0..width).map(plain).collect(), vec![1e-4; width]);
        let nodes = (0..width).into_par_iter().map(|node| Yardstick::new(network, node, &data));
        let nodes: Vec<Yardstick> = nodes.collect();
        Self { whole: rankings(&nodes, |_| Some(true)), nodes }
    }

    /// Of a row's `cells`, given the same encoded, and the log-density of each whose family is known.
    pub(super) fn of(&self, network: &Network, cells: &[f64], row: &[f64], terms: &[f64]) -> f64 {
        let has_parents = |node: usize| {
            let mut parents = network.parent_lists()[node].iter();
            (!row[node].is_nan()).then(|| parents.all(|&parent| !row[parent].is_nan()))
        };
        let plain: Vec<f64> =
            (0..row.len()).map(|at| unwarped(network, at, row[at], cells[at])).collect();
        let (mut total, mut worst) = (0.0, f64::MIN);
        for (node, yardstick) in self.nodes.iter().enumerate() {
            let Some(has_parents) = has_parents(node) else { continue };
            total -= yardstick.twins[usize::from(!has_parents)].log_density(&plain);
            if has_parents {
                worst = worst.max(-terms[node] - yardstick.mean_sharp);
            }
        }
        let own = row.iter().any(|cell| cell.is_nan()).then(|| rankings(&self.nodes, has_parents));
        let [totals, worsts] = own.as_ref().unwrap_or(&self.whole);
        let chance = totals.share_above(total).min(worsts.share_above(worst) / CELL_SHARE);
        // The chance that either test comes out as badly, were they independent.
        let oddness = (1.0 - chance) * (1.0 - CELL_SHARE * chance);
        // Only very odd rows differ in more digits than a rank among the drawn rows has.
        if chance < 0.02 { oddness } else { (1e4 * oddness).round() / 1e4 }
    }
}

/// A cell as the twin reads it. The warp is left out, since it would pull far values in.
fn unwarped(network: &Network, node: usize, value: f64, cell: f64) -> f64 {
    if network.nodes()[node].is_discrete() {
        value
    } else {
        rows::standardise(network.coding(node).scale(), cell)
    }
}

/// Of the drawn rows' totals and worst cells. `has_parents` is `None` for a gap.
fn rankings(nodes: &[Yardstick], has_parents: impl Fn(usize) -> Option<bool>) -> [Ranking; 2] {
    let rows = nodes[0].sharp.len();
    let (mut totals, mut worsts) = (vec![0.0; rows], vec![f32::MIN; rows]);
    for (node, yardstick) in nodes.iter().enumerate() {
        let Some(has_parents) = has_parents(node) else { continue };
        let blurred = &yardstick.blurred[usize::from(!has_parents)];
        totals.iter_mut().zip(blurred).for_each(|(total, surprise)| *total += surprise);
        if has_parents {
            worsts
                .iter_mut()
                .zip(&yardstick.sharp)
                .for_each(|(worst, own)| *worst = worst.max(*own));
        }
    }
    [totals, worsts].map(Ranking)
}

impl Yardstick {
    fn new(network: &Network, index: usize, data: &Rows) -> Self {
        let node = &network.nodes()[index];
        let alone = Family { child: index, numeric: vec![], discrete: vec![] };
        let twins = if node.is_discrete() {
            let mut counts = vec![0.0; node.choices()];
            data.columns[index].iter().for_each(|&code| counts[code as usize] += 1.0);
            [node.clone(), Node::new(&alone, &Mechanism::Counts(Cases::only(counts)))]
        } else {
            let family = Family { discrete: vec![], ..node.family.clone() };
            let sample = Sample::new(data, &family.coordinates(), &Vec::from_iter(0..data.count()));
            let joint = Em::new(&sample).fit(1, &mut seeded(0)).mixture.blurred(BLUR);
            let own = family.numeric.iter().fold(joint.clone(), |mixture, _| mixture.without(0));
            let twin = |family, mixture: Mixture| {
                Node::new(family, &Mechanism::Mixtures(Cases::only(Pool(vec![mixture]))))
            };
            [twin(&family, joint), twin(&alone, own)]
        };
        let mut cells = vec![0.0; data.columns.len()];
        let blurred = twins.each_ref().map(|twin| {
            let surprise = |row: usize| {
                twin.family.members().for_each(|at| cells[at] = data.columns[at][row]);
                -twin.log_density(&cells) as f32
            };
            (0..data.count()).map(surprise).collect()
        });
        let sharp = network.drawn().chunks(cells.len()).map(|row| -node.log_density(row));
        let sharp: Vec<f64> = sharp.collect();
        let mean_sharp = sharp.iter().sum::<f64>() / sharp.len() as f64;
        let sharp = sharp.into_iter().map(|surprise| (surprise - mean_sharp) as f32).collect();
        Self { twins, blurred, sharp, mean_sharp }
    }
}

/// The drawn rows' scores.
#[derive(Clone, Debug)]
struct Ranking(Vec<f32>);

impl Ranking {
    /// The share that score as high, or higher. It falls for ever, so that very odd rows keep an order.
    fn share_above(&self, score: f64) -> f64 {
        // Equal rows must tie, though the drawn ones were summed in single precision.
        let least = (score - 1e-4 * (1.0 + score.abs())) as f32;
        let above = self.0.iter().filter(|&&drawn| drawn >= least).count();
        if above >= TAIL_ROWS {
            return above as f64 / self.0.len() as f64;
        }
        let mut scores = self.0.clone();
        let (tail, &mut start, _) = scores.select_nth_unstable_by(TAIL_ROWS, |a, b| b.total_cmp(a));
        let excess =
            tail.iter().map(|drawn| f64::from(drawn - start)).sum::<f64>() / TAIL_ROWS as f64;
        let reach = 1.0 + (score - f64::from(start)).max(0.0) / (3.0 * excess.max(0.1));
        TAIL_ROWS as f64 / self.0.len() as f64 / (reach * reach * reach * reach)
    }
}
