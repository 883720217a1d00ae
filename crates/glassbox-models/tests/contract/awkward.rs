//! Awkward tables end in a right answer or a typed error, never a panic or NaN.

use core_data::{Cell, Column, Learner, Model, Table};

use crate::Reading;
use crate::checks::bytes;
use crate::tables::{NUMBERS, Task, changed, skill, table, testing, training};

/// The model's answers, having checked that they, and all that it prints, are free of NaN.
#[track_caller]
fn sound_answers<M: Model>(
    case: &str,
    model: &M,
    rows: &Table,
) -> Result<Vec<M::Answer>, M::Error> {
    let loaded: M =
        rmp_serde::from_slice(&bytes(model)).unwrap_or_else(|error| panic!("{case}: {error}"));
    let answers = loaded.predict(rows)?;
    let explanation = model.explain(rows, 0)?;
    for printed in [format!("{answers:?}"), model.to_string(), explanation.to_string()] {
        assert!(!printed.contains("NaN"), "{case}: {printed}");
    }
    Ok(answers)
}

fn with_more(table: &Table, columns: impl IntoIterator<Item = Column>) -> Table {
    Table::new(table.columns().iter().cloned().chain(columns)).unwrap()
}

/// Tables with too little in them, by name. The first three have one target.
fn degenerate_tables(task: Task) -> [(&'static str, Table); 7] {
    let all = training(task);
    let same_target = match task {
        Task::Classes => Column::categories("target", vec!["only"; all.row_count()]),
        Task::Numbers | Task::Clusters => Column::numbers("target", vec![2.5; all.row_count()]),
    };
    let noise = |at: u64| {
        let values = table(task, 25, 10 + at).columns()[0].as_numbers().unwrap().to_vec();
        Column::numbers(&format!("n{at}"), values)
    };
    [
        ("one row", all.take_rows(&[0]).unwrap()),
        ("identical rows", all.take_rows(&[0; 1000]).unwrap()),
        ("one class", all.with(same_target).unwrap()),
        ("two rows", all.take_rows(&[0, 1]).unwrap()),
        ("two distinct rows", all.take_rows(&[0, 1].repeat(100)).unwrap()),
        ("constant inputs", changed(&all, &NUMBERS, |_, _| 7.0)),
        ("more columns than rows", with_more(&table(task, 25, 5), (0..30).map(noise))),
    ]
}

/// Exactly the cases named are refused, and the others get sound answers.
pub(crate) fn cases_end_as_they_should(learner: &impl Learner, task: Task, to_refuse: &[&str]) {
    assert!(learner.fit(&training(task).take_rows(&[]).unwrap()).is_err());
    let only_a_target = learner.fit(&training(task).select(["target"]).unwrap());
    assert_eq!(only_a_target.is_err(), learner.target().is_some());
    let mut refused = Vec::new();
    for (case, rows) in degenerate_tables(task) {
        match learner.fit(&rows) {
            Ok(model) => drop(sound_answers(case, &model, &rows).unwrap()),
            Err(error) => refused.push((case, error.to_string())),
        }
    }
    let (model, rows) = (learner.fit(&training(task)).unwrap(), table(task, 3, 6));
    let unseen = rows.with(Column::categories("colour", ["mauve", "", "=SUM(A1)"])).unwrap();
    sound_answers("unseen categories", &model, &unseen).unwrap();
    assert!(
        model.predict(&rows.with(Column::categories("a", ["1", "two", "3"])).unwrap()).is_err()
    );
    let huge = [1e30, -1e300, f64::MAX];
    for (case, names, values) in [
        ("gaps in a query", &NUMBERS[..], &[f64::NAN][..]),
        ("tiny numbers", &NUMBERS, &[5e-324]),
        ("one huge number", &["a"], &huge),
        ("huge numbers", &NUMBERS, &huge),
    ] {
        let fault =
            |&value| sound_answers(case, &model, &changed(&rows, names, |_, _| value)).err();
        let faults: Vec<_> = values.iter().filter_map(fault).collect();
        refused.extend(faults.first().map(|error| (case, error.to_string())));
    }
    assert!(refused.iter().map(|(case, _)| case).eq(to_refuse), "it refused {refused:?}");
}

/// Which of these tables a learner may refuse is checked above.
pub(crate) fn one_target_is_the_answer(
    learner: &impl Learner<Model: Model<Answer: Reading>>,
    task: Task,
) {
    let tables = degenerate_tables(task);
    let fitted =
        tables[..3].iter().filter_map(|(case, rows)| Some((case, rows, learner.fit(rows).ok()?)));
    let mut checked = 0;
    for (case, rows, model) in fitted {
        for answer in model.predict(rows).unwrap() {
            match (answer.prediction(), rows.column("target").unwrap().cell(0)) {
                (Cell::Number(found), Cell::Number(only)) => {
                    assert!((found - only).abs() < 1e-6, "{case}: {found}")
                }
                (found, only) => assert_eq!(found, only, "{case}"),
            }
            checked += 1;
        }
    }
    assert!(checked > 0);
}

type Change<'a> = &'a dyn Fn(&Table) -> Table;

/// Fits and answers with both tables changed alike, and asserts that little skill is lost.
#[track_caller]
fn assert_harmless(
    learner: &impl Learner<Model: Model<Answer: Reading>>,
    task: Task,
    allowed_loss: f64,
    changes: &[(&str, Change<'_>)],
) {
    let skill_after = |case: &str, change: Change<'_>| {
        let model =
            learner.fit(&change(&training(task))).unwrap_or_else(|error| panic!("{case}: {error}"));
        let rows = change(&testing(task));
        let hidden = rows.without(["target"]).unwrap();
        skill(&sound_answers(case, &model, &hidden).unwrap(), &rows)
    };
    let plain = skill_after("plain", &Table::clone);
    for (case, change) in changes {
        let skill = skill_after(case, change);
        assert!(skill > plain - allowed_loss, "{case}: the skill fell from {plain} to {skill}");
    }
}

pub(crate) fn useless_columns_and_gaps_do_little_harm(
    learner: &impl Learner<Model: Model<Answer: Reading>>,
    task: Task,
) {
    let filled = |table: &Table, value: f64| {
        with_more(table, [Column::numbers("more", vec![value; table.row_count()])])
    };
    let copy = |table: &Table| {
        Column::numbers("copy", table.column("a").unwrap().as_numbers().unwrap().to_vec())
    };
    assert_harmless(
        learner,
        task,
        0.2,
        &[
            ("a constant column", &|table| filled(table, 3.0)),
            ("an empty column", &|table| filled(table, f64::NAN)),
            ("a duplicated column", &|table| with_more(table, [copy(table)])),
            ("gaps", &|table| {
                changed(table, &["b"], |row, b| if row % 5 == 0 { f64::NAN } else { b })
            }),
        ],
    );
}

pub(crate) fn offsets_and_scales_do_no_harm(
    learner: &impl Learner<Model: Model<Answer: Reading>>,
    task: Task,
) {
    let all = ["x", "y", "a", "b", "target"];
    assert_harmless(
        learner,
        task,
        0.1,
        &[
            ("an offset of 1e9", &|table| changed(table, &all, |_, value| value + 1e9)),
            ("a scale of 1e-9", &|table| changed(table, &all, |_, value| value * 1e-9)),
            ("a scale of 1e150", &|table| changed(table, &all, |_, value| value * 1e150)),
        ],
    );
}
