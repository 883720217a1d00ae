//! Filling missing cells, and predicting one column, for every row of a table.

use core_data::internal::Faults;
use core_data::internal::numeric::argmax;
use core_data::{Answers, Bounds, Classes, DataError, MISSING, Table};
use rayon::prelude::*;

use super::{Effort, Group, Posterior, Problem, Solution, Tilt, Unsound};
use crate::Error;
use crate::network::{Network, column_of};

/// A table with its gaps filled.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Imputation {
    /// The table as given, with each gap filled from the rest of its row: a number by the possible
    /// value nearest its mean, a flag or a code by its median, and a category by the likeliest.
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
        let fills = self.map_rows(&aligned, |row| self.fills(row));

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

    /// Predicts one column from the rest of each row, as a classifier or a regression would: a
    /// category with its probabilities, or a number with the interval that has this `coverage`. The
    /// table need not have that column, and its cells there are not looked at.
    pub fn predict_column(
        &self,
        table: &Table,
        target: &str,
        coverage: f64,
    ) -> Result<Answers, Error> {
        let is_share = coverage > 0.0 && coverage < 1.0;
        DataError::check_parameter(is_share, "coverage", coverage, "between 0 and 1")?;
        let target = self.schema().column(target)?;
        let field = self.field(target);
        let others = table.without([field.name()]).unwrap_or_else(|_| table.clone());
        let table = self.schema().align_with_optional(&others, |one| one.name() == field.name())?;
        // A class's probabilities, or a number and its bounds.
        let predictions = self.map_rows(&table, |row| -> Result<Vec<f64>, Unsound> {
            let tilts = self.tilts(row, Some(target));
            let wanted = tilts.iter().map(|tilt| tilt.node).chain([target]);
            let [group, _] = Group::around(self, row, &[], wanted, [target].into_iter());
            let solution = Problem { network: self, group: &group, row, tilts: &tilts }
                .solve_row(Effort::TARGET)?;
            Ok(match Posterior::new(self, target, &solution) {
                Posterior::Category(chances) => chances.iter().map(|(_, chance)| chance).collect(),
                Posterior::Number(density) => {
                    let (value, (low, high)) =
                        (self.filling(target, &solution), density.interval(coverage));
                    vec![value, low.min(value), high.max(value)]
                }
            })
        });

        let (mut faults, mut cells) = (Faults::default(), Vec::new());
        let width = if field.labels().is_empty() { 3 } else { field.labels().len() };
        for (row, prediction) in predictions.into_iter().enumerate() {
            cells.extend(prediction.unwrap_or_else(|unsound| {
                faults.add(row, || unsound.at(self, table.place_of(row)));
                vec![f64::NAN; width]
            }));
        }
        let answers = if field.labels().is_empty() {
            let [values, lower, upper] =
                [0, 1, 2].map(|at| cells.chunks(3).map(|row| row[at]).collect());
            let mut answers = Answers::of_numbers(values);
            answers.bounds = Some(Bounds { lower, upper, coverage: Some(coverage) });
            answers
        } else {
            let code = |chances: &[f64]| {
                if chances[0].is_nan() { MISSING } else { argmax(chances) as u32 }
            };
            Classes::of_cells(field.labels(), cells.chunks(width).map(code).collect(), cells).into()
        };
        let domain = self.state().domain.clone().map(|domain| domain.only(|at| at != target));
        let answers = answers.marked(domain.as_ref(), &table);
        Ok(faults.leave_unanswered(answers, |error| error.to_string().into()))
    }

    /// What `answer` makes of each encoded row of an aligned table.
    fn map_rows<T: Send>(&self, table: &Table, answer: impl Fn(&[f64]) -> T + Sync) -> Vec<T> {
        let answer = |index: usize| {
            let mut cells = vec![0.0; self.nodes().len()];
            table.copy_row(index, &mut cells);
            answer(&Vec::from_iter(self.encoded(&cells)))
        };
        (0..table.row_count()).into_par_iter().map(answer).collect()
    }

    /// What a row's gaps, and its lack of them, say of its missing cells. That the `target` is
    /// missing says nothing.
    fn tilts(&self, row: &[f64], target: Option<usize>) -> Vec<Tilt> {
        let signs = self.state().gap_signs.iter();
        let signs = signs.filter(|sign| row[sign.node].is_nan() && Some(sign.column) != target);
        let tilts = signs.map(|sign| {
            let weight =
                |&chance: &f64| if row[sign.column].is_nan() { chance } else { 1.0 - chance };
            Tilt {
                node: sign.node,
                edges: sign.edges.clone(),
                weights: sign.chances.iter().map(weight).collect(),
            }
        });
        tilts.collect()
    }

    /// Each missing cell of a row with its value, or NaN.
    fn fills(&self, row: &[f64]) -> Vec<(usize, f64)> {
        let mut fills = Vec::new();
        if row.iter().all(|cell| !cell.is_nan()) {
            return fills;
        }
        let tilts = self.tilts(row, None);
        let groups = Group::all(self, row, 0..row.len());
        for group in &groups {
            let solution = Problem { network: self, group, row, tilts: &tilts }
                .solve_row(Effort::FILL.shared(groups.len()));
            let fill = |node| solution.as_ref().map_or(f64::NAN, |found| self.filling(node, found));
            fills.extend(group.missing().map(|node| (node, fill(node))));
        }
        fills
    }

    fn filling(&self, node: usize, solution: &Solution) -> f64 {
        match solution {
            Solution::Weighted(belief) if !self.nodes()[node].is_discrete() => {
                self.nearest(node, self.coding(node).mean(belief.marginal(node)))
            }
            _ => self.typical_category(node, &solution.chances(node, self.nodes()[node].choices())),
        }
    }

    /// The cell that stands for these chances of a discrete node.
    pub(super) fn typical_category(&self, node: usize, chances: &[f64]) -> f64 {
        let mut levels: Vec<(&f64, &f64)> =
            self.coding(node).levels().iter().zip(chances).collect();
        levels.sort_by(|a, b| a.0.total_cmp(b.0));
        let mut below = 0.0;
        let median = levels.into_iter().find(|(_, chance)| {
            below += **chance;
            below >= 0.5
        });
        median.map_or(argmax(chances) as f64, |(&level, _)| level)
    }
}
