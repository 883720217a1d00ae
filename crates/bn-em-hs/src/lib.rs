#![doc = include_str!("../README.md")]

mod error;
mod inference;
mod learned;
mod mixture;
mod network;
mod paper;
mod rows;
mod structure;

pub use core_data::prelude::*;
pub use error::Error;
pub use inference::{Chances, Density, Imputation, Posterior};
pub use learned::{BayesNet, BayesNetModel, Changes, NodeChange, Verdict};
pub use mixture::{Cluster, Gmm, GmmModel};
pub use network::{Network, NodeSummary, Surprise, Surprises};
pub use paper::{Adaptation, EmHs, EmHsModel, Harmony, Regression, RegressionNode, scenario};
pub use structure::Structure;
