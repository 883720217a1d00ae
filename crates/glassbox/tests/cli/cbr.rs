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
    let line = "case 2: price 300.5, distance 1, vote 50.0%; area 90 (100.0%), town Oslo";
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
        folder.run(&format!("report m {rows} -o page.html"));
        let page = String::from_utf8(folder.read("page.html")).unwrap();
        assert!(page.contains("Attribute weights") && page.contains("case 2"));
    }
}
