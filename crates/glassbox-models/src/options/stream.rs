//! `stream`: the adaptive rule model, SDT and C4.5.

use core_data::{Target, Task};
use serde::Deserialize;
use stream_dt::{C45, NumberStream, Sdt, Stream};

use super::{ONLY_FOR_NUMBERS, Variant, refuse};
use crate::Spec;
use crate::error::Result;

const VARIANTS: [&str; 2] = ["sdt", "c45"];

/// The options of [`Stream`], [`NumberStream`], [`Sdt`] and [`C45`].
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs, reason = "each is the learner's setter of that name")]
pub struct StreamOptions {
    /// `sdt` or `c45`.
    pub variant: Option<String>,
    pub coverage: Option<f64>,
    pub max_rules: Option<usize>,
    pub delay: usize,
    pub linear_terms: Option<bool>,
    pub centres: Option<bool>,
    pub slow_weights: bool,
    pub block_rows: Option<usize>,
    pub pruning: Option<bool>,
}

impl StreamOptions {
    /// Refuses an option that the variant would ignore, before the target is known.
    pub fn check(&self) -> Result<()> {
        let variant = Variant::among(&self.variant, &VARIANTS)?;
        variant.needed(&["sdt"], &[("block_rows", self.block_rows.is_some())])?;
        variant.needed(&["c45"], &[("pruning", self.pruning == Some(false))])?;
        variant.excludes(&["c45"], &[("max_rules", self.max_rules.is_some())])?;
        let of_default = [
            ("delay", self.delay > 0),
            ("linear_terms", self.linear_terms == Some(false)),
            ("centres", self.centres == Some(false)),
            ("slow_weights", self.slow_weights),
        ];
        variant.excludes(&VARIANTS, &of_default)
    }

    /// The learner of a target.
    pub fn spec(&self, Target { name, task }: Target<'_>) -> Result<Spec> {
        self.check()?;
        if task == Task::Classify {
            refuse(&[("coverage", self.coverage.is_some())], ONLY_FOR_NUMBERS)?;
        }
        Ok(match (task, self.variant.as_deref()) {
            (Task::Regress, None) => {
                let learner = self.stream(name).for_a_number();
                Spec::NumberStream(self.coverage.into_iter().fold(learner, NumberStream::coverage))
            }
            (Task::Regress, variant) => return Err(Variant(variant).lacks_numbers(name)),
            (_, None) => Spec::Stream(self.stream(name)),
            (_, Some("sdt")) => {
                let learner = self.block_rows.into_iter().fold(Sdt::new(name), Sdt::block_rows);
                Spec::Sdt(self.max_rules.into_iter().fold(learner, Sdt::max_rules))
            }
            _ => Spec::C45(self.pruning.into_iter().fold(C45::new(name), C45::pruning)),
        })
    }

    fn stream(&self, target: &str) -> Stream {
        let learner = Stream::new(target).delay(self.delay).slow_weights(self.slow_weights);
        let learner = self.centres.into_iter().fold(learner, Stream::centres);
        let learner = self.linear_terms.into_iter().fold(learner, Stream::linear_terms);
        self.max_rules.into_iter().fold(learner, Stream::max_rules)
    }
}
