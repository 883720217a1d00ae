//! Networks of categories, against brute force.

use bn_em_hs::{BayesNet, BayesNetModel, Column, Error, Learner, Model, Row, Table};
use core_data::internal::numeric::random::seeded;
use rand::RngExt;

use crate::assert_near;

const NODES: usize = 7;

/// Each node has three categories, and up to three earlier nodes as parents.
fn random_network(seed: u64) -> BayesNetModel {
    let (mut random, mut text) = (seeded(seed), String::new());
    for node in 0..NODES {
        let parents: Vec<usize> =
            (node.saturating_sub(3)..node).filter(|_| random.random_bool(0.6)).collect();
        let names: String = parents.iter().map(|parent| format!(" n{parent}")).collect();
        let lines = (0..3usize.pow(parents.len() as u32)).map(|_| {
            let weights = [(); 3].map(|()| random.random::<f64>().powi(3) + 0.01);
            weights.map(|weight| weight / weights.iter().sum::<f64>())
        });
        let lines: Vec<[f64; 3]> = lines.collect();
        let table: String =
            (0..3).flat_map(|at| lines.iter().map(move |line| format!(" {}", line[at]))).collect();
        text += &format!("variable n{node} {{ type discrete[3] {{ a b c }}; }}\n");
        text += &format!("probability ( n{node}{names} ) {{ table{table}; }}\n");
    }
    BayesNetModel::from_bif("random", &text).unwrap()
}

fn code(row: usize, node: usize) -> usize {
    row / 3usize.pow(node as u32) % 3
}

fn every_row() -> Table {
    let column = |node| {
        let labels = (0..3usize.pow(NODES as u32)).map(|row| ["a", "b", "c"][code(row, node)]);
        Column::categories(&format!("n{node}"), labels)
    };
    Table::new((0..NODES).map(column)).unwrap()
}

fn evidence(model: &BayesNetModel, cells: &[(&str, &str)]) -> Row {
    let mut row = model.schema().row();
    for &(name, label) in cells {
        row.set(model.schema().column(name).unwrap(), label).unwrap();
    }
    row
}

#[test]
fn every_kind_of_answer_equals_brute_force() {
    for seed in 0..8 {
        let model = random_network(seed);
        let terms = model.surprises(&every_row()).unwrap();
        let row = evidence(&model, &[("n3", "b"), ("n6", "a")]);
        for is_forced in [false, true] {
            // The joint of n1 and n4. An intervention drops its node's own term.
            let mut joint = [[0.0; 3]; 3];
            for at in (0..terms.row_count()).filter(|&at| code(at, 3) == 1 && code(at, 6) == 0) {
                let nodes = (0..NODES).filter(|&node| !is_forced || node != 3);
                let surprise: f64 = nodes.map(|node| terms.columns()[node].encoded(at)).sum();
                joint[code(at, 1)][code(at, 4)] += (-surprise).exp();
            }
            let total: f64 = joint.as_flattened().iter().sum();
            let situation = model.given(&row).unwrap();
            let situation = if is_forced { situation.forced("n3").unwrap() } else { situation };
            if !is_forced {
                assert_near(model.predict_one(&row).unwrap(), total.ln(), 1e-12);
            }

            let posterior = situation.query("n1").unwrap();
            assert_eq!(posterior.effective_size(), None);
            for ((_, chance), line) in posterior.as_category().unwrap().iter().zip(joint) {
                assert_near(chance, line.iter().sum::<f64>() / total, 1e-12);
            }
            let all = situation.joint(&["n1", "n4"]).unwrap().combinations;
            let drawn = situation.sample(4000, 0).unwrap();
            assert_eq!(all.len(), 9);
            for one in &all {
                let [first, second] =
                    [0, 1].map(|at| usize::from(one.categories[at].as_bytes()[0] - b'a'));
                assert_near(one.probability, joint[first][second] / total, 1e-12);
                let is_it = |&row: &usize| {
                    [1, 4].map(|at| drawn.columns()[at].encoded(row) as usize) == [first, second]
                };
                assert_near((0..4000).filter(is_it).count() as f64 / 4000.0, one.probability, 0.03);
            }
            let best = &situation.likeliest(&["n1", "n4"]).unwrap().combinations[0];
            assert_eq!(best.categories, all[0].categories);
            assert_near(best.probability, all[0].probability, 1e-12);
        }
    }
}

