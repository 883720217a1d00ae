//! Drawing rows, parents first.

use core_data::internal::numeric::random::{seeded, sub_seed};
use core_data::{Column, DataError, Field, Kind, Table};
use rayon::prelude::*;

use super::{Network, draw};
use crate::Error;

const ROWS_PER_TASK: usize = 256;
/// A number outside the range that was learned from is drawn again, at most so often. To clamp it
/// would pile rows on the training table's extremes.
const REDRAWS: usize = 20;
/// How many rows a network draws to describe itself, and to rank odd rows among.
const OWN_ROWS: usize = 1000;

impl Network {
    /// Draws new rows, at most 200 million cells. [`given`](Self::given) draws them with evidence.
    pub fn sample(&self, rows: usize, seed: u64) -> Result<Table, Error> {
        self.given(&self.schema().row())?.sample(rows, seed)
    }

    /// Some encoded rows, which are always the same.
    pub(crate) fn drawn(&self) -> &[f64] {
        self.drawn.get_or_make(|| self.draw_rows(OWN_ROWS, 0))
    }

    pub(crate) fn draw_rows(&self, rows: usize, seed: u64) -> Vec<f64> {
        let mut cells = vec![f64::NAN; rows * self.nodes.len()];
        self.draw_missing(&mut cells, seed);
        cells
    }

    /// Fills the gaps of encoded rows, from which no known cell descends.
    pub(crate) fn draw_missing(&self, cells: &mut [f64], seed: u64) {
        let width = self.nodes.len();
        cells.par_chunks_mut(ROWS_PER_TASK * width).enumerate().for_each(|(task, cells)| {
            let mut outcomes = Vec::new();
            for &index in &self.order {
                let mut random = seeded(sub_seed(sub_seed(seed, task as u64), index as u64));
                for row in cells.chunks_mut(width).filter(|row| row[index].is_nan()) {
                    self.nodes[index].outcomes(row, &mut outcomes);
                    for _ in 0..=REDRAWS {
                        row[index] = draw(&outcomes, &mut random);
                        if self.coding(index).is_within_range(row[index]) {
                            break;
                        }
                    }
                }
            }
        });
    }

    /// Encoded rows as a table. Where a cell is `given`, every row has exactly that.
    pub(crate) fn table_of(&self, rows: &[f64], given: &[f64]) -> Result<Table, Error> {
        let columns = self.schema().fields().par_iter().enumerate().map(|(node, field)| {
            let cell = |row: &[f64]| match given[node] {
                cell if cell.is_nan() => self.nearest(node, self.coding(node).decode(row[node])),
                cell => cell,
            };
            column_of(field.name(), field, rows.chunks(given.len()).map(cell))
        });
        Ok(Table::new(columns.collect::<Result<Vec<_>, _>>()?)?)
    }
}

/// A column of numbers, days or category codes, with NaN for a missing cell.
pub(crate) fn column_of(
    name: &str,
    field: &Field,
    cells: impl Iterator<Item = f64>,
) -> Result<Column, DataError> {
    match field.kind() {
        Kind::Number if field.is_date() => Ok(Column::dates(name, cells)),
        Kind::Number => Ok(Column::numbers(name, cells)),
        Kind::Category => Column::coded(name, field.labels().iter(), cells.map(core_data::code_of)),
    }
}
