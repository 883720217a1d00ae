use bn_em_hs::{BayesNet, Column, Learner, Model, Network, Row, Structure, Table, scenario};

use crate::{assert_near, edited, mean, numbers, plant};

fn evidence(network: &Network, cells: &[(&str, f64)]) -> Row {
    let mut row = network.schema().row();
    for &(name, value) in cells {
        row.set(network.schema().column(name).unwrap(), value).unwrap();
    }
    row
}

#[test]
fn exact_inference_matches_the_worked_examples() {
    let truth = scenario::after();
    for (d, e, log_density, mean) in
        [(4.0, 1.0, -6.761014679, 2.231619777), (30.0, -5.0, -98.681612161, 19.979467324)]
    {
        let row = evidence(&truth, &[("D", d), ("E", e)]);
        let posterior = truth.query("C", &row).unwrap();
        let density = posterior.as_number().unwrap();
        assert_eq!(posterior.effective_size(), None);
        assert_near(density.mean(), mean, 1e-6);
        assert_near(density.cdf(density.quantile(0.05)), 0.05, 1e-9);
        assert_near(truth.predict_one(&row).unwrap(), log_density, 1e-6);
    }
}

#[test]
fn sampling_in_a_learned_network_agrees_with_integration() {
    let truth = scenario::after();
    let table = truth.sample(1000, 0).unwrap().select(["C", "D"]).unwrap();
    let model = BayesNet::new().structure(Structure::given([("C", "D")])).fit(&table).unwrap();
    for d in [3.0, 22.0] {
        let grid = (-1500..3500).map(|step| f64::from(step) / 100.0);
        let joint = grid.map(|c| {
            (c, model.predict_one(&evidence(&model, &[("C", c), ("D", d)])).unwrap().exp())
        });
        let (total, moment) =
            joint.fold((0.0, 0.0), |(total, moment), (c, p)| (total + p, moment + c * p));
        let posterior = model.query("C", &evidence(&model, &[("D", d)])).unwrap();
        assert!(posterior.effective_size().unwrap() >= 30.0);
        let density = posterior.as_number().unwrap();
        assert_near(density.mean(), moment / total, 0.15 * density.sd());

        // A row of a batch has far fewer particles.
        let gap =
            Table::new([Column::numbers("C", [f64::NAN]), Column::numbers("D", [d])]).unwrap();
        let filled = model.impute(&gap).unwrap().table;
        assert_near(numbers(&filled, "C")[0], moment / total, 0.5 * density.sd());
        assert_near(model.predict(&gap).unwrap()[0], f64::ln(total / 100.0), 0.35);
    }
}

#[test]
fn imputation_fills_gaps_and_nothing_else() {
    let table = scenario::after().sample(300, 0).unwrap();
    let sides = numbers(&table, "C").iter().map(|&c| if c > 1.0 { "high" } else { "low" });
    let table = table.with(Column::categories("side", sides)).unwrap();
    let model = BayesNet::new().fit(&table).unwrap();
    let hidden = (0..300).map(|row| if row % 2 == 0 { "" } else { "other" });
    let gappy = table.with(Column::categories("side", hidden)).unwrap();
    let imputed =
        model.impute(&edited(&gappy, "E", |row, e| if row == 1 { f64::NAN } else { e })).unwrap();
    assert_eq!((imputed.filled, imputed.unresolved.len()), (151, 0));
    assert_eq!(numbers(&imputed.table, "E")[2..], numbers(&table, "E")[2..]);
    let (found, actual) = (imputed.table.column("side").unwrap(), table.column("side").unwrap());
    assert_eq!(found.cell(1), "other".into());
    assert!((0..300).step_by(2).filter(|&row| found.cell(row) == actual.cell(row)).count() > 140);
}

#[test]
fn the_surprise_lies_in_the_altered_cell() {
    let truth = scenario::after();
    let table = edited(&truth.sample(5, 0).unwrap(), "E", |_, e| e + 20.0);
    let explanation = truth.explain(&table, 0).unwrap();
    assert_eq!(explanation.nodes[0].node, "E");
    assert_near(
        explanation.nodes.iter().map(|node| node.log_density).sum(),
        explanation.log_density,
        1e-9,
    );
    assert_eq!(numbers(&truth.surprises(&table).unwrap(), "E")[0], explanation.nodes[0].surprise);
}

