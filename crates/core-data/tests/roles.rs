//! Keys, groups, times and copies, and the folds that respect them.

use std::collections::BTreeSet;

use core_data::internal::numeric::random;
use core_data::{Column, Dependence, Domain, Kind, LeftOut, Table, Training};
use proptest::prelude::*;
use rand::RngExt;

const ROWS: usize = 300;

fn numbers(name: &str, value: impl Fn(usize) -> usize) -> Column {
    Column::numbers(name, (0..ROWS).map(|row| value(row) as f64))
}

fn noise(name: &str, seed: u64, scale: f64) -> Column {
    let mut random = random::seeded(seed);
    Column::numbers(name, (0..ROWS).map(|_| (scale * random.random::<f64>()).round()))
}

fn screened(column: Column) -> Table {
    Table::new([column, noise("other", 1, 100.0)]).unwrap().screened()
}

#[test]
fn keys_are_told_from_quantities() {
    let spread = |row: usize| row * 7_654_321 % 899_999_963;
    for (column, reason, is_key) in [
        (numbers("row", |row| row + row / 7), Some(LeftOut::RowNumber), false),
        (numbers("PassengerId", |row| row + 1), Some(LeftOut::RowNumber), true),
        (numbers("order_id", |row| spread(row) % 99_991), Some(LeftOut::Identifier), true),
        (numbers("account", |row| 1_000_000_000 + spread(row)), Some(LeftOut::Identifier), false),
        (
            Column::categories("name", (0..ROWS).map(|row| format!("n{row}"))),
            Some(LeftOut::Identifier),
            false,
        ),
        (numbers("season", |row| 1700 + row), None, false),
        (numbers("zip", |row| 10_001 + row), None, false),
        (numbers("wavelength", |row| 2 * row), None, false),
        (numbers("price", |row| 100_000_000 + spread(row) / 1000 * 1000), None, false),
        (noise("paid", 2, 1e6), None, false),
        (noise("visits", 3, 400.0), None, false),
    ] {
        let (name, table) = (column.name().to_owned(), screened(column));
        assert_eq!(
            (table.columns()[0].left_out(), table.key().is_some()),
            (reason, is_key),
            "{name}"
        );
        assert!(table.group().is_none(), "{name}");
    }
}

#[test]
fn a_group_is_never_a_quantity_and_an_input_only_if_large() {
    for (column, reason, is_group) in [
        (numbers("patient_id", |row| row / 5), Some(LeftOut::Group), true),
        (numbers("subject#", |row| row / 5), Some(LeftOut::Group), true),
        (numbers("storeID", |row| row % 12), None, true),
        (numbers("type_id", |row| row % 4), None, false),
    ] {
        let table = screened(column);
        let own = &table.columns()[0];
        assert_eq!((own.left_out(), table.group().is_some()), (reason, is_group), "{}", own.name());
        assert_eq!(own.field().kind(), Kind::Category);
    }
    let table = Table::new([numbers("patient_id", |row| row / 5), noise("x", 1, 100.0)]).unwrap();
    assert!(table.with_group(None).unwrap().screened().group().is_none());
    assert!(Training::numbers(&table, "patient_id").unwrap().inputs.group().is_none());
}

#[test]
fn the_time_is_the_date_that_rows_follow() {
    let dates =
        |name, day: fn(usize) -> usize| Column::dates(name, (0..ROWS).map(|row| day(row) as f64));
    let columns = [
        dates("birth_date", |row| row),
        dates("due", |row| row * 7 % 100),
        dates("sold", |row| row / 3),
    ];
    let table = Table::new(columns).unwrap();
    assert_eq!(table.screened().time().unwrap().name(), "sold");
    assert!(table.select(["birth_date"]).unwrap().screened().time().is_none());
    let folds = Dependence::of(&table, None).forward_folds(5).unwrap();
    assert_eq!(
        folds.iter().flat_map(|fold| fold.test.clone()).collect::<Vec<_>>(),
        Vec::from_iter(150..ROWS)
    );
    assert!(folds.iter().all(|fold| fold.train == Vec::from_iter(0..fold.test[0])));
}

