//! The three criteria, against figures worked out independently.

use spatial_dt::Criterion::{self, Distribution, Euclidean, Shannon};
use spatial_dt::{Column, Id3, Learner, Model, Table};

use crate::{located, plane, worked_example};

#[track_caller]
fn assert_entropy(criterion: Criterion, table: &Table, expected: f64) {
    let found = Id3::new("class", plane()).criterion(criterion).entropy(table).unwrap();
    assert!((found - expected).abs() < 1e-9, "{criterion:?}: {found}, not {expected}");
}

#[test]
fn the_worked_example_has_its_entropies_and_roots() {
    let table = worked_example();
    let sets: [&[usize]; 5] =
        [&[0, 1, 2, 3, 4, 5, 6, 7], &[0, 1, 2, 4], &[3, 5, 6, 7], &[0, 1, 2, 5], &[3, 4, 6, 7]];
    for (criterion, entropies, root) in [
        (Shannon, [1.0, 0.811278124, 0.811278124, 0.811278124, 0.811278124], "a"),
        (Euclidean, [0.465450434, 0.702774601, 0.640466884, 0.575475439, 0.705308943], "b"),
        (Distribution, [0.176048426, 0.163076968, 0.144989187, 0.050874011, 0.218986552], "b"),
    ] {
        for (rows, entropy) in sets.iter().zip(entropies) {
            assert_entropy(criterion, &table.take_rows(rows).unwrap(), entropy);
        }
        let model = Id3::new("class", plane()).criterion(criterion).fit(&table).unwrap();
        assert_eq!(model.tree().nodes[0].label(), root);
    }
}

#[test]
fn operations_match_a_hand_count() {
    // The root, then two halves of three rows, each of one class.
    let table =
        located(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0].map(|x| [x, 0.0]), "A A A B B B".split(' '));
    let table = table.with(Column::categories("side", "l l l r r r".split(' '))).unwrap();
    let count =
        |criterion| Id3::new("class", plane()).criterion(criterion).operations(&table).unwrap();
    assert_eq!([Shannon, Euclidean, Distribution].map(count), [12, 12 + 15, 12 + 6 + 4]);
}

#[test]
fn degenerate_layouts_and_large_coordinates_have_the_right_entropy() {
    let layout = |place: &dyn Fn(f64) -> [f64; 2]| {
        located(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0].map(place), "A A A B B B".split(' '))
    };
    for (criterion, collinear) in [(Euclidean, 4.0 / 9.0), (Distribution, 0.171817285)] {
        assert_entropy(criterion, &layout(&|step| [step, step]), collinear);
        assert_entropy(
            criterion,
            &layout(&|step| [714e3 + step / 256.0, 956e4 + step / 256.0]),
            collinear,
        );
        assert_entropy(criterion, &layout(&|_| [3.0, 4.0]), 1.0);
        assert_entropy(criterion, &layout(&|step| [f64::from(step > 2.0), 0.0]), 0.0);
    }
}

#[test]
fn a_value_on_a_quartile_goes_below_and_an_unseen_one_gets_the_majority() {
    let table = located(&[[0.0; 2]; 5], "A A B B B".split(' '));
    let sizes = |values: &[f64]| Column::numbers("size", values.to_vec());
    let model = Id3::new("class", plane())
        .fit(&table.with(sizes(&[1.0, 2.0, 3.0, 4.0, 5.0])).unwrap())
        .unwrap();
    let queries = Table::new([sizes(&[2.0, 2.1, f64::NAN])]).unwrap();
    let rules = [0, 1, 2].map(|row| model.explain(&queries, row).unwrap().to_string());
    assert_eq!(rules[0], "if size <= 2\nthen A (100.0%), from 2 rows");
    assert_eq!(rules[1], "if size in (2, 3]\nthen B (100.0%), from 1 row");
    assert_eq!(
        rules[2],
        "always B (60.0%), from 5 rows\nextrapolated: size is missing, which it never was in training"
    );
}
