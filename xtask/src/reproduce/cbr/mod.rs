//! Park (2014): CBR, C-CBR and DMC-CBR on the cardiotocography table; and the default's quality.

mod comparison;
pub(crate) mod default;
mod protocol;
mod trade_off;

use anyhow::Result;

use self::protocol::Experiment;
use super::Findings;

pub(super) fn run() -> Result<Findings> {
    let mut findings = Findings::new(
        "Clustered case retrieval",
        "Yoon-Joo Park (2014), A Case-Based Reasoning Method Improving Real-Time Computational \
         Performances: Application to Diagnose for Heart Disease, Information Systems Review 16(1).",
    );
    findings
        .note(
            "The paper does not name its table. UCI Cardiotocography fits its origin, columns and \
             three outcomes, though it records fetal monitoring, not heart disease. We take the \
             first 1,000 rows, without the second expert label.",
        )
        .note(
            "Three neighbours vote, in 10 shuffled folds. Each figure is the mean and range over 20 \
             seeds, which set the folds and the k-means starts. Cost is the distances computed per \
             query. Recall is the share of the neighbours found that are no farther than the true third.",
        )
        .note(
            "Reconstructed: columns are scaled by their range in the training fold, and a cluster's \
             radius is the distance to its farthest member. The paper's costs suggest that DMC-CBR \
             searched the whole second cluster, and that C-CBR had 30 clusters; both readings of each are shown.",
        );
    let experiment = Experiment::run()?;
    trade_off::report(&experiment, &mut findings);
    comparison::report(&experiment, &mut findings);
    default::report(&mut findings)?;
    Ok(findings)
}