#[test]
fn varied_rows_are_copies_and_plain_ones_coincide() {
    let varied = Table::new([noise("a", 1, 1e3), noise("b", 2, 1e3)]).unwrap();
    let twice = varied.take_rows(&Vec::from_iter((0..2 * ROWS).map(|row| row % ROWS))).unwrap();
    let copies = Dependence::of(&twice, None);
    assert!((0..2 * ROWS).all(|row| copies.group(row) == row % ROWS));
    let differing = Column::numbers("y", (0..2 * ROWS).map(|row| row as f64 + 0.5));
    assert!(!Dependence::of(&twice, Some(&differing)).has_groups());
    let plain = Table::new((0..5).map(|seed| noise(&format!("c{seed}"), seed, 2.0))).unwrap();
    assert!(
        !Dependence::of(&plain, None).has_groups() && !Dependence::of(&varied, None).has_groups()
    );
}

proptest! {
    #[test]
    fn folds_keep_groups_whole_and_classes_even(owners in prop::collection::vec(0..40usize, 10..120), seed: u64) {
        let (rows, classes) = (owners.len(), Vec::from_iter(owners.iter().map(|&owner| u32::from(owner < 9))));
        let table = Table::new([Column::numbers("site", owners.iter().map(|&owner| owner as f64))]).unwrap();
        let grouped = Dependence::of(&table.with_group("site").unwrap(), None);
        let mut folds = grouped.stratified_folds(5, seed, Some(&classes)).unwrap();
        prop_assert_eq!(folds.iter().map(|fold| fold.test.len()).sum::<usize>(), rows);
        folds.push(grouped.holdout(rows / 3, seed));
        for fold in folds {
            let [train, test] = [fold.train, fold.test].map(|rows| BTreeSet::from_iter(rows.iter().map(|&row| owners[row])));
            prop_assert!(!train.is_empty() && !test.is_empty() && train.is_disjoint(&test));
        }
        let folds = Dependence::of(&table, None).stratified_folds(5, seed, Some(&classes)).unwrap();
        let rare = BTreeSet::from_iter(folds.iter().map(|fold| fold.test.iter().filter(|&&row| classes[row] == 1).count()));
        prop_assert!(rare.last().unwrap() - rare.first().unwrap() <= 1);
    }
}

#[test]
fn a_column_that_gives_the_target_away_is_named() {
    let cost = noise("cost", 4, 1e4);
    let billed =
        Column::numbers("billed", cost.as_numbers().unwrap().iter().map(|cost| (cost - 5e3).abs()));
    let outcome =
        Column::categories("outcome", (0..ROWS).map(|row| if row < 60 { "died" } else { "lived" }));
    let cause =
        Column::categories("cause", (0..ROWS).map(|row| if row < 60 { "heart" } else { "" }));
    let table = Table::new([cost, billed, outcome, cause, noise("ward", 5, 3.0)]).unwrap();
    let notes = |training: Result<Training, _>| {
        Vec::from_iter(training.unwrap().notes.iter().map(ToString::to_string))
    };
    let [only] = &notes(Training::numbers(&table, "billed"))[..] else { panic!() };
    assert!(only.starts_with("column `cost` alone predicts `billed`"), "{only}");
    let [only] = &notes(Training::classes(&table, "outcome"))[..] else { panic!() };
    assert!(only.starts_with("column `cause` alone"), "{only}");
    assert!(notes(Training::numbers(&table, "cost")).is_empty());
}

#[test]
fn a_wild_cell_does_not_hide_another_unit() {
    let heights = numbers("height", |row| if row == 9 { 999_999 } else { 150 + row % 50 });
    let domain = Domain::of(&Table::new([heights]).unwrap());
    let marks = [205.0, 1750.0, 1.75, f64::NAN].map(|height| domain.excludes(&[height]));
    assert_eq!(marks, [false, true, true, true]);
}
