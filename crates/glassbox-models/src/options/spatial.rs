//! `spatial`: decision trees for located data.

use core_data::{Target, Task};
use serde::Deserialize;
use spatial_dt::{Coordinates, Criterion, Id3, Mode, Shapes, Spatial};

use super::{ONLY_FOR_NUMBERS, Variant, refuse};
use crate::Spec;
use crate::error::Result;

const VARIANTS: [&str; 5] = ["rules", "forest", "id3", "euclidean", "distribution"];

/// The options of [`Spatial`] and [`Id3`].
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs, reason = "each is the learner's setter of that name")]
pub struct SpatialOptions {
    /// `rules` or `forest`; or the paper's `id3`, `euclidean` or `distribution`.
    pub variant: Option<String>,
    pub layers: Vec<(String, Shapes)>,
    pub barriers: Vec<Shapes>,
    pub leaves: Option<usize>,
    pub axis_tests: bool,
    pub coverage: Option<f64>,
    pub bounds: Option<[Option<f64>; 2]>,
    pub gain_ratio: bool,
}

impl SpatialOptions {
    /// The learner of a target at these coordinates.
    pub fn spec(&self, target: Target<'_>, place: Coordinates, seed: u64) -> Result<Spec> {
        let (variant, papers) = (Variant::among(&self.variant, &VARIANTS)?, &VARIANTS[2..]);
        variant.needed(papers, &[("gain_ratio", self.gain_ratio)])?;
        let tests = [("layers", !self.layers.is_empty()), ("axis_tests", self.axis_tests)];
        variant.excludes(papers, &tests)?;
        variant.excludes(&VARIANTS[1..], &[("leaves", self.leaves.is_some())])?;
        variant.excludes(&VARIANTS, &[("barriers", !self.barriers.is_empty())])?;
        if target.task == Task::Regress {
            let mode = match variant.0 {
                None => Mode::Corrected,
                Some("rules") => Mode::Rules,
                Some(_) => return Err(variant.lacks_numbers(target.name)),
            };
            let learner = Spatial::regressor(target.name, place).seed(seed);
            let learner = self.coverage.into_iter().fold(learner, Spatial::coverage);
            let learner =
                self.bounds.into_iter().fold(learner, |own, [low, high]| own.bounds(low, high));
            return Ok(Spec::NumberSpatial(self.applied_to(learner, mode)));
        }
        let of_numbers = [("coverage", self.coverage.is_some()), ("bounds", self.bounds.is_some())];
        refuse(&of_numbers, ONLY_FOR_NUMBERS)?;
        let learner = || Spatial::new(target.name, place.clone()).seed(seed);
        let own = |mode| Spec::Spatial(self.applied_to(learner(), mode));
        let paper = |criterion| {
            let learner = Id3::new(target.name, place.clone()).criterion(criterion);
            Spec::Id3(learner.gain_ratio(self.gain_ratio))
        };
        Ok(match variant.0 {
            None => own(Mode::Corrected),
            Some("rules") => own(Mode::Rules),
            Some("forest") => own(Mode::Forest),
            Some("id3") => paper(Criterion::Shannon),
            Some("euclidean") => paper(Criterion::Euclidean),
            Some(_) => paper(Criterion::Distribution),
        })
    }

    fn applied_to<A>(&self, learner: Spatial<A>, mode: Mode) -> Spatial<A> {
        let learner = learner.mode(mode).axis_tests(self.axis_tests);
        let learner = self.leaves.into_iter().fold(learner, Spatial::leaves);
        let layers = self.layers.iter();
        let learner = layers.fold(learner, |own, (name, shapes)| own.layer(name, shapes.clone()));
        self.barriers.iter().cloned().fold(learner, Spatial::barriers)
    }
}
