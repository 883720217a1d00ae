//! Growing a subtree from the top down.

use std::ops::Range;

use core_data::internal::numeric::{argmax, vectorised};

use super::{BoxTree, Branch, CACHED_COORDINATES, LEAF, Node};
use crate::Distance;
use crate::scan::{Group, RUN, Run, VACANT};
use crate::space::{Cloud, Encoded, Ruler};

/// The children that a branch can count on having room for, since splits are uneven.
const TYPICAL_CHILDREN: usize = 12;
/// The cases on which a split is judged.
const SAMPLE: usize = 128;

/// Points to grow a tree from, by row.
pub(crate) trait Source {
    fn coordinate(&self, row: u32, axis: usize) -> f32;

    /// A copy of some rows.
    fn copy(&self, rows: impl ExactSizeIterator<Item = u32>) -> Cloud;

    /// The points, if they lie in memory as such.
    fn as_cloud(&self) -> Option<&Cloud> {
        None
    }
}

impl Source for Cloud {
    #[inline]
    fn coordinate(&self, row: u32, axis: usize) -> f32 {
        self.coordinates[row as usize * self.width + axis]
    }

    fn copy(&self, rows: impl ExactSizeIterator<Item = u32>) -> Cloud {
        let mut copy = Self::with_capacity(self.width, rows.len());
        rows.for_each(|row| {
            copy.push(self.slots[row as usize], self.point(row as usize).iter().copied())
        });
        copy
    }

    fn as_cloud(&self) -> Option<&Cloud> {
        Some(self)
    }
}

/// Rows are slots. The points of all cases would take as much memory as the tree does.
impl Source for Encoded<'_> {
    #[inline]
    fn coordinate(&self, slot: u32, axis: usize) -> f32 {
        self.space.coordinate(axis, |column| self.cases.cell(slot as usize, column))
    }

    fn copy(&self, slots: impl ExactSizeIterator<Item = u32>) -> Cloud {
        self.space.cloud(self.cases, slots.map(|slot| slot as usize))
    }
}

impl BoxTree {
    /// Makes the node at `top` the root of a subtree that holds some rows, in order of their slots.
    pub(super) fn grow(&mut self, top: usize, source: &impl Source, rows: Vec<u32>, ruler: &Ruler) {
        let (all, cached) = (rows.len(), (CACHED_COORDINATES / self.width.max(1)).max(LEAF));
        let mut splitter = Splitter { source, ruler, rows };
        let (mut pending, mut branches) = (vec![(top, 0..all)], Vec::new());
        while let Some((at, part)) = pending.pop() {
            let rows = splitter.rows[part.clone()].iter().copied();
            // A small part of many points is scattered in memory, and is split faster from a copy.
            // Each such call has at most an eighth of the cases, so calls nest only a few deep.
            let is_scattered = all > cached && part.len() <= all / 8;
            match source.as_cloud() {
                Some(cloud) if part.len() <= LEAF => {
                    let points =
                        rows.map(|row| (cloud.slots[row as usize], cloud.point(row as usize)));
                    self.nodes[at] = Node::Leaf(Group::of(self.width, points));
                }
                cloud if is_scattered || cloud.is_none() && part.len() <= cached => {
                    self.grow(at, &source.copy(rows), (0..part.len() as u32).collect(), ruler);
                }
                _ => {
                    let (allowance, parts) = (part.len() / 4, splitter.divide(part));
                    let children: Vec<usize> = parts.iter().map(|_| self.reserve()).collect();
                    branches.push((at, Branch::new(children.iter().copied(), allowance)));
                    pending.extend(children.into_iter().zip(parts));
                }
            }
        }
        // In reverse, every branch comes after its children.
        for (at, mut branch) in branches.into_iter().rev() {
            self.enclose_children(&mut branch);
            self.nodes[at] = Node::Branch(Box::new(branch));
        }
    }

    /// The position of a new node.
    fn reserve(&mut self) -> usize {
        self.free.pop().unwrap_or_else(|| {
            self.nodes.push(Node::Free);
            self.nodes.len() - 1
        })
    }

