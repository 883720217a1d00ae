//! Points, lines and polygons, in the user's coordinates.

use core_data::text::quoted;
use core_data::{Error, Message, Place};
use serde::{Deserialize, Serialize};

use super::{Frame, Point};

/// The shapes of a layer or of barriers, in the same coordinates as the table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Shapes {
    /// A point is a path of one position.
    paths: Vec<Vec<Point>>,
    /// Closed rings: the outer one, then the holes.
    polygons: Vec<Vec<Vec<Point>>>,
    /// Whether an edge in degrees runs through every longitude between its ends, as GeoJSON's do,
    /// and not the short way round the globe.
    #[serde(default)]
    pub(super) is_geojson: bool,
}

impl Shapes {
    /// No shapes yet.
    pub fn new() -> Self {
        Self::default()
    }

    pub(super) fn of_geojson() -> Self {
        Self { is_geojson: true, ..Self::new() }
    }

    /// Adds a point.
    pub fn point(self, position: [f64; 2]) -> Self {
        self.line([position])
    }

    /// Adds a line through these positions.
    pub fn line(mut self, positions: impl IntoIterator<Item = [f64; 2]>) -> Self {
        self.paths.extend(Some(Vec::from_iter(positions)).filter(|path| !path.is_empty()));
        self
    }

    /// Adds a polygon: its outer ring, then its holes. Rings may be open, and may run either way.
    pub fn polygon(mut self, rings: impl IntoIterator<Item = Vec<[f64; 2]>>) -> Self {
        let close = |mut ring: Vec<Point>| {
            let first = *ring.first()?;
            ring.extend((ring.len() == 1 || ring.last() != Some(&first)).then_some(first));
            Some(ring)
        };
        self.polygons.push(rings.into_iter().filter_map(close).collect());
        self
    }

    /// Adds all of other shapes.
    pub(crate) fn and(mut self, other: Self) -> Self {
        self.is_geojson |= other.is_geojson;
        self.paths.extend(other.paths);
        self.polygons.extend(other.polygons);
        self
    }

    pub(super) fn paths(&self) -> &[Vec<Point>] {
        &self.paths
    }

    pub(super) fn polygons(&self) -> &[Vec<Vec<Point>>] {
        &self.polygons
    }

    /// The positions of each point, line and ring.
    pub fn outlines(&self) -> impl Iterator<Item = &[[f64; 2]]> {
        self.paths.iter().chain(self.polygons.iter().flatten()).map(Vec::as_slice)
    }

    pub(crate) fn positions(&self) -> impl Iterator<Item = Point> {
        self.outlines().flatten().copied()
    }

    /// An error about the layer of this name.
    pub(crate) fn error(name: &str, problem: impl Into<Message>) -> Error {
        Place::default().error(Message::from(format!("layer {}: ", quoted(name))) + problem)
    }

    pub(crate) fn check(&self, name: &str, frame: &Frame) -> Result<(), Error> {
        if self.outlines().next().is_none() || self.outlines().any(<[Point]>::is_empty) {
            return Err(Self::error(name, "it has no shapes"));
        }
        let fault = |position: Point| match position.iter().all(|value| value.is_finite()) {
            true => Frame::fault(frame.is_globe(), position).map(|fault| fault.1),
            false => Some("a position is not finite".into()),
        };
        self.positions().find_map(fault).map_or(Ok(()), |problem| Err(Self::error(name, problem)))
    }
}
