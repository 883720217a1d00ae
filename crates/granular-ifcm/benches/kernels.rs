//! The FCM kernel, tuning and prediction.

use criterion::Criterion;
use granular_ifcm::{Column, Fcm, Granular, Learner, Model, Table};

fn main() -> Result<(), granular_ifcm::Error> {
    let wave =
        |period: u32| (0..10_000).map(move |row| f64::from(row % period) / f64::from(period));
    let target = wave(97).zip(wave(89)).zip(wave(13)).map(|((a, b), noise)| a * b + 0.1 * noise);
    let inputs =
        [97, 89, 83, 79].map(|period| Column::numbers(&format!("x{period}"), wave(period)));
    let table = Table::new(inputs.into_iter().chain([Column::numbers("y", target)]))?;
    let model = Granular::new("y").fit(&table)?;

    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for fuzzifier in [2.0, 1.5] {
        let fcm = Fcm::new(10).fuzzifier(fuzzifier).tolerance(0.0);
        let name = format!("100 rounds of FCM, fuzzifier {fuzzifier}");
        criterion.bench_function(&name, |bench| bench.iter(|| fcm.fit(&table)));
    }
    criterion
        .bench_function("fit 10,000 rows", |bench| bench.iter(|| Granular::new("y").fit(&table)));
    criterion.bench_function("predict 10,000 rows", |bench| bench.iter(|| model.predict(&table)));
    criterion.final_summary();
    Ok(())
}
