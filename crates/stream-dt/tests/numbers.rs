use rand::RngExt;
use stream_dt::{
    Column, Learner, Live, Model, NumberStream, NumberStreamModel, Table, Term, Update,
};

use crate::{bytes, rows};

/// A slope and a step. Halfway, the slope turns and the noise grows fivefold.
fn drifting(count: usize) -> Table {
    let mut random = core_data::internal::numeric::random::seeded(3);
    let mut draw = || (0..count).map(|_| random.random::<f64>()).collect::<Vec<_>>();
    let (load, door, noise) = (draw(), draw(), draw());
    let heat = (0..count).map(|row| {
        let (slope, spread) = if row < count / 2 { (30.0, 1.0) } else { (-30.0, 5.0) };
        100.0 + slope * load[row] + 10.0 * f64::from(door[row] > 0.7) + spread * noise[row]
    });
    let heat = Column::numbers("heat", heat.collect::<Vec<_>>());
    Table::new([Column::numbers("load", load), Column::numbers("door", door), heat]).unwrap()
}

/// The RMSE and the coverage of the last quarter of the rows.
fn late_quality(learner: NumberStream, table: &Table) -> [f64; 2] {
    let answers = learner.start(&table.schema()).unwrap().step_answers(table).0;
    let (predictions, bounds) = (answers.numbers.unwrap(), answers.bounds.unwrap());
    let actual = table.column("heat").unwrap().as_numbers().unwrap();
    let late = 3 * actual.len() / 4..actual.len();
    let mean = |of: &dyn Fn(usize) -> f64| late.clone().map(of).sum::<f64>() / late.len() as f64;
    [
        mean(&|row| (predictions[row] - actual[row]).powi(2)).sqrt(),
        mean(&|row| (bounds.lower[row]..=bounds.upper[row]).contains(&actual[row]).into()),
    ]
}

#[test]
fn it_follows_a_drift_and_keeps_its_coverage() {
    for (delay, asked) in [(0, 0.9), (0, 0.6), (100, 0.9)] {
        let learner = stream_dt::Stream::new("heat").delay(delay).for_a_number().coverage(asked);
        let [rmse, coverage] = late_quality(learner, &drifting(12_000));
        // The noise alone has 1.44, and a line with no rule 3.1.
        assert!(rmse < 2.2 && (coverage - asked).abs() < 0.02, "{delay}: {rmse}, {coverage}");
    }
}

#[test]
fn one_wild_value_does_no_lasting_harm() {
    let table = drifting(8000);
    let mut heat = table.column("heat").unwrap().as_numbers().unwrap().to_vec();
    heat[5900] = 1e12;
    let [rmse, _] = late_quality(
        NumberStream::new("heat"),
        &table.with(Column::numbers("heat", heat)).unwrap(),
    );
    assert!(rmse < 1.15 * late_quality(NumberStream::new("heat"), &table)[0]);
}

#[test]
fn an_explanation_adds_up_and_the_driver_comes_first() {
    let table = drifting(6000);
    let model = NumberStream::new("heat").fit(&rows(&table, 0..3000)).unwrap();
    assert!(
        matches!(&model.terms()[0].term, Term::Linear { column, .. } if column == "load"),
        "{model}"
    );
    for row in 0..100 {
        let why = model.explain(&table, row).unwrap();
        let sum: f64 = why.contributions.iter().map(|part| part.scores[0]).sum();
        assert!((sum - why.answer.unwrap().prediction).abs() < 1e-9);
    }
}

#[test]
fn saving_along_the_way_changes_nothing() {
    let table = drifting(1500);
    let start =
        stream_dt::Stream::new("heat").delay(40).for_a_number().start(&table.schema()).unwrap();
    let (mut whole, mut resumed) = (start.clone(), start);
    whole.update(&table).unwrap();
    for part in [0..1, 1..333, 333..1500] {
        resumed.update(&rows(&table, part)).unwrap();
        resumed = rmp_serde::from_slice::<NumberStreamModel>(&bytes(&resumed)).unwrap();
    }
    assert_eq!(bytes(&resumed), bytes(&whole));
}
