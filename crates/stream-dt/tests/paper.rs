use stream_dt::{C45, Column, Learner, Model, Online, Sdt, Table, Update};

use crate::rows;

fn step_at_ten(scale: f64) -> Table {
    let classes = Column::categories("class", (0..30).map(|x| if x < 10 { "low" } else { "high" }));
    Table::new([Column::numbers("x", (0..30).map(|x| f64::from(x) * scale)), classes]).unwrap()
}

#[test]
fn sdt_answers_the_majority_until_its_caller_closes_a_block() {
    let table = step_at_ten(1.0);
    let mut model = Sdt::new("class").block_rows(None).start(&table.schema()).unwrap();
    assert_eq!(model.predict(&table).unwrap()[0], None);
    model.update(&table).unwrap();
    assert_eq!(model.explain(&table, 0).unwrap().answer.unwrap().label(), "high");
    model.close_block();
    assert_eq!(model.rules()[0].to_string(), "IF x <= 9 THEN low (confidence 1.00)");
    assert_eq!(model.explain(&table, 0).unwrap().answer.unwrap().label(), "low");
}

#[test]
fn a_block_of_one_class_gives_one_rule_without_tests() {
    let model = Sdt::new("class").block_rows(10).fit(&rows(&step_at_ten(1.0), 0..10)).unwrap();
    assert!(model.rule_count() == 1 && model.rules()[0].conditions.is_empty());
}

#[test]
fn c45_splits_in_any_unit_and_shares_a_missing_value() {
    for scale in [1e-9, 1.0, 1e150] {
        let model = C45::new("class").fit(&step_at_ten(scale)).unwrap();
        let why = model.explain_one(&model.schema().row()).unwrap();
        let shares: Vec<_> = why.leaves.iter().map(|(leaf, share)| (leaf.rows, *share)).collect();
        assert_eq!(shares, [(10.0, 1.0 / 3.0), (20.0, 2.0 / 3.0)]);
    }
}
