//! The training rows as the correction needs them: for each place, the classes that were seen
//! there, and what the tree expects of its rows.

use core_data::Error;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::map::{Point, are_moderate, z_order};
use crate::place_tree::grow::Data;
use crate::place_tree::tree::Tree;

/// With more classes, what the tree expects is kept as the few leaves that the rows reach.
const FEW_CLASSES: usize = 12;
/// Smaller shares of a row in a leaf are dropped.
const MIN_SHARE: f32 = 1e-3;
/// The places that one task sums up.
const CHUNK: usize = 4096;

/// Each place has a short list of slots, with a number of rows for each. The first slots are the
/// classes that were seen. Then come the classes that are expected, or the tree's nodes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Neighbours {
    /// Along a Z-shaped curve, so that near places share cache lines.
    pub(super) points: Vec<Point>,
    pub(super) rows: Vec<u32>,
    pub(super) are_by_node: bool,
    /// Where each place's list starts, and last where the lists end.
    starts: Vec<usize>,
    slots: Vec<u16>,
    amounts: Vec<f32>,
}

/// The same in format version 1: each row apart, with its class and the tree's probabilities.
#[derive(Deserialize)]
pub(super) struct Rows {
    points: Vec<Point>,
    classes: Vec<u8>,
    expected: Vec<f32>,
}

impl From<Rows> for Neighbours {
    fn from(Rows { points, classes, expected }: Rows) -> Self {
        let (mut all, width) = (Self::empty(false), (expected.len() / points.len().max(1)).max(1));
        for ((point, class), expected) in
            points.into_iter().zip(classes).zip(expected.chunks(width))
        {
            let expected = (width..).zip(expected.iter().copied());
            all.push(point, 1, [(class.into(), 1.0)].into_iter().chain(expected));
        }
        all
    }
}

impl Neighbours {
    fn empty(are_by_node: bool) -> Self {
        let (points, rows, slots, amounts) = Default::default();
        Self { points, rows, are_by_node, starts: vec![0], slots, amounts }
    }

    fn push(&mut self, point: Point, rows: u32, list: impl Iterator<Item = (usize, f32)>) {
        for (slot, amount) in list {
            self.slots.push(slot as u16);
            self.amounts.push(amount);
        }
        self.points.push(point);
        self.rows.push(rows);
        self.starts.push(self.slots.len());
    }

    pub(super) fn new(data: &Data<'_>, tree: &Tree) -> Self {
        let (classes, order) = (data.class_count, z_order(data.points));
        let places: Vec<&[usize]> =
            order.chunk_by(|&a, &b| data.points[a] == data.points[b]).collect();
        let are_by_node = classes > FEW_CLASSES;
        let sum_up = |places: &[&[usize]]| {
            let mut part = Self::empty(are_by_node);
            let mut sums = vec![0.0; part.slot_count(classes, tree)];
            for &rows in places {
                let (seen, expected) = sums.split_at_mut(classes);
                for &row in rows {
                    let site = data.site(row as u32);
                    seen[data.classes[row] as usize] += 1.0;
                    if are_by_node {
                        tree.reach(&site, &data.frame, |leaf, share| expected[leaf] += share);
                    } else {
                        tree.blend(&site, &data.frame, expected);
                    }
                }
                let least = if are_by_node { MIN_SHARE } else { f32::MIN_POSITIVE };
                let list = sums.iter_mut().map(|sum| std::mem::take(sum) as f32).enumerate();
                part.push(
                    data.points[rows[0]],
                    rows.len() as u32,
                    list.filter(|one| one.1 >= least),
                );
            }
            part
        };
        let mut all = Self::empty(are_by_node);
        for part in places.par_chunks(CHUNK).map(sum_up).collect::<Vec<_>>() {
            (0..part.points.len())
                .for_each(|at| all.push(part.points[at], part.rows[at], part.list(at)));
        }
        all
    }

    pub(super) fn slot_count(&self, classes: usize, tree: &Tree) -> usize {
        classes + if self.are_by_node { tree.nodes.len() } else { classes }
    }

    #[inline(always)]
    pub(super) fn list(&self, place: usize) -> impl Iterator<Item = (usize, f32)> {
        let range = self.starts[place]..self.starts[place + 1];
        let slots = self.slots[range.clone()].iter().map(|&slot| usize::from(slot));
        slots.zip(self.amounts[range].iter().copied())
    }

    pub(super) fn check(&self, classes: usize, tree: &Tree) -> Result<(), Error> {
        let Self { points, rows, starts, slots, amounts, .. } = self;
        let slot_count = self.slot_count(classes, tree);
        let is_sound = !points.is_empty()
            && (rows.len(), starts.len(), amounts.len())
                == (points.len(), points.len() + 1, slots.len())
            && are_moderate(points.as_flattened())
            && starts.is_sorted()
            && starts.last() == Some(&slots.len())
            && slots.iter().all(|&slot| usize::from(slot) < slot_count)
            && amounts.iter().all(|amount| (0.0..1e10).contains(amount));
        Error::check_invariant(is_sound, "a place, classes and probabilities for each neighbour")
    }
}
