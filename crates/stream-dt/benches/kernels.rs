//! Times learning, answering and growing a tree on a generated stream.

use criterion::{Criterion, Throughput};
use stream_dt::{C45, Learner, Model, Sdt, Stream, generate};

fn main() {
    let table = generate::agrawal(20_000, 0);
    let model = Stream::new("class").fit(&table).expect("a generated stream can be learned");
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    let mut group = criterion.benchmark_group("stream-dt");
    group.throughput(Throughput::Elements(table.row_count() as u64));
    group.bench_function("learn", |b| b.iter(|| Stream::new("class").fit(&table)));
    group.bench_function("predict", |b| b.iter(|| model.predict(&table)));
    group.bench_function("sdt", |b| b.iter(|| Sdt::new("class").fit(&table)));
    group.bench_function("c45", |b| b.iter(|| C45::new("class").fit(&table)));
    group.finish();
    criterion.final_summary();
}
