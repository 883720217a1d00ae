//! The parts of an explanation agree with its answer.

use cbr_cluster::*;

use crate::quality::{answers, numbers, table};
use crate::row;

fn total(parts: &[Part]) -> f64 {
    parts.iter().map(|part| part.amount).sum()
}

fn has_limit(parts: &[Part]) -> bool {
    parts.iter().any(|part| part.source == Source::Limit && part.amount.abs() > 1e-3)
}

#[test]
fn the_parts_add_up_to_a_number() {
    let cases = table((600, 4, 1), numbers, |x, noise, _| 100. + 9. * x[0] + x[1] * x[2] + noise);
    let model = Cbr::regressor("y").fit(&cases).unwrap();
    for x in [-1.5, 0., 0.7] {
        let row = row(&model, [x, 0.5, -0.5, f64::NAN]);
        assert_eq!(model.explain_one(&row).unwrap().answer, model.predict_one(&row).unwrap());
        for query in [Query::new(&row), Query::new(&row).partial().without(1).neighbours(2)] {
            let why = model.explain_query(&query).unwrap();
            assert_eq!(Some(why.answer), model.retrieve(&query).unwrap().answer);
            assert!(
                (total(&why.parts) - why.answer).abs() < 1e-6 && !has_limit(&why.parts),
                "{why}"
            );
            let votes = why.neighbours.iter().map(|case| match case.solution {
                Value::Number(solution) => case.vote * solution,
                _ => f64::NAN,
            });
            assert!((votes.sum::<f64>() - why.parts[0].amount).abs() < 1e-9);
            assert_eq!(why.ranking[0], 0);
        }
    }
}

#[test]
fn the_parts_add_up_to_the_log_odds_and_the_contrast_is_the_nearest_other_case() {
    let cases = table((600, 4, 1), answers, |x, noise, _| x[0] + 0.5 * x[1] + noise > 0.5);
    let model = Cbr::classifier("y").fit(&cases).unwrap();
    for x in [-1.5, 0., 1.7] {
        let row = row(&model, [x, 0.5, -0.5, 0.]);
        let why = model.explain_one(&row).unwrap();
        let odds = why.answer.probability() / (1. - why.answer.probability());
        assert!((total(&why.parts) - odds.ln()).abs() < 1e-6 && !has_limit(&why.parts), "{why}");
        assert_eq!(why.parts.iter().filter(|part| part.source == Source::Column).count(), 4);
        assert_eq!(why.tally.cases(), model.neighbours());

        let all = model.retrieve(&Query::new(&row).neighbours(600)).unwrap().neighbours;
        let differs = |id| model.case(id).unwrap().solution() != why.answer.label().into();
        let nearest = all.iter().map(|case| case.id).find(|&id| differs(id));
        assert_eq!(why.contrast.as_ref().map(|contrast| contrast.case.id), nearest);

        let line = model.explain_briefly(&row).unwrap();
        assert!(line == format!("{why:#}") && line.len() < 160 && !line.contains('\n'), "{line}");
    }
}
