//! The paper's Table 1, its surfaces (Figs 5 and 6), its predicted band (Fig 7) and its claims.

use anyhow::Result;
use core_data::internal::numeric::median;
use glassbox_report::{Chart, HeatMap};
use granular_ifcm::{Ifcm, Learner, Model, Trial};

use super::TABLES;
use super::protocol::{self, CASE_1, CASE_2, CASE_3, GM, SEEDS, SIZES, Split, actual};
use crate::reproduce::{Cell, Findings, Spread, Verdict};

/// Each model's name, the paper's best sizes, and its training and test index there.
const MODELS: [(&str, (usize, usize), &str); 4] = [
    ("GM", (4, 3), "0.514 / 0.534"),
    ("Case 1", (7, 7), "0.629 / 0.585"),
    ("Case 2", (9, 8), "0.660 / 0.643"),
    ("Case 3", (6, 8), "0.600 / 0.587"),
];
const BAND_ROWS: usize = 100;

pub(super) fn add_to(findings: &mut Findings) -> Result<()> {
    findings
        .note(format!(
            "The paper's data is private, so compare claims, not digits. We use the number columns \
             of three public tables, in {SEEDS} random splits into halves. Each model is fitted with \
             2 to 10 granules (I) and 2 to 10 clusters in each (C). The performance index (PI) is \
             coverage times specificity."
        ))
        .note(
            "Our copy lacks nearly all the equations. Reconstructed: specificity is the mean of \
             exp(-width / range); inputs are scaled by their range; case 3 overlaps by a quarter of a \
             width; a bias makes the mean training error zero; and GM has triangular contexts on the \
             target. The paper seems to choose I and C by test PI, which flatters them, so the test \
             PI of the pair that training would choose is shown too. The control is ours: least \
             squares, plus or minus the constant with the best training PI.",
        );
    let mut leads = Vec::new();
    for [name, file, target] in &TABLES[..3] {
        let splits = protocol::run(file, target)?;
        add_table(findings, name, &splits);
        add_claims(findings, name, &splits);
        add_figures(findings, name, target, &splits)?;
        if leads.is_empty() {
            findings.headline_figure();
        }
        leads.push(
            splits.iter().map(|split| lead(split, &[CASE_2], &[GM, CASE_1, CASE_3])).collect(),
        );
    }
    add_headline(findings, &leads);
    Ok(())
}

fn median_size(splits: &[Split], model: usize, size: fn(Trial) -> usize) -> f64 {
    let sizes: Vec<f64> = splits.iter().map(|split| size(split.best(model)) as f64).collect();
    median(&sizes).unwrap_or(f64::NAN)
}

fn add_table(findings: &mut Findings, name: &str, splits: &[Split]) {
    let each = |figure: &dyn Fn(&Split) -> f64| Cell::spread(splits.iter().map(figure), 3);
    let mean = |figure: &dyn Fn(&Split) -> f64| {
        Cell::number(Spread::of(splits.iter().map(figure)).mean, 3)
    };
    let table = findings.table(
        format!("Table 1 on {name}: PI at the best I and C"),
        [
            "Model",
            "Paper's I, C",
            "Paper's train / test",
            "Median I",
            "Median C",
            "Train",
            "Test",
            "Test, chosen on train",
            "Test, at the paper's I, C",
        ],
    );
    for (model, (label, (granules, clusters), published)) in MODELS.into_iter().enumerate() {
        table.row(
            label,
            [
                Cell::text(format!("{granules}, {clusters}")),
                Cell::text(published),
                Cell::number(median_size(splits, model, |trial| trial.granules), 1),
                Cell::number(median_size(splits, model, |trial| trial.clusters), 1),
                mean(&|split| split.best(model).train.index()),
                each(&|split| split.best(model).test.index()),
                mean(&|split| split.best_by(model, |trial| trial.train.index()).test.index()),
                mean(&|split| split.at(model, granules, clusters).test.index()),
            ],
        );
    }
    let blanks = |count| std::iter::repeat_n(Cell::text(""), count);
    let control = [mean(&|split| split.control[0]), each(&|split| split.control[1])];
    table.row("Control", blanks(4).chain(control).chain(blanks(2)));
}

