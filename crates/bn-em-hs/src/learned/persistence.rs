//! How many rows are worth one independent row, where neighbours in time or rows of one group err alike.

use core_data::internal::numeric::random::sub_seed;
use core_data::internal::numeric::{dot, vectorised};
use foldhash::HashMap;

/// How many consecutive rows are worth one independent row.
pub(super) type Persistence = f64;

pub(super) fn column_sums(rows: &[f64], width: usize) -> Vec<f64> {
    let mut sums = vec![0.0; width];
    for row in rows.chunks(width) {
        sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
    }
    sums
}

pub(super) fn centre(rows: &mut [f64], width: usize) {
    let (sums, count) = (column_sums(rows, width), (rows.len() / width) as f64);
    rows.iter_mut().zip(sums.iter().cycle()).for_each(|(value, sum)| *value -= sum / count);
}

fn centred_feature(scores: &[f32], width: usize, feature: usize) -> Vec<f64> {
    let mut series: Vec<f64> =
        scores.iter().skip(feature).step_by(width).map(|&score| score.into()).collect();
    centre(&mut series, 1);
    series
}

/// The autocorrelation time of each feature.
pub(super) fn persistences(scores: &[f32], width: usize) -> Vec<Persistence> {
    (0..width).map(|feature| of_centred(&centred_feature(scores, width, feature))).collect()
}

/// The same of one series, whose deviation is about `unit`.
pub(super) fn persistence(series: &[f64], unit: f64) -> Persistence {
    let unit = unit.max(f64::MIN_POSITIVE);
    persistences(&Vec::from_iter(series.iter().map(|value| (value / unit) as f32)), 1)[0]
}

/// Geyer's (1992) initial monotone sequence estimate, of a centred series.
fn of_centred(series: &[f64]) -> Persistence {
    const MAX_LAG: usize = 500;
    const MARGIN: f64 = 4.0;
    let (count, variance) = (series.len(), dot(series, series));
    if variance < 1e-9 {
        return 1.0;
    }
    let correlation = |lag: usize| vectorised!(dot(&series[lag..], series)) / variance;
    let (mut time, mut ceiling, mut window) = (-1.0, f64::INFINITY, 0);
    for lag in (0..(count / 2).min(MAX_LAG)).step_by(2) {
        ceiling = ceiling.min(correlation(lag) + correlation(lag + 1));
        if ceiling <= 0.0 {
            break;
        }
        (time, window) = (time + 2.0 * ceiling, lag + 1);
    }
    // The estimate is low and noisy in proportion to the share of the series that it spans.
    (time * (1.0 + MARGIN * window as f64 / count as f64)).max(1.0)
}

/// The places in `rows` of each group's rows, in order of appearance. A row without a group is alone.
fn members(groups: &[f64], rows: &[usize]) -> Vec<Vec<usize>> {
    let (mut positions, mut all) = (HashMap::default(), Vec::new());
    for (place, &row) in rows.iter().enumerate() {
        let key = (groups[row].to_bits(), groups[row].is_nan().then_some(row));
        let position = *positions.entry(key).or_insert(all.len());
        all.resize(all.len().max(position + 1), Vec::new());
        all[position].push(place);
    }
    all
}

/// The mean, over these rows, of the size of a row's group among them.
pub(super) fn usual_group_size(groups: &[f64], rows: &[usize]) -> f64 {
    /// A larger table is judged by about so many rows, of whole groups.
    const ROWS: usize = 20_000;
    let spacing = rows.len().div_ceil(ROWS).max(1) as u64;
    let is_taken = |&row: &usize| {
        (sub_seed(0, groups[row].to_bits().reverse_bits()) >> 32).is_multiple_of(spacing)
    };
    let taken: Vec<usize> = rows.iter().copied().filter(is_taken).collect();
    // A few very large groups may all be passed over.
    let rows = if taken.is_empty() { rows } else { &taken };
    let squares = members(groups, rows).into_iter().map(|group| (group.len() * group.len()) as f64);
    squares.sum::<f64>() / rows.len().max(1) as f64
}

/// For each feature of these rows, its correlation between two rows of one group.
pub(super) fn group_correlations(
    scores: &[f32],
    width: usize,
    groups: &[f64],
    rows: &[usize],
) -> Vec<f64> {
    let groups = members(groups, rows);
    let pairs: usize = groups.iter().map(|group| group.len() * (group.len() - 1)).sum();
    let correlation = |feature: usize| {
        let series = centred_feature(scores, width, feature);
        let sums = groups.iter().map(|group| group.iter().map(|&place| series[place]).sum::<f64>());
        let (squares, own) = (sums.map(|sum| sum * sum).sum::<f64>(), dot(&series, &series));
        ((squares - own) / pairs.max(1) as f64 / (own / rows.len().max(1) as f64).max(1e-9))
            .clamp(0.0, 1.0)
    };
    (0..width).map(correlation).collect()
}
