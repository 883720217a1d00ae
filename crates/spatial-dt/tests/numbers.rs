//! A number as the target.

use core_data::internal::numeric::{random, standard_normal};
use rand::RngExt;
use spatial_dt::metrics::Metric;
use spatial_dt::{
    Column, CrossValidation, Interval, Learner, Mode, Model, NumberSpatialModel, Shapes, Spatial,
    Table, blocked_folds,
};

use crate::plane;

/// Places in the unit square, two more numbers, and a `value` that is `truth` plus noise.
fn survey(rows: usize, seed: u64, noise: f64, truth: impl Fn([f64; 4]) -> f64) -> Table {
    let mut random = random::seeded(seed);
    let cells: Vec<[f64; 4]> = (0..rows).map(|_| [(); 4].map(|()| random.random())).collect();
    let values: Vec<f64> =
        cells.iter().map(|&row| truth(row) + noise * standard_normal(&mut random)).collect();
    let inputs = ["x", "y", "a", "b"].into_iter().enumerate();
    let inputs = inputs.map(|(at, name)| Column::numbers(name, cells.iter().map(|row| row[at])));
    Table::new(inputs.chain([Column::numbers("value", values)])).unwrap()
}

fn hills([x, y, ..]: [f64; 4]) -> f64 {
    (9.0 * x).sin() * (7.0 * y).cos()
}

fn learner() -> Spatial<f64> {
    Spatial::regressor("value", plane())
}

fn changed(table: &Table, name: &str, change: impl Fn(usize, f64) -> f64) -> Table {
    let values = table.column(name).unwrap().as_numbers().unwrap().iter().enumerate();
    table.with(Column::numbers(name, values.map(|(row, &value)| change(row, value)))).unwrap()
}

fn mean(model: &NumberSpatialModel, table: &Table, of: impl Fn(Interval, f64) -> f64) -> f64 {
    let actual = table.column("value").unwrap().as_numbers().unwrap();
    let rows = model.predict(table).unwrap().into_iter().zip(actual);
    rows.map(|(answer, &actual)| of(answer, actual)).sum::<f64>() / actual.len() as f64
}

fn rmse(model: &NumberSpatialModel, table: &Table) -> f64 {
    mean(model, table, |answer, actual| (answer.prediction - actual).powi(2)).sqrt()
}

fn coverage(model: &NumberSpatialModel, table: &Table) -> f64 {
    mean(model, table, |answer, actual| f64::from(answer.contains(actual)))
}

#[test]
fn intervals_cover_what_is_asked_and_widen_away_from_the_data() {
    let [train, test] = [0, 1].map(|seed| survey(1500, seed, 0.2, hills));
    let mut model = learner().fit(&train).unwrap();
    assert!(rmse(&model, &test) < 0.23);
    assert!((model.variogram().unwrap().noise.sqrt() - 0.2).abs() < 0.04);
    let width = |shift: f64| {
        mean(&model, &changed(&test, "x", |_, _| 1.0 + shift), |answer, _| answer.width())
    };
    assert!([-0.5, 0.1, 0.5].map(width).is_sorted_by(|near, far| 1.1 * near < *far));
    for asked in [0.9, 0.5, 0.98] {
        model.set_coverage(asked).unwrap();
        assert!((coverage(&model, &test) - asked).abs() < 0.04, "{asked}");
    }
    assert!(model.set_coverage(0.9999).is_err());
}

#[test]
fn a_step_and_a_local_slope_become_rules_and_explanations_add_up() {
    let truth = |row @ [x, _, a, b]: [f64; 4]| hills(row) + if a > 0.6 { 3.0 + 4.0 * b } else { x };
    let [train, test] = [0, 1].map(|seed| survey(2000, seed, 0.2, truth));
    let model = learner().fit(&train).unwrap();
    assert!(rmse(&model, &test) < 0.3, "{model}");
    assert!(model.tree().nodes[0].label().starts_with("a <= 0."), "{model}");
    let bounded = learner().bounds(Some(0.0), Some(5.0)).fit(&train).unwrap();
    for model in [model, bounded, learner().mode(Mode::Rules).fit(&train).unwrap()] {
        for (row, answer) in model.predict(&test).unwrap().into_iter().enumerate().take(50) {
            let why = model.explain(&test, row).unwrap();
            let terms: f64 = why.terms.iter().map(|term| term.adds).sum();
            let nearby = why.nearby.as_ref().map(|nearby| nearby.adds);
            let sum = why.value + terms + why.blending + nearby.unwrap_or(0.0) + why.bounding;
            assert!(why.answer == answer && (sum - answer.prediction).abs() < 1e-9, "{why}");
            assert!(
                why.conditions.iter().filter(|one| one.starts_with("a <=")).count() <= 1,
                "{why}"
            );
            assert_eq!(nearby.is_none(), model.mode() == Mode::Rules);
        }
    }
}

