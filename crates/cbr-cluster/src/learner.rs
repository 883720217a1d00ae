//! The learner.

use std::marker::PhantomData;

use core_data::{Classification, Learner, Progress, Table, Target};
use serde::{Deserialize, Serialize};

use crate::base::CaseBase;
use crate::settings::Settings;
use crate::{CbrModel, Distance, Error, Retrieval, Scaling, Solution, Votes, Weights};

/// Case-based reasoning: a query is answered from the solved cases most like it.
///
/// By default the search is exact, the attributes' weights are learned, the number of
/// neighbours and their votes are chosen by leave-one-out, and curves revise the answer.
/// [`paper`](Self::paper) gives the methods
/// of Yoon-Joo Park, "A Case-Based Reasoning Method Improving Real-Time Computational
/// Performances", *Information Systems Review* 16(1), 2014.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "", deny_unknown_fields)]
#[must_use]
pub struct Cbr<S = Classification> {
    target: String,
    #[serde(flatten)]
    settings: Settings,
    #[serde(skip)]
    solution: PhantomData<S>,
}

impl Cbr<Classification> {
    /// Answers with a class of the column `target`, by the neighbours' vote.
    pub fn classifier(target: &str) -> Self {
        Self::new(target.into())
    }
}

impl Cbr<f64> {
    /// Answers with a number: the neighbours' weighted mean of the column `target`.
    pub fn regressor(target: &str) -> Self {
        Self::new(target.into())
    }
}

impl<S> Cbr<S> {
    fn new(target: String) -> Self {
        Self { target, settings: Settings::default(), solution: PhantomData }
    }

    pub(crate) fn with_settings(target: &str, settings: Settings) -> Self {
        Self { settings, ..Self::new(target.into()) }
    }

    /// The paper's setting, with this retrieval: three neighbours with equal votes, and Euclidean
    /// distance with equal weights. The paper does not name its scaling; this takes the range.
    /// Later setters change any of these.
    pub fn paper(mut self, retrieval: Retrieval) -> Self {
        self.settings.paper = true;
        let learner = self.revise(false).neighbours(3).votes(Votes::Equal).retrieval(retrieval);
        learner.distance(Distance::Euclidean).scaling(Scaling::Range).weights(Weights::Equal)
    }

    /// How many cases answer a query. By default, the best of 1 to 115 by leave-one-out.
    pub fn neighbours(mut self, count: usize) -> Self {
        self.settings.neighbours = Some(count);
        self
    }

    /// How much each neighbour counts. By default, the best by leave-one-out.
    pub fn votes(mut self, votes: Votes) -> Self {
        self.settings.votes = Some(votes);
        self
    }

    /// Whether a curve for each column revises the cases' answer, as it does by default.
    pub fn revise(mut self, is_revised: bool) -> Self {
        self.settings.revise = is_revised;
        self
    }

    /// The distance. The default is Manhattan.
    pub fn distance(mut self, distance: Distance) -> Self {
        self.settings.distance = distance;
        self
    }

    /// The unit of a number's differences. The default is its standard deviation.
    pub fn scaling(mut self, scaling: Scaling) -> Self {
        self.settings.scaling = scaling;
        self
    }

    /// The attributes' weights. By default they are learned.
    pub fn weights(mut self, weights: Weights) -> Self {
        self.settings.weights = weights;
        self
    }

    /// Which cases a query is compared with. The default is exact.
    pub fn retrieval(mut self, retrieval: Retrieval) -> Self {
        self.settings.retrieval = retrieval;
        self
    }

    /// The most clusters, for a retrieval that has them. The default is the square root of the
    /// number of cases, which the paper shows to cost least.
    pub fn clusters(mut self, count: usize) -> Self {
        self.settings.clusters = Some(count);
        self
    }

    /// The seed of the sampling and of k-means. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }
}

impl<S: Solution> Learner for Cbr<S> {
    type Model = CbrModel<S>;

    fn target(&self) -> Option<Target<'_>> {
        Some(Target { name: &self.target, task: S::TASK })
    }

    fn named_columns(&self) -> Vec<&str> {
        self.settings.weights.named_columns()
    }

    fn learn(&self, table: &Table, progress: Progress<'_>) -> Result<CbrModel<S>, Error> {
        let target = Target { name: &self.target, task: S::TASK };
        let base = CaseBase::fit(table, target, &self.settings, progress)?;
        Ok(CbrModel::new(base))
    }
}
