//! Geometry: the plane that places lie in, indexes of points and shapes, and GeoJSON.

mod boxes;
mod frame;
mod geojson;
mod nearest;
mod segments;
mod shapes;

pub(crate) use boxes::Bounds;
pub(crate) use frame::Frame;
pub use geojson::read_points;
pub(crate) use nearest::{NEIGHBOURS, PointIndex, z_order};
pub(crate) use segments::SegmentIndex;
pub use shapes::Shapes;

/// East, then north.
pub(crate) type Point = [f64; 2];

/// The step from one point to another.
#[inline(always)]
pub(crate) fn offset(from: Point, to: Point) -> Point {
    [to[0] - from[0], to[1] - from[1]]
}

#[inline(always)]
pub(crate) fn dot(first: Point, second: Point) -> f64 {
    first[0] * second[0] + first[1] * second[1]
}

#[inline(always)]
pub(crate) fn squared_distance(first: Point, second: Point) -> f64 {
    let step = offset(first, second);
    dot(step, step)
}
