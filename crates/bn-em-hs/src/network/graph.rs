//! Directed graphs, as a list of parents per node.

use core_data::Schema;

use crate::Error;

/// The nodes with parents first, or else an error that names a cycle.
pub(crate) fn topological_order(
    schema: &Schema,
    parents: &[Vec<usize>],
) -> Result<Vec<usize>, Error> {
    let mut placed = vec![false; parents.len()];
    let mut order = Vec::new();
    let waiting_for =
        |node: usize, placed: &[bool]| parents[node].iter().copied().find(|&p| !placed[p]);
    while let Some(first) = placed.iter().position(|placed| !placed) {
        let mut path = vec![first];
        while let Some(&node) = path.last() {
            match waiting_for(node, &placed) {
                None => {
                    placed[node] = true;
                    order.extend(path.pop());
                }
                Some(parent) => match path.iter().position(|&earlier| earlier == parent) {
                    Some(start) => {
                        let names = path[start..]
                            .iter()
                            .rev()
                            .map(|&node| schema.fields()[node].name().into());
                        return Err(Error::Cycle(names.collect()));
                    }
                    None => path.push(parent),
                },
            }
        }
    }
    Ok(order)
}

/// Marks `starts` and every node that `neighbours` leads to from them.
pub(crate) fn reachable(
    neighbours: &[Vec<usize>],
    starts: impl IntoIterator<Item = usize>,
) -> Vec<bool> {
    reachable_through(neighbours, starts, |_| true)
}

/// The same, by way of the nodes that are open alone.
pub(crate) fn reachable_through(
    neighbours: &[Vec<usize>],
    starts: impl IntoIterator<Item = usize>,
    is_open: impl Fn(usize) -> bool,
) -> Vec<bool> {
    let mut reached = vec![false; neighbours.len()];
    let mut pending: Vec<usize> = starts.into_iter().collect();
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut reached[node], true) {
            pending.extend(neighbours[node].iter().filter(|&&next| is_open(next)));
        }
    }
    reached
}

/// The neighbours of each of `nodes` nodes when `links` go both ways.
pub(crate) fn undirected(
    nodes: usize,
    links: impl IntoIterator<Item = (usize, usize)>,
) -> Vec<Vec<usize>> {
    let mut neighbours = vec![Vec::new(); nodes];
    for (one, other) in links {
        neighbours[one].push(other);
        neighbours[other].push(one);
    }
    neighbours
}

/// Each node's children.
pub(crate) fn reversed(parents: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut children = vec![Vec::new(); parents.len()];
    edges(parents).for_each(|(parent, child)| children[parent].push(child));
    children
}

/// Every edge, as parent and child.
pub(crate) fn edges(parents: &[Vec<usize>]) -> impl Iterator<Item = (usize, usize)> {
    parents.iter().enumerate().flat_map(|(child, parents)| parents.iter().map(move |&p| (p, child)))
}
