//! `fcm` and `gmm`: the two clusterings.

use bn_em_hs::Gmm;
use granular_ifcm::Fcm;
use serde::Deserialize;

use crate::Spec;

/// The options that [`Fcm`] and [`Gmm`] share.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
#[allow(missing_docs, reason = "each is the learner's setter of that name")]
pub struct ClusterOptions {
    pub clusters: usize,
    pub iterations: Option<usize>,
    pub tolerance: Option<f64>,
}

impl ClusterOptions {
    /// Fuzzy c-means.
    pub fn fcm(self, fuzzifier: Option<f64>, standardised: bool, seed: u64) -> Spec {
        let learner = Fcm::new(self.clusters).standardised(standardised).seed(seed);
        let learner = self.iterations.into_iter().fold(learner, Fcm::iterations);
        let learner = self.tolerance.into_iter().fold(learner, Fcm::tolerance);
        Spec::Fcm(fuzzifier.into_iter().fold(learner, Fcm::fuzzifier))
    }

    /// A Gaussian mixture.
    pub fn gmm(self, seed: u64) -> Spec {
        let learner = Gmm::new().components(self.clusters).seed(seed);
        let learner = self.iterations.into_iter().fold(learner, Gmm::iterations);
        Spec::Gmm(self.tolerance.into_iter().fold(learner, Gmm::tolerance))
    }
}
