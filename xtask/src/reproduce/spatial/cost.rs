//! The work of building each tree: counted in the four cases, and timed as the rows grow.

use anyhow::Result;
use glassbox_report::{BarChart, Chart};
use rayon::prelude::*;
use spatial_dt::Learner;
use spatial_dt::generate::{Layout, landslides};

use super::layouts::{CASES, ROWS, SEEDS, halves};
use super::{TREES, landslide_tree};
use crate::reproduce::{Cell, Findings, Spread, Verdict};
use crate::timing::best_of;

const SIZES: [usize; 5] = [500, 1000, 2000, 5000, 10_000];

/// The millions of operations that each tree took, in one seed of one case.
type Run = [f64; TREES.len()];

fn run(layout: Layout, seed: u64) -> Result<Run> {
    let ([train, _], mut millions) = (halves(&landslides(layout, ROWS, seed))?, Run::default());
    for (millions, (_, criterion)) in millions.iter_mut().zip(TREES) {
        *millions = landslide_tree(criterion).operations(&train)? as f64 / 1e6;
    }
    Ok(millions)
}

pub(super) fn report(findings: &mut Findings) -> Result<()> {
    findings.note(
        "The cost of a build is counted, so that it is the same on any machine. An operation is a \
         row counted towards an entropy, a distance between two rows, a row added to its class's \
         moments, or two classes' centres compared. The summary does not say what the proposal \
         costs more than, where there is no pattern, so two readings are judged.",
    );
    let cases = Layout::ALL
        .map(|layout| (0..SEEDS).into_par_iter().map(|seed| run(layout, seed)).collect());
    let cases = cases.into_iter().collect::<Result<Vec<Vec<Run>>>>()?;
    let title = "Operations to build (millions)";
    let table = findings.table(title, ["Tree"].into_iter().chain(CASES));
    let mut chart = BarChart::new(title, "Operations (millions)", CASES);
    for (tree, (name, _)) in TREES.into_iter().enumerate() {
        let counts = |runs: &Vec<Run>| runs.iter().map(|run| run[tree]).collect::<Vec<_>>();
        table.row(name, cases.iter().map(|runs| Cell::spread(counts(runs), 3)));
        chart = chart.series(name, cases.iter().map(|runs| Spread::of(counts(runs)).mean));
    }
    findings.figure(chart);
    judge(findings, &cases);
    time(findings);
    Ok(())
}

fn judge(findings: &mut Findings, cases: &[Vec<Run>]) {
    let saving = |[_, euclidean, proposal]: &Run| 100.0 * (1.0 - proposal / euclidean);
    let savings = Spread::of(cases.iter().map(|runs| Spread::of(runs.iter().map(saving)).mean));
    let to_id3 = Spread::of(cases.iter().flatten().map(|[id3, _, proposal]| proposal / id3)).mean;
    let ours = format!("{:.1}% to {:.1}% fewer operations", savings.least, savings.greatest);
    findings
        .claim(
            "The proposal is about 11% cheaper to build than the Euclidean tree",
            "holds if it takes at least 11% fewer operations in all four cases, weak if fewer on average",
            format!("{ours}, and {to_id3:.1} times ID3's"),
            Verdict::of(savings.least >= 11.0, savings.mean > 0.0),
        )
        .headline("The proposed entropy is cheaper to build with than the Euclidean one", "About 11% cheaper", ours);
    let (uniform, patterned) = (&cases[0], &cases[1..]);
    findings.claim(
        "With no pattern, the proposal costs more than the Euclidean tree",
        "it takes more operations in case 1",
        format!("{:.1}% fewer", Spread::of(uniform.iter().map(saving))),
        Verdict::over_seeds(uniform.iter().map(|run| saving(run) < 0.0)),
    );
    let excesses = uniform.iter().enumerate().map(|(seed, [.., own])| {
        100.0 * (own / Spread::of(patterned.iter().map(|runs| runs[seed][2])).greatest - 1.0)
    });
    findings.claim(
        "With no pattern, the proposal costs more than with one",
        "it takes more operations in case 1 than in any other",
        format!("{:.0}% more than in the next dearest", Spread::of(excesses.clone())),
        Verdict::over_seeds(excesses.map(|excess| excess > 0.0)),
    );
}

fn time(findings: &mut Findings) {
    let tables = SIZES.map(|rows| landslides(Layout::Ellipse, rows, 0));
    let header = ["Tree".to_owned()].into_iter().chain(SIZES.map(|rows| format!("{rows} rows")));
    let table = findings.table("Time to build, in case 3", header);
    let mut chart = Chart::new("Time to build", "Rows", "Milliseconds").log_x().log_y();
    for (name, criterion) in TREES {
        let seconds =
            tables.each_ref().map(|table| best_of(3, || landslide_tree(criterion).fit(table)).1);
        table.row(name, seconds.map(Cell::timing));
        let points = SIZES.into_iter().zip(seconds).map(|(rows, time)| (rows as f64, 1e3 * time));
        chart = chart.line(name, points);
    }
    findings.figure(chart);
}
