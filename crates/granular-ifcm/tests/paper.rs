use granular_ifcm::{Column, Error, Ifcm, Learner, Model, Partition, Table};

use crate::{assert_explanations_add_up, assert_near, normals};

fn four_rows() -> Table {
    let x = Column::numbers("x", [0.0, 1.0, 2.0, 3.0]);
    Table::new([x, Column::numbers("y", [0.0, 3.0, 2.0, 3.0])]).unwrap()
}

fn curved(rows: usize, seed: u64) -> Table {
    let (x, noise) = (normals(rows, seed), normals(rows, seed + 100));
    let y = Column::numbers("y", x.iter().zip(noise).map(|(x, noise)| x + x * x + noise));
    Table::new([Column::numbers("x", x), y]).unwrap()
}

#[test]
fn equal_widths_match_a_hand_calculation() {
    let learner = Ifcm::new("y").partition(Partition::EqualWidths).granules(2).clusters(1);
    let model = learner.fit(&four_rows()).unwrap();
    assert_near(model.rules().iter().map(|rule| rule.centre[0].1), &[5.0 / 3.0, 1.0], 1e-9);
    let answers = model.predict(&four_rows()).unwrap();
    assert_near(
        answers.iter().map(|one| one.lower),
        &[0.469502, 1.560679, 1.370679, 2.39914],
        1e-6,
    );
    assert_near(answers.iter().map(|one| one.width()), &[1.1; 4], 1e-9);
    let found = model.performance(&four_rows()).unwrap();
    let found = [found.coverage, found.specificity, found.linear_specificity, found.index()];
    assert_near(found, &[0.5, 0.693041, 19.0 / 30.0, 0.34652], 1e-6);
}

#[test]
fn equal_counts_match_a_hand_calculation() {
    let model = Ifcm::new("y").granules(2).clusters(1).fit(&four_rows()).unwrap();
    let bounds = model.predict(&four_rows()).unwrap().into_iter().flat_map(|i| [i.lower, i.upper]);
    assert_near(bounds, &[0.1, 0.84, 0.8, 1.3, 2.1, 3.8, 2.8, 4.26], 1e-9);
    let found = model.performance(&four_rows()).unwrap();
    assert_near(
        [found.coverage, found.specificity, found.index()],
        &[0.25, 0.702492, 0.175623],
        1e-6,
    );
}

#[test]
fn partitions_overlap_taper_and_skip_gaps() {
    let values = [0.0, 1.0, 4.5, 8.0];
    let overlapping = Partition::OVERLAPPING.contexts(&values, 2).unwrap();
    let ends =
        overlapping.iter().flat_map(|context| [context.granule.lower, context.granule.upper]);
    assert_near(ends, &[0.0, 5.0, 3.0, 8.0], 1e-12);
    assert_eq!(overlapping[1].degrees, [0.0, 0.0, 1.0, 1.0]);
    assert_eq!(
        Partition::Triangles.contexts(&values, 3).unwrap()[1].degrees,
        [0.0, 0.25, 0.875, 0.0]
    );
    assert_eq!(Partition::EqualWidths.contexts(&values, 4).unwrap().len(), 3);
    assert_eq!(Partition::EqualCounts.contexts(&[1.0, 1.0, 1.0, 2.0], 3).unwrap().len(), 1);
    assert!(Partition::EqualCounts.contexts(&[], 3).unwrap().is_empty());
}

#[test]
fn a_search_gives_what_separate_fits_give() {
    let (train, test, learner) = (curved(200, 1), curved(100, 2), Ifcm::baseline("y").seed(3));
    for trial in learner.search(&train, &test, 8..=9, 8..=9).unwrap() {
        let model = learner.clone().granules(trial.granules).clusters(trial.clusters).fit(&train);
        assert_eq!(model.unwrap().performance(&test).unwrap(), trial.test);
    }
}

#[test]
fn calibration_gives_the_coverage_asked() {
    let (train, test) = (curved(5000, 1), curved(5000, 2));
    let mut model = Ifcm::new("y").coverage(0.9).fit(&train).unwrap();
    assert_near([model.performance(&test).unwrap().coverage], &[0.9], 0.03);
    model.set_coverage(0.5).unwrap();
    assert_near([model.performance(&test).unwrap().coverage], &[0.5], 0.05);
    assert_explanations_add_up(&model, &test);
    let refusal = Ifcm::new("y").fit(&train).unwrap().set_coverage(0.9);
    assert!(matches!(refusal, Err(Error::Uncalibrated)));
}

#[test]
fn an_exact_line_leaves_nothing_to_partition() {
    let line = four_rows().with(Column::numbers("y", [1.0, 3.0, 5.0, 7.0])).unwrap();
    let model = Ifcm::new("y").fit(&line).unwrap();
    let answer = model.predict(&line).unwrap()[2];
    assert!(model.rules().is_empty());
    assert_near([answer.prediction, answer.width()], &[5.0, 0.0], 1e-9);
}
