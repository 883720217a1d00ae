//! The crate through its public API.

mod clusters;
mod paper;
mod rules;

use core_data::internal::numeric::normal_quantile;
use core_data::internal::numeric::random::seeded;
use granular_ifcm::{Explanation, Interval, Model, Table};
use rand::RngExt;

fn normals(count: usize, seed: u64) -> Vec<f64> {
    let mut random = seeded(seed);
    (0..count).map(|_| normal_quantile(random.random_range(1e-9..1.0))).collect()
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
