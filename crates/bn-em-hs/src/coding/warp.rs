//! A rising map that makes a column easier for Gaussians: it bends a long tail in, as a logarithm
//! does, and stretches each heap over the room that its rows need.

use core_data::internal::numeric::{exp, ln, normal_quantile, quantile};
use core_data::scaling::{Scale, Summary};
use serde::{Deserialize, Serialize};

use super::values::{MIN_HEAP_SHARE, Values};

/// A bend's straight part is one of these shares of the column's usual range.
const KNEES: [f64; 5] = [1.0 / 256.0, 1.0 / 64.0, 1.0 / 16.0, 0.25, 1.0];
/// In nats for each row.
const MIN_GAIN: f64 = 0.05;
const MIN_ROWS_TO_BEND: usize = 20;
/// Bends are judged on so many evenly spaced values.
const JUDGED_VALUES: usize = 400;
/// The slope changes by this much, in logs, from one straight piece of a bend to the next.
const TURN_PER_PIECE: f64 = 0.1;
const MAX_PIECES: f64 = 120.0;

/// Straight pieces between knots, whose first and last go on for ever. Without knots, the identity.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Warp {
    plain: Vec<f64>,
    warped: Vec<f64>,
}

/// `side · ln(1 + side · (x − edge) / knee)`, and straight on the other side of the edge.
#[derive(Clone, Copy)]
struct Bend {
    side: f64,
    edge: f64,
    knee: f64,
}

impl Warp {
    /// Of standardised values, and standardised itself.
    pub(super) fn of(sorted: &[f64], values: &Values, scale: Scale) -> Self {
        let bend = Bend::best(&judged(sorted, values, scale), values.step / scale.spread);
        if bend.is_none() && values.heaps.is_empty() {
            return Self::default();
        }
        let bent = |x: f64| bend.map_or(x, |bend| bend.apply(x));
        let spaced = sorted.iter().step_by(sorted.len().div_ceil(4 * JUDGED_VALUES));
        let spaced: Vec<f64> = spaced.map(|&value| scale.apply(value)).collect();
        let deviation = Summary::of(&Vec::from_iter(spaced.iter().map(|&x| bent(x)))).deviation;
        let stretches = values.heaps.iter().map(|heap| {
            let (centre, width) = (scale.apply(heap.value), heap.width / scale.spread);
            let slope = bend.map_or(1.0, |bend| bend.slope(centre));
            // No wider than the same share of a normal distribution's middle.
            let share = heap.rows as f64 / (2.001 * sorted.len() as f64);
            let widest = 2.0 * deviation * normal_quantile(0.5 + share);
            let added = (slope * heap.room / scale.spread).min(widest) - slope * width;
            Stretch { start: centre - width / 2.0, width, added: added.max(0.0) }
        });
        let stretches: Vec<Stretch> = stretches.collect();
        let warped = |x: f64| bent(x) + stretches.iter().map(|one| one.at(x)).sum::<f64>();

        let margin = values.step / scale.spread;
        let [low, high] = [sorted[0], sorted[sorted.len() - 1]].map(|end| scale.apply(end));
        let mut plain =
            vec![low - margin - 0.01, low - margin, high + margin, high + margin + 0.01];
        plain.extend(bend.iter().flat_map(|bend| bend.knots(high - low)));
        plain.extend(stretches.iter().flat_map(|one| [one.start, one.start + one.width]));
        plain.sort_by(f64::total_cmp);
        plain.dedup_by(|next, last| *next - *last < 1e-12);
        let after =
            Summary::of(&Vec::from_iter(spaced.iter().map(|&x| warped(x)))).standard_scale();
        let warp = Self { warped: plain.iter().map(|&x| after.apply(warped(x))).collect(), plain };
        if warp.is_valid() { warp } else { Self::default() }
    }

    pub(super) fn is_identity(&self) -> bool {
        self.plain.is_empty()
    }

    pub(super) fn apply(&self, plain: f64) -> f64 {
        let farthest = crate::rows::FARTHEST;
        along(&self.plain, &self.warped, plain).0.clamp(-farthest, farthest)
    }

    pub(super) fn invert(&self, warped: f64) -> f64 {
        along(&self.warped, &self.plain, warped).0
    }

    pub(super) fn inverse_slope(&self, warped: f64) -> f64 {
        along(&self.warped, &self.plain, warped).1
    }

    pub(super) fn is_valid(&self) -> bool {
        let rises =
            |knots: &[f64]| knots.windows(2).all(|w| (1e-30..1e30).contains(&(w[1] - w[0])));
        self.plain.len() == self.warped.len()
            && self.plain.len() != 1
            && rises(&self.plain)
            && rises(&self.warped)
    }
}

