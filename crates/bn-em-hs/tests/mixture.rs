use bn_em_hs::{Column, Gmm, Table, scenario};

use crate::{assert_near, edited, generated};

fn rows(count: usize, seed: u64) -> Table {
    scenario::after().sample(count, seed).unwrap()
}

#[test]
fn a_mixture_recovers_its_components() {
    let table = rows(3000, 0).select(["A", "B"]).unwrap();
    let model = Gmm::new().fit(&table.select(["A"]).unwrap()).unwrap();
    let mut clusters = model.clusters();
    clusters.sort_by(|a, b| a.mean[0].total_cmp(&b.mean[0]));
    assert_eq!(clusters.len(), 2);
    assert_near(clusters[0].weight, 0.3, 0.03);
    assert_near(clusters[1].mean[0], 3.0, 0.1);
    assert_near(clusters[1].covariance[[0, 0]], 1.0, 0.15);

    let joint = Gmm::new().components(6).fit(&table).unwrap();
    let marginal = joint.log_densities(&edited(&table, "B", |_, _| f64::NAN)).unwrap();
    let alone = model.log_densities(&table).unwrap();
    assert_near(marginal.iter().sum::<f64>() / 3000.0, alone.iter().sum::<f64>() / 3000.0, 0.02);
}

#[test]
fn awkward_tables_give_finite_scores_and_whole_memberships() {
    let table = rows(50, 0);
    let twin = Column::numbers("twin", crate::numbers(&table, "A").iter().copied());
    for awkward in [
        table.take_rows(&[0]).unwrap(),
        table.take_rows(&[0, 1, 2]).unwrap(),
        table.take_rows(&[7; 1000]).unwrap(),
        table.with(twin).unwrap(),
        edited(&table, "A", |_, _| 4.0),
        edited(&table, "A", |_, _| f64::NAN),
        edited(&table, "A", |row, a| if row == 3 { 1e300 } else { a }),
    ] {
        let model = Gmm::new().fit(&awkward).unwrap();
        assert!(model.log_densities(&awkward).unwrap().iter().all(|score| score.is_finite()));
        for shares in model.memberships(&awkward).unwrap().rows() {
            assert_near(shares.sum(), 1.0, 1e-9);
        }
    }
    let error = Gmm::new().components(4).fit(&rows(3, 0)).unwrap_err();
    assert!(error.to_string().contains("at least 4 rows"), "{error}");
}

#[test]
fn units_change_nothing_but_the_scale() {
    let table = rows(300, 0);
    let scores = |table: &Table| {
        let model = Gmm::new().components(3).fit(table).unwrap();
        model.log_densities(table).unwrap()
    };
    for (offset, scale) in [(1e9, 1.0), (0.0, 1e-9), (0.0, 1e150)] {
        let moved = scores(&edited(&table, "C", |_, c| offset + scale * c));
        for (moved, plain) in moved.into_iter().zip(scores(&table)) {
            assert_near(moved + f64::ln(scale), plain, 1e-3);
        }
    }
}

#[test]
fn blobs_that_lie_apart_in_one_column_are_found() {
    for seed in 0..20 {
        let table = generated(["x", "y", "z", "w"], 900, seed, |row, noise| {
            [6.0 * (row % 3) as f64 + noise(), noise(), noise(), noise()]
        });
        let clusters = Gmm::new().components(3).seed(seed).fit(&table).unwrap().clusters();
        assert!(clusters.iter().all(|cluster| cluster.covariance[[0, 0]] < 1.5), "seed {seed}");
    }
}
