//! This crate's error.

use core_data::Label;
use core_data::text::quoted;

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
    /// Erasing these cases would leave the model with nothing to answer from.
    #[error("that is every case, and a model needs at least one; delete the model instead")]
    EveryCase,
    /// No case has this key.
    #[error("no case has {} in column {}", quoted(key), quoted(column))]
    UnknownKey {
        /// The key column.
        column: Label,
        /// The key asked for.
        key: Label,
    },
    /// The model was fitted without a key column.
    #[error("the cases have no keys, and are known by their ids, which count from 0")]
    NoKeys,
    /// A query's filter passed no case, so there is no answer to explain.
    #[error("no case passes the query's filter")]
    NoMatch,
}
