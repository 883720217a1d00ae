//! C4.5 grows the trees that Weka's J48 grew on the same tables.

use serde_json::Value;
use stream_dt::metrics::Quality;
use stream_dt::{C45, Cell, Column, Learner, Table};
use xtask::paths::data;

/// The table with each column's categories in Weka's order, which fixes the branches and ties.
fn declared(name: &str, reference: &Value) -> Table {
    let mut table = Table::read(data(&format!("stream/j48/{name}.csv"))).unwrap();
    for (column, labels) in reference["nominal_values"].as_object().unwrap() {
        let labels: Vec<_> =
            labels.as_array().unwrap().iter().map(|l| l.as_str().unwrap()).collect();
        let cells = table.column(column).unwrap().to_categories();
        let code = |row| labels.iter().position(|&label| cells.cell(row) == Cell::Label(label));
        let codes =
            (0..table.row_count()).map(|row| code(row).map_or(u32::MAX, |code| code as u32));
        table = table.with(Column::coded(column, &labels, codes).unwrap()).unwrap();
    }
    table
}

#[test]
fn every_tree_matches_line_for_line() {
    for name in ["iris", "glass", "vote", "labor", "credit-g"] {
        let text = std::fs::read_to_string(data(&format!("stream/j48/{name}.json"))).unwrap();
        let reference: Value = serde_json::from_str(&text).unwrap();
        let (table, target) = (declared(name, &reference), reference["target"].as_str().unwrap());
        for (kind, pruning) in [("pruned", true), ("unpruned", false)] {
            let (model, weka) =
                (C45::new(target).pruning(pruning).fit(&table).unwrap(), &reference[kind]);
            let lines = weka["tree"].as_array().unwrap().iter().map(|line| line.as_str().unwrap());
            let expected: Vec<_> = lines
                .map(|l| l.replace(".0/", "/").replace(".0)", ")").replace("/0)", ")"))
                .collect();
            let printed = model.to_string();
            for (ours, theirs) in printed.lines().skip(1).zip(&expected) {
                assert_eq!(ours, theirs, "{name}, {kind}");
            }
            assert_eq!(model.leaf_count(), weka["leaves"], "{name}, {kind}");

            let correct = Quality::of(&model, &table).unwrap().confusion().correct();
            assert_eq!(correct, weka["training_correct"], "{name}, {kind}");
        }
    }
}
