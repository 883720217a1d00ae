//! Filling missing cells.

use core_data::Table;
use core_data::internal::numeric::argmax;
use rayon::prelude::*;

use super::Group;
use crate::Error;
use crate::network::{Network, column_of};

/// A table with its gaps filled.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Imputation {
    /// The table as given, with each missing number replaced by its mean, and each missing category
    /// by the likeliest, given the rest of its row.
    pub table: Table,
    /// How many cells were filled.
    pub filled: usize,
    /// The rows that still have gaps, because their other cells are too unlikely under the model
    /// for a sound answer.
    pub unresolved: Vec<usize>,
}

impl Network {
    /// Fills the missing cells of the model's columns. Other cells and columns stay as they are.
    pub fn impute(&self, table: &Table) -> Result<Imputation, Error> {
        let aligned = self.schema().align(table)?;
        let fill = |index: usize| {
            let mut cells = vec![0.0; self.nodes().len()];
            aligned.copy_row(index, &mut cells);
            self.fills(&cells)
        };
        let fills: Vec<Vec<(usize, f64)>> =
            (0..table.row_count()).into_par_iter().map(fill).collect();

        let mut imputation = Imputation { table: table.clone(), filled: 0, unresolved: Vec::new() };
        let mut columns: Vec<Option<Vec<f64>>> = vec![None; self.nodes().len()];
        for (row, fills) in fills.iter().enumerate() {
            for &(node, value) in fills {
                let cells = || {
                    (0..table.row_count()).map(|row| aligned.columns()[node].encoded(row)).collect()
                };
                columns[node].get_or_insert_with(cells)[row] = value;
                imputation.filled += usize::from(!value.is_nan());
            }
            imputation.unresolved.extend(fills.iter().any(|fill| fill.1.is_nan()).then_some(row));
        }
        for (column, cells) in aligned.columns().iter().zip(columns) {
            if let Some(cells) = cells {
                let name = table.column(column.name())?.name();
                imputation.table =
                    imputation.table.with(column_of(name, column.field(), cells.into_iter())?)?;
            }
        }
        Ok(Imputation { table: imputation.table.typed_as(table), ..imputation })
    }

    /// Each missing cell of a row with its value, or NaN.
    fn fills(&self, cells: &[f64]) -> Vec<(usize, f64)> {
        let mut fills = Vec::new();
        if cells.iter().all(|cell| !cell.is_nan()) {
            return fills;
        }
        let row: Vec<f64> = self.standardised(cells).collect();
        for group in Group::all(self, &row, 0..row.len()) {
            let belief = group.solve_quickly(self, &row);
            fills.extend(group.missing().map(|index| {
                let node = &self.nodes()[index];
                let value = match &belief {
                    Err(_) => f64::NAN,
                    Ok(belief) if node.is_discrete() => {
                        argmax(&belief.chances(index, node.choices())) as f64
                    }
                    Ok(belief) => self.cell(index, belief.mean(index)),
                };
                (index, value)
            }));
        }
        fills
    }
}
