//! Tables that real work is full of: copies, groups, sorted rows, a wild cell, a rare class, and a
//! gap that tells the class.

use core_data::internal::numeric::random;
use core_data::metrics::Metric;
use core_data::validation::Scheme;
use core_data::{Cell, Column, CrossValidation, Learner, Model, Table};
use rand::RngExt;

use crate::Reading;
use crate::tables::{NUMBERS, Task, changed, skill, table, testing, training};

/// Exactly the tables named still defeat the learner.
pub(crate) fn tables_end_as_they_should(
    learner: &impl Learner<Model: Model<Answer: Reading>>,
    task: Task,
    known_faults: &[&str],
) {
    let skill_of = |train: &Table, test: &Table| {
        skill(&learner.fit(train).unwrap().predict(test).unwrap(), test)
    };
    let (plain, test) = (skill_of(&training(task), &testing(task)), testing(task));
    let mut outcomes = vec![
        ("sorted rows", skill_of(&sorted_by_target(task), &test), plain - 0.15),
        (
            "a wild cell",
            skill_of(
                &changed(&training(task), &["a"], |row, a| if row == 7 { 999_999.0 } else { a }),
                &test,
            ),
            plain - 0.1,
        ),
        (
            "copied rows",
            skill_of(
                &training(task).take_rows(&Vec::from_iter((0..1800).map(|row| row % 600))).unwrap(),
                &test,
            ),
            plain - 0.1,
        ),
        ("a telling gap", skill_of(&telling_gaps(task, 1), &telling_gaps(task, 2)), 0.8),
    ];
    if task == Task::Classes {
        let (test, model) = (rare_class(2), learner.fit(&rare_class(1)).unwrap());
        let answers = model.predict(&test).unwrap();
        let rare = (0..test.row_count())
            .filter(|&row| test.column("target").unwrap().cell(row) == "rare".into());
        let found: Vec<bool> =
            rare.map(|row| answers[row].prediction() == Cell::Label("rare")).collect();
        outcomes.push((
            "a rare class",
            found.iter().filter(|&&found| found).count() as f64 / found.len() as f64,
            0.5,
        ));
    }
    outcomes.retain(|&(_, found, least)| found < least);
    assert!(outcomes.iter().map(|(case, ..)| case).eq(known_faults), "it fails {outcomes:.2?}");
}

fn sorted_by_target(task: Task) -> Table {
    let (all, mut rows) = (training(task), Vec::from_iter(0..600));
    let target = all.column("target").unwrap();
    rows.sort_by(|&a, &b| target.encoded(a).total_cmp(&target.encoded(b)));
    all.take_rows(&rows).unwrap()
}

/// Only whether `b` is known says anything of the target.
fn telling_gaps(task: Task, seed: u64) -> Table {
    let mut random = random::seeded(seed);
    let is_high: Vec<bool> = (0..600).map(|_| random.random_bool(0.4)).collect();
    let rows =
        changed(
            &table(task, 600, seed + 20),
            &["b"],
            |row, b| if is_high[row] { f64::NAN } else { b },
        );
    rows.with(target_of(task, &is_high)).unwrap()
}

/// Three rows in a hundred lie apart, in a class of their own.
fn rare_class(seed: u64) -> Table {
    let rows = changed(&table(Task::Classes, 1000, seed), &["b"], |row, b| {
        b + 4.0 * f64::from(row % 33 == 5)
    });
    let target = rows.column("target").unwrap();
    let label =
        |row| if row % 33 == 5 { "rare".into() } else { target.field().show(target.encoded(row)) };
    rows.with(Column::categories("target", (0..1000).map(label))).unwrap()
}

fn target_of(task: Task, is_high: &[bool]) -> Column {
    match task {
        Task::Classes => Column::categories(
            "target",
            is_high.iter().map(|&high| if high { "high" } else { "low" }),
        ),
        _ => Column::numbers("target", is_high.iter().map(|&high| f64::from(high) * 2.5)),
    }
}

/// A target that is a coin flip for each subject must not seem predictable, whether a subject's rows
/// are copies, or visits that differ a little.
pub(crate) fn validation_is_not_fooled(learner: &impl Learner, task: Task) {
    if learner.target().is_none() {
        return;
    }
    let mut random = random::seeded(3);
    let flips: Vec<bool> = (0..200).map(|_| random.random_bool(0.5)).collect();
    let subjects = table(task, 200, 9).with(target_of(task, &flips)).unwrap();
    let owners: Vec<usize> = (0..800).map(|row| row % 200).collect();
    let copies = subjects.take_rows(&owners).unwrap();
    let visits = changed(&copies, &NUMBERS, |row, value| value + 1e-6 * row as f64);
    let visits = visits
        .with(Column::numbers("patient_id", owners.iter().map(|&owner| owner as f64)))
        .unwrap();
    for (rows, scheme) in [(copies, Scheme::Random), (visits, Scheme::Grouped)] {
        let validation = CrossValidation::new().folds(3).run(learner, &rows).unwrap();
        for quality in [&validation.get(scheme).unwrap().quality, &validation.worst().quality] {
            let (metric, most) =
                if task == Task::Classes { (Metric::Accuracy, 0.62) } else { (Metric::R2, 0.1) };
            assert!(quality.get(metric) < most, "{scheme:?}: {}", quality.get(metric));
        }
    }
}

pub(crate) fn rows_unlike_training_are_marked(learner: &impl Learner, task: Task) {
    let (model, rows) = (learner.fit(&training(task)).unwrap(), testing(task));
    assert!(model.answers(&rows).unwrap().cautions.extrapolated < rows.row_count() / 50);
    let odd = changed(&rows.slice(0..3).unwrap(), &["a"], |row, a| [a, 1000.0, f64::NAN][row]);
    let answers = model.answers(&odd).unwrap();
    assert_eq!(answers.extrapolated.unwrap(), [false, true, true]);
    assert_eq!(answers.cautions.columns, [("a".into(), 2)]);
    let explanation = model.explain(&odd, 1).unwrap().to_string();
    assert!(explanation.contains("extrapolated: a is 1000"), "{explanation}");
}
