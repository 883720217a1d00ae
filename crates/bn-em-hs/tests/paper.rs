use bn_em_hs::{EmHs, Harmony, Learner, Model, Structure, Table, Update, scenario};

use crate::{assert_near, edited, mean_log_density};

#[test]
fn a_row_scores_as_in_the_worked_example() {
    let row = Table::new(
        [("A", 3.0), ("B", 1.0), ("C", 2.0), ("D", 4.0), ("E", 3.0)]
            .map(|(name, cell)| bn_em_hs::Column::numbers(name, [cell])),
    )
    .unwrap();
    assert_near(scenario::after().predict(&row).unwrap()[0], -9.936944111, 1e-6);
    assert_near(scenario::before().predict(&row).unwrap()[0], -10.881589272, 1e-6);
}

#[test]
fn a_longer_search_fits_better_and_em_is_a_floor() {
    let batch = scenario::after().sample(100, 1).unwrap();
    let fit = |search: Harmony| {
        let mut model = scenario::before();
        let report = model.adapt(&batch, ["C"], &search).unwrap();
        assert_eq!(report.searched, ["A", "B", "D", "E"]);
        let score = mean_log_density(&model, &batch);
        assert_near(report.gain, score - mean_log_density(&scenario::before(), &batch), 1e-9);
        score
    };
    let [short, long] = [10, 2000].map(|iterations| fit(Harmony::new().iterations(iterations)));
    assert!(long > short + 1.0);
    assert!(fit(Harmony::new().iterations(10).em_start(true)) > long);
}

#[test]
fn it_learns_from_a_table_and_finds_the_node_to_refit() {
    let truth = scenario::before();
    let learner = EmHs::new().components(3).structure(Structure::given(truth.edges()));
    let mut model = learner.fit(&truth.sample(1000, 0).unwrap()).unwrap();
    let batch = truth.sample(200, 1).unwrap();
    assert_near(mean_log_density(&model, &batch), mean_log_density(&truth, &batch), 0.15);

    let before = model.clone();
    assert!(
        model.update(&truth.sample(3, 1).unwrap()).unwrap_err().to_string().contains("10 rows")
    );
    assert_eq!(model, before);
    assert_eq!(model.update(&edited(&batch, "D", |_, d| d + 2.0)).unwrap().changed, ["D"]);
}
