//! What the reader decides reaches the user, and the model.

use crate::support::Folder;

fn table(header: &str, row: impl Fn(usize) -> String) -> String {
    format!("{header}\n") + &(0..80).map(|at| row(at) + "\n").collect::<String>()
}

#[test]
fn inspect_shows_the_table_and_every_fault() {
    let folder = Folder::new();
    let output = folder.write("t.csv", "a,b\n1,2\nx,3\n4\n5,y\n6,7\n").output("inspect t.csv");
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(output.stdout.starts_with(b"4 rows, 2 columns") && output.status.code() == Some(1));
    assert!(errors.matches("error: t.csv, line").count() == 3 && errors.contains("--pad-rows"));
}

#[test]
fn every_model_remembers_its_gap_marks_and_answers_each_row() {
    let folder = Folder::new();
    let row = |at: usize| format!("{},{},{},{}", at * 37 % 23, at % 7, at % 5, at * 37 % 23 / 12);
    folder.write("t.csv", table("air temp,east,north,y", row));
    folder.write("marked.csv", "Air_Temp,east,north,y\n-9999.0,1,1,0\n,,,\n3,1,1,0\n");
    folder.write("empty.csv", "air temp,east,north,y\n,1,1,0\n?,,,\n3,1,1,0\n");
    for method in [
        "cbr --target y",
        "stream --target y",
        "granular --target y",
        "spatial --target y --x east --y north",
        "bn",
    ] {
        folder.run(&format!("fit {method} t.csv --missing=-9999 -o m"));
        let answers = folder.run("predict m marked.csv");
        assert!(
            answers.lines().count() == 4 && answers == folder.run("predict m empty.csv"),
            "{method}"
        );
    }
}

#[test]
fn impute_changes_only_the_gaps() {
    let folder = Folder::new();
    let row = |at: usize| {
        let size = if at == 9 { "NA".into() } else { format!("\"{},50\"", at % 7) };
        format!("31080703364528{at:05},{size},{}.0%,{}", at % 7, ["Lyon", "lyon", "Nice"][at % 3])
    };
    let given = table("account,size,%fat,town", row);
    folder.write("t.csv", &given).run("fit bn t.csv -o m");
    let filled = folder.run("impute m t.csv");
    let changed = given.lines().zip(filled.lines()).filter(|(given, filled)| given != filled);
    assert_eq!(changed.count(), 1);
    assert_eq!(
        folder.write("filled.csv", filled).json("inspect filled.csv")["columns"][1]["missing"],
        0
    );
    assert!(folder.run("show m --dot").contains("label=\"%fat\""));
}

#[test]
fn classes_that_differ_in_a_last_zero_stay_apart() {
    let folder = Folder::new();
    folder
        .write("t.csv", table("x,y", |at| format!("{},{}", at % 3, ["1.1", "1.10", "2"][at % 3])));
    folder.run("fit cbr t.csv --target y --task classify -o m");
    assert!(folder.run("predict m t.csv").starts_with("prediction,p_1.1,p_1.10,p_2"));
    assert_eq!(folder.json("score m t.csv")["accuracy"], 1.0);
}

#[test]
fn geojson_keeps_its_types_and_its_empty_features() {
    let folder = Folder::new();
    let feature = |at: usize| {
        let (east, north, class) =
            (10.0 + (at % 9) as f64 / 10.0, 50.0 + (at % 7) as f64 / 10.0, ["a", "b"][at % 9 / 5]);
        format!(
            r#"{{"type":"Feature","id":{},"geometry":{{"type":"Point","coordinates":[{east},{north}]}},"properties":{{"code":"{}E1","c":"{class}"}}}},"#,
            at / 2,
            at % 3
        )
    };
    let features = (0..80).map(feature).collect::<String>() + r#"{"type":"Feature"}"#;
    folder.write("t.geojson", format!(r#"{{"type":"FeatureCollection","features":[{features}]}}"#));
    let profile = folder.json("inspect t.geojson --group none");
    assert!(profile["rows"] == 81 && profile["columns"][3]["kind"] == "category");
    assert_eq!(profile["columns"][2]["left_out"], "identifier");
}

#[test]
fn a_layer_far_from_every_row_is_refused() {
    let folder = Folder::new();
    folder.write(
        "t.csv",
        table("x,y,c", |at| {
            format!(
                "{},{},{}",
                600_000 + at % 9 * 9000,
                5_600_000 + at % 7 * 9000,
                ["a", "b"][at % 2]
            )
        }),
    );
    folder.write("l.geojson", r#"{"type":"Point","coordinates":[1100000,6533000]}"#);
    let error = folder.fail("fit spatial t.csv --target c --x x --y y --layer l=l.geojson -o m", 1);
    assert!(error.contains("give both in the same coordinates"));
}
