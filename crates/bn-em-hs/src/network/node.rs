//! One variable given its parents. A row holds standardised numbers and category codes, with
//! NaN for a missing cell.

use core_data::internal::numeric::{ln, n_ln_n, standard_normal};
use rand::RngExt;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::cases::{CaseId, Cases};
use super::conditional::{Conditional, Normal};
use super::regression::Regression;
use crate::mixture::Pool;
use core_data::internal::numeric::random::Random;
use core_data::{Field, Kind, Schema};

/// Added to every count of a discrete node (Jeffreys' prior).
pub(crate) const PRIOR_COUNT: f64 = 0.5;

/// A column and its parents.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Family {
    pub child: usize,
    pub numeric: Vec<usize>,
    pub discrete: Vec<usize>,
}

impl Family {
    pub(crate) fn new(schema: &Schema, child: usize, parents: impl Iterator<Item = usize>) -> Self {
        let (numeric, discrete) =
            parents.partition(|&parent| schema.fields()[parent].kind() == Kind::Number);
        Self { child, numeric, discrete }
    }

    pub(crate) fn parents(&self) -> impl Iterator<Item = usize> + Clone {
        self.numeric.iter().chain(&self.discrete).copied()
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = usize> + Clone {
        self.parents().chain([self.child])
    }

    /// The columns of a numeric child's joint mixture.
    pub(crate) fn coordinates(&self) -> Vec<usize> {
        [&self.numeric[..], &[self.child]].concat()
    }

    fn codes(&self, row: &[f64]) -> impl Iterator<Item = u32> + Clone {
        self.discrete.iter().map(|&parent| row[parent] as u32)
    }

    fn numbers(&self, row: &[f64]) -> SmallVec<[f64; 8]> {
        self.numeric.iter().map(|&parent| row[parent]).collect()
    }
}

/// How a node depends on its parents.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Mechanism {
    /// Joint mixtures of the numeric parents and then the node.
    Mixtures(Cases<Pool>),
    /// The paper's node.
    Regressions(Vec<Regression>),
    /// How often each category was seen.
    Counts(Cases<Vec<f64>>),
    /// Each category's probability, as a file gave it.
    Probabilities(Cases<Vec<f64>>),
}

