//! Telling wild targets, such as a slip of the hand or a code of 99999, from rare real ones.

use std::ops::RangeInclusive;

use super::numeric::{ln, sorted_known};
use crate::{Column, Table};

/// At most this share of the targets can be wild at each end.
const MAX_WILD_SHARE: f64 = 0.025;
/// Suspects lie beyond an empty stretch this many times as long as the span of the rest.
const MIN_GAP: f64 = 3.0;
const MIN_ROWS: usize = 10;
/// The log-likelihood ratio, beyond that of trying many columns, at which suspects form a group.
const MIN_EVIDENCE: f64 = 9.0;

/// The targets to learn from. The others lie far from all the rest, and no input sets their rows
/// apart. A long tail has no such gap, and a rare group has such an input.
pub(super) fn tame_range(inputs: &Table, targets: &[f64], sorted: &[f64]) -> RangeInclusive<f64> {
    // Where most targets are equal, the others are judged among themselves.
    let middle = sorted[sorted.len() / 2];
    let others: Vec<f64> = sorted.iter().copied().filter(|&target| target != middle).collect();
    let judged = if 2 * others.len() < sorted.len() { &others } else { sorted };
    let limit = |sign: f64| {
        let last = judged.len() - 1;
        let outwards = |at: usize| sign * judged[if sign > 0.0 { at } else { last - at }];
        let ends = (MAX_WILD_SHARE * judged.len() as f64).ceil() as usize;
        let inner = outwards(ends).min(sign * middle);
        let mut limit = f64::INFINITY;
        for at in (last - ends..last).rev() {
            let (edge, next) = (outwards(at), outwards(at + 1));
            if edge > inner && next - edge > MIN_GAP * (edge - inner) && next > sign * middle {
                let is_suspect = |row: &usize| (next..=limit).contains(&(sign * targets[*row]));
                let suspects: Vec<usize> = (0..targets.len()).filter(is_suspect).collect();
                let needed = MIN_EVIDENCE + ln(inputs.columns().len().max(1) as f64);
                if inputs.columns().iter().any(|column| evidence(column, &suspects) > needed) {
                    break;
                }
                limit = edge.max(sign * middle);
            }
        }
        sign * limit
    };
    if judged.len() < MIN_ROWS {
        f64::NEG_INFINITY..=f64::INFINITY
    } else {
        limit(-1.0)..=limit(1.0)
    }
}

/// The log-likelihood ratio that the suspects gather in one part of a column: at one value, in a
/// range, or among its gaps.
fn evidence(column: &Column, suspects: &[usize]) -> f64 {
    let cells: Vec<f64> = suspects.iter().map(|&row| column.encoded(row)).collect();
    let ratio = |is_inside: &dyn Fn(f64) -> bool| {
        let inside = cells.iter().filter(|&&cell| is_inside(cell)).count() as f64;
        let all = (0..column.row_count()).filter(|&row| is_inside(column.encoded(row))).count();
        let (share, chance) = (inside / cells.len() as f64, all as f64 / column.row_count() as f64);
        // The first suspect only says where to look.
        let outside =
            if share < 1.0 { (1.0 - share) * ln((1.0 - share) / (1.0 - chance)) } else { 0.0 };
        if share > chance {
            (cells.len() - 1) as f64 * (share * ln(share / chance) + outside)
        } else {
            0.0
        }
    };
    let known = sorted_known(&cells);
    let trims = [known.len() / 10, known.len() / 2].into_iter().filter(|_| !known.is_empty());
    let ranges = trims.map(|trim| known[trim]..=known[trim.max(known.len() - 1 - trim)]);
    ranges.map(|range| ratio(&|cell| range.contains(&cell))).fold(ratio(&f64::is_nan), f64::max)
}
