//! The time to build each tree, as the rows grow.

use anyhow::Result;
use glassbox_report::Chart;
use spatial_dt::Learner;
use spatial_dt::generate::{Layout, landslides};

use super::{TREES, landslide_tree};
use crate::reproduce::{Cell, Findings, Spread, Verdict};
use crate::timing::best_of;

const SIZES: [usize; 5] = [500, 1000, 2000, 5000, 10_000];

pub(super) fn report(findings: &mut Findings) -> Result<()> {
    let tables = SIZES.map(|rows| landslides(Layout::Ellipse, rows, 0));
    let seconds = TREES.map(|(_, criterion)| {
        tables.each_ref().map(|table| best_of(3, || landslide_tree(criterion).fit(table)).1)
    });
    let header = ["Tree".to_owned()].into_iter().chain(SIZES.map(|rows| format!("{rows} rows")));
    let table = findings.table("Time to build, in case 3", header);
    let mut chart = Chart::new("Time to build", "Rows", "Milliseconds").log_x().log_y();
    for ((name, _), seconds) in TREES.into_iter().zip(seconds) {
        table.row(name, seconds.map(Cell::timing));
        chart = chart.line(
            name,
            SIZES.into_iter().zip(seconds).map(|(rows, time)| (rows as f64, 1e3 * time)),
        );
    }
    let [to_id3, to_euclidean] = [0, 1].map(|other| {
        Spread::of(seconds[2].iter().zip(seconds[other]).map(|(own, other)| own / other))
    });
    findings
        .figure(chart)
        .claim(
            "The proposal is about 11% cheaper to build than the Euclidean tree",
            "holds if it takes at most 0.89 of the time at every size, weak if less time on average",
            format!("{to_euclidean:.2} of the Euclidean tree's time, and {to_id3:.2} of ID3's"),
            Verdict::of(to_euclidean.greatest <= 0.89, to_euclidean.mean < 1.0),
        )
        .timed();
    Ok(())
}
