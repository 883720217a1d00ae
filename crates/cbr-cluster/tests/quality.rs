//! Answers on tables with wild cells, ties, rare outcomes, gaps and many small effects.

use cbr_cluster::metrics::{Metric, Quality};
use cbr_cluster::*;
use core_data::internal::numeric::random::seeded;
use core_data::internal::numeric::standard_normal;
use rand::RngExt;

use crate::{reloaded, row};

/// Columns `x0`, `x1`, ... of normal numbers, and the column `y` that `target` makes from each row's
/// numbers, one more normal number and a uniform one.
pub(crate) fn table<T>(
    (rows, width, seed): (usize, usize, u64),
    column: impl Fn(&str, Vec<T>) -> Column,
    target: impl Fn(&[f64], f64, f64) -> T,
) -> Table {
    let random = &mut seeded(seed);
    let cells: Vec<f64> = (0..rows * width).map(|_| standard_normal(random)).collect();
    let solutions =
        cells.chunks(width).map(|x| target(x, standard_normal(random), random.random()));
    let solutions = column("y", solutions.collect());
    let input = |at| Column::numbers(&format!("x{at}"), cells[at..].iter().step_by(width).copied());
    Table::new((0..width).map(input).chain([solutions])).unwrap()
}

pub(crate) fn numbers(name: &str, values: Vec<f64>) -> Column {
    Column::numbers(name, values)
}

pub(crate) fn answers(name: &str, values: Vec<bool>) -> Column {
    Column::categories(name, values.into_iter().map(|is_yes| if is_yes { "yes" } else { "no" }))
}

fn changed(table: &Table, name: &str, change: impl Fn(usize, f64) -> f64) -> Table {
    let cells = table.column(name).unwrap().as_numbers().unwrap().iter().enumerate();
    table.with(Column::numbers(name, cells.map(|(row, &cell)| change(row, cell)))).unwrap()
}

fn quality<S: Solution>(learner: &Cbr<S>, cases: &Table, new: &Table, metric: Metric) -> f64 {
    Quality::of(&learner.fit(cases).unwrap(), new).unwrap().get(metric)
}

#[test]
fn a_wild_input_or_solution_does_no_harm() {
    let wild = |table: &Table, name| {
        changed(table, name, |row, cell| if row == 7 { 999_999. } else { cell })
    };
    let [cases, new] = [1, 2].map(|seed| table((400, 2, seed), answers, |x, _, _| x[0] > 0.));
    for learner in [Cbr::classifier("y"), Cbr::classifier("y").revise(false)] {
        let [clean, spoilt] = [&cases, &wild(&cases, "x0")]
            .map(|cases| quality(&learner, cases, &new, Metric::Accuracy));
        assert!(clean > 0.97 && spoilt > clean - 0.01, "{clean}, {spoilt}");
    }
    let [cases, new] =
        [1, 2].map(|seed| table((400, 2, seed), numbers, |x, noise, _| 3. * x[0] + noise));
    for learner in [Cbr::regressor("y"), Cbr::regressor("y").revise(false)] {
        let error = |cases: &Table| quality(&learner, cases, &new, Metric::Rmse);
        assert!(["x0", "y"].iter().all(|name| error(&wild(&cases, name)) < 1.05 * error(&cases)));
    }
}

#[test]
fn a_rare_kind_of_case_with_high_solutions_is_not_wild() {
    let target = |x: &[f64], noise: f64, _| if x[0] > 2.75 { 900. + noise } else { noise };
    let model = Cbr::regressor("y").fit(&table((4000, 2, 1), numbers, target)).unwrap();
    let answer = |x| model.predict_one(&row(&model, [x, 0.])).unwrap();
    assert!(answer(3.2) > 600. && answer(0.).abs() < 1., "{model}");
}

/// Two flags, and a class that equals the first in 85% of the rows.
fn flags(rows: usize, seed: u64) -> Table {
    let table = table((rows, 2, seed), answers, |x, _, draw| (x[0] > 0.) == (draw < 0.85));
    ["x0", "x1"]
        .iter()
        .fold(table, |table, name| changed(&table, name, |_, cell| f64::from(cell > 0.)))
}

#[test]
fn row_order_never_decides_among_equally_near_cases() {
    let (cases, new) = (flags(1500, 1), flags(1000, 2));
    let mut rows: Vec<usize> = (0..1500).collect();
    rows.sort_by_key(|&row| cases.column("y").unwrap().encoded(row) as u32);
    let sorted = cases.take_rows(&rows).unwrap();
    assert!(quality(&Cbr::classifier("y"), &sorted, &new, Metric::Accuracy) > 0.83);
    for retrieval in [Retrieval::Exact, Retrieval::Scan, Retrieval::ADAPTIVE] {
        // As a number, the answer is the bare share of the votes.
        let learner = Cbr::regressor("y")
            .neighbours(3)
            .votes(Votes::Equal)
            .revise(false)
            .retrieval(retrieval);
        let [first, second] = [&cases, &sorted].map(|cases| {
            let codes =
                cases.column("y").unwrap().as_codes().unwrap().iter().map(|&code| code.into());
            learner
                .fit(&cases.with(numbers("y", codes.collect())).unwrap())
                .unwrap()
                .predict(&new)
                .unwrap()
        });
        assert!(
            first
                .iter()
                .zip(second)
                .all(|(a, b)| (a - b).abs() < 1e-9 && (0.3..0.4).contains(&(a - 0.5).abs()))
        );
    }
}

