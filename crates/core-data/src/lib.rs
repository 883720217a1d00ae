#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

// The modules, in the order in which data meets them.
//
//   read            people's files, as tables
//   table           tables, schemas and single rows
//   roles           keys, groups, times and copies, and the folds that respect them
//   training        a table made ready to learn from
//   domain          what a model saw in each column
//   provenance      what a model remembers of its own fit
//   model           the traits that every learner and model shares
//   model_file      saving and loading
//   answers         what any model says of many rows
//   cautions        counts of the answers that deserve less trust
//   threshold       deciding by a probability other than the greatest
//   classification  a classifier's answer to one row
//   interval        a regression's answer to one row
//   clustering      a clustering's answer to one row
//   write           tables as CSV, JSON Lines, Arrow or Parquet
//   files           replacing and locking files
//   metrics         how good answers are
//   splits          dividing rows between training and testing
//   validation      measuring a learner on rows that it did not learn from
//
// And what they all use.
//
//   error, note, message         what went wrong, what was decided, and remedies as data
//   text, scaling, significance  numbers in words, scales, and statistical tests
//   limits                       the sizes past which input is refused
//   internal                     kernels and plumbing that serve only the workspace

mod answers;
mod cautions;
mod classification;
mod clustering;
mod domain;
mod error;
pub mod files;
#[doc(hidden)]
pub mod internal;
mod interval;
pub mod limits;
mod message;
pub mod metrics;
mod model;
pub mod model_file;
mod note;
mod provenance;
mod read;
mod roles;
pub mod scaling;
pub mod significance;
pub mod splits;
mod table;
pub mod text;
mod threshold;
mod training;
pub mod validation;
mod write;

#[cfg(feature = "arrow")]
pub use arrow_array;
pub use classification::Probabilities;
pub use error::{Error, Place};
pub use interval::Interval;
pub use message::{Setting, Wording};
pub use model::UsableRows;
pub use prelude::*;
pub use table::{MISSING, UNSEEN, code_of};
pub use training::Training;

/// What each learner's crate re-exports, so that a program needs that crate alone.
pub mod prelude {
    pub use ndarray;

    pub use crate::answers::{Answers, Bounds, Classes};
    pub use crate::cautions::Cautions;
    pub use crate::classification::Classification;
    pub use crate::clustering::{ClusterExplanation, Contrast, Membership};
    pub use crate::domain::{Domain, Novelties, Novelty};
    pub use crate::error::Error as DataError;
    pub use crate::message::{Message, Remedy};
    pub use crate::model::{Learner, Model, Progress, Reply, Update};
    pub use crate::model_file::Stored;
    pub use crate::note::{LeftOut, Note};
    pub use crate::read::{Chunks, DateOrder, DecimalMark, Header, Reader, Spellings};
    pub use crate::roles::Dependence;
    pub use crate::table::{Cell, Column, Field, Kind, Label, Labels, Row, Schema, Table, Values};
    pub use crate::threshold::Threshold;
    pub use crate::training::{Target, Task};
    pub use crate::validation::CrossValidation;
    pub use crate::write::Writer;
    pub use crate::{metrics, splits, validation};
}
