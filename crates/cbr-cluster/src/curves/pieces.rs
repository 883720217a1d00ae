//! Where a cell lies on its column's curve.

use core_data::internal::numeric::sorted_known;
use core_data::{Kind, code_of};
use serde::{Deserialize, Serialize};

/// The point of a gap. That of a rare or unseen category follows, and then the knots or categories.
pub(super) const GAP: usize = 0;
const OTHER: usize = 1;
pub(super) const FIRST: usize = 2;
/// The commonest categories of a column that get a value of their own.
const MAX_CATEGORIES: usize = 4000;
const MIN_CASES_PER_PIECE: usize = 10;

/// The points at which a curve has a value.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Pieces {
    /// Rising numbers. The curve is straight between them, and level beyond them.
    Knots(Vec<f64>),
    /// Each code's point.
    Categories(Vec<u32>),
}

/// A place on a curve: `share` of the way from one point to the next.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spot {
    pub(super) point: u32,
    pub(super) share: f32,
}

impl Pieces {
    pub(super) fn of(kind: Kind, cells: &[f64], pieces: usize) -> Self {
        match kind {
            Kind::Number => Self::Knots(knots(&sorted_known(cells), pieces)),
            Kind::Category => Self::Categories(commonest(cells)),
        }
    }

    /// How many points there are. The last is padding, so that every spot has a next point.
    pub(super) fn points(&self) -> usize {
        1 + match self {
            Self::Knots(knots) => FIRST + knots.len(),
            Self::Categories(points) => {
                points.iter().fold(FIRST, |end, &at| end.max(at as usize + 1))
            }
        }
    }

    #[inline]
    pub(super) fn spot(&self, cell: f64) -> Spot {
        let at = |point: usize| Spot { point: point as u32, share: 0.0 };
        match self {
            _ if cell.is_nan() => at(GAP),
            Self::Categories(points) => {
                at(points.get(code_of(cell) as usize).map_or(OTHER, |&point| point as usize))
            }
            Self::Knots(knots) => match knots.iter().filter(|&&knot| knot <= cell).count() {
                0 if knots.is_empty() => at(OTHER),
                0 => at(FIRST),
                below if below == knots.len() => at(FIRST + below - 1),
                below => {
                    let (low, high) = (knots[below - 1] / 2.0, knots[below] / 2.0);
                    let share = ((cell / 2.0 - low) / (high - low)) as f32;
                    Spot { share: share.max(0.0), ..at(FIRST + below - 1) }
                }
            },
        }
    }
}

/// Quantiles, where a value that very many cases share leaves the pieces to the others.
fn knots(sorted: &[f64], pieces: usize) -> Vec<f64> {
    let most = sorted.len().div_ceil(pieces);
    let runs = sorted.chunk_by(|a, b| a == b);
    let mut thinned: Vec<f64> =
        runs.clone().flat_map(|run| run.iter().take(most)).copied().collect();
    if runs.count() <= pieces + 1 {
        thinned.dedup();
        return thinned;
    }
    let pieces = pieces.min(thinned.len().div_ceil(MIN_CASES_PER_PIECE));
    let last = thinned.len() - 1;
    let mut at: Vec<usize> = (0..=pieces).map(|piece| piece * last / pieces).collect();
    // The outer pieces are often far longer than the others, so each is divided once more.
    at.extend([last / pieces / 4, last - last / pieces / 4]);
    at.sort_unstable();
    let mut knots: Vec<f64> = at.into_iter().map(|at| thinned[at]).collect();
    knots.dedup();
    knots
}

fn commonest(cells: &[f64]) -> Vec<u32> {
    let mut counts: Vec<usize> = Vec::new();
    for code in cells.iter().filter(|cell| !cell.is_nan()).map(|&cell| cell as usize) {
        counts.resize(counts.len().max(code + 1), 0);
        counts[code] += 1;
    }
    let mut codes: Vec<usize> = (0..counts.len()).filter(|&code| counts[code] > 0).collect();
    codes.sort_by_key(|&code| std::cmp::Reverse(counts[code]));
    let mut points = vec![OTHER as u32; counts.len()];
    for (rank, code) in codes.into_iter().take(MAX_CATEGORIES).enumerate() {
        points[code] = (FIRST + rank) as u32;
    }
    points
}
