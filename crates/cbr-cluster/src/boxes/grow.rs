//! Growing a subtree from the top down.

use std::ops::Range;

use core_data::internal::numeric::argmax;

use super::{BoxTree, Branch, CACHED_COORDINATES, LEAF, Node};
use crate::Distance;
use crate::scan::{Group, RUN, Run};
use crate::space::{Cloud, Ruler};

/// The children that a branch can count on having room for, since splits are uneven.
const TYPICAL_CHILDREN: usize = 12;
/// The cases on which a split is judged.
const SAMPLE: usize = 128;

impl BoxTree {
    /// Makes the node at `top` the root of a subtree that holds `cloud`.
    pub(super) fn grow(&mut self, top: usize, cloud: &Cloud, ruler: &Ruler) {
        let mut rows: Vec<u32> = (0..cloud.len() as u32).collect();
        rows.sort_by_key(|&row| cloud.slots[row as usize]);
        let mut splitter = Splitter { cloud, ruler, rows, spare: Vec::new() };
        let (mut pending, mut branches) = (vec![(top, 0..cloud.len())], Vec::new());
        while let Some((at, part)) = pending.pop() {
            if part.len() <= LEAF {
                let rows = splitter.rows[part].iter().map(|&row| row as usize);
                rows.clone().for_each(|row| self.homes[cloud.slots[row] as usize] = at as u32);
                let points = rows.map(|row| (cloud.slots[row], cloud.point(row)));
                self.nodes[at] = Node::Leaf(Group::of(cloud.width, points));
                continue;
            }
            // A small part of a large cloud is scattered in memory, and is split faster from a copy.
            // Each such call has at most an eighth of the cases, so calls nest only a few deep.
            if cloud.coordinates.len() > CACHED_COORDINATES && part.len() <= cloud.len() / 8 {
                let mut copy = Cloud::with_capacity(cloud.width, part.len());
                for &row in &splitter.rows[part] {
                    copy.push(cloud.slots[row as usize], cloud.point(row as usize).iter().copied());
                }
                self.grow(at, &copy, ruler);
                continue;
            }
            let (allowance, parts) = (part.len() / 4, splitter.divide(part));
            let (count, mut children) = (parts.len(), Run::default());
            for (child, part) in children.0.iter_mut().zip(parts) {
                let node = self.free.pop().unwrap_or(self.nodes.len());
                self.nodes.resize(self.nodes.len().max(node + 1), Node::Free);
                *child = node as u32;
                pending.push((node, part));
            }
            let least_slots = Run::VACANT;
            branches
                .push((at, Branch { children, least_slots, boxes: Vec::new(), count, allowance }));
        }
        // In reverse, every branch comes after its children.
        for (at, mut branch) in branches.into_iter().rev() {
            self.enclose_children(&mut branch, cloud.width);
            self.nodes[at] = Node::Branch(Box::new(branch));
        }
    }

    fn enclose_children(&self, branch: &mut Branch, width: usize) {
        let mut empty = [Run::default(); 2];
        empty[0].0[..branch.count].fill(f32::MAX.to_bits());
        empty[1].0[..branch.count].fill(f32::MIN.to_bits());
        branch.boxes = vec![empty; width];
        for lane in 0..branch.count {
            match &self.nodes[branch.children.0[lane] as usize] {
                Node::Leaf(leaf) => {
                    (0..leaf.len())
                        .for_each(|at| branch.cover(lane, leaf.slot(at), leaf.point(at)));
                }
                Node::Branch(child) => {
                    for (at, end) in (0..child.count).flat_map(|at| [(at, 0), (at, 1)]) {
                        let corner = child.boxes.iter().map(|ends| ends[end].coordinate(at));
                        branch.cover(lane, child.least_slots.0[at], corner);
                    }
                }
                Node::Free => {}
            }
        }
    }
}

/// Reorders rows of a cloud so that each part is a range. Within a part, slots keep rising.
struct Splitter<'a> {
    cloud: &'a Cloud,
    ruler: &'a Ruler,
    rows: Vec<u32>,
    spare: Vec<u32>,
}

impl Splitter<'_> {
    /// Splits the largest part until there are sixteen, or until each would fill a subtree one
    /// level lower: a level of nearly empty branches costs as much to search as a full one.
    fn divide(&mut self, whole: Range<usize>) -> Vec<Range<usize>> {
        let mut enough = LEAF;
        while enough * RUN < whole.len() {
            enough *= TYPICAL_CHILDREN;
        }
        let mut parts = vec![whole];
        while parts.len() < RUN {
            let at = argmax(&parts.iter().map(Range::len).collect::<Vec<_>>());
            let Range { start, end } = parts[at];
            if end - start <= enough {
                break;
            }
            let middle = start + self.split(start..end);
            parts.splice(at..=at, [start..middle, middle..end]);
        }
        parts
    }

    /// Splits a part in two, and gives the size of the first. If nothing separates, it is halved.
    fn split(&mut self, part: Range<usize>) -> usize {
        let step = part.len().div_ceil(SAMPLE);
        let cut = self.widest(&part, step).or_else(|| self.widest(&part, 1));
        let rows = &mut self.rows[part];
        let Some((axis, threshold)) = cut else { return rows.len() / 2 };
        self.spare.resize(rows.len(), 0);
        let (mut below, mut above) = (0, 0);
        for at in 0..rows.len() {
            let row = rows[at];
            let is_below = self.cloud.point(row as usize)[axis] <= threshold;
            (rows[below], self.spare[above]) = (row, row);
            below += usize::from(is_below);
            above += usize::from(!is_below);
        }
        rows[below..].copy_from_slice(&self.spare[..above]);
        if below == 0 || above == 0 { rows.len() / 2 } else { below }
    }

    /// The coordinate of greatest weighted spread among every `step`th row, and its mean.
    fn widest(&self, part: &Range<usize>, step: usize) -> Option<(usize, f32)> {
        let Self { cloud, ruler, .. } = self;
        let sample =
            self.rows[part.clone()].iter().step_by(step).map(|&row| cloud.point(row as usize));
        let (count, first) = (sample.len() as f32, cloud.point(self.rows[part.start] as usize));
        let (mut sums, mut squares) = (vec![0.0; cloud.width], vec![0.0f32; cloud.width]);
        let (mut changes, mut previous) = (vec![0.0f32; cloud.width - ruler.numbers], first);
        for point in sample {
            for ((sum, square), (value, origin)) in
                sums.iter_mut().zip(&mut squares).zip(point.iter().zip(first))
            {
                *sum += value - origin;
                *square += (value - origin) * (value - origin);
            }
            let codes = point[ruler.numbers..].iter().zip(&previous[ruler.numbers..]);
            for (changes, (code, earlier)) in changes.iter_mut().zip(codes) {
                *changes += f32::from(code != earlier);
            }
            previous = point;
        }
        // About the term that a cut puts between a query and the other side: all of a category's
        // weight, but only part of a number's spread, and less still once that is squared.
        let spread = |axis: usize| {
            let variance = (squares[axis] - sums[axis] / count * sums[axis]).max(0.0) / count;
            ruler.weights[axis]
                * match (axis.checked_sub(ruler.numbers), ruler.distance) {
                    (Some(category), _) => changes[category] / count,
                    (None, Distance::Euclidean) => variance / 2.0,
                    (None, Distance::Manhattan) => variance.sqrt(),
                }
        };
        let spreads: Vec<f32> = (0..cloud.width).map(spread).collect();
        let axis = argmax(&spreads);
        (*spreads.get(axis)? > 0.0).then(|| (axis, first[axis] + sums[axis] / count))
    }
}
