//! `cbr` through every verb.

use serde_json::{Value, json};

use crate::support::Folder;

const CASES: &str = "\
area,town,grade,price
50,Lyon,1,100.5
55,Lyon,1,110.5
90,Oslo,2,300.5
100,Oslo,2,340.5
";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("cases.csv", CASES).write("new.csv", "town,area\nOslo,92\n");
    folder
}

#[test]
fn the_target_decides_the_task_unless_it_is_given() {
    let folder = folder();
    for (options, kind) in [
        ("town", "cbr"),
        ("grade", "cbr"),
        ("price", "cbr/regression"),
        ("grade --task regress", "cbr/regression"),
        ("price --task classify", "cbr"),
    ] {
        assert_eq!(
            folder.json(&format!("fit cbr cases.csv -o m --target {options}"))["kind"],
            kind
        );
    }
    assert!(
        folder.fail("fit cbr cases.csv -o m --target town --task regress", 1).contains("line 2")
    );
}

#[test]
fn a_prediction_is_explained_by_its_cases() {
    let folder = folder();
    let fit = "fit cbr cases.csv -o m --target price --ignore grade --k 2 --votes equal --scaling none --weights area=0.5";
    assert!(folder.run(fit).contains("holds the training rows"));
    assert_eq!(folder.json("show m")["weights"], json!({"area": 0.5, "town": 1.0}));
    let answer = folder.json("predict m new.csv --explain");
    let nearest = &answer["explanation"]["neighbours"][0];
    assert_eq!(
        [&answer["prediction"], &nearest["id"], &nearest["distance"]],
        [&json!(320.5), &json!(2), &json!(1.0)]
    );
    assert_eq!(nearest["attributes"][0], json!({"column": "area", "value": 90.0, "share": 1.0}));
    let line = "2 cases average 320.5; nearest: case 2 (300.5), case 3 (340.5)";
    assert!(folder.run("predict m new.csv --explain").contains(line));
}

#[test]
fn an_update_retains_cases_with_new_classes_and_categories() {
    let folder = folder();
    folder.run("fit cbr cases.csv -o m --target grade --ignore price --k 1");
    folder.write("more.csv", "area,town,grade\n92,Oslo,3\n10,Bern,1\n");
    assert_eq!(folder.json("update m more.csv")["cases"], 6);
    assert_eq!(folder.json("predict m new.csv")["prediction"], "3");
    assert_eq!(folder.json("score m more.csv")["accuracy"], 1.0);
}

#[test]
fn variants_take_the_papers_setting_and_their_own_options() {
    let folder = folder();
    let fit = |options: &str| format!("fit cbr cases.csv -o m --target town {options}");
    let found = folder.json(&fit("--variant dmc-cbr --centre 0.5"));
    assert_eq!(found["retrieval"], json!({"merged": {"centre": 0.5, "whole": false}}));
    assert_eq!([&found["neighbours"], &found["distance"]], [&Value::from(3), &"euclidean".into()]);
    for options in
        ["--clusters 2", "--variant c-cbr --whole", "--reach 1", "--k 0", "--weights area"]
    {
        folder.fail(&fit(options), 2);
    }
    assert_eq!(
        folder.json("validate cbr cases.csv --target town --folds 4 --k 1")["accuracy"],
        1.0
    );
}

#[test]
fn a_report_shows_weights_and_neighbours_with_or_without_rows() {
    let folder = folder();
    folder.run("fit cbr cases.csv -o m --target grade");
    for rows in ["", "cases.csv"] {
        folder.run(&format!("report m {rows} --cases -o page.html"));
        let page = String::from_utf8(folder.read("page.html")).unwrap();
        assert!(page.contains("Attribute weights") && page.contains("case 2"));
    }
}

/// Sixty loans, of which the larger are late.
fn loans() -> String {
    let loan = |row: usize| {
        let amount = row * 37 % 101;
        let outcome = if amount > 70 { "late" } else { "paid" };
        format!("L-{row},{amount}.5,{},{outcome}\n", ["Lyon", "Oslo"][row % 2])
    };
    format!("loan_id,amount,town,outcome\n{}", (0..60).map(loan).collect::<String>())
}

#[test]
fn cases_are_shown_replaced_and_forgotten_by_their_keys() {
    let folder = folder();
    folder.write("loans.csv", loans());
    folder.write(
        "more.csv",
        "loan_id,amount,town,outcome\nL-3,5,Oslo,late\nZelda,7,Atlantis,fraud\n",
    );
    assert_eq!(folder.json("fit cbr loans.csv -o m --target outcome")["revised"], true);
    let report = folder.json("update m more.csv");
    assert_eq!([&report["replaced"], &report["cases"]], [1, 61]);
    let why = folder.json("explain m more.csv --key Zelda");
    assert_eq!(why["neighbours"][0]["key"], "Zelda");

    let before = folder.read("m");
    assert!(folder.fail("forget m L-3 Zeld", 1).contains("no case has `Zeld` in column `loan_id`"));
    folder.run("forget m Zelda --dry-run");
    assert!(folder.read("m") == before);
    assert_eq!(folder.json("forget m Zelda")["cases"], 60);
    let left = String::from_utf8_lossy(&folder.read("m")).into_owned();
    assert!(["Zelda", "Atlantis", "fraud"].iter().all(|trace| !left.contains(trace)));
}

#[test]
fn without_a_key_a_file_is_retained_once_and_cases_are_forgotten_by_id() {
    let folder = folder();
    folder.write("loans.csv", loans());
    let fitted =
        folder.json("fit cbr loans.csv -o m --target outcome --ignore loan_id --no-revise");
    assert_eq!([&fitted["revised"], &fitted["key"]], [&json!(false), &Value::Null]);
    assert!(folder.run("update m loans.csv").contains("retained before"));
    assert!(folder.fail("forget m 3", 1).contains("--id"));
    assert_eq!(folder.json("forget m --id 3 4")["cases"], 58);
}

#[test]
fn any_model_explains_a_row_by_its_number_or_its_key() {
    let folder = folder();
    let placed = loans()
        .lines()
        .enumerate()
        .map(|(row, line)| match row {
            0 => format!("{line},x,y\n"),
            _ => format!("{line},{}.5,{}.5\n", row * 7 % 13, row * 5 % 17),
        })
        .collect::<String>();
    folder.write("loans.csv", placed);
    for method in [
        "cbr loans.csv --target outcome",
        "stream loans.csv --target outcome",
        "granular loans.csv --target amount",
        "spatial loans.csv --target outcome --x x --y y",
        "bn loans.csv",
    ] {
        folder.run(&format!("fit {method} -o m"));
        let by_row = folder.run("explain m loans.csv --row 4");
        assert!(by_row.starts_with("Row 4\n") && by_row.lines().count() > 2, "{by_row}");
        let by_key = folder.run("explain m loans.csv --key L-3");
        assert_eq!(by_key, by_row.replacen("Row 4", "Row 4 (loan_id L-3)", 1));
    }
    assert!(folder.fail("explain m loans.csv --row 61", 1).contains("the file has 60 rows"));
    assert!(
        folder.fail("explain m loans.csv --key L-60", 1).contains("no row has `L-60` in `loan_id`")
    );
    assert!(
        folder.fail("explain m loans.csv --key Oslo --key-column town", 1).contains("rows 2 and 4")
    );
    for usage in ["explain m loans.csv", "explain m loans.csv --row 0", "forget m L-3"] {
        folder.fail(usage, 2);
    }
}
