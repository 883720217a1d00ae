use crate::support::Folder;

/// Rows in which `load` depends on `mode`, and `heat` on `load`.
fn plant(rows: std::ops::Range<u64>, drift: f64) -> String {
    let line = |row: u64| {
        let mut random = core_data::internal::numeric::random::seeded(row);
        let mut noise = || {
            core_data::internal::numeric::random::permutation(1000, &mut random)[0] as f64 / 500.0
        };
        let (mode, base) = if noise() < 1.0 { ("idle", 0.0) } else { ("busy", 5.0) };
        let load = base + noise() + noise();
        format!("{mode},{load:.3},{:.3}\n", 2.0 * load + noise() + noise() + drift)
    };
    format!("mode,load,heat\n{}", rows.map(line).collect::<String>())
}

fn fitted(options: &str) -> Folder {
    let folder = Folder::new();
    folder.write("train.csv", plant(0..400, 0.0)).write("drifted.csv", plant(400..600, 1.5));
    folder
        .write("edges.csv", "from,to\nmode,load\nload,heat\n")
        .write("heat.csv", "from,to\nload,heat\n");
    folder.run(&format!("fit bn train.csv -o m {options}"));
    folder
}

#[test]
fn a_network_answers_queries_and_fills_gaps() {
    let folder = fitted("--edges edges.csv");
    let answers = folder.json("query m --given heat=16");
    assert_eq!(answers["mode"]["likeliest"], "busy");
    assert!((answers["load"]["mean"].as_f64().unwrap() - 7.0).abs() < 0.2);
    assert!(folder.fail("query m --given mode=off", 1).contains("never seen `off`"));
    assert!(folder.fail("query m --given heat", 2).contains("COL=VALUE"));

    folder.write("gaps.csv", "id,mode,load,heat\n007,,7,16\n");
    assert_eq!(folder.run("impute m gaps.csv"), "id,mode,load,heat\n007,busy,7,16\n");
    assert_eq!(folder.run("sample m --rows 5").lines().count(), 6);
    assert!(folder.run("show m --dot").contains("\"load\" -> \"heat\";"));
}

#[test]
fn dates_stay_dates() {
    let folder = Folder::new();
    let line = |row: u32| format!("2024-03-{:02},{}.{}\n", 1 + row % 29, 1 + row % 29, row % 7);
    folder.write("train.csv", format!("day,level\n{}", (0..200).map(line).collect::<String>()));
    folder.run("fit bn train.csv --include day -o m");
    folder.write("gaps.csv", "day,level\n,10.3\n2024-03-05 06:30:00,5.1\n");
    assert_eq!(
        folder.run("impute m gaps.csv"),
        "day,level\n2024-03-10,10.3\n2024-03-05 06:30:00,5.1\n"
    );
    let drawn = folder.run("sample m --rows 9");
    assert!(drawn.lines().skip(1).all(|line| line.starts_with("2024-") && &line[10..11] == ","));
    assert!(folder.run("query m --given level=10.3").starts_with("day: mean 2024-03-10"));
    let level = &folder.json("query m --given day=2024-03-20")["level"];
    assert!((level["mean"].as_f64().unwrap() - 20.3).abs() < 0.2);
}

#[test]
fn an_update_names_the_changed_node_and_a_dry_run_saves_nothing() {
    let folder = fitted("--edges edges.csv");
    let score = || folder.json("score m drifted.csv")["mean_loglik"].as_f64().unwrap();
    let (bytes, before) = (folder.read("m"), score());
    assert_eq!(
        folder.json("update m drifted.csv --dry-run")["changed"],
        serde_json::json!(["heat"])
    );
    assert_eq!(folder.read("m"), bytes);
    folder.fail("update m drifted.csv --changed heat", 2);
    folder.run("update m drifted.csv");
    assert!(score() > before + 0.5);
}

#[test]
fn the_papers_method_is_told_which_node_changed() {
    let folder = fitted("--variant em-hs --edges heat.csv");
    let report = folder.json("update m drifted.csv --changed heat --iterations 2000");
    assert_eq!(report["searched"], serde_json::json!(["load"]));
    assert!(report["gain"].as_f64().unwrap() > 0.5);
    folder.fail("fit bn train.csv --edges heat.csv -o heat.csv", 2);
}

#[test]
fn a_mixture_clusters_the_numbers() {
    let folder = Folder::new();
    folder.write("train.csv", plant(0..200, 0.0));
    let fit = folder.json("cluster gmm train.csv --clusters 2 --iterations 7 --tolerance 0");
    assert_eq!(fit["iterations"], 7);
    let rows = folder.run("cluster gmm train.csv --clusters 2 --keep mode");
    let pairs: std::collections::BTreeSet<&str> =
        rows.lines().skip(1).map(|line| &line[..6]).collect();
    assert_eq!(pairs.len(), 2, "{pairs:?}");
}

#[test]
fn any_column_is_predicted_and_evidence_may_be_a_range_or_forced() {
    let folder = fitted("--edges edges.csv");
    folder.write("new.csv", "load,heat\n7,16\n");
    assert!(
        folder.run("predict m new.csv --target mode").lines().nth(1).unwrap().starts_with("busy,")
    );
    let heat = folder.run("predict m train.csv --target heat --coverage 0.5");
    assert!(heat.starts_with("prediction,lower,upper,extrapolated\n"));
    assert!(folder.run("predict m train.csv").starts_with("log_density,oddness,extrapolated\n"));

    let busy = |evidence: &str| {
        folder.json(&format!("query m {evidence}"))["mode"]["probabilities"]["busy"]
            .as_f64()
            .unwrap()
    };
    assert!(busy("--given heat>13") > 0.95 && busy("--given heat>3 heat<=8") < 0.05);
    assert_eq!(busy("--do load=7"), busy("--target mode"));
    let drawn = folder.run("sample m --rows 20 --given mode=idle load>=3");
    let load = |line: &str| line.strip_prefix("idle,")?.split(',').next()?.parse::<f64>().ok();
    assert!(drawn.lines().skip(1).all(|line| load(line) >= Some(3.0)), "{drawn}");
    assert!(folder.fail("query m --joint --target mode load", 1).contains("holds numbers"));
    assert!(folder.fail("show m --bif", 1).contains("only categories"));
}

#[test]
fn a_network_of_categories_goes_through_a_bif_file() {
    let folder = Folder::new();
    let line = |row: usize| ["dry,0\n", "dry,0\n", "dry,0\n", "dry,1\n", "wet,1\n"][row % 5];
    folder.write("train.csv", format!("sky,late\n{}", (0..200).map(line).collect::<String>()));
    folder.run("fit bn train.csv -o m");
    folder.write("net.bif", folder.run("show m --bif"));
    for query in ["--given late=1", "--joint", "--likeliest"] {
        assert_eq!(
            folder.run(&format!("query net.bif {query}")),
            folder.run(&format!("query m {query}"))
        );
    }
    let best = &folder.json("query net.bif --likeliest")["combinations"][0];
    assert_eq!(best["categories"], serde_json::json!(["dry", "0"]));
    assert!(folder.json("score net.bif train.csv")["mean_loglik"].as_f64().unwrap() > -0.96);
}
