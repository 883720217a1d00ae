//! What comes out is what a column can hold, and gives no row away.

use bn_em_hs::{BayesNet, Learner, Model, Structure, Table};

use crate::{assert_near, edited, generated, mean, numbers, plant};

const NAMES: [&str; 6] = ["kids", "smoker", "region", "debt", "price", "weight"];

fn households(rows: usize, seed: u64) -> Table {
    generated(NAMES, rows, seed, |row, noise| {
        let (size, smoker) = (noise(), f64::from(noise() > 0.5));
        let debt = if noise() < 0.5 { 0.0 } else { 50.0 * (2.0 + noise()).exp().ceil() };
        let price = ((size + 0.3 * noise()).exp() * 100.0).ceil() / 100.0;
        let weight = (700.0 + 100.0 * smoker + 50.0 * noise()).round() / 10.0;
        [(0.7 * size).exp().floor(), smoker, [10.0, 20.0, 45.0][row % 3], debt, price, weight]
    })
}

#[track_caller]
fn assert_possible(name: &str, cell: f64) {
    let is_on = |step: f64| cell >= 0.0 && (cell * step).round() / step == cell;
    let is_possible = match name {
        "kids" => is_on(1.0),
        "smoker" => [0.0, 1.0].contains(&cell),
        "region" => [10.0, 20.0, 45.0].contains(&cell),
        "debt" => cell >= 0.0 && cell % 50.0 == 0.0,
        "price" => is_on(100.0),
        _ => is_on(10.0),
    };
    assert!(is_possible, "{name} is {cell}");
}

#[test]
fn samples_fillings_and_intervals_hold_only_possible_values() {
    let (train, test) = (households(600, 0), households(300, 1));
    let model = BayesNet::new().fit(&train).unwrap();
    let gappy = NAMES.iter().enumerate().fold(test.clone(), |table, (at, name)| {
        edited(&table, name, |row, cell| if (row + at) % 4 == 0 { f64::NAN } else { cell })
    });
    let drawn = model.sample(2000, 0).unwrap();
    for table in [&drawn, &model.impute(&gappy).unwrap().table] {
        for name in NAMES {
            numbers(table, name).iter().for_each(|&cell| assert_possible(name, cell));
        }
    }
    let zeros = |table| numbers(table, "debt").iter().filter(|&&debt| debt == 0.0).count() as f64;
    assert_near(zeros(&drawn) / 2000.0, zeros(&train) / 600.0, 0.04);

    let nothing = model.schema().row();
    let smoker = model.query("smoker", &nothing).unwrap();
    assert_eq!(Vec::from_iter(smoker.as_category().unwrap().iter().map(|one| one.0)), ["0", "1"]);
    for name in ["kids", "debt", "price"] {
        let (low, high) = model.query(name, &nothing).unwrap().as_number().unwrap().interval(0.99);
        let answers = model.predict_column(&test, name, 0.9).unwrap();
        let bounds = answers.bounds.unwrap();
        let all =
            [&answers.numbers.unwrap()[..], &bounds.lower, &bounds.upper, &[low, high]].concat();
        all.into_iter().for_each(|cell| assert_possible(name, cell));
        let covers =
            |(row, cell): (usize, &f64)| (bounds.lower[row]..=bounds.upper[row]).contains(cell);
        assert!(numbers(&test, name).iter().enumerate().filter(|&one| covers(one)).count() > 250);
    }
}

#[test]
fn a_density_through_a_warp_sums_to_one() {
    let model = BayesNet::new().fit(&households(600, 0).select(["debt"]).unwrap()).unwrap();
    let grid = generated(["debt"], 2000, 0, |row, _| [50.0 * row as f64]);
    assert_near(model.predict(&grid).unwrap().iter().map(|log| 50.0 * log.exp()).sum(), 1.0, 0.1);
}

#[test]
fn a_flag_that_is_given_a_number_as_its_parent_stays_a_flag() {
    let learner = BayesNet::new().structure(Structure::given([("weight", "smoker")]));
    let drawn = learner.fit(&households(300, 0)).unwrap().sample(300, 0).unwrap();
    numbers(&drawn, "smoker").iter().for_each(|&cell| assert_possible("smoker", cell));
}

#[test]
fn a_sample_gives_away_no_lone_row() {
    // One row has a wild load, and another breaks the relation of flow to temp.
    let train = edited(&plant(500, 0), "load", |row, load| if row == 3 { 5000.0 } else { load });
    let train = edited(&train, "temp", |row, temp| if row == 4 { 2.5 } else { temp });
    let train = edited(&train, "flow", |row, flow| if row == 4 { -2.5 } else { flow });
    let drawn = BayesNet::new().fit(&train).unwrap().sample(20_000, 0).unwrap();
    let [load, temp, flow] = ["load", "temp", "flow"].map(|name| numbers(&drawn, name));
    assert!(load.iter().all(|load| load.abs() < 5.0));
    assert!(temp.iter().zip(flow).all(|(temp, flow)| (temp - 2.5).hypot(flow + 2.5) > 0.5));
}

#[test]
fn a_chance_rises_smoothly_through_a_thin_tail() {
    let train = generated(["level", "died"], 400, 0, |_, noise| {
        let log = noise();
        [(10.0 * log.exp()).ceil() / 10.0, f64::from(log + noise() > 0.3)]
    });
    let model = BayesNet::new().fit(&train).unwrap();
    let levels = generated(["level"], 12, 0, |row, _| [1.3f64.powi(row as i32)]);
    let answers = model.predict_column(&levels, "died", 0.9).unwrap().classes.unwrap();
    let chances = answers.probabilities.column(1).to_vec();
    assert!(chances.windows(2).all(|pair| pair[1] > pair[0] - 0.03), "{chances:?}");
    assert!(chances[0] < 0.5 && chances[11] > 0.9, "{chances:?}");
}

#[test]
fn oddness_finds_a_learned_cluster_and_a_broken_relation_and_ignores_gaps() {
    let shifted = |table: &Table, name| {
        edited(table, name, |row, x| if row < 20 { 5.0 + x / 20.0 } else { x })
    };
    let train =
        ["load", "temp", "flow"].iter().fold(plant(1500, 0), |table, name| shifted(&table, name));
    let model = BayesNet::new().fit(&train).unwrap();
    let oddness = |table: &Table| model.answers(table).unwrap().oddness.unwrap();
    assert!(oddness(&train)[..20].iter().all(|&oddness| oddness > 0.95));

    let test = plant(1000, 1);
    assert!(mean(&oddness(&edited(&test, "flow", |_, flow| flow + 2.0))) > 0.9);
    let model = BayesNet::new().fit(&plant(1500, 0)).unwrap();
    for table in [
        test.clone(),
        edited(&test, "temp", |_, _| f64::NAN),
        edited(&test, "load", |_, _| f64::NAN),
    ] {
        let all = model.answers(&table).unwrap().oddness.unwrap();
        assert_near(mean(&all), 0.5, 0.05);
        assert_near(all.iter().filter(|&&oddness| oddness > 0.9).count() as f64, 100.0, 40.0);
    }
}
