//! `granular`: fuzzy rules with prediction intervals.

use anyhow::Result;
use glassbox_models::Spec;
use glassbox_models::options::GranularOptions;

use super::name_of;

pub(super) const EXAMPLES: &[&str] = &[
    "mixes.csv --target strength",
    "mixes.csv --target strength --coverage 0.95",
    "mixes.csv --target strength --variant case2 --granules 4 --clusters 8",
];

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The column of numbers to predict
    #[arg(long, value_name = "COL")]
    pub(super) target: String,
    /// The share of rows that intervals should cover [default: 0.9; a variant is not calibrated]
    #[arg(long, value_name = "SHARE")]
    coverage: Option<f64>,
    /// What the target can be: `0,100`, `0,`, `,100` or `none` [default: its sign, and any end that rows pile up on]
    #[arg(long, value_name = "LOW,HIGH", value_parser = bounds, allow_hyphen_values = true, conflicts_with = "variant")]
    bounds: Option<[Option<f64>; 2]>,
    /// One of the paper's models
    #[arg(long, value_enum, value_name = "NAME")]
    variant: Option<Variant>,
    /// For a variant: the intervals or contexts, the paper's I [default: 3]
    #[arg(long, value_name = "I", requires = "variant")]
    granules: Option<usize>,
    /// For a variant: the clusters in each granule, the paper's C [default: 6]
    #[arg(long, value_name = "C", requires = "variant")]
    clusters: Option<usize>,
    /// For a variant: how soft the clusters are, above 1 [default: 2]
    #[arg(long, value_name = "M", requires = "variant")]
    fuzzifier: Option<f64>,
    /// For case3: how far each end of an interval moves outwards, in widths [default: 0.25]
    #[arg(long, value_name = "SHARE", requires = "variant")]
    overlap: Option<f64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Variant {
    /// The baseline: triangular contexts on the target, with no global part
    Gm,
    /// Least squares, and intervals of equal width on its residuals
    Case1,
    /// The same, with intervals that hold equally many rows
    Case2,
    /// The same, with equal widths that overlap
    Case3,
}

pub(super) fn bounds(text: &str) -> Result<[Option<f64>; 2], String> {
    let ends =
        text.split_once("..").or(text.split_once(',')).or((text == "none").then_some(("", "")));
    let (low, high) = ends.ok_or("write the two ends with a comma between them, or `none`")?;
    let end = |end: &str| match end.trim() {
        "" => Ok(None),
        end => end.parse().map(Some).map_err(|_| format!("`{end}` is not a number")),
    };
    Ok([end(low)?, end(high)?])
}

impl Options {
    pub(super) fn spec(&self, seed: u64) -> Result<Spec> {
        let Self { coverage, bounds, granules, clusters, fuzzifier, overlap, .. } = *self;
        let variant = name_of(self.variant);
        let options =
            GranularOptions { variant, coverage, bounds, granules, clusters, fuzzifier, overlap };
        Ok(options.spec(&self.target, seed)?)
    }
}
