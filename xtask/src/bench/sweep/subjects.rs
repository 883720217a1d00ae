//! The models that the sweep times.

use std::path::Path;

use anyhow::Result;
use bn_em_hs::{EmHs, Gmm};
use cbr_cluster::{Cbr, Retrieval};
use granular_ifcm::{Fcm, Granular, Ifcm};
use spatial_dt::{Coordinates, Id3, Spatial};
use stream_dt::{C45, NumberStream, Sdt, Stream};

use super::Cost;
use super::library::{fixed, network, updating};

type Library = fn(&Path) -> Result<Vec<Cost>>;

/// A model, as each interface names it.
pub(super) struct Subject {
    pub(super) crate_name: &'static str,
    /// What follows `glassbox fit`, without the file.
    pub(super) arguments: &'static str,
    /// Its name in `sweep.py`.
    pub(super) estimator: Option<&'static str>,
    pub(super) library: Library,
    /// Its rows and columns in the largest tables that it is given.
    pub(super) most: (usize, usize),
}

const fn default(
    crate_name: &'static str,
    arguments: &'static str,
    estimator: &'static str,
    library: Library,
) -> Subject {
    Subject { crate_name, arguments, estimator: Some(estimator), library, most: (1_000_000, 500) }
}

const fn variant(crate_name: &'static str, arguments: &'static str, library: Library) -> Subject {
    Subject { crate_name, arguments, estimator: None, library, most: (100_000, 100) }
}

fn place() -> Coordinates {
    Coordinates::planar("x", "y")
}

#[rustfmt::skip]
pub(super) const SUBJECTS: &[Subject] = &[
    default("cbr-cluster", "cbr --target class", "cbr", |at| updating(&Cbr::classifier("class"), at)),
    default("cbr-cluster", "cbr --target value", "cbr-number", |at| updating(&Cbr::regressor("value"), at)),
    variant("cbr-cluster", "cbr --target class --variant dmc-cbr", |at| updating(&Cbr::classifier("class").paper(Retrieval::MERGED), at)),
    default("stream-dt", "stream --target class", "stream", |at| updating(&Stream::new("class"), at)),
    default("stream-dt", "stream --target value", "stream-number", |at| updating(&NumberStream::new("value"), at)),
    variant("stream-dt", "stream --target class --variant sdt", |at| updating(&Sdt::new("class"), at)),
    variant("stream-dt", "stream --target class --variant c45", |at| fixed(&C45::new("class"), at)),
    default("granular-ifcm", "granular --target value", "granular", |at| fixed(&Granular::new("value"), at)),
    variant("granular-ifcm", "granular --target value --variant case2", |at| fixed(&Ifcm::new("value"), at)),
    default("granular-ifcm", "fcm --clusters 5", "fcm", |at| fixed(&Fcm::new(5), at)),
    default("spatial-dt", "spatial --target class --x x --y y", "spatial", |at| fixed(&Spatial::new("class", place()), at)),
    default("spatial-dt", "spatial --target value --x x --y y", "spatial-number", |at| fixed(&Spatial::regressor("value", place()), at)),
    variant("spatial-dt", "spatial --target class --x x --y y --variant distribution", |at| fixed(&Id3::new("class", place()), at)),
    Subject { most: (1_000_000, 25), ..default("bn-em-hs", "bn", "bn", network) },
    Subject { most: (10_000, 20), ..variant("bn-em-hs", "bn --variant em-hs", |at| fixed(&EmHs::new(), at)) },
    Subject { most: (1_000_000, 50), ..default("bn-em-hs", "gmm --clusters 5", "gmm", |at| fixed(&Gmm::new().components(5), at)) },
];
