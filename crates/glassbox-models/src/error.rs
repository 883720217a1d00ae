//! This crate's error.

use core_data::{DataError, Message};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong with any learner or model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A table, a row, a parameter or a model file is at fault.
    #[error(transparent)]
    Data(#[from] DataError),
    /// An error that is particular to one learner's crate.
    #[error(transparent)]
    Learner(Box<dyn std::error::Error + Send + Sync>),
    /// Options that do not go together.
    #[error("{0}")]
    Usage(Message),
    /// This kind of model lacks what was asked of it.
    #[error("{}", self.message())]
    Unsupported {
        /// The verb or option.
        what: Message,
        /// The model's kind.
        kind: &'static str,
    },
}

impl Error {
    /// What it says, with its remedies as data.
    pub fn message(&self) -> Message {
        match self {
            Self::Data(error) => error.message(),
            Self::Learner(error) => error.to_string().into(),
            Self::Usage(message) => message.clone(),
            Self::Unsupported { what, kind } => {
                what.clone() + format!(" does not apply to a `{kind}` model")
            }
        }
    }

    pub(crate) fn unsupported(what: impl Into<Message>, kind: &'static str) -> Self {
        Self::Unsupported { what: what.into(), kind }
    }
}

macro_rules! from_crates {
    ($($name:ident),*) => {$(
        impl From<$name::Error> for Error {
            fn from(error: $name::Error) -> Self {
                match error {
                    $name::Error::Data(error) => Self::Data(error),
                    other => Self::Learner(other.into()),
                }
            }
        }
    )*};
}

from_crates!(bn_em_hs, cbr_cluster, granular_ifcm, spatial_dt, stream_dt);

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Learner(error.into())
    }
}
