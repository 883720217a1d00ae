//! `stream` left to run: numbers as targets, restarts, late labels and reports.

use std::io::Write;
use std::ops::Range;
use std::process::{Output, Stdio};

use serde_json::Value;

use crate::support::Folder;

/// Loads never repeat in order. From row 3,000 a low load is the alarming one.
fn load_and_state(row: usize) -> (usize, &'static str) {
    let load = (row * row * 31 + row * 17) % 10_007;
    (load, if (load > 5000) == (row < 3000) { "alarm" } else { "fine" })
}

fn log(rows: Range<usize>) -> String {
    let lines = rows.map(load_and_state).map(|(load, state)| format!("{load},{state}\n"));
    "load,state\n".to_owned() + &lines.collect::<String>()
}

fn piped(folder: &Folder, arguments: &str, input: &str) -> Output {
    let mut command = folder.command(arguments);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

#[test]
fn a_target_of_numbers_is_regressed_from_a_file_or_a_pipe() {
    let lines = (0..2000)
        .map(|row| load_and_state(row).0)
        .map(|load| format!("{load},{}\n", load as f64 / 8.0 + (load % 7) as f64));
    let (folder, table) = (Folder::new(), "load,heat\n".to_owned() + &lines.collect::<String>());
    folder.write("heat.csv", &table);
    assert_eq!(folder.json("fit stream heat.csv --target heat -o m")["kind"], "stream/regression");
    assert!(piped(&folder, "fit stream - --target heat -o piped", &table).status.success());
    assert_eq!(folder.run("show m"), folder.run("show piped"));
    assert!(folder.run("predict m heat.csv").starts_with("prediction,lower,upper"));
    folder.run("report m heat.csv -o page.html");

    let found = folder.json("validate stream heat.csv --target heat --coverage 0.8 --delay 10");
    assert_eq!(found["rows"], 1989);
    assert!(found["rmse"].as_f64().unwrap() < 0.2 * found["no_change"].as_f64().unwrap());
    assert!((found["coverage"].as_f64().unwrap() - 0.8).abs() < 0.03, "{found}");
    assert!(
        folder
            .fail("fit stream heat.csv --target heat -o m --variant sdt", 2)
            .contains("--task classify")
    );
}

#[test]
fn numbered_classes_keep_their_spelling_and_never_swallow_a_number() {
    let folder = Folder::new();
    let classes = log(0..300).replace("alarm", "1.0").replace("fine", "0.0");
    folder.write("classes.csv", classes);
    assert!(folder.run("fit stream classes.csv --target state -o m --predict").contains("p_1.0"));

    let late = (0..200_000).map(|row| {
        format!("{},{}\n", load_and_state(row).0, if row < 199_000 { row % 2 } else { row })
    });
    folder.write("late.csv", "load,count\n".to_owned() + &late.collect::<String>());
    assert!(folder.fail("fit stream late.csv --target count -o n", 1).contains("--task regress"));
}

#[test]
fn a_log_that_is_fed_again_is_learned_once() {
    let folder = Folder::new();
    folder.write("short.csv", log(0..5000)).write("long.csv", log(0..6000));
    folder.write("broken.csv", log(0..5500) + "lots,fine\n");
    folder.run("fit stream long.csv --target state -o whole");
    folder.run("fit stream short.csv --target state -o m");
    folder.fail("update m broken.csv", 1);
    let mended = folder.output("update m long.csv");
    assert!(String::from_utf8_lossy(&mended.stderr).contains("skipped 5500 rows"));
    assert_eq!(folder.read("m"), folder.read("whole"));
    assert_eq!(folder.json("update m short.csv")["skipped"], 5000);
    assert_eq!(folder.json("update m short.csv --relearn")["rows"], 5000);
}

#[test]
fn an_input_that_only_begins_alike_is_learned_whole_or_refused() {
    let folder = Folder::new();
    folder.write("log.csv", log(0..60_000)).run("fit stream log.csv --target state -o m");
    let parting = |row| log(0..row) + &"1,fine\n".repeat(9000);
    folder.write("early.csv", parting(50)).write("late.csv", parting(50_000));
    assert!(folder.fail("update m late.csv", 1).contains("--relearn"));
    assert_eq!(folder.json("update m early.csv")["rows"], 9050);
}

#[test]
fn a_late_label_needs_only_its_key_even_after_a_restart() {
    let folder = Folder::new();
    let each = |header: &str, rows: Range<usize>, line: fn(usize, (usize, &str)) -> String| {
        header.to_owned() + &rows.map(|row| line(row, load_and_state(row))).collect::<String>()
    };
    let whole = |row, (load, state): (usize, &str)| format!("{row:04},{load},{state}\n");
    folder.write("all.csv", each("ticket,load,state\n", 0..900, whole));
    folder.write("first.csv", each("ticket,load,state\n", 0..400, whole));
    folder.write(
        "rows.csv",
        each("ticket,load,state\n", 400..900, |row, (load, _)| format!("{row:04},{load},\n")),
    );
    folder.write(
        "labels.csv",
        each("ticket,state\n", 400..903, |row, (_, state)| format!("{row:04},{state}\n")),
    );
    folder.run("fit stream all.csv --target state --key ticket -o whole");
    folder.run("fit stream first.csv --target state --key ticket -o m");
    assert_eq!(folder.run("update m rows.csv --predict").lines().count(), 501);
    let joined = folder.output("update m labels.csv");
    assert!(String::from_utf8_lossy(&joined.stderr).contains("could not learn 3 labels"));
    assert_eq!(folder.json("show m"), folder.json("show whole"));

    let apart =
        |row, (load, state): (usize, &str)| format!("{row:04},{load},\n{row:04},,{state}\n");
    folder.write("apart.csv", each("ticket,load,state\n", 0..900, apart));
    let [apart, whole] = ["apart", "all"].map(|name| {
        folder.json(&format!("validate stream {name}.csv --target state --key ticket"))
    });
    assert_eq!((&apart["accuracy"], &apart["rows"]), (&whole["accuracy"], &whole["rows"]));
}

#[test]
fn a_running_fit_reports_its_quality_and_the_change() {
    let folder = Folder::new();
    folder.write("log.csv", log(0..6000));
    let output = folder.output("fit stream log.csv --target state -o m --report-every 1000 --json");
    let reports: Vec<Value> = String::from_utf8_lossy(&output.stderr)
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect();
    let (changes, qualities): (Vec<_>, Vec<_>) =
        reports.iter().partition(|one| one["event"] == "change");
    assert_eq!((changes.len(), qualities.len()), (1, 6), "{reports:?}");
    assert!((2700..=3000).contains(&changes[0]["row"].as_u64().unwrap()));
    assert!(!changes[0]["came"].as_array().unwrap().is_empty());
    let states: Vec<_> = (1999..3000).map(|row| load_and_state(row).1).collect();
    let repeats = states.windows(2).filter(|two| two[0] == two[1]).count();
    assert_eq!(qualities[2]["no_change"], repeats as f64 / 1000.0);
    assert!(qualities[2]["accuracy"].as_f64().unwrap() > 0.95);
}

#[test]
fn each_explanation_is_of_the_prediction_beside_it() {
    let folder = Folder::new();
    folder.write("log.csv", log(2800..3300));
    let lines =
        folder.run("fit stream log.csv --target state -o m --predict --explain --json --delay 7");
    assert_eq!(lines.lines().count(), 500);
    for line in lines.lines().skip(20) {
        let row: Value = serde_json::from_str(line).unwrap();
        let scores = |class: usize| row["explanation"]["scores"][class].as_f64().unwrap();
        let first = format!("p_{}", row["explanation"]["classes"][0].as_str().unwrap());
        assert!(
            (row[&first].as_f64().unwrap() - 1.0 / (1.0 + (scores(1) - scores(0)).exp())).abs()
                < 1e-4
        );
    }
}
