//! How a column's cells become a node's values, and come back as cells that the column can hold.

mod values;
mod warp;

use std::sync::LazyLock;

use core_data::internal::numeric::random::Random;
use core_data::internal::numeric::{ln, normal_quantile, sorted_known};
use core_data::scaling::Scale;
use core_data::{DataError, Field, Kind, Schema, UNSEEN, text};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::network::Normal;
use crate::rows::{self, FARTHEST};
use values::Values;
use warp::Warp;

/// Whole numbers are codes if there are at most this many, and each has so many rows.
const MAX_CODES: usize = 8;
const MIN_ROWS_PER_CODE: usize = 5;
/// One update adds at most so many.
const MAX_NEW_CODES: usize = 256;

/// A number is standardised and then warped, unless it is a flag or a small code, which becomes a
/// category. With its two first fields alone, as version 1 stored it, a coding only standardises.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Coding {
    offset: f64,
    spread: f64,
    #[serde(default)]
    warp: Warp,
    #[serde(default)]
    values: Values,
    /// The number that each category stands for.
    #[serde(default)]
    levels: Vec<f64>,
}

/// What may be done to a column of numbers.
#[derive(Clone, Copy)]
pub(crate) struct Liberties {
    pub as_categories: bool,
    pub warped: bool,
}

impl From<Scale> for Coding {
    fn from(Scale { offset, spread }: Scale) -> Self {
        Self { offset, spread, warp: Warp::default(), values: Values::default(), levels: vec![] }
    }
}

impl Coding {
    /// Learns the coding of a column of numbers. Lone wild cells are made gaps, so that no sample
    /// can give them away.
    pub(crate) fn learn(cells: &mut [f64], liberties: Liberties) -> Self {
        let sorted = sorted_known(cells);
        if sorted.is_empty() {
            return Scale::IDENTITY.into();
        }
        if let Some(levels) = levels(&sorted).filter(|_| liberties.as_categories) {
            return Self { levels, ..Scale::IDENTITY.into() };
        }
        let tame = tame(cells, &sorted);
        let scale = rows::robust_scale(tame);
        let mut coding = Self { values: Values::of(tame), ..scale.into() };
        if liberties.warped {
            coding.values.find_heaps(tame, scale.spread);
            coding.warp = Warp::of(tame, &coding.values, scale);
        }
        coding
    }

    /// Admits the cells of an update. The warp stays, since the nodes were fitted through it.
    pub(crate) fn widen(&mut self, cells: &mut [f64]) {
        let sorted = sorted_known(cells);
        if !self.levels.is_empty() {
            let distinct = sorted.chunk_by(|a, b| a == b).map(|run| run[0]);
            let new: Vec<f64> = distinct
                .filter(|cell| !self.levels.contains(cell) && cell.abs() < FARTHEST)
                .take(MAX_NEW_CODES)
                .collect();
            self.levels.extend(new);
        } else if !sorted.is_empty() {
            self.values.widen(tame(cells, &sorted));
        }
    }

    pub(crate) fn scale(&self) -> Scale {
        Scale { offset: self.offset, spread: self.spread }
    }

    pub(crate) fn levels(&self) -> &[f64] {
        &self.levels
    }

    /// Whether it changes nothing, as for a category.
    pub(crate) fn is_plain(&self) -> bool {
        *self == Scale::IDENTITY.into()
    }

    pub(crate) fn is_warped(&self) -> bool {
        !self.warp.is_identity()
    }

    pub(crate) fn encode(&self, cell: f64) -> f64 {
        if self.levels.is_empty() || cell.is_nan() {
            return self.warp.apply(rows::standardise(self.scale(), cell));
        }
        self.levels.iter().position(|&level| level == cell).map_or(UNSEEN.into(), |at| at as f64)
    }

    /// Encodes a cell to learn from: anywhere among the numbers that round to it, so that a mixture
    /// sees no spikes.
    pub(crate) fn encode_unrounded(&self, cell: f64, random: &mut Random) -> f64 {
        self.encode(cell + self.values.width_at(cell) * (random.random::<f64>() - 0.5))
    }

    /// The log of the length, in the column's units, of one unit of the node's at this value.
    pub(crate) fn log_unit(&self, value: f64) -> f64 {
        ln(self.spread * self.warp.inverse_slope(value))
    }

    /// A node's value in the column's units and bounds, unrounded.
    pub(crate) fn decode(&self, value: f64) -> f64 {
        match self.levels.get(value as usize) {
            Some(&level) => level,
            None => self.values.support.clamp(self.scale().invert(self.warp.invert(value))),
        }
    }

    /// The nearest number that the column can hold.
    pub(crate) fn nearest(&self, number: f64) -> f64 {
        self.values.nearest(number)
    }

    /// A node's value as a cell.
    pub(crate) fn cell(&self, value: f64) -> f64 {
        self.nearest(self.decode(value))
    }

    /// Whether a node's value decodes within the range that was learned from.
    pub(crate) fn is_within_range(&self, value: f64) -> bool {
        self.values.range.is_none_or(|[low, high]| (low..=high).contains(&self.cell(value)))
    }

