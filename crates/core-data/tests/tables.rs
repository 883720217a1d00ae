//! Tables, schemas and rows.

use core_data::ndarray::{array, s};
use core_data::{Cell, Column, Field, LeftOut, Note, Schema, Table, Training, UNSEEN};

use crate::read;

#[test]
fn an_array_of_any_stride_gives_its_columns() {
    let array = array![[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]];
    let table = Table::from_array(["a", "b"], array.slice(s![..;2, ..]).t()).unwrap();
    assert_eq!(table, read("a,b\n1,5\n2,6\n"));
    assert!(Table::from_array(["a"], array.view()).is_err());
}

#[test]
fn a_table_refuses_what_no_model_could_use() {
    let problem = |columns: [Column; 2]| Table::new(columns).unwrap_err().to_string();
    let a = || Column::numbers("a", [1.0, 2.0]);
    assert!(problem([a(), a()]).contains("repeated"));
    assert!(problem([a(), Column::numbers("b", [1.0])]).contains("1 row, not 2"));
    assert!(
        problem([a(), Column::numbers("b", [1.0, f64::INFINITY])]).starts_with("row 1, column `b`")
    );
}

#[test]
fn aligning_matches_names_and_labels_and_codes_new_labels_last() {
    let schema = Schema::new([
        Field::category("town", ["Nice", "Lyon"]),
        Field::category("grade", ["2", "1"]),
    ])
    .unwrap();
    let aligned = schema.align(&read("GRADE,town\n1,LYON\n3,Pau\n2.0,\n")).unwrap();
    assert_eq!(aligned.columns()[0].as_codes().unwrap(), [1, 2, u32::MAX]);
    assert_eq!(aligned.columns()[1].as_codes().unwrap(), [1, 2, 0]);
}

#[test]
fn a_row_outlives_its_schemas_growth_but_fits_no_other() {
    let mut schema = Schema::new([Field::category("town", ["Nice"])]).unwrap();
    let (mut row, mut rival) = (schema.row(), schema.clone());
    row.set(0, " Pau ").unwrap();
    assert_eq!((row.cell(0), schema.cells(&row).unwrap()[0]), (Cell::Label("Pau"), UNSEEN.into()));
    schema.intern(0, "Pau");
    assert_eq!(schema.cells(&row).unwrap()[0], 1.0);
    rival.intern(0, "Lyon");
    assert!(schema.cells(&rival.row()).is_err());
}

#[test]
fn training_skips_rows_without_a_target_and_empty_columns() {
    let training = Training::classes(&read("a,none,y\n1,,10\n2,,\n3,,9\n"), "Y").unwrap();
    assert_eq!(training.inputs, read("a\n1\n3\n"));
    assert_eq!(
        (&training.target.labels()[..], training.target_codes()),
        (&["9".into(), "10".into()][..], &[1, 0][..])
    );
    let left_out = Note::ColumnLeftOut { column: "none".into(), reason: LeftOut::Empty };
    assert_eq!(training.notes, [left_out, Note::RowsWithoutTarget(1)]);
}

#[test]
fn labels_that_repeat_are_one_category() {
    let column = Column::coded("size", ["s", "m", "s", "l"], [3, 2, 1, 0, u32::MAX]).unwrap();
    assert_eq!(column, Column::categories("size", ["l", "s", "m", "s", ""]));
    assert!(Column::coded("size", ["s", "s"], [2]).is_err());
}

#[test]
fn tables_are_sliced_joined_and_stacked() {
    let (whole, more) = (read("a,b\n1,x\n2,y\n3,x\n"), read("b,a\nz,4\nx,5\n"));
    assert_eq!(whole.slice(1..3).unwrap(), read("a,b\n2,y\n3,x\n"));
    assert!(whole.slice(2..4).is_err());
    let [left, right] = ["a", "b"].map(|name| whole.select([name]).unwrap());
    assert_eq!(left.join(&right).unwrap(), whole);
    assert!(left.join(&whole).is_err() && left.join(&more.select(["b"]).unwrap()).is_err());
    assert_eq!(whole.kept_beside(["b"], &right).unwrap(), read("b_given,b\nx,x\ny,y\nx,x\n"));
    assert_eq!(left.to_array().unwrap(), array![[1.0], [2.0], [3.0]]);
    assert!(whole.to_array().is_err());
    assert_eq!(Table::concat(&[whole, more]).unwrap(), read("a,b\n1,x\n2,y\n3,x\n4,z\n5,x\n"));
}
