use granular_ifcm::{Column, Error, Granular, Learner, Model, Table};

use crate::{assert_explanations_add_up, assert_near, fit, normals, numbers, plant, quality};

/// The table with more columns, each of which adds `effect` times itself to the target.
fn widened(table: Table, count: u64, effect: f64, seed: u64) -> Table {
    (0..count).fold(table, |table, at| {
        let values = normals(table.row_count(), 1000 * seed + at);
        let y = numbers(&table, "y").iter().zip(&values).map(|(y, x)| y + effect * x);
        let table = table.with(Column::numbers("y", y)).unwrap();
        table.with(Column::numbers(&format!("n{at}"), values)).unwrap()
    })
}

/// The interval score as a multiple of the truth's, which is 4.125 times the mean deviation.
fn regret(train: &Table, test: &Table) -> f64 {
    quality(&fit(train), test).interval_score(0.9) / (4.125 * 0.625)
}

#[test]
fn one_fit_serves_any_coverage_and_is_nearly_as_tight_as_the_truth() {
    let (train, test) = (plant(8000, 1), plant(5000, 2));
    let mut model = fit(&train);
    let found = quality(&model, &test).interval_score(0.9) / (4.125 * 0.625);
    assert!(found < 1.08, "{found}");
    for (coverage, slack) in [(0.5, 0.04), (0.9, 0.025), (0.99, 0.01)] {
        model.set_coverage(coverage).unwrap();
        assert_near([quality(&model, &test).coverage()], &[coverage], slack);
    }
    assert_explanations_add_up(&model, &test);
}

#[test]
fn too_few_rows_for_a_coverage_are_counted() {
    let refusal = Granular::new("y").coverage(0.99).fit(&plant(98, 1)).unwrap_err().to_string();
    assert_eq!(refusal, "a coverage of 0.99 needs at least 99 rows, but got 98");
    let mut model = Granular::new("y").coverage(0.99).fit(&plant(99, 1)).unwrap();
    assert!(matches!(model.set_coverage(0.995), Err(Error::Coverage { needed: 199, .. })));
    assert!(model.set_coverage(90.0).is_err() && model.coverage() == 0.99);
    assert!(Granular::new("y").coverage(0.9995).fit(&plant(2000, 1)).is_ok());
}

#[test]
fn only_rows_unlike_the_training_rows_are_marked() {
    let train = plant(2500, 1);
    let model = fit(&train);
    assert!(model.answers(&train).unwrap().cautions.extrapolated < 5);
    let rows = Table::new([
        Column::numbers("a", [19.0, f64::NAN, 0.0, 3.0]),
        Column::numbers("b", [0.0; 4]),
        Column::categories("mode", ["up", "up", "sideways", "off"]),
    ]);
    let marks = model.predict(&rows.unwrap()).unwrap().into_iter().map(|one| one.extrapolated);
    assert_eq!(marks.collect::<Vec<_>>(), [true, true, true, false]);
}

#[test]
fn useless_columns_and_wild_targets_do_little_harm() {
    let (train, test) = (plant(1000, 1), plant(2000, 2));
    let clean = regret(&train, &test);
    let noisy = regret(&widened(train.clone(), 40, 0.0, 1), &widened(test.clone(), 40, 0.0, 2));
    let wild =
        numbers(&train, "y").iter().zip(0..).map(|(y, row)| if row % 100 == 0 { 1e4 } else { *y });
    let wild = regret(&train.with(Column::numbers("y", wild)).unwrap(), &test);
    assert!(noisy < 1.1 * clean && wild < 1.15 * clean, "{clean} {noisy} {wild}");
}

#[test]
fn many_faint_columns_count_together() {
    let table = |seed| widened(plant(4000, seed), 150, 0.1, seed);
    let found = regret(&table(1), &table(2));
    // Left out, they would add 1.5 to the noise's variance, for a regret of 2.3.
    assert!(found < 1.6, "{found}");
}

#[test]
fn a_thousand_categories_count_if_they_matter() {
    let effects = normals(1000, 99);
    for size in [0.0, 2.0] {
        let table = |seed| {
            let (plant, shop) = (plant(20_000, seed), |row: usize| row / 7 % 1000);
            let y =
                numbers(&plant, "y").iter().zip(0..).map(|(y, row)| y + size * effects[shop(row)]);
            let shops =
                Column::categories("shop", (0..20_000).map(|row| format!("s{}", shop(row))));
            plant.with(Column::numbers("y", y)).unwrap().with(shops).unwrap()
        };
        let found = regret(&table(1), &table(2));
        assert!(found < 1.06 + 0.12 * size, "{size}: {found}");
    }
}

#[test]
fn a_constant_target_gets_no_width() {
    let flat = plant(50, 1).with(Column::numbers("y", [0.1; 50])).unwrap();
    let answer = fit(&flat).predict(&flat).unwrap()[0];
    assert_eq!([answer.lower, answer.prediction, answer.upper], [0.1; 3]);
}
