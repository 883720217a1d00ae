use granular_ifcm::metrics::Intervals;
use granular_ifcm::{
    Column, Condition, Error, Granular, GranularModel, Learner, Model, Shape, Table,
};

use crate::{assert_explanations_add_up, assert_near, normals};

fn numbers<'a>(table: &'a Table, name: &str) -> &'a [f64] {
    table.column(name).unwrap().as_numbers().unwrap()
}

/// A bend, an interaction with a category, and noise that is four times as wide where `b` is high.
fn plant(rows: usize, seed: u64) -> Table {
    let [a, b, noise] = [0, 1, 2].map(|part| normals(rows, 10 * seed + part));
    let y = (0..rows).map(|row| {
        let sign = [1.0, -1.0, 0.0][row % 3];
        a[row].abs() * 2.0 + sign * b[row] + noise[row] * if b[row] > 0.0 { 1.0 } else { 0.25 }
    });
    let y = Column::numbers("y", y);
    let mode = Column::categories("mode", (0..rows).map(|row| ["up", "down", "off"][row % 3]));
    Table::new([Column::numbers("a", a), Column::numbers("b", b), mode, y]).unwrap()
}

/// The table with more columns, each of which adds `effect` times itself to the target.
fn widened(table: Table, count: u64, effect: f64, seed: u64) -> Table {
    (0..count).fold(table, |table, at| {
        let values = normals(table.row_count(), 1000 * seed + at);
        let y = numbers(&table, "y").iter().zip(&values).map(|(y, x)| y + effect * x);
        let table = table.with(Column::numbers("y", y)).unwrap();
        table.with(Column::numbers(&format!("n{at}"), values)).unwrap()
    })
}

fn fit(table: &Table) -> GranularModel {
    Granular::new("y").fit(table).unwrap()
}

fn quality(model: &GranularModel, table: &Table) -> Intervals {
    let mut tally = Intervals::default();
    for (answer, &actual) in model.predict(table).unwrap().iter().zip(numbers(table, "y")) {
        assert!(answer.lower <= answer.prediction && answer.prediction <= answer.upper);
        tally.add(actual, answer.lower, answer.upper);
    }
    tally
}

/// The interval score as a multiple of the truth's, which is 4.125 times the mean deviation.
fn regret(train: &Table, test: &Table) -> f64 {
    quality(&fit(train), test).interval_score(0.9) / (4.125 * 0.625)
}

#[test]
fn one_fit_serves_any_coverage_and_is_nearly_as_tight_as_the_truth() {
    let (train, test) = (plant(8000, 1), plant(5000, 2));
    let mut model = fit(&train);
    assert!(quality(&model, &test).interval_score(0.9) < 1.08 * 4.125 * 0.625);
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
    assert!(model.predict(&train).unwrap().iter().all(|answer| !answer.extrapolated));
    let rows = Table::new([
        Column::numbers("a", [9.0, f64::NAN, 0.0]),
        Column::numbers("b", [0.0; 3]),
        Column::categories("mode", ["up", "", "sideways"]),
    ]);
    let marks = model.predict(&rows.unwrap()).unwrap().into_iter().map(|one| one.extrapolated);
    assert_eq!(marks.collect::<Vec<_>>(), [true, false, true]);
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

/// A reader who works from the described curves and rules gets the model's own answers.
#[test]
fn the_description_is_the_model() {
    let (model, rows) = (fit(&plant(1500, 1)), plant(20, 2));
    let (rules, answers) = (model.rules(), model.predict(&rows).unwrap());
    for (row, answer) in answers.iter().enumerate().filter(|(_, answer)| !answer.extrapolated) {
        let number = |column: &str| numbers(&rows, column)[row];
        let is = |column: &str, category: &str| {
            rows.column(column).unwrap().cell(row) == category.into()
        };
        let effects = model.effects().into_iter().map(|effect| match effect.shape {
            Shape::Categories(all) => all.iter().find(|one| is(&effect.column, &one.0)).unwrap().1,
            Shape::Curve(points) => {
                let x = number(&effect.column);
                let ends = points.windows(2).find(|ends| x <= ends[1].0).unwrap();
                ends[0].1 + (ends[1].1 - ends[0].1) * (x - ends[0].0) / (ends[1].0 - ends[0].0)
            }
        });
        let (mut total, mut sums) = (0.0, [0.0; 2]);
        for rule in &rules {
            let factors = rule.conditions.iter().map(|condition| match condition {
                Condition::About { column, centre, reach } => {
                    0.5f64.powf(((number(column) - centre) / reach).powi(2))
                }
                Condition::Is { column, category, negated, otherwise } => {
                    if is(column, category) == *negated { *otherwise } else { 1.0 }
                }
                _ => unreachable!(),
            });
            let slopes = rule.slopes.iter().map(|term| match &term.category {
                Some(category) => term.slope * f64::from(is(&term.column, category)),
                None => term.slope * (number(&term.column) - term.from),
            });
            let strength = rule.weight * factors.product::<f64>();
            total += strength;
            sums[0] += strength * (rule.adds + slopes.sum::<f64>());
            sums[1] += strength * rule.above;
        }
        let prediction = model.baseline() + effects.sum::<f64>() + sums[0] / total;
        assert_near(
            [prediction, prediction + sums[1] / total],
            &[answer.prediction, answer.upper],
            1e-4,
        );
    }
}
