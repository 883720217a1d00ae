//! The default model's false alarms, power and updates, on the paper's network before its change.

use anyhow::Result;
use bn_em_hs::{
    BayesNet, BayesNetModel, Column, EmHsModel, Learner, RegressionNode, Structure, Table, Update,
    scenario,
};
use core_data::internal::numeric::random::{seeded, sub_seed};
use core_data::internal::numeric::{median, normal_cdf};
use rand::RngExt;
use rayon::prelude::*;

use super::default::{mean_log_density, numbers};
use crate::reproduce::{Cell, Findings, Spread};

const FITS: u64 = 10;
const BATCHES_PER_FIT: u64 = 20;
const TRAINING_ROWS: usize = 2000;
const BATCH_ROWS: usize = 200;

/// A name, the noise's lag-one correlation, whether it also picks the components, the rows in a
/// batch, and the change to each of C's components.
type Setting = (&'static str, f64, bool, usize, fn(&mut bn_em_hs::Regression));

const SETTINGS: [Setting; 9] = [
    ("No change", 0.0, false, BATCH_ROWS, |_| {}),
    ("Intercepts + 0.5", 0.0, false, BATCH_ROWS, |c| c.intercept += 0.5),
    ("Intercepts + 1", 0.0, false, BATCH_ROWS, |c| c.intercept += 1.0),
    ("Intercepts + 4", 0.0, false, BATCH_ROWS, |c| c.intercept += 4.0),
    ("Deviations × 1.5", 0.0, false, BATCH_ROWS, |c| c.sd *= 1.5),
    ("Slopes on A + 0.3", 0.0, false, BATCH_ROWS, |c| c.slopes[0] += 0.3),
    ("No change; noise correlated 0.8", 0.8, false, BATCH_ROWS, |_| {}),
    ("No change; noise and components correlated 0.8", 0.8, true, BATCH_ROWS, |_| {}),
    ("The same, in batches of 50", 0.8, true, 50, |_| {}),
];

pub(super) fn add_to(findings: &mut Findings) -> Result<()> {
    findings.note(format!(
        "For change detection, the default model learns from {TRAINING_ROWS} rows of the old network, \
         given its graph, {FITS} times over. Each fit tests {BATCHES_PER_FIT} batches of {BATCH_ROWS} \
         rows. Correlations are at lag one, in training and batches alike."
    ));
    let table = findings.table(
        "The default model: finding a change at C",
        ["Change", "C flagged", "Another node flagged", "Any node flagged"],
    );
    let mut models: Vec<BayesNetModel> = Vec::new();
    let mut independent = Vec::new();
    let (mut fitted_for, mut losses) = (None, Vec::<[f64; 3]>::new());
    for (name, correlation, picks, rows, change) in SETTINGS {
        let draw =
            |nodes: &[RegressionNode], rows, seed| simulate(nodes, rows, correlation, picks, seed);
        if fitted_for.replace((correlation, picks)) != Some((correlation, picks)) {
            let fit = |seed| {
                Ok(learner().fit(&draw(&nodes_of(&scenario::before()), TRAINING_ROWS, seed)?)?)
            };
            models = (0..FITS).into_par_iter().map(fit).collect::<Result<_>>()?;
            if correlation == 0.0 {
                independent.clone_from(&models);
                losses = models.par_iter().enumerate().map(update_losses).collect::<Result<_>>()?;
            }
        }
        let mut nodes = nodes_of(&scenario::before());
        nodes[2].components.iter_mut().for_each(change);
        let trial = |trial: u64| {
            let changes =
                models[(trial % FITS) as usize].detect(&draw(&nodes, rows, FITS + trial)?)?;
            let changed = changes.changed();
            Ok([
                changed.contains(&"C"),
                changed.iter().any(|&node| node != "C"),
                !changed.is_empty(),
            ])
        };
        let flags: Vec<[bool; 3]> =
            (0..FITS * BATCHES_PER_FIT).into_par_iter().map(trial).collect::<Result<_>>()?;
        table.row(
            name,
            [0, 1, 2].map(|at| {
                Cell::number(Spread::of(flags.iter().map(|flags| flags[at].into())).mean, 3)
            }),
        );
    }

    add_faults(findings, &independent)?;

    let table = findings.table(
        "The default model: following C to its new parameters",
        ["Model", "Loss per row against the truth"],
    );
    for (at, name) in ["Old", "Refitted on the batch", "Updated"].iter().enumerate() {
        table.row(name, [Cell::spread(losses.iter().map(|losses| losses[at]), 3)]);
    }
    Ok(())
}

/// A name, and what a reading of E becomes so many rows into the fault.
type Fault = (&'static str, fn(f64, f64) -> f64);

const FAULTS: [Fault; 4] = [
    ("A step of 100", |e, _| e + 100.0),
    ("A step of 2", |e, _| e + 2.0),
    ("A ramp of 0.05 a row", |e, rows| e + 0.05 * rows),
    ("Stuck at 1", |_, _| 1.0),
];

fn add_faults(findings: &mut Findings, models: &[BayesNetModel]) -> Result<()> {
    let table = findings.table(
        "The default model: a fault at E that starts between rows 20 and 160 of a batch",
        ["Fault", "Found", "Median error of its start, in rows"],
    );
    for (name, fault) in FAULTS {
        let trial = |trial: usize| {
            let (batch, start) =
                (scenario::before().sample(BATCH_ROWS, 1000 + trial as u64)?, 20 + 3 * trial);
            let readings = numbers(&batch, "E")?.iter().enumerate();
            let readings = readings
                .map(|(row, &e)| if row < start { e } else { fault(e, (row - start) as f64) });
            let changes = models[trial % models.len()]
                .detect(&batch.with(Column::numbers("E", readings))?)?;
            Ok(changes.nodes[4]
                .finding
                .as_ref()
                .map(|found| found.first_row.abs_diff(start + 1) as f64))
        };
        let trials: Vec<Option<f64>> = (0..47).into_par_iter().map(trial).collect::<Result<_>>()?;
        let errors: Vec<f64> = trials.iter().flatten().copied().collect();
        let found = Cell::number(errors.len() as f64 / trials.len() as f64, 2);
        table.row(name, [found, Cell::number(median(&errors).unwrap_or(f64::NAN), 0)]);
    }
    Ok(())
}

fn learner() -> BayesNet {
    BayesNet::new().structure(Structure::given(scenario::before().edges()))
}

fn nodes_of(model: &EmHsModel) -> Vec<RegressionNode> {
    let nodes = model.summary().into_iter();
    nodes
        .map(|node| RegressionNode {
            name: node.name,
            parents: node.parents,
            components: node.regressions,
        })
        .collect()
}

fn update_losses((fit, old): (usize, &BayesNetModel)) -> Result<[f64; 3]> {
    let seed = fit as u64;
    let mut nodes = nodes_of(&scenario::before());
    nodes[2] = nodes_of(&scenario::after()).swap_remove(2);
    let truth = EmHsModel::from_nodes(nodes)?;
    let (batch, test) =
        (truth.sample(BATCH_ROWS, sub_seed(seed, 1))?, truth.sample(2000, sub_seed(seed, 2))?);
    let mut updated = old.clone();
    updated.update(&batch)?;
    let loss = |model| {
        Ok::<_, anyhow::Error>(mean_log_density(&truth, &test)? - mean_log_density(model, &test)?)
    };
    let refitted = learner().fit(&batch)?;
    Ok([loss(old)?, loss(&refitted)?, loss(&updated)?])
}

/// Rows in time order. Each node's noise is autoregressive, and so is what `picks` its component.
fn simulate(
    nodes: &[RegressionNode],
    rows: usize,
    correlation: f64,
    picks: bool,
    seed: u64,
) -> Result<Table> {
    let mut random = seeded(seed);
    let mut series = |correlation: f64| {
        let mut normal =
            || core_data::internal::numeric::normal_quantile(random.random_range(1e-12..1.0));
        let first = normal();
        let next = |last: &f64| {
            Some(correlation * last + (1.0 - correlation * correlation).sqrt() * normal())
        };
        std::iter::successors(Some(first), next).take(rows).collect::<Vec<f64>>()
    };
    let mut columns: Vec<Column> = Vec::new();
    for node in nodes {
        let (noise, choices) = (series(correlation), series(if picks { correlation } else { 0.0 }));
        let parents: Vec<&Column> = columns
            .iter()
            .filter(|column| node.parents.iter().any(|name| name == column.name()))
            .collect();
        let cells = (0..rows).map(|row| {
            let mut left = normal_cdf(choices[row]);
            let chosen = node.components.iter().find(|component| {
                left -= component.weight;
                left <= 0.0
            });
            let component = chosen.unwrap_or(&node.components[0]);
            let sloped: f64 = component
                .slopes
                .iter()
                .zip(&parents)
                .map(|(slope, parent)| slope * parent.encoded(row))
                .sum();
            component.intercept + sloped + component.sd * noise[row]
        });
        columns.push(Column::numbers(&node.name, cells));
    }
    Ok(Table::new(columns)?)
}
