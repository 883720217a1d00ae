//! This crate's error.

use core_data::text::count;

/// What can go wrong in fitting or using a model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A table, a row, a parameter or a model file is at fault.
    #[error(transparent)]
    Data(#[from] core_data::Error),
    /// A fitted model was asked for more coverage than its calibration can vouch for.
    #[error(
        "a coverage of {coverage} needs at least {} for calibration, but this model had {found}; \
         ask for less, or fit again with this coverage on at least {needed} rows",
        count(*needed, "row")
    )]
    Coverage {
        /// The coverage asked for.
        coverage: f64,
        /// The rows that the model was calibrated on.
        found: usize,
        /// The fewest that would work.
        needed: usize,
    },
    /// A coverage was asked of one of the paper's models that was fitted without one.
    #[error("this model is not calibrated; fit it again with a coverage, and it will serve any")]
    Uncalibrated,
    /// There are more clusters than different rows to put in them.
    #[error("{clusters} clusters need as many distinct rows, but got {distinct}")]
    TooManyClusters {
        /// The clusters asked for.
        clusters: usize,
        /// The distinct rows.
        distinct: usize,
    },
}
