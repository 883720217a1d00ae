//! What a model knows of the map: its frame, the area that it learned from, layers and barriers.

use core_data::{Error, Field, Schema};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::test::Site;
use crate::map::{Bounds, Frame, Point, SegmentIndex, Shapes};

/// A place is far from the training area once it is this many of the area's lengths away.
const FAR: f64 = 3.0;
/// In degrees, a layer that is far from the area is of another map only past this distance.
const MIN_REMOTE_METRES: f64 = 1e6;
/// A place is in the area if it is within this share of the area's length.
const MARGIN: f64 = 0.05;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Terrain {
    pub(super) frame: Frame,
    pub(super) area: Bounds,
    pub(super) layers: Vec<(String, Shapes)>,
    pub(super) barriers: Option<Shapes>,
}

/// The terrain's shapes, indexed.
#[derive(Clone, Debug)]
pub(super) struct Indexes {
    pub(super) layers: Vec<SegmentIndex>,
    pub(super) barriers: Option<SegmentIndex>,
}

/// A row to be answered.
pub(super) struct Query<'a> {
    cells: &'a [f64],
    point: Point,
    distances: SmallVec<[f64; 8]>,
}

impl Query<'_> {
    /// The cells of the schema's columns.
    pub(super) fn cells(&self) -> &[f64] {
        self.cells
    }
}

impl Site for Query<'_> {
    #[inline(always)]
    fn cell(&self, column: usize) -> f64 {
        self.cells.get(column).copied().unwrap_or_else(|| self.distances[column - self.cells.len()])
    }

    #[inline(always)]
    fn point(&self) -> Point {
        self.point
    }
}

impl Terrain {
    /// The columns that tests read: the table's, then the distance to each layer.
    pub(super) fn fields(&self, schema: &Schema) -> Vec<Field> {
        let distances =
            self.layers.iter().map(|(name, _)| Field::number(&format!("distance to {name}")));
        schema.fields().iter().cloned().chain(distances).collect()
    }

    pub(super) fn index(&self) -> Result<Indexes, Error> {
        Error::check_invariant(self.frame.is_valid(), "a centre on the globe")?;
        let index = |name: &str, shapes: &Shapes| {
            shapes.check(name, &self.frame)?;
            let index = SegmentIndex::new(shapes, &self.frame)?;
            self.misfit(shapes, index.bounds())
                .map_or(Ok(index), |problem| Err(Shapes::error(name, problem)))
        };
        Ok(Indexes {
            layers: self
                .layers
                .iter()
                .map(|(name, shapes)| index(name, shapes))
                .collect::<Result<_, _>>()?,
            barriers: self.barriers.as_ref().map(|shapes| index("barriers", shapes)).transpose()?,
        })
    }

    /// Refuses a layer so far from every row that it must be in other coordinates.
    pub(super) fn check_layers_are_near(&self, indexes: &Indexes) -> Result<(), Error> {
        let Bounds { low, high } = self.area;
        let centre = [0, 1].map(|axis| low[axis].midpoint(high[axis]));
        let least = if self.frame.is_globe() { MIN_REMOTE_METRES } else { 0.0 };
        let reach = ((FAR + 1.0) * self.area.longer_side()).max(least);
        for ((name, _), layer) in self.layers.iter().zip(&indexes.layers) {
            let distance = layer.distance(centre, &self.frame);
            if reach > 0.0 && distance > reach {
                let problem = format!(
                    "it lies {}{} from the rows, far beyond their extent; give both in the same coordinates, as nothing is reprojected",
                    core_data::text::number(distance),
                    self.frame.unit()
                );
                return Err(Shapes::error(name, problem));
            }
        }
        Ok(())
    }

    /// Why shapes seem to be in other coordinates than the rows.
    fn misfit(&self, shapes: &Shapes, bounds: &Bounds) -> Option<&'static str> {
        let could_be_degrees = |position| Frame::fault(true, position).is_none();
        if self.widened(FAR).meets(bounds) {
            None
        } else if shapes
            .positions()
            .any(|position| self.looks_swapped(position, self.frame.project(position)))
        {
            Some("it lies far from the rows, but among them if its coordinates are swapped")
        } else if !self.frame.is_globe()
            && shapes.positions().all(could_be_degrees)
            && !could_be_degrees(self.area.high)
        {
            Some(
                "it seems to be in degrees, and the rows are not; give both in the same coordinates",
            )
        } else {
            None
        }
    }

    fn widened(&self, share: f64) -> Bounds {
        let (Bounds { low, high }, margin) = (self.area, share * self.area.longer_side());
        Bounds { low: low.map(|value| value - margin), high: high.map(|value| value + margin) }
    }

    #[inline]
    fn is_within(&self, share: f64, point: Point) -> bool {
        self.widened(share).meets(&Bounds { low: point, high: point })
    }

    pub(super) fn covers(&self, point: Point) -> bool {
        self.is_within(MARGIN, point)
    }

    #[inline]
    fn looks_swapped(&self, [x, y]: Point, point: Point) -> bool {
        !self.is_within(FAR, point)
            && self.area.longer_side() > 0.0
            && self.covers(self.frame.project([y, x]))
    }

    /// A row whose first two cells are its coordinates, and what is wrong with them: the faulty axis,
    /// and the fault. Such a row has no place.
    #[inline]
    pub(super) fn query<'a>(
        &self,
        indexes: &Indexes,
        cells: &'a [f64],
    ) -> (Query<'a>, Option<(usize, core_data::Message)>) {
        let (given, mut point) = ([cells[0], cells[1]], self.frame.project([cells[0], cells[1]]));
        let problem = "the coordinates look swapped: the point lies far from the training rows, but among them if they are exchanged";
        let fault = Frame::fault(self.frame.is_globe(), given)
            .or_else(|| self.looks_swapped(given, point).then(|| (0, problem.into())));
        if fault.is_some() {
            point = [f64::NAN; 2];
        }
        let distances =
            indexes.layers.iter().map(|layer| layer.distance(point, &self.frame)).collect();
        (Query { cells, point, distances }, fault)
    }
}
