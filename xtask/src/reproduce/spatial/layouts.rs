//! Entropy and accuracy on the paper's four layouts.

use anyhow::Result;
use glassbox_report::{BarChart, Chart};
use rayon::prelude::*;
use spatial_dt::generate::{Layout, landslides};
use spatial_dt::metrics::{Metric, Quality};
use spatial_dt::{Coordinates, Criterion, Learner, Mode, Model, Spatial, Table};

use super::{TREES, landslide_tree};
use crate::reproduce::{Cell, Findings, Spread, Verdict};

pub(super) const SEEDS: u64 = 20;
pub(super) const ROWS: usize = 5000;
const TRAINING_ROWS: usize = 2000;
pub(super) const CASES: [&str; 4] =
    ["1: no pattern", "2: round", "3: one ellipse", "4: other spread"];
const BY_GAIN: &str = "Accuracy by gain (%)";
const READINGS: [(&str, Criterion); 2] =
    [("Plain ratio", Criterion::DistributionRatio), ("Central limit", Criterion::DistributionClt)];

/// One seed of one layout. The paper's three trees come first in each list.
struct Run {
    /// Then the other readings.
    entropies: Vec<f64>,
    /// Then the other readings, and our rules.
    by_gain: Vec<f64>,
    by_gain_ratio: Vec<f64>,
}

/// The rows to train on, and those to test on.
pub(super) fn halves(table: &Table) -> Result<[Table; 2]> {
    Ok([table.slice(0..TRAINING_ROWS)?, table.slice(TRAINING_ROWS..ROWS)?])
}

/// In percent.
pub(super) fn accuracy(model: &impl Model, test: &Table) -> Result<f64> {
    Ok(100.0 * Quality::of(model, test)?.get(Metric::Accuracy))
}

fn run(layout: Layout, seed: u64) -> Result<Run> {
    let table = landslides(layout, ROWS, seed);
    let [train, test] = halves(&table)?;
    let trees = || TREES.iter().chain(&READINGS).map(|tree| landslide_tree(tree.1));
    let rules = Spatial::new("landslide", Coordinates::planar("x", "y")).mode(Mode::Rules);
    let by_gain = trees().map(|tree| accuracy(&tree.fit(&train)?, &test));
    let by_gain_ratio =
        trees().take(TREES.len()).map(|tree| accuracy(&tree.gain_ratio(true).fit(&train)?, &test));
    Ok(Run {
        entropies: trees().map(|tree| tree.entropy(&table)).collect::<Result<_, _>>()?,
        by_gain: by_gain.chain([accuracy(&rules.fit(&train)?, &test)]).collect::<Result<_>>()?,
        by_gain_ratio: by_gain_ratio.collect::<Result<_>>()?,
    })
}

pub(super) fn report(findings: &mut Findings) -> Result<()> {
    findings.note(
        "Each case has 5,000 rows: 2,000 to train and 3,000 to test. Entropy is that of all 5,000. \
         Figures are the mean and range over 20 seeds. Plain ratio and central limit are other \
         readings of the paper's criterion. Our rules are not the paper's, and read the place.",
    );
    let cases = Layout::ALL
        .map(|layout| (0..SEEDS).into_par_iter().map(|seed| run(layout, seed)).collect());
    let cases = cases.into_iter().collect::<Result<Vec<Vec<Run>>>>()?;
    for (layout, case) in Layout::ALL.into_iter().zip(CASES) {
        findings.figure(map(layout, case)?);
    }
    type Part = fn(&Run) -> &[f64];
    let parts: [(&str, &str, usize, Part); 3] = [
        ("Entropy", "Bits", 3, |run| &run.entropies),
        (BY_GAIN, "Accuracy (%)", 1, |run| &run.by_gain),
        ("Accuracy by gain ratio (%)", "Accuracy (%)", 1, |run| &run.by_gain_ratio),
    ];
    for (title, unit, decimals, part) in parts {
        let names = TREES.iter().chain(&READINGS).map(|tree| tree.0).chain(["Our rules"]);
        let table = findings.table(title, ["Tree"].into_iter().chain(CASES));
        let mut chart = BarChart::new(title, unit, CASES);
        for (at, name) in names.take(part(&cases[0][0]).len()).enumerate() {
            let values = |runs: &Vec<Run>| runs.iter().map(|run| part(run)[at]).collect::<Vec<_>>();
            table.row(name, cases.iter().map(|runs| Cell::spread(values(runs), decimals)));
            if at < TREES.len() {
                chart = chart.series(name, cases.iter().map(|runs| Spread::of(values(runs)).mean));
            }
        }
        findings.figure(chart);
        if title == BY_GAIN {
            findings.headline_figure();
        }
    }
    judge(findings, &cases);
    Ok(())
}

