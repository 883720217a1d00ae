//! A rule, and what is known of its worth.

use core_data::{Error, Schema};
use serde::{Deserialize, Serialize};

use super::propose::MAX_DEPTH;
use crate::condition::Test;

/// How far a rule's utility and coverage move towards those in the latest block.
const RATE: f64 = 0.1;
/// What is left of the evidence after a block.
const EVIDENCE_MEMORY: f32 = 0.9;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Rule {
    pub tests: Vec<Test>,
    /// A running mean of the variance that the rule adds to the scores.
    pub utility: f64,
    /// How many rows of this block it has fired on.
    pub firings: u16,
    /// A running mean of the share of rows that it fires on. Format version 1 lacks it.
    #[serde(default)]
    coverage: Option<f64>,
    #[serde(default)]
    pub evidence: Evidence,
}

impl Rule {
    /// `squares` is the sum of its squared weights.
    pub(super) fn new(tests: Vec<Test>, coverage: f64, squares: f64) -> Self {
        let utility = coverage * (1.0 - coverage) * squares;
        Self { tests, utility, firings: 0, coverage: Some(coverage), evidence: Evidence::default() }
    }

    /// Rates it on the block of so many rows that has just ended.
    pub(super) fn rate(&mut self, rows: usize, squares: f64) {
        let latest = f64::from(std::mem::take(&mut self.firings)) / rows as f64;
        self.utility += RATE * (latest * (1.0 - latest) * squares - self.utility);
        self.coverage =
            Some(self.coverage.map_or(latest, |running| running + RATE * (latest - running)));
    }

    /// The share of rows that it fires on: a guess, until a rule of format version 1 is next rated.
    pub(super) fn coverage(&self) -> f64 {
        self.coverage.unwrap_or(0.25).clamp(0.0, 1.0)
    }

    /// The standard deviation of whether it fires.
    pub(super) fn deviation(&self) -> f64 {
        (self.coverage() * (1.0 - self.coverage())).sqrt()
    }

    /// The position of the rule of least utility.
    pub(super) fn least_useful(rules: &[Self]) -> Option<usize> {
        (0..rules.len()).min_by(|&a, &b| rules[a].utility.total_cmp(&rules[b].utility))
    }

    /// Checks a loaded rule, in a block that has so many rows.
    pub(super) fn check(&self, schema: &Schema, rows: usize) -> Result<(), Error> {
        let check = Error::check_invariant;
        check(self.tests.len() <= MAX_DEPTH, "short rules")?;
        check(self.tests.iter().all(|test| test.fits(schema)), "tests that fit the columns")?;
        check(self.utility.is_finite(), "a finite utility")?;
        check(usize::from(self.firings) <= rows, "no more firings than rows")
    }
}

/// How much the steady set has lately learned about a term: the curvature of its loss, summed over
/// the rows that had the term. The more there is, the shorter its steps.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Evidence {
    earlier: f32,
    pub in_block: f32,
    /// The learning rate for this block.
    #[serde(skip)]
    pub rate: f32,
}

impl Evidence {
    pub(super) fn end_block(&mut self) {
        self.earlier = EVIDENCE_MEMORY * self.earlier + std::mem::take(&mut self.in_block);
    }

    pub(super) fn set_rate(&mut self) {
        self.rate = 0.3 / (4.0 + self.earlier.max(0.0)).sqrt();
    }
}
