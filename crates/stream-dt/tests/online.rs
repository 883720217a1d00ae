use stream_dt::{Column, Evaluation, Field, Model, Online, Schema, Sdt, Stream, Table, Update};

use crate::{awkward, bytes, label, rows};

fn undeclared(table: &Table) -> Schema {
    let blank = |column: &Column| match column.as_numbers() {
        Some(_) => Field::number(column.name()),
        None => Field::category(column.name(), [""; 0]),
    };
    Schema::new(table.columns().iter().map(blank)).unwrap()
}

fn assert_every_route_agrees<M: Online>(start: M, table: &Table) {
    let (mut batch, mut answers) = (start.clone(), Vec::new());
    batch.steps(table, &mut answers).unwrap();

    let (mut stepped, mut row) = (start.clone(), start.schema().row());
    for (index, answer) in answers.iter().enumerate() {
        row.fill(table, index).unwrap();
        assert_eq!(stepped.step(&row, label(table, index)).unwrap(), *answer);
    }
    assert_eq!(bytes(&stepped), bytes(&batch));

    let mut resumed = start;
    for part in [0..1, 1..333, 333..801, 801..1500] {
        resumed.update(&rows(table, part)).unwrap();
        resumed = rmp_serde::from_slice(&bytes(&resumed)).unwrap();
    }
    assert_eq!(bytes(&resumed), bytes(&batch));
}

#[test]
fn rows_batches_and_saved_halves_agree_bit_for_bit() {
    let table = awkward(7);
    let schema = undeclared(&table);
    assert_every_route_agrees(Stream::new("class").start(&schema).unwrap(), &table);
    assert_every_route_agrees(Stream::new("class").delay(20).start(&schema).unwrap(), &table);
    assert_every_route_agrees(Sdt::new("class").start(&schema).unwrap(), &table);
}

#[test]
fn a_step_answers_as_a_prediction_would() {
    let table = awkward(7);
    let mut model = Stream::new("class").start(&undeclared(&table)).unwrap();
    let mut row = model.schema().row();
    for index in 0..table.row_count() {
        row.fill(&table, index).unwrap();
        let predicted = model.predict_one(&row).unwrap();
        assert_eq!(model.step(&row, label(&table, index)).unwrap(), predicted);
    }
}

#[test]
fn a_refused_class_undoes_an_update_but_not_earlier_steps() {
    let table =
        Table::new([Column::categories("class", (0..300).map(|n| format!("c{n}")))]).unwrap();
    let mut model = Stream::new("class").start(&table.schema()).unwrap();
    let before = bytes(&model);
    assert!(model.update(&table).unwrap_err().to_string().contains("row 256"));
    assert_eq!(bytes(&model), before);
    assert!(model.steps(&table, &mut Vec::new()).is_err());
    assert_eq!(model.rows_learned(), 256);
}

#[test]
fn the_baselines_see_labels_as_late_as_the_model() {
    let table = Table::new([Column::categories("class", ["a", "a", "b", "b", "b", "a"])]).unwrap();
    for (delay, rows, no_change, majority) in [(0, 6.0, 3.0, 1.0), (1, 4.0, 1.0, 1.0)] {
        let mut evaluation = Evaluation::new().delay(delay);
        let mut model = Stream::new("class").start(&table.schema()).unwrap();
        model.evaluate(&table, &mut evaluation).unwrap();
        assert_eq!(evaluation.no_change_accuracy(), no_change / rows);
        assert_eq!(evaluation.majority_accuracy(), majority / rows);
    }
}
