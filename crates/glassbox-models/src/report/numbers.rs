//! The pictures of a regression's quality.

use core_data::Bounds;
use core_data::internal::numeric::{quantile, sorted_known};
use glassbox_report::Chart;

use crate::draft::{Draft, Tested};

/// Rows are pooled by their predictions into at most so many bins, of at least so many rows.
const BINS: usize = 20;
const MIN_BIN_ROWS: usize = 15;

pub(super) fn add(draft: &mut Draft<'_>, target: &str) {
    let Some(Tested { actual, predicted, bounds, .. }) = draft.tested else { return };
    let is_tested = |&row: &usize| !(actual[row] - predicted[row]).is_nan();
    let mut rows: Vec<usize> = (0..actual.len()).filter(is_tested).collect();
    rows.sort_by(|&a, &b| predicted[a].total_cmp(&predicted[b]));
    let count = (rows.len() / MIN_BIN_ROWS).min(BINS);
    let bin = |at: usize| &rows[at * rows.len() / count..(at + 1) * rows.len() / count];
    let bins = || (0..count).map(bin).map(|bin| (mean(bin, |row| predicted[row]), bin));

    let axis = format!("Predicted {target}");
    let mut chart = Chart::new("Actual against predicted", &axis, format!("Actual {target}"));
    if draft.shows_cases {
        chart = chart.points("Rows", rows.iter().map(|&row| (predicted[row], actual[row])));
    } else if count == 0 {
        return;
    }
    let spreads = bins().map(|(at, bin)| {
        let sorted = sorted_known(&Vec::from_iter(bin.iter().map(|&row| actual[row])));
        (at, quantile(&sorted, 0.1), quantile(&sorted, 0.9))
    });
    let name = "Mean, and the middle 80% of rows";
    let means = bins().map(|(at, bin)| (at, mean(bin, |row| actual[row])));
    draft.page.figure(&chart.band(name, spreads).line(name, means).diagonal("Exact"));

    let Some(Bounds { lower, upper, coverage }) = bounds.as_ref().filter(|_| count > 0) else {
        return;
    };
    let covers = |row: usize| f64::from((lower[row]..=upper[row]).contains(&actual[row]));
    let chart =
        Chart::new("Coverage, from low to high predictions", &axis, "Share of rows covered")
            .line("Covered", bins().map(|(at, bin)| (at, mean(bin, covers))))
            .y_range(0.0, 1.0);
    draft
        .page
        .figure(&coverage.iter().fold(chart, |chart, &asked| chart.horizontal("Asked", asked)));
    let widths = bins().map(|(at, bin)| (at, mean(bin, |row| upper[row] - lower[row])));
    let chart = Chart::new("Width of the intervals", &axis, "Mean width");
    draft.page.figure(&chart.line("", widths).horizontal("", 0.0));
}

fn mean(rows: &[usize], value: impl Fn(usize) -> f64) -> f64 {
    rows.iter().map(|&row| value(row) / rows.len() as f64).sum()
}