#[test]
fn a_layer_is_read_and_a_barrier_hides_the_far_side() {
    let river = || Shapes::new().line([[0.0, 0.2], [0.5, 0.7], [1.0, 0.2]]);
    let beyond = |[x, y, ..]: [f64; 4]| y - 0.7 + (x - 0.5).abs();
    let banks = |row| hills(row) + 2.0 * (-30.0 * beyond(row).abs()).exp();
    let cliff = |row| hills(row) * beyond(row).signum();
    let error = |learner: Spatial<f64>, truth: &dyn Fn([f64; 4]) -> f64| {
        rmse(&learner.fit(&survey(700, 0, 0.05, truth)).unwrap(), &survey(700, 1, 0.0, truth))
    };
    assert!(error(learner().layer("river", river()), &banks) < 0.8 * error(learner(), &banks));
    assert!(error(learner().barriers(river()), &cliff) < 0.7 * error(learner(), &cliff));
}

#[test]
fn all_the_rows_at_a_station_count_in_any_order() {
    let station = |value: f64| (value * 6.0).floor();
    let level = |[x, y, ..]: [f64; 4]| (37.0 * station(x) + 91.0 * station(y) * station(x)).sin();
    let [train, test] = [0, 1].map(|seed| {
        let rows = survey(3000, seed, 1.0, level).without(["a", "b"]).unwrap();
        changed(&changed(&rows, "x", |_, x| station(x)), "y", |_, y| station(y))
    });
    let (values, mut order) = (train.column("value").unwrap(), Vec::from_iter(0..3000));
    order.sort_by(|&a, &b| values.encoded(a).total_cmp(&values.encoded(b)));
    let [model, sorted] =
        [train.clone(), train.take_rows(&order).unwrap()].map(|rows| learner().fit(&rows).unwrap());
    assert!(rmse(&model, &test) < 1.03 && (coverage(&model, &test) - 0.9).abs() < 0.03);
    assert!((rmse(&model, &test) - rmse(&sorted, &test)).abs() < 1e-4);
}

#[test]
fn copies_a_wild_target_and_gaps_do_not_fool_the_intervals() {
    let [train, test] = [0, 1].map(|seed| survey(800, seed, 0.3, |row| hills(row) + 5.0 * row[2]));
    let copied = train.take_rows(&Vec::from_iter((0..2400).map(|row| row % 800))).unwrap();
    let wild = changed(&train, "value", |row, value| if row == 7 { 999_999.0 } else { value });
    for model in [copied, wild].map(|rows| learner().fit(&rows).unwrap()) {
        assert!(rmse(&model, &test) < 0.36 && coverage(&model, &test) > 0.86);
        for blank in ["a", "x"] {
            assert!(coverage(&model, &changed(&test, blank, |_, _| f64::NAN)) > 0.85, "{blank}");
        }
    }
}

#[test]
fn later_rows_set_the_width_where_the_target_drifts() {
    let [train, test] = [0, 1].map(|seed| survey(1000, seed, 0.2, hills));
    let train = changed(&train, "value", |row, value| value + row as f64 / 500.0);
    let days = Column::numbers("day", (0..1000).map(f64::from));
    let model = learner().fit(&train.with(days).unwrap().with_time(Some("day")).unwrap()).unwrap();
    assert!(coverage(&model, &changed(&test, "value", |_, value| value + 2.1)) > 0.8);
}

#[test]
fn a_target_that_is_never_negative_gets_no_negative_bound() {
    let rain = |seed| changed(&survey(600, seed, 0.3, hills), "value", |_, value| value.max(0.0));
    let (model, test) = (learner().fit(&rain(0)).unwrap(), rain(1));
    assert!(model.predict(&test).unwrap().iter().all(|answer| answer.lower >= 0.0));
    assert!(coverage(&model, &test) > 0.87);
}

#[test]
fn a_smooth_surface_is_covered_in_blocks_that_were_left_out() {
    let rows = survey(1500, 0, 0.001, hills).without(["a", "b"]).unwrap();
    let folds = blocked_folds(&rows, &plane(), 5).unwrap();
    let quality = CrossValidation::new().on_folds(&learner(), &rows, &folds).unwrap().quality;
    assert!(quality.get(Metric::Coverage) > 0.85 && quality.get(Metric::Rmse) < 0.03);
}
