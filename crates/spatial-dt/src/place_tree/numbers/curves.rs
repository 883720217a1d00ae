//! What each column adds under every rule: a broken line, or an amount for each category.

use core_data::internal::numeric::{quantile, vectorised};
use core_data::{Field, Kind, code_of};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::regression::Regressor;
use crate::map::{Frame, rounded};
use crate::place_tree::grow::{Data, sorted_sample};
use crate::place_tree::test::{DIRECTIONS, Measure, Place, Shape, Site, are_finite, holds};

/// The quantiles at which a line may bend.
const BENDS: [f64; 3] = [0.25, 0.5, 0.75];
/// The commonest categories of a column get amounts. The tree may still test the others.
const MAX_LEVELS: usize = 64;
/// A line ends at most this share of the span from the 1st to the 99th percentile beyond them.
const FENCE: f64 = 0.25;
/// Ridge penalties, in rows. The stiff one is for bends, and for the tilt across the map.
const PENALTY: f64 = 4.0;
const STIFF_PENALTY: f64 = 20.0;
/// A piece must explain this many rows' worth of the residual.
const HURDLE: f64 = 2.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Curve {
    /// Straight between knots, which are each a value and what it adds, and level beyond them.
    Line { measure: Measure, knots: Vec<[f64; 2]>, gap: f64 },
    /// By code, and last for a gap. An unseen category adds nothing.
    Levels { column: usize, amounts: Vec<f64> },
}

impl Curve {
    #[inline]
    pub(super) fn at(&self, site: &impl Site, frame: &Frame) -> f64 {
        match self {
            Self::Line { measure, knots, gap } => {
                let value = measure.of(site, frame);
                let next =
                    knots.iter().filter(|knot| knot[0] < value).count().clamp(1, knots.len() - 1);
                let ([from, start], [to, end]) = (knots[next - 1], knots[next]);
                let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
                if value.is_nan() { *gap } else { start + share * (end - start) }
            }
            Self::Levels { column, amounts } => {
                let (cell, gap) = (site.cell(*column), amounts.len() - 1);
                let known = amounts[..gap].get(code_of(cell) as usize).copied().unwrap_or(0.0);
                if cell.is_nan() { amounts[gap] } else { known }
            }
        }
    }

    /// The column that it reads, unless it reads the place.
    pub(super) fn column(&self) -> Option<usize> {
        match *self {
            Self::Line { measure: Measure::Number(column), .. } | Self::Levels { column, .. } => {
                Some(column)
            }
            Self::Line { .. } => None,
        }
    }

    pub(super) fn restore(&mut self, fields: &[Field], frame: &Frame) -> bool {
        match self {
            Self::Line { measure, knots, gap } => {
                measure.restore(fields, frame)
                    && gap.is_finite()
                    && are_finite(knots.as_flattened())
                    && knots.len() > 1
                    && knots.is_sorted_by(|a, b| a[0] < b[0])
            }
            Self::Levels { column, amounts } => {
                holds(fields, *column, Kind::Category)
                    && amounts.len() == fields[*column].labels().len() + 1
                    && are_finite(amounts)
            }
        }
    }
}

/// A part of a curve that has one coefficient.
#[derive(Clone, Copy)]
enum Part {
    /// Rises from 0 to 1 between two values. A gap counts as the median.
    Ramp { from: f64, to: f64, median: f64 },
    /// 1 for one category.
    Level(f64),
    /// 1 for a gap.
    Gap,
}

impl Part {
    #[inline(always)]
    fn at(self, value: f64) -> f64 {
        match self {
            Self::Ramp { from, to, median } => {
                let value = if value.is_nan() { median } else { value };
                ((value - from) * (1.0 / (to - from))).clamp(0.0, 1.0)
            }
            Self::Level(code) => f64::from(value == code),
            Self::Gap => f64::from(value.is_nan()),
        }
    }

    #[inline(always)]
    fn on(self, values: &[f64]) -> Vec<f32> {
        let mut column = vec![0.0; values.len()];
        for (slot, &value) in column.iter_mut().zip(values) {
            *slot = self.at(value) as f32;
        }
        column
    }
}

struct Piece {
    /// The position of its measure.
    input: usize,
    part: Part,
    mean: f64,
}

/// Every piece that curves could be made of.
pub(super) struct Pieces<'a> {
    fields: &'a [Field],
    inputs: Vec<Measure>,
    pieces: Vec<Piece>,
}

/// The most pieces that these columns can have.
pub(super) fn most_pieces(fields: &[Field]) -> usize {
    let most = |field: &Field| match field.kind() {
        Kind::Number => BENDS.len() + 2,
        Kind::Category => field.labels().len().min(MAX_LEVELS) + 1,
    };
    fields.iter().map(most).sum()
}

