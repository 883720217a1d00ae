//! Each kind of test, and the neighbours' correction.

use spatial_dt::{Column, Learner, Mode, Model, Shapes, Spatial, SpatialModel, Stored, Table};

use crate::{accuracy, located, plane, scattered, worked_example};

fn rules() -> Spatial {
    Spatial::new("class", plane()).mode(Mode::Rules)
}

fn root(model: &SpatialModel) -> String {
    model.trees().next().unwrap().nodes[0].label()
}

#[test]
fn the_worked_example_is_one_disc() {
    let model = rules().fit(&worked_example()).unwrap();
    let tree = "within 4 of (7, 1): B (66.7%), 4 rows\nover 4 from (7, 1): A (66.7%), 4 rows\n";
    assert_eq!(model.trees().next().unwrap().to_string(), tree);
}

#[test]
fn shapes_are_found_at_the_magnitudes_of_utm() {
    let utm = |[x, y]: [f64; 2]| [714_000.0 + 10.0 * x, 9_560_000.0 + 10.0 * y];
    type Pattern = fn([f64; 2]) -> bool;
    let patterns: [(&str, Pattern); 3] = [
        ("north-east than", |[x, y]| x + y > 1.2),
        ("south-east than", |[x, y]| x - y > 0.3),
        ("long from south-west to north-east (4", |[x, y]| {
            (x + y - 1.0).hypot(4.0 * (x - y)) < 0.7
        }),
    ];
    for (words, is_in) in patterns {
        let model = rules().leaves(2).fit(&scattered(3000, 0, utm, is_in)).unwrap();
        assert!(root(&model).contains(words), "{model}");
        assert!(accuracy(&model, &scattered(1000, 1, utm, is_in)) > 0.97, "{model}");
    }
}

/// A table whose places say nothing, with one more column.
fn with_column(column: Column, is_in: impl Fn(usize) -> bool) -> Table {
    let classes = (0..column.row_count()).map(|row| if is_in(row) { "in" } else { "out" });
    located(&vec![[0.0; 2]; column.row_count()], classes).with(column).unwrap()
}

#[test]
fn a_sum_is_found_and_prints_as_it_is_applied() {
    let (width, depth) = (|row| (row % 37) as f64, |row| (row % 41) as f64 / 10.0);
    let table = with_column(Column::numbers("width", (0..1517).map(width)), |row| {
        width(row) - 8.5 * depth(row) > 1.02
    });
    let table = table.with(Column::numbers("depth", (0..1517).map(depth))).unwrap();
    let model = rules().leaves(2).fit(&table).unwrap();
    let question = root(&model);
    let (limit, weight) = question
        .strip_prefix("width is low for its depth (width <= ")
        .unwrap()
        .split_once(" + ")
        .unwrap();
    let [weight, limit] =
        [weight.trim_end_matches(" * depth)?"), limit].map(|text| text.parse::<f64>().unwrap());
    assert!((weight - 8.5).abs() < 0.5, "{question}");
    for (row, answer) in model.predict(&table).unwrap().iter().enumerate() {
        assert_eq!(answer.label() == "out", width(row) - weight * depth(row) <= limit);
    }
}

#[test]
fn gaps_go_to_the_side_that_they_resemble() {
    let sizes = || {
        Column::numbers(
            "size",
            (0..90).map(|row| if row < 10 { f64::NAN } else { f64::from(row / 10) }),
        )
    };
    for (cut, question) in [(10, "size is known?"), (30, "size <= 2.5 (or missing)?")] {
        let table = with_column(sizes(), |row| row < cut);
        let model = rules().fit(&table).unwrap();
        assert_eq!((root(&model).as_str(), accuracy(&model, &table)), (question, 1.0));
    }
}

#[test]
fn a_thousand_categories_split_at_once_and_a_new_one_joins_the_majority() {
    let codes = Column::categories("code", (0..20_000).map(|row| format!("c{}", row % 1000)));
    let table = with_column(codes, |row| row % 1000 % 3 == 0);
    let model = rules().fit(&table).unwrap();
    assert_eq!((model.leaf_count(), accuracy(&model, &table)), (2, 1.0));
    assert_eq!(accuracy(&model, &with_column(Column::categories("code", ["new"]), |_| false)), 1.0);
}

#[test]
fn adjacent_floats_are_parted() {
    let table =
        with_column(Column::numbers("size", [1.0, 1f64.next_up()].repeat(20)), |row| row % 2 == 0);
    assert_eq!(accuracy(&Spatial::new("class", plane()).fit(&table).unwrap(), &table), 1.0);
}

