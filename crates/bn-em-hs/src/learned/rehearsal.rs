//! Keeping what a batch says nothing about. Where a node's parents did not go in the batch, rows
//! drawn from the old network stand in for real ones.

use std::collections::BTreeMap;

use core_data::internal::numeric::{quantile, sorted_known};

use crate::network::{Family, Network, group_rows};
use crate::rows::Rows;

const DRAWN_ROWS: usize = 2000;
/// Distances are measured to at most so many of the batch's rows.
const MAX_LANDMARKS: usize = 500;
/// A batch covers what lies within the distance of most of its rows to their nearest, or this.
const MIN_RADIUS: f64 = 0.4;
/// Less than this share of the old rows is only a batch's own thin tails.
const MIN_UNCOVERED: f64 = 0.15;

/// The batch's `data` and then the drawn rows that its `rows` do not cover. A combination of discrete
/// parents that the batch lacks needs none, since a refit leaves it alone.
pub(super) fn with_uncovered(
    old: &Network,
    family: &Family,
    data: &Rows,
    rows: &[usize],
    seed: u64,
) -> Rows {
    let mut all = data.clone();
    if family.numeric.is_empty() {
        return all;
    }
    let point =
        |row: usize| Vec::from_iter(family.numeric.iter().map(|&parent| data.columns[parent][row]));
    let thinned: Vec<usize> =
        rows.iter().copied().step_by(rows.len().div_ceil(MAX_LANDMARKS)).collect();
    let cases = group_rows(&data.columns, &family.discrete, &thinned).into_iter();
    let landmarks: BTreeMap<_, Vec<Vec<f64>>> =
        cases.map(|(codes, rows)| (codes, rows.into_iter().map(point).collect())).collect();
    let nearest = |point: &[f64], others: &[Vec<f64>]| {
        let squared =
            |other: &Vec<f64>| point.iter().zip(other).map(|(a, b)| (a - b) * (a - b)).sum::<f64>();
        others.iter().map(squared).filter(|&squared| squared > 0.0).fold(f64::NAN, f64::min).sqrt()
    };
    let spacings = landmarks.values().flat_map(|all| all.iter().map(|point| nearest(point, all)));
    let radius = quantile(&sorted_known(&Vec::from_iter(spacings)), 0.9).max(MIN_RADIUS);

    let (drawn, mut met) = (old.draw_rows(DRAWN_ROWS, seed), 0.0);
    let is_uncovered = |row: &&[f64]| {
        let codes: Vec<u32> = family.discrete.iter().map(|&parent| row[parent] as u32).collect();
        landmarks.get(&codes).is_some_and(|others| {
            met += 1.0;
            nearest(&Vec::from_iter(family.numeric.iter().map(|&parent| row[parent])), others)
                > radius
        })
    };
    let uncovered: Vec<&[f64]> = drawn.chunks(data.columns.len()).filter(is_uncovered).collect();
    if uncovered.len() as f64 >= MIN_UNCOVERED * met {
        for (at, column) in all.columns.iter_mut().enumerate() {
            column.extend(uncovered.iter().map(|row| row[at]));
        }
        all.weights.resize(data.count() + uncovered.len(), 1.0);
    }
    all
}
