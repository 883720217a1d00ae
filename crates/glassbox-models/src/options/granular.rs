//! `granular`: fuzzy rules with prediction intervals.

use granular_ifcm::{Granular, Ifcm, Partition};
use serde::Deserialize;

use super::Variant;
use crate::Spec;
use crate::error::Result;

const VARIANTS: [&str; 4] = ["gm", "case1", "case2", "case3"];

/// The options of [`Granular`] and [`Ifcm`].
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs, reason = "each is the learner's setter of that name")]
pub struct GranularOptions {
    /// The paper's `gm`, `case1`, `case2` or `case3`.
    pub variant: Option<String>,
    pub coverage: Option<f64>,
    pub bounds: Option<[Option<f64>; 2]>,
    pub granules: Option<usize>,
    pub clusters: Option<usize>,
    pub fuzzifier: Option<f64>,
    /// That of [`Partition::Overlapping`].
    pub overlap: Option<f64>,
}

impl GranularOptions {
    /// The learner of a column of numbers.
    pub fn spec(&self, target: &str, seed: u64) -> Result<Spec> {
        let variant = Variant::among(&self.variant, &VARIANTS)?;
        let of_paper = [
            ("granules", self.granules.is_some()),
            ("clusters", self.clusters.is_some()),
            ("fuzzifier", self.fuzzifier.is_some()),
        ];
        variant.needed(&VARIANTS, &of_paper)?;
        variant.needed(&["case3"], &[("overlap", self.overlap.is_some())])?;
        variant.excludes(&VARIANTS, &[("bounds", self.bounds.is_some())])?;
        if let Some(variant) = variant.0 {
            return Ok(Spec::Ifcm(self.paper(variant, target).seed(seed)));
        }
        let learner = Granular::new(target).seed(seed);
        let learner =
            self.bounds.into_iter().fold(learner, |learner, [low, high]| learner.bounds(low, high));
        Ok(Spec::Granular(self.coverage.into_iter().fold(learner, Granular::coverage)))
    }

    fn paper(&self, variant: &str, target: &str) -> Ifcm {
        let incremental = |partition| Ifcm::new(target).partition(partition);
        let learner = match variant {
            "gm" => Ifcm::baseline(target),
            "case1" => incremental(Partition::EqualWidths),
            "case2" => incremental(Partition::EqualCounts),
            _ => incremental(self.overlap.map_or(Partition::OVERLAPPING, Partition::Overlapping)),
        };
        let learner = self.granules.into_iter().fold(learner, Ifcm::granules);
        let learner = self.clusters.into_iter().fold(learner, Ifcm::clusters);
        let learner = self.fuzzifier.into_iter().fold(learner, Ifcm::fuzzifier);
        self.coverage.into_iter().fold(learner, Ifcm::coverage)
    }
}
