//! A component of the paper's node.

use serde::{Deserialize, Serialize};

/// One component of a node: a normal whose mean is linear in the node's parents.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Regression {
    /// Its share of the rows.
    pub weight: f64,
    /// Its mean where every parent is zero.
    pub intercept: f64,
    /// One for each parent.
    pub slopes: Vec<f64>,
    /// Its standard deviation.
    pub sd: f64,
}

impl Regression {
    pub(crate) fn is_valid(&self, parents: usize) -> bool {
        self.slopes.len() == parents
            && self.slopes.iter().chain([&self.intercept]).all(|term| term.abs() < 1e30)
            && (1e-20..1e30).contains(&self.sd)
            && (1e-100..=1e30).contains(&self.weight)
    }
}
