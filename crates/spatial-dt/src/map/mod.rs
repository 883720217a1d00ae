//! Geometry: the plane that places lie in, indexes of points and shapes, grids, and GeoJSON.

mod boxes;
mod frame;
mod geojson;
mod grid;
mod nearest;
mod segments;
mod shapes;

pub(crate) use boxes::Bounds;
pub(crate) use frame::{Frame, METRES};
pub use geojson::read_points;
pub use grid::Grid;
pub(crate) use nearest::{PointIndex, z_order};
pub(crate) use segments::{SegmentIndex, Sight};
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

/// Whether stored numbers are small enough to square.
pub(crate) fn are_moderate(numbers: &[f64]) -> bool {
    numbers.iter().all(|number| number.abs() < 1e153)
}

/// A value rounded to the greatest power of ten within `precision`, so that it prints short.
pub(crate) fn rounded(value: f64, precision: f64) -> f64 {
    let power = libm::log10(precision).floor();
    let ten = libm::pow(10.0, power.abs());
    let short = if power < 0.0 { (value * ten).round() / ten } else { (value / ten).round() * ten };
    if short.is_finite() { short } else { value }
}
