//! Learners as data, and one model from any source of the same cells.

use glassbox_models::cbr_cluster::{Cbr, Votes};
use glassbox_models::granular_ifcm::{Fcm, Granular, Ifcm};
use glassbox_models::spatial_dt::{Coordinates, Id3, Mode, Spatial};
use glassbox_models::stream_dt::{C45, Sdt, Stream};
use glassbox_models::{Column, Reader, Spec, Table, Writer, bn_em_hs};
use serde_json::{Value, json};

fn specs() -> Vec<(Value, Spec)> {
    let place = || Coordinates::planar("load", "heat");
    let located = |method| json!({"method": method, "target": "state", "coordinates": place()});
    let mut rules = located("spatial");
    rules["mode"] = "rules".into();
    vec![
        (
            json!({"method": "cbr", "target": "state", "votes": "equal"}),
            Spec::Cbr(Cbr::classifier("state").votes(Votes::Equal)),
        ),
        (
            json!({"method": "cbr/regression", "target": "heat"}),
            Spec::CbrRegression(Cbr::regressor("heat")),
        ),
        (
            json!({"method": "stream", "target": "state", "max_rules": 8}),
            Spec::Stream(Stream::new("state").max_rules(8)),
        ),
        (json!({"method": "stream/sdt", "target": "state"}), Spec::Sdt(Sdt::new("state"))),
        (
            json!({"method": "stream/c45", "target": "state", "pruning": false}),
            Spec::C45(C45::new("state").pruning(false)),
        ),
        (
            json!({"method": "granular", "target": "heat", "coverage": 0.8}),
            Spec::Granular(Granular::new("heat").coverage(0.8)),
        ),
        (
            json!({"method": "granular/ifcm", "target": "heat", "clusters": 2}),
            Spec::Ifcm(Ifcm::new("heat").clusters(2)),
        ),
        (json!({"method": "granular/fcm", "clusters": 3}), Spec::Fcm(Fcm::new(3))),
        (rules, Spec::Spatial(Spatial::new("state", place()).mode(Mode::Rules))),
        (located("spatial/id3"), Spec::Id3(Id3::new("state", place()))),
        (
            json!({"method": "bn", "pooling": false}),
            Spec::BayesNet(bn_em_hs::BayesNet::new().pooling(false)),
        ),
        (json!({"method": "bn/em-hs"}), Spec::EmHs(bn_em_hs::EmHs::new())),
        (
            json!({"method": "bn/gmm", "components": 2}),
            Spec::Gmm(bn_em_hs::Gmm::new().components(2)),
        ),
    ]
}

#[test]
fn options_left_out_have_their_defaults_and_unknown_ones_are_refused() {
    for (mut written, spec) in specs() {
        assert_eq!(serde_json::from_value::<Spec>(written.clone()).unwrap(), spec);
        assert_eq!(serde_json::from_value::<Spec>(json!(spec)).unwrap(), spec);
        written["neighbors"] = 3.into();
        let refusal = serde_json::from_value::<Spec>(written).unwrap_err().to_string();
        assert!(refusal.contains("neighbors"), "{refusal}");
    }
}

#[test]
fn a_table_built_in_memory_gives_the_model_of_its_csv() {
    let rows = || (0..120).map(f64::from);
    let loads: Vec<f64> = rows().map(|row| (row * 37.0) % 101.0 / 4.0).collect();
    let table = Table::new([
        Column::numbers("number", rows()),
        Column::categories("name", rows().map(|row| format!("unit {row}"))),
        Column::dates("day", rows().map(|row| 19_000.0 + 3.0 * row)),
        Column::booleans("spare", rows().map(|row| row % 3.0 == 1.0)),
        Column::numbers("load", loads.clone()),
        Column::numbers("heat", loads.iter().zip(rows()).map(|(load, row)| 2.0 * load + row % 7.0)),
        Column::categories(
            "state",
            loads.iter().map(|&load| if load > 15.0 { "hot" } else { "cool" }),
        ),
    ])
    .unwrap();
    let mut csv = Vec::new();
    Writer::csv(&mut csv).write(&table).unwrap();
    let read = Reader::new().read_from("units", &csv[..]).unwrap();
    for (written, spec) in specs() {
        let model = spec.fit(&table).unwrap();
        assert_eq!(model.kind(), written["method"]);
        assert!(["number", "name", "day"].iter().all(|name| model.schema().column(name).is_err()));
        assert!(
            model.to_bytes().unwrap() == spec.fit(&read).unwrap().to_bytes().unwrap(),
            "{written}"
        );
    }
}
