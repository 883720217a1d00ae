//! Times growing and answering on a generated table.

use criterion::{Criterion, Throughput};
use spatial_dt::generate::{Layout, landslides};
use spatial_dt::{Coordinates, Id3, Learner, Model, Spatial};

fn main() {
    let (table, place) = (landslides(Layout::Spread, 20_000, 0), Coordinates::planar("x", "y"));
    let (default, paper) = (Spatial::new("landslide", place.clone()), Id3::new("landslide", place));
    let model = default.fit(&table).expect("a generated table can be learned");
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    let mut group = criterion.benchmark_group("spatial-dt");
    group.throughput(Throughput::Elements(table.row_count() as u64));
    group.bench_function("fit", |b| b.iter(|| default.fit(&table)));
    group.bench_function("predict", |b| b.iter(|| model.predict(&table)));
    group.bench_function("id3", |b| b.iter(|| paper.fit(&table)));
    group.finish();
    criterion.final_summary();
}
