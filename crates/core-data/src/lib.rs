#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

mod answers;
mod classification;
mod clustering;
mod error;
pub mod limits;
mod message;
pub mod metrics;
mod model;
pub mod model_file;
mod note;
#[doc(hidden)]
pub mod numeric;
mod read;
pub mod scaling;
pub mod significance;
pub mod splits;
mod table;
pub mod text;
mod training;
pub mod validation;
mod write;

pub use classification::Probabilities;
pub use error::{Error, Place};
pub use message::{Setting, Wording};
pub use prelude::*;
#[doc(hidden)]
pub use serde;
pub use table::{MISSING, UNSEEN, code_of};
pub use training::{Training, na_class};

/// What each learner's crate re-exports, so that a program needs that crate alone.
pub mod prelude {
    pub use ndarray;

    pub use crate::answers::{Answers, Bounds, Classes};
    pub use crate::classification::Classification;
    pub use crate::clustering::{ClusterExplanation, Contrast, Membership};
    pub use crate::error::Error as DataError;
    pub use crate::message::{Message, Remedy};
    pub use crate::model::{Learner, Model, Progress, Reply, Update};
    pub use crate::model_file::Stored;
    pub use crate::note::{LeftOut, Note};
    pub use crate::read::{Chunks, DateOrder, DecimalMark, Reader, Spellings};
    pub use crate::table::{
        Cell, Column, Field, Kind, Label, Labels, Role, Row, Schema, Table, Values,
    };
    pub use crate::training::{Target, Task};
    pub use crate::validation::CrossValidation;
    pub use crate::write::Writer;
    pub use crate::{metrics, splits, validation};
}
