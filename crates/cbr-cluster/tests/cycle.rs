//! Retrieving with choices; retaining, revising and forgetting; and what is refused.

use cbr_cluster::*;

use crate::{ids, reloaded, row};

fn cases() -> Table {
    let columns = [
        Column::numbers("age", [20., 30., 35., 40., 50.]),
        Column::categories("town", ["Lyon", "Oslo", "Oslo", "Lyon", "?"]),
        Column::categories("plan", ["basic", "basic", "?", "full", "full"]),
    ];
    Table::new(columns).unwrap()
}

fn learner() -> Cbr {
    Cbr::classifier("plan").weights(Weights::Equal).neighbours(1)
}

fn person(model: &CbrModel, age: f64, town: &str) -> Row {
    row(model, [Cell::from(age), town.into()])
}

#[test]
fn edits_show_in_the_next_query_and_ids_stay() {
    for retrieval in [Retrieval::Exact, Retrieval::Scan, Retrieval::MERGED] {
        let mut model = learner().retrieval(retrieval).fit(&cases()).unwrap();
        assert_eq!(model.cases().map(|case| case.id()).collect::<Vec<_>>(), [0, 1, 3, 4]);
        let query = person(&model, 41., "Turin");
        let answer = |model: &CbrModel| model.predict_one(&query).unwrap().label().to_owned();
        assert_eq!(model.retain(&query, "family").unwrap(), 5);
        assert_eq!(answer(&model), "family");
        model.revise(5, "basic").unwrap();
        assert_eq!(answer(&model), "basic");
        [0, 1, 3].into_iter().for_each(|id| model.forget(id).unwrap());
        model.refit().unwrap();
        assert_eq!(model.case(5).unwrap().cell(1), Cell::Label("Turin"));
        model.forget(5).unwrap();
        assert_eq!(answer(&model), "full");
        assert!(matches!(model.revise(5, "full"), Err(Error::UnknownCase(5))));
        assert!(matches!(model.forget(4), Err(Error::LastCase(4))));
        assert_eq!(reloaded(&model).retain(&query, "full").unwrap(), 6);
    }
}

#[test]
fn an_update_counts_rows_as_ids_and_a_failed_one_changes_nothing() {
    let mut model = learner().fit(&cases()).unwrap();
    let report = model.update(&cases().take_rows(&[1, 0, 2, 3, 4]).unwrap()).unwrap();
    assert_eq!((report.retained, report.first_id, report.cases), (4, 5, 8));
    assert_eq!(model.case(8).unwrap().cell(0), Cell::Number(40.));
    let before = serde_json::to_string(&model).unwrap();
    let bad = cases().with(Column::categories("age", ["1", "2", "3", "4", "old"])).unwrap();
    assert!(model.update(&bad).unwrap_err().to_string().contains("row 4, column `age`"));
    assert!(model.retain(&person(&model, 1., "Bern"), Cell::Missing).is_err());
    assert_eq!(serde_json::to_string(&model).unwrap(), before);
}

#[test]
fn a_column_that_was_constant_asks_for_a_refit() {
    let mut model = learner().fit(&cases().take_rows(&[0]).unwrap()).unwrap();
    assert!(model.update(&cases()).unwrap().to_string().contains("`age` was constant"));
    model.refit().unwrap();
    assert_eq!(ids(&model, Query::new(&person(&model, 41., "Lyon"))), [4]);
}

#[test]
fn a_query_may_leave_out_reweigh_and_filter() {
    let model = learner().fit(&cases()).unwrap();
    let (query, gap) = (person(&model, 39., "Oslo"), person(&model, 49., "?"));
    assert_eq!(ids(&model, Query::new(&query)), [1]);
    assert_eq!(ids(&model, Query::new(&query).without(1)), [3]);
    assert_eq!(ids(&model, Query::new(&query).weight(0, 5.)), [3]);
    assert_eq!(ids(&model, Query::new(&person(&model, f64::NAN, "Lyon")).partial()), [0]);
    let basic = Query::new(&gap).neighbours(3).filter(|case| case.solution() == "basic".into());
    assert_eq!(ids(&model, basic), [1, 0]);
    let none = Query::new(&query).filter(|_| false).filter(|_| true);
    assert_eq!(model.retrieve(&none).unwrap().answer, None);
    assert!(matches!(model.explain_query(&none), Err(Error::NoMatch)));
}

