//! Validation on tables that fool it easily, and the figures that it reports.

use core_data::internal::numeric::{random, standard_normal};
use serde_json::Value;

use crate::support::Folder;

/// A header, and a line for each row, which `line` makes from the row's number and from noise.
fn csv(header: &str, rows: usize, mut line: impl FnMut(usize, [f64; 3]) -> String) -> String {
    let mut random = random::seeded(1);
    let mut noise = || (1e3 * standard_normal(&mut random)).round() / 1e3;
    let lines = (0..rows).map(|row| line(row, [noise(), noise(), noise()]) + "\n");
    format!("{header}\n{}", lines.collect::<String>())
}

fn figure(found: &Value, path: &str) -> f64 {
    found.pointer(path).and_then(Value::as_f64).unwrap_or_else(|| panic!("no {path} in {found}"))
}

fn notes(folder: &Folder, arguments: &str) -> String {
    String::from_utf8(folder.output(arguments).stderr).unwrap()
}

#[test]
fn a_class_that_a_fold_lacks_keeps_its_number() {
    let folder = Folder::new();
    let class = |row, x: f64| if row == 0 { 0 } else { 1 + u8::from(x > 0.6) };
    folder.write("t.csv", csv("x,y", 200, |row, [x, ..]| format!("{x},{}", class(row, x))));
    let inferred = folder.json("validate cbr t.csv --target y");
    for method in ["cbr t.csv --task classify", "stream t.csv --variant c45"] {
        let found = folder.json(&format!("validate {method} --target y"));
        assert_eq!(found["majority"], inferred["majority"]);
        assert!(figure(&found, "/majority") > 0.65 && figure(&found, "/kappa") > 0.9, "{found}");
    }
}

#[test]
fn new_patients_come_first_unless_there_are_no_groups() {
    let (folder, mut own) = (Folder::new(), [0.0; 3]);
    let visit = |row: usize, noise: [f64; 3]| {
        own = if row.is_multiple_of(6) { noise } else { own };
        let [a, b] = [0, 1].map(|at| own[at] + noise[at] / 1e3);
        format!("{},{a},{b},{}", 100 + row / 6, if own[2] > 0.0 { "ill" } else { "well" })
    };
    folder.write("t.csv", csv("patient_id,a,b,y", 720, visit));
    let found = folder.json("validate cbr t.csv --target y");
    assert_eq!(
        (&found["scheme"], &found["accuracy"]),
        (&"grouped".into(), &found["grouped"]["accuracy"])
    );
    assert!(figure(&found, "/accuracy") < 0.65, "{found}");
    let printed = folder.run("validate cbr t.csv --target y");
    assert!(
        printed.starts_with("5 grouped folds: what to expect for a new `patient_id`"),
        "{printed}"
    );
    assert!(printed.contains("not clearly better than the baseline"), "{printed}");
    assert!(
        notes(&folder, "validate stream t.csv --target y")
            .contains("earlier rows of each `patient_id`")
    );
    let found = folder.json("validate cbr t.csv --target y --group none");
    assert!(found.get("grouped").is_none() && figure(&found, "/accuracy") > 0.9, "{found}");
}

#[test]
fn later_rows_come_first_and_their_answers_are_written() {
    let (folder, mut walk) = (Folder::new(), [0.0; 3]);
    let day = |row: usize, steps: [f64; 3]| {
        walk = [0, 1, 2].map(|at| walk[at] + steps[at]);
        format!("{}-{:02}-01,{},{},{}", 1980 + row / 12, row % 12 + 1, walk[0], walk[1], walk[2])
    };
    folder.write("t.csv", csv("month,a,b,level", 400, day));
    let found = folder.json("validate cbr t.csv --target level --predictions p.csv");
    assert!(
        figure(&found, "/rmse") > 1.5 * figure(&found, "/random/rmse")
            && found["scheme"] == "forward",
        "{found}"
    );
    let written = core_data::Table::read(folder.path("p.csv")).unwrap();
    let [level, prediction] =
        ["level", "prediction"].map(|name| written.column(name).unwrap().as_numbers().unwrap());
    assert!(prediction.len() == 400 && prediction[..200].iter().all(|answer| answer.is_nan()));
    let bias = (200..400).map(|row| prediction[row] - level[row]).sum::<f64>() / 200.0;
    assert!((bias - figure(&found, "/bias")).abs() < 1e-9);
    assert!(folder.json("validate cbr t.csv --target level --time none").get("forward").is_none());
    assert!(
        folder
            .fail("validate cbr t.csv --target level --predictions t.csv", 2)
            .contains("is an input")
    );
    assert!(
        folder
            .fail("fit cbr t.csv --target level --ignore a b -o m", 1)
            .contains("no column to learn from")
    );
}

