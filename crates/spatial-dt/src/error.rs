//! This crate's error.

/// What can go wrong in fitting or using a model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A table, a row, a parameter or a model file is at fault.
    #[error(transparent)]
    Data(#[from] core_data::Error),
}
