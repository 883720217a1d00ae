//! The neighbours' correction: how often each class is seen nearby, over how often the tree expects it.

use core_data::Error;
use core_data::internal::numeric::median;
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use super::grow::spaced;
use crate::map::{NEIGHBOURS, Point, PointIndex, SegmentIndex, squared_distance, z_order};

/// Rows added to both the seen and the expected, so that the correction fades far from the data.
const PRIOR_ROWS: f64 = 0.5;
/// The reach is this many times the usual distance to the fourth nearest row.
const REACH_FACTOR: f64 = 1.5;
const REACH_RANK: usize = 4;
const REACH_SAMPLE: usize = 512;

/// The training rows, as the correction needs them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Neighbours {
    pub(super) points: Vec<Point>,
    pub(super) classes: Vec<u8>,
    /// The tree's probabilities, by row and then by class.
    pub(super) expected: Vec<f32>,
}

impl Neighbours {
    /// Stores the rows along a Z-shaped curve, so that neighbours share cache lines.
    pub(super) fn new(points: &[Point], classes: &[u32], expected: &[f32]) -> Self {
        let (order, width) = (z_order(points), expected.len() / points.len());
        let mut ordered = Vec::with_capacity(expected.len());
        order
            .iter()
            .for_each(|&row| ordered.extend(expected[row * width..][..width].iter().copied()));
        Self {
            points: order.iter().map(|&row| points[row]).collect(),
            classes: order.iter().map(|&row| classes[row] as u8).collect(),
            expected: ordered,
        }
    }
}

/// The index of the neighbours.
#[derive(Clone, Debug)]
pub(super) struct Correction {
    index: PointIndex,
    /// The distance at which a neighbour counts for half: 0 if all rows are at one place.
    reach: f64,
}

/// What is found about one place.
pub(super) struct Tally {
    /// For each class, the weight seen and the weight expected.
    pub(super) weights: SmallVec<[[f64; 2]; 16]>,
    /// The neighbours that count.
    pub(super) rows: SmallVec<[u32; NEIGHBOURS]>,
    /// Those that are behind a barrier.
    pub(super) hidden: usize,
}

impl Tally {
    pub(super) fn factors(&self) -> impl Iterator<Item = f64> {
        self.weights.iter().map(|[seen, expected]| (PRIOR_ROWS + seen) / (PRIOR_ROWS + expected))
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
    pub(super) fn new(
        Neighbours { points, classes, expected }: &Neighbours,
        class_count: usize,
    ) -> Result<Self, Error> {
        let is_sound = !points.is_empty()
            && (classes.len(), expected.len()) == (points.len(), points.len() * class_count)
            && points.as_flattened().iter().all(|value| value.abs() < 1e153)
            && classes.iter().all(|&class| usize::from(class) < class_count)
            && expected.iter().all(|probability| (0.0..=1.001).contains(probability));
        Error::check_invariant(is_sound, "a place, a class and probabilities for each neighbour")?;
        let index = PointIndex::new(points);
        let mut reach = usual_spacing(points, &index);
        if reach == 0.0 {
            // Rows are stacked at a few places, so the spacing of those places is what counts.
            let mut places = points.clone();
            places.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
            places.dedup();
            reach = usual_spacing(&places, &PointIndex::new(&places));
        }
        Ok(Self { index, reach: REACH_FACTOR * reach })
    }

    /// Nothing for a missing place, or if all rows are at one place.
    #[inline]
    pub(super) fn tally(
        &self,
        neighbours: &Neighbours,
        point: Point,
        barriers: Option<&SegmentIndex>,
    ) -> Option<Tally> {
        let squared_reach = self.reach * self.reach;
        if !squared_reach.is_normal() || point.iter().any(|value| value.is_nan()) {
            return None;
        }
        let classes = neighbours.expected.len() / neighbours.points.len();
        let mut tally =
            Tally { weights: smallvec![[0.0; 2]; classes], rows: SmallVec::new(), hidden: 0 };
        let clearing =
            barriers.map(|barriers| (barriers, squared_distance(point, barriers.nearest(point))));
        let weights = &mut tally.weights[..];
        for row in self.index.nearest(point).rows() {
            let neighbour = neighbours.points[row];
            let squared = squared_distance(point, neighbour);
            if clearing.is_some_and(|(barriers, clear)| {
                squared >= clear && barriers.is_crossed_by([point, neighbour])
            }) {
                tally.hidden += 1;
                continue;
            }
            let weight = squared_reach / (squared_reach + squared);
            weights[usize::from(neighbours.classes[row])][0] += weight;
            for ([_, sum], &expected) in
                weights.iter_mut().zip(&neighbours.expected[row * classes..])
            {
                *sum += weight * f64::from(expected);
            }
            tally.rows.push(row as u32);
        }
        Some(tally)
    }
}

/// The median distance from a point to its fourth nearest other point, or to its farthest.
fn usual_spacing(points: &[Point], index: &PointIndex) -> f64 {
    let spacing = |at: usize| {
        let other = index.nearest(points[at]).rows().take(REACH_RANK + 1).last().unwrap_or(at);
        squared_distance(points[at], points[other]).sqrt()
    };
    median(&spaced(points.len(), REACH_SAMPLE).map(spacing).collect::<Vec<_>>()).unwrap_or(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_neighbours_of_one_class_turn_an_even_chance_to_four_to_one() {
        let points = vec![[0.0, 0.0], [3.0, 4.0]];
        let correction = Correction { index: PointIndex::new(&points), reach: 5.0 };
        let neighbours = Neighbours { points, classes: vec![1, 1], expected: vec![0.5; 4] };
        let mut probabilities = [0.5; 2];
        correction.tally(&neighbours, [0.0; 2], None).unwrap().correct(&mut probabilities);
        assert!((probabilities[0] - 0.2).abs() < 1e-12 && (probabilities[1] - 0.8).abs() < 1e-12);
    }
}
