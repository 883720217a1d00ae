//! The best test of the place: a half-plane, or a disc or an ellipse about a cluster's centre.

use std::ops::Range;
use std::sync::LazyLock;

use core_data::internal::numeric::vectorised;
use core_data::internal::numeric::{dot, ln};
use smallvec::SmallVec;

use super::sampling::Candidates;
use super::sweep::{Best, Group, Trials};
use crate::map::{Bounds, Point, offset, rounded};
use crate::place_tree::selection::centre;
use crate::place_tree::test::{DIRECTIONS, Measure, Place, Shape, Test};

/// A cluster needs this many rows to have a shape.
const MIN_ROWS: usize = 3;
/// A centre is rounded to about this share of the spread about it.
const PRECISION: f64 = 0.01;
/// An ellipse is harder to read than a disc, and has two more numbers to fit noise with.
const ELLIPSE_COST: f64 = 4.0;
const MAX_STRETCH: f64 = 6.0;

static SIDES: LazyLock<[[Point; 2]; DIRECTIONS as usize]> =
    LazyLock::new(|| std::array::from_fn(|way| Shape::Side(way as u8).axes()));

/// A shape in the node's own coordinates.
#[derive(Clone, Copy)]
struct Proposal {
    shape: Shape,
    centre: [f32; 2],
    spread: f64,
}

#[derive(Default)]
pub(super) struct PlaceSearch {
    points: Vec<Point>,
    /// The points from the middle of their box, in units of its longer side.
    local: [Vec<f32>; 2],
    /// What turns a distance in the plane into a chord of the globe, but for a constant.
    shrinks: Vec<f32>,
    centred: [Vec<f32>; 2],
    trials: Trials,
}

impl PlaceSearch {
    pub(super) fn run(&mut self, group: &Group<'_>, candidates: &mut Candidates) -> Best<Test> {
        if !group.data.has_places {
            return Best::new();
        }
        let (frame, mut best) = (&group.data.frame, Best::new());
        let (origin, unit) = vectorised!(self.gather(group));
        let side = |way| Proposal { shape: Shape::Side(way), centre: [0.0; 2], spread: 1.0 };
        let mut proposals: SmallVec<[Proposal; 16]> = (0..DIRECTIONS).map(side).collect();
        for cluster in group.clusters().into_iter().filter(|cluster| cluster.len() >= MIN_ROWS) {
            proposals.extend(self.shapes_about(cluster));
        }
        let cost = ln(proposals.len() as f64);
        self.trials.values.resize(group.rows.len(), 0.0);
        for proposal in proposals.into_iter().filter(|_| candidates.tries()) {
            vectorised!(self.measure(proposal));
            let toll = if let Shape::Ellipse { .. } = proposal.shape { ELLIPSE_COST } else { 0.0 };
            self.trials.offer(group, cost + toll, proposal, &mut best);
        }
        best.and_then(|(Proposal { shape, centre, spread }, between)| {
            let centre =
                frame.unproject([0, 1].map(|axis| origin[axis] + unit * f64::from(centre[axis])));
            let precision = frame.given_length(PRECISION * spread * unit);
            let place = Place::new(centre.map(|value| rounded(value, precision)), shape, frame);
            self.trials.test(group, Measure::Place(place.into()), between)
        })
    }

    /// Fills the node's own coordinates, and gives their origin and unit.
    #[inline(always)]
    fn gather(&mut self, Group { data, rows, .. }: &Group<'_>) -> (Point, f64) {
        self.points.clear();
        self.points.extend(rows.iter().map(|&row| data.points[row as usize]));
        let bounds = Bounds::around(self.points.iter().copied());
        let (origin, unit) =
            ([0, 1].map(|axis| bounds.low[axis].midpoint(bounds.high[axis])), bounds.unit());
        let [xs, ys] = &mut self.local;
        for values in [&mut *xs, ys, &mut self.shrinks] {
            values.resize(rows.len(), 1.0);
        }
        let scale = 1.0 / unit;
        for ((x, y), &point) in xs.iter_mut().zip(ys).zip(&self.points) {
            let step = offset(origin, point);
            (*x, *y) = ((step[0] * scale) as f32, (step[1] * scale) as f32);
        }
        if data.frame.is_globe() {
            for (shrink, &point) in self.shrinks.iter_mut().zip(&self.points) {
                *shrink = (data.frame.scale(point) as f32).sqrt();
            }
        }
        (origin, unit)
    }

    /// A disc about a cluster's centre, and the ellipse of its covariance.
    fn shapes_about(&mut self, run: Range<usize>) -> impl Iterator<Item = Proposal> + use<> {
        let centre = [0, 1].map(|axis| {
            self.centred[axis].clear();
            self.centred[axis].extend_from_slice(&self.local[axis][run.clone()]);
            centre(&mut self.centred[axis])
        });
        let [xs, ys] = &self.centred;
        let [xx, xy, yy] = vectorised!([dot(xs, xs), dot(xs, ys), dot(ys, ys)])
            .map(|sum| f64::from(sum) / run.len() as f64);
        let (mean, excess) = (1.001 * xx.midpoint(yy), libm::hypot((xx - yy) / 2.0, xy));
        let stretch = rounded(((mean + excess) / (mean - excess)).sqrt(), 0.1).min(MAX_STRETCH);
        let bearing = (90.0 - libm::atan2(2.0 * xy, xx - yy).to_degrees() / 2.0).round();
        let ellipse = (stretch > 1.0).then_some(Shape::Ellipse { bearing, stretch });
        let spread = mean.sqrt().max(1e-4);
        [Shape::Disc].into_iter().chain(ellipse).map(move |shape| Proposal {
            shape,
            centre,
            spread,
        })
    }

    #[inline(always)]
    fn measure(&mut self, Proposal { shape, centre, .. }: Proposal) {
        let axes =
            if let Shape::Side(way) = shape { SIDES[usize::from(way)] } else { shape.axes() };
        let ([along, across], [xs, ys]) =
            (axes.map(|axis| axis.map(|part| part as f32)), &self.local);
        let rows = self.trials.values.iter_mut().zip(xs).zip(ys);
        for (((value, x), y), shrink) in rows.zip(&self.shrinks) {
            let (x, y) = (x - centre[0], y - centre[1]);
            let (along, across) = (along[0] * x + along[1] * y, across[0] * x + across[1] * y);
            *value = match shape {
                Shape::Side(_) => along,
                Shape::Disc => (x * x + y * y).sqrt() * shrink,
                Shape::Ellipse { .. } => (along * along + across * across).sqrt(),
            };
        }
    }
}
