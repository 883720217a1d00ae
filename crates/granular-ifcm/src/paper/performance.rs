//! The paper's performance index.

use core_data::internal::numeric::exp;
use core_data::internal::{Calibration, Support};
use core_data::{DataError, Table};
use serde::Serialize;

use super::predictor::Predictor;
use crate::columns::Columns;
use crate::{Error, Interval};

/// How often intervals hold the value, and how narrow they are.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Performance {
    /// The share of rows inside their interval.
    pub coverage: f64,
    /// The mean of `exp(-width / range)`, where the range is that of the training targets.
    pub specificity: f64,
    /// The other usual form: the mean of `1 - width / range`, or of 0 where that is negative.
    pub linear_specificity: f64,
}

impl Performance {
    /// Judges any model's intervals, each beside the actual value, given the training range.
    pub fn of(rows: impl IntoIterator<Item = (Interval, f64)>, range: f64) -> Self {
        let (mut count, mut sums) = (0.0, [0.0; 3]);
        for (interval, actual) in rows {
            let width = interval.width() / range;
            count += 1.0;
            sums[0] += f64::from(interval.contains(actual));
            sums[1] += exp(-width);
            sums[2] += (1.0 - width).max(0.0);
        }
        let [coverage, specificity, linear_specificity] = sums.map(|sum| sum / count);
        Self { coverage, specificity, linear_specificity }
    }

    /// The performance index: coverage times specificity.
    pub fn index(&self) -> f64 {
        self.coverage * self.specificity
    }
}

/// One pair of sizes in an [`Ifcm::search`](super::Ifcm::search).
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// The granules asked for.
    pub granules: usize,
    /// The clusters asked for in each.
    pub clusters: usize,
    /// The rules made: fewer than the product if a granule has few rows.
    pub rules: usize,
    /// The performance on the training rows.
    pub train: Performance,
    /// The performance on the test rows.
    pub test: Performance,
}

/// The rows of a table that have a target, as scaled points.
pub(super) struct Labelled(Vec<(Vec<f64>, f64)>);

impl Predictor {
    pub(super) fn labelled(&self, columns: &Columns, table: &Table) -> Result<Labelled, Error> {
        let target = table.column_as(&columns.target)?;
        let points =
            columns.schema.align(table)?.map_rows(|| (), |(), row| self.point(row).to_vec());
        let rows = points.into_iter().zip(target.as_numbers().unwrap_or_default().iter().copied());
        let rows: Vec<_> = rows.filter(|(_, actual)| !actual.is_nan()).collect();
        DataError::check_rows("the performance index", rows.len(), 1)?;
        Ok(Labelled(rows))
    }

    pub(super) fn performance(&self, rows: &Labelled, by: Option<&Calibration>) -> Performance {
        let stretch = by.map_or(1.0, Calibration::stretch);
        let interval = |point: &[f64]| {
            self.estimate_at(point).stretched(stretch).interval(&Support::default())
        };
        let rows = rows.0.iter().map(|(point, actual)| (interval(point), *actual));
        Performance::of(rows, self.state.target.spread)
    }
}
