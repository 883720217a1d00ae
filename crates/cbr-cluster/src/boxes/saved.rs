//! A tree in a file: its shape and its leaves. The boxes are drawn again on loading, so that they
//! are always true, and keep no trace of a forgotten case.

use core_data::Error;
use serde::{Deserialize, Serialize, Serializer};

use super::{BoxTree, Branch, Node, ROOT};
use crate::scan::{Group, RUN};

/// A branch comes before its children, and those in order.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Saved<G> {
    Leaf(G),
    Branch { children: usize, allowance: usize },
}

/// A tree as it was read.
#[derive(Debug, Deserialize)]
pub(crate) struct Outline(Vec<Saved<Group>>);

impl Serialize for BoxTree {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let saved = self.subtree(ROOT).filter_map(|at| match &self.nodes[at] {
            Node::Leaf(leaf) => Some(Saved::Leaf(leaf)),
            Node::Branch(branch) => {
                Some(Saved::Branch { children: branch.count, allowance: branch.allowance })
            }
            Node::Free => None,
        });
        saved.collect::<Vec<_>>().serialize(serializer)
    }
}

impl BoxTree {
    /// Checks that the outline is one tree, which holds each of so many slots once.
    pub(crate) fn restore(Outline(saved): Outline, slots: usize) -> Result<Self, Error> {
        let check = |holds: bool| Error::check_invariant(holds, "an index of all the cases");
        let widths = saved.iter().filter_map(|node| {
            if let Saved::Leaf(leaf) = node { Some(leaf.width()) } else { None }
        });
        let width = widths.max().unwrap_or(0);
        let mut tree = Self { nodes: vec![Node::Free; saved.len()], free: Vec::new(), width };
        let (mut orphans, mut seen) = (Vec::new(), vec![0u64; slots.div_ceil(64)]);
        let mut count = 0;
        for (at, node) in saved.into_iter().enumerate().rev() {
            tree.nodes[at] = match node {
                Saved::Leaf(leaf) => {
                    check(
                        leaf.is_valid(width) && leaf.slots().all(|slot| (slot as usize) < slots),
                    )?;
                    leaf.slots().for_each(|slot| seen[slot as usize / 64] |= 1 << (slot % 64));
                    count += leaf.len();
                    Node::Leaf(leaf)
                }
                Saved::Branch { children, allowance } => {
                    check((1..=RUN.min(orphans.len())).contains(&children))?;
                    let children = orphans.drain(orphans.len() - children..).rev();
                    let mut branch = Branch::new(children, allowance);
                    tree.enclose_children(&mut branch);
                    Node::Branch(Box::new(branch))
                }
            };
            orphans.push(at);
        }
        let distinct: usize = seen.iter().map(|word| word.count_ones() as usize).sum();
        check(orphans.len() == 1 && count == slots && distinct == slots)?;
        Ok(tree)
    }
}
