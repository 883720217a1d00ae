#![doc = include_str!("../README.md")]

mod adaptive;
mod condition;
mod error;
mod evaluation;
pub mod generate;
mod online;
mod paper;

pub use adaptive::{Contribution, Explanation, Stream, StreamModel, Term, WeightedTerm};
pub use condition::{Comparison, Condition, Operand};
pub use core_data::prelude::*;
pub use error::Error;
pub use evaluation::{Evaluation, Period};
pub use online::{Learned, Online};
pub use paper::{C45, C45Explanation, C45Model, Leaf, Sdt, SdtExplanation, SdtModel, SdtRule};
