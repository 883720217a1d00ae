//! From a grown tree to a model's: pruned, with short thresholds and soft edges.

use core_data::internal::numeric::median;
use core_data::text::short_between;

use super::data::Data;
use super::node::{GrowingNode, Split};
use super::plan::Plan;
use super::sampling::spaced;
use crate::place_tree::test::{ANY_VALUE, Test};
use crate::place_tree::tree::{Node, Tree};

/// What a split must earn beyond its cost, in nats, unless the tree would have too many leaves.
const MIN_PENALTY: f64 = 2.0;
/// A soft edge's half-width, as a share of the rows' median distance from the threshold.
const SOFTNESS: f64 = 0.7;
const SOFTNESS_SAMPLE: usize = 512;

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
        let worth = gain - cost - penalty + worths[children] + worths[children + 1];
        if worth > 0.0 {
            (worths[at], leaves[at]) = (worth, leaves[children] + leaves[children + 1]);
        }
    }
    leaves
}

/// Prunes with the least penalty that leaves at most `max_leaves`, found by bisection.
fn prune(grown: &mut [GrowingNode], max_leaves: usize) {
    let fits = |penalty| leaves_at(grown, penalty)[0] <= max_leaves;
    let mut low = MIN_PENALTY;
    let mut high = if fits(low) { low } else { grown[0].impurity };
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
        let GrowingNode { range, counts, impurity, split } = std::mem::take(&mut grown[at]);
        let split = split.map(|Split { mut test, gain, margin, children, .. }| {
            if let Test::AtMost { measure, threshold, softness, .. } = &mut test
                && *threshold != ANY_VALUE
            {
                *threshold = short_between(margin.below, margin.above);
                if plan.has_soft_edges {
                    let rows = &rows[range];
                    let distance = |at: usize| {
                        (measure.of(&data.site(rows[at]), &data.frame) - *threshold).abs()
                    };
                    let usual = median(
                        &spaced(rows.len(), SOFTNESS_SAMPLE).map(distance).collect::<Vec<_>>(),
                    );
                    // A test that parts the classes cleanly stays sharp.
                    let doubt = 1.0 - gain / impurity;
                    *softness = SOFTNESS * usual.unwrap_or(0.0).min(f64::MAX) * doubt * doubt;
                }
            }
            kept.extend([children, children + 1]);
            (test, kept.len() - 2)
        });
        nodes.push(Node { counts, split });
    }
    Tree::new(nodes)
}
