//! The box tree against a full scan, and the scan against plain arithmetic.

use cbr_cluster::*;
use core_data::internal::numeric::random::{Random, seeded};
use proptest::prelude::*;
use rand::RngExt;

use crate::{ids, reloaded, row};

/// Mixed columns with gaps. Few `levels` give many ties and duplicates.
fn table(rows: usize, levels: u32, shift: f64, random: &mut Random) -> Table {
    let mut draw = || -> Vec<f64> {
        let value = |_| {
            if random.random_bool(0.05) { f64::NAN } else { random.random_range(0..levels).into() }
        };
        [0.0].into_iter().chain((1..rows).map(value)).collect()
    };
    let labels = |name, values: Vec<f64>| {
        Column::categories(
            name,
            values.iter().map(|v| if v.is_nan() { "?".into() } else { format!("v{}", v + shift) }),
        )
    };
    let columns = [
        Column::numbers("a", draw().iter().map(|value| value * 0.1 + shift)),
        labels("kind", draw()),
        Column::numbers("b", draw()),
        Column::numbers("y", draw()),
    ];
    Table::new(columns).unwrap()
}

fn assert_same_neighbours(first: &CbrModel<f64>, second: &CbrModel<f64>, queries: &Table) {
    let mut row = first.schema().row();
    for index in 0..queries.row_count() {
        row.fill(queries, index).unwrap();
        let query = || Query::new(&row).neighbours([1, 5, 6, 13, 30, 125, 126][index % 7]);
        for query in
            [query(), query().without(0).weight(1, 3.5), query().filter(|case| case.id() % 3 == 0)]
        {
            let [first, second] = [first, second].map(|model| model.retrieve(&query).unwrap());
            assert_eq!(
                (first.tied, first.neighbours.len()),
                (second.tied, second.neighbours.len())
            );
            // Identical cases vote together in a tree, which rounds differently.
            assert!((first.answer.unwrap_or(0.) - second.answer.unwrap_or(0.)).abs() < 1e-9);
            for (first, second) in first.neighbours.iter().zip(&second.neighbours) {
                assert_eq!((first.id, first.distance), (second.id, second.distance));
                assert!((first.vote - second.vote).abs() < 1e-12);
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn the_tree_finds_what_a_scan_finds_through_edits(
        seed: u64,
        rows in 1..2500usize,
        levels in prop::sample::select(vec![1, 2, 5, 300]),
        distance in prop::sample::select(vec![Distance::Manhattan, Distance::Euclidean]),
    ) {
        let random = &mut seeded(seed);
        let cases = table(rows, levels, 0.0, random);
        let learner = Cbr::regressor("y").weights(Weights::Equal).distance(distance).neighbours(5).votes(Votes::Inverse).revise(false);
        let fit = |retrieval| learner.clone().retrieval(retrieval).fit(&cases).unwrap();
        let (mut tree, mut scan) = (fit(Retrieval::Exact), fit(Retrieval::Scan));
        for shift in [0.0, 1.0, 40.0] {
            assert_same_neighbours(&tree, &scan, &table(14, levels + 1, shift, random));
            for rows in [300].into_iter().chain([20; 20]) {
                let more = table(rows, levels, shift, random);
                prop_assert_eq!(tree.update(&more).unwrap(), scan.update(&more).unwrap());
            }
            assert_same_neighbours(&tree, &scan, &table(7, levels, shift, random));
            let ids: Vec<u64> = tree.cases().skip(1).map(|case| case.id()).collect();
            for id in ids.into_iter().filter(|_| random.random_bool(0.4)) {
                tree.forget(id).and(scan.forget(id)).unwrap();
            }
        }
        assert_same_neighbours(&reloaded(&tree), &scan, &table(14, levels, 40.0, random));
        assert_same_neighbours(&tree, &reloaded(&scan), &table(14, levels, 40.0, random));
    }
}

#[test]
fn a_reach_of_two_is_exact_and_clusters_survive_edits_and_saving() {
    let random = &mut seeded(3);
    let (cases, more, queries) =
        (table(900, 300, 0., random), table(150, 300, 2., random), table(70, 300, 1., random));
    let learner = Cbr::regressor("y").paper(Retrieval::Adaptive { reach: 2.0 });
    let mut clustered = learner.fit(&cases).unwrap();
    clustered.update(&more).unwrap();
    let ids: Vec<u64> = clustered.cases().map(|case| case.id()).step_by(3).collect();
    ids.into_iter().for_each(|id| clustered.forget(id).unwrap());
    let mut other = clustered.clone();
    other.set_retrieval(Retrieval::Scan).unwrap();
    assert_eq!(clustered.predict(&queries).unwrap(), other.predict(&queries).unwrap());
    other.set_retrieval(Retrieval::MERGED).unwrap();
    other.update(&more).unwrap();
    assert_same_neighbours(&other, &reloaded(&other), &queries);
}

#[test]
fn distances_follow_their_definition() {
    let cases = Table::new([
        Column::numbers("size", [1., 3., f64::NAN, 5., 3.]),
        Column::categories("colour", ["red", "blue", "?", "red", "red"]),
        Column::numbers("constant", [7.; 5]),
        Column::numbers("y", [0.; 5]),
    ]);
    let weights = Weights::Given(vec![("colour".into(), 0.5)]);
    let model = Cbr::regressor("y").weights(weights).neighbours(5).fit(&cases.unwrap()).unwrap();
    let deviation = 1.6f64.sqrt();
    for (size, colour, mismatches) in [
        (4., Cell::Label("red"), [0., 1., 1., 0., 0.]),
        (f64::NAN, Cell::Missing, [1., 1., 0., 1., 1.]),
        (-2., Cell::Label("green"), [1.; 5]),
    ] {
        let query = row(&model, [size.into(), colour, 100.0.into()]);
        for case in model.explain_one(&query).unwrap().neighbours {
            let gap = f64::from(size.is_nan() != (case.id == 2));
            let (at, size) = (case.id as usize, if size.is_nan() { 3. } else { size });
            let terms = [
                ([1., 3., 3., 5., 3.][at] - size).abs() / deviation + gap,
                0.5 * mismatches[at],
                0.,
            ];
            assert!((case.distance - terms.iter().sum::<f64>()).abs() < 1e-6);
            for (attribute, term) in case.attributes.iter().zip(terms) {
                assert!((attribute.share * case.distance - term).abs() < 1e-6);
            }
        }
    }
}

#[test]
fn offsets_and_units_change_no_neighbour() {
    let neighbours = |scaling, map: fn(f64) -> f64| {
        let numbers = |name, step: u32| {
            Column::numbers(name, (0..500).map(|row| map((row * step % 61).into())))
        };
        let cases = Table::new([numbers("a", 7), numbers("b", 11), numbers("y", 1)]).unwrap();
        let model =
            Cbr::regressor("y").paper(Retrieval::Exact).scaling(scaling).fit(&cases).unwrap();
        ids(&model, Query::new(&row(&model, [map(20.), map(33.)])).neighbours(30))
    };
    for scaling in [Scaling::Standard, Scaling::Range, Scaling::None] {
        for map in [|x| x + 1.7e9, |x| x * 2f64.powi(600), |x| x * 2f64.powi(-600)] {
            assert_eq!(neighbours(scaling, map), neighbours(scaling, |x| x));
        }
    }
}

#[test]
fn identical_cases_come_in_order_of_id_and_are_not_all_examined() {
    let cases = Table::new(["x", "y"].map(|name| Column::numbers(name, vec![1.; 50_000]))).unwrap();
    let model = Cbr::regressor("y").paper(Retrieval::Exact).fit(&cases).unwrap();
    let query = row(&model, [1.]);
    assert_eq!(ids(&model, Query::new(&query)), [0, 1, 2]);
    assert!(model.retrieve(&Query::new(&query)).unwrap().cost < 200);
}

#[test]
fn drifting_cases_cost_little_more_than_in_a_fresh_tree() {
    let random = &mut seeded(5);
    let mut drifting = |rows: std::ops::Range<u32>| {
        let column = |name| {
            Column::numbers(
                name,
                rows.clone().map(|row| f64::from(row) / 2e3 + random.random::<f64>()),
            )
        };
        Table::new(["a", "b", "c", "y"].map(column)).unwrap()
    };
    let mut model = Cbr::regressor("y").paper(Retrieval::Exact).fit(&drifting(0..10_000)).unwrap();
    for start in (10_000..20_000).step_by(100) {
        model.update(&drifting(start..start + 100)).unwrap();
    }
    let queries = drifting(15_000..15_300);
    let cost = |model: &CbrModel<f64>| {
        let mut row = model.schema().row();
        let cost = |index| {
            row.fill(&queries, index).unwrap();
            model.retrieve(&Query::new(&row)).unwrap().cost
        };
        (0..queries.row_count()).map(cost).sum::<usize>()
    };
    let mut fresh = model.clone();
    fresh.set_retrieval(Retrieval::Exact).unwrap();
    assert!(cost(&model) < 2 * cost(&fresh));
}

#[test]
fn a_batch_on_many_cases_keeps_its_rows_in_order() {
    let random = &mut seeded(7);
    let (cases, queries) = (table(400_000, 300, 0., random), table(500, 300, 0., random));
    let model = Cbr::regressor("y").paper(Retrieval::Exact).fit(&cases).unwrap();
    for (index, answer) in model.predict(&queries).unwrap().into_iter().enumerate() {
        assert_eq!(answer, model.explain(&queries, index).unwrap().answer);
    }
}
