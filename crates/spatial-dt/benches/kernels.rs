//! Times growing and answering on a generated table.

use criterion::{Criterion, Throughput};
use spatial_dt::generate::{Layout, landslides};
use spatial_dt::{Coordinates, Id3, Learner, Mode, Model, Shapes, Spatial};

/// A hundred winding lines across the table's square, each of a thousand segments.
fn rivers() -> Shapes {
    (0..100).map(f64::from).fold(Shapes::new(), |shapes, river| {
        let along = (0..=1000).map(|step| f64::from(step) / 10.0);
        shapes.line(along.map(|x| [x, river + 0.4 * libm::sin(x + river)]))
    })
}

fn main() {
    let (table, place) = (landslides(Layout::Spread, 100_000, 0), Coordinates::planar("x", "y"));
    let (default, paper) = (Spatial::new("landslide", place.clone()), Id3::new("landslide", place));
    let learners = [
        ("default", default.clone()),
        ("layer", default.clone().layer("rivers", rivers())),
        ("barriers", default.clone().barriers(rivers())),
        ("forest", default.mode(Mode::Forest)),
    ];
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("spatial-dt");
    group.throughput(Throughput::Elements(table.row_count() as u64));
    for (name, learner) in learners {
        let model = learner.fit(&table).expect("a generated table can be learned");
        group.bench_function(format!("fit {name}"), |b| b.iter(|| learner.fit(&table)));
        group.bench_function(format!("predict {name}"), |b| b.iter(|| model.predict(&table)));
    }
    group.bench_function("id3", |b| b.iter(|| paper.fit(&table)));
    group.finish();
    criterion.final_summary();
}