#[test]
fn retained_cases_overturn_older_ones() {
    let mut model = Cbr::classifier("y").fit(&flags(600, 1)).unwrap();
    let query = row(&model, [1., 1.]);
    assert_eq!(model.predict_one(&query).unwrap().label(), "yes");
    let later = [
        Column::numbers("x0", [1.; 400]),
        Column::numbers("x1", [1.; 400]),
        answers("y", vec![false; 400]),
    ];
    model.update(&Table::new(later).unwrap()).unwrap();
    assert_eq!(model.predict_one(&query).unwrap().label(), "no");
}

#[test]
fn very_many_identical_cases_all_vote_at_little_cost_through_edits() {
    let solutions = Column::numbers("y", (0..100_000).map(|row| f64::from(row >= 75_000)));
    let cases = Table::new([Column::categories("x", vec!["same"; 100_000]), solutions]).unwrap();
    let mut model = Cbr::regressor("y").neighbours(3).revise(false).fit(&cases).unwrap();
    let query = row(&model, ["same"]);
    let check = |model: &CbrModel<f64>, ones: f64, cases: usize| {
        let found = model.retrieve(&Query::new(&query)).unwrap();
        assert!((found.answer.unwrap() - ones / cases as f64).abs() < 1e-9);
        assert!(found.tied + 3 == cases && found.cost < 1000, "{found:?}");
    };
    check(&model, 25_000., 100_000);
    model.retain(&query, 1.).unwrap();
    check(&model, 25_001., 100_001);
    model.revise(5, 1.).unwrap();
    check(&model, 25_002., 100_001);
    model.forget(80_000).unwrap();
    check(&model, 25_001., 100_000);
    check(&reloaded(&model), 25_001., 100_000);
}

#[test]
fn a_rare_outcome_gets_probabilities_that_beat_its_base_rate() {
    let is_bad = |x: &[f64], _, draw: f64| draw < 1. / (1. + (3.5 - x[0] - 0.5 * x[1]).exp());
    let [cases, new] = [1, 2].map(|seed| table((3000, 3, seed), answers, is_bad));
    let rate = new.column("y").unwrap().category_counts()[0] as f64 / 3000.;
    let base = -rate * rate.ln() - (1. - rate) * (1. - rate).ln();
    for learner in [Cbr::classifier("y"), Cbr::classifier("y").revise(false)] {
        let model = learner.fit(&cases).unwrap();
        let quality = Quality::of(&model, &new).unwrap();
        let [auc, loss] = [Metric::Auc, Metric::LogLoss].map(|metric| quality.get(metric));
        assert!(auc > if model.is_revised() { 0.73 } else { 0.7 } && loss < base, "{auc}, {loss}");
        let far = changed(&new, "x0", |_, cell| 1000. * cell);
        let answers = [&new, &far].map(|rows| model.predict(rows).unwrap()).concat();
        assert!(answers.iter().flat_map(Classification::probabilities).all(|&p| 0. < p && p < 1.));
    }
}

#[test]
fn a_gap_is_information() {
    let [cases, new] = [1, 2].map(|seed| {
        let table = table((600, 3, seed), answers, |_, _, draw| draw < 0.4);
        let target = table.column("y").unwrap();
        changed(
            &table,
            "x2",
            |row, cell| if target.cell(row) == "yes".into() { f64::NAN } else { cell },
        )
    });
    for learner in [Cbr::classifier("y"), Cbr::classifier("y").revise(false)] {
        assert!(quality(&learner, &cases, &new, Metric::Accuracy) > 0.99);
    }
}

#[test]
fn curves_add_up_many_small_effects() {
    let sum = |x: &[f64]| {
        x.iter().enumerate().map(|(at, x)| if at % 2 == 0 { *x } else { x.abs() }).sum::<f64>()
    };
    let [cases, new] =
        [1, 2].map(|seed| table((1500, 12, seed), numbers, |x, noise, _| sum(x) + 0.5 * noise));
    let error = |learner: Cbr<f64>| quality(&learner, &cases, &new, Metric::Rmse);
    assert!(error(Cbr::regressor("y")) < 0.62 && error(Cbr::regressor("y").revise(false)) > 1.2);

    let class = |x: &[f64], _, _| {
        ["low", "middle", "high"][usize::from(sum(x) > 3.5) + usize::from(sum(x) > 6.)]
    };
    let column = |name: &str, classes: Vec<&str>| Column::categories(name, classes);
    let [cases, new] = [1, 2].map(|seed| table((1500, 12, seed), column, class));
    let accuracy = |learner: Cbr| quality(&learner, &cases, &new, Metric::Accuracy);
    assert!(accuracy(Cbr::classifier("y")) > accuracy(Cbr::classifier("y").revise(false)) + 0.15);
}

#[test]
fn a_class_that_came_after_the_curves_can_win() {
    let mut model = Cbr::classifier("y")
        .neighbours(3)
        .fit(&table((500, 2, 1), answers, |x, _, _| x[0] > 0.))
        .unwrap();
    let query = row(&model, [1., 1.]);
    for _ in 0..3 {
        model.retain(&query, "maybe").unwrap();
    }
    assert!(model.is_revised());
    assert_eq!(model.predict_one(&query).unwrap().label(), "maybe");
}
