//! Columns as the numbers that rules measure distances in.

use std::cmp::Reverse;

use core_data::internal::numeric::median;
use core_data::scaling::{Scale, Summary};
use core_data::{Column, DataError, Kind, Schema, Table};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::domain::category_counts;

/// The most categories of one column that get a feature each.
pub(crate) const MAX_INDICATORS: usize = 24;
/// In a column with more categories than that, a rarer one gets none.
const MIN_SHARE: f64 = 0.01;

/// A column of numbers, or one category of a column as 0 or 1.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Feature {
    pub(crate) column: usize,
    pub(crate) category: Option<u32>,
    /// Stands in for a missing number.
    pub(crate) median: f64,
    pub(crate) min: f64,
    pub(crate) max: f64,
    pub(crate) scale: Scale,
}

/// What a feature is divided by, once its mean is taken away.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Spread {
    Range,
    /// The range again if there are only two values, since a rare one would otherwise lie far out.
    Deviation,
}

impl Feature {
    /// The features of a table, if there are at most `limit`. Constant ones are left out.
    pub(crate) fn all(table: &Table, spread: Spread, limit: usize) -> Result<Vec<Self>, DataError> {
        let columns = table.columns().par_iter().enumerate();
        let features: Vec<Self> = columns
            .flat_map_iter(|(at, column)| match column.as_numbers() {
                Some(numbers) => vec![Self::of_numbers(at, numbers, spread)],
                None => Self::of_categories(at, column),
            })
            .filter(|feature| feature.max - feature.min > 1e-290)
            .collect();
        let what = "inputs (a column of numbers is one, and so is each common category)";
        DataError::check_limit(what, features.len(), limit)?;
        Ok(features)
    }

    fn of_numbers(column: usize, numbers: &[f64], spread: Spread) -> Self {
        let Summary { min, max, mean, deviation, .. } = Summary::of(numbers);
        let by_range = spread == Spread::Range || !numbers.iter().any(|&x| min < x && x < max);
        let scale = Scale::new(mean, if by_range { max - min } else { deviation });
        Self { column, category: None, median: median(numbers).unwrap_or(0.0), min, max, scale }
    }

    fn of_categories(at: usize, column: &Column) -> Vec<Self> {
        let (counts, rows) = (category_counts(column), column.row_count());
        let share = |code: usize| counts[code] as f64 / rows as f64;
        let mut codes: Vec<usize> =
            (0..counts.len()).filter(|&code| (1..rows).contains(&counts[code])).collect();
        if codes.len() > MAX_INDICATORS {
            codes.retain(|&code| share(code) >= MIN_SHARE);
            codes.sort_by_key(|&code| Reverse(counts[code]));
            codes.truncate(MAX_INDICATORS);
        }
        let indicator = |code: usize| Self {
            column: at,
            category: Some(code as u32),
            median: 0.0,
            min: 0.0,
            max: 1.0,
            scale: Scale::new(share(code), 1.0),
        };
        codes.into_iter().map(indicator).collect()
    }

    /// Its value in the user's units, given its column's cell.
    #[inline(always)]
    pub(crate) fn value(&self, cell: f64) -> f64 {
        match self.category {
            Some(code) => f64::from(cell == f64::from(code)),
            None if cell.is_nan() => self.median,
            None => cell,
        }
    }

    /// `column`, or `column = category`.
    pub(crate) fn name(&self, schema: &Schema) -> String {
        let field = &schema.fields()[self.column];
        match self.category {
            Some(code) => format!("{} = {}", field.name(), field.show(code.into())),
            None => field.name().to_owned(),
        }
    }

    pub(crate) fn fits(&self, schema: &Schema) -> bool {
        let kind = if self.category.is_some() { Kind::Category } else { Kind::Number };
        schema.fields().get(self.column).is_some_and(|field| field.kind() == kind)
            && self.scale.is_valid()
            && (self.min..=self.max).contains(&self.median)
            && [self.min, self.max].iter().all(|&end| self.scale.apply(end).abs() < 1e6)
    }
}
