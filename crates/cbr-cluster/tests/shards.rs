//! Shards answer as one case base does.

use cbr_cluster::{Cbr, CbrModel, Column, Learner, Model, Retrieval, Solution, Table};

/// Few distinct rows, so that most neighbours tie. The last rows bring a new category.
fn table(rows: usize) -> Table {
    let whole =
        |step: usize, values: usize| (0..rows).map(move |row| (row * step / 7 % values) as f64);
    let level = |row: usize| (row * 11 / 7 % 5 + row * row % 3) as f64;
    let tint = |row: usize| if row + 30 > rows { "new" } else { ["red", "blue", ""][row % 3] };
    Table::new([
        Column::numbers("size", whole(11, 5)),
        Column::numbers("age", whole(13, 17)),
        Column::categories("tint", (0..rows).map(tint)),
        Column::numbers("level", (0..rows).map(level)),
    ])
    .unwrap()
}

fn assert_shards_agree(learned: &CbrModel<impl Solution>, cases: &Table) {
    let shard = |(number, rows)| {
        let shard = learned.with_cases(&cases.slice(rows).unwrap()).unwrap();
        shard.candidates(cases, number).unwrap()
    };
    let [first, tiny, last] = [(0, 0..400), (1, 400..401), (2, 401..900)].map(shard);
    let merged = last.merge(&first).unwrap().merge(&tiny).unwrap();
    let found = learned.answers_from(cases, &merged).unwrap().into_table().unwrap();
    let whole = learned.with_cases(cases).unwrap();
    let expected = whole.answers(cases).unwrap().into_table().unwrap();
    for (found, expected) in found.columns().iter().zip(expected.columns()) {
        let Some((own, wanted)) = found.as_numbers().zip(expected.as_numbers()) else {
            assert_eq!(found, expected);
            continue;
        };
        assert!(own.iter().zip(wanted).all(|(own, wanted)| (own - wanted).abs() < 1e-12));
    }
    assert!(learned.answers_from(&cases.slice(0..5).unwrap(), &merged).is_err());
}

#[test]
fn merged_candidates_give_the_answers_of_all_cases() {
    let cases = table(900);
    let sample = cases.slice(0..300).unwrap();
    assert_shards_agree(&Cbr::classifier("level").fit(&sample).unwrap(), &cases);
    assert_shards_agree(&Cbr::regressor("level").fit(&sample).unwrap(), &cases);
    let paper = Cbr::classifier("level").paper(Retrieval::Scan);
    assert_shards_agree(&paper.fit(&sample).unwrap(), &cases);
}

#[test]
fn a_model_with_its_own_cases_is_the_same_and_saves() {
    let cases = table(300);
    let model = Cbr::regressor("level").fit(&cases).unwrap();
    let twin = super::reloaded(&model.with_cases(&cases).unwrap());
    assert_eq!(twin.predict(&cases).unwrap(), model.predict(&cases).unwrap());

    let model = Cbr::classifier("tint").fit(&table(20)).unwrap();
    let error = model.with_cases(&cases).unwrap_err().to_string();
    assert_eq!(error, "row 0, column `tint`: the model lacks this class");
}
