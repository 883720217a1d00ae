//! The edges of a tree's place tests, for drawing on a map.

use std::f64::consts::TAU;

use serde::Serialize;

use super::Map;
use super::test::{Measure, Place, Shape, Test};
use crate::map::{Frame, Point, dot};
use crate::view::total;

/// Points along each edge.
const STEPS: usize = 400;

/// Where a place test changes its outcome.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Boundary {
    /// What holds on one side.
    pub condition: String,
    /// The training rows that it divides.
    pub rows: usize,
    /// The parts of the edge that lie in the training area and that the place tests above it let a
    /// row reach, in the user's coordinates.
    pub lines: Vec<Vec<[f64; 2]>>,
}

impl Map<'_> {
    /// The place tests of the tree, or of a forest's first, those that divide most rows first.
    pub fn boundaries(self) -> Vec<Boundary> {
        let (terrain, nodes) = (self.terrain, &self.tree.nodes);
        let (frame, mut boundaries) = (&terrain.frame, Vec::new());
        let mut open = vec![(0, Vec::<(&Place, f64, bool)>::new())];
        while let Some((at, above)) = open.pop() {
            let Some((test, first)) = &nodes[at].split else { continue };
            let mut sides = [(*first, above.clone()), (first + 1, above.clone())];
            if let Test::AtMost { measure: Measure::Place(place), threshold, .. } = test {
                let is_reached = |point| {
                    terrain.covers(point)
                        && above.iter().all(|&(place, limit, passes)| {
                            (place.measure(point, frame) <= limit) == passes
                        })
                };
                let edge = edge(place, *threshold, frame, 1.5 * terrain.area.longer_side());
                let parts = edge.split(|&point| !is_reached(point)).filter(|part| part.len() > 1);
                let lines =
                    parts.map(|part| part.iter().map(|&point| frame.unproject(point)).collect());
                let (condition, rows) =
                    (self.condition(test, true, None), total(&nodes[at].counts));
                boundaries.push(Boundary { condition, rows, lines: lines.collect() });
                sides[0].1.push((place, *threshold, true));
                sides[1].1.push((place, *threshold, false));
            }
            open.extend(sides);
        }
        boundaries.sort_by_key(|boundary| std::cmp::Reverse(boundary.rows));
        boundaries
    }
}

/// Points at which the measure equals the threshold. A straight edge runs `length` each way.
fn edge(place: &Place, threshold: f64, frame: &Frame, length: f64) -> Vec<Point> {
    let [along, across] = place.axes.map(|axis| axis.map(|part| part / dot(axis, axis)));
    let at = |parts: Point| {
        [0, 1].map(|axis| place.point[axis] + dot(parts, [along[axis], across[axis]]))
    };
    let point = |step: usize| {
        let share = step as f64 / STEPS as f64;
        if let Shape::Side(_) = place.shape {
            return at([threshold, length * (2.0 * share - 1.0)]);
        }
        // On the globe the scale varies across a disc, so the first guess is adjusted.
        let guess = <[f64; 2]>::from(libm::sincos(TAU * share)).map(|part| part * threshold);
        let found = place.measure(at(guess), frame);
        at(guess.map(|part| if found > 0.0 { part * (threshold / found) } else { part }))
    };
    (0..=STEPS).map(point).collect()
}