    /// The least value of the node whose cell passes a test that all greater cells pass too.
    pub(crate) fn threshold(&self, passes: impl Fn(f64) -> bool) -> f64 {
        let (mut low, mut high) = (-1e9, 1e9);
        for _ in 0..100 {
            let middle = (low + high) / 2.0;
            *if passes(self.cell(middle)) { &mut high } else { &mut low } = middle;
        }
        high
    }

    /// The mean, in the column's units, of a mixture of the node's values.
    pub(crate) fn mean(&self, parts: impl Iterator<Item = Normal> + Clone) -> f64 {
        self.offset + self.spread * self.average(parts, |number| self.scale().apply(number))
    }

    /// The same of any `term` of the cells. It is exact up to squares where they are an unrounded linear
    /// function of the node's.
    pub(crate) fn average(
        &self,
        parts: impl Iterator<Item = Normal> + Clone,
        term: impl Fn(f64) -> f64,
    ) -> f64 {
        /// Three points do for a part that weighs less.
        const MINOR: f64 = 0.02;
        // Unbent, a thin tail past the range would sway a mean. It counts only where evidence leads there.
        let centre = || parts.clone().map(|part| part.weight * part.mean).sum();
        let range =
            self.values.range.filter(|_| self.is_warped() && self.is_within_range(centre()));
        let [low, high] = range.unwrap_or([f64::MIN, f64::MAX]);
        let term = |number: f64| term(number.max(low).min(high));
        let average = |part: Normal| {
            let points: &[f64] = match (part.sd > 0.0, part.weight < MINOR) {
                (false, _) => &[0.0],
                (true, true) => &[-1.224_744_871_391_589, 0.0, 1.224_744_871_391_589],
                (true, false) => &*NORMAL_POINTS,
            };
            let terms = points.iter().map(|point| term(self.cell(part.mean + part.sd * point)));
            part.weight * terms.sum::<f64>() / points.len() as f64
        };
        parts.filter(|part| part.weight > 1e-12).map(average).sum()
    }

    fn is_valid(&self, field: &Field) -> bool {
        self.scale().is_valid()
            && self.warp.is_valid()
            && self.values.is_valid()
            && self.levels.iter().all(|level| level.abs() < FARTHEST)
            && (field.kind() == Kind::Number || self.is_plain())
    }
}

/// Evenly spaced quantiles of the standard normal distribution, stretched to its variance.
static NORMAL_POINTS: LazyLock<[f64; 32]> = LazyLock::new(|| {
    let points: [f64; 32] = std::array::from_fn(|at| normal_quantile((at as f64 + 0.5) / 32.0));
    let deviation = (points.iter().map(|point| point * point).sum::<f64>() / 32.0).sqrt();
    points.map(|point| point / deviation)
});

/// Makes gaps of the wild `cells`, and gives the others of the `sorted`, which are not empty.
fn tame<'a>(cells: &mut [f64], sorted: &'a [f64]) -> &'a [f64] {
    let tame = warp::without_wild_ends(sorted);
    let range = tame[0]..=tame[tame.len() - 1];
    cells.iter_mut().filter(|cell| !range.contains(cell)).for_each(|cell| *cell = f64::NAN);
    tame
}

/// The values of a flag or a small code. A count that tapers off is neither.
fn levels(sorted: &[f64]) -> Option<Vec<f64>> {
    let runs: Vec<&[f64]> = sorted.chunk_by(|a, b| a == b).take(MAX_CODES + 1).collect();
    let levels: Vec<f64> = runs.iter().map(|run| run[0] + 0.0).collect();
    let are_common = runs.iter().all(|run| run.len() >= MIN_ROWS_PER_CODE);
    let are_codes = match levels.len() {
        2 => true,
        3..=MAX_CODES => levels.iter().all(|level| level.fract() == 0.0),
        _ => false,
    };
    let are_small = levels.iter().all(|level| level.abs() < FARTHEST);
    (levels == [0.0, 1.0] || are_common && are_codes && are_small).then_some(levels)
}

/// The columns as the nodes see them: flags and codes are categories, labelled by their numbers.
pub(crate) fn node_schema(schema: &Schema, codings: &[Coding]) -> Result<Schema, DataError> {
    let fields = schema.fields();
    rows::check_width(schema)?;
    let valid = fields.len() == codings.len()
        && fields.iter().zip(codings).all(|(field, coding)| coding.is_valid(field));
    DataError::check_invariant(valid, "a coding for each column")?;
    let field = |(field, coding): (&Field, &Coding)| {
        if coding.levels.is_empty() {
            return Ok(field.clone());
        }
        let field = Field::category(field.name(), coding.levels.iter().map(|&x| text::exact(x)));
        let are_distinct = field.labels().len() == coding.levels.len();
        DataError::check_invariant(are_distinct, "distinct codes").map(|()| field)
    };
    Schema::new(fields.iter().zip(codings).map(field).collect::<Result<Vec<_>, _>>()?)
}