fn map(layout: Layout, case: &str) -> Result<Chart> {
    let table = landslides(layout, TRAINING_ROWS, 0);
    let (xs, ys, classes) = (table.column("x")?, table.column("y")?, table.column("landslide")?);
    let of_class = |class: f64| {
        let rows = (0..TRAINING_ROWS).filter(move |&row| classes.encoded(row) == class);
        rows.map(|row| (xs.encoded(row), ys.encoded(row)))
    };
    let chart = Chart::new(format!("Case {case}"), "x", "y").aspect(1.0);
    Ok(chart.points("No landslide", of_class(0.0)).points("Landslide", of_class(1.0)))
}

fn judge(findings: &mut Findings, cases: &[Vec<Run>]) {
    let (uniform, patterned) = (&cases[0], || cases[1..].iter().flatten());
    let mut claim = |statement, meaning, outcomes: Vec<bool>| {
        let evidence = format!(
            "true in {} of {} runs",
            outcomes.iter().filter(|&&is| is).count(),
            outcomes.len()
        );
        findings.claim(statement, meaning, evidence, Verdict::over_seeds(outcomes));
    };
    claim(
        "With a pattern, the proposal's entropy is lowest and ID3's highest",
        "so in cases 2 to 4, though the scales differ, so this says nothing of the trees",
        patterned().map(|run| run.entropies[..3].is_sorted_by(|a, b| a > b)).collect(),
    );
    claim(
        "With no pattern, the spatial entropies exceed ID3's",
        "both are at least 0.01 higher in case 1",
        uniform
            .iter()
            .map(|run| run.entropies[1].min(run.entropies[2]) >= run.entropies[0] + 0.01)
            .collect(),
    );
    let elsewhere = Spread::of(patterned().map(|run| run.by_gain[2])).mean;
    claim(
        "With no pattern, accuracy is low and the spatial trees are alike",
        "in case 1 they are within 2 points, and the proposal is 5 below its mean in the other cases",
        uniform
            .iter()
            .map(|run| {
                (run.by_gain[1] - run.by_gain[2]).abs() <= 2.0 && run.by_gain[2] < elsewhere - 5.0
            })
            .collect(),
    );
    let lead =
        |accuracies: &[f64]| 100.0 * (accuracies[2] / accuracies[0].min(accuracies[1]) - 1.0);
    let gain = Spread::of(patterned().map(|run| lead(&run.by_gain)));
    let ratio = Spread::of(patterned().map(|run| lead(&run.by_gain_ratio)));
    let best = gain.mean.max(ratio.mean);
    findings.claim(
        "The proposal is about 18% more accurate",
        "its mean lead over the weaker other tree in cases 2 to 4, by gain or gain ratio: holds from 15%, weak from 1%",
        format!("{gain:.1}% by gain, {ratio:.1}% by gain ratio"),
        Verdict::of(best >= 15.0, best >= 1.0),
    ).headline(
        "An entropy that weighs how classes are spread on the map makes a better tree",
        "About 18% more accurate",
        format!("{:+.1}%, against the weaker other tree", gain.mean),
    );
}
