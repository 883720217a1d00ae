//! Pictures of the reconstructed stream, in place of the paper's Figs 9 and 10.

use anyhow::Result;
use glassbox_report::{Chart, HeatMap};
use stream_dt::Cell;
use stream_dt::generate::{Wave, drifting_wave};

use crate::reproduce::{Findings, Spread};

const SEGMENTS: usize = 20;
const SEGMENT_ROWS: usize = 200;
const COLUMNS: usize = 10;

pub(super) fn draw(findings: &mut Findings) -> Result<()> {
    let stream = drifting_wave(SEGMENTS * SEGMENT_ROWS, Wave::RandomHeight, 0);
    let classes = stream.column("class")?;
    let mean = |class: &str, segment: usize, column: usize| {
        let rows = segment * SEGMENT_ROWS..(segment + 1) * SEGMENT_ROWS;
        let rows = rows.filter(|&row| classes.cell(row) == Cell::Label(class));
        Spread::of(rows.map(|row| stream.columns()[column].encoded(row))).mean
    };
    let span =
        |segment| format!("{} to {}", segment * SEGMENT_ROWS + 1, (segment + 1) * SEGMENT_ROWS);
    let mut chart = Chart::new("After Fig 9: the wave, in the first seed", "Column", "Mean value");
    for (class, segment) in [("b", 0), ("b", 1), ("b", SEGMENTS - 1), ("a", 0)] {
        let means = (0..COLUMNS).map(|column| (column as f64 + 1.0, mean(class, segment, column)));
        chart = chart.line(format!("Class {class}, rows {}", span(segment)), means);
    }
    findings.figure(chart).figure(HeatMap::new(
        "After Fig 10: the peak moves through the columns, and round again",
        "Mean value in class b",
        ("Column", 1..=COLUMNS),
        ("Rows", (0..SEGMENTS).map(span)),
        |column, segment| (10.0 * mean("b", segment, column)).round() / 10.0,
    ));
    Ok(())
}
