//! From a grown tree to a model's: pruned, with short thresholds and soft edges.

use core_data::internal::numeric::{argmax, median};
use core_data::text::short_between;

use super::data::Data;
use super::node::{GrowingNode, Split};
use super::plan::Plan;
use super::sampling::spaced;
use crate::place_tree::Mode;
use crate::place_tree::selection::{centre, dot};
use crate::place_tree::test::{ANY_VALUE, Test};
use crate::place_tree::tree::{Node, Tree};

/// What a split must earn beyond its cost, in nats, unless the tree would have too many leaves.
const MIN_PENALTY: f64 = 2.0;
/// What it must earn beyond that, if both its sides answer the same class.
const SAME_ANSWER_PENALTY: f64 = 2.0;
/// A soft edge's half-width, as a share of the rows' median distance from the threshold.
const SOFTNESS: f64 = 0.7;
const SOFTNESS_SAMPLE: usize = 512;
/// The rows' worth of variance that each sharper edge must explain in a number.
const SHARPENING_COST: f32 = 3.0;

/// Cost-complexity pruning (Breiman and others, 1984). Gives the leaves that stay below each node,
/// which is 1 where its subtree is worth nothing:
///
/// ```text
/// worth(node) = max(0, gain − cost − penalty + worth(first child) + worth(second child))
/// ```
fn leaves_at(grown: &[GrowingNode], penalty: f64) -> Vec<usize> {
    let (mut worths, mut leaves) = (vec![0.0; grown.len()], vec![1; grown.len()]);
    for (at, node) in grown.iter().enumerate().rev() {
        let Some(Split { gain, cost, children, .. }) = node.split else { continue };
        let mut worth = gain - cost - penalty + worths[children] + worths[children + 1];
        if leaves[children] + leaves[children + 1] == 2
            && answer_alike(node, &grown[children..][..2])
        {
            worth -= SAME_ANSWER_PENALTY;
        }
        if worth > 0.0 {
            (worths[at], leaves[at]) = (worth, leaves[children] + leaves[children + 1]);
        }
    }
    leaves
}

/// Whether two leaves would answer the same class, once their parent's rows have had their say.
fn answer_alike(parent: &GrowingNode, children: &[GrowingNode]) -> bool {
    let share = Mode::Rules.prior() / parent.range.len() as f64;
    let answer = |child: &GrowingNode| {
        let counts = child.counts.iter().zip(&parent.counts);
        argmax(&Vec::from_iter(counts.map(|(&own, &all)| f64::from(own) + share * f64::from(all))))
    };
    parent.counts.len() > 1 && answer(&children[0]) == answer(&children[1])
}

/// Prunes with the least penalty that leaves at most `max_leaves`, found by bisection.
fn prune(grown: &mut [GrowingNode], max_leaves: usize) {
    let fits = |penalty| leaves_at(grown, penalty)[0] <= max_leaves;
    let greatest_gain =
        grown.iter().flat_map(|node| &node.split).fold(0.0, |most, split| split.gain.max(most));
    let mut low = MIN_PENALTY;
    let mut high = if fits(low) { low } else { greatest_gain };
    while high - low > 1e-6 * high {
        let middle = low.midpoint(high);
        if fits(middle) { high = middle } else { low = middle }
    }
    for (leaves, node) in leaves_at(grown, high).into_iter().zip(grown) {
        node.split.take_if(|_| leaves == 1);
    }
}

pub(super) fn finish(
    mut grown: Vec<GrowingNode>,
    rows: &[u32],
    data: &Data<'_>,
    plan: &Plan,
) -> Tree {
    if let Some(max_leaves) = plan.kept_leaves {
        prune(&mut grown, max_leaves);
    }
    let (mut nodes, mut kept) = (Vec::new(), vec![0]);
    while let Some(&at) = kept.get(nodes.len()) {
        let GrowingNode { range, counts, split, .. } = std::mem::take(&mut grown[at]);
        let split = split.map(|Split { mut test, doubt, margin, children, .. }| {
            if let Test::AtMost { measure, threshold, softness, .. } = &mut test
                && *threshold != ANY_VALUE
            {
                *threshold = short_between(margin.below, margin.above);
                if plan.has_soft_edges {
                    let rows = &rows[range];
                    let sample: Vec<u32> =
                        spaced(rows.len(), SOFTNESS_SAMPLE).map(|at| rows[at]).collect();
                    let beyond = |&row: &u32| measure.of(&data.site(row), &data.frame) - *threshold;
                    *softness = half_width(
                        &Vec::from_iter(sample.iter().map(beyond)),
                        &data.centred(&sample),
                        doubt,
                    );
                }
            }
            kept.extend([children, children + 1]);
            (test, kept.len() - 2)
        });
        nodes.push(Node { counts, split });
    }
    Tree::new(nodes)
}

/// The half-width of an edge, from how far some rows lie beyond it, and their numbers if they have any.
fn half_width(beyond: &[f64], numbers: &[f32], doubt: f64) -> f64 {
    let usual = median(&Vec::from_iter(beyond.iter().map(|distance| distance.abs())));
    let widest = SOFTNESS * usual.unwrap_or(0.0).min(f64::MAX);
    if numbers.is_empty() {
        // A test that parts the classes cleanly stays sharp.
        return widest * doubt * doubt;
    }
    // A step in a number stays sharp too, however much noise lies on it.
    let explained = |width: f64| {
        let sides = beyond
            .iter()
            .map(|distance| (distance / width.max(f64::MIN_POSITIVE)).clamp(-1.0, 1.0));
        let mut sides: Vec<f32> =
            sides.map(|side| if side.is_nan() { 0.0 } else { side as f32 }).collect();
        centre(&mut sides);
        let product = dot(&sides, numbers);
        product * product / dot(&sides, &sides)
    };
    let widths = [widest, widest / 3.0, 0.0];
    let doubted = SHARPENING_COST * dot(numbers, numbers) / numbers.len() as f32;
    widths[argmax(&[0, 1, 2].map(|at| explained(widths[at]) - at as f32 * doubted))]
}