#[test]
fn a_layer_becomes_a_distance() {
    let near_road = |[x, y]: [f64; 2]| (y - 0.5).abs() < 0.08 || (x - 0.3).abs() < 0.08;
    let roads = Shapes::new().line([[0.0, 0.5], [1.0, 0.5]]).line([[0.3, 0.0], [0.3, 1.0]]);
    let model =
        rules().layer("roads", roads).fit(&scattered(1500, 0, |point| point, near_road)).unwrap();
    assert!(
        root(&model).starts_with("within 0.0") && root(&model).ends_with(" of roads?"),
        "{model}"
    );
    let loaded: SpatialModel =
        rmp_serde::from_slice(&rmp_serde::to_vec_named(&model).unwrap()).unwrap();
    assert!(accuracy(&loaded, &scattered(500, 1, |point| point, near_road)) > 0.99);
}

#[test]
fn neighbours_behind_a_barrier_do_not_count() {
    let stripes = |[x, _]: [f64; 2]| (x * 8.0) as u32 % 2 == 1;
    let walls = (1..8)
        .map(|at| f64::from(at) / 8.0)
        .fold(Shapes::new(), |walls, x| walls.line([[x, -1.0], [x, 2.0]]));
    let [train, test] = [0, 1].map(|seed| scattered(400, seed, |point| point, stripes));
    let alone = Spatial::new("class", plane()).leaves(1);
    let (open, walled) =
        (alone.fit(&train).unwrap(), alone.barriers(walls.clone()).fit(&train).unwrap());
    assert!(accuracy(&open, &test) < 0.92 && accuracy(&walled, &test) == 1.0);
    assert!(rules().barriers(walls).fit(&train).is_err());

    let why = walled.explain(&test, 0).unwrap();
    let nearby = why.nearby.unwrap();
    assert_eq!(nearby.counts.iter().sum::<u32>() as usize + nearby.behind_barriers, 20);
    let [first, second] =
        [0, 1].map(|class| why.blended.probabilities()[class] * nearby.factors[class]);
    assert!((why.answer.probabilities()[0] - first / (first + second)).abs() < 1e-12);
}

#[test]
fn all_the_rows_at_a_place_count_in_any_order() {
    // Each town is four fifths one class, and its first rows are the other fifth.
    let town = |row: usize| row / 100;
    let class =
        |row: usize| if (town(row) * 7 % 5 < 2) == (row % 100 >= 20) { "in" } else { "out" };
    let points: Vec<_> =
        (0..3600).map(|row| [town(row) % 6, town(row) / 6].map(|at| at as f64)).collect();
    let sorted = located(&points, (0..3600).map(class));
    let reversed = sorted.take_rows(&Vec::from_iter((0..3600).rev())).unwrap();
    let [first, second] = [&sorted, &reversed]
        .map(|rows| Spatial::new("class", plane()).leaves(1).fit(rows).unwrap());
    assert_eq!(accuracy(&first, &sorted), 0.8);
    assert_eq!(first.predict(&sorted).unwrap(), second.predict(&sorted).unwrap());
    assert_eq!(first.explain(&sorted, 0).unwrap().nearby.unwrap().counts.iter().sum::<u32>(), 100);
}

#[test]
fn a_few_odd_rows_get_no_leaf_that_answers_as_its_sibling() {
    let table =
        with_column(Column::numbers("size", (0..109).map(|row| f64::from(row) / 7.0)), |row| {
            row > 3 && row % 7 != 0
        });
    assert_eq!(rules().fit(&table).unwrap().leaf_count(), 1);
}

#[test]
fn many_classes_are_corrected_without_a_probability_for_each_row_and_class() {
    let patches = |rows: usize, seed| {
        let table = scattered(rows, seed, |point| point, |_| true);
        let cell = |name, row| (table.column(name).unwrap().encoded(row) * 10.0) as u32;
        let classes = (0..rows).map(|row| format!("{}-{}", cell("x", row), cell("y", row)));
        table.with(Column::categories("class", classes)).unwrap()
    };
    let model = Spatial::new("class", plane()).leaves(16).fit(&patches(8000, 0)).unwrap();
    assert!(accuracy(&model, &patches(500, 1)) > 0.85);
    assert!(model.to_bytes().unwrap().len() < 8000 * 100);
}