#[test]
fn gaps_are_filled_as_queries_answer() {
    let model = random_network(1);
    let cell =
        |node: usize| Column::categories(&format!("n{node}"), [if node == 6 { "c" } else { "" }]);
    let filled = model.impute(&Table::new((0..NODES).map(cell)).unwrap()).unwrap().table;
    for column in &filled.columns()[..6] {
        let posterior = model.query(column.name(), &evidence(&model, &[("n6", "c")])).unwrap();
        assert_eq!(column.cell(0), posterior.as_category().unwrap().likeliest().into());
    }
}

#[test]
fn a_graph_is_learned_from_its_rows_and_survives_a_file() {
    let truth = random_network(3);
    let model = BayesNet::new().fit(&truth.sample(4000, 0).unwrap()).unwrap();
    let pairs = |model: &BayesNetModel| -> std::collections::BTreeSet<_> {
        model.edges().into_iter().map(|(a, b)| [a.min(b), a.max(b)].map(String::from)).collect()
    };
    assert_eq!(pairs(&model), pairs(&truth));
    let copy = BayesNetModel::from_bif("copy", &model.to_bif().unwrap()).unwrap();
    assert_eq!(copy.predict(&every_row()).unwrap(), model.predict(&every_row()).unwrap());
}

const LAWN: &str = r#"// As JavaBayes writes it.
network "lawn" { property "author = {none}; really" ; }
variable "rain" { type discrete[2] { "no" "heavy rain" }; property position = (1, 2); }
variable wet { type discrete [ 2 ] { no, yes }; }
probability ( "rain" ) { table 0.8 0.2; }
probability ( wet | rain ) { /* certain */ ("heavy rain") 0, 1; default 0.9, 0.1; }
"#;

#[test]
fn a_file_may_have_quotes_comments_and_defaults() {
    let model = BayesNetModel::from_bif("lawn", LAWN).unwrap();
    let rain = model.query("rain", &evidence(&model, &[("wet", "yes")])).unwrap();
    assert_near(rain.as_category().unwrap().iter().nth(1).unwrap().1, 0.2 / 0.28, 1e-12);
    let written = model.to_bif().unwrap();
    assert!(written.contains("(heavy_rain) 0.0, 1.0;"));
    assert_eq!(BayesNetModel::from_bif("copy", &written).unwrap().schema(), model.schema());
    assert!(model.to_string().contains("heavy rain   0.0%  100.0%"), "{model}");
    let impossible = evidence(&model, &[("rain", "heavy rain"), ("wet", "no")]);
    assert!(matches!(
        model.given(&impossible).unwrap().sample(1, 0),
        Err(Error::ImpossibleEvidence { .. })
    ));
}

#[test]
fn a_fault_in_a_file_is_named_with_its_line() {
    for (from, to, message) in [
        ("0.8 0.2", "0.8 0.3", "line 5: `rain` has probabilities that sum to 1.1"),
        ("0.8 0.2", "0.8", "needs 2 probabilities"),
        ("default 0.9, 0.1;", "", "1 of its parents' 2 combinations"),
        ("wet | rain", "wet | snow", "no variable `snow`"),
        ("[ 2 ]", "[ 3 ]", "declares `3` categories"),
        ("( \"rain\" ) { table", "( rain | wet ) { default", "cycle"),
    ] {
        let error = BayesNetModel::from_bif("lawn", &LAWN.replace(from, to)).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
    assert!((0..LAWN.len() - 2).all(|end| BayesNetModel::from_bif("cut", &LAWN[..end]).is_err()));
}
