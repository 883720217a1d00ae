use stream_dt::{C45, Column, Learner, Model, Online, Sdt, Table, Update, generate};

use crate::rows;

fn step_at_ten(scale: f64) -> Table {
    let classes = Column::categories("class", (0..30).map(|x| if x < 10 { "low" } else { "high" }));
    Table::new([Column::numbers("x", (0..30).map(|x| f64::from(x) * scale)), classes]).unwrap()
}

#[test]
fn sdt_answers_the_majority_until_its_caller_closes_a_block() {
    let table = step_at_ten(1.0);
    let mut model = Sdt::new("class").block_rows(None).start(&table.schema()).unwrap();
    assert_eq!(model.predict(&table).unwrap()[0], None);
    model.update(&table).unwrap();
    assert_eq!(model.explain(&table, 0).unwrap().answer.unwrap().label(), "high");
    model.close_block();
    assert_eq!(model.rules()[0].to_string(), "IF x <= 9 THEN low (confidence 1.00)");
    assert_eq!(model.explain(&table, 0).unwrap().answer.unwrap().label(), "low");
}

#[test]
fn a_block_of_one_class_gives_one_rule_without_tests() {
    let model = Sdt::new("class").block_rows(10).fit(&rows(&step_at_ten(1.0), 0..10)).unwrap();
    assert!(model.rule_count() == 1 && model.rules()[0].conditions.is_empty());
}

/// Checks every answer to a drifting stream against a count of the votes of the listed rules.
/// Gives the probability of each answer.
fn answers_by_recount(voting: bool, min_confidence: f64) -> Vec<f64> {
    let stream = generate::sea(3000, 0);
    let learner = Sdt::new("class").voting(voting).min_confidence(min_confidence);
    let model = learner.fit(&stream).unwrap();
    let everyone = Sdt::new("class").fit(&stream).unwrap();
    assert_eq!(model.rules(), everyone.rules(), "the options change answers, never the rules");
    let answer = |row| {
        // The most confident come first.
        let mut voters = everyone.explain(&stream, row).unwrap().votes;
        voters.retain(|rule| rule.confidence > min_confidence);
        voters.truncate(if voting { usize::MAX } else { 1 });
        let why = model.explain(&stream, row).unwrap();
        assert_eq!(why.votes, voters);
        let [a, b] = ["a", "b"].map(|class| {
            let votes = voters.iter().filter(|rule| &*rule.class == class);
            votes.map(|rule| rule.confidence).sum::<f64>()
        });
        let answer = why.answer.unwrap();
        assert_eq!(why.by_majority, a == b);
        if a != b {
            assert_eq!(answer.label(), if a > b { "a" } else { "b" });
            assert!((answer.probability() - a.max(b) / (a + b)).abs() < 1e-12);
        }
        answer.probability()
    };
    (0..500).map(answer).collect()
}

#[test]
fn without_voting_the_most_confident_rule_answers_alone() {
    assert_ne!(answers_by_recount(false, 0.0), answers_by_recount(true, 0.0));
}

#[test]
fn only_rules_above_the_least_confidence_have_a_say() {
    assert_ne!(answers_by_recount(true, 0.6), answers_by_recount(true, 0.0));
    answers_by_recount(false, 0.6);

    // One block gives rules of confidence 1, which is not above 1.
    let table = step_at_ten(1.0);
    for (least, label) in [(0.99, "low"), (1.0, "high")] {
        let model = Sdt::new("class").block_rows(30).min_confidence(least).fit(&table).unwrap();
        assert_eq!(model.explain(&table, 0).unwrap().answer.unwrap().label(), label);
    }
    for least in [-0.1, 2.0, f64::NAN] {
        let error = Sdt::new("class").min_confidence(least).fit(&table).unwrap_err();
        assert!(error.to_string().contains("min_confidence"), "{error}");
    }
}

#[test]
fn c45_splits_in_any_unit_and_shares_a_missing_value() {
    for scale in [1e-9, 1.0, 1e150] {
        let model = C45::new("class").fit(&step_at_ten(scale)).unwrap();
        let why = model.explain_one(&model.schema().row()).unwrap();
        let shares: Vec<_> = why.leaves.iter().map(|(leaf, share)| (leaf.rows, *share)).collect();
        assert_eq!(shares, [(10.0, 1.0 / 3.0), (20.0, 2.0 / 3.0)]);
    }
}
