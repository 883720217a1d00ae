//! The default model: a learned network of pooled mixtures, which can tell which of its nodes have
//! changed and refit only those.

mod change_test;
mod changes;
mod encoding;
mod finding;
mod fitting;
mod persistence;
mod reference;
mod rehearsal;
mod update;

use std::sync::atomic::{AtomicUsize, Ordering};

use core_data::internal::Provenance;
use core_data::{DataError, Learner, Progress, Stored, Table};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use changes::{Changes, Finding, NodeChange, Shift, Verdict};
use fitting::Fitter;
use reference::Reference;

use crate::coding;
use crate::gap_signs::GapSign;
use crate::network::{self, Network};
use crate::rows::{self, Prepared};
use crate::{Error, Structure};

/// Learns a Bayesian network over all columns of a table.
///
/// A number's node is a Gaussian mixture over it and its numeric parents, conditioned on them, with
/// a mixture for each combination of its discrete parents. A category's node is a table of chances.
/// Each node learns from the rows in which it and its parents are known.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct BayesNet {
    structure: Structure,
    pooling: bool,
    linear: bool,
    seed: u64,
}

impl Default for BayesNet {
    fn default() -> Self {
        Self { structure: Structure::learned(), pooling: true, linear: false, seed: 0 }
    }
}

impl BayesNet {
    /// Learns the graph and the size of each mixture.
    pub fn new() -> Self {
        Self::default()
    }

    /// What is known of the graph.
    pub fn structure(self, structure: Structure) -> Self {
        Self { structure, ..self }
    }

    /// Whether a node averages several mixtures (it does). Without pooling the model is 15 to 30
    /// times smaller, and fits a little worse.
    pub fn pooling(self, pooling: bool) -> Self {
        Self { pooling, ..self }
    }

    /// Makes each number a linear regression on its parents with normal errors, as in a classical
    /// Gaussian network. That is quick, and fits most real tables worse.
    pub fn linear(self, linear: bool) -> Self {
        Self { linear, ..self }
    }

    /// The seed of every random choice (0).
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }
}

impl Learner for BayesNet {
    type Model = BayesNetModel;

    fn learn(&self, table: &Table, progress: Progress<'_>) -> Result<BayesNetModel, Error> {
        let Self { pooling, linear, seed, .. } = *self;
        let Prepared { table, whole_days, rows: mut data, mut notes, domain, .. } =
            rows::prepare(table, None)?;
        let codings = encoding::learn(self, &table, &mut data, &mut notes);
        let schema = coding::node_schema(&table.schema(), &codings)?;
        let plan =
            self.structure.plan(&schema, &data, linear, seed, &|share| progress(share / 2.0))?;
        let done = AtomicUsize::new(0);
        let fitted = plan.par_iter().with_max_len(1).map(|node| {
            let fitter = Fitter::new(&schema, &data, &node.family, pooling, node.is_linear, seed);
            let fitted = fitter.fit_with_reference(&node.rows);
            progress(
                0.5 + (done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / (2 * plan.len()) as f64,
            )?;
            Ok(fitted)
        });
        let (mechanisms, references) = fitted.collect::<Result<_, DataError>>()?;
        let network = Network::from_state(network::State {
            schema: table.schema(),
            codings,
            whole_days,
            families: plan.into_iter().map(|node| node.family).collect(),
            mechanisms,
            gap_signs: GapSign::all(&schema, &data),
            notes,
            domain,
        })?;
        let longest_run = |column: &core_data::Column| {
            finding::longest_run(column.as_numbers().unwrap_or_default()).1
        };
        let longest_runs = table.columns().iter().map(longest_run).collect();
        let group_column = table.group().map(|column| column.name().into());
        Ok(BayesNetModel {
            state: State {
                network,
                floors: data.floors,
                references,
                longest_runs,
                group_column,
                pooling,
                linear,
                seed,
                provenance: Some(Provenance::new(self, &table)),
            },
        })
    }
}

/// A fitted [`BayesNet`]. It dereferences to its [`Network`], for queries, samples and imputation.
#[derive(Clone, Debug, PartialEq)]
pub struct BayesNetModel {
    state: State,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct State {
    network: Network,
    floors: Vec<f64>,
    /// None, in a network that was not learned.
    references: Vec<Reference>,
    /// Of one value, in each column of numbers.
    #[serde(default)]
    longest_runs: Vec<usize>,
    #[serde(default)]
    group_column: Option<String>,
    pooling: bool,
    #[serde(default)]
    linear: bool,
    seed: u64,
    #[serde(default)]
    provenance: Option<Provenance<BayesNet>>,
}

core_data::internal::serde_through_state!(BayesNetModel);

network::answer_through_network!(BayesNetModel, "A Bayesian network");

impl Stored for BayesNetModel {
    const KIND: &'static str = "bn";
}

impl BayesNetModel {
    /// Reads a network of categories in the Bayesian Interchange Format. `source` names the text in
    /// errors. Such a network has no training rows, so it cannot find a change.
    pub fn from_bif(source: &str, text: &str) -> Result<Self, Error> {
        let network = crate::bif::read(source, text)?;
        let floors = vec![rows::MIN_VARIANCE; network.nodes().len()];
        let (references, longest_runs, group_column, pooling, linear, seed) = Default::default();
        Ok(Self {
            state: State {
                network,
                floors,
                references,
                longest_runs,
                group_column,
                pooling,
                linear,
                seed,
                provenance: None,
            },
        })
    }

    /// How it was fitted, unless it was read from BIF or an early release saved it.
    #[doc(hidden)]
    pub fn provenance(&self) -> Option<&Provenance<BayesNet>> {
        self.state.provenance.as_ref()
    }

    fn from_state(state: State) -> Result<Self, DataError> {
        let network::State { families, mechanisms, .. } = state.network.state();
        let floors = &state.floors;
        let valid = floors.len() == families.len()
            && floors.iter().all(|floor| (1e-12..1e12).contains(floor));
        DataError::check_invariant(valid, "a resolution for each column")?;
        let own_kind =
            !mechanisms.iter().any(|one| matches!(one, network::Mechanism::Regressions(_)));
        DataError::check_invariant(own_kind, "nodes of joint mixtures or counts")?;
        let suited = [0, families.len()].contains(&state.references.len())
            && state
                .references
                .iter()
                .zip(state.network.nodes())
                .all(|(reference, node)| reference.suits(node));
        DataError::check_invariant(suited, "reference scores for each node")?;
        Ok(Self { state })
    }
}
