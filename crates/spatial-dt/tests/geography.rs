//! Degrees, swapped coordinates and blocked folds.

use spatial_dt::{
    Coordinates, CrossValidation, Grid, Learner, Mode, Model, Spatial, Table, blocked_folds,
};

use crate::{accuracy, located, plane, scattered};

fn degrees() -> Coordinates {
    Coordinates::degrees("x", "y")
}

fn is_central([x, y]: [f64; 2]) -> bool {
    (x - 0.5).hypot(y - 0.5) < 0.3
}

fn fiji([x, y]: [f64; 2]) -> [f64; 2] {
    [(x + 359.5) % 360.0 - 180.0, y - 0.5]
}

fn pole([x, y]: [f64; 2]) -> [f64; 2] {
    [(y - 0.5).atan2(x - 0.5).to_degrees(), 90.0 - (x - 0.5).hypot(y - 0.5)]
}

#[test]
fn a_disc_across_the_antimeridian_or_a_pole_has_its_true_radius() {
    for place in [fiji, pole] {
        let model = Spatial::new("class", degrees())
            .mode(Mode::Rules)
            .leaves(2)
            .fit(&scattered(4000, 0, place, is_central))
            .unwrap();
        let condition = &model.boundaries()[0].condition;
        let kilometres: f64 = condition
            .strip_prefix("within ")
            .unwrap()
            .split(" km of")
            .next()
            .unwrap()
            .parse()
            .unwrap();
        assert!((kilometres - 0.3 * 111.195).abs() < 0.7, "{condition}");
        assert!(accuracy(&model, &scattered(500, 1, place, is_central)) > 0.97);
    }
}

#[test]
fn coordinates_that_cannot_be_right_are_refused_with_the_cause() {
    let refusal =
        |table: &Table| Spatial::new("class", degrees()).fit(table).unwrap_err().to_string();
    let globe = scattered(200, 0, |[x, y]| [360.0 * x - 180.0, 120.0 * y - 60.0], is_central);
    assert!(refusal(&globe).contains("one model covers 5000 km"));
    let swapped = refusal(&located(&[[42.0, -93.6]], ["in"]));
    assert!(
        swapped.starts_with("row 0, column `y`: -93.6 is not a latitude")
            && swapped.contains("swapped")
    );
    assert!(refusal(&located(&[[f64::NAN, 1.0]], ["in"])).contains("no row has both coordinates"));

    let model = Spatial::new("class", degrees())
        .fit(&scattered(200, 0, |[x, y]| [x + 2.0, y + 48.0], is_central))
        .unwrap();
    let answer = |point| model.explain(&located(&[point], ["in"]), 0);
    assert!(answer([48.5, 2.5]).unwrap_err().to_string().contains("swapped"));
    assert!(!answer([2.5, 48.5]).unwrap().extrapolated);
    assert!(
        [[-177.5, -48.5], [f64::NAN; 2]].iter().all(|&point| answer(point).unwrap().extrapolated)
    );
}

#[test]
fn blocked_folds_test_each_row_once_and_none_is_empty() {
    let outlier = |[x, y]: [f64; 2]| if x < 0.01 { [1e6; 2] } else { [x, y] };
    for (table, coordinates) in [
        (scattered(500, 0, |point| point, is_central), plane()),
        (scattered(500, 0, |[x, _]| [7.0, (x * 40.0).round()], is_central), plane()),
        (scattered(500, 0, outlier, is_central), plane()),
        (scattered(500, 0, fiji, is_central), degrees()),
    ] {
        for count in [2, 5, 30] {
            let folds = blocked_folds(&table, &coordinates, count).unwrap();
            assert!(
                folds.len() == count
                    && folds.iter().all(|fold| (1..400).contains(&fold.test.len()))
            );
            let mut tested: Vec<usize> = folds.into_iter().flat_map(|fold| fold.test).collect();
            tested.sort_unstable();
            assert!(tested.into_iter().eq(0..500));
        }
    }
    assert!(blocked_folds(&located(&[[1.0; 2]; 9], ["in"; 9]), &plane(), 2).is_err());
}

#[test]
fn a_row_without_a_coordinate_is_skipped_and_counted() {
    let table = scattered(200, 0, |[x, y]| [if x < 0.03 { f64::NAN } else { x }, y], is_central);
    let (learner, gaps) =
        (Spatial::new("class", plane()), table.column("x").unwrap().missing_count());
    let validation = CrossValidation::new().run(&learner, &table).unwrap();
    for notes in [learner.fit(&table).unwrap().notes(), &validation.notes] {
        assert_eq!(notes[0].to_string(), format!("skipped {gaps} rows with a missing coordinate"));
    }
    let tested: usize =
        blocked_folds(&table, &plane(), 5).unwrap().iter().map(|fold| fold.test.len()).sum();
    assert_eq!(tested, 200 - gaps);
}

#[test]
fn a_grid_covers_the_rows_across_the_antimeridian() {
    let model = Spatial::new("class", degrees()).fit(&scattered(500, 0, fiji, is_central)).unwrap();
    let grid = model.map().grid(0.1).unwrap();
    assert!((10..=12).contains(&grid.columns) && (10..=12).contains(&grid.rows), "{grid:?}");
    let answers = model.predict(&model.map().cells(&grid, 0..grid.cell_count()).unwrap()).unwrap();
    // The disc has an area of 28 cells.
    assert!(answers.iter().filter(|answer| answer.label() == "in").count().abs_diff(28) <= 4);
    assert!([0.0, f64::NAN, 100.0, 1e-5].iter().all(|&cell| model.map().grid(cell).is_err()));
}

#[test]
fn a_grid_is_found_from_rounded_centres_with_holes() {
    let centre =
        |at: i32| [at % 300, at / 300].map(|step| (f64::from(step) / 120.0 * 1e4).round() / 1e4);
    let mut centres: Vec<_> =
        (0..6000).filter(|at| at % 7 != 3 && at % 300 != 9).map(centre).collect();
    let grid = Grid::of_centres(&centres).unwrap();
    assert!((grid.columns, grid.rows) == (300, 20) && (120.0 * grid.cell - 1.0).abs() < 1e-4);
    assert_eq!(grid.position(centre(301)), Some(18 * 300 + 1));
    assert!(Grid::of_centres(&[[0.0, 0.0], [0.01, 0.07], [0.93, 0.55]]).is_err());
    centres[5][1] += 0.003;
    assert!(Grid::of_centres(&centres).unwrap_err().to_string().contains("do not lie on a grid"));
}
