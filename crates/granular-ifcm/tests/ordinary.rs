//! What real tables are full of: signs and limits, long tails, rare groups, gaps, copies, groups and time.

use granular_ifcm::{Column, Granular, GranularModel, Interval, Learner, Model, Table};

use crate::{assert_explanations_add_up, assert_near, fit, normals, numbers, plant, quality};

/// Normal columns `a` and `b`, and the `target` of a row's number, its two cells and some noise.
fn table(rows: usize, seed: u64, target: impl Fn(usize, [f64; 3]) -> f64) -> Table {
    let [a, b, noise] = [0, 1, 2].map(|part| normals(rows, 10 * seed + part));
    let y = Column::numbers("y", (0..rows).map(|row| target(row, [a[row], b[row], noise[row]])));
    Table::new([Column::numbers("a", a), Column::numbers("b", b), y]).unwrap()
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

fn rmse(model: &GranularModel, rows: &Table) -> f64 {
    let answers = model.predict(rows).unwrap().into_iter().zip(numbers(rows, "y"));
    mean(answers.map(|(answer, actual)| (answer.prediction - actual).powi(2))).sqrt()
}

fn least(answers: &[Interval]) -> f64 {
    answers.iter().map(|answer| answer.lower).fold(f64::INFINITY, f64::min)
}

fn blanked(rows: &Table, columns: &[&str]) -> Table {
    let blank = |name: &str| match name {
        "mode" => Column::categories(name, vec![""; rows.row_count()]),
        _ => Column::numbers(name, vec![f64::NAN; rows.row_count()]),
    };
    columns.iter().fold(rows.clone(), |rows, name| rows.with(blank(name)).unwrap())
}

#[test]
fn skewed_targets_keep_their_sign_and_their_mean() {
    let claims =
        table(3000, 1, |_, [a, b, noise]| f64::from(noise + 0.3 * a > 2.1) * (6.0 + b).exp());
    let prices = table(300, 2, |_, [a, _, noise]| (1.0 + 0.5 * a + noise).exp());
    for rows in [claims, prices] {
        let model = fit(&rows);
        let answers = model.predict(&rows).unwrap();
        let ratio = mean(answers.iter().map(|one| one.prediction))
            / mean(numbers(&rows, "y").iter().copied());
        assert_near([ratio], &[1.0], 0.03);
        assert!(least(&answers) >= 0.0);
        assert_explanations_add_up(&model, &rows);
    }
}

#[test]
fn a_pile_is_a_limit_unless_the_user_knows_better() {
    let marks = table(2000, 1, |_, [a, _, noise]| (80.0 + 15.0 * a + 5.0 * noise).min(100.0));
    let greatest = |model: GranularModel| {
        model.predict(&marks).unwrap().iter().map(|one| one.upper).fold(0.0, f64::max)
    };
    let model = fit(&marks);
    assert_eq!((model.floor(), model.ceiling()), (Some(0.0), Some(100.0)));
    assert_eq!(greatest(model), 100.0);
    let given = |floor, ceiling| Granular::new("y").bounds(floor, ceiling).fit(&marks);
    assert!(greatest(given(None, None).unwrap()) > 100.0);
    assert_eq!(greatest(given(None, Some(90.0)).unwrap()), 90.0);
    assert!(given(Some(5.0), Some(5.0)).is_err() && given(Some(f64::NAN), None).is_err());
    let free = fit(&plant(500, 1));
    assert_eq!((free.floor(), free.ceiling()), (None, None));
}

#[test]
fn a_rare_group_is_learned_and_a_lone_wild_target_is_not() {
    let with_plans = |seed, wild: f64| {
        let is_rare = |row: usize| row.is_multiple_of(67);
        let rows = table(4000, seed, |row, [a, _, noise]| match row {
            5 if wild > 0.0 => wild,
            _ => 50.0 + 5.0 * a + noise + 900.0 * f64::from(is_rare(row)),
        });
        let plans = (0..4000).map(|row| if is_rare(row) { "gold" } else { "basic" });
        rows.with(Column::categories("plan", plans)).unwrap()
    };
    for wild in [0.0, 950.0, 1e9] {
        let found = rmse(&fit(&with_plans(1, wild)), &with_plans(2, 0.0));
        assert!(found < 1.15, "{wild}: {found}");
    }
    let notes = fit(&with_plans(1, 1e9)).notes().to_vec();
    assert!(notes.iter().any(|note| note.to_string().contains("1 row whose `y` lies far")));
}

#[test]
fn intervals_widen_for_inputs_that_training_always_had() {
    let (mut model, test) = (fit(&plant(3000, 1)), plant(4000, 2));
    for coverage in [0.6, 0.9] {
        model.set_coverage(coverage).unwrap();
        for columns in
            [&["a"][..], &["b"], &["mode"], &["a", "b"], &["b", "mode"], &["a", "b", "mode"]]
        {
            let found = quality(&model, &blanked(&test, columns)).coverage();
            assert!((found - coverage).abs() < 0.05, "{columns:?} at {coverage}: {found}");
        }
    }
    let why = model.explain(&blanked(&test, &["a"]), 0).unwrap().to_string();
    assert!(
        why.contains("for missing or unseen inputs") && why.contains("extrapolated: a is missing"),
        "{why}"
    );
}

#[test]
fn many_slight_gaps_add_up_where_a_floor_leaves_coverage_to_spare() {
    let names = ["c", "d", "e", "f", "g", "h", "i", "j", "k", "l"];
    let rows = |seed: u64| {
        let cells: Vec<Vec<f64>> = (0..10).map(|at| normals(3000, 100 * seed + at)).collect();
        let sum = |row: usize| cells.iter().map(|column| 0.5 * column[row]).sum::<f64>();
        let rows = table(3000, seed, |row, [.., noise]| (sum(row) + noise).max(0.0));
        let columns =
            names.iter().zip(&cells).map(|(name, cells)| Column::numbers(name, cells.clone()));
        columns.fold(rows, |rows, column| rows.with(column).unwrap())
    };
    let found = quality(&fit(&rows(1)), &blanked(&rows(2), &names)).coverage();
    assert!(found > 0.85, "{found}");
}

#[test]
fn a_gap_can_tell_the_target() {
    let rows = |seed| {
        let rows = table(1000, seed, |row, [.., noise]| 10.0 * f64::from(row % 3 == 0) + noise);
        let b = numbers(&rows, "b")
            .iter()
            .zip(0..)
            .map(|(&b, row)| if row % 3 == 0 { f64::NAN } else { b });
        rows.with(Column::numbers("b", b)).unwrap()
    };
    let model = fit(&rows(1));
    assert!(rmse(&model, &rows(2)) < 1.05);
    assert_near(model.effects()[0].missing, &[20.0 / 3.0], 0.3);
}

#[test]
fn copies_are_no_evidence() {
    let noise = |rows, seed| table(rows, seed, |_, [.., noise]| noise);
    let model =
        fit(&noise(200, 1).take_rows(&Vec::from_iter((0..1000).map(|row| row / 5))).unwrap());
    assert_near([quality(&model, &noise(2000, 2)).coverage()], &[0.9], 0.05);
    assert!(rmse(&model, &noise(2000, 2)) < 1.05);
}

#[test]
fn intervals_are_for_new_groups() {
    let visits = |seed: u64| {
        let levels = normals(300, 50 + seed);
        let rows = table(2400, seed, |row, [a, _, noise]| a + 3.0 * levels[row / 8] + noise / 2.0);
        let patients = (0..2400).map(|row| format!("p{}", 1000 * seed as usize + row / 8));
        rows.with(Column::categories("patient_id", patients)).unwrap()
    };
    assert_near([quality(&fit(&visits(1)), &visits(2)).coverage()], &[0.9], 0.05);
}

#[test]
fn a_lone_row_far_out_does_not_swing_the_end_of_a_curve() {
    let rows = table(3000, 1, |row, [a, _, noise]| if row == 0 { 7.0 } else { a + noise });
    let far = numbers(&rows, "b").iter().zip(0..).map(|(&b, row)| if row == 0 { 9.0 } else { b });
    let effects = fit(&rows.with(Column::numbers("b", far)).unwrap()).effects();
    assert!(effects[0].column == "a" && effects[1].span() < 1.0, "{effects:?}");
}

/// One walk is one throw of the dice, so several are averaged. Walks keep straying further than
/// they ever did, so they are covered a little less often than is asked.
#[test]
fn intervals_are_for_later_rows() {
    let coverage = |seed: u64| {
        let walk = |name: &str, part: u64| {
            let steps = normals(900, 10 * seed + part);
            Column::numbers(name, (0..900).map(|row| steps[..=row].iter().sum()))
        };
        let days = Column::dates("day", (0..900).map(f64::from));
        let rows = Table::new([days, walk("a", 0), walk("b", 1), walk("y", 2)]).unwrap();
        quality(&fit(&rows.slice(0..800).unwrap()), &rows.slice(800..900).unwrap()).coverage()
    };
    let found = mean((0..12u32).map(|seed| coverage(seed.into())));
    assert!(found > 0.8, "{found}");
}
