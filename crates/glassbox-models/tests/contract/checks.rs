//! What must not change a model's answers.

use std::ops::ControlFlow;
use std::process::Command;
use std::sync::Mutex;

use core_data::{Answers, Cell, Column, DataError, Learner, Membership, Model, Stored, Table};
use glassbox_models::AnyModel;
use serde::Serialize;
use serde_json::json;

use crate::Reading;
use crate::tables::{Task, skill, table, testing, training};

pub(crate) fn bytes(model: &impl Model) -> Vec<u8> {
    rmp_serde::to_vec_named(model).unwrap()
}

pub(crate) fn learns_the_pattern(
    learner: &impl Learner<Model: Model<Answer: Reading>>,
    task: Task,
) {
    let answers = learner.fit(&training(task)).unwrap().predict(&testing(task)).unwrap();
    let skill = skill(&answers, &testing(task));
    assert!(skill > 0.5, "the skill is {skill}");
}

/// A checksum of a model and its answers, on enough rows to be split between threads.
fn fingerprint(learner: &impl Learner, task: Task) -> u32 {
    let model = learner.fit(&table(task, 4500, 3)).unwrap();
    let answers = rmp_serde::to_vec(&model.predict(&table(task, 1000, 4)).unwrap()).unwrap();
    crc32fast::hash(&[bytes(&model), answers].concat())
}

pub(crate) fn threads_change_nothing(learner: &(impl Learner + Sync), task: Task) {
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| fingerprint(learner, task))
    };
    assert_eq!(on(1), on(4));
}

/// The width is fixed for a process, so the test runs itself again at each narrower one.
pub(crate) fn vector_width_changes_nothing(learner: &impl Learner, task: Task) {
    let line = format!("fingerprint {:08x}", fingerprint(learner, task));
    if std::env::var_os("CONTRACT_CHILD").is_some() {
        return println!("{line}");
    }
    let name = std::thread::current().name().unwrap().to_owned();
    for width in ["avx2", "baseline"] {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child
            .args([&name, "--exact", "--nocapture"])
            .env("GLASSBOX_VECTORS", width)
            .env("CONTRACT_CHILD", "1");
        let printed = String::from_utf8(child.output().unwrap().stdout).unwrap();
        assert!(printed.contains(&line), "{width} does not give {line}: {printed}");
    }
}

/// Asserts that answers by column hold one row's answer.
fn assert_holds(all: &Answers, row: usize, answer: &impl Serialize) {
    let answer = json!(answer);
    let part = |name: &str| answer.get(name).unwrap_or(&answer);
    let mut pairs = Vec::new();
    pairs.extend(all.classes.as_ref().map(|classes| (json!(classes.get(row)), &answer)));
    pairs.extend(all.numbers.as_ref().map(|numbers| (json!(numbers[row]), part("prediction"))));
    pairs.extend(all.bounds.as_ref().map(|bounds| (json!(bounds.lower[row]), part("lower"))));
    pairs.extend(all.bounds.as_ref().map(|bounds| (json!(bounds.upper[row]), part("upper"))));
    pairs.extend(all.log_densities.as_ref().map(|logs| (json!(logs[row]), part("log_density"))));
    pairs
        .extend(all.memberships.as_ref().map(|all| (json!(all.row(row).to_vec()), part("shares"))));
    assert!(!pairs.is_empty() && pairs.iter().all(|(found, own)| found == *own), "{pairs:?}");
}

