use bn_em_hs::{BayesNet, Column, Learner, Structure, Table, scenario};

use crate::{assert_near, edited, generated, mean_log_density, plant};

fn rows(count: usize, seed: u64) -> Table {
    scenario::after().sample(count, seed).unwrap()
}

#[test]
fn it_comes_close_to_the_truth_even_with_gaps_or_an_outlier() {
    let (train, test) = (rows(1000, 0), rows(1000, 1));
    let gappy =
        [("A", 5), ("C", 7), ("D", 3)].iter().fold(train.clone(), |table, &(name, every)| {
            edited(&table, name, |row, cell| if row % every == 0 { f64::NAN } else { cell })
        });
    let wild = edited(&train, "C", |row, cell| if row == 9 { 999_999_999.0 } else { cell });
    for table in [train, gappy, wild] {
        let model = BayesNet::new().fit(&table).unwrap();
        assert_near(
            mean_log_density(&model, &test),
            mean_log_density(&scenario::after(), &test),
            0.45,
        );
    }
}

#[test]
fn copies_of_rows_do_not_sharpen_the_fit() {
    let (train, test) = (rows(60, 0), rows(500, 1));
    let score = |copies: fn(usize) -> usize| {
        let rows: Vec<usize> = (0..60).flat_map(|row| vec![row; copies(row)]).collect();
        mean_log_density(&BayesNet::new().fit(&train.take_rows(&rows).unwrap()).unwrap(), &test)
    };
    assert_near(score(|_| 10), score(|_| 1), 1e-6);
    assert_near(score(|row| 8 + row % 5), score(|_| 1), 0.5);
}

#[test]
fn repeated_categories_are_real_evidence() {
    let column = |name| Column::categories(name, (0..300).map(|row| ["x", "y", "z"][row % 3]));
    let table = Table::new([column("one"), column("two")]).unwrap();
    assert_near(
        mean_log_density(&BayesNet::new().fit(&table).unwrap(), &table),
        -f64::ln(3.0),
        0.02,
    );
}

#[test]
fn required_and_forbidden_edges_are_obeyed() {
    let structure = Structure::learned().required([("A", "B")]).forbidden([("C", "D"), ("D", "C")]);
    let model = BayesNet::new().structure(structure).fit(&rows(300, 0)).unwrap();
    let edges = model.edges();
    assert!(edges.contains(&("A", "B")) && edges.len() > 3);
    assert!(!edges.contains(&("C", "D")) && !edges.contains(&("D", "C")));
}

#[test]
fn a_bad_graph_is_named() {
    let table = rows(20, 0).with(Column::categories("kind", ["x", "y"].repeat(10))).unwrap();
    for (edges, message) in [
        (&[("A", "B"), ("B", "C"), ("C", "A")][..], "`B` -> `C` -> `A` -> `B`"),
        (&[("A", "A")], "to itself"),
        (&[("A", "B"), ("A", "B")], "twice"),
        (&[("A", "Z")], "no column `Z`"),
        (&[("A", "kind")], "reverse it"),
    ] {
        let error =
            BayesNet::new().structure(Structure::given(edges.to_vec())).fit(&table).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn a_linear_graph_is_found_with_its_strengths_and_slopes() {
    let table = generated(["d", "c", "b", "a"], 1500, 0, |_, noise| {
        let (a, b) = (noise(), noise());
        let c = 2.0 * a - 0.3 * b + 0.5 * noise();
        [c + noise(), c, b, a]
    });
    for learner in [BayesNet::new(), BayesNet::new().linear(true)] {
        let model = learner.fit(&table).unwrap();
        assert_eq!(model.edges(), [("c", "d"), ("b", "c"), ("a", "c")]);
        assert!(model.strengths()[2] > 2.0 * model.strengths()[1]);
        let node = model.summary().into_iter().find(|node| node.name == "c").unwrap();
        assert_near(node.regressions[0].slopes[1], 2.0, 0.05);
        assert_near(node.influences[0].slope.unwrap(), -0.3, 0.05);
    }
}

#[test]
fn edges_are_found_when_most_cells_are_missing() {
    let noise = plant(2500, 1);
    let table =
        ["load", "temp", "flow"].iter().enumerate().fold(plant(2500, 0), |table, (at, name)| {
            let chance = |row: usize| crate::numbers(&noise, "load")[(row + 7 * at) % 2500];
            edited(&table, name, |row, cell| if chance(row) < 0.4 { f64::NAN } else { cell })
        });
    assert_eq!(BayesNet::new().fit(&table).unwrap().edges().len(), 2);
}
