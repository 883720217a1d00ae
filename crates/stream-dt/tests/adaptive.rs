use rand::RngExt;
use stream_dt::{
    Column, Evaluation, Field, Learner, Live, Model, Online, Schema, Stream, Table, Term, Update,
    generate,
};

use crate::{awkward, bytes, label, rows};

fn accuracy(learner: Stream, table: &Table, delay: usize) -> f64 {
    let mut evaluation = Evaluation::new().delay(delay);
    learner.start(&table.schema()).unwrap().evaluate(table, &mut evaluation).unwrap();
    evaluation.accuracy()
}

#[test]
fn three_rows_give_the_weights_worked_out_on_paper() {
    let mut model =
        Stream::new("class").start(&Schema::new([Field::number("x")]).unwrap()).unwrap();
    let mut row = model.schema().row();
    row.set(0, 1.0).unwrap();
    assert_eq!(model.step(&row, "a").unwrap(), None);
    for (weight, probability) in [(0.225, 0.6106), (0.5823, 0.7622)] {
        model.learn_one(&row, "b").unwrap();
        assert!((model.terms()[0].weights[1] - weight).abs() < 1e-4);
        let answer = model.predict_one(&row).unwrap().unwrap();
        assert!(answer.label() == "b" && (answer.probability() - probability).abs() < 1e-4);
    }
}

/// Explanations test each rule plainly, so this also checks the vector code against brute force.
#[test]
fn an_explanation_adds_up_to_the_answer() {
    for classes in [2, 3, 7, 12] {
        let table = awkward(classes);
        let model = Stream::new("class").fit(&table).unwrap();
        assert!(model.rule_count() > 3);
        for row in 0..300 {
            let why = model.explain(&table, row).unwrap();
            let power = |k: usize| why.contributions.iter().map(|c| c.scores[k]).sum::<f64>().exp();
            let total: f64 = (0..classes).map(power).sum();
            for (class, probability) in
                why.answer.as_ref().unwrap().probabilities().iter().enumerate()
            {
                assert!((power(class) / total - probability).abs() < 1e-5);
            }
        }
    }
}

#[test]
fn it_follows_each_generated_drift() {
    for (table, least) in [
        (generate::sea(20_000, 0), 0.85),
        (generate::agrawal(20_000, 0), 0.78),
        (generate::hyperplane(20_000, 0), 0.89),
        (generate::recurring(20_000, 0), 0.8),
    ] {
        let found = accuracy(Stream::new("class"), &table, 0);
        assert!(found > least, "{found} is below {least}");
    }
}

#[test]
fn a_model_that_is_told_the_delay_does_not_chase_runs() {
    // Runs of 20 equal labels, of which a noisy column also tells.
    let class = |row: u64| (row / 20).wrapping_mul(0x9E37_79B9_7F4A_7C15).count_ones() % 2;
    let hint = (0..20_000).map(|row| f64::from(class(row)) + (row * 37 % 101) as f64 / 50.0);
    let classes = Column::categories("class", (0..20_000).map(|row| class(row).to_string()));
    let table = Table::new([Column::numbers("hint", hint), classes]).unwrap();
    let told = accuracy(Stream::new("class").delay(48), &table, 48);
    assert!(told > accuracy(Stream::new("class"), &table, 48) + 0.02);
}

#[test]
fn a_replay_with_a_delay_gives_the_live_answers() {
    let (table, learner) = (generate::recurring(1500, 0), Stream::new("class").delay(30));
    let mut replayed = Vec::new();
    learner.start(&table.schema()).unwrap().steps(&table, &mut replayed).unwrap();
    let mut live = learner.start(&table.schema()).unwrap();
    let mut row = live.schema().row();
    for (index, replayed) in replayed.iter().enumerate().skip(31) {
        row.fill(&table, index - 31).unwrap();
        live.learn_one(&row, label(&table, index - 31)).unwrap();
        row.fill(&table, index).unwrap();
        let (live, replayed) =
            (live.predict_one(&row).unwrap().unwrap(), replayed.as_ref().unwrap());
        assert_eq!((live.label(), live.probability()), (replayed.label(), replayed.probability()));
    }
}

#[test]
fn neither_an_outlier_nor_an_offset_silences_a_linear_term() {
    let table = generate::sea(2000, 0);
    let x1 = table.column("x1").unwrap().as_numbers().unwrap();
    for (outlier, offset, at) in
        [(1e200, 0.0, 3), (1e100, 0.0, 3), (1e100, 0.0, 900), (0.0, 1e9, 3)]
    {
        let cells =
            x1.iter().enumerate().map(|(row, x)| offset + if row == at { outlier } else { *x });
        let model =
            Stream::new("class").fit(&table.with(Column::numbers("x1", cells)).unwrap()).unwrap();
        assert!(model.terms().iter().any(|weighted| matches!(&weighted.term,
            Term::Linear { column, deviation, .. } if column == "x1" && (2.5..3.3).contains(deviation))));
    }
}

