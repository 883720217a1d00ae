//! `bn`: mixture networks.

mod pictures;

use std::any::Any;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bn_em_hs::{BayesNet, BayesNetModel, Changes, EmHs, EmHsModel, Harmony, Network, Structure};
use core_data::{Cell, Field, Learner, Model, Progress, Reader, Table, Update};
use glassbox_report::Page;

use super::choice::{Entry, Kind};
use super::{Fitted, Method};
use crate::answers::Answers;
use crate::summary::Summary;
use crate::verbs::{fit, update};
use crate::{Settings, files};

pub(super) const ENTRY: Entry = Entry::new::<Options>(
    "bn",
    &["plant.csv", "plant.csv --edges edges.csv --variant em-hs --components 3"],
    &[Kind::of::<BayesNetModel>(), Kind::of::<EmHsModel>()],
);

/// A network over all columns: what is likely given what I see, and what changed?
#[derive(clap::Args)]
struct Options {
    /// Use exactly these edges, from a table with the columns `from` and `to` [default: learned]
    #[arg(long, value_name = "FILE", conflicts_with_all = ["required", "forbidden", "max_parents"])]
    edges: Option<PathBuf>,
    /// Edges that the learned graph must have, in the same form
    #[arg(long, value_name = "FILE")]
    required: Option<PathBuf>,
    /// Edges that the learned graph must not have, in the same form
    #[arg(long, value_name = "FILE")]
    forbidden: Option<PathBuf>,
    /// The most parents that the search gives a node [default: 6]
    #[arg(long, value_name = "N")]
    max_parents: Option<usize>,
    /// Keep one mixture for each node: a smaller model, which fits a little worse
    #[arg(long, conflicts_with = "variant")]
    no_pooling: bool,
    /// The paper's method: regression mixtures, updated by EM and Harmony Search
    #[arg(long, value_name = "NAME", value_parser = ["em-hs"])]
    variant: Option<String>,
    /// Components at each node of that variant [default: 2]
    #[arg(long, value_name = "K", requires = "variant")]
    components: Option<usize>,
}

/// The options of `update` for the paper's method.
#[derive(clap::Args)]
pub(crate) struct AdaptOptions {
    /// For bn/em-hs: the nodes that changed [default: the one that gains most from EM]
    #[arg(long, value_name = "COL", num_args = 1.., help_heading = "Options")]
    changed: Vec<String>,
    /// For bn/em-hs: iterations of Harmony Search [default: 10000]
    #[arg(long, value_name = "N", help_heading = "Options")]
    iterations: Option<usize>,
}

impl AdaptOptions {
    /// Refuses these options for any model but the paper's.
    pub(crate) fn check(&self, model: &dyn Fitted) -> Result<()> {
        let is_given = !self.changed.is_empty() || self.iterations.is_some();
        if is_given && !(model as &dyn Any).is::<EmHsModel>() {
            return Err(model.lacks("`--changed` or `--iterations`"));
        }
        Ok(())
    }
}

