//! What a node asks of a row.

use core_data::{Field, Kind, code_of};
use serde::{Deserialize, Serialize};

use crate::map::{Frame, Point, dot, offset};

/// Half-planes face this many ways, from east round to west-north-west.
pub(super) const DIRECTIONS: u8 = 8;

/// A row as tests see it.
pub(super) trait Site {
    /// A column's cell. Distances to layers follow the table's columns.
    fn cell(&self, column: usize) -> f64;

    /// The place in the frame's plane.
    fn point(&self) -> Point;
}

/// A question whose "yes" leads to the first child.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Test {
    /// Is the category one of these, which are in rising order and may include the missing one?
    Among { column: usize, levels: Vec<u32> },
    /// Is the measure at most the threshold? Within `softness` of it, a row goes both ways.
    AtMost { measure: Measure, threshold: f64, softness: f64, gaps_pass: bool },
}

/// The threshold that every known value passes.
pub(super) const ANY_VALUE: f64 = f64::MAX;

impl Test {
    pub(super) fn at_most(measure: Measure, threshold: f64) -> Self {
        Self::AtMost { measure, threshold, softness: 0.0, gaps_pass: false }
    }

    /// The columns that it reads, other than as a place.
    pub(super) fn columns(&self) -> Vec<usize> {
        match self {
            Self::Among { column, .. } | Self::AtMost { measure: Measure::Number(column), .. } => {
                vec![*column]
            }
            Self::AtMost { .. } => self.terms().iter().map(|term| term.column).collect(),
        }
    }

    /// Those of its sum, if it tests one.
    pub(super) fn terms(&self) -> &[Term] {
        if let Self::AtMost { measure: Measure::Score(terms), .. } = self { terms } else { &[] }
    }

    /// Whether the row passes, and the share of it that does under a soft edge.
    #[inline(always)]
    pub(super) fn apply(&self, site: &impl Site, frame: &Frame) -> (bool, f64) {
        let passes = match self {
            Self::Among { column, levels } => {
                levels.binary_search(&code_of(site.cell(*column))).is_ok()
            }
            Self::AtMost { measure, threshold, softness, gaps_pass } => {
                let value = measure.of(site, frame);
                if (value - threshold).abs() < *softness {
                    return (value <= *threshold, 0.5 - 0.5 * (value - threshold) / softness);
                }
                (value <= *threshold) | (value.is_nan() & gaps_pass)
            }
        };
        (passes, f64::from(passes))
    }

    /// Checks a stored test against the columns, and rebuilds what is derived.
    pub(super) fn restore(&mut self, fields: &[Field], frame: &Frame) -> bool {
        let (measure, numbers) = match self {
            Self::Among { column, levels } => {
                return holds(fields, *column, Kind::Category) && levels.is_sorted();
            }
            Self::AtMost { measure, threshold, softness, .. } => (measure, [*threshold, *softness]),
        };
        are_finite(&numbers) && measure.restore(fields, frame)
    }
}

pub(super) fn holds(fields: &[Field], column: usize, kind: Kind) -> bool {
    fields.get(column).is_some_and(|field| field.kind() == kind)
}

pub(super) fn are_finite(numbers: &[f64]) -> bool {
    numbers.iter().all(|number| number.is_finite())
}

/// A number worked out from a row.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Measure {
    Number(usize),
    /// A weighted sum of a few numbers.
    Score(Vec<Term>),
    Place(Box<Place>),
}

impl Measure {
    /// Checks a stored measure against the columns, and rebuilds what is derived.
    pub(super) fn restore(&mut self, fields: &[Field], frame: &Frame) -> bool {
        match self {
            Self::Number(column) => holds(fields, *column, Kind::Number),
            Self::Score(terms) => !terms.is_empty() && terms.iter().all(|term| term.suits(fields)),
            Self::Place(place) => {
                **place = Place::new(place.centre, place.shape, frame);
                let is_known = !matches!(place.shape, Shape::Side(way) if way >= DIRECTIONS);
                is_known && are_finite(&place.point) && are_finite(place.axes.as_flattened())
            }
        }
    }

    /// NaN if the row lacks what it needs.
    #[inline(always)]
    pub(super) fn of(&self, site: &impl Site, frame: &Frame) -> f64 {
        match self {
            Self::Number(column) => site.cell(*column),
            Self::Score(terms) => terms
                .iter()
                .map(|term| term.weight * tamed(site.cell(term.column), term.range))
                .sum(),
            Self::Place(place) => place.measure(site.point(), frame),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Term {
    pub(super) column: usize,
    pub(super) weight: f64,
    /// The column's 1st percentile, median and 99th percentile.
    pub(super) range: [f64; 3],
}

impl Term {
    pub(super) fn suits(&self, fields: &[Field]) -> bool {
        holds(fields, self.column, Kind::Number)
            && self.weight.is_finite()
            && are_finite(&self.range)
            && self.range.is_sorted()
    }
}

/// A cell as scores read it: held within its usual range, and the median if it is missing.
#[inline(always)]
pub(super) fn tamed(cell: f64, [low, median, high]: [f64; 3]) -> f64 {
    let cell = if cell.is_nan() { median } else { cell };
    let cell = if cell < low { low } else { cell };
    if cell > high { high } else { cell }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Shape {
    /// How far a row lies from the centre in one of the [`DIRECTIONS`].
    Side(u8),
    /// Its distance from the centre.
    Disc,
    /// That distance with the part across the long axis multiplied by `stretch`. The long axis has
    /// this bearing, in degrees clockwise from north.
    Ellipse { bearing: f64, stretch: f64 },
}

/// In degrees clockwise from north.
pub(super) fn bearing_of(direction: u8) -> f64 {
    90.0 - 180.0 * f64::from(direction) / f64::from(DIRECTIONS)
}

impl Shape {
    /// What to multiply a step from the centre by, to get its parts along and across the shape.
    pub(super) fn axes(self) -> [Point; 2] {
        let (bearing, stretch) = match self {
            Self::Side(direction) => (bearing_of(direction), 1.0),
            Self::Disc => return [[1.0, 0.0], [0.0, 1.0]],
            Self::Ellipse { bearing, stretch } => (bearing, stretch),
        };
        // Exact zeros keep rows on one line of a grid tied.
        let (east, north) = libm::sincos(bearing.to_radians());
        let [east, north] = [east, north].map(|part| if part.abs() < 1e-15 { 0.0 } else { part });
        [[east, north], [-north * stretch, east * stretch]]
    }
}

/// A shape about a centre.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Place {
    /// In the user's coordinates.
    pub(super) centre: Point,
    pub(super) shape: Shape,
    #[serde(skip)]
    pub(super) point: Point,
    /// The shape's axes, at the map's scale there.
    #[serde(skip)]
    pub(super) axes: [Point; 2],
}

impl Place {
    pub(super) fn new(centre: Point, shape: Shape, frame: &Frame) -> Self {
        let point = frame.project(centre);
        let axes = shape.axes().map(|axis| axis.map(|part| part * frame.scale(point)));
        Self { centre, shape, point, axes }
    }

    #[inline(always)]
    pub(super) fn measure(&self, point: Point, frame: &Frame) -> f64 {
        let step = offset(self.point, point);
        let parts = [dot(self.axes[0], step), dot(self.axes[1], step)];
        match self.shape {
            Shape::Side(_) => parts[0],
            Shape::Disc => frame.distance(self.point, point),
            Shape::Ellipse { .. } => dot(parts, parts).sqrt(),
        }
    }
}
