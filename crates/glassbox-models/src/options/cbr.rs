//! `cbr`: case-based reasoning.

use cbr_cluster::{Cbr, Distance, Retrieval, Scaling, Votes, Weights};
use core_data::{Target, Task};
use serde::Deserialize;

use super::Variant;
use crate::Spec;
use crate::error::Result;

/// The options of [`Cbr`] and its [`Retrieval`].
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs, reason = "each is the learner's setter of that name")]
pub struct CbrOptions {
    /// `cbr`, `c-cbr` or `dmc-cbr`, which start from the paper's setting; or `adaptive`.
    pub variant: Option<String>,
    pub neighbours: Option<usize>,
    pub votes: Option<Votes>,
    pub revise: Option<bool>,
    pub distance: Option<Distance>,
    pub scaling: Option<Scaling>,
    pub weights: Option<Weights>,
    pub clusters: Option<usize>,
    pub centre: Option<f64>,
    pub whole: bool,
    pub reach: Option<f64>,
}

impl CbrOptions {
    /// The learner of a target.
    pub fn spec(&self, Target { name, task }: Target<'_>, seed: u64) -> Result<Spec> {
        Ok(match task {
            Task::Classify => Spec::Cbr(self.applied_to(Cbr::classifier(name).seed(seed))?),
            Task::Regress => Spec::CbrRegression(self.applied_to(Cbr::regressor(name).seed(seed))?),
        })
    }

    fn retrieval(&self) -> Result<Retrieval> {
        let variant = Variant::among(&self.variant, &["cbr", "c-cbr", "dmc-cbr", "adaptive"])?;
        variant
            .needed(&["dmc-cbr"], &[("centre", self.centre.is_some()), ("whole", self.whole)])?;
        variant.needed(&["adaptive"], &[("reach", self.reach.is_some())])?;
        let clustered = ["c-cbr", "dmc-cbr", "adaptive"];
        variant.needed(&clustered, &[("clusters", self.clusters.is_some())])?;
        let mut retrieval = match variant.0 {
            None => Retrieval::Exact,
            Some("cbr") => Retrieval::Scan,
            Some("c-cbr") => Retrieval::Clustered,
            Some("dmc-cbr") => Retrieval::MERGED,
            Some(_) => Retrieval::ADAPTIVE,
        };
        match &mut retrieval {
            Retrieval::Merged { centre, whole } => {
                (*centre, *whole) = (self.centre.unwrap_or(*centre), self.whole)
            }
            Retrieval::Adaptive { reach } => *reach = self.reach.unwrap_or(*reach),
            _ => {}
        }
        Ok(retrieval)
    }

    fn applied_to<S>(&self, learner: Cbr<S>) -> Result<Cbr<S>> {
        let learner = match self.retrieval()? {
            own @ (Retrieval::Exact | Retrieval::Adaptive { .. }) => learner.retrieval(own),
            papers => learner.paper(papers),
        };
        let learner = self.revise.into_iter().fold(learner, Cbr::revise);
        let learner = self.neighbours.into_iter().fold(learner, Cbr::neighbours);
        let learner = self.votes.into_iter().fold(learner, Cbr::votes);
        let learner = self.distance.into_iter().fold(learner, Cbr::distance);
        let learner = self.scaling.into_iter().fold(learner, Cbr::scaling);
        let learner = self.weights.clone().into_iter().fold(learner, Cbr::weights);
        Ok(self.clusters.into_iter().fold(learner, Cbr::clusters))
    }
}
