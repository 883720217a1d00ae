//! The EM kernel, scoring and the sampler.

use bn_em_hs::{BayesNet, Gmm, Learner, Model, scenario};
use criterion::Criterion;

fn main() -> Result<(), bn_em_hs::Error> {
    let table = scenario::after().sample(5000, 0)?;
    let model = BayesNet::new().fit(&table)?;
    let mut evidence = model.schema().row();
    evidence.set(model.schema().column("D")?, 4.0)?;
    evidence.set(model.schema().column("E")?, 1.0)?;
    let em = Gmm::new().components(8).iterations(100).tolerance(0.0);

    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    criterion.bench_function("100 passes of EM", |bench| bench.iter(|| em.fit(&table)));
    criterion.bench_function("score 5,000 rows", |bench| bench.iter(|| model.predict(&table)));
    criterion.bench_function("query", |bench| bench.iter(|| model.query("C", &evidence)));
    criterion.final_summary();
    Ok(())
}
