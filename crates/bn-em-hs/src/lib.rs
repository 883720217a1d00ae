// The modules. Each uses only those below it.
//
//   learned    the default: a network of pooled mixtures that can tell which nodes have changed
//   paper      the paper's method: regression mixtures, updated by EM and Harmony Search
//   structure  the graph, given or learned
//   bif        networks of categories as BIF files
//   inference  what a network says of a row: queries, imputation and log-densities
//   network    a fitted network of either method, and each node's distribution
//   mixture    Gaussian mixtures and their fitting by EM
//   gap_signs  what a gap in one column says of another
//   bins       columns cut into bins, for quick tests
//   coding     a column's cells as a node's values, and back
//   rows       a table as the learners see it
//   error      this crate's error

#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

mod bif;
mod bins;
mod coding;
mod error;
mod gap_signs;
mod inference;
mod learned;
mod mixture;
mod network;
mod paper;
mod rows;
mod structure;

pub use core_data::prelude::*;
pub use error::Error;
pub use inference::{
    Chances, Combination, Density, Imputation, Joint, Posterior, Situation, Surprise, Surprises,
};
pub use learned::{BayesNet, BayesNetModel, Changes, Finding, NodeChange, Shift, Verdict};
pub use mixture::{Cluster, Gmm, GmmModel};
pub use network::{Influence, Network, NodeSummary, Regression, TableLine};
pub use paper::{Adaptation, EmHs, EmHsModel, Harmony, RegressionNode, scenario};
pub use structure::Structure;
