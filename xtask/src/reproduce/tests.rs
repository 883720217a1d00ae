use glassbox_report::Chart;
use tempfile::TempDir;

use super::*;

fn findings(accuracy: f64, label: &str, seconds: f64) -> Result<Findings> {
    let mut findings = Findings::new("A paper", "Its citation.");
    findings
        .table("Table 1", ["Method", "Paper", "Ours", "Time"])
        .row(label, [Cell::text("0.9"), Cell::spread([0.7, accuracy], 2), Cell::timing(seconds)]);
    findings
        .claim("It is accurate", "above 0.8", "see Table 1", Verdict::of(accuracy > 0.8, false))
        .headline("It is right", "0.9", format!("{accuracy:.1}"));
    findings.figure(Chart::new("Fig 1: accuracy", "x", "y").line("Ours", [(1.0, accuracy)]));
    Ok(findings)
}

const FIRST: Paper = ("first", || findings(0.9, "CBR", 1.0));
const SECOND: Paper = ("second", || findings(0.6, "ID3", 1.0));

fn blessed() -> TempDir {
    let root = tempfile::tempdir().unwrap();
    paths::write(&root.path().join("xtask/baselines.toml"), "").unwrap();
    reproduce(&Options { bless: true, ..Options::default() }, &[FIRST, SECOND], root.path())
        .unwrap();
    root
}

fn check(root: &TempDir, papers: &[Paper]) -> Result<(), String> {
    let options = Options { check: true, ..Options::default() };
    reproduce(&options, papers, root.path()).map_err(|error| format!("{error:#}"))
}

#[test]
fn the_check_forgives_timings_and_rounding() {
    let slower: Paper = ("first", || findings(0.9 + 1e-9, "CBR", 5.0));
    assert_eq!(check(&blessed(), &[slower, SECOND]), Ok(()));
}

#[test]
fn the_check_fails_naming_what_changed() {
    let root = blessed();
    let cases: [(fn() -> _, &str); 6] = [
        (
            || findings(0.90001, "CBR", 1.0),
            "first: `Table 1 / CBR / Ours` moved from 0.8 (0.7 to 0.9)",
        ),
        (
            || findings(0.75, "CBR", 1.0),
            "It is accurate` moved from \"holds\" to \"not reproduced\"",
        ),
        (|| findings(0.9, "DMC", 1.0), "`Table 1 / CBR / Ours` vanished"),
        (|| findings(0.9, "DMC", 1.0), "`Table 1 / DMC / Ours` appeared"),
        (|| findings(0.9, "DMC", 1.0), "docs/results/first.md is out of date"),
        (|| findings(f64::NAN, "CBR", 1.0), "`Table 1 / CBR / Ours` is not a number"),
    ];
    for (changed, expected) in cases {
        let error = check(&root, &[("first", changed), SECOND]).unwrap_err();
        assert!(error.contains(expected) && !error.contains("second"), "{error}");
    }
    assert!(
        check(&root, &[FIRST]).unwrap_err().contains("second: `Table 1 / ID3 / Ours` vanished")
    );
}

#[test]
fn blessing_one_paper_leaves_the_others() {
    let root = blessed();
    let changed: Paper = ("first", || findings(0.5, "CBR", 1.0));
    let options = Options { paper: Some("first".into()), bless: true, check: false };
    reproduce(&options, &[changed, ("second", || findings(0.1, "ID3", 1.0))], root.path()).unwrap();
    assert_eq!(check(&root, &[changed, SECOND]), Ok(()));
}

#[test]
fn timings_reach_the_site_but_not_the_docs() {
    let root = blessed();
    let read = |file: &str| fs::read_to_string(root.path().join(file)).unwrap();
    let docs = read("docs/results/first.md");
    assert!(docs.ends_with("| CBR | 0.9 | 0.80 (0.70 to 0.90) |\n"), "{docs}");
    assert!(read("target/reproduce/first/table-1.csv").ends_with(",1.00 s\n"));
    let plot = read("target/reproduce/first/fig-1-accuracy.svg");
    assert!(read("target/reproduce/index.html").contains(&plot));
}

#[test]
fn the_page_opens_on_headlines_that_link_to_their_papers() {
    let page = fs::read_to_string(blessed().path().join("target/reproduce/index.html")).unwrap();
    let (opening, _) = page.split_once(r#"<h2 id="a-paper">"#).unwrap();
    let row = r##"<a href="#a-paper">A paper</a></td><td>It is right</td>"##;
    assert!(opening.contains(row) && opening.contains("<td>not reproduced</td>"), "{opening}");
}

#[test]
fn verdicts_follow_the_share_of_seeds() {
    let verdicts = [8, 7, 5, 4].map(|wins| Verdict::over_seeds((0..10).map(|seed| seed < wins)));
    assert_eq!(verdicts, [Verdict::Holds, Verdict::Weak, Verdict::Weak, Verdict::NotReproduced]);
}
