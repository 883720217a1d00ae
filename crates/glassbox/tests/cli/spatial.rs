//! `spatial` through every verb.

use serde_json::{Value, json};

use crate::support::Folder;

const FIT: &str = "spatial plots.csv --target cover --lon east --lat north";

/// A grid of plots, wet within two steps of a river that runs north, as CSV and as GeoJSON.
fn folder() -> Folder {
    let (folder, mut csv, mut features) =
        (Folder::new(), "east,north,soil,cover\n".to_owned(), Vec::new());
    for plot in 0..400 {
        let (east, north) =
            (f64::from(-93_610 + plot % 20) / 1e3, f64::from(42_000 + plot / 20) / 1e3);
        let (soil, cover) = (
            ["clay", "sand, \"fine\""][usize::from(plot % 3 == 0)],
            if (8..=12).contains(&(plot % 20)) { "wet" } else { "dry" },
        );
        csv += &format!("{east},{north},\"{}\",{cover}\n", soil.replace('"', "\"\""));
        let point = json!({"type": "Point", "coordinates": [east, north, 300.0]});
        features.push(json!({"type": "Feature", "id": format!("p{plot}"), "geometry": point, "properties": {"cover": cover, "soil": soil}}));
    }
    let river = json!({"type": "LineString", "coordinates": [[-93.6, 41.9], [-93.6, 42.1]]});
    let plots = json!({"type": "FeatureCollection", "features": features});
    folder
        .write("plots.csv", csv)
        .write("river.geojson", river.to_string())
        .write("plots.geojson", format!("\u{feff}{plots}"));
    folder
}

#[test]
fn a_model_holds_its_layer_and_speaks_in_metres() {
    let folder = folder();
    let fitted =
        folder.run(&format!("fit {FIT} --layer river.geojson --barriers river.geojson -o m"));
    assert!(fitted.contains("2 rules") && fitted.contains("locations"), "{fitted}");
    folder.fail(&format!("fit {FIT} --layer river.geojson -o river.geojson"), 2);
    std::fs::remove_file(folder.path("river.geojson")).unwrap();
    assert!(folder.run("show m").contains("within 200 m of river: wet"));
    assert!(folder.run("show m --dot").contains("0 -> 1 [label=\"yes\"]"));
    assert_eq!(folder.json("score m plots.csv")["accuracy"], 1.0);
    assert!(folder.run("predict m plots.csv --explain").contains("behind a barrier"));
    folder.run("report m plots.geojson -o page.html");
    assert!(String::from_utf8(folder.read("page.html")).unwrap().contains("The map"));
}

#[test]
fn geojson_goes_in_and_comes_out() {
    let folder = folder();
    folder.run(&format!("fit {FIT} -o m"));
    folder.run(&format!("fit {} -o same", FIT.replace(".csv", ".geojson")));
    assert_eq!(folder.run("predict m plots.csv"), folder.run("predict same plots.geojson"));
    let written: Value =
        serde_json::from_str(&folder.run("predict m plots.geojson --geojson --explain --keep id"))
            .unwrap();
    let feature = &written["features"][390];
    assert_eq!(feature["geometry"], json!({"type": "Point", "coordinates": [-93.6, 42.019]}));
    assert_eq!(
        [&feature["properties"]["id"], &feature["properties"]["prediction"]],
        ["p390", "wet"]
    );
    assert!(
        folder.fail("predict m river.geojson", 1).contains("feature 1: a row must be one point")
    );
    folder.write("swapped.csv", "east,north,soil\n-93.6,42,clay\n42,-93.6,clay\n");
    let output = folder.output("predict m swapped.csv");
    let [answers, notes] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(
        output.status.success() && answers.lines().nth(2).unwrap().starts_with(",,"),
        "{answers}"
    );
    assert!(notes.contains("left 1 row unanswered") && notes.contains("line 3, column `north`"));
    folder.write("swapped.csv", "east,north,soil\n42,-93.6,clay\n");
    assert!(folder.fail("predict m swapped.csv", 1).contains("no row could be answered"));
}

#[test]
fn every_variant_is_validated_on_both_kinds_of_fold() {
    let folder = folder();
    for (variant, reads_place) in [
        ("rules", true),
        ("forest", true),
        ("id3", false),
        ("euclidean", false),
        ("distribution", false),
    ] {
        let found = folder.json(&format!("validate {FIT} --variant {variant}"));
        assert_eq!(
            (&found["blocked"]["rows"], &found["random"]["accuracy"]),
            (&json!(400), &found["accuracy"])
        );
        assert_eq!(found["accuracy"].as_f64().unwrap() > 0.95, reads_place, "{variant}");
    }
    folder.fail("validate spatial plots.csv --target cover", 2);
    folder.fail(&format!("validate {FIT} --gain-ratio"), 2);
}
