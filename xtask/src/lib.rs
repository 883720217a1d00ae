//! The project's automation: [`reproduce`] runs the papers' experiments, and [`mod@bench`] times the crates.

// The modules. Each uses only those below it.
//
//   bench      the crates beside their peers, on the experiments' tables and protocols
//   reproduce  the papers' experiments, and the check of their figures against the baselines
//   dataset    a table's file and its special columns
//   timing     measuring and printing times
//   paths      where things lie in the repository
//   terminal   tables for the terminal

pub mod bench;
pub mod dataset;
pub mod paths;
pub mod reproduce;
mod terminal;
pub mod timing;

/// The manual's examples, which run as doctests. They find the tables through the link `xtask/data`.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident: $path:literal,)*) => {$(
            #[doc = include_str!($path)]
            mod $name {}
        )*};
    }

    pages! {
        readme: "../../README.md",
        reading_files: "../../docs/reading-files.md",
        validation: "../../docs/validation.md",
        cbr_cluster: "../../docs/cbr-cluster.md",
        stream_dt: "../../docs/stream-dt.md",
        granular_ifcm: "../../docs/granular-ifcm.md",
        spatial_dt: "../../docs/spatial-dt.md",
        bn_em_hs: "../../docs/bn-em-hs.md",
    }
}
