//! The crate through its public API.

mod clusters;
mod description;
mod ordinary;
mod paper;
mod rules;

use core_data::internal::numeric::normal_quantile;
use core_data::internal::numeric::random::seeded;
use granular_ifcm::metrics::Intervals;
use granular_ifcm::{
    Column, Explanation, Granular, GranularModel, Interval, Learner, Model, Table,
};
use rand::RngExt;

fn normals(count: usize, seed: u64) -> Vec<f64> {
    let mut random = seeded(seed);
    (0..count).map(|_| normal_quantile(random.random_range(1e-9..1.0))).collect()
}

fn numbers<'a>(table: &'a Table, name: &str) -> &'a [f64] {
    table.column(name).unwrap().as_numbers().unwrap()
}

/// A bend, an interaction with a category, and noise that is four times as wide where `b` is high.
fn plant(rows: usize, seed: u64) -> Table {
    let [a, b, noise] = [0, 1, 2].map(|part| normals(rows, 10 * seed + part));
    let y = (0..rows).map(|row| {
        let sign = [1.0, -1.0, 0.0][row % 3];
        a[row].abs() * 2.0 + sign * b[row] + noise[row] * if b[row] > 0.0 { 1.0 } else { 0.25 }
    });
    let y = Column::numbers("y", y);
    let mode = Column::categories("mode", (0..rows).map(|row| ["up", "down", "off"][row % 3]));
    Table::new([Column::numbers("a", a), Column::numbers("b", b), mode, y]).unwrap()
}

fn fit(table: &Table) -> GranularModel {
    Granular::new("y").fit(table).unwrap()
}

fn quality(model: &GranularModel, table: &Table) -> Intervals {
    let mut tally = Intervals::default();
    for (answer, &actual) in model.predict(table).unwrap().iter().zip(numbers(table, "y")) {
        assert!(answer.lower <= answer.prediction && answer.prediction <= answer.upper);
        tally.add(actual, answer.lower, answer.upper);
    }
    tally
}

#[track_caller]
fn assert_near(found: impl IntoIterator<Item = f64>, expected: &[f64], slack: f64) {
    let found: Vec<f64> = found.into_iter().collect();
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < slack), "{found:?}");
}

#[track_caller]
fn assert_explanations_add_up(model: &impl Model<Explanation = Explanation>, table: &Table) {
    for row in 0..table.row_count().min(50) {
        let Explanation { interval, baseline, terms, rules, .. } =
            model.explain(table, row).unwrap();
        let Interval { prediction, lower, upper, .. } = interval;
        let global = baseline + terms.iter().map(|term| term.adds).sum::<f64>();
        let sum = |part: fn(&granular_ifcm::Firing) -> f64| rules.iter().map(part).sum::<f64>();
        assert_near([global + sum(|rule| rule.adds)], &[prediction], 1e-9);
        let parts = [sum(|rule| rule.below), sum(|rule| rule.above), sum(|rule| rule.weight)];
        assert_near(parts, &[prediction - lower, upper - prediction, 1.0], 1e-5);
    }
}
