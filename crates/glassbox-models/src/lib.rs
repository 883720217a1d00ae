#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

// The modules. Each uses only those below it.
//
//   options   each method's options, as front ends take them
//   spec      any learner: fitting and validating
//   online    models that learn row by row: following an input, and validating
//   disclosure what of its data a model file gives away
//   report    a model's page, with its quality measured afresh
//   cases     a case base's neighbours and shards
//   one       predicting and learning one row
//   model     any model: answering, explaining, updating, saving
//   kinds     what differs between models: their summaries, structures and pictures
//   draft     a report in the making
//   scoring   quality and validation, as summaries
//   query     a network's answers to queries, and its samples
//   profile   a table's columns, as a summary
//   features  answers as GeoJSON points
//   raster    answers as an ESRI ASCII grid
//   summary   a result in words and as JSON
//   error     this crate's error

mod cases;
mod disclosure;
mod draft;
mod error;
mod features;
mod kinds;
mod model;
mod one;
mod online;
pub mod options;
mod profile;
mod query;
mod raster;
mod report;
mod scoring;
mod spec;
mod summary;

pub use core_data::prelude::*;
pub use core_data::{Setting, Wording};
pub use error::Error;
pub use features::FeatureWriter;
pub use kinds::UpdateOptions;
pub use model::{AnyModel, Form};
pub use one::OneAnswer;
pub use online::{Event, Follower, TestThenTrain};
pub use profile::profile;
pub use query::{Question, samples};
pub use raster::GridWriter;
pub use report::ReportOptions;
pub use scoring::{Score, notable};
pub use spec::Spec;
pub use summary::Summary;
pub use {bn_em_hs, cbr_cluster, glassbox_report, granular_ifcm, spatial_dt, stream_dt};