impl<'a> Pieces<'a> {
    /// With their values on some rows. The inputs are how far east and north a row lies, and then the other columns.
    pub(super) fn new(
        data: &Data<'_>,
        fields: &'a [Field],
        rows: &[u32],
        centre: [f64; 2],
    ) -> (Self, Vec<Regressor>) {
        let side = |way| Measure::Place(Place::new(centre, Shape::Side(way), &data.frame).into());
        let inputs: Vec<Measure> = [0, DIRECTIONS / 2]
            .map(side)
            .into_iter()
            .chain((2..fields.len()).map(Measure::Number))
            .collect();
        let of_input = |input: usize| {
            let value = |&row: &u32| inputs[input].of(&data.site(row), &data.frame);
            let values: Vec<f64> = rows.iter().map(value).collect();
            let mut parts = match fields[input].kind() {
                Kind::Number => ramps(&values, input < 2),
                Kind::Category => levels(&values, fields[input].labels().len()),
            };
            parts.extend(values.iter().any(|value| value.is_nan()).then_some((Part::Gap, PENALTY)));
            parts.into_iter().map(move |(part, penalty)| Piece::new(input, part, penalty, &values))
        };
        let (pieces, regressors) =
            (0..inputs.len()).into_par_iter().flat_map_iter(of_input).unzip();
        (Self { fields, inputs, pieces }, regressors)
    }

    /// The curves that the pieces make with these weights.
    pub(super) fn curves(&self, weights: &[f64]) -> Vec<Curve> {
        let weighted = self.pieces.iter().zip(weights.iter().copied());
        let chosen: Vec<_> = weighted.filter(|&(_, weight)| weight != 0.0).collect();
        chosen.chunk_by(|a, b| a.0.input == b.0.input).map(|own| self.curve(own)).collect()
    }

    /// The sum of one input's pieces.
    fn curve(&self, weighted: &[(&Piece, f64)]) -> Curve {
        let at = |value: f64| -> f64 {
            weighted
                .iter()
                .map(|(piece, weight)| weight * (piece.part.at(value) - piece.mean))
                .sum()
        };
        let input = weighted[0].0.input;
        if self.fields[input].kind() == Kind::Category {
            let codes = (0..self.fields[input].labels().len()).map(|code| code as f64);
            return Curve::Levels {
                column: input,
                amounts: codes.chain([f64::NAN]).map(at).collect(),
            };
        }
        let ends = weighted.iter().filter_map(|(piece, _)| match piece.part {
            Part::Ramp { from, to, .. } => Some([from, to]),
            Part::Level(_) | Part::Gap => None,
        });
        let mut ends: Vec<f64> = ends.flatten().collect();
        if ends.is_empty() {
            // Only the gap tells.
            ends = vec![0.0, 1.0];
        }
        ends.sort_unstable_by(f64::total_cmp);
        ends.dedup();
        let knots = ends.into_iter().map(|value| [value, at(value)]).collect();
        Curve::Line { measure: self.inputs[input].clone(), knots, gap: at(f64::NAN) }
    }
}

impl Piece {
    /// A ramp's penalty is for one of deviation 1.
    fn new(input: usize, part: Part, penalty: f64, values: &[f64]) -> (Self, Regressor) {
        // Each kind has a loop of its own, which then has no branch.
        let column = vectorised!(match part {
            Part::Ramp { .. } => part.on(values),
            Part::Level(_) => part.on(values),
            Part::Gap => part.on(values),
        });
        let mut regressor = Regressor::new(column, penalty, HURDLE);
        if let Part::Ramp { .. } = part {
            regressor.penalty *= regressor.sum_of_squares() / values.len() as f64;
        }
        (Self { input, part, mean: regressor.mean }, regressor)
    }
}

/// A ramp over all the values but wild ones and, unless they are of the place, one up to each bend.
fn ramps(values: &[f64], are_of_place: bool) -> Vec<(Part, f64)> {
    let sample = sorted_sample(values);
    let [least, first, median, last, greatest] =
        [0.0, 0.01, 0.5, 0.99, 1.0].map(|share| quantile(&sample, share));
    // A column that is nearly always one value has no other scale to judge its ends by.
    let reach = if last > first { FENCE * (last - first) } else { f64::INFINITY };
    let (low, high) = (least.max(first - reach), greatest.min(last + reach));
    let short = |value: f64| rounded(value, (high - low).min(reach) / 100.0);
    let (low, high) = (short(low), short(high));
    let ramp =
        |from: f64, to: f64| (to - from).is_normal().then_some(Part::Ramp { from, to, median });
    let whole =
        ramp(low, high).map(|part| (part, if are_of_place { STIFF_PENALTY } else { PENALTY }));
    let mut bends = BENDS.map(|share| short(quantile(&sample, share))).to_vec();
    bends.dedup();
    bends.retain(|&bend| !are_of_place && low < bend && bend < high);
    let bent = bends.into_iter().filter_map(|bend| ramp(low, bend));
    whole.into_iter().chain(bent.map(|part| (part, STIFF_PENALTY))).collect()
}

fn levels(codes: &[f64], count: usize) -> Vec<(Part, f64)> {
    let mut rows = vec![0; count];
    codes.iter().filter(|code| !code.is_nan()).for_each(|&code| rows[code as usize] += 1);
    let mut levels: Vec<usize> = (0..count).filter(|&level| rows[level] > 1).collect();
    levels.sort_by_key(|&level| std::cmp::Reverse(rows[level]));
    levels.into_iter().take(MAX_LEVELS).map(|level| (Part::Level(level as f64), PENALTY)).collect()
}
