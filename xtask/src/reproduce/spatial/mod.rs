//! Jang and others (2006): three entropies on four layouts and on real tables; and the default's quality.

mod cost;
mod layouts;
mod outliers;
pub(crate) mod tables;

use anyhow::Result;
use spatial_dt::{Coordinates, Criterion, Id3};

use super::Findings;

/// The paper's three trees.
const TREES: [(&str, Criterion); 3] = [
    ("ID3", Criterion::Shannon),
    ("Euclidean", Criterion::Euclidean),
    ("Distribution", Criterion::Distribution),
];

/// A tree for a generated table.
fn landslide_tree(criterion: Criterion) -> Id3 {
    Id3::new("landslide", Coordinates::planar("x", "y")).criterion(criterion)
}

pub(super) fn run() -> Result<Findings> {
    let mut findings = Findings::new(
        "Spatial entropy trees",
        "Jang, You, Lee, Cho and Bae (2006), A Spatial Entropy based Decision Tree Method Considering \
         Distribution of Spatial Data, doi:10.3745/kipstb.2006.13b.7.643.",
    );
    findings.note(
        "Only a prose summary of the paper was available, with no formulas, tables or data. The \
         distribution criterion and the generator are reconstructed, so a claim that fails here is \
         not thereby refuted.",
    );
    layouts::report(&mut findings)?;
    cost::report(&mut findings)?;
    outliers::report(&mut findings)?;
    tables::report(&mut findings)?;
    tables::report_number(&mut findings)?;
    Ok(findings)
}
