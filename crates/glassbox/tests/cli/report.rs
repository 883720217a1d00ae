//! A page never flatters, and holds no row unless it is asked to.

use std::ops::Range;
use std::path::Path;

use core_data::internal::numeric::random::seeded;
use rand::RngExt;

use crate::support::Folder;

const METHODS: [&str; 9] = [
    "cbr --target left",
    "cbr --target pay",
    "stream --target left --variant c45",
    "granular --target pay",
    "granular --target pay --variant case2",
    "spatial --target left --x x --y y",
    "spatial --target pay --x x --y y",
    "spatial --target left --x x --y y --variant id3",
    "bn",
];

/// Staff with unrelated columns, so that only flattery can make a model look good.
fn staff(rows: impl Iterator<Item = u64>) -> String {
    let line = |row: u64| {
        let mut random = seeded(row);
        let [x, y, age, pay, left]: [usize; 5] =
            [(); 5].map(|()| random.random_range(100_000..1_000_000));
        format!("staff{row}x,{x}.5,{y}.5,{age}.25,{pay}.75,{}\n", ["no", "yes"][left % 2])
    };
    "staff_id,x,y,age,pay,left\n".to_owned() + &rows.map(line).collect::<String>()
}

fn folder(files: &[(&str, Range<u64>)]) -> Folder {
    let folder = Folder::new();
    files.iter().for_each(|(name, rows)| _ = folder.write(name, staff(rows.clone())));
    folder
}

fn page(folder: &Folder, arguments: &str) -> String {
    folder.run(&format!("report {arguments} -o page.html"));
    String::from_utf8(folder.read("page.html")).unwrap()
}

/// The first figure that `validate` or `score` printed, with its standard error.
fn first_figure(printed: &str) -> String {
    let line = printed.lines().find(|line| line.contains('±')).unwrap();
    let cell = line.split("  ").find(|cell| cell.contains('±')).unwrap();
    format!(" {}", cell.trim())
}

fn opening(page: &str) -> &str {
    page.split_once("</dl>").unwrap().0
}

#[test]
fn rows_that_were_learned_from_are_validated_and_new_ones_are_scored() {
    let folder = folder(&[("old.csv", 0..200), ("new.csv", 200..400), ("all.csv", 0..400)]);
    folder.write("some.csv", staff((50..150).rev()));
    for method in METHODS {
        let (name, options) = method.split_once(' ').unwrap_or((method, ""));
        folder.run(&format!("fit {name} old.csv {options} -o m"));
        let validated = first_figure(&folder.run(&format!("validate {name} old.csv {options}")));
        let old = page(&folder, "m old.csv");
        assert!(opening(&old).contains(&validated), "{method}: {validated}: {}", opening(&old));
        let scored = first_figure(&folder.run("score m new.csv"));
        assert!(opening(&page(&folder, "m new.csv")).contains(&scored), "{method}: {scored}");
        assert!(page(&folder, "m some.csv").contains("learned from these rows"), "{method}");
        let mixed = page(&folder, "m all.csv");
        let (_, rest) = mixed.split_once("Measured on ").expect(method);
        let rows: usize = rest.split(' ').next().unwrap().parse().unwrap();
        assert!((130..=200).contains(&rows), "{method}: {rows}");
    }
}

#[test]
fn validation_keeps_the_groups_and_sees_updates() {
    let folder = Folder::new();
    let visits = staff(0..200).replace("staff_id", "ward");
    let visits = visits.lines().enumerate().map(|(row, line)| match line.split_once(',') {
        Some((_, rest)) if row > 0 => format!("w{},{rest}\n", row / 5),
        _ => format!("{line}\n"),
    });
    folder.write("visits.csv", visits.collect::<String>()).write("bare.csv", staff(0..200));
    folder.write("new.csv", staff(200..400));
    let options = "visits.csv --target pay --group ward";
    folder.run(&format!("fit granular {options} -o m"));
    assert!(page(&folder, "m visits.csv").contains("grouped folds"));
    assert!(opening(&page(&folder, "m bare.csv")).contains("Not measured"));

    // Rows without a target were not learned from, and yet are nothing to measure on.
    folder.write("gaps.csv", staff(0..200).replace(",yes\n", ",\n"));
    folder.run("fit cbr gaps.csv --target left -o m");
    assert!(page(&folder, "m gaps.csv").contains("so it was validated"));

    folder.run("fit cbr bare.csv --target left -o m");
    folder.run("update m new.csv");
    assert!(page(&folder, "m new.csv").contains("so it was validated"));
}

#[test]
fn a_version_1_model_is_never_taken_at_its_word() {
    let (stored, folder) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/v1"), Folder::new());
    folder.write("rows.csv", std::fs::read(stored.join("rows.csv")).unwrap());
    for name in ["granular", "granular-ifcm", "spatial", "spatial-id3", "stream-c45", "bn"] {
        folder.write("m", std::fs::read(stored.join(name).with_extension("model")).unwrap());
        assert!(page(&folder, "m rows.csv").contains("does not record which rows"), "{name}");
    }
}

#[test]
fn single_rows_show_only_on_request() {
    let (folder, table) = (folder(&[("old.csv", 0..200)]), staff(0..200));
    // A threshold or a range may be one row's cell, but no page has three cells of one row.
    let shows_a_row = |page: &str| {
        let cells = |row: &str| {
            let wholes = row.split(',').take(5).map(|cell| cell.split('.').next().unwrap());
            wholes.filter(|whole| whole.len() > 5 && page.contains(whole)).count()
        };
        table.lines().skip(1).any(|row| cells(row) > 2)
    };
    let forest = "spatial --target left --x x --y y --variant forest";
    for method in METHODS.into_iter().chain(["stream --target left", "stream --target pay", forest])
    {
        let (name, options) = method.split_once(' ').unwrap_or((method, ""));
        folder.run(&format!("fit {name} old.csv {options} -o m"));
        for data in ["", "old.csv"] {
            let page = page(&folder, &format!("m {data}"));
            assert!(!shows_a_row(&page) && !page.contains("staff1"), "{method} {data}");
            assert!(
                ["IF near x", ", 1 row", ", 2 rows"].iter().all(|text| !page.contains(text)),
                "{method} {data}"
            );
        }
        if ["cbr", "bn"].contains(&name) {
            assert!(shows_a_row(&page(&folder, "m old.csv --cases")), "{method}");
        }
    }
}
