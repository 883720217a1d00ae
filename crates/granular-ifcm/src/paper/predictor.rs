//! The paper's model at work: a linear part, plus granules weighted by memberships.

use core_data::internal::Estimate;
use core_data::internal::numeric::fearless_simd::SimdBase;
use core_data::internal::numeric::{LANES, Lanes, Points, dot, squared_distances, vectorised};
use core_data::scaling::Scale;
use core_data::{DataError, Schema};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::Granule;
use crate::columns::are_moderate;
use crate::feature::Feature;
use crate::fuzzy::{Precision, affinities, check_fuzzifier};
use crate::trials::Estimator;

/// Scaled inputs are cut off here, so that nothing overflows.
const MAX_SCALED_TARGET: f64 = 1e30;
/// A triangle at the end of the range has no reach on one side, which no stretch could widen.
const MIN_REACH: f64 = 1e-9;

/// Everything is in scaled units: each input and the target less its mean, over its range.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct State {
    pub(super) features: Vec<Feature>,
    pub(super) target: Scale,
    pub(super) slopes: Vec<f64>,
    pub(super) bias: f64,
    pub(super) fuzzifier: f64,
    pub(super) rules: Vec<Rule>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Rule {
    pub(super) centre: Vec<f64>,
    pub(super) granule: Granule,
}

impl Rule {
    /// Its mode, and its reach below and above.
    pub(super) fn output(&self) -> [f64; 3] {
        let Granule { lower, mode, upper } = self.granule;
        [mode, (mode - lower).max(MIN_REACH), (upper - mode).max(MIN_REACH)]
    }
}

impl State {
    pub(super) fn check(&self, schema: &Schema) -> Result<(), DataError> {
        let Self { features, target, slopes, bias, fuzzifier, rules } = self;
        check_fuzzifier(*fuzzifier)?;
        let is_point = |point: &[f64]| point.len() == features.len() && are_moderate(point);
        let is_rule = |Rule { centre, granule: Granule { lower, mode, upper } }: &Rule| {
            is_point(centre) && are_moderate(&[*lower, *mode, *upper, *bias])
        };
        let holds = features.iter().all(|feature| feature.fits(schema))
            && target.is_valid()
            && bias.is_finite()
            && is_point(slopes)
            && rules.iter().all(is_rule);
        DataError::check_invariant(holds, "a slope and a coordinate of each rule for each input")
    }
}

/// The state, with the rules also laid out one to a lane.
#[derive(Clone, Debug)]
pub(super) struct Predictor {
    pub(super) state: State,
    centres: Points<f64>,
    outputs: Points<f64>,
    /// Infinity in the lanes that hold no rule, and otherwise 0.
    vacancies: Vec<Lanes<f64>>,
}

impl Predictor {
    pub(super) fn new(state: State) -> Self {
        let State { features, rules, .. } = &state;
        let centres = Points::from_fn(rules.len(), features.len(), |r, axis| rules[r].centre[axis]);
        let outputs = Points::from_fn(rules.len(), 3, |rule, part| rules[rule].output()[part]);
        let mut vacancies = vec![Lanes::splat(f64::INFINITY); centres.block_count()];
        (0..rules.len()).for_each(|rule| vacancies[rule / LANES][rule % LANES] = 0.0);
        Self { state, centres, outputs, vacancies }
    }

    /// A row's scaled features.
    pub(super) fn point(&self, cells: &[f64]) -> SmallVec<[f64; 64]> {
        let scaled = |feature: &Feature| feature.scale.apply(feature.value(cells[feature.column]));
        self.state
            .features
            .iter()
            .map(|f| scaled(f).clamp(-MAX_SCALED_TARGET, MAX_SCALED_TARGET))
            .collect()
    }

    /// Visits each block of rules with its affinities to a point.
    #[inline(always)]
    fn for_each_block(&self, point: &[f64], mut visit: impl FnMut(usize, &Lanes<f64>)) {
        let mut blocks = SmallVec::<[Lanes<f64>; 2]>::new();
        let mut least = f64::INFINITY;
        for (at, vacancies) in self.vacancies.iter().enumerate() {
            let mut distances = squared_distances(self.centres.block(at), point);
            for lane in 0..LANES {
                distances[lane] += vacancies[lane];
            }
            // The bits of positive numbers are ordered as they are, and compare in vectors.
            let bits = distances.iter().fold(least.to_bits(), |bits, one| bits.min(one.to_bits()));
            least = f64::from_bits(bits);
            blocks.push(distances);
        }
        for (at, distances) in blocks.iter().enumerate() {
            visit(at, &affinities(distances, &Lanes::splat(least), self.state.fuzzifier));
        }
    }

    /// A point's membership of each rule.
    pub(super) fn memberships(&self, point: &[f64]) -> Vec<f64> {
        let mut all: Vec<f64> = Vec::new();
        self.for_each_block(point, |_, affinities| all.extend(affinities.iter()));
        let total: f64 = all.iter().sum();
        all.iter().take(self.state.rules.len()).map(|affinity| affinity / total).collect()
    }

    /// What the rules say of a point, in scaled units.
    pub(super) fn local(&self, point: &[f64]) -> Estimate {
        let (mut total, mut sums) = (0.0, [0.0; 3]);
        vectorised!(simd => self.for_each_block(
                    point,
                    #[inline(always)]
                    |block, affinities| {
                        total += f64::products(simd, affinities, &Lanes::splat(1.0)).reduce_sum();
                        for (sum, outputs) in sums.iter_mut().zip(self.outputs.block(block)) {
        *sum += f64::products(simd, affinities, outputs).reduce_sum();
                        }
                    }
                ));
        let [centre, below, above] = sums.map(|sum| sum / f64::max(total, 1.0));
        Estimate { centre, below, above }
    }

    pub(super) fn estimate_at(&self, point: &[f64]) -> Estimate {
        let State { target, slopes, bias, .. } = &self.state;
        let Estimate { centre, below, above } = self.local(point);
        Estimate {
            centre: target.invert(bias + dot(slopes, point) + centre),
            below: below * target.spread,
            above: above * target.spread,
        }
    }
}

impl Estimator for Predictor {
    fn estimate(&self, cells: &[f64]) -> Estimate {
        self.estimate_at(&self.point(cells))
    }
}
