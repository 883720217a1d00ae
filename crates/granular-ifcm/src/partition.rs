//! Dividing a target's range into information granules.

use core_data::DataError;
use core_data::internal::numeric::{quantile, sorted_known};
use serde::{Deserialize, Serialize};

use crate::Error;

const MAX_GRANULES: usize = 100;

/// A way to divide a range of values into granules.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Partition {
    /// The paper's case 1: intervals of equal width.
    EqualWidths,
    /// The paper's case 2: intervals that hold equally many values.
    EqualCounts,
    /// The paper's case 3: equal widths, with each end moved outwards by this share of a width.
    Overlapping(f64),
    /// Evenly spaced triangular fuzzy sets, as in Pedrycz's context-based clustering.
    Triangles,
}

/// A range of values with a most typical one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Granule {
    /// Its lower end.
    pub lower: f64,
    /// An interval's midpoint, or a triangle's peak.
    pub mode: f64,
    /// Its upper end.
    pub upper: f64,
}

/// A granule, and how far each value belongs to it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Context {
    /// The granule.
    pub granule: Granule,
    /// From 0 to 1 for each value, as [`Fcm::fit_in_context`](crate::Fcm::fit_in_context) takes
    /// them. An interval gives 0 or 1, and includes its upper end only at the top of the range.
    pub degrees: Vec<f64>,
}

impl Partition {
    /// Case 3 with an overlap of a quarter. The paper does not give its own.
    pub const OVERLAPPING: Self = Self::Overlapping(0.25);

    /// Divides the range of some values into `granules` contexts. Those that hold no value are
    /// left out, so there are none if all the values are equal.
    pub fn contexts(self, values: &[f64], granules: usize) -> Result<Vec<Context>, Error> {
        self.check(granules)?;
        let sorted = sorted_known(values);
        let (least, greatest) = (quantile(&sorted, 0.0), quantile(&sorted, 1.0));
        let at = |share: f64| match share {
            1.0.. => greatest,
            _ => least + (greatest - least) * share.max(0.0),
        };
        let context = |index: usize| {
            let (index, count) = (index as f64, granules as f64);
            let (lower, upper) = match self {
                Self::EqualWidths => (at(index / count), at((index + 1.0) / count)),
                Self::EqualCounts => {
                    (quantile(&sorted, index / count), quantile(&sorted, (index + 1.0) / count))
                }
                Self::Overlapping(overlap) => {
                    (at((index - overlap) / count), at((index + 1.0 + overlap) / count))
                }
                Self::Triangles => {
                    let [lower, mode, upper] =
                        [-1.0, 0.0, 1.0].map(|step| at((index + step) / (count - 1.0)));
                    let spacing = (greatest - least) / (count - 1.0);
                    let degree = |value: &f64| (1.0 - (value - mode).abs() / spacing).max(0.0);
                    let degrees = values.iter().map(degree).collect();
                    return Context { granule: Granule { lower, mode, upper }, degrees };
                }
            };
            let holds = |value: f64| lower <= value && (value < upper || upper == greatest);
            Context {
                granule: Granule { lower, mode: lower.midpoint(upper), upper },
                degrees: values.iter().map(|&value| f64::from(holds(value))).collect(),
            }
        };
        let is_proper = |Context { granule, degrees }: &Context| {
            granule.lower < granule.upper && degrees.iter().any(|&degree| degree > 0.0)
        };
        Ok((0..granules).map(context).filter(is_proper).collect())
    }

    pub(crate) fn check(self, granules: usize) -> Result<(), DataError> {
        if let Self::Overlapping(overlap) = self {
            let valid = (0.0..=1.0).contains(&overlap);
            DataError::check_parameter(valid, "overlap", overlap, "from 0 to 1")?;
        }
        let fewest = if self == Self::Triangles { 2 } else { 1 };
        let valid = (fewest..=MAX_GRANULES).contains(&granules);
        let allowed = format_args!("from {fewest} to {MAX_GRANULES}");
        DataError::check_parameter(valid, "granules", granules, allowed)
    }
}
