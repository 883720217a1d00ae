//! The default model: a learned network of pooled mixtures, which can tell which of its nodes have
//! changed and refit only those.

mod change_test;
mod fitting;
mod reference;
mod update;

use std::fmt::{self, Display};
use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};

use core_data::{
    Answers, DataError, Domain, Field, Learner, Model, Note, Progress, Row, Schema, Stored, Table,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use fitting::Fitter;
use reference::Reference;
pub use update::{Changes, NodeChange, Verdict};

use crate::network::{self, Network};
use crate::rows::{self, Prepared};
use crate::{Error, Structure, Surprises};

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
    seed: u64,
}

impl Default for BayesNet {
    fn default() -> Self {
        Self { structure: Structure::learned(), pooling: true, seed: 0 }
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

    /// The seed of every random choice (0).
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }
}

impl Learner for BayesNet {
    type Model = BayesNetModel;

    fn learn(&self, table: &Table, progress: Progress<'_>) -> Result<BayesNetModel, Error> {
        let Self { pooling, seed, .. } = *self;
        let Prepared { schema, scales, whole_days, rows: data, notes, domain } =
            rows::prepare(table, None)?;
        let families =
            self.structure.families(&schema, &data, seed, &|share| progress(share / 2.0))?;
        let done = AtomicUsize::new(0);
        let fitted = families.par_iter().with_max_len(1).map(|(family, rows)| {
            let fitted =
                Fitter::new(&schema, &data, family, pooling, seed).fit_with_reference(rows);
            progress(
                0.5 + (done.fetch_add(1, Ordering::Relaxed) + 1) as f64
                    / (2 * families.len()) as f64,
            )?;
            Ok(fitted)
        });
        let (mechanisms, references) = fitted.collect::<Result<_, DataError>>()?;
        let families = families.into_iter().map(|(family, _)| family).collect();
        let network = Network::from_state(network::State {
            schema,
            scales,
            whole_days,
            families,
            mechanisms,
            notes,
            domain,
        })?;
        Ok(BayesNetModel {
            state: State { network, floors: data.floors, references, pooling, seed },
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
    references: Vec<Reference>,
    pooling: bool,
    seed: u64,
}

core_data::internal::serde_through_state!(BayesNetModel);

impl Deref for BayesNetModel {
    type Target = Network;

    fn deref(&self) -> &Network {
        &self.state.network
    }
}

impl Display for BayesNetModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "A mixture network of {}", self.state.network)
    }
}

/// The answer for a row is its log-density, with missing cells integrated out.
impl Model for BayesNetModel {
    type Answer = f64;
    type Explanation = Surprises;
    type Error = Error;

    fn schema(&self) -> &Schema {
        self.state.network.schema()
    }

    fn target(&self) -> Option<&Field> {
        None
    }

    fn notes(&self) -> &[Note] {
        &self.state.network.state().notes
    }

    fn domain(&self) -> Option<&Domain> {
        self.state.network.state().domain.as_ref()
    }

    fn predict(&self, table: &Table) -> Result<Vec<f64>, Error> {
        self.state.network.log_densities(table)
    }

    fn answers(&self, table: &Table) -> Result<Answers, Error> {
        self.state.network.log_density_answers(table)
    }

    fn predict_one(&self, row: &Row) -> Result<f64, Error> {
        self.state.network.log_density(row)
    }

    fn explain_one(&self, row: &Row) -> Result<Surprises, Error> {
        self.state.network.row_surprises(row)
    }
}

impl Stored for BayesNetModel {
    const KIND: &'static str = "bn";
}

impl BayesNetModel {
    fn from_state(state: State) -> Result<Self, DataError> {
        let network::State { families, mechanisms, .. } = state.network.state();
        let floors = &state.floors;
        let valid = floors.len() == families.len()
            && floors.iter().all(|floor| (1e-12..1e12).contains(floor));
        DataError::check_invariant(valid, "a resolution for each column")?;
        let own_kind =
            !mechanisms.iter().any(|one| matches!(one, network::Mechanism::Regressions(_)));
        DataError::check_invariant(own_kind, "nodes of joint mixtures or counts")?;
        let suited = state.references.len() == families.len()
            && state
                .references
                .iter()
                .zip(state.network.nodes())
                .all(|(reference, node)| reference.suits(node));
        DataError::check_invariant(suited, "reference scores for each node")?;
        Ok(Self { state })
    }
}
