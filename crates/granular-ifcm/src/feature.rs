//! Columns as the numbers that rules measure distances in.

use std::borrow::Cow;
use std::cmp::Reverse;

use core_data::internal::numeric::random::{sample, seeded};
use core_data::internal::numeric::{median, quantile, sorted_known};
use core_data::scaling::{Scale, Summary};
use core_data::{Column, DataError, Kind, Schema, Table};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// The most categories of one column that get a feature each.
pub(crate) const MAX_INDICATORS: usize = 24;
/// In a column with more categories than that, a rarer one gets none.
const MIN_SHARE: f64 = 0.01;
/// The rules see this share of a column's numbers, at each end, as if they lay no further out.
const TRIMMED_SHARE: f64 = 0.02;
/// With fewer gaps than this in a column, nothing is learned from them.
pub(crate) const MIN_GAPS: usize = 10;

/// A column of numbers; or one category of a column, or its gaps, as 0 or 1.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Feature {
    pub(crate) column: usize,
    pub(crate) category: Option<u32>,
    /// Whether it is 1 where the cell is missing, and 0 elsewhere.
    #[serde(default)]
    pub(crate) is_gap: bool,
    /// Stands in for a missing number.
    pub(crate) median: f64,
    pub(crate) min: f64,
    pub(crate) max: f64,
    pub(crate) scale: Scale,
}

/// How columns become features.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Encoding {
    /// Numbers are divided by their range, and each category has a feature.
    Paper,
    /// Numbers are held back from their far ends and divided by their standard deviation; by the range
    /// if there are only two values, since a rare one would otherwise lie far out. Two categories
    /// share one feature, and gaps have their own.
    Rules,
}

impl Feature {
    /// The features of a table, if there are at most `limit`. Constant ones are left out.
    pub(crate) fn all(
        table: &Table,
        encoding: Encoding,
        limit: usize,
    ) -> Result<Vec<Self>, DataError> {
        let columns = table.columns().par_iter().enumerate();
        let features: Vec<Self> = columns
            .flat_map_iter(|(at, column)| {
                let mut features = match (column.as_numbers(), encoding) {
                    (Some(numbers), Encoding::Paper) => vec![Self::by_range(at, numbers)],
                    (Some(numbers), Encoding::Rules) => vec![Self::by_deviation(at, numbers)],
                    (None, _) => Self::of_categories(at, column),
                };
                if encoding == Encoding::Rules {
                    let gaps = column.missing_count();
                    if let ([first, second], 0) = (&features[..], gaps) {
                        features = vec![if first.scale.offset < second.scale.offset {
                            *first
                        } else {
                            *second
                        }];
                    }
                    if (MIN_GAPS..column.row_count()).contains(&gaps) {
                        let share = gaps as f64 / column.row_count() as f64;
                        features.push(Self { is_gap: true, ..Self::indicator(at, None, share) });
                    }
                }
                features
            })
            .filter(|feature| feature.max - feature.min > 1e-290)
            .collect();
        let what = "inputs (a column of numbers is one, and so is each common category)";
        DataError::check_limit(what, features.len(), limit)?;
        Ok(features)
    }

    fn by_range(column: usize, numbers: &[f64]) -> Self {
        let Summary { min, max, mean, .. } = Summary::of(numbers);
        let (median, scale) = (median(numbers).unwrap_or(0.0), Scale::new(mean, max - min));
        Self { column, category: None, is_gap: false, median, min, max, scale }
    }

    fn by_deviation(column: usize, numbers: &[f64]) -> Self {
        let sorted = sorted_sample(numbers);
        let trim = (TRIMMED_SHARE * sorted.len() as f64) as usize;
        let held = sorted.get(trim..sorted.len() - trim).unwrap_or_default();
        let is_inside = |all: &[f64], min: f64, max: f64| all.iter().any(|&x| min < x && x < max);
        let (mut feature, values) = match *held {
            [min, .., max] if is_inside(held, min, max) => {
                let values: Vec<f64> = sorted.iter().map(|x| x.clamp(min, max)).collect();
                let median = quantile(held, 0.5).clamp(min, max);
                (Self { median, min, max, ..Self::indicator(column, None, 0.0) }, Cow::from(values))
            }
            _ => (Self::by_range(column, numbers), Cow::from(numbers)),
        };
        if is_inside(&values, feature.min, feature.max) {
            feature.scale = Summary::of(&values).standard_scale();
        }
        feature
    }

    fn indicator(column: usize, category: Option<u32>, share: f64) -> Self {
        Self {
            column,
            category,
            is_gap: false,
            median: 0.0,
            min: 0.0,
            max: 1.0,
            scale: Scale::new(share, 1.0),
        }
    }

    /// Whether a feature of [`Encoding::Rules`] has only two values.
    pub(crate) fn is_flag(&self) -> bool {
        self.scale.spread == self.max - self.min
    }

    fn of_categories(at: usize, column: &Column) -> Vec<Self> {
        let (counts, rows) = (column.category_counts(), column.row_count());
        let share = |code: usize| counts[code] as f64 / rows as f64;
        let mut codes: Vec<usize> =
            (0..counts.len()).filter(|&code| (1..rows).contains(&counts[code])).collect();
        if codes.len() > MAX_INDICATORS {
            codes.retain(|&code| share(code) >= MIN_SHARE);
            codes.sort_by_key(|&code| Reverse(counts[code]));
            codes.truncate(MAX_INDICATORS);
        }
        codes.into_iter().map(|code| Self::indicator(at, Some(code as u32), share(code))).collect()
    }

    /// Its value in the user's units, given its column's cell.
    #[inline(always)]
    pub(crate) fn value(&self, cell: f64) -> f64 {
        match self.category {
            Some(code) => f64::from(cell == f64::from(code)),
            None if self.is_gap => f64::from(cell.is_nan()),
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
        schema.fields().get(self.column).is_some_and(|field| field.kind() == kind || self.is_gap)
            && self.scale.is_valid()
            && (self.min..=self.max).contains(&self.median)
            && [self.min, self.max].iter().all(|&end| self.scale.apply(end).abs() < 1e6)
    }
}

/// The known numbers in rising order, or enough of them to place quantiles as well as all would.
pub(crate) fn sorted_sample(numbers: &[f64]) -> Vec<f64> {
    const AMPLE_ROWS: usize = 4096;
    let rows = sample(numbers.len(), AMPLE_ROWS, &mut seeded(0));
    sorted_known(&rows.into_iter().map(|row| numbers[row]).collect::<Vec<_>>())
}
