//! Times fitting and searching on generated cases.

use std::hint::black_box;

use cbr_cluster::{Cbr, Column, Learner, Model, Retrieval, Table};
use core_data::internal::numeric::random::seeded;
use criterion::Criterion;
use rand::RngExt;

/// Eight noisy views of three hidden numbers, of which the first is the target.
fn table(rows: usize, seed: u64) -> Table {
    let mut random = seeded(seed);
    let hidden: Vec<[f64; 3]> = (0..rows).map(|_| random.random()).collect();
    let column = |at: usize| {
        let values = hidden.iter().map(|hidden| hidden[at % 3] + 0.2 * random.random::<f64>());
        Column::numbers(&format!("x{at}"), values)
    };
    Table::new((0..9).map(column)).expect("the columns make a table")
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let (cases, queries) = (table(20_000, 0), table(1000, 1));
    let learners = [
        ("default", Cbr::regressor("x0")),
        ("box tree", Cbr::regressor("x0").paper(Retrieval::Exact)),
        ("scan", Cbr::regressor("x0").paper(Retrieval::Scan)),
        ("DMC-CBR", Cbr::regressor("x0").paper(Retrieval::MERGED)),
    ];
    for (name, learner) in learners {
        let model = learner.fit(&cases).expect("the cases fit");
        let mut group = criterion.benchmark_group(name);
        group.bench_function("fit 20,000", |b| b.iter(|| learner.fit(black_box(&cases))));
        group.bench_function("predict 1,000", |b| b.iter(|| model.predict(black_box(&queries))));
    }
    criterion.final_summary();
}
