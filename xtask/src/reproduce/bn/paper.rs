//! The paper's experiment: likelihood by iterations (Fig 5), node B (Fig 6) and t-tests (Table 1).

use anyhow::{Context, Result};
use bn_em_hs::{
    EmHs, EmHsModel, Harmony, Learner, Model, Network, RegressionNode, Structure, Table, scenario,
};
use core_data::internal::numeric::median;
use core_data::internal::numeric::random::sub_seed;
use core_data::significance::paired_t;
use glassbox_report::Chart;
use rayon::prelude::*;

use super::default::{mean_log_density, numbers};
use crate::reproduce::{Cell, Findings, Spread, Verdict};

const SEEDS: u64 = 40;
const ROWS: usize = 100;
const TEST_ROWS: usize = 2000;
const ITERATIONS: [usize; 4] = [10, 100, 1000, 10_000];
const GRID_STEP: f64 = 0.05;

/// Each model's name, and the paper's p-value and t where it gives them.
const MODELS: [(&str, &str); 7] = [
    ("#1, EM and 10 iterations", ""),
    ("#1, EM and 100 iterations", ""),
    ("#1, EM and 1,000 iterations", "0.2318 (1.2030)"),
    ("#1, EM and 10,000 iterations", ""),
    ("#2, old parameters", "0.0155 (2.4636)"),
    ("#3, EM by column", "0.1717 (1.3760)"),
    ("EM at every node", ""),
];
const SHORTEST: usize = 0;
const THOUSAND: usize = 2;
const LONGEST: usize = 3;
const OLD: usize = 4;
const BY_COLUMN: usize = 5;
const NETWORK_EM: usize = 6;

/// One model in one seed. Log-likelihoods are differences from the truth's.
struct Outcome {
    training: f64,
    test: f64,
    density_of_b: Vec<f64>,
    error_of_b: f64,
    t: f64,
    p_value: f64,
}

pub(super) fn add_to(findings: &mut Findings) -> Result<()> {
    let runs: Vec<Vec<Outcome>> = (0..SEEDS).into_par_iter().map(trial).collect::<Result<_>>()?;
    let each = |model: usize, figure: fn(&Outcome) -> f64| -> Vec<f64> {
        runs.iter().map(|run| figure(&run[model])).collect()
    };
    let middle = |values: Vec<f64>| Cell::number(median(&values).unwrap_or(f64::NAN), 3);
    findings.note(format!(
        "The paper gives no parameters or search settings, and our copy lacks its equations and figures. \
         The node's form, the graph, both networks and the settings are reconstructed, and were fixed \
         before any run. Each of {SEEDS} seeds draws {ROWS} training rows and {TEST_ROWS} test rows. \
         Log-likelihoods are differences from the true network's. B's error is the area between its \
         fitted and true densities."
    ));
    let table = findings.table(
        "Figs 5 and 6: fit after the change",
        ["Model", "Training log-likelihood", "Test, per row", "B's error"],
    );
    for (model, (name, _)) in MODELS.iter().enumerate() {
        table.row(
            name,
            [
                Cell::spread(each(model, |one| one.training), 1),
                Cell::spread(each(model, |one| one.test), 2),
                Cell::spread(each(model, |one| one.error_of_b), 2),
            ],
        );
    }
    let spreads = [0, 1, 2, 3]
        .map(|model| (ITERATIONS[model] as f64, Spread::of(each(model, |one| one.training))));
    let level = |model: usize| Spread::of(each(model, |one| one.training)).mean;
    findings
        .figure(
            Chart::new(
                "Fig 5: likelihood by iterations",
                "Iterations of Harmony Search",
                "Log-likelihood minus the truth's (nats)",
            )
            .line("#1", spreads.map(|(x, spread)| (x, spread.mean)))
            .band("#1", spreads.map(|(x, spread)| (x, spread.least, spread.greatest)))
            .horizontal("Truth", 0.0)
            .horizontal("#2", level(OLD))
            .horizontal("#3", level(BY_COLUMN))
            .log_x(),
        )
        .headline_figure();
    let chart = Chart::new("Fig 6: node B, in the first seed", "B", "Density")
        .line("Truth", grid().zip(density_of_b(&scenario::after())?));
    let curve = |chart: Chart, model: usize| {
        chart.line(MODELS[model].0, grid().zip(runs[0][model].density_of_b.clone()))
    };
    findings.figure([THOUSAND, OLD, BY_COLUMN].into_iter().fold(chart, curve));
    let table = findings.table(
        "Table 1: paired t-tests on node B",
        ["Model", "Paper's p (t)", "Median p", "Median absolute t", "Share rejected"],
    );
    for (model, (name, published)) in MODELS.iter().enumerate() {
        let rejected = Spread::of(each(model, |one| f64::from(one.p_value < 0.05))).mean;
        table.row(
            name,
            [
                Cell::text(published),
                middle(each(model, |one| one.p_value)),
                middle(each(model, |one| one.t.abs())),
                Cell::number(rejected, 2),
            ],
        );
    }
    add_claims(findings, &runs);

    Ok(())
}

