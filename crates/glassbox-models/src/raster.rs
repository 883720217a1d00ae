//! Answers as an ESRI ASCII grid.

use std::io::{self, BufWriter, Write};

use core_data::text::{exact, quoted};
use core_data::{Field, Kind, Note, Place, Table};
use spatial_dt::{Coordinates, Grid};

use crate::error::Result;

/// The usual mark of a cell without a value. If a value comes near it, a lower one is taken.
const NO_DATA: f64 = -9999.0;

/// Gathers one column of the answers to rows that lie on a grid, in any order, and writes it as an
/// ESRI ASCII grid. Classes are written as their numbers, from 1.
#[derive(Debug)]
pub struct GridWriter {
    place: Coordinates,
    column: String,
    /// That column's, once there are answers.
    field: Option<Field>,
    centres: Vec<[f64; 2]>,
    values: Vec<f64>,
}

impl GridWriter {
    /// For a column of the answers, such as `prediction`.
    pub fn new(place: Coordinates, column: &str) -> Self {
        Self { place, column: column.into(), field: None, centres: Vec::new(), values: Vec::new() }
    }

    /// Adds some rows, and their answers. A row without coordinates has no cell.
    pub fn add(&mut self, rows: &Table, answers: &Table) -> Result<()> {
        let [xs, ys] = self.place.names().map(|name| rows.column_as(&Field::number(name)));
        let (xs, ys, answers) = (xs?, ys?, answers.column(&self.column)?);
        self.field.get_or_insert_with(|| answers.field().clone());
        let first = f64::from(answers.field().kind() == Kind::Category);
        for row in 0..rows.row_count() {
            let centre = [xs.encoded(row), ys.encoded(row)];
            if !centre[0].is_nan() && !centre[1].is_nan() {
                self.centres.push(centre);
                self.values.push(first + answers.encoded(row));
            }
        }
        Ok(())
    }

    /// Writes the cells of a grid: that given, or else the one that the rows lie on. For classes,
    /// it gives a note that says which number is which.
    pub fn finish(self, grid: Option<Grid>, to: impl Write) -> Result<Option<Note>> {
        let grid = grid.map_or_else(|| Grid::of_centres(&self.centres), Ok)?;
        let mut cells = vec![f64::NAN; grid.cell_count()];
        for (&centre @ [x, y], &value) in self.centres.iter().zip(&self.values) {
            let Some(cell) = grid.position(centre).map(|at| &mut cells[at]) else { continue };
            if !cell.is_nan() && *cell != value {
                let (x, y) = (exact(x), exact(y));
                let problem = format!("two rows at ({x}, {y}) differ, and a cell has one value");
                return Err(Place::default().error(problem).into());
            }
            *cell = value;
        }
        write(&grid, &cells, BufWriter::new(to))
            .map_err(|cause| Place::default().error(cause.to_string()))?;
        let labels = self.field.iter().flat_map(|field| field.labels().iter());
        let key: Vec<_> =
            (1..).zip(labels).map(|(at, label)| format!("{at} is {}", quoted(label))).collect();
        Ok((!key.is_empty()).then(|| Note::remark(format!("in the grid, {}", key.join(", ")))))
    }
}

fn write(grid: &Grid, cells: &[f64], mut to: impl Write) -> io::Result<()> {
    let least = cells.iter().copied().fold(0.0, f64::min);
    let no_data = exact(NO_DATA.min((2.0 * least).floor()));
    let ([west, south], cell) = (grid.corner.map(exact), exact(grid.cell));
    writeln!(to, "ncols {}\nnrows {}", grid.columns, grid.rows)?;
    writeln!(to, "xllcorner {west}\nyllcorner {south}\ncellsize {cell}\nNODATA_value {no_data}")?;
    for row in cells.chunks(grid.columns) {
        let text = |&value: &f64| if value.is_nan() { no_data.clone() } else { exact(value) };
        writeln!(to, "{}", Vec::from_iter(row.iter().map(text)).join(" "))?;
    }
    to.flush()
}
