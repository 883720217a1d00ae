use granular_ifcm::ndarray::{Array2, array};
use granular_ifcm::{Column, Error, Fcm, Start, Table};

use crate::{assert_near, normals};

/// Row `r` belongs to blob `r % count`.
fn blobs(count: usize, dimensions: usize, spread: f64) -> Array2<f64> {
    let (centres, noise) = (normals(count * dimensions, 1), normals(60 * count * dimensions, 2));
    Array2::from_shape_fn((60 * count, dimensions), |(row, axis)| {
        spread * centres[row % count * dimensions + axis] + noise[row * dimensions + axis]
    })
}

/// The share of pairs of rows from one blob, and from two, that a clustering treats as such.
fn agreement(learner: &Fcm, rows: &Array2<f64>, count: usize) -> f64 {
    let memberships = learner.fit_array(rows.view()).unwrap().memberships_of_array(rows.view());
    let nearest: Vec<usize> = memberships
        .unwrap()
        .rows()
        .into_iter()
        .map(|row| core_data::internal::numeric::argmax(&row.to_vec()))
        .collect();
    let pairs = (0..nearest.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    let verdicts = pairs.map(|(a, b)| (a % count == b % count, nearest[a] == nearest[b]));
    let (both, either) = verdicts.fold((0.0, 0.0), |(both, either), (same, joined)| {
        (both + f64::from(same && joined), either + f64::from(same || joined))
    });
    both / either
}

#[test]
fn the_defaults_do_not_collapse_in_many_dimensions() {
    assert!(agreement(&Fcm::new(25), &blobs(25, 8, 10.0), 25) > 0.99);
    let overlapping = blobs(10, 50, 1.0);
    assert!(agreement(&Fcm::new(10), &overlapping, 10) > 0.8);
    let textbook = Fcm::new(10).fuzzifier(2.0).start(Start::Random);
    assert!(agreement(&textbook, &overlapping, 10) < 0.5);
    let notes = textbook.fit_array(overlapping.view()).unwrap().notes().to_vec();
    assert!(notes.iter().any(|note| note.to_string().contains("centres are distinct")));
}

#[test]
fn scale_and_stride_change_nothing() {
    let rows = blobs(3, 2, 4.0);
    let memberships = |rows: Array2<f64>| {
        Fcm::new(3).fit_array(rows.view()).unwrap().memberships_of_array(rows.view()).unwrap()
    };
    let plain: Vec<f64> = memberships(rows.clone()).into_iter().collect();
    let by_column = rows.t().as_standard_layout().into_owned().reversed_axes();
    for changed in [&rows * 1e-20, &rows * 1e160, &rows + 1e9, by_column] {
        assert_near(memberships(changed), &plain, 1e-5);
    }
}

#[test]
fn the_indices_match_their_definitions() {
    let rows = blobs(3, 2, 3.0);
    let table = Table::from_array(["a", "b"], rows.view()).unwrap();
    for fuzzifier in [1.001, 1.5, 2.0, 4.0] {
        let model = Fcm::new(3).fuzzifier(fuzzifier).fit(&table).unwrap();
        let (centres, memberships) = (model.centres(), model.memberships(&table).unwrap());
        let objective: f64 = (memberships.indexed_iter())
            .map(|((row, c), u)| {
                u.powf(fuzzifier) * (&rows.row(row) - &centres.row(c)).pow2().sum()
            })
            .sum();
        let gaps =
            [(0, 1), (0, 2), (1, 2)].map(|(a, b)| (&centres.row(a) - &centres.row(b)).pow2().sum());
        let found = model.validity(&table).unwrap();
        let ratios = [
            found.objective / objective,
            found.partition_coefficient / (memberships.pow2().sum() / 180.0),
            found.xie_beni / (objective / 180.0 / gaps.into_iter().fold(f64::MAX, f64::min)),
        ];
        assert_near(ratios, &[1.0; 3], 1e-6);
    }
}

#[test]
fn a_context_clusters_only_its_rows() {
    let table = Table::new([Column::numbers("x", [0.0, 2.0, 100.0])]).unwrap();
    let model = Fcm::new(1).fit_in_context(&table, &[1.0, 0.5, 0.0]).unwrap();
    assert_near(model.centres(), &[0.4], 1e-9);
}

#[test]
fn unfit_rows_are_refused() {
    let twins = array![[1.0], [1.0], [2.0]];
    let refusal = Fcm::new(3).fit_array(twins.view());
    assert!(matches!(refusal, Err(Error::TooManyClusters { clusters: 3, distinct: 2 })));
    let on_centres =
        Fcm::new(2).fit_array(twins.view()).unwrap().memberships_of_array(twins.view());
    assert!(on_centres.unwrap().iter().all(|&u| u < 1e-12 || u == 1.0));
    let gaps = Fcm::new(1).fit_array(array![[f64::NAN, 2.0], [3.0, f64::NAN]].view()).unwrap_err();
    assert!(gaps.to_string().contains("complete rows"), "{gaps}");
    assert!(Fcm::new(1).fuzzifier(1.0).fit_array(twins.view()).is_err());
}

#[test]
fn a_row_with_gaps_is_judged_by_the_cells_that_it_has() {
    let (whole, gap) = (array![[0.0, 0.0], [0.0, 0.0], [4.0, 10.0]], f64::NAN);
    let rows = array![[0.0, 0.0], [0.0, 0.0], [4.0, 10.0], [1.0, gap], [gap, gap]];
    let learner = Fcm::new(2).fuzzifier(2.0);
    let model = learner.fit_array(rows.view()).unwrap();
    assert_eq!(model.centres(), learner.fit_array(whole.view()).unwrap().centres());
    assert!(model.notes().iter().any(|note| note.to_string().contains("missing cell")));
    let memberships = model.memberships_of_array(rows.view()).unwrap();
    let low = usize::from(model.centres()[[0, 0]] > 2.0);
    assert_near([memberships[[3, low]], memberships[[4, low]]], &[0.9, 0.5], 1e-9);
}

#[test]
fn clusters_too_close_for_single_precision_are_told_apart() {
    let rows = Array2::from_shape_fn((300, 1), |(row, _)| {
        [0.0, 1.0, 1e10][row % 3] + 0.01 * (row % 2) as f64
    });
    let mut centres =
        Fcm::new(3).fuzzifier(2.0).fit_array(rows.view()).unwrap().centres().column(0).to_vec();
    centres.sort_by(f64::total_cmp);
    assert_near(centres, &[0.005, 1.005, 1e10 + 0.005], 1e-3);
}
