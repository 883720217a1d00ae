// The modules, each of which uses only those above it:
//
//   error              this crate's error
//   columns, feature   what training saw of each column; columns as numbers to measure distances in
//   explanation        why a row got its interval
//   trials             fits that leave some rows unseen
//   calibration        calibrating intervals on those rows
//   partition          dividing a range into granules
//   fuzzy              fuzzy c-means (`Fcm`), on its own and inside the two models
//   paper              the paper's models (`Ifcm`)
//   rules              the default model (`Granular`)

#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

mod calibration;
mod columns;
mod error;
mod explanation;
mod feature;
mod fuzzy;
mod paper;
mod partition;
mod rules;
mod trials;

pub use core_data::Interval;
pub use core_data::prelude::*;
pub use error::Error;
pub use explanation::{Cause, Explanation, Factor, Firing, Term, Width};
pub use fuzzy::{Fcm, FcmModel, Start, Validity};
pub use paper::{GranuleRule, Ifcm, IfcmModel, Performance, Trial};
pub use partition::{Context, Granule, Partition};
pub use rules::{
    Condition, Effect, FuzzyRule, Granular, GranularModel, Reach, Shape, Slope, Widths,
};
