//! From a grown tree to a model's: pruned, with short thresholds and soft edges.

use core_data::numeric::median;
use core_data::text::short_between;

use super::{Data, Plan, Shoot, Split, spaced};
use crate::place_tree::test::{ANY_VALUE, Test};
use crate::place_tree::tree::{Node, Tree};

/// What a split must earn beyond its cost, in nats, unless the tree would have too many leaves.
const LEAST_RENT: f64 = 2.0;
/// A soft edge's half-width, as a share of the rows' median distance from the threshold.
const SOFTNESS: f64 = 0.7;
const SOFTNESS_SAMPLE: usize = 512;

/// The leaves below each node if every split pays `rent`: 1 where splitting does not pay.
fn leaves_at(shoots: &[Shoot], rent: f64) -> Vec<usize> {
    let (mut values, mut leaves) = (vec![0.0; shoots.len()], vec![1; shoots.len()]);
    for (at, shoot) in shoots.iter().enumerate().rev() {
        let Some(Split { gain, cost, children, .. }) = shoot.split else { continue };
        let value = gain - cost - rent + values[children] + values[children + 1];
        if value > 0.0 {
            (values[at], leaves[at]) = (value, leaves[children] + leaves[children + 1]);
        }
    }
    leaves
}

fn prune(shoots: &mut [Shoot], most_leaves: usize) {
    let fits = |rent| leaves_at(shoots, rent)[0] <= most_leaves;
    let (mut low, mut rent) =
        (LEAST_RENT, if fits(LEAST_RENT) { LEAST_RENT } else { shoots[0].impurity });
    while rent - low > 1e-6 * rent {
        let middle = low.midpoint(rent);
        *(if fits(middle) { &mut rent } else { &mut low }) = middle;
    }
    for (leaves, shoot) in leaves_at(shoots, rent).into_iter().zip(shoots) {
        shoot.split.take_if(|_| leaves == 1);
    }
}

pub(super) fn finish(mut shoots: Vec<Shoot>, rows: &[u32], data: &Data<'_>, plan: &Plan) -> Tree {
    if let Some(most_leaves) = plan.kept_leaves {
        prune(&mut shoots, most_leaves);
    }
    let (mut nodes, mut kept) = (Vec::new(), vec![0]);
    while let Some(&at) = kept.get(nodes.len()) {
        let Shoot { range, counts, impurity, split } = std::mem::take(&mut shoots[at]);
        let split = split.map(|Split { mut test, gain, gap: [below, above], children, .. }| {
            if let Test::AtMost { measure, threshold, softness, .. } = &mut test
                && *threshold != ANY_VALUE
            {
                *threshold = short_between(below, above);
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
