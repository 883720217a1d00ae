//! The interval-based incremental granular model, and the default model that grew out of it.

pub(crate) mod default;
mod paper;
mod protocol;

use anyhow::Result;

use super::Findings;

/// Each committed table's name, file and target.
pub(crate) const TABLES: [[&str; 3]; 4] = [
    ["concrete", "granular/concrete.csv", "compressive_strength"],
    ["auto_mpg", "granular/auto_mpg.csv", "mpg"],
    ["ccpp", "cbr/ccpp.csv", "PE"],
    ["diamonds", "granular/diamonds.csv.gz", "price"],
];

pub(super) fn run() -> Result<Findings> {
    let mut findings = Findings::new(
        "The interval-based incremental granular model",
        "A Korean article on coagulant dosing, most likely by C.-U. Yeom and K.-C. Kwak; its title \
         and venue are unconfirmed. The same method is in their Performance Index of Incremental \
         Granular Model with Information Granule of Linguistic Intervals and Its Application (2020), \
         Applied Sciences 10(17), 5929.",
    );
    paper::add_to(&mut findings)?;
    default::add_to(&mut findings)?;
    Ok(findings)
}
