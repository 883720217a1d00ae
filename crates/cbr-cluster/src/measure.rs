//! Each column's scale and weight.

use core_data::internal::numeric::{ln, median};
use core_data::scaling::Summary;
use core_data::{Error, Kind, Schema, Values, text};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::cases::Cases;
use crate::settings::Settings;
use crate::wild::Tame;
use crate::{Scaling, Weights};

/// A column is measured on at least this many cases, but for the paper's setting.
const SAMPLE: usize = 100_000;

/// What fitting found out about a column.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Measure {
    pub(crate) median: f64,
    pub(crate) deviation: f64,
    /// The difference that counts as 1.
    pub(crate) spread: f64,
    pub(crate) weight: f64,
    /// Beyond about this far from the median, differences count by their ratio: see [`bent`].
    #[serde(default)]
    pub(crate) bend: Option<f64>,
    /// The distance between a gap and a number at the median, if the cases had gaps.
    #[serde(default)]
    pub(crate) gap_weight: Option<f64>,
    /// Whether learning took its weight away. The curves still read such a column.
    #[serde(default)]
    pub(crate) is_dropped: bool,
}

/// An offset from the median on a scale that is straight near it and logarithmic far from it.
#[inline]
pub(crate) fn bent(offset: f64, bend: Option<f64>) -> f64 {
    let Some(bend) = bend.filter(|_| !offset.is_nan()) else { return offset };
    let size = (offset / bend).abs().min(1e100);
    (bend * ln(size + (size * size + 1.0).sqrt())).copysign(offset)
}

impl Measure {
    pub(crate) const PLAIN: Self = Self {
        median: 0.0,
        deviation: 1.0,
        spread: 1.0,
        weight: 1.0,
        bend: None,
        gap_weight: None,
        is_dropped: false,
    };

    /// Each column's measure, with weight 1; or 0 for a constant number. No case is forgotten.
    pub(crate) fn of_columns(
        schema: &Schema,
        cases: &Cases,
        settings: &Settings,
        target: Kind,
    ) -> Vec<Self> {
        // Bending lowers the log loss of classes, and raises the error of numbers.
        let bends = settings.weights == Weights::Learned && target == Kind::Category;
        let measure = |column: usize| match cases.values(Some(column)) {
            Values::Codes(_) => Self::PLAIN,
            Values::Numbers(numbers) if settings.is_plain() => {
                Self::of(numbers.to_vec(), settings.scaling, false)
            }
            Values::Numbers(numbers) => Self::robust(numbers, settings.scaling, bends),
        };
        (0..schema.fields().len()).into_par_iter().map(measure).collect()
    }

    /// Passes over wild cells, and gives gaps a weight.
    fn robust(numbers: &[f64], scaling: Scaling, bends: bool) -> Self {
        let tame = Tame::of_input(numbers);
        let every = |step: usize| {
            let tamed = |&number: &f64| tame.map_or(number, |tame| tame.nearest(number));
            Self::of(numbers.iter().step_by(step).map(tamed).collect(), scaling, bends)
        };
        let sampled = every((numbers.len() / SAMPLE).max(1));
        let varies = || numbers.iter().any(|&number| sampled.overlooks(number));
        let gaps = numbers.iter().filter(|number| number.is_nan()).count();
        let gap_weight = (0 < gaps && gaps < numbers.len()).then_some(1.0);
        Self { gap_weight, ..if sampled.weight == 0.0 && varies() { every(1) } else { sampled } }
    }

    fn of(mut numbers: Vec<f64>, scaling: Scaling, bends: bool) -> Self {
        let median = median(&numbers).unwrap_or(0.0);
        numbers.iter_mut().filter(|number| number.is_nan()).for_each(|gap| *gap = median);
        let mean_offset =
            || numbers.iter().map(|number| (number - median).abs() / numbers.len() as f64).sum();
        let bend = bends.then(mean_offset).filter(|bend: &f64| bend.is_normal());
        if bend.is_some() {
            numbers.iter_mut().for_each(|number| *number = bent(*number - median, bend));
        }
        let summary = Summary::of(&numbers);
        let deviation = summary.deviation;
        if deviation < f64::MIN_POSITIVE {
            return Self { median, weight: 0.0, ..Self::PLAIN };
        }
        let spread = match scaling {
            Scaling::Standard => deviation,
            Scaling::Range => summary.range_scale().spread,
            Scaling::None => 1.0,
        };
        Self { median, deviation, spread, bend, ..Self::PLAIN }
    }

    /// Whether the column counts at all.
    pub(crate) fn is_used(&self) -> bool {
        self.is_dropped || self.has_weight()
    }

    fn has_weight(&self) -> bool {
        self.weight > 0.0 || self.gap_weight.is_some_and(|weight| weight > 0.0)
    }

    pub(crate) fn multiply(&mut self, factor: f64) {
        self.weight *= factor;
        self.gap_weight.iter_mut().for_each(|weight| *weight *= factor);
    }

    /// The same column, measured in standard deviations.
    pub(crate) fn standardised(self) -> Self {
        Self { spread: self.deviation, ..self }
    }

    /// Whether this is a number that counts for nothing and has another value in `cell`.
    pub(crate) fn overlooks(&self, cell: f64) -> bool {
        self.weight == 0.0 && !self.is_dropped && !cell.is_nan() && cell != self.median
    }

    pub(crate) fn is_valid(&self) -> bool {
        let is_size = |size: f64| size.is_normal() && size > 0.0;
        let is_weight = |weight: f64| weight.is_finite() && weight >= 0.0;
        self.median.is_finite()
            && [self.deviation, self.spread].into_iter().chain(self.bend).all(is_size)
            && [self.weight].into_iter().chain(self.gap_weight).all(is_weight)
    }
}

/// Puts a user's weights, by column position, in place of those of some measures.
pub(crate) fn override_weights(
    schema: &Schema,
    measures: &mut [Measure],
    given: &[(usize, f64)],
) -> Result<(), Error> {
    let width = measures.len();
    let weights = || measures.iter().map(|measure| measure.weight).filter(|&weight| weight > 0.0);
    let (kept, lightest) = (weights().count(), weights().fold(1.0, f64::min));
    for &(column, weight) in given {
        Error::check_parameter(column < width, "column", column, format_args!("below {width}"))?;
        if !(weight.is_finite() && weight >= 0.0) {
            let found = format!("{weight} for {}", text::quoted(schema.fields()[column].name()));
            return Err(Error::parameter("weight", found, "finite and at least 0"));
        }
        let Measure { weight: own, gap_weight, is_dropped, .. } = &mut measures[column];
        let scaled =
            |gap: f64| if *own > 0.0 { (gap * weight / *own).min(f64::MAX) } else { weight };
        (*gap_weight, *own, *is_dropped) = (gap_weight.map(scaled), weight, false);
    }
    // A column was dropped because the others told enough. With few of those left, it counts again.
    let left = measures.iter().filter(|measure| measure.is_used()).count();
    if left <= kept || !measures.iter().any(Measure::has_weight) {
        let dropped = measures.iter_mut().filter(|one| one.is_dropped && one.weight == 0.0);
        dropped.for_each(|measure| measure.weight = lightest);
    }
    let any_counts = given.is_empty() || measures.iter().any(Measure::is_used);
    Error::check_parameter(any_counts, "weight", "0 for every column", "above 0 for at least one")
}
