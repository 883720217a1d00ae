//! Which missing cells depend on each other.

use crate::network::{Network, graph};

/// Missing cells that depend on each other, with the evidence that bears on them. Each list has
/// parents first.
#[derive(Debug, Default)]
pub(crate) struct Group {
    /// Missing ancestors of the evidence.
    pub causes: Vec<usize>,
    /// Observed nodes with a missing parent.
    pub evidence: Vec<usize>,
    /// Missing nodes that no evidence descends from.
    pub effects: Vec<usize>,
    /// All three.
    pub nodes: Vec<usize>,
}

/// The nodes of a row, each with the number of its group if it is in one.
struct Grouping<'a> {
    network: &'a Network,
    row: &'a [f64],
    upstream: Vec<bool>,
    numbers: Vec<Option<usize>>,
    count: usize,
}

impl Group {
    /// The groups that hold the missing ancestors of the evidence and of `wanted`.
    pub(crate) fn all(
        network: &Network,
        row: &[f64],
        wanted: impl Iterator<Item = usize>,
    ) -> Vec<Self> {
        let grouping = Grouping::new(network, row, &[], wanted);
        grouping.gather(grouping.count, |number| number)
    }

    /// The same as two groups: all those that hold one of the `anchors`, and the rest. A node that is
    /// `forced` says nothing of its parents.
    pub(crate) fn around(
        network: &Network,
        row: &[f64],
        forced: &[usize],
        wanted: impl Iterator<Item = usize>,
        anchors: impl Iterator<Item = usize>,
    ) -> [Self; 2] {
        let grouping = Grouping::new(network, row, forced, wanted);
        let held: Vec<usize> = anchors.filter_map(|node| grouping.numbers[node]).collect();
        let mut both = grouping.gather(2, |number| usize::from(!held.contains(&number)));
        [0, 1].map(|at| std::mem::take(&mut both[at]))
    }

    pub(crate) fn missing(&self) -> impl Iterator<Item = usize> + Clone {
        self.causes.iter().chain(&self.effects).copied()
    }
}

impl<'a> Grouping<'a> {
    fn new(
        network: &'a Network,
        row: &'a [f64],
        forced: &[usize],
        wanted: impl Iterator<Item = usize>,
    ) -> Self {
        let parents = network.parent_lists();
        let is_missing = |node: usize| row[node].is_nan();
        let evidence =
            || (0..row.len()).filter(|node| !is_missing(*node) && !forced.contains(node));
        let upstream = graph::reachable_through(parents, evidence(), is_missing);
        let needed = graph::reachable_through(parents, evidence().chain(wanted), is_missing);

        let (mut numbers, mut count, mut pending) = (vec![None; row.len()], 0, Vec::new());
        for first in (0..row.len()).filter(|&node| is_missing(node) && needed[node]) {
            if numbers[first].is_some() {
                continue;
            }
            pending.push(first);
            while let Some(node) = pending.pop() {
                if numbers[node].replace(count).is_none() {
                    pending.extend(parents[node].iter().filter(|&&parent| is_missing(parent)));
                    let children = network.child_lists()[node].iter();
                    pending.extend(children.filter(|&&child| is_missing(node) && needed[child]));
                }
            }
            count += 1;
        }
        Self { network, row, upstream, numbers, count }
    }

    /// So many groups, where `home` says which one each of the numbered goes to.
    fn gather(&self, count: usize, home: impl Fn(usize) -> usize) -> Vec<Group> {
        let mut groups: Vec<Group> = (0..count).map(|_| Group::default()).collect();
        for &node in self.network.order() {
            let Some(group) = self.numbers[node].map(|number| &mut groups[home(number)]) else {
                continue;
            };
            group.nodes.push(node);
            match (self.row[node].is_nan(), self.upstream[node]) {
                (false, _) => group.evidence.push(node),
                (true, true) => group.causes.push(node),
                (true, false) => group.effects.push(node),
            }
        }
        groups
    }
}
