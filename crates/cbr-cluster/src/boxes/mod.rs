//! The default index: nested bounding boxes, searched exactly.
//!
//! A box holds the least and greatest value of each coordinate, a category's code included. A
//! branch holds up to sixteen, so one pass over the coordinates bounds them all.

mod equals;
mod grow;
mod saved;
mod search;

use std::sync::OnceLock;

pub(crate) use saved::Outline;
pub(crate) use search::Trail;

use self::grow::Source;
use crate::reuse::Ballot;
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
    /// How many coordinates a point has.
    width: usize,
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
    /// The ballots of all its cases, once they have voted together.
    ballots: OnceLock<Vec<Ballot>>,
}

impl Branch {
    /// Without its boxes, which are drawn once the children are grown.
    fn new(nodes: impl ExactSizeIterator<Item = usize>, allowance: usize) -> Self {
        let (count, mut children) = (nodes.len(), Run::default());
        children.0.iter_mut().zip(nodes).for_each(|(child, node)| *child = node as u32);
        Self {
            children,
            least_slots: Run::VACANT,
            boxes: Vec::new(),
            count,
            allowance,
            ballots: OnceLock::new(),
        }
    }

    fn children(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.children.0[..self.count].iter().map(|&child| child as usize)
    }

    fn may_hold(&self, lane: usize, slot: u32, point: &[f32]) -> bool {
        let covers = |([low, high], value): (&[Run; 2], &f32)| {
            (low.coordinate(lane)..=high.coordinate(lane)).contains(value)
        };
        self.least_slots.0[lane] <= slot && self.boxes.iter().zip(point).all(covers)
    }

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
    /// Of some rows of a source, in order of their slots.
    pub(crate) fn new(source: &impl Source, rows: Vec<u32>, ruler: &Ruler) -> Self {
        let mut tree =
            Self { nodes: vec![Node::Free], free: Vec::new(), width: ruler.weights.len() };
        tree.grow(ROOT, source, rows, ruler);
        tree
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    /// A node, and then each child's subtree in turn.
    fn subtree(&self, top: usize) -> impl Iterator<Item = usize> {
        let mut pending = vec![top];
        std::iter::from_fn(move || {
            let at = pending.pop()?;
            if let Node::Branch(branch) = &self.nodes[at] {
                pending.extend(branch.children().rev());
            }
            Some(at)
        })
    }

    /// Adds a case, whose slot is above all others, to the nearest leaf.
    ///
    /// A full leaf is split, and a subtree that has grown by a quarter is regrouped, so
    /// that drifting cases end in neither one huge box nor a long chain.
    pub(crate) fn insert(&mut self, slot: u32, probe: Probe<'_>) {
        let mut at = ROOT;
        loop {
            match &mut self.nodes[at] {
                Node::Branch(branch) if branch.allowance > 0 => {
                    let lane = branch.nearest_child(probe);
                    branch.cover(lane, slot, probe.point.iter().copied());
                    branch.allowance -= 1;
                    branch.ballots.take();
                    at = branch.children.0[lane] as usize;
                }
                Node::Leaf(leaf) if leaf.len() < LEAF => return leaf.push(slot, probe.point),
                _ => {
                    let mut cloud = self.uproot(at);
                    cloud.push(slot, probe.point.iter().copied());
                    let mut rows: Vec<u32> = (0..cloud.len() as u32).collect();
                    rows.sort_by_key(|&row| cloud.slots[row as usize]);
                    return self.grow(at, &cloud, rows, probe.ruler);
                }
            }
        }
    }

    /// Removes a case. The boxes stay as they are, which keeps them true.
    pub(crate) fn remove(&mut self, slot: u32, probe: Probe<'_>) {
        if let Some(leaf) = self.touch(slot, probe) {
            leaf.remove(slot);
        }
    }

    /// Finds a case's leaf, and drops the ballots that the case may be part of.
    pub(crate) fn touch(&mut self, slot: u32, probe: Probe<'_>) -> Option<&mut Group> {
        // Identical cases lie in order of their slots, so the last child that may hold one mostly does.
        let mut pending = vec![ROOT];
        let home = loop {
            let at = pending.pop()?;
            match &mut self.nodes[at] {
                Node::Leaf(leaf) if leaf.slots().any(|own| own == slot) => break at,
                Node::Branch(branch) => {
                    branch.ballots.take();
                    let children = branch.children().enumerate();
                    pending.extend(
                        children
                            .filter(|&(lane, _)| branch.may_hold(lane, slot, probe.point))
                            .map(|(_, child)| child),
                    );
                }
                _ => {}
            }
        };
        if let Node::Leaf(leaf) = &mut self.nodes[home] { Some(leaf) } else { None }
    }

    /// Takes the cases out of a subtree, and frees the nodes below its top.
    fn uproot(&mut self, top: usize) -> Cloud {
        let mut cloud = Cloud::with_capacity(self.width, 2 * LEAF);
        for at in self.subtree(top).collect::<Vec<_>>() {
            if let Node::Leaf(leaf) = std::mem::replace(&mut self.nodes[at], Node::Free) {
                (0..leaf.len()).for_each(|at| cloud.push(leaf.slot(at), leaf.point(at)));
            }
            self.free.extend((at != top).then_some(at));
        }
        cloud
    }
}
