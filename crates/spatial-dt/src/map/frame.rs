//! From the user's coordinates to a plane, and back.

use core_data::text::exact;
use core_data::{Message, Remedy};
use serde::{Deserialize, Serialize};

use super::{Point, dot, squared_distance};

/// The Earth's mean diameter, in metres.
const DIAMETER: f64 = 2.0 * 6_371_008.8;
/// The squares of larger planar coordinates would overflow.
const LARGEST: f64 = 1e152;

/// What follows a length on the globe.
pub(crate) const METRES: &str = " m";

type Vector = [f64; 3];

/// Planar coordinates stay as they are. Degrees are projected stereographically, which keeps
/// angles and circles, and from which true distances follow by a short formula.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(from = "Option<Point>", into = "Option<Point>")]
pub(crate) enum Frame {
    Plane,
    Globe {
        centre: Point,
        /// East, north and up at the centre.
        axes: [Vector; 3],
    },
}

impl From<Option<Point>> for Frame {
    fn from(centre: Option<Point>) -> Self {
        centre.map_or(Self::Plane, |centre @ [longitude, latitude]| {
            let axes = [[longitude + 90.0, 0.0], [longitude, latitude + 90.0], centre];
            Self::Globe { centre, axes: axes.map(unit_vector) }
        })
    }
}

impl From<Frame> for Option<Point> {
    fn from(frame: Frame) -> Self {
        if let Frame::Globe { centre, .. } = frame { Some(centre) } else { None }
    }
}

fn unit_vector(degrees: Point) -> Vector {
    let [(sin_lon, cos_lon), (sin_lat, cos_lat)] = degrees.map(|d| libm::sincos(d.to_radians()));
    [cos_lat * cos_lon, cos_lat * sin_lon, sin_lat]
}

fn degrees([x, y, z]: Vector) -> Point {
    [libm::atan2(y, x), libm::atan2(z, libm::hypot(x, y))].map(f64::to_degrees)
}

fn flatten(axes: &[Vector; 3], [x, y, z]: Vector) -> Point {
    let [east, north, up] = axes.map(|axis| axis[0] * x + axis[1] * y + axis[2] * z);
    // The antipode has no image, so a point a few metres from it stands in.
    if 1.0 + up < 1e-12 {
        return [DIAMETER * 1e6, 0.0];
    }
    [east, north].map(|along| DIAMETER * along / (1.0 + up))
}

impl Frame {
    /// How far from their centre training rows may lie, in metres.
    pub(crate) const REACH: f64 = 5e6;

    /// The frame for these coordinates, which become points of its plane.
    pub(crate) fn fit(are_degrees: bool, given: &mut [Point]) -> Self {
        if !are_degrees {
            return Self::Plane;
        }
        let vectors: Vec<Vector> = given.iter().copied().map(unit_vector).collect();
        let sum = [0, 1, 2].map(|axis| vectors.iter().map(|vector| vector[axis]).sum());
        let frame = Some(degrees(sum)).into();
        if let Self::Globe { axes, .. } = &frame {
            given
                .iter_mut()
                .zip(vectors)
                .for_each(|(point, vector)| *point = flatten(axes, vector));
        }
        frame
    }

    /// The axis that is out of range, and why. A missing coordinate is no fault.
    #[inline]
    pub(crate) fn fault(are_degrees: bool, given @ [x, y]: Point) -> Option<(usize, Message)> {
        if !are_degrees {
            let axis = given.iter().position(|value| value.abs() > LARGEST)?;
            return Some((
                axis,
                format!("{} is too large for a coordinate", exact(given[axis])).into(),
            ));
        }
        let (axis, range) = match given {
            _ if y.abs() > 90.0 => (1, "a latitude, from -90 to 90"),
            _ if x.abs() > 360.0 => (0, "a longitude, from -360 to 360"),
            _ => return None,
        };
        let hint = if x.abs() <= 90.0 && y.abs() <= 360.0 {
            "longitude and latitude may be swapped".into()
        } else {
            Message::from("if the coordinates are planar, declare them with ")
                + Remedy::option("planar")
        };
        Some((axis, Message::from(format!("{} is not {range}; ", exact(given[axis]))) + hint))
    }

    /// The farthest row and its distance, if that is beyond [`Self::REACH`].
    pub(crate) fn beyond_reach(&self, points: &[Point]) -> Option<(usize, f64)> {
        let squares = self.is_globe().then(|| points.iter().map(|&point| dot(point, point)))?;
        let (row, _) = squares.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        Some((row, self.distance([0.0; 2], points[row]))).filter(|far| far.1 > Self::REACH)
    }

    #[inline]
    pub(crate) fn is_globe(&self) -> bool {
        matches!(self, Self::Globe { .. })
    }

    pub(crate) fn is_valid(&self) -> bool {
        Option::<Point>::from(*self).is_none_or(|centre| centre.iter().all(|d| d.abs() <= 360.0))
    }

    /// Whether a point lies on the far half of the globe.
    pub(crate) fn is_far_side(&self, point: Point) -> bool {
        self.is_globe() && dot(point, point) > DIAMETER * DIAMETER
    }

    #[inline]
    pub(crate) fn project(&self, given: Point) -> Point {
        match self {
            Self::Plane => given,
            Self::Globe { axes, .. } => flatten(axes, unit_vector(given)),
        }
    }

    pub(crate) fn unproject(&self, point: Point) -> Point {
        let Self::Globe { axes: [east, north, up], .. } = self else { return point };
        let [x, y] = point.map(|metres| metres / DIAMETER);
        let height = (1.0 - x * x - y * y) / 2.0;
        degrees([0, 1, 2].map(|axis| x * east[axis] + y * north[axis] + height * up[axis]))
    }

    /// The true length of a unit of the plane, at a point.
    #[inline]
    pub(crate) fn scale(&self, point: Point) -> f64 {
        if self.is_globe() { 1.0 / (1.0 + dot(point, point) / (DIAMETER * DIAMETER)) } else { 1.0 }
    }

    /// The true distance between two points of the plane: along a great circle, on the globe.
    #[inline]
    pub(crate) fn distance(&self, first: Point, second: Point) -> f64 {
        let squared = squared_distance(first, second);
        if !self.is_globe() {
            return squared.sqrt();
        }
        let chord = (squared * self.scale(first) * self.scale(second)).sqrt();
        DIAMETER * libm::asin((chord / DIAMETER).clamp(0.0, 1.0))
    }

    /// A length of the plane in the user's coordinates, roughly.
    pub(crate) fn given_length(&self, length: f64) -> f64 {
        if self.is_globe() { (2.0 * length / DIAMETER).to_degrees() } else { length }
    }

    /// What follows a length in print.
    pub(crate) fn unit(&self) -> &'static str {
        if self.is_globe() { METRES } else { "" }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distances_are_great_circles_wherever_the_centre_is() {
        let degree = DIAMETER / 2.0 * 1f64.to_radians();
        for centre in [[0.0, 0.0], [180.0, -17.0], [30.0, 90.0]] {
            let frame = Frame::from(Some(centre));
            for (from, to, degrees) in [
                ([179.5, 0.0], [-179.5, 0.0], 1.0),
                ([10.0, 89.0], [-170.0, 88.0], 3.0),
                ([-60.0, -40.0], [-60.0, 50.0], 90.0),
            ] {
                let found = frame.distance(frame.project(from), frame.project(to));
                assert!((found / degree - degrees).abs() < 1e-8, "{centre:?} {from:?}: {found}");
                assert!(squared_distance(frame.unproject(frame.project(from)), from) < 1e-16);
            }
        }
    }
}
