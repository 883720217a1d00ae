//! The reader and the shared vector kernels.

use std::hint::black_box;

use core_data::Reader;
use core_data::internal::numeric::{Points, exp, squared_distances, vectorised};
use criterion::Criterion;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let rows = (0..20_000).map(|row| format!("{},{}.25,town_{}\n", row % 97, row % 1013, row % 50));
    let file = "a,b,c\n".to_owned() + &rows.collect::<String>();
    criterion.bench_function("read 20,000 rows", |bencher| {
        bencher.iter(|| Reader::new().read_from("file", file.as_bytes()));
    });

    let points = Points::from_fn(64, 16, |row, dimension| (row * dimension) as f64 / 500.0);
    criterion.bench_function("64 distances in 16 dimensions", |bencher| {
        bencher.iter(|| vectorised!(squared_distances(black_box(&points).block(0), &[0.5; 16])));
    });
    criterion.bench_function("64 exponentials", |bencher| {
        let mut lanes = points.block(0)[1];
        bencher.iter(|| {
            vectorised!(for (lane, &value) in
                lanes.iter_mut().zip(black_box(&points).block(0)[2].iter())
            {
                *lane = exp(value);
            });
            black_box(&lanes);
        });
    });
    criterion.final_summary();
}