#[test]
fn scores_with_several_gaps_average_to_the_marginal() {
    let table = scenario::after().sample(600, 0).unwrap();
    let sides = numbers(&table, "A").iter().map(|&a| if a > 1.0 { "high" } else { "low" });
    let table = table.with(Column::categories("side", sides)).unwrap();
    let edges = [("side", "A"), ("side", "D"), ("A", "C"), ("B", "C"), ("C", "D"), ("A", "D")];
    let model = BayesNet::new().structure(Structure::given(edges)).fit(&table).unwrap();
    let densities = (-60..80).map(|step| {
        let d = f64::from(step) / 5.0;
        (d, model.predict_one(&evidence(&model, &[("D", d)])).unwrap().exp() / 5.0)
    });
    let (total, mean) =
        densities.fold((0.0, 0.0), |(total, mean), (d, p)| (total + p, mean + d * p));
    assert_near(total, 1.0, 0.04);
    let drawn = model.sample(20_000, 0).unwrap();
    assert_near(mean, numbers(&drawn, "D").iter().sum::<f64>() / 20_000.0, 0.2);
}

#[test]
fn tiny_and_mostly_missing_tables_are_filled() {
    for (rows, every) in [(1, 1), (4, 2), (200, 7)] {
        let names = ["A", "B", "C", "D", "E"].iter().enumerate();
        let sparse = names.fold(scenario::after().sample(rows, 0).unwrap(), |table, (at, name)| {
            edited(&table, name, |row, cell| if (row + at) % every == 0 { cell } else { f64::NAN })
        });
        let gaps = |table: &Table| table.columns().iter().map(Column::missing_count).sum::<usize>();
        let imputed = BayesNet::new().fit(&sparse).unwrap().impute(&sparse).unwrap();
        assert_eq!((imputed.filled, gaps(&imputed.table)), (gaps(&sparse), 0));
    }
}

#[test]
fn gaps_downstream_of_a_wild_value_are_filled() {
    let table = scenario::after().sample(300, 0).unwrap().select(["C", "D", "E"]).unwrap();
    let structure = Structure::given([("C", "D"), ("D", "E"), ("C", "E")]);
    let model = BayesNet::new().structure(structure).fit(&table).unwrap();
    let wild = edited(&table.take_rows(&[0, 1]).unwrap(), "C", |row, _| [1e6, -1e12][row]);
    let gappy = ["D", "E"].iter().fold(wild, |table, name| edited(&table, name, |_, _| f64::NAN));
    assert_eq!(model.impute(&gappy).unwrap().filled, 4);
}

#[test]
fn a_range_is_evidence_however_far_in_the_tail() {
    let model = BayesNet::new().linear(true).fit(&plant(4000, 0)).unwrap();
    let nothing = model.schema().row();
    let temp = model.query("temp", &nothing).unwrap();
    let temp = temp.as_number().unwrap();
    // The mean of a normal distribution beyond so many deviations.
    for (deviations, beyond) in [(0.0, 0.7979), (4.0, 4.2256)] {
        let least = temp.mean() + deviations * temp.sd();
        let situation = model.given(&nothing).unwrap().within("temp", least..).unwrap();
        let at_mean = evidence(&model, &[("temp", temp.mean() + beyond * temp.sd())]);
        let drawn = situation.sample(1500, 0).unwrap();
        assert!(numbers(&drawn, "temp").iter().all(|&temp| temp >= least));
        for name in ["load", "flow"] {
            let expected = model.query(name, &at_mean).unwrap().as_number().unwrap().mean();
            assert_near(situation.query(name).unwrap().as_number().unwrap().mean(), expected, 0.08);
            assert_near(
                mean(numbers(&drawn, name)),
                expected,
                if deviations > 0.0 { 0.25 } else { 0.1 },
            );
        }
    }
    assert!(model.given(&nothing).unwrap().within("temp", 2.0..1.0).is_err());
}

#[test]
fn a_wild_cell_beside_gaps_is_answered_and_marked() {
    let table = scenario::after().sample(400, 0).unwrap();
    let model =
        BayesNet::new().structure(Structure::given(scenario::after().edges())).fit(&table).unwrap();
    let wild =
        edited(&table.take_rows(&[0, 1]).unwrap(), "D", |row, d| if row == 0 { 1e6 } else { d });
    let gappy = ["A", "C"].iter().fold(wild, |table, name| edited(&table, name, |_, _| f64::NAN));
    assert_eq!(model.impute(&gappy).unwrap().filled, 4);
    let answers = model.answers(&gappy).unwrap();
    assert!(answers.log_densities.unwrap()[0] < -1e6 && answers.oddness.unwrap()[0] > 0.999);
    assert!(answers.cautions.columns.contains(&("D".into(), 1)));
}
