//! The default index: nested bounding boxes, searched exactly.
//!
//! A box holds the least and greatest value of each coordinate, a category's code included. A
//! branch holds up to sixteen, so one pass over the coordinates bounds them all.

mod grow;
mod search;

pub(crate) use search::Trail;

use crate::scan::{Group, Probe, Run};
use crate::space::{Cloud, Ruler};

/// The most cases in a leaf.
const LEAF: usize = 64;
const ROOT: usize = 0;
/// About as many coordinates as stay in the processor's cache.
pub(crate) const CACHED_COORDINATES: usize = 1 << 20;

#[derive(Clone, Debug)]
pub(crate) struct BoxTree {
    nodes: Vec<Node>,
    /// Positions in `nodes` that nothing points to.
    free: Vec<usize>,
    /// The leaf of each slot.
    homes: Vec<u32>,
}

#[derive(Clone, Debug)]
enum Node {
    Leaf(Group),
    Branch(Box<Branch>),
    Free,
}

/// A lane for each child.
#[derive(Clone, Debug)]
struct Branch {
    children: Run,
    /// No slot under a child is less, so a search can skip a child that can only lose a tie.
    least_slots: Run,
    /// By coordinate.
    boxes: Vec<[Run; 2]>,
    count: usize,
    /// How many more cases may enter before the subtree is grown afresh.
    allowance: usize,
}

impl Branch {
    /// Widens a child's box to hold a point.
    #[inline]
    fn cover(&mut self, lane: usize, slot: u32, point: impl Iterator<Item = f32>) {
        self.least_slots.0[lane] = self.least_slots.0[lane].min(slot);
        for ([low, high], coordinate) in self.boxes.iter_mut().zip(point) {
            low.0[lane] = low.coordinate(lane).min(coordinate).to_bits();
            high.0[lane] = high.coordinate(lane).max(coordinate).to_bits();
        }
    }
}

impl BoxTree {
    pub(crate) fn new(cloud: &Cloud, ruler: &Ruler) -> Self {
        let homes = vec![0; cloud.slots.last().map_or(0, |&slot| slot as usize + 1)];
        let mut tree = Self { nodes: vec![Node::Free], free: Vec::new(), homes };
        tree.grow(ROOT, cloud, ruler);
        tree
    }

    /// Adds a case, whose slot is above all others, to the nearest leaf.
    ///
    /// A full leaf is split, and a subtree that has grown by a quarter is regrouped, so
    /// that drifting cases end in neither one huge box nor a long chain.
    pub(crate) fn insert(&mut self, slot: u32, probe: Probe<'_>) {
        self.homes.resize(slot as usize + 1, 0);
        let mut at = ROOT;
        loop {
            match &mut self.nodes[at] {
                Node::Branch(branch) if branch.allowance > 0 => {
                    let lane = branch.nearest_child(probe);
                    branch.cover(lane, slot, probe.point.iter().copied());
                    branch.allowance -= 1;
                    at = branch.children.0[lane] as usize;
                }
                Node::Leaf(leaf) if leaf.len() < LEAF => {
                    leaf.push(slot, probe.point);
                    self.homes[slot as usize] = at as u32;
                    return;
                }
                _ => {
                    let mut cloud = self.uproot(at, probe.point.len());
                    cloud.push(slot, probe.point.iter().copied());
                    return self.grow(at, &cloud, probe.ruler);
                }
            }
        }
    }

    /// Removes a case. The boxes stay as they are, which keeps them true.
    pub(crate) fn remove(&mut self, slot: u32) {
        if let Node::Leaf(leaf) = &mut self.nodes[self.homes[slot as usize] as usize] {
            leaf.remove(slot);
        }
    }

    /// Takes the cases out of a subtree, and frees the nodes below its top.
    fn uproot(&mut self, top: usize, width: usize) -> Cloud {
        let (mut cloud, mut pending) = (Cloud::with_capacity(width, 2 * LEAF), vec![top]);
        while let Some(at) = pending.pop() {
            match std::mem::replace(&mut self.nodes[at], Node::Free) {
                Node::Leaf(leaf) => {
                    (0..leaf.len()).for_each(|at| cloud.push(leaf.slot(at), leaf.point(at)))
                }
                Node::Branch(branch) => {
                    pending.extend(
                        branch.children.0[..branch.count].iter().map(|&child| child as usize),
                    );
                }
                Node::Free => {}
            }
            self.free.extend((at != top).then_some(at));
        }
        cloud
    }
}