pub(crate) fn batch_equals_single_rows(learner: &impl Learner, task: Task) {
    let model = learner.fit(&training(task)).unwrap();
    let gaps = crate::tables::changed(&testing(task), &["a"], |row, a| {
        if row % 7 == 0 && task != Task::Clusters { f64::NAN } else { a }
    });
    let colours = (0..gaps.row_count()).map(|row| ["red", "mauve", "", "blue", "teal"][row % 5]);
    let rows = gaps.with(Column::categories("colour", colours)).unwrap();
    let rows = if task == Task::Clusters { rows } else { rows.without(["target"]).unwrap() };
    let answers = model.predict(&rows).unwrap();
    assert_eq!(answers.len(), rows.row_count());
    let by_column = model.answers(&rows).unwrap();
    assert_eq!(by_column.row_count(), rows.row_count());
    answers.iter().enumerate().for_each(|(row, answer)| assert_holds(&by_column, row, answer));
    let mut row = model.schema().row();
    for (index, answer) in answers.iter().enumerate() {
        for (at, field) in model.schema().fields().iter().enumerate() {
            row.set(at, rows.column(field.name()).map_or(Cell::Missing, |c| c.cell(index)))
                .unwrap();
        }
        assert_eq!(&model.predict_one(&row).unwrap(), answer, "row {index}");
        assert_eq!(
            model.explain_one(&row).unwrap().to_string(),
            model.explain(&rows, index).unwrap().to_string()
        );
    }
    assert!(model.predict(&rows.take_rows(&[]).unwrap()).unwrap().is_empty());
    assert!(model.explain(&rows, rows.row_count()).is_err());
    assert!(model.predict_one(&rows.select(["b"]).unwrap().schema().row()).is_err());
}

pub(crate) fn columns_and_categories_match_by_name(learner: &impl Learner, task: Task) {
    let (model, rows) = (learner.fit(&training(task)).unwrap(), testing(task));
    let colour = rows.column("colour").unwrap();
    let recoded = colour.as_codes().unwrap().iter().map(|code| 2 - code);
    let shouted = colour.labels().iter().rev().map(|label| label.to_uppercase());
    let others = rows.columns().iter().rev().filter(|column| column.name() != "colour").cloned();
    let extra = Column::numbers("extra", (0..rows.row_count()).map(|row| row as f64));
    let shuffled = Table::new(
        [extra, Column::coded("Colour", shouted, recoded).unwrap()].into_iter().chain(others),
    );
    assert_eq!(model.predict(&shuffled.unwrap()).unwrap(), model.predict(&rows).unwrap());
}

pub(crate) fn survives_saving<L: Learner>(learner: &L, task: Task) {
    let (model, rows) = (learner.fit(&training(task)).unwrap(), testing(task));
    let folder = tempfile::tempdir().unwrap();
    model.save(folder.path().join("model")).unwrap();
    let loaded = L::Model::load(folder.path().join("model")).unwrap();
    assert_eq!(loaded.predict(&rows).unwrap(), model.predict(&rows).unwrap());
    assert_eq!(loaded.to_string(), model.to_string());
    assert!(bytes(&loaded) == bytes(&model));
    let any = AnyModel::from_bytes(&model.to_bytes().unwrap());
    // A network is saved here inside the wrapper that gives it a target.
    if model.answers(&rows).unwrap().log_densities.is_none() {
        assert_eq!(any.unwrap().answers(&rows).unwrap(), model.answers(&rows).unwrap());
    }
}

pub(crate) fn progress_ends_at_one_and_can_cancel(learner: &impl Learner, task: Task) {
    let (rows, shares) = (training(task), Mutex::new(Vec::new()));
    let model = learner.fit_with_progress(&rows, &|share| shares.lock().unwrap().push(share));
    assert!(bytes(&model.unwrap()) == bytes(&learner.fit(&rows).unwrap()));
    let shares = shares.into_inner().unwrap();
    assert!(
        shares.contains(&1.0) && shares.iter().all(|share| (0.0..=1.0).contains(share)),
        "{shares:?}"
    );
    let cancelled = learner.fit_with_progress(&rows, &|_| ControlFlow::Break(()));
    assert_eq!(cancelled.unwrap_err().to_string(), DataError::Cancelled.to_string());
}

pub(crate) fn finds_two_far_clusters(
    learner: &impl Learner<Model: Model<Answer = Membership>>,
    task: Task,
) {
    let rows =
        crate::tables::changed(&training(task), &["b"], |row, b| b + 30.0 * (row % 2) as f64);
    let model = learner.fit(&rows).unwrap();
    let answers = model.predict(&rows).unwrap();
    assert!(answers.windows(2).all(|pair| pair[0].cluster() != pair[1].cluster()));
    let explanation = model.explain(&rows, 0).unwrap().to_string();
    assert!(explanation.lines().nth(1).unwrap().starts_with("  b is"), "{explanation}");
}
