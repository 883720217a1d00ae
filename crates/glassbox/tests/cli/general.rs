//! What holds whatever the method.

use crate::support::Folder;

#[test]
fn inspect_shows_kinds_ranges_and_gaps() {
    let folder = Folder::new();
    folder.write("t.csv", "town;price\nLyon;1,5\nNice;\nLyon;4\n");
    let found = folder.json("inspect t.csv");
    assert_eq!(found["rows"], 3);
    assert_eq!(found["columns"][0]["commonest"][0], serde_json::json!(["Lyon", 2]));
    assert_eq!(
        (&found["columns"][1]["min"], &found["columns"][1]["missing"]),
        (&1.5.into(), &1.into())
    );
}

#[test]
fn a_mistyped_column_suggests_the_nearest() {
    let folder = Folder::new();
    folder.write("t.csv", "town,price\nLyon,1\n");
    assert!(folder.fail("inspect t.csv --ignore prise", 1).contains("did you mean `price`?"));
    folder.write("t.csv", "LB,NSP\n1,2\n");
    assert!(folder.fail("inspect t.csv --ignore nps", 1).contains("did you mean `NSP`?"));
}

#[test]
fn bad_usage_has_its_own_status() {
    assert!(Folder::new().fail("inspect", 2).contains("<DATA>"));
}

#[test]
fn completions_name_the_verbs() {
    assert!(Folder::new().run("completions bash").contains("validate"));
}