impl Mechanism {
    pub(crate) fn suits(&self, family: &Family, field: &Field) -> bool {
        let parents = family.numeric.len();
        match (self, field.kind()) {
            (Self::Mixtures(cases), Kind::Number) => {
                cases.values().all(|pool| pool.is_valid(parents + 1))
            }
            (Self::Regressions(all), Kind::Number) => {
                !all.is_empty()
                    && family.discrete.is_empty()
                    && all.iter().all(|one| one.is_valid(parents))
            }
            (Self::Counts(cases) | Self::Probabilities(cases), Kind::Category) => {
                let is_valid = |counts: &Vec<f64>| {
                    counts.len() == field.labels().len()
                        && counts.iter().all(|count| (0.0..1e30).contains(count))
                };
                parents == 0 && !field.labels().is_empty() && cases.values().all(is_valid)
            }
            _ => false,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub family: Family,
    law: Law,
    members: usize,
}

/// A mechanism made ready to evaluate.
#[derive(Clone, Debug)]
enum Law {
    Numeric(Cases<Conditional>),
    Discrete(Cases<Shares>),
}

#[derive(Clone, Debug)]
pub(crate) struct Shares {
    pub known: Vec<f64>,
    /// What a category that training never saw is scored with: the chance of a zero count.
    unseen: f64,
    pub entropy: f64,
}

impl Shares {
    fn new(counts: &[f64]) -> Self {
        let total: f64 = counts.iter().map(|count| count + PRIOR_COUNT).sum();
        let known = counts.iter().map(|count| (count + PRIOR_COUNT) / total).collect();
        Self::given(known, PRIOR_COUNT / total)
    }

    fn given(known: Vec<f64>, unseen: f64) -> Self {
        Self { entropy: -known.iter().map(|&share| n_ln_n(share)).sum::<f64>(), known, unseen }
    }

    pub(crate) fn of(&self, code: f64) -> f64 {
        self.known.get(code as usize).copied().unwrap_or(self.unseen)
    }
}

/// A node's law at one combination of its discrete parents.
pub(crate) enum Case<'a> {
    Numeric(&'a Conditional),
    Discrete(&'a Shares),
}

impl Node {
    pub(crate) fn new(family: &Family, mechanism: &Mechanism) -> Self {
        let law = match mechanism {
            Mechanism::Mixtures(mixtures) => Law::Numeric(mixtures.map(Conditional::from_joint)),
            Mechanism::Regressions(regressions) => {
                Law::Numeric(Cases::only(Conditional::from_regressions(regressions)))
            }
            Mechanism::Counts(counts) => Law::Discrete(counts.map(|counts| Shares::new(counts))),
            Mechanism::Probabilities(given) => {
                Law::Discrete(given.map(|known| Shares::given(known.clone(), 0.0)))
            }
        };
        let members =
            if let Mechanism::Mixtures(cases) = mechanism { cases.general.members() } else { 1 };
        Self { family: family.clone(), law, members }
    }

    pub(crate) fn case(&self, row: &[f64]) -> Case<'_> {
        match &self.law {
            Law::Numeric(cases) => Case::Numeric(cases.get(self.family.codes(row))),
            Law::Discrete(cases) => Case::Discrete(cases.get(self.family.codes(row))),
        }
    }

    /// The case of a number's node in `row`; `None` for a category's.
    pub(crate) fn numeric_case(&self, row: &[f64]) -> Option<(CaseId, &Conditional)> {
        let Law::Numeric(cases) = &self.law else { return None };
        let id = cases.id(self.family.codes(row));
        Some((id, cases.by_id(id)))
    }

    pub(crate) fn is_discrete(&self) -> bool {
        matches!(self.law, Law::Discrete(_))
    }

    /// The number of categories, or the most components in any case.
    pub(crate) fn choices(&self) -> usize {
        match &self.law {
            Law::Numeric(cases) => cases.values().map(Conditional::components).fold(1, usize::max),
            Law::Discrete(cases) => cases.general.known.len(),
        }
    }

    /// The mixtures in its general case.
    pub(crate) fn members(&self) -> f64 {
        self.members as f64
    }

    pub(crate) fn has_constant_weights(&self) -> bool {
        match &self.law {
            Law::Numeric(cases) => cases.values().all(Conditional::has_constant_weights),
            Law::Discrete(_) => true,
        }
    }

    /// The log-density of the node's cell in a row where its family is complete.
    pub(crate) fn log_density(&self, row: &[f64]) -> f64 {
        let value = row[self.family.child];
        match self.case(row) {
            Case::Numeric(conditional) => conditional.log_density(value, &self.family.numbers(row)),
            Case::Discrete(chances) => ln(chances.of(value)),
        }
    }

    /// Fills `outcomes` with the node's distribution given the parents in `row`; a category is a
    /// point mass at its code. Returns how usual the numeric parents are, as a log-density.
    pub(crate) fn outcomes(&self, row: &[f64], outcomes: &mut Vec<Normal>) -> f64 {
        match self.case(row) {
            Case::Numeric(conditional) => conditional.normals(&self.family.numbers(row), outcomes),
            Case::Discrete(chances) => {
                let point = |(code, &weight)| Normal { weight, mean: code as f64, sd: 0.0 };
                outcomes.clear();
                outcomes.extend(chances.known.iter().enumerate().map(point));
                0.0
            }
        }
    }
}

/// Draws one value from a mixture.
pub(crate) fn draw(outcomes: &[Normal], random: &mut Random) -> f64 {
    let mut left: f64 = random.random();
    let passed = outcomes.iter().take_while(|outcome| {
        left -= outcome.weight;
        left >= 0.0
    });
    let outcome = outcomes[passed.count().min(outcomes.len() - 1)];
    outcome.mean + outcome.sd * standard_normal(random)
}
