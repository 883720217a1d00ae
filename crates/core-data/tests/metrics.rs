//! Quality, against figures worked out the slow way.

use core_data::metrics::{Metric, Quality, Ranking};
use core_data::{Answers, Classes, Column, Field, Labels, Table};
use proptest::prelude::*;

const CLASSES: [&str; 3] = ["a", "b", "c"];

/// A row's class, and weights for its three probabilities.
type Case = (usize, [u8; 3]);

fn probabilities(weights: [u8; 3]) -> [f64; 3] {
    weights.map(|weight| f64::from(weight) / f64::from(weights.iter().sum::<u8>()))
}

/// The quality of a model that codes the classes in this order.
fn quality(cases: &[Case], order: [usize; 3]) -> Quality {
    let labels: Labels = order.iter().map(|&class| CLASSES[class]).collect();
    let table = Table::new([Column::categories("y", cases.iter().map(|case| CLASSES[case.0]))]);
    let cells = cases.iter().flat_map(|case| order.map(|class| probabilities(case.1)[class]));
    let likeliest = |case: &Case| (0..3).max_by_key(|&class| case.1[class]).unwrap();
    let code = |case| order.iter().position(|&class| class == likeliest(case)).unwrap() as u32;
    let classes = Classes::of_cells(&labels, cases.iter().map(code).collect(), cells.collect());
    let mut quality = Quality::default();
    let target = Field::category("y", labels.iter());
    quality.add(&table.unwrap(), Some(&target), &classes.into()).unwrap();
    quality
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.collect();
    values.iter().sum::<f64>() / values.len() as f64
}

fn auc_by_pairs(cases: &[Case], class: usize) -> f64 {
    let side = |is_own: bool| {
        let own = cases.iter().filter(move |case| (case.0 == class) == is_own);
        own.map(move |case| probabilities(case.1)[class])
    };
    let win = |own: f64, other: f64| f64::from(own > other) + f64::from(own == other) / 2.0;
    mean(side(true).flat_map(|own| side(false).map(move |other| win(own, other))))
}

proptest! {
    #[test]
    fn parts_merge_by_class_name_and_survive_serde(
        more in prop::collection::vec((0..3usize, [0..9u8, 0..9u8, 1..9u8]), 0..60),
        cut in 0..3usize,
    ) {
        let cases = [vec![(0, [1, 0, 1]), (1, [0, 3, 1]), (2, [2, 1, 1])], more].concat();
        let later = serde_json::to_string(&quality(&cases[cut..], [2, 0, 1])).unwrap();
        let mut merged = quality(&cases[..cut], [0, 1, 2]);
        merged.merge(&serde_json::from_str(&later).unwrap());
        prop_assert_eq!(merged.confusion().correct(), quality(&cases, [0, 1, 2]).confusion().correct());

        let surprise = |case: &Case| -libm::log(probabilities(case.1)[case.0].max(f64::EPSILON));
        let error = |case: &Case, class| probabilities(case.1)[class] - f64::from(case.0 == class);
        let squares = |case| (0..3).map(|class| error(case, class) * error(case, class)).sum();
        for (metric, expected) in [
            (Metric::LogLoss, mean(cases.iter().map(surprise))),
            (Metric::Brier, mean(cases.iter().map(squares))),
            (Metric::Auc, mean((0..3).map(|class| auc_by_pairs(&cases, class)))),
        ] {
            prop_assert!((merged.get(metric) - expected).abs() < 1e-9, "{metric}");
        }
    }
}

#[test]
fn many_distinct_values_keep_their_figures_in_bounded_memory() {
    let values: Vec<f64> = (0..200_000).map(|row| 1e9 + f64::from(row * 7919 % 200_000)).collect();
    let mut quality = Quality::default();
    for part in values.chunks(30_000) {
        let table = Table::new([Column::numbers("y", part.iter().copied())]).unwrap();
        let answers = Answers::of_numbers(part.iter().map(|value| value + 100.0).collect());
        quality.add(&table, Some(&Field::number("y")), &answers).unwrap();
    }
    assert!(serde_json::to_string(&quality).unwrap().len() < 300_000);
    let [rmse, mae, r2, bias] = quality.figures()[..] else { panic!() };
    assert!((rmse.baseline.unwrap() - 200_000.0 / 12f64.sqrt()).abs() < 1e-3);
    assert!((mae.baseline.unwrap() - 50_000.0).abs() < 0.1);
    assert!((r2.value - (1.0 - 3e-6)).abs() < 1e-9 && bias.value == 100.0);
}

#[test]
fn binned_probabilities_keep_the_area() {
    let mut halves = [Ranking::default(), Ranking::default()];
    for step in 0..=20_000 {
        // Densities of 2p among positives and 2(1 - p) among negatives give an area of 5/6.
        let probability = (f64::from(step) / 20_000.0).sqrt();
        halves[step as usize % 2].add(true, probability);
        halves[step as usize % 2].add(false, 1.0 - probability);
    }
    let [mut whole, other] = halves;
    whole.merge(&other);
    assert!((whole.auc().unwrap() - 5.0 / 6.0).abs() < 1e-4);
}
