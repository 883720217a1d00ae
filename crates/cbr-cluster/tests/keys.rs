//! Cases with names: replacing and erasing them, and tables that come twice.

use cbr_cluster::*;

use crate::{reloaded, row};

fn loans(rows: std::ops::Range<u32>, outcome: impl Fn(u32) -> &'static str) -> Table {
    let columns = [
        Column::categories("loan_id", rows.clone().map(|row| format!("L-{row}"))),
        Column::numbers("amount", rows.clone().map(|row| f64::from(row * 37 % 101) + 0.5)),
        Column::categories("town", rows.clone().map(|row| ["Lyon", "Oslo"][row as usize % 2])),
        Column::categories("outcome", rows.map(outcome)),
    ];
    Table::new(columns).unwrap()
}

fn usual(row: u32) -> &'static str {
    if row * 37 % 101 > 70 { "late" } else { "paid" }
}

#[test]
fn an_update_replaces_the_case_with_the_same_key() {
    let mut model = Cbr::classifier("outcome").fit(&loans(0..100, usual)).unwrap();
    assert_eq!(model.key_column(), Some("loan_id"));
    assert!(model.explain(&loans(3..4, usual), 0).unwrap().to_string().contains("L-3"));
    for (rows, replaced, cases) in [(98..103, 2, 103), (50..150, 53, 150), (0..150, 150, 150)] {
        let report = model.update(&loans(rows.clone(), |_| "lost")).unwrap();
        assert_eq!((report.retained, report.replaced, report.cases), (rows.len(), replaced, cases));
        model = reloaded(&model);
        let ids = model.ids_of(&["L-99"]).unwrap();
        assert_eq!((ids.len(), model.case(ids[0]).unwrap().solution()), (1, "lost".into()));
    }
    // Of two rows with one key the later counts, and a row without a solution replaces nothing.
    let twice = loans(0..3, |row| ["late", "paid", "?"][row as usize]);
    let report =
        model.update(&twice.with(Column::categories("loan_id", ["L-7"; 3])).unwrap()).unwrap();
    assert_eq!((report.retained, report.replaced, report.cases), (1, 2, 150));
    assert_eq!(model.case(model.ids_of(&["L-7"]).unwrap()[0]).unwrap().solution(), "paid".into());
    assert_eq!(
        model.ids_of(&["L-900"]).unwrap_err().to_string(),
        "no case has `L-900` in column `loan_id`"
    );
}

#[test]
fn keys_that_are_numbers_match_by_value() {
    let table =
        loans(0..100, usual).with(Column::numbers("loan_id", (0..100).map(f64::from))).unwrap();
    let model = Cbr::classifier("outcome").fit(&table.with_key("loan_id").unwrap()).unwrap();
    assert_eq!(model.ids_of(&["007", "9.0"]).unwrap(), [7, 9]);
}

#[test]
fn without_keys_a_table_is_retained_once() {
    let unnamed = |rows| loans(rows, usual).without(["loan_id"]).unwrap();
    let mut model = Cbr::classifier("outcome").fit(&unnamed(0..60)).unwrap();
    assert!(matches!(model.ids_of(&["7"]), Err(Error::NoKeys)));
    for (rows, retained) in [(0..60, 0), (60..70, 10), (60..70, 0), (70..80, 10), (60..70, 0)] {
        assert_eq!(model.update(&unnamed(rows)).unwrap().retained, retained);
        model = reloaded(&model);
    }
    model.erase(&[62]).unwrap();
    assert_eq!(model.update(&unnamed(60..70)).unwrap().cases, 79);
}

#[test]
fn an_erased_case_leaves_no_trace() {
    const AMOUNT: f64 = 123.456;
    let plain = loans(0..100, usual);
    let odd = [
        Column::categories("loan_id", ["Zelda-1"]),
        Column::numbers("amount", [AMOUNT]),
        Column::categories("town", ["Atlantis"]),
        Column::categories("outcome", ["fraud"]),
    ];
    let all = Table::concat(&[plain.clone(), Table::new(odd).unwrap()]).unwrap();
    let mut model = Cbr::classifier("outcome").fit(&all).unwrap();
    let traces = |model: &CbrModel| {
        let (bytes, numbers) =
            (model.to_bytes().unwrap(), [AMOUNT.to_le_bytes(), AMOUNT.to_be_bytes()]);
        let traces = [&b"Zelda"[..], b"Atlantis", b"fraud", &numbers[0], &numbers[1]];
        traces.map(|trace| bytes.windows(trace.len()).any(|window| window == trace))
    };
    assert_eq!(traces(&model), [true; 5]);
    let every: Vec<u64> = (0..=100).collect();
    assert!(matches!(model.erase(&every), Err(Error::EveryCase)));
    assert!(matches!(model.erase(&[3, 900]), Err(Error::UnknownCase(900))));
    model.erase(&model.ids_of(&["Zelda-1"]).unwrap()).unwrap();
    assert_eq!(traces(&model), [false; 5]);

    let never = Cbr::classifier("outcome").fit(&plain).unwrap();
    assert_eq!(model.to_string(), never.to_string());
    assert_eq!(model.predict(&all).unwrap(), never.predict(&all).unwrap());
    let stranger = row(&model, [Cell::from(5.), "Atlantis".into()]);
    assert!(!model.explain_one(&stranger).unwrap().novelties.is_empty());
}