    pub(super) fn enclose_children(&self, branch: &mut Branch) {
        let mut empty = [Run::default(); 2];
        empty[0].0[..branch.count].fill(f32::MAX.to_bits());
        empty[1].0[..branch.count].fill(f32::MIN.to_bits());
        branch.boxes = vec![empty; self.width];
        for lane in 0..branch.count {
            match &self.nodes[branch.children.0[lane] as usize] {
                Node::Leaf(leaf) => {
                    branch.least_slots.0[lane] = leaf.slots().fold(VACANT, u32::min);
                    vectorised!(simd => leaf.extents(simd, |axis, [low, high]| {
                        (branch.boxes[axis][0].0[lane], branch.boxes[axis][1].0[lane]) = (low.to_bits(), high.to_bits());
                    }));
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

/// Reorders rows of a source so that each part is a range. Within a part, slots keep rising.
struct Splitter<'a, S> {
    source: &'a S,
    ruler: &'a Ruler,
    rows: Vec<u32>,
}

impl<S: Source> Splitter<'_, S> {
    /// Splits the largest part until there are sixteen, or until each would fill a subtree one
    /// level lower: a level of nearly empty branches costs as much to search as a full one.
    fn divide(&mut self, whole: Range<usize>) -> Vec<Range<usize>> {
        let mut enough = LEAF;
        while enough * RUN < whole.len() {
            enough *= TYPICAL_CHILDREN;
        }
        let (mut parts, mut spare) = (vec![whole], Vec::new());
        while parts.len() < RUN {
            let at = argmax(&parts.iter().map(Range::len).collect::<Vec<_>>());
            let Range { start, end } = parts[at];
            if end - start <= enough {
                break;
            }
            let middle = start + self.split(start..end, &mut spare);
            parts.splice(at..=at, [start..middle, middle..end]);
        }
        parts
    }

    /// Splits a part in two, and gives the size of the first. If nothing separates, it is halved.
    fn split(&mut self, part: Range<usize>, spare: &mut Vec<u32>) -> usize {
        let cut = self.cut(&self.rows[part.clone()]);
        let rows = &mut self.rows[part];
        let Some((axis, threshold)) = cut else { return rows.len() / 2 };
        spare.resize(rows.len(), 0);
        let (mut below, mut above) = (0, 0);
        for at in 0..rows.len() {
            let row = rows[at];
            let is_below = self.source.coordinate(row, axis) <= threshold;
            (rows[below], spare[above]) = (row, row);
            below += usize::from(is_below);
            above += usize::from(!is_below);
        }
        rows[below..].copy_from_slice(&spare[..above]);
        if below == 0 || above == 0 { rows.len() / 2 } else { below }
    }

    /// The coordinate to split some rows on, and where: judged on a sample or, if that is all
    /// alike, on the first two rows that differ.
    fn cut(&self, rows: &[u32]) -> Option<(usize, f32)> {
        let Self { source, ruler, .. } = *self;
        let sample = rows.iter().copied().step_by(rows.len().div_ceil(SAMPLE));
        let cut = match source.as_cloud() {
            Some(cloud) => widest(sample.clone().map(|row| cloud.point(row as usize)), ruler),
            None => widest(source.copy(sample.clone()).iter().map(|(_, point)| point), ruler),
        };
        let settled = |(axis, mean): (usize, f32)| {
            let values: Vec<f32> = sample.map(|row| source.coordinate(row, axis)).collect();
            (axis, if axis < ruler.numbers { between_clusters(&values, mean) } else { mean })
        };
        cut.map(settled).or_else(|| {
            (0..ruler.weights.len()).filter(|&axis| ruler.weights[axis] > 0.0).find_map(|axis| {
                let mut values = rows.iter().map(|&row| source.coordinate(row, axis));
                let first = values.next()?;
                Some((axis, values.find(|&value| value != first)?.min(first)))
            })
        })
    }
}

/// The coordinate of greatest weighted spread among some points, and its mean.
fn widest<'a>(
    sample: impl ExactSizeIterator<Item = &'a [f32]>,
    ruler: &Ruler,
) -> Option<(usize, f32)> {
    let (width, count, mut sample) = (ruler.weights.len(), sample.len() as f32, sample.peekable());
    let first = *sample.peek()?;
    let (mut sums, mut squares) = (vec![0.0; width], vec![0.0f32; width]);
    let (mut changes, mut previous) = (vec![0.0f32; width - ruler.numbers], first);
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
    let spreads: Vec<f32> = (0..width).map(spread).collect();
    let axis = argmax(&spreads);
    (*spreads.get(axis)? > 0.0).then(|| (axis, first[axis] + sums[axis] / count))
}

/// Moves a cut to halfway between the means of its two sides, a few times: the boxes get tighter.
fn between_clusters(values: &[f32], mut cut: f32) -> f32 {
    const ROUNDS: usize = 3;
    let total: f32 = values.iter().sum();
    for _ in 0..ROUNDS {
        let (mut sum, mut below) = (0.0, 0);
        for &value in values {
            sum += if value <= cut { value } else { 0.0 };
            below += usize::from(value <= cut);
        }
        if below == 0 || below == values.len() {
            break;
        }
        cut = (sum / below as f32).midpoint((total - sum) / (values.len() - below) as f32);
    }
    cut
}
