//! Choo and Lee's mixture network, and the default model that grew out of it.

mod change;
pub(crate) mod default;
mod paper;

use anyhow::Result;

use super::Findings;

pub(super) fn run() -> Result<Findings> {
    let mut findings = Findings::new(
        "Bayesian networks in a changing environment",
        "S. Choo and H. Lee (2016), Learning and Propagation Framework of Bayesian Network using \
         Meta-Heuristics and EM algorithm considering Dynamic Environments, Journal of Korean \
         Institute of Intelligent Systems 26(5).",
    );
    paper::add_to(&mut findings)?;
    default::add_to(&mut findings)?;
    change::add_to(&mut findings)?;
    Ok(findings)
}
