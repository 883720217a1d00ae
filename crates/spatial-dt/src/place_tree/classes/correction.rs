//! The neighbours' correction: how often each class is seen nearby, over how often the tree expects it.

use core_data::internal::numeric::median;
use smallvec::{SmallVec, smallvec};

use super::neighbours::Neighbours;
use crate::map::{Point, PointIndex, SegmentIndex, Sight, squared_distance};
use crate::place_tree::grow::spaced;
use crate::place_tree::tree::Tree;

/// The nearest places count, each with all its rows, until they have this many.
const NEIGHBOURS: usize = 20;
/// Rows added to both the seen and the expected, so that the correction fades far from the data.
const PRIOR_ROWS: f64 = 0.5;
/// The reach is this many times the usual distance to the fourth nearest row.
const REACH_FACTOR: f64 = 1.5;
const REACH_RANK: usize = 4;
const REACH_SAMPLE: usize = 512;

/// The index of the neighbours.
#[derive(Clone, Debug)]
pub(super) struct Correction {
    index: PointIndex,
    /// The distance at which a neighbour counts for half: 0 if all rows are at one place.
    reach: f64,
}

/// What is found about one place.
pub(super) struct Tally {
    /// The weight seen of each class, then the weight expected of each.
    weights: SmallVec<[f64; 32]>,
    /// The places that count.
    pub(super) places: SmallVec<[u32; NEIGHBOURS]>,
    /// The rows that are behind a barrier.
    pub(super) hidden: usize,
}

impl Tally {
    pub(super) fn factors(&self) -> impl Iterator<Item = f64> {
        let (seen, expected) = self.weights.split_at(self.weights.len() / 2);
        seen.iter()
            .zip(expected)
            .map(|(seen, expected)| (PRIOR_ROWS + seen) / (PRIOR_ROWS + expected))
    }

    pub(super) fn correct(&self, probabilities: &mut [f64]) {
        probabilities
            .iter_mut()
            .zip(self.factors())
            .for_each(|(probability, factor)| *probability *= factor);
        let sum: f64 = probabilities.iter().sum();
        probabilities.iter_mut().for_each(|probability| *probability /= sum);
    }
}

impl Correction {
    pub(super) fn new(Neighbours { points, .. }: &Neighbours) -> Self {
        let index = PointIndex::new(points.iter().copied());
        let mut reach = usual_spacing(points, &index);
        if reach == 0.0 {
            // Format version 1 kept the rows at one place apart.
            let mut places = points.clone();
            places.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
            places.dedup();
            reach = usual_spacing(&places, &PointIndex::new(places.iter().copied()));
        }
        Self { index, reach: REACH_FACTOR * reach }
    }

    /// Nothing for a missing place, or if all rows are at one place.
    #[inline]
    pub(super) fn tally(
        &self,
        neighbours: &Neighbours,
        tree: &Tree,
        point: Point,
        barriers: Option<&SegmentIndex>,
    ) -> Option<Tally> {
        let squared_reach = self.reach * self.reach;
        if !squared_reach.is_normal() || point.iter().any(|value| value.is_nan()) {
            return None;
        }
        let (classes, sight) = (tree.class_count(), Sight::from(point, barriers));
        let weights = smallvec![0.0; neighbours.slot_count(classes, tree)];
        let (mut tally, mut met) = (Tally { weights, places: SmallVec::new(), hidden: 0 }, 0);
        let (weights, mut last_squared) = (&mut tally.weights[..], 0.0);
        for place in self.index.nearest::<NEIGHBOURS>(point) {
            let (neighbour, rows) = (neighbours.points[place], neighbours.rows[place] as usize);
            let squared = squared_distance(point, neighbour);
            if met >= NEIGHBOURS && squared > last_squared {
                break;
            }
            (met, last_squared) = (met + rows, squared);
            if sight.is_blocked(neighbour) {
                tally.hidden += rows;
                continue;
            }
            let weight = squared_reach / (squared_reach + squared);
            neighbours
                .list(place)
                .for_each(|(slot, amount)| weights[slot] += weight * f64::from(amount));
            tally.places.push(place as u32);
        }
        if neighbours.are_by_node {
            let by_node: Vec<f64> = tally.weights.drain(classes..).collect();
            tally.weights.resize(2 * classes, 0.0);
            for (node, weight) in by_node.into_iter().enumerate().filter(|node| node.1 > 0.0) {
                let pairs = tally.weights[classes..].iter_mut().zip(tree.probabilities(node));
                pairs.for_each(|(sum, probability)| *sum += weight * probability);
            }
        }
        Some(tally)
    }
}

/// The median distance from a point to its fourth nearest other point, or to its farthest.
fn usual_spacing(points: &[Point], index: &PointIndex) -> f64 {
    let spacing = |at: usize| {
        let other = index.nearest::<{ REACH_RANK + 1 }>(points[at]).last().unwrap_or(at);
        squared_distance(points[at], points[other]).sqrt()
    };
    median(&spaced(points.len(), REACH_SAMPLE).map(spacing).collect::<Vec<_>>()).unwrap_or(0.0)
}
