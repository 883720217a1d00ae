// The modules. Each uses only those below it.
//
//   learned    the default: a network of pooled mixtures that can tell which nodes have changed
//   paper      the paper's method: regression mixtures, updated by EM and Harmony Search
//   structure  the graph, given or learned
//   inference  what a network says of a row: queries, imputation and log-densities
//   network    a fitted network of either method, and each node's distribution
//   mixture    Gaussian mixtures and their fitting by EM
//   rows       a table as the learners see it
//   error      this crate's error

#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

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
pub use inference::{Chances, Density, Imputation, Posterior, Surprise, Surprises};
pub use learned::{BayesNet, BayesNetModel, Changes, NodeChange, Verdict};
pub use mixture::{Cluster, Gmm, GmmModel};
pub use network::{Network, NodeSummary, Regression};
pub use paper::{Adaptation, EmHs, EmHsModel, Harmony, RegressionNode, scenario};
pub use structure::Structure;
