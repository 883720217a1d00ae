use bn_em_hs::{
    BayesNet, BayesNetModel, Column, Learner, Model, Structure, Table, Update, Verdict, scenario,
};

use crate::{edited, mean_log_density, numbers};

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