#[test]
fn an_identifier_does_not_grow_the_model() {
    let ids = Column::categories("id", (0..30_000).map(|row| format!("id{row}")));
    let table = generate::sea(30_000, 0).with(ids).unwrap().include(["id"]).unwrap();
    let size = |end| {
        let model = Stream::new("class").fit(&rows(&table, 0..end)).unwrap();
        rmp_serde::from_slice::<stream_dt::StreamModel>(&bytes(&model)).unwrap();
        bytes(&model).len() as f64
    };
    assert!(size(30_000) < 1.2 * size(12_000));
}

/// Uniform columns, and the class that `concept` gives each row's cells.
fn uniform(count: usize, concept: impl Fn(usize, [f64; 4]) -> usize) -> Table {
    let mut random = core_data::internal::numeric::random::seeded(5);
    let cells: Vec<[f64; 4]> =
        (0..count).map(|_| std::array::from_fn(|_| random.random())).collect();
    let inputs =
        (0..4).map(|at| Column::numbers(&format!("x{at}"), cells.iter().map(|row| row[at])));
    let classes = cells.iter().enumerate().map(|(row, &cells)| format!("c{}", concept(row, cells)));
    Table::new(inputs.chain([Column::categories("class", classes)])).unwrap()
}

fn boxes(_: usize, [a, b, c, d]: [f64; 4]) -> usize {
    usize::from(if a < 0.37 { (b < 0.61) != (c < 0.2) } else { (c < 0.72) != (d < 0.45) })
}

#[test]
fn a_lasting_concept_is_learned_finely_with_no_centres_and_no_alarm() {
    let table = uniform(40_000, boxes);
    let model = Stream::new("class").fit(&rows(&table, 0..30_000)).unwrap();
    let answers = model.predict(&table).unwrap();
    let is_right = |&row: &usize| answers[row].as_ref().unwrap().label() == label(&table, row);
    let right = (30_000..40_000).filter(is_right).count();
    assert!(right > 9800, "{right}");
    assert!(model.rule_count() <= 32 && model.centre_count() == 0);
    assert_eq!(model.status().latest_change, None);
}

#[test]
fn centres_follow_moving_clusters_and_resume_exactly() {
    // Each row has the class of the nearest of twelve points, which circle.
    let table = uniform(12_000, |row, cells| {
        let distance = |point: usize| -> f64 {
            let phase = |at: usize| {
                (point * point * (7 + 4 * at) + point * at) as f64 + row as f64 / 1500.0
            };
            (0..4).map(|at| (cells[at] - 0.5 - 0.4 * phase(at).sin()).powi(2)).sum()
        };
        (0..12).min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap() % 3
    });
    let plain = Stream::new("class").centres(false);
    let (with, without) =
        (accuracy(Stream::new("class"), &table, 0), accuracy(plain.clone(), &table, 0));
    assert!(with > without + 0.02, "{with} against {without}");
    assert_eq!(plain.fit(&table).unwrap().centre_count(), 0);

    let whole = Stream::new("class").fit(&table).unwrap();
    assert!((1..=32).contains(&whole.centre_count()));
    let half = Stream::new("class").fit(&rows(&table, 0..7001)).unwrap();
    let mut resumed: stream_dt::StreamModel = rmp_serde::from_slice(&bytes(&half)).unwrap();
    resumed.update(&rows(&table, 7001..12_000)).unwrap();
    assert_eq!(bytes(&resumed), bytes(&whole));
}

#[test]
fn a_gap_can_be_a_condition() {
    let table = uniform(3000, |_, cells| usize::from(cells[1] < 0.4));
    let cells = |name| table.column(name).unwrap().as_numbers().unwrap().iter();
    let gappy = cells("x0")
        .zip(cells("x1"))
        .map(|(&cell, &other)| if other < 0.4 { f64::NAN } else { cell });
    let table =
        table.with(Column::numbers("x0", gappy)).unwrap().select(["x0", "x2", "class"]).unwrap();
    assert!(accuracy(Stream::new("class"), &table, 0) > 0.97);
    let printed = Stream::new("class").fit(&table).unwrap().to_string();
    assert!(printed.contains("IF x0 is missing THEN class = c1"), "{printed}");
}

#[test]
fn a_row_without_a_label_is_answered_from_all_that_was_learned() {
    let table = generate::recurring(700, 0);
    let mut model = Stream::new("class").delay(100).fit(&table).unwrap();
    let mut row = model.schema().row();
    row.fill(&table, 0).unwrap();
    let expected = model.predict_one(&row).unwrap();
    assert_eq!(model.step(&row, "").unwrap(), expected);
    assert_ne!(model.step(&row, label(&table, 0)).unwrap(), expected);
}
