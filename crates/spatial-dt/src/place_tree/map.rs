//! A model's view of the map, which is the same for classes and for a number.

use std::collections::BTreeSet;
use std::ops::Range;

use core_data::internal::Faults;
use core_data::text::quoted;
use core_data::{Answers, Column, Error, Field, Kind, Place, Row, Schema, Table};

use super::terrain::{Indexes, Query, Terrain};
use super::tree::Tree;
use crate::map::Bounds;
use crate::{Coordinates, Grid, Shapes};

/// The most rows that one task answers, and the most cells that it holds.
const CHUNK_ROWS: usize = 1 << 16;
const CHUNK_CELLS: usize = 1 << 20;
/// The points along each side of the training area that are turned back into degrees.
const EDGE_POINTS: u32 = 64;

/// What a fitted model knows of the map.
#[derive(Clone, Copy, Debug)]
pub struct Map<'a> {
    pub(super) schema: &'a Schema,
    /// The columns that tests read: the schema's, then the distance to each layer.
    pub(super) fields: &'a [Field],
    /// The columns that had gaps in training, whose tests say where gaps go.
    pub(super) gappy: &'a [usize],
    /// The schema's columns that answers depend on, beside the coordinates.
    pub(super) needed: &'a BTreeSet<usize>,
    pub(super) terrain: &'a Terrain,
    pub(super) indexes: &'a Indexes,
    /// The only tree, or a forest's first.
    pub(super) tree: &'a Tree,
}

/// Those of some columns that are neither a coordinate nor the distance to a layer.
pub(super) fn needed(schema: &Schema, read: impl Iterator<Item = usize>) -> BTreeSet<usize> {
    read.filter(|column| (2..schema.fields().len()).contains(column)).collect()
}

pub(super) fn check_coordinates(schema: &Schema) -> Result<(), Error> {
    let numbers = schema.fields().iter().take_while(|field| field.kind() == Kind::Number);
    Error::check_invariant(numbers.count() >= 2, "two coordinates")
}

/// How many rows of a table one task answers.
pub(super) fn chunk_rows(table: &Table) -> usize {
    let most = CHUNK_ROWS.min(CHUNK_CELLS / table.columns().len());
    table.row_count().div_ceil(rayon::current_num_threads()).min(most).max(64)
}

impl<'a> Map<'a> {
    /// The columns that locate a row.
    pub fn coordinates(self) -> Coordinates {
        let declare =
            if self.terrain.frame.is_globe() { Coordinates::degrees } else { Coordinates::planar };
        declare(self.fields[0].name(), self.fields[1].name())
    }

    /// The layers, each with its name.
    pub fn layers(self) -> &'a [(String, Shapes)] {
        &self.terrain.layers
    }

    /// The barriers.
    pub fn barriers(self) -> Option<&'a Shapes> {
        self.terrain.barriers.as_ref()
    }

    /// Whether a place lies in the training rows' bounding box, widened by a twentieth. Answers
    /// elsewhere are extrapolated.
    pub fn covers(self, position: [f64; 2]) -> bool {
        self.terrain.covers(self.terrain.frame.project(position))
    }

    /// The corners of that box before it is widened, south-west and north-east, in the user's
    /// coordinates. Longitudes run on past the antimeridian.
    pub fn extent(self) -> [[f64; 2]; 2] {
        let Terrain { frame, area, .. } = self.terrain;
        if !frame.is_globe() {
            return [area.low, area.high];
        }
        let [middle, _] = frame.unproject([0.0; 2]);
        let edge = (0..=EDGE_POINTS).flat_map(|step| {
            let share = f64::from(step) / f64::from(EDGE_POINTS);
            let [x, y] = [0, 1].map(|axis| area.low[axis] + share * area.sides()[axis]);
            [[x, area.low[1]], [x, area.high[1]], [area.low[0], y], [area.high[0], y]]
        });
        let edge = edge.map(|point| frame.unproject(point));
        let edge = edge.map(|[x, y]| [x - 360.0 * ((x - middle) / 360.0).round(), y]);
        let poles = [[middle, 90.0], [middle, -90.0]].into_iter();
        let poles = poles.filter(|&pole| area.squared_gap(frame.project(pole)) == 0.0);
        let Bounds { low, high } = Bounds::around(edge.chain(poles));
        [low, high]
    }

    /// Square cells of this side, in the coordinates' own unit, that cover the training area. It is
    /// an error if answers need more than a place.
    pub fn grid(self, cell: f64) -> Result<Grid, crate::Error> {
        if !self.needed.is_empty() {
            let names = self.needed.iter().take(5).map(|&at| quoted(self.fields[at].name()));
            let more = if self.needed.len() > 5 { " and more" } else { "" };
            return Err(Place::default()
                .error(format_args!(
                    "a grid has only places, but this model also reads {}{more}; give it rows on a \
                     grid that have those columns, or fit it without them",
                    names.collect::<Vec<_>>().join(", ")
                ))
                .into());
        }
        let [low, high] = self.extent();
        Ok(Grid::covering(Bounds { low, high }, cell)?)
    }

    /// Rows to answer, at the centres of some of a grid's cells. Their other columns are missing.
    pub fn cells(self, grid: &Grid, positions: Range<usize>) -> Result<Table, crate::Error> {
        let centres: Vec<_> = positions.map(|position| grid.centre(position)).collect();
        let column = |(at, field): (usize, &Field)| {
            let cell = |centre: &[f64; 2]| centre.get(at).copied().unwrap_or(f64::NAN);
            Column::numbers(field.name(), centres.iter().map(cell))
        };
        Ok(Table::new(self.schema.fields().iter().enumerate().map(column))?)
    }

    /// Works on some rows of an aligned table, and tells which of them have faulty coordinates.
    pub(super) fn with_queries<T>(
        self,
        table: &Table,
        rows: Range<usize>,
        work: impl FnOnce(&[Query<'_>]) -> T,
    ) -> (T, Faults) {
        let (width, mut faults) = (table.columns().len(), Faults::default());
        let (mut cells, mut queries) =
            (vec![0.0; width * rows.len()], Vec::with_capacity(rows.len()));
        for (row, cells) in rows.zip(cells.chunks_exact_mut(width)) {
            table.copy_row(row, cells);
            let (query, fault) = self.terrain.query(self.indexes, cells);
            if let Some((axis, problem)) = fault {
                faults.add(row, || table.error_at(row, self.fields[axis].name(), problem));
            }
            queries.push(query);
        }
        (work(&queries), faults)
    }

    #[inline]
    pub(super) fn with_query<T>(
        self,
        row: &Row,
        work: impl FnOnce(&Query<'_>) -> T,
    ) -> Result<T, crate::Error> {
        match self.terrain.query(self.indexes, &self.schema.cells(row)?) {
            (query, None) => Ok(work(&query)),
            (_, Some((axis, problem))) => {
                Err(Place::default().column(self.fields[axis].name()).error(problem).into())
            }
        }
    }

    /// Marks the rows that lie off the map, and empties the answers of those with faults.
    pub(super) fn finish(self, mut answers: Answers, aligned: &Table, faults: Faults) -> Answers {
        let is_outside =
            |&row: &usize| !self.covers([0, 1].map(|axis| aligned.columns()[axis].encoded(row)));
        let outside = (0..aligned.row_count()).filter(is_outside);
        answers.mark(&self.coordinates().names().join(", "), outside);
        faults.leave_unanswered(answers, Error::message)
    }
}