#[test]
fn bad_parameters_are_named() {
    let given = |age, town| Weights::Given(vec![("age".into(), age), ("town".into(), town)]);
    for (learner, message) in [
        (learner().neighbours(0), "`neighbours` is 0"),
        (learner().clusters(0), "`clusters` is 0"),
        (
            learner().retrieval(Retrieval::Merged { centre: f64::NAN, whole: false }),
            "`centre` is NaN",
        ),
        (learner().retrieval(Retrieval::Adaptive { reach: -1. }), "`reach` is -1"),
        (learner().weights(given(-1., 1.)), "-1 for `age`"),
        (learner().weights(given(0., 0.)), "0 for every column"),
        (learner().weights(Weights::Given(vec![("aeg".into(), 1.)])), "no column `aeg`"),
    ] {
        let error = learner.fit(&cases()).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    let model = learner().fit(&cases()).unwrap();
    assert!(model.retrieve(&Query::new(&model.schema().row()).without(2)).is_err());
}

#[test]
fn a_damaged_model_is_refused() {
    let model = learner().retrieval(Retrieval::MERGED).fit(&cases()).unwrap();
    let saved = serde_json::to_value(&model).unwrap();
    assert!(serde_json::from_value::<CbrModel>(saved.clone()).is_ok());
    assert!(serde_json::from_value::<CbrModel<f64>>(saved.clone()).is_err());
    for (place, value) in [
        ("/state/neighbours", "0"),
        ("/state/measures", "[]"),
        ("/state/measures/0/spread", "0"),
        ("/state/centroids", "[]"),
        ("/state/centroids/0/point", "[1]"),
        ("/state/next_id", "4"),
        ("/state/cases/ids/runs/0/id", "3"),
        ("/state/cases/columns", "[]"),
        ("/state/cases/columns/1/codes/0/0", "9"),
        ("/state/cases/solutions/codes/0/0", "9"),
        ("/state/recipe/smoothing/counts", "[1, 1, 1]"),
    ] {
        let mut damaged = saved.clone();
        *damaged.pointer_mut(place).unwrap() = value.parse().unwrap();
        assert!(serde_json::from_value::<CbrModel>(damaged).is_err(), "{place}");
    }
    let saved = serde_json::to_value(learner().fit(&cases()).unwrap()).unwrap();
    // A slot twice, a slot past the end, a vacant lane in use, and a coordinate that is far out.
    for (byte, value) in [(0, 1), (0, 4), (19, 0), (67, 0x7f)] {
        let mut damaged = saved.clone();
        *damaged.pointer_mut(&format!("/tree/0/leaf/runs/0/{byte}")).unwrap() = value.into();
        assert!(serde_json::from_value::<CbrModel>(damaged).is_err(), "{byte}");
    }
}

#[test]
fn what_counts_as_extrapolated_follows_the_cases() {
    let mut model = learner().fit(&cases()).unwrap();
    let stranger = person(&model, 900., "Turin");
    let novelties = |model: &CbrModel| {
        let row = person(model, 900., "Turin");
        model.explain_one(&row).unwrap().novelties.0.len()
    };
    assert_eq!(novelties(&model), 2);
    let id = model.retain(&stranger, "full").unwrap();
    assert_eq!(novelties(&model), 0);
    model.forget(id).unwrap();
    assert_eq!([novelties(&reloaded(&model)), novelties(&model)], [2, 2]);
}