impl Options {
    fn structure(&self) -> Result<Structure> {
        let edges = |file: &Option<PathBuf>| file.as_deref().map_or(Ok(Vec::new()), read_edges);
        if self.edges.is_some() {
            return Ok(Structure::given(edges(&self.edges)?));
        }
        let structure = Structure::learned()
            .required(edges(&self.required)?)
            .forbidden(edges(&self.forbidden)?);
        Ok(self.max_parents.into_iter().fold(structure, Structure::max_parents))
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

impl Method for Options {
    fn named_columns(&self) -> Vec<&str> {
        Vec::new()
    }

    fn fit(&self, table: &Table, seed: u64, progress: Progress<'_>) -> Result<Box<dyn Fitted>> {
        let structure = self.structure()?;
        Ok(if self.variant.is_some() {
            let learner = self.components.into_iter().fold(EmHs::new(), EmHs::components);
            Box::new(learner.structure(structure).seed(seed).learn(table, progress)?)
        } else {
            let learner = BayesNet::new().pooling(!self.no_pooling);
            Box::new(learner.structure(structure).seed(seed).learn(table, progress)?)
        })
    }

    fn run_fit(&self, arguments: &fit::Arguments, settings: Settings) -> Result<()> {
        for file in [&self.edges, &self.required, &self.forbidden].into_iter().flatten() {
            files::refuse_overwriting(&arguments.output, Some(file))?;
        }
        fit::whole_table(self, arguments, settings)
    }
}

/// What differs between the two kinds of network.
trait NetworkModel {
    /// What the model file reveals of the training rows.
    const HOLDS: Option<&'static str>;

    fn changes(&self, table: &Table) -> Result<Option<Changes>>;

    fn adapt(&mut self, table: &Table, options: &AdaptOptions, seed: u64) -> Result<Summary>;
}

impl NetworkModel for BayesNetModel {
    const HOLDS: Option<&'static str> = Some(
        "To find changes, the model file holds scores of up to 2,000 training rows per node, \
         from which their values can partly be recovered.",
    );

    fn changes(&self, table: &Table) -> Result<Option<Changes>> {
        Ok(Some(self.detect(table)?))
    }

    fn adapt(&mut self, table: &Table, _: &AdaptOptions, _: u64) -> Result<Summary> {
        let changes = self.update(table)?;
        Ok(Summary::default().text(&changes).detail("changed", changes.changed()).details(&changes))
    }
}

impl NetworkModel for EmHsModel {
    const HOLDS: Option<&'static str> = None;

    fn changes(&self, _: &Table) -> Result<Option<Changes>> {
        Ok(None)
    }

    fn adapt(&mut self, table: &Table, options: &AdaptOptions, seed: u64) -> Result<Summary> {
        let search =
            options.iterations.into_iter().fold(Harmony::new().seed(seed), Harmony::iterations);
        let adaptation = EmHsModel::adapt(self, table, &options.changed, &search)?;
        Ok(Summary::default().text(&adaptation).details(&adaptation))
    }
}

macro_rules! fitted {
    ($($model:ty),*) => {$(
        impl Fitted for $model {
            fn answers(&self, table: &Table) -> Result<Answers> {
                Ok(Answers { log_densities: Some(self.predict(table)?), ..Answers::default() })
            }

            fn summary(&self) -> Summary {
                let (nodes, edges) = (self.schema().fields().len(), self.edges().len());
                let summary = Self::HOLDS.iter().fold(Summary::default(), Summary::text);
                summary.figure("nodes", "nodes", nodes).figure("edges", "edges", edges)
            }

            fn structure(&self) -> Summary {
                Summary::default().detail("nodes", Network::summary(self)).detail("edges", self.edges())
            }

            fn illustrate(&self, page: &mut Page, table: Option<&Table>) -> Result<()> {
                let changes = table.map(|table| self.changes(table)).transpose()?.flatten();
                pictures::add(page, self, table, changes.as_ref())
            }

            fn dot(&self) -> Result<String> {
                Ok(self.to_dot())
            }

            fn run_update(&mut self, arguments: &update::Arguments, settings: Settings) -> Result<()> {
                update::whole_table_by(self, arguments, settings, |model, table| {
                    NetworkModel::adapt(model, table, &arguments.adapt, settings.seed)
                })
            }
        }
    )*};
}

fitted!(BayesNetModel, EmHsModel);

/// The network in a model, for a `verb` that no other model has.
pub(crate) fn network<'a>(model: &'a dyn Fitted, verb: &str) -> Result<&'a Network> {
    let any = model as &dyn Any;
    match (any.downcast_ref::<BayesNetModel>(), any.downcast_ref::<EmHsModel>()) {
        (Some(learned), _) => Ok(learned),
        (_, Some(published)) => Ok(published),
        _ => Err(model.lacks(verb)),
    }
}
