//! Changes to the log weights that no slope would lead to. Each is kept if it lowers the losses of
//! some anchors, which `losses` gives for any log weights.

use core_data::scaling::Summary;

/// The log weight of a coordinate that has left the distance.
pub(super) const DROPPED: f64 = f64::NEG_INFINITY;
/// So many log weights try a leap of this length.
const LEAPS: usize = 4;
const LEAP: f64 = 2.5;
/// So few coordinates are not thinned: they cost a search little.
pub(super) const FEW: usize = 16;

/// Tries far greater weights on the heaviest of the first coordinates, which are numbers. Fine
/// detail in a column, such as holidays among the days of the year, shows in no slope until the
/// weight is near enough to resolve it.
pub(super) fn leap(logs: &mut [f64], numbers: usize, losses: impl Fn(&[f64]) -> Vec<f64>) {
    let mut axes: Vec<usize> = (0..numbers).collect();
    axes.sort_by(|&a, &b| logs[b].total_cmp(&logs[a]));
    let mut least = losses(logs);
    for &axis in axes.iter().take(LEAPS) {
        let mut tried = logs.to_vec();
        tried[axis] += LEAP;
        let found = losses(&tried);
        if is_better(&found, &least) {
            (logs[axis], least) = (tried[axis], found);
        }
    }
}

/// Drops the lighter half of the coordinates again and again, while that gains. Slopes only make
/// useless weights small, and hundreds of small ones still drown the rest and slow every search.
pub(super) fn thin(logs: &mut [f64], losses: impl Fn(&[f64]) -> Vec<f64>) {
    let mut axes: Vec<usize> = (0..logs.len()).filter(|&axis| logs[axis] != DROPPED).collect();
    axes.sort_by(|&a, &b| logs[b].total_cmp(&logs[a]));
    let (before, mut tried) = (losses(logs), logs.to_vec());
    while axes.len() > FEW {
        axes.drain(axes.len().div_ceil(2)..).for_each(|axis| tried[axis] = DROPPED);
        if !is_better(&losses(&tried), &before) {
            return;
        }
        logs.copy_from_slice(&tried);
    }
}

/// By a standard error.
fn is_better(new: &[f64], old: &[f64]) -> bool {
    let gains = Summary::of(&Vec::from_iter(old.iter().zip(new).map(|(old, new)| old - new)));
    gains.mean > gains.deviation / (gains.count as f64).sqrt()
}
