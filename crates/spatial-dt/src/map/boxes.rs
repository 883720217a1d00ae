//! A tree of bounding boxes, which indexes both points and segments.

use serde::{Deserialize, Serialize};

use super::{Point, dot, offset};

/// A rectangle along the axes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bounds {
    pub(crate) low: Point,
    pub(crate) high: Point,
}

#[inline(always)]
fn least(first: f64, second: f64) -> f64 {
    if first < second { first } else { second }
}

#[inline(always)]
fn greatest(first: f64, second: f64) -> f64 {
    if first > second { first } else { second }
}

impl Bounds {
    #[inline]
    pub(crate) fn around(points: impl IntoIterator<Item = Point>) -> Self {
        let empty = Self { low: [f64::INFINITY; 2], high: [f64::NEG_INFINITY; 2] };
        points.into_iter().fold(empty, |Self { low, high }, [x, y]| Self {
            low: [least(x, low[0]), least(y, low[1])],
            high: [greatest(x, high[0]), greatest(y, high[1])],
        })
    }

    pub(crate) fn sides(&self) -> Point {
        offset(self.low, self.high)
    }

    pub(crate) fn longer_side(&self) -> f64 {
        greatest(self.sides()[0], self.sides()[1])
    }

    /// The length that scales the box to about 1, which is never 0.
    pub(crate) fn unit(&self) -> f64 {
        self.longer_side().max(1e-150)
    }

    /// The square of a point's distance: 0 inside.
    #[inline(always)]
    pub(crate) fn squared_gap(&self, point: Point) -> f64 {
        let (below, above) = (offset(point, self.low), offset(self.high, point));
        let gap = [
            greatest(greatest(below[0], above[0]), 0.0),
            greatest(greatest(below[1], above[1]), 0.0),
        ];
        dot(gap, gap)
    }

    #[inline]
    pub(crate) fn meets(&self, other: &Self) -> bool {
        (0..2).all(|axis| self.low[axis] <= other.high[axis] && other.low[axis] <= self.high[axis])
    }
}

/// A box, and the least number among the items in it.
#[derive(Clone, Debug)]
pub(super) struct Node {
    pub(super) bounds: Bounds,
    pub(super) least_item: u32,
    /// The first of two adjacent children, or 0 in a leaf.
    children: u32,
    first_leaf: u32,
}

/// Halves its items along the longer side, until `LEAF` are left.
#[derive(Clone, Debug)]
pub(super) struct BoxTree<const LEAF: usize>(Vec<Node>);

impl<const LEAF: usize> BoxTree<LEAF> {
    /// Reorders numbered items, each given by its corners, so that each chunk of `LEAF` is a leaf.
    pub(super) fn new<const CORNERS: usize>(items: &mut [([Point; CORNERS], u32)]) -> Self {
        let node = |items: &[([Point; CORNERS], u32)], first_leaf| Node {
            bounds: Bounds::around(items.iter().flat_map(|item| item.0)),
            least_item: items.iter().fold(u32::MAX, |least, item| least.min(item.1)),
            children: 0,
            first_leaf,
        };
        let mut nodes = vec![node(items, 0)];
        let mut open = vec![(0, items)];
        while let Some((at, items)) = open.pop() {
            if items.len() <= LEAF {
                continue;
            }
            let ([width, height], first_leaf) = (nodes[at].bounds.sides(), nodes[at].first_leaf);
            let (axis, leaves) = (usize::from(height > width), items.len().div_ceil(LEAF) / 2);
            if width == 0.0 && height == 0.0 {
                // Among coincident points, a search wants the lowest numbers.
                items.select_nth_unstable_by_key(leaves * LEAF, |item| item.1);
            } else {
                let middle =
                    |corners: &[Point; CORNERS]| corners[0][axis] + corners[CORNERS - 1][axis];
                items.select_nth_unstable_by(leaves * LEAF, |a, b| {
                    middle(&a.0).total_cmp(&middle(&b.0))
                });
            }
            let (before, after) = items.split_at_mut(leaves * LEAF);
            let children = nodes.len();
            nodes[at].children = children as u32;
            nodes.extend([node(before, first_leaf), node(after, first_leaf + leaves as u32)]);
            open.extend([(children + 1, after), (children, before)]);
        }
        Self(nodes)
    }

    pub(super) fn bounds(&self) -> &Bounds {
        &self.0[0].bounds
    }

    /// Visits the leaves whose `key` is below a limit, the more promising child first. Each visit
    /// is given the limit, and gives the new one.
    #[inline(always)]
    pub(super) fn search<Key: Copy + PartialOrd>(
        &self,
        mut limit: Key,
        key: impl Fn(&Node) -> Key,
        mut visit: impl FnMut(usize, Key) -> Key,
    ) {
        // The tree is balanced, and has fewer than 2³² items.
        let (mut waiting, mut count) = ([(key(&self.0[0]), 0u32); 32], 1);
        while count > 0 {
            count -= 1;
            let (mut lowest, mut at) = waiting[count];
            while lowest < limit {
                let Node { children, first_leaf, .. } = self.0[at as usize];
                if children == 0 {
                    limit = visit(first_leaf as usize, limit);
                    break;
                }
                let keys = [key(&self.0[children as usize]), key(&self.0[children as usize + 1])];
                let nearer = usize::from(keys[1] < keys[0]);
                waiting[count] = (keys[1 - nearer], children + 1 - nearer as u32);
                count += 1;
                (lowest, at) = (keys[nearer], children + nearer as u32);
            }
        }
    }
}
