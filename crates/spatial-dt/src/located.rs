//! Which columns hold a row's place, and a table made ready to learn from with them.

use core_data::text::{count, number, quoted};
use core_data::{Error, Field, Message, Note, Remedy, Table, Target, Training, UsableRows};
use serde::{Deserialize, Serialize};

use crate::map::{Frame, Point};

/// The most classes in a target.
pub(crate) const MAX_CLASSES: usize = 256;

/// The two columns that locate a row. Degrees are declared, never guessed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Coordinates {
    names: [String; 2],
    are_degrees: bool,
}

impl Coordinates {
    /// Coordinates on a plane, such as UTM metres: `x` runs east and `y` north, in the same unit.
    pub fn planar(x: &str, y: &str) -> Self {
        Self { names: [x.into(), y.into()], are_degrees: false }
    }

    /// Longitude and latitude in degrees. Distances are then metres over the globe, and the
    /// training rows must lie within 5,000 km of their centre.
    pub fn degrees(longitude: &str, latitude: &str) -> Self {
        Self { are_degrees: true, ..Self::planar(longitude, latitude) }
    }

    /// The names of the eastward and the northward column.
    pub fn names(&self) -> [&str; 2] {
        self.names.each_ref().map(String::as_str)
    }

    /// Whether they are longitude and latitude.
    pub fn are_degrees(&self) -> bool {
        self.are_degrees
    }

    fn are_named(&self, prefixes: [&str; 2]) -> bool {
        self.names.iter().zip(prefixes).all(|(name, start)| name.to_lowercase().starts_with(start))
    }

    /// Every row's coordinates, checked. A missing one is NaN.
    pub(crate) fn read(&self, table: &Table) -> Result<Vec<Point>, Error> {
        let [east, north] = self.names();
        if self.are_degrees && self.are_named(["lat", "lon"]) {
            let (east, north) = (quoted(east), quoted(north));
            return Err(table.place().error(format_args!(
                "{east} is given as the longitude and {north} as the latitude; they look swapped"
            )));
        }
        let xs = table.column_as(&Field::number(east))?;
        let ys = table.column_as(&Field::number(north))?;
        let check = |row| {
            let given = [xs.encoded(row), ys.encoded(row)];
            Frame::fault(self.are_degrees, given).map_or(Ok(given), |(axis, problem)| {
                Err(table.error_at(row, &self.names[axis], problem))
            })
        };
        (0..table.row_count()).map(check).collect()
    }

    /// If some rows lack a coordinate: the others, and a note that counts them.
    pub(crate) fn usable_rows(&self, table: &Table) -> Result<Option<UsableRows>, Error> {
        let [xs, ys] = self.names().map(|name| table.column_as(&Field::number(name)));
        let (axes, all) = ([xs?, ys?], table.row_count());
        if axes.iter().all(|axis| axis.missing_count() == 0) {
            return Ok(None);
        }
        let is_known = |&row: &usize| axes.iter().all(|axis| !axis.encoded(row).is_nan());
        let rows: Vec<usize> = (0..all).filter(is_known).collect();
        if rows.is_empty() {
            let emptier = &axes[usize::from(axes[1].missing_count() > axes[0].missing_count())];
            return Err(table.place().column(emptier.name()).error("no row has both coordinates"));
        }
        let note = format!("skipped {} with a missing coordinate", count(all - rows.len(), "row"));
        Ok(Some(UsableRows { rows, note: Note::remark(note) }))
    }
}

/// Training rows and their places.
pub(crate) struct Located {
    /// The two coordinates are the first inputs.
    pub(crate) training: Training,
    pub(crate) frame: Frame,
    /// Each row's place in the frame's plane.
    pub(crate) points: Vec<Point>,
}

impl Located {
    pub(crate) fn new(
        table: &Table,
        Target { name: target, task }: Target<'_>,
        coordinates: &Coordinates,
    ) -> Result<Self, Error> {
        let [east, north] = coordinates.names();
        let [east, north, target] =
            [table.column(east)?, table.column(north)?, table.column(target)?]
                .map(|column| column.name());
        let are_distinct = east != north && target != east && target != north;
        let given = format_args!("{} and {}", quoted(east), quoted(north));
        Error::check_parameter(
            are_distinct,
            "coordinates",
            given,
            "two columns other than the target",
        )?;
        // Coordinates are never left out, even where they look like row numbers.
        let revive = |table: Table, name| table.with(table.column_as(&Field::number(name))?);
        let table =
            [east, north].into_iter().try_fold(table.clone(), revive)?.include([east, north])?;
        let (table, skipped) = match coordinates.usable_rows(&table)? {
            Some(UsableRows { rows, note }) => {
                (table.screened_for(Some(target)).take_rows(&rows)?, Some(note))
            }
            None => (table, None),
        };
        let mut training = Training::of(&table, Target { name: target, task })?;
        training.notes.extend(skipped);
        let what = format_args!("classes in column {}", quoted(target));
        Error::check_limit(what, training.target.labels().len(), MAX_CLASSES)?;
        let names = || training.inputs.columns().iter().map(|column| column.name());
        let others = names().filter(|name| ![east, north].contains(name));
        training.inputs = training.inputs.select([east, north].into_iter().chain(others))?;

        let mut points = coordinates.read(&training.inputs)?;
        let frame = Frame::fit(coordinates.are_degrees, &mut points);
        if let Some((row, metres)) = frame.beyond_reach(&points) {
            return Err(training.inputs.error_at(row, east, format_args!(
                "this point lies {} km from the centre of the data, and one model covers {} km; \
                 correct it if it is wrong, or fit a model for each region",
                number((metres / 1e3).round()),
                Frame::REACH / 1e3
            )));
        }
        if !coordinates.are_degrees && coordinates.are_named(["lon", "lat"]) {
            let remark =
                "the coordinates are taken as planar; if they are degrees, declare them with ";
            training.notes.push(Note::remark(Message::from(remark) + Remedy::option("degrees")));
        }
        Ok(Self { training, frame, points })
    }

    /// Under a target of numbers, all rows are of one class.
    pub(crate) fn class_count(&self) -> usize {
        self.training.target.labels().len().max(1)
    }

    /// The rows in order of class. Trees split rows stably, so that a class stays one run.
    pub(crate) fn rows_by_class(&self) -> Vec<u32> {
        let mut rows: Vec<u32> = (0..self.points.len() as u32).collect();
        sort_by_code(&mut rows, self.training.target_codes(), self.class_count());
        rows
    }
}

/// Sorts rows stably by their codes, which are below `levels`.
pub(crate) fn sort_by_code(rows: &mut [u32], codes: &[u32], levels: usize) {
    if levels > rows.len() {
        return rows.sort_by_key(|&row| codes[row as usize]);
    }
    let mut starts = vec![0; levels + 1];
    rows.iter().for_each(|&row| starts[codes[row as usize] as usize + 1] += 1);
    (1..levels).for_each(|level| starts[level] += starts[level - 1]);
    let unsorted = rows.to_vec();
    for row in unsorted {
        let next = &mut starts[codes[row as usize] as usize];
        rows[*next] = row;
        *next += 1;
    }
}

/// The rows of each class, among rows in order of class.
pub(crate) fn class_counts(rows: &[u32], classes: &[u32], class_count: usize) -> Vec<u32> {
    let mut rest = rows;
    let count = |class| {
        let size = rest.partition_point(|&row| classes[row as usize] == class);
        rest = &rest[size..];
        size as u32
    };
    (0..class_count as u32).map(count).collect()
}
