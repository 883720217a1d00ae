//! The options that a model keeps.

use core_data::Error;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Options {
    pub max_rules: usize,
    pub linear_terms: bool,
    pub slow_weights: bool,
    pub centres: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { max_rules: 32, linear_terms: true, slow_weights: false, centres: true }
    }
}

impl Options {
    pub(super) fn check(&self) -> Result<(), Error> {
        Error::check_parameter(self.max_rules <= 64, "max_rules", self.max_rules, "at most 64")
    }
}
