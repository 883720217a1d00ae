//! Filling gaps, beside scikit-learn's imputers.

use anyhow::Result;
use bn_em_hs::{BayesNet, BayesNetModel, Learner, Table};

use crate::bench::{Comparison, Dataset, Measurement, Script};
use crate::reproduce::bn::default::{imputation_error, imputed_rows, with_gaps};
use crate::timing::best_of;

const PEERS: [&str; 2] = ["sklearn-iterative", "missforest"];

/// First with models of the complete `train`; then the whole job, where the rows with gaps are all
/// that there is.
pub(super) fn compare(
    [filling, whole]: &mut [Comparison; 2],
    dataset: &Dataset,
    model: &BayesNetModel,
    train: &Table,
    test: &Table,
) -> Result<()> {
    let actual = imputed_rows(test)?;
    let gappy = with_gaps(&actual)?;
    let measured = |name, filled: &Table, seconds| -> Result<Measurement> {
        Ok(Measurement::new(name, imputation_error(train, &actual, filled)?, seconds))
    };
    let peers = |learned_from: &Table, time: &str| -> Result<Vec<Measurement>> {
        let filled = dataset.scratch("filled")?;
        let run = |peer| {
            let script = Script::new("bn").args(["impute"]).option("peer", peer);
            let script = script
                .option("train", dataset.write("learned", learned_from)?)
                .option("test", dataset.write("gaps", &gappy)?);
            let seconds = script.option("output", &filled).run()?[0].number(time)?;
            measured(peer, &Table::read(&filled)?, seconds)
        };
        PEERS.into_iter().map(run).collect()
    };

    let (filled, seconds) = best_of(3, || model.impute(&gappy));
    let ours = measured("ours", &filled?.table, seconds)?;
    filling.add(dataset.name(), ours, peers(train, "fill_s")?);

    let (filled, seconds) = best_of(3, || BayesNet::new().fit(&gappy)?.impute(&gappy));
    let ours = measured("ours", &filled?.table, seconds)?;
    whole.add(dataset.name(), ours, peers(&gappy, "fit_s")?);
    Ok(())
}
