use crate::support::Folder;

/// Rows in which `heat` bends with `load`, and is higher in one `mode`.
fn plant(rows: std::ops::Range<u64>) -> String {
    let line = |row: u64| {
        let draws = core_data::internal::numeric::random::permutation(
            100,
            &mut core_data::internal::numeric::random::seeded(row),
        );
        let (load, noise) = (draws[0] as f64 / 10.0, draws[1] as f64 / 50.0);
        let (mode, more) = if draws[2] < 50 { ("idle", 0.0) } else { ("busy", 5.0) };
        format!("{mode},{load},{:.3}\n", load * load / 5.0 + more + noise)
    };
    format!("mode,load,heat\n{}", rows.map(line).collect::<String>())
}

fn fitted(options: &str) -> Folder {
    let folder = Folder::new();
    folder.write("train.csv", plant(0..500)).write("test.csv", plant(500..1500));
    folder.run(&format!("fit granular train.csv --target heat -o m {options}"));
    folder
}

fn figure(folder: &Folder, command: &str, name: &str) -> f64 {
    folder.json(command)[name].as_f64().unwrap()
}

#[test]
fn one_fit_serves_any_coverage_that_its_rows_allow() {
    let folder = fitted("");
    assert!((figure(&folder, "score m test.csv", "coverage") - 0.9).abs() < 0.05);
    assert!((figure(&folder, "score m test.csv --coverage 0.5", "coverage") - 0.5).abs() < 0.08);
    assert!(figure(&folder, "validate granular train.csv --target heat", "interval_score") < 2.5);
    assert!(folder.fail("predict m test.csv --coverage 0.999", 1).contains("999 rows"));
}

#[test]
fn answers_are_marked_explained_and_drawn() {
    let folder = fitted("");
    folder.write("new.csv", "load,mode\n5,busy\n50,busy\n");
    let answers = folder.run("predict m new.csv --explain");
    let lines: Vec<&str> = answers.lines().collect();
    assert_eq!(lines[0], "prediction,lower,upper,extrapolated,explanation");
    assert!(
        lines[1].contains(",false,")
            && lines[2].contains(",true,")
            && lines[1].contains("load = 5")
    );
    assert!(folder.run("show m --all").len() > folder.run("show m").len());
    assert_eq!(folder.json("show m")["effects"][0]["column"], "load");
    folder.run("report m test.csv -o page.html");
    let page = String::from_utf8(folder.read("page.html")).unwrap();
    assert!(page.contains("Coverage asked and got") && page.contains("Adds to heat"));
}

#[test]
fn answers_keep_to_the_bounds_that_are_found_or_given() {
    let ends = |options: &str| {
        let shown = fitted(options).json("show m");
        [shown["floor"].as_f64(), shown["ceiling"].as_f64()]
    };
    assert_eq!(ends(""), [Some(0.0), None]);
    assert_eq!(ends("--bounds -5,20"), [Some(-5.0), Some(20.0)]);
    assert_eq!(ends("--bounds ,20"), [None, Some(20.0)]);
    assert_eq!(ends("--bounds none"), [None, None]);
    fitted("").fail("fit granular train.csv --target heat -o m --bounds 5", 2);
}

#[test]
fn the_papers_models_are_calibrated_only_on_request() {
    let folder = fitted("--variant case3 --granules 2 --clusters 4 --overlap 0.1");
    assert_eq!(folder.json("show m")["rules"].as_array().unwrap().len(), 8);
    assert!(folder.fail("predict m test.csv --coverage 0.9", 1).contains("not calibrated"));
    folder.run("report m test.csv -o page.html");
    folder.fail("fit granular train.csv --target heat -o m --granules 2", 2);
    let folder = fitted("--variant gm --coverage 0.8");
    assert!((figure(&folder, "score m test.csv", "coverage") - 0.8).abs() < 0.06);
}

#[test]
fn fuzzy_clusters_are_written_or_summarised() {
    let folder = Folder::new();
    folder.write("points.csv", "name,x\na,0\nb,1\nc,10\nd,11\n");
    let command = "cluster fcm points.csv --clusters 2 --fuzzifier 1.01";
    let summary = folder.json(&format!("{command} --iterations 7 --tolerance 0"));
    assert_eq!(summary["iterations"], 7);
    assert!((summary["objective"].as_f64().unwrap() - 1.0).abs() < 1e-6);
    let rows = folder.run(&format!("{command} --keep name"));
    let clusters: Vec<_> = rows.lines().map(|line| line.split(',').nth(1).unwrap()).collect();
    assert!(clusters[1] == clusters[2] && clusters[2] != clusters[3]);
}
