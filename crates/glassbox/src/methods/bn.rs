//! `bn`: mixture networks.

use std::path::{Path, PathBuf};

use anyhow::Result;
use core_data::{Cell, Field, Reader};
use glassbox_models::Spec;
use glassbox_models::options::BnOptions;

pub(super) const EXAMPLES: &[&str] =
    &["plant.csv", "plant.csv --edges edges.csv --variant em-hs --components 3"];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Use exactly these edges, from a table with the columns `from` and `to` [default: learned]
    #[arg(long, value_name = "FILE", conflicts_with_all = ["required", "forbidden", "max_parents"])]
    edges: Option<PathBuf>,
    /// Edges that the learned graph must have, in the same form
    #[arg(long, value_name = "FILE")]
    required: Option<PathBuf>,
    /// Edges that the learned graph must not have, in the same form
    #[arg(long, value_name = "FILE")]
    forbidden: Option<PathBuf>,
    /// The most parents that the search gives a node [default: 12]
    #[arg(long, value_name = "N")]
    max_parents: Option<usize>,
    /// Keep one mixture for each node: a smaller model, which fits a little worse
    #[arg(long, conflicts_with = "variant")]
    no_pooling: bool,
    /// Make each number a linear regression on its parents: quick, and a worse fit to most tables
    #[arg(long, conflicts_with = "variant")]
    linear: bool,
    /// The paper's method: regression mixtures, updated by EM and Harmony Search
    #[arg(long, value_name = "NAME", value_parser = ["em-hs"])]
    variant: Option<String>,
    /// Components at each node of that variant [default: 2]
    #[arg(long, value_name = "K", requires = "variant")]
    components: Option<usize>,
}

impl Options {
    pub(super) fn spec(&self, seed: u64) -> Result<Spec> {
        let edges = |file: &Option<PathBuf>| file.as_deref().map(read_edges).transpose();
        let options = BnOptions {
            variant: self.variant.clone(),
            edges: edges(&self.edges)?,
            required: edges(&self.required)?.unwrap_or_default(),
            forbidden: edges(&self.forbidden)?.unwrap_or_default(),
            max_parents: self.max_parents,
            pooling: self.no_pooling.then_some(false),
            linear: self.linear,
            components: self.components,
        };
        Ok(options.spec(seed)?)
    }

    pub(super) fn files(&self) -> Vec<&Path> {
        [&self.edges, &self.required, &self.forbidden]
            .into_iter()
            .filter_map(Option::as_deref)
            .collect()
    }
}

fn read_edges(path: &Path) -> Result<Vec<(String, String)>> {
    let fields = ["from", "to"].map(|name| Field::category(name, [""; 0]));
    let table = Reader::new().fields(&fields).spellings(core_data::Spellings::Keep).read(path)?;
    let end = |row: usize, name: &str| match table.column(name)?.cell(row) {
        Cell::Label(node) => Ok(node.to_owned()),
        _ => Err(table.error_at(row, name, "an edge needs a column's name at each end")),
    };
    (0..table.row_count()).map(|row| Ok((end(row, "from")?, end(row, "to")?))).collect()
}
