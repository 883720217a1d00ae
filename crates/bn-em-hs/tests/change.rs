use bn_em_hs::{
    BayesNet, BayesNetModel, Column, Learner, Model, Shift, Structure, Table, Update, Verdict,
    scenario,
};

use crate::{assert_near, edited, generated, mean_log_density, numbers, plant};

fn rows(count: usize, seed: u64) -> Table {
    scenario::before().sample(count, seed).unwrap()
}

fn model() -> BayesNetModel {
    BayesNet::new()
        .structure(Structure::given(scenario::before().edges()))
        .fit(&rows(1000, 0))
        .unwrap()
}

#[test]
fn an_update_refits_the_changed_node_alone() {
    let shifted = |count, seed| edited(&rows(count, seed), "D", |_, d| d + 1.5);
    let (old, mut new, test) = (model(), model(), shifted(1000, 2));
    assert_eq!(new.update(&shifted(200, 1)).unwrap().changed(), ["D"]);
    assert!(mean_log_density(&new, &test) > mean_log_density(&old, &test) + 0.3);
    let others = |model: &BayesNetModel| model.surprises(&test).unwrap().without(["D"]).unwrap();
    assert_eq!(others(&new), others(&old));
    // The reference has moved with the node.
    assert!(new.detect(&shifted(200, 3)).unwrap().changed().is_empty());
    assert_eq!(new.detect(&rows(200, 4)).unwrap().changed(), ["D"]);
}

#[test]
fn a_small_batch_changes_nothing_and_says_so() {
    let mut model = model();
    let before = model.clone();
    for count in [0, 9] {
        let changes = model.update(&edited(&rows(count, 1), "D", |_, d| d + 50.0)).unwrap();
        assert!(changes.to_string().contains("too few to test"));
    }
    assert_eq!(model, before);
}

#[test]
fn children_follow_their_parent_into_a_new_region() {
    let mut model = model();
    let changes = model.update(&edited(&rows(100, 1), "C", |_, c| c + 100.0)).unwrap();
    assert_eq!(changes.nodes[2].verdict, Verdict::Changed);
    assert_eq!(changes.nodes[3].verdict, Verdict::NewRegion);
    assert!(changes.nodes[3].memory.is_some());
}

#[test]
fn a_new_category_is_a_change_and_is_learned() {
    let labelled = |seed, high: &str| {
        let table = rows(300, seed).select(["A"]).unwrap();
        let sides = numbers(&table, "A").iter().map(|&a| if a > 0.0 { high } else { "low" });
        table.with(Column::categories("side", sides)).unwrap()
    };
    let mut model = BayesNet::new().fit(&labelled(0, "high")).unwrap();
    assert!(model.update(&labelled(1, "tall")).unwrap().changed().contains(&"side"));
    assert!(model.schema().fields()[1].labels().find("tall").is_some());
    assert!(mean_log_density(&model, &labelled(2, "tall")) > -2.4);
}

#[test]
fn a_change_anywhere_in_a_batch_is_placed_and_sized() {
    let model = BayesNet::new().fit(&plant(1000, 0)).unwrap();
    let find = |edit: &dyn Fn(usize, f64) -> f64| {
        let changes = model.detect(&edited(&plant(500, 1), "flow", edit)).unwrap();
        assert_eq!(changes.changed(), ["flow"]);
        changes.nodes[2].finding.clone().unwrap()
    };
    for (start, size) in [(250, 30.0), (490, -30.0), (100, 0.4)] {
        let finding = find(&|row, flow| flow + if row >= start { size } else { 0.0 });
        assert_near(finding.first_row as f64, start as f64 + 1.0, 10.0);
        assert!(
            matches!(finding.shift, Shift::Step { by } if (by - size).abs() < 0.2),
            "{finding}"
        );
    }
    let ramp = find(&|row, flow| flow + 0.005 * row.saturating_sub(300) as f64);
    assert_near(ramp.first_row as f64, 300.0, 30.0);
    assert!(matches!(ramp.shift, Shift::Ramp { by } if (by - 1.0).abs() < 0.2), "{ramp}");
    let stuck = find(&|row, flow| if row >= 480 { 0.5 } else { flow });
    assert_eq!(stuck.to_string(), "from about row 481, it is stuck at 0.5");
    let episode = find(&|row, flow| flow + if (200..240).contains(&row) { 9.0 } else { 0.0 });
    assert_eq!((episode.first_row, episode.last_row), (201, Some(240)));
}

#[test]
fn an_update_learns_from_the_rows_since_the_change() {
    let mut model = BayesNet::new().fit(&plant(1000, 0)).unwrap();
    model
        .update(&edited(&plant(500, 1), "flow", |row, flow| flow + 9.0 * f64::from(row >= 250)))
        .unwrap();
    let after = edited(&plant(500, 2), "flow", |_, flow| flow + 9.0);
    assert!(mean_log_density(&model, &after) > -3.25);
}

#[test]
fn a_winter_month_leaves_summer_known() {
    let days = |first: usize, count: usize, seed, extra: f64| {
        generated(["temp", "power"], 4 * count, seed, |row, noise| {
            let temp = 10.0 - 12.0 * ((first + row / 4) as f64 / 58.1).cos() + 2.0 * noise();
            [temp, extra + (temp - 15.0).abs() + 0.5 * noise()]
        })
    };
    let learner = BayesNet::new().structure(Structure::given([("temp", "power")]));
    let old = learner.fit(&days(0, 365, 0, 0.0)).unwrap();
    let (mut new, summer, winter) = (old.clone(), days(170, 30, 1, 0.0), days(0, 30, 2, 3.0));
    // This winter also uses more power.
    assert_eq!(new.update(&days(0, 30, 3, 3.0)).unwrap().changed(), ["temp", "power"]);
    assert!(mean_log_density(&new, &summer) > mean_log_density(&old, &summer) - 0.3);
    assert!(mean_log_density(&new, &winter) > mean_log_density(&old, &winter) + 2.0);
}

#[test]
fn new_subjects_are_no_change() {
    let visits = |subjects: usize, seed| {
        let own = numbers(&plant(subjects, seed + 100), "load").to_vec();
        let names = (0..10 * subjects).map(|row| format!("{seed}-{}", row % subjects));
        let table =
            edited(&plant(10 * subjects, seed), "flow", |row, flow| flow + own[row % subjects]);
        table.with(Column::categories("patient_id", names)).unwrap()
    };
    let model = BayesNet::new().fit(&visits(100, 0)).unwrap();
    let alarms =
        (1..=20).filter(|&seed| !model.detect(&visits(20, seed)).unwrap().changed().is_empty());
    assert!(alarms.count() <= 2);
}

#[test]
fn a_short_batch_of_wandering_noise_is_no_change() {
    let wandering = |count, seed| {
        let errors = std::cell::Cell::new(None);
        generated(["load", "heat"], count, seed, |_, noise| {
            let step = |last: f64, new: f64| 0.95 * last + 0.312 * new;
            let new = [noise(), noise()];
            let [load, own] =
                errors.get().map_or(new, |[a, b]: [f64; 2]| [step(a, new[0]), step(b, new[1])]);
            errors.set(Some([load, own]));
            [load, load + own]
        })
    };
    let model = BayesNet::new().fit(&wandering(2000, 0)).unwrap();
    let has_alarm = |&seed: &u64| !model.detect(&wandering(50, seed)).unwrap().changed().is_empty();
    assert!((1..=100).filter(has_alarm).count() <= 7);
}
