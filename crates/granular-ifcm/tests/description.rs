//! What the default model says of itself is true, and short enough to read.

use granular_ifcm::{Column, Condition, Effect, GranularModel, Model, Shape, Slope, Table};

use crate::{assert_explanations_add_up, assert_near, fit, normals, numbers, plant};

/// Hires peak twice on a working day, and once at noon on any other.
fn bikes() -> Table {
    let (rows, bell) =
        (6000, |x: f64, centre: f64, width: f64| (-((x - centre) / width).powi(2)).exp());
    let (warmth, noise) = (normals(rows, 1), normals(rows, 2));
    let (hour, works) = (|row: usize| (row % 24) as f64, |row: usize| f64::from(row / 24 % 7 < 5));
    let hires = (0..rows).map(|row| {
        let rush = 400.0 * bell(hour(row), 8.0, 1.2) + 500.0 * bell(hour(row), 17.0, 1.5);
        let day = works(row) * rush + (1.0 - works(row)) * 380.0 * bell(hour(row), 13.0, 4.0);
        ((40.0 + day) * (1.0 + 0.2 * warmth[row] + 0.1 * noise[row])).max(0.0)
    });
    let hires = Column::numbers("y", hires);
    let columns = [
        Column::numbers("hour", (0..rows).map(hour)),
        Column::numbers("workday", (0..rows).map(works)),
    ];
    Table::new(columns.into_iter().chain([Column::numbers("warmth", warmth), hires])).unwrap()
}

/// The height of the straight lines between some points, which are flat beyond their ends.
fn read(points: &[(f64, f64)], x: f64) -> f64 {
    let x = x.clamp(points[0].0, points[points.len() - 1].0);
    let ends = points.windows(2).find(|ends| x <= ends[1].0).unwrap();
    ends[0].1 + (ends[1].1 - ends[0].1) * (x - ends[0].0) / (ends[1].0 - ends[0].0)
}

#[test]
fn a_curve_is_what_setting_its_input_does_to_the_mean_prediction() {
    let rows = bikes();
    let model = fit(&rows);
    for Effect { column, shape, .. } in model.effects() {
        let Shape::Curve(points) = shape else { panic!("{column} holds numbers") };
        for &(value, adds) in points.iter().step_by(points.len().div_ceil(8)) {
            let set = rows.with(Column::numbers(&column, vec![value; rows.row_count()])).unwrap();
            let total: f64 = model.predict(&set).unwrap().iter().map(|one| one.prediction).sum();
            let found = total / rows.row_count() as f64 - model.baseline();
            assert!(
                (found - adds).abs() < 8.0 + 0.04 * adds.abs(),
                "{column} at {value}: {adds}, not {found}"
            );
        }
    }
}

#[test]
fn the_printed_model_can_be_read_aloud() {
    let model = fit(&bikes());
    let (page, rules) = (model.to_string(), model.rules());
    let hours = page.lines().find(|line| line.starts_with("  hour:")).unwrap();
    assert!(hours.contains(" at 8,") && hours.contains(" at 17,"), "{hours}");
    assert!(page.contains("workday is 1") && !page.contains("workday is about"), "{page}");
    for (at, rule) in rules.iter().enumerate() {
        assert!(rule.conditions.len() <= 4 && rule.slopes.len() <= 3, "{page}");
        assert!(rules[..at].iter().all(|earlier| earlier.words != rule.words), "{page}");
        for condition in &rule.conditions {
            match condition {
                Condition::About { column, reach, .. } => {
                    assert!(*reach <= if column == "hour" { 23.0 } else { 5.0 })
                }
                Condition::Is { otherwise, .. } => assert!(*otherwise <= 0.5001),
                _ => unreachable!(),
            }
        }
    }
    let [a, b, noise] = [1, 2, 3].map(|seed| normals(3000, seed));
    let y = Column::numbers(
        "y",
        (0..3000).map(|row| 5.0 * a[row].max(0.0) * b[row].max(0.0) + noise[row]),
    );
    let page = fit(&Table::new([Column::numbers("a", a), Column::numbers("b", b), y]).unwrap())
        .to_string();
    assert!(page.contains(" is high") || page.contains(" is low"), "{page}");
}

#[test]
fn an_explanation_is_short_and_accounts_for_the_width() {
    let rows = bikes();
    let model = fit(&rows);
    assert_explanations_add_up(&model, &rows);
    for row in 0..24 {
        let why = model.explain(&rows, row).unwrap();
        let width = why.width.as_ref().unwrap();
        let product: f64 = width.factors.iter().map(|factor| factor.times).product();
        assert_near([width.usual * product / why.interval.width()], &[1.0], 1e-4);
        assert!(why.to_string().lines().count() <= 7, "{why}");
    }
}

/// One row, as a reader of the description sees it.
struct Reader<'a> {
    rows: &'a Table,
    row: usize,
}

impl Reader<'_> {
    fn number(&self, column: &str) -> f64 {
        numbers(self.rows, column)[self.row]
    }

    fn is(&self, column: &str, category: &str) -> bool {
        self.rows.column(column).unwrap().cell(self.row) == category.into()
    }

    fn effect(&self, Effect { column, shape, .. }: &Effect) -> f64 {
        match shape {
            Shape::Categories(all) => all.iter().find(|one| self.is(column, &one.0)).unwrap().1,
            Shape::Curve(points) => read(points, self.number(column)),
        }
    }

    fn slopes(&self, slopes: &[Slope]) -> f64 {
        let each = slopes.iter().map(|term| match &term.category {
            Some(category) => term.slope * f64::from(self.is(&term.column, category)),
            None => {
                term.slope
                    * (self.number(&term.column).clamp(term.within[0], term.within[1]) - term.from)
            }
        });
        each.sum()
    }

    fn factor(&self, condition: &Condition) -> f64 {
        match condition {
            Condition::About { column, centre, reach } => {
                0.5f64.powf(((self.number(column) - centre) / reach).powi(2))
            }
            Condition::Is { column, category, negated, otherwise } => {
                if self.is(column, category) == *negated { *otherwise } else { 1.0 }
            }
            _ => unreachable!(),
        }
    }

    /// The prediction and the upper bound.
    fn answer(&self, model: &GranularModel) -> [f64; 2] {
        let (mut total, mut adds, mut above) = (0.0, 0.0, 0.0);
        for rule in model.rules() {
            let strength =
                rule.weight * rule.conditions.iter().map(|one| self.factor(one)).product::<f64>();
            total += strength;
            adds += strength * (rule.adds + self.slopes(&rule.slopes));
            above += strength * rule.above;
        }
        let (effects, widths) = (model.effects(), model.widths());
        let counted: f64 =
            effects.iter().map(|one| self.effect(one.through_rules.as_ref().unwrap())).sum();
        let interaction = adds / total - counted;
        let prediction = model.baseline()
            + effects.iter().map(|one| self.effect(one)).sum::<f64>()
            + interaction;
        let logs: Vec<_> =
            widths.by_prediction.iter().map(|one| (one.prediction, one.above.ln())).collect();
        [
            prediction,
            prediction
                + above / total * (read(&logs, prediction) + self.slopes(&widths.by_input)).exp(),
        ]
    }
}

#[test]
fn the_description_is_the_model() {
    let (model, rows) = (fit(&plant(1500, 1)), plant(30, 2));
    for (row, answer) in model.predict(&rows).unwrap().iter().enumerate() {
        let reader = Reader { rows: &rows, row };
        if reader.number("a").abs().max(reader.number("b").abs()) < 1.8 {
            assert_near(reader.answer(&model), &[answer.prediction, answer.upper], 1e-4);
        }
    }
}
