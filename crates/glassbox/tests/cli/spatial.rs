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

/// A sloping bed with hollows.
fn depth(x: f64, y: f64) -> f64 {
    10.0 + x / 10.0 + 5.0 * (x / 25.0).cos() * (y / 30.0).sin()
}

/// Its depth at cells 10 wide, but for the south-west one.
fn soundings() -> Folder {
    let (folder, mut csv) = (Folder::new(), "x,y,depth\n".to_owned());
    for [x, y] in (1..300).map(|at| [at % 20, at / 20].map(|step| f64::from(10 * step + 5))) {
        csv += &format!("{x},{y},{:.1}\n", depth(x, y));
    }
    folder.write("lake.csv", csv);
    folder
}

const SOUND: &str = "spatial lake.csv --target depth --x x --y y";

#[test]
fn a_number_goes_through_every_verb() {
    let folder = soundings();
    let found = folder.json(&format!("validate {SOUND}"));
    assert!(
        found["r2"].as_f64().unwrap() > 0.99
            && found["blocked"]["coverage"].as_f64().unwrap() > 0.8
    );
    assert_eq!(folder.json(&format!("fit {SOUND} -o m"))["kind"], "spatial/regression");
    assert!(folder.run("predict m lake.csv --coverage 0.5").starts_with("prediction,lower,upper,"));
    assert!(folder.run("predict m lake.csv --geojson").contains("\"upper\":"));
    assert!(folder.run("explain m lake.csv --row 1").contains("24 neighbours"));
    folder.run("report m lake.csv -o page.html");
    let page = String::from_utf8(folder.read("page.html")).unwrap();
    assert!(
        ["Predicted depth", "Width of the interval", "Errors", "Variogram"]
            .iter()
            .all(|title| page.contains(title))
    );
    assert_eq!(
        folder.json(&format!("fit {SOUND} --variant rules -o m"))["holds_training_rows"],
        false
    );
    assert!(
        folder.fail(&format!("fit {SOUND} --variant forest -o m"), 2).contains("--task classify")
    );
}

#[test]
fn a_grid_is_written_from_the_north_west() {
    let folder = soundings();
    folder.run(&format!("fit {SOUND} -o m"));
    let grid = |arguments: &str| {
        folder.run(&format!("predict m {arguments} -o depth.asc"));
        let text = String::from_utf8(folder.read("depth.asc")).unwrap();
        let header =
            "ncols 20\nnrows 15\nxllcorner 0\nyllcorner 0\ncellsize 10\nNODATA_value -9999\n";
        let cells = text.strip_prefix(header).unwrap().split_whitespace();
        cells.map(|cell| cell.parse().unwrap()).collect::<Vec<f64>>()
    };
    let (whole, mut given) = (grid("--grid 10"), grid("lake.csv"));
    assert!((whole[19] - depth(195.0, 145.0)).abs() < 0.1);
    assert_eq!(std::mem::replace(&mut given[280], whole[280]), -9999.0);
    assert_eq!(given, whole);
    assert!(grid("--grid 10 --band upper")[280] > whole[280]);
    assert!(
        folder
            .run("predict m --grid 10")
            .starts_with("x,y,prediction,lower,upper,extrapolated\n5,145,")
    );
    folder.write("scattered.csv", "x,y\n5,5\n15,5\n29,7\n");
    assert!(
        folder.fail("predict m scattered.csv -o depth.asc", 1).contains("do not lie on a grid")
    );
}

#[test]
fn classes_make_a_grid_and_tests_are_data() {
    let folder = folder();
    folder.run(&format!("fit {FIT} --layer river.geojson -o m"));
    let test = &folder.json("show m")["trees"][0]["nodes"][0]["test"];
    assert_eq!(
        (&test["measure"], &test["threshold"]),
        (&json!({"kind": "layer", "layer": "river"}), &json!(200.0))
    );
    let notes = folder.output("predict m --grid 0.001 -o cover.asc").stderr;
    assert!(String::from_utf8(notes).unwrap().contains("1 is `dry`, 2 is `wet`"));
    folder.run("fit spatial plots.csv --target soil --lon east --lat north --variant id3 -o m");
    assert_eq!(
        folder.json("show m")["trees"][0]["nodes"][0]["test"]["levels"][0]["kind"],
        "category"
    );
    folder.fail("predict m --grid 0.001", 2);
}
