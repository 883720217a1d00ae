//! The streaming decision tree of Yoon, Sim, Lee and Choi (2010).

mod claims;
mod default;
mod generator;
mod protocol;

use anyhow::Result;
use glassbox_report::Chart;
use stream_dt::generate::Wave;

pub(crate) use self::default::STREAMS;
use self::protocol::{CHECKPOINTS, METHODS, Run, Trace};
use super::{Cell, Findings, Spread};

pub(super) fn run() -> Result<Findings> {
    let mut findings = Findings::new(
        "Streaming decision tree",
        "T. Yoon, H. Sim, J.-H. Lee and Y.-M. Choi (2010), \"Streaming Decision Tree for Continuity \
         Data with Changed Pattern\".",
    );
    findings.note(
        "The stream has 4,000 rows of ten noisy columns under a wave whose peak moves every 200 rows. \
         The paper gives no formula for it, so it is reconstructed: one class adds the wave at a \
         random height. That reading comes nearest the paper's two baselines, and three others are \
         shown beside it. The paper's figures were not available, only its text, so the pictures \
         after its Figs 9 and 10 are of our generator.",
    );
    findings.note(
        "At nine points each model is frozen and tested on the next 150 rows. DT1 is C4.5 on all rows \
         so far, DT2 is C4.5 on the last 150, and SDT merges blocks of 100. The default, the adaptive \
         rule model, is not in the paper. Ours are means and ranges over 50 seeds (20 for the other \
         generators); the paper has one run.",
    );

    generator::draw(&mut findings)?;
    let runs = protocol::runs(Wave::RandomHeight, 50)?;
    let table = findings
        .table("Error and size", ["Method", "Paper's error (%)", "Error (%)", "Rules at the end"]);
    for (method, paper) in ["29.1", "28.8", "26.2", ""].into_iter().enumerate() {
        let rules = Cell::spread(runs.iter().map(|run| run[method].final_rules()), 0);
        table.row(METHODS[method], [Cell::text(paper), errors(&runs, method), rules]);
    }
    over_time(&mut findings, &runs, "Fig 13: rules over time", "Rules", |trace| trace.rules);
    over_time(&mut findings, &runs, "Fig 14: error over time", "Error (%)", |trace| trace.errors);
    findings.headline_figure();

    let table = findings.table(
        "Error (%) on other readings of the generator",
        ["Generator"].iter().chain(&METHODS),
    );
    for (name, wave) in [
        ("Sign of the weighted sum", Wave::WeightedSum),
        ("Blend of two waves", Wave::Blend),
        ("Wave at full height", Wave::FullHeight),
    ] {
        let runs = protocol::runs(wave, 20)?;
        table.row(name, (0..METHODS.len()).map(|method| errors(&runs, method)));
    }
    claims::judge(&mut findings, &runs);
    default::measure(&mut findings)?;
    Ok(findings)
}

fn errors(runs: &[Run], method: usize) -> Cell {
    Cell::spread(runs.iter().map(|run| run[method].mean_error()), 1)
}

/// A figure of each method's mean at each checkpoint, and its numbers as a table.
fn over_time(
    findings: &mut Findings,
    runs: &[Run],
    title: &str,
    axis: &str,
    values: fn(&Trace) -> [f64; CHECKPOINTS.len()],
) {
    let mut chart = Chart::new(title, "Rows learned", axis);
    let header = ["Method".to_owned()].into_iter().chain(CHECKPOINTS.map(|rows| rows.to_string()));
    let table = findings.table(title, header);
    for (method, name) in METHODS.into_iter().enumerate() {
        let mean =
            |point: usize| Spread::of(runs.iter().map(|run| values(&run[method])[point])).mean;
        let points = (0..CHECKPOINTS.len()).map(|point| (CHECKPOINTS[point] as f64, mean(point)));
        table.row(name, points.clone().map(|(_, mean)| Cell::number(mean, 1)));
        chart = chart.line(name, points);
    }
    findings.figure(chart);
}
