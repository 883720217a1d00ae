//! This crate's error.

/// What can go wrong in fitting or using a model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A table, a row, a parameter or a model file is at fault.
    #[error(transparent)]
    Data(#[from] core_data::Error),
    /// No case has this id.
    #[error("there is no case {0}: it was never retained, or it has been forgotten")]
    UnknownCase(u64),
    /// Forgetting this case would leave the model with nothing to answer from.
    #[error("case {0} is the only one left; retain another before forgetting it")]
    LastCase(u64),
    /// A query's filter passed no case, so there is no answer to explain.
    #[error("no case passes the query's filter")]
    NoMatch,
}