fn add_claims(findings: &mut Findings, runs: &[Vec<Outcome>]) {
    let mut claim = |statement: &str, condition: &str, holds: fn(&[Outcome]) -> bool| {
        let held = runs.iter().filter(|run| holds(run)).count();
        findings.claim(
            statement,
            condition,
            format!("true in {held} of {SEEDS} seeds"),
            Verdict::over_seeds(runs.iter().map(|run| holds(run))),
        );
    };
    claim("10 iterations are too few (Fig 5A)", "over 100 nats below the truth", |run| {
        run[SHORTEST].training < -100.0
    });
    claim("#1 fits better than #2 and #3", "higher likelihood at 1,000 iterations", |run| {
        run[THOUSAND].training > run[OLD].training.max(run[BY_COLUMN].training)
    });
    claim("1,000 iterations come near the truth (Fig 5C)", "within 30 nats", |run| {
        run[THOUSAND].training > -30.0
    });
    claim("10,000 iterations pass the truth (Fig 5D)", "higher training likelihood", |run| {
        run[LONGEST].training > 0.0
    });
    claim("The t-test rejects #2 only (Table 1)", "at the 5% level", |run| {
        [THOUSAND, OLD, BY_COLUMN].map(|model| run[model].p_value < 0.05) == [false, true, false]
    });
    claim("#1 recovers B better than #3 (Fig 6)", "smaller error at 1,000 iterations", |run| {
        run[THOUSAND].error_of_b < run[BY_COLUMN].error_of_b
    });
    claim("Harmony Search improves on EM", "10,000 iterations beat EM at every node", |run| {
        run[LONGEST].training > run[NETWORK_EM].training
    });
    add_ranking(findings, runs);
}

fn add_ranking(findings: &mut Findings, runs: &[Vec<Outcome>]) {
    let middle = |model: usize| {
        median(&Vec::from_iter(runs.iter().map(|run| run[model].p_value))).unwrap_or(f64::NAN)
    };
    let is_ahead = || runs.iter().map(|run| run[THOUSAND].p_value > run[BY_COLUMN].p_value);
    let ours = format!("p = {:.3} against {:.3}, as medians", middle(THOUSAND), middle(BY_COLUMN));
    findings
        .claim(
            "#1 ranks above #3 by its p-value (Table 1)",
            "a higher p at 1,000 iterations",
            format!("true in {} of {SEEDS} seeds; {ours}", is_ahead().filter(|&is| is).count()),
            Verdict::over_seeds(is_ahead()),
        )
        .headline(
            "After a change, EM with Harmony Search (#1) is nearer the truth than EM by column (#3), by a t-test",
            "p = 0.232 against 0.172",
            ours,
        );
}

fn trial(seed: u64) -> Result<Vec<Outcome>> {
    let truth = scenario::after();
    let draw =
        |network: &Network, rows: usize, part: u64| network.sample(rows, sub_seed(seed, part));
    let (train, test, true_draws) =
        (draw(&truth, ROWS, 0)?, draw(&truth, TEST_ROWS, 1)?, draw(&truth, ROWS, 2)?);
    let adapted = |changed: &[&str], iterations: usize| -> Result<EmHsModel> {
        let mut model = scenario::before();
        model.adapt(&train, changed, &Harmony::new().iterations(iterations).seed(seed))?;
        Ok(model)
    };
    let mut models = ITERATIONS
        .iter()
        .map(|&iterations| adapted(&["C"], iterations))
        .collect::<Result<Vec<_>>>()?;
    models.extend([
        scenario::before(),
        by_column(&train)?,
        adapted(&["A", "B", "C", "D", "E"], 0)?,
    ]);

    let (true_training, true_test) =
        (mean_log_density(&truth, &train)?, mean_log_density(&truth, &test)?);
    let true_density = density_of_b(&truth)?;
    let outcome = |model: &EmHsModel| {
        let density_of_b = density_of_b(model)?;
        let test_of_b = paired_t(numbers(&true_draws, "B")?, numbers(&draw(model, ROWS, 3)?, "B")?);
        Ok(Outcome {
            training: (mean_log_density(model, &train)? - true_training) * ROWS as f64,
            test: mean_log_density(model, &test)? - true_test,
            error_of_b: density_of_b
                .iter()
                .zip(&true_density)
                .map(|(a, b)| (a - b).abs() * GRID_STEP)
                .sum(),
            density_of_b,
            t: test_of_b.statistic,
            p_value: test_of_b.p,
        })
    };
    models.iter().map(outcome).collect()
}

/// A mixture for each column, with no parents. A and B start from their old parameters.
fn by_column(train: &Table) -> Result<EmHsModel> {
    let mut roots = scenario::before();
    roots.adapt(train, ["A", "B"], &Harmony::new().iterations(0))?;
    let others =
        EmHs::new().structure(Structure::given::<&str>([])).fit(&train.select(["C", "D", "E"])?)?;
    let nodes =
        roots.summary().into_iter().chain(others.summary()).filter(|node| node.parents.is_empty());
    Ok(EmHsModel::from_nodes(nodes.map(|node| RegressionNode {
        name: node.name,
        parents: vec![],
        components: node.regressions,
    }))?)
}

fn grid() -> impl Iterator<Item = f64> {
    (-200..=240).map(|step| f64::from(step) * GRID_STEP)
}

fn density_of_b(model: &EmHsModel) -> Result<Vec<f64>> {
    let posterior = model.query("B", &model.schema().row())?;
    Ok(posterior.as_number().context("B is a number")?.densities(&grid().collect::<Vec<_>>()))
}