/// The value and the slope, at `x`, of the line through the knots.
fn along(from: &[f64], to: &[f64], x: f64) -> (f64, f64) {
    if from.is_empty() {
        return (x, 1.0);
    }
    let at = from.partition_point(|&knot| knot <= x).clamp(1, from.len() - 1);
    let slope = (to[at] - to[at - 1]) / (from[at] - from[at - 1]);
    (to[at - 1] + slope * (x - from[at - 1]), slope)
}

struct Stretch {
    start: f64,
    width: f64,
    added: f64,
}

impl Stretch {
    fn at(&self, x: f64) -> f64 {
        self.added * ((x - self.start) / self.width).clamp(0.0, 1.0)
    }
}

/// Evenly spaced standardised values, unrounded, in which a heap counts as a few rows.
fn judged(sorted: &[f64], values: &Values, scale: Scale) -> Vec<f64> {
    let most = ((MIN_HEAP_SHARE * sorted.len() as f64) as usize).max(5);
    let mut all = Vec::with_capacity(sorted.len());
    for run in sorted.chunk_by(|a, b| a == b) {
        let is_heap = values.heaps.iter().any(|heap| heap.value == run[0]);
        let rows = if is_heap { run.len().min(most) } else { run.len() };
        let offset = |at: usize| values.step * ((at as f64 + 0.5) / rows as f64 - 0.5);
        all.extend((0..rows).map(|at| scale.apply(run[0] + offset(at))));
    }
    let count = all.len().min(JUDGED_VALUES);
    (0..count).map(|at| all[at * (all.len() - 1) / (count - 1).max(1)]).collect()
}

impl Bend {
    /// The bend under which the values are likeliest as a normal sample, if any helps enough.
    fn best(sorted: &[f64], step: f64) -> Option<Self> {
        let usual = quantile(sorted, 0.9) - quantile(sorted, 0.1);
        if sorted.len() < MIN_ROWS_TO_BEND || usual <= 0.0 {
            return None;
        }
        let fit = |bend: &Self| {
            let bent: Vec<f64> = sorted.iter().map(|&x| bend.apply(x)).collect();
            let log_slopes: f64 = bent.iter().map(|bent| -(bend.side * bent).max(0.0)).sum();
            log_slopes / sorted.len() as f64 - ln(bend.knee * Summary::of(&bent).deviation)
        };
        let edges = [(1.0, sorted[0]), (-1.0, sorted[sorted.len() - 1])];
        let bends = edges.into_iter().flat_map(|(side, edge)| {
            KNEES.map(|share| Self { side, edge, knee: (share * usual).max(step) })
        });
        let least = MIN_GAIN.max(3.0 / sorted.len() as f64) - ln(Summary::of(sorted).deviation);
        let fits = bends.map(|bend| (fit(&bend), bend)).filter(|(fit, _)| *fit > least);
        fits.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, bend)| bend)
    }

    fn apply(self, x: f64) -> f64 {
        let out = self.side * (x - self.edge) / self.knee;
        self.side * if out > 0.0 { ln(1.0 + out) } else { out }
    }

    fn slope(self, x: f64) -> f64 {
        1.0 / (self.knee + (self.side * (x - self.edge)).max(0.0))
    }

    /// Where its straight pieces meet, up to `length` from the edge.
    fn knots(self, length: f64) -> impl Iterator<Item = f64> {
        let turn = ln(1.0 + length / self.knee);
        let pieces = (turn / TURN_PER_PIECE).ceil().clamp(1.0, MAX_PIECES);
        (0..pieces as usize).map(move |at| {
            self.edge + self.side * self.knee * (exp(turn * at as f64 / pieces) - 1.0)
        })
    }
}

/// The values without the one or two at each end that lie far from all the others: further than
/// those others span.
pub(super) fn without_wild_ends(sorted: &[f64]) -> &[f64] {
    const MAX_WILD: usize = 2;
    const MIN_ROWS: usize = 20;
    let count = sorted.len();
    if count < MIN_ROWS {
        return sorted;
    }
    let span = sorted[count - 1 - MAX_WILD] - sorted[MAX_WILD];
    // Beside a column that is otherwise constant, nothing says what is far.
    let is_far = |at: usize| span > 0.0 && sorted[at] - sorted[at - 1] > span;
    let first = (1..=MAX_WILD).rev().find(|&at| is_far(at)).unwrap_or(0);
    let end = (count - MAX_WILD..count).find(|&at| is_far(at)).unwrap_or(count);
    &sorted[first..end]
}