#[test]
fn row_numbers_with_a_break_predict_nothing_and_sorted_streams_are_called_out() {
    let folder = Folder::new();
    let line = |row: usize, [a, b, _]: [f64; 3]| {
        format!("{},{a},{b},{}", row + row / 150, ["p", "q"][row / 200])
    };
    folder.write("t.csv", csv("row,a,b,y", 400, line));
    assert!(figure(&folder.json("validate cbr t.csv --target y"), "/accuracy") < 0.6);
    assert!(notes(&folder, "validate stream t.csv --target y").contains("sorted by class"));
}

#[test]
fn a_kept_column_is_not_clustered_on() {
    let folder = Folder::new();
    folder.write(
        "t.csv",
        csv("n,a", 40, |row, [a, ..]| format!("{row},{}", a / 5.0 + 5.0 * (row % 2) as f64)),
    );
    assert_eq!(
        folder.json("cluster fcm t.csv --clusters 2 --keep n")["columns"],
        serde_json::json!(["a"])
    );
    assert_eq!(
        folder.json("cluster fcm t.csv --clusters 2 --keep n --include n")["columns"][0],
        "n"
    );
}

#[test]
fn another_unit_is_marked_and_named_once() {
    let folder = Folder::new();
    let line = |unit: f64| {
        move |_, [a, b, _]: [f64; 3]| format!("{},{b},{}", unit * (a + 5.0), u8::from(a > b))
    };
    folder
        .write("t.csv", csv("load,heat,y", 300, line(1.0)))
        .write("new.csv", csv("load,heat,y", 20, line(1e3)));
    for method in ["stream t.csv --target y", "stream t.csv --target y --variant c45", "bn t.csv"] {
        folder.run(&format!("fit {method} -o m"));
        assert_eq!(folder.run("predict m new.csv").matches(",true\n").count(), 20, "{method}");
        let said = notes(&folder, "predict m new.csv");
        assert!(said.lines().count() == 1 && said.contains("`load` in 20"), "{said}");
    }
}

#[test]
fn a_threshold_trades_precision_for_recall() {
    let folder = Folder::new();
    folder.write(
        "t.csv",
        csv("a,y", 600, |_, [a, b, _]| {
            format!("{a},{}", if a + b > 2.0 { "<=rare" } else { "usual" })
        }),
    );
    folder.run("fit cbr t.csv --target y --variant cbr --k 15 -o m");
    for verb in ["score m t.csv", "validate cbr t.csv --target y --variant cbr --k 15"] {
        let [plain, eager] =
            ["", "--threshold <=rare=0.1"].map(|more| folder.json(&format!("{verb} {more}")));
        assert!(figure(&eager, "/recall/<=rare") > figure(&plain, "/recall/<=rare") + 0.2);
        assert_eq!(eager["log_loss"], plain["log_loss"]);
    }
    assert_eq!(
        folder.run("predict m t.csv --threshold <=rare=0").matches("\n<=rare,").count(),
        600
    );
    assert!(folder.fail("predict m t.csv --threshold odd=0.5", 1).contains("`usual`"));
}

/// The expected values are scikit-learn 1.9.1's, from these models' written answers.
#[test]
fn figures_agree_with_scikit_learn() {
    let folder = Folder::new();
    let classes = [
        "/accuracy",
        "/balanced_accuracy",
        "/kappa",
        "/log_loss",
        "/brier",
        "/auc",
        "/precision/2",
        "/recall/3",
    ];
    let cases: [(&str, &str, &[&str], &[f64]); 3] = [
        (
            "cbr/ctg.csv",
            "stream t --variant c45 --target NSP",
            &classes,
            &[0.976952, 0.948464, 0.936471, 0.088317, 0.040754, 0.99104, 0.937931, 0.931818],
        ),
        (
            "cbr/adult.csv.gz",
            "stream t --variant c45 --target income",
            &classes[..6],
            &[0.878566, 0.808516, 0.650093, 0.296446, 0.090943, 0.912525],
        ),
        (
            "granular/auto_mpg.csv",
            "cbr t --variant cbr --target mpg",
            &["/rmse", "/mae", "/r2", "/bias", "/baseline/rmse", "/baseline/mae"],
            &[1.985306, 1.375209, 0.935318, 0.019598, 7.806159, 6.533396],
        ),
    ];
    for (file, method, paths, expected) in cases {
        let data = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../data");
        folder
            .write("t", std::fs::read(data.join(file)).unwrap())
            .run(&format!("fit {method} -o m"));
        let found = folder.json("score m t");
        for (path, expected) in paths.iter().zip(expected) {
            assert!((figure(&found, path) - expected).abs() < 1e-5, "{file}{path}: {found}");
        }
        assert!(figure(&found, &format!("/standard_error{}", paths[0])) > 0.0);
    }
}