/// The least test index of the `winners`, less the greatest of the `losers`.
fn lead(split: &Split, winners: &[usize], losers: &[usize]) -> f64 {
    let indices = |models: &[usize]| Spread::of(models.iter().map(|&m| split.best(m).test.index()));
    indices(winners).least - indices(losers).greatest
}

/// `leads` has case 2's lead in each split of each table.
fn add_headline(findings: &mut Findings, leads: &[Vec<f64>]) {
    let means = leads.iter().map(|leads| format!("{:+.3}", Spread::of(leads.clone()).mean));
    let ours = format!("On three tables: {}", means.collect::<Vec<_>>().join(", "));
    let leads = leads.concat();
    findings
        .claim(
            "Case 2 is the best model (all three tables)",
            "a higher test PI",
            format!(
                "true in {} of {} splits",
                leads.iter().filter(|&&lead| lead > 0.0).count(),
                leads.len()
            ),
            Verdict::over_seeds(leads.iter().map(|&lead| lead > 0.0)),
        )
        .headline(
            "Intervals with equally many rows (case 2) give the best performance index",
            "+0.056 over the next best model",
            ours,
        );
}

fn add_claims(findings: &mut Findings, name: &str, splits: &[Split]) {
    let mut compare = |statement: &str, winners: &[usize], losers: &[usize]| {
        let lead = |split: &Split| lead(split, winners, losers);
        findings.claim(
            format!("{statement} ({name})"),
            "a higher test PI",
            format!("it leads by {:.3}", Spread::of(splits.iter().map(lead))),
            Verdict::over_seeds(splits.iter().map(|split| lead(split) > 0.0)),
        );
    };
    compare("Case 2 is the best model", &[CASE_2], &[GM, CASE_1, CASE_3]);
    compare("Every incremental model beats GM", &[CASE_1, CASE_2, CASE_3], &[GM]);
    compare("Overlap helps: case 3 beats case 1", &[CASE_3], &[CASE_1]);
    let best = [CASE_1, CASE_2, CASE_3].map(|case| median_size(splits, case, |t| t.granules));
    let agreeing = best.iter().filter(|size| (6.0..=9.0).contains(*size)).count();
    findings.claim(
        format!(
            "Our reading of Table 1, not a claim of the paper: 6 to 9 intervals are best ({name})"
        ),
        "holds if the median best I is in that range for all three cases, weak if for two",
        format!("{}, {} and {}", best[0], best[1], best[2]),
        Verdict::of(agreeing == 3, agreeing == 2),
    );
}

fn add_figures(findings: &mut Findings, name: &str, target: &str, splits: &[Split]) -> Result<()> {
    for (figure, is_test) in
        [("Fig 5: case 2's training PI", false), ("Fig 6: case 2's test PI", true)]
    {
        let index = |row: usize, column: usize| {
            let trials =
                splits.iter().map(|s| s.at(CASE_2, row + SIZES.start(), column + SIZES.start()));
            Spread::of(trials.map(|trial| if is_test { trial.test } else { trial.train }.index()))
                .mean
        };
        findings.figure(HeatMap::new(
            format!("{figure} on {name}"),
            "Mean PI",
            ("Intervals (I)", SIZES),
            ("Clusters in each (C)", SIZES),
            index,
        ));
    }
    let (Split { train, test, .. }, best) = (&splits[0], splits[0].best(CASE_2));
    let model = Ifcm::new(target).granules(best.granules).clusters(best.clusters).fit(train)?;
    let answers = model.predict(test)?;
    let rows = || (1..=BAND_ROWS).map(|row| row as f64);
    let title = format!("Fig 7: case 2 on {name}, I = {}, C = {}", best.granules, best.clusters);
    findings.figure(
        Chart::new(title, "Test row", target)
            .band("Predicted", rows().zip(&answers).map(|(row, one)| (row, one.lower, one.upper)))
            .points("Actual", rows().zip(actual(test, target)?.iter().copied())),
    );
    Ok(())
}
