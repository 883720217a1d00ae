//! The method of Choo and Lee (2016): a fixed graph of regression mixtures, in which EM refits a
//! changed node and Harmony Search refits the nodes connected to it.

mod harmony;
mod regression;
pub mod scenario;

use std::fmt::{self, Display};

use core_data::internal::Provenance;
use core_data::text::{count, number, quoted};
use core_data::{DataError, Field, Kind, Learner, Place, Progress, Schema, Stored, Table, Update};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use harmony::Harmony;
use regression::{MAX_PASSES, Observations};

use crate::network::{self, Family, Mechanism, Network, Regression, graph};
use crate::rows::{self, Prepared, Rows};
use crate::{Error, Structure};

/// An update needs this many complete rows for each node that it refits.
const MIN_ROWS_TO_ADAPT: usize = 10;

/// The network of S. Choo and H. Lee, "Learning and Propagation Framework of Bayesian Network using
/// Meta-Heuristics and EM algorithm considering Dynamic Environments", *Journal of Korean Institute
/// of Intelligent Systems* 26(5), 2016.
///
/// Each node is a mixture of linear regressions on its parents, with constant weights; that form
/// and the search's settings are reconstructed. It takes numbers only. Departures: the first fit is
/// by EM at every node, on standardised columns, and a graph that is not given is learned as
/// [`BayesNet`](crate::BayesNet) learns it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct EmHs {
    structure: Structure,
    components: usize,
    seed: u64,
}

impl Default for EmHs {
    fn default() -> Self {
        Self { structure: Structure::learned(), components: 2, seed: 0 }
    }
}

impl EmHs {
    /// Two components at each node of a learned graph.
    pub fn new() -> Self {
        Self::default()
    }

    /// What is known of the graph.
    pub fn structure(self, structure: Structure) -> Self {
        Self { structure, ..self }
    }

    /// The components at each node (2; at most 64).
    pub fn components(self, components: usize) -> Self {
        Self { components, ..self }
    }

    /// The seed of the structure search (0).
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }
}

impl Learner for EmHs {
    type Model = EmHsModel;

    fn learn(&self, table: &Table, progress: Progress<'_>) -> Result<EmHsModel, Error> {
        let components = self.components;
        DataError::check_parameter(
            (1..=64).contains(&components),
            "components",
            components,
            "from 1 to 64",
        )?;
        let Prepared { table, scales, whole_days, rows: data, notes, domain } =
            rows::prepare(table, Some(Kind::Number))?;
        let schema = table.schema();
        let plan = self.structure.plan(&schema, &data, false, self.seed, progress)?;
        let families: Vec<Family> = plan.into_iter().map(|node| node.family).collect();
        let mechanisms = families.par_iter().map(|family| {
            let rows = Observations::new(&data, family);
            Mechanism::Regressions(rows.em(rows.starting_point(components), MAX_PASSES))
        });
        let mechanisms = mechanisms.collect();
        progress(1.0)?;
        let codings = scales.into_iter().map(Into::into).collect();
        let given = network::State::given(schema, families, mechanisms);
        let network = network::State { codings, whole_days, notes, domain, ..given };
        EmHsModel::new(network, Some(Provenance::new(self, &table)))
    }
}

/// A fitted [`EmHs`]. It dereferences to its [`Network`], for queries, samples and imputation.
#[derive(Clone, Debug, PartialEq)]
pub struct EmHsModel {
    state: State,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct State {
    network: Network,
    #[serde(default)]
    provenance: Option<Provenance<EmHs>>,
}

core_data::internal::serde_through_state!(EmHsModel);

network::answer_through_network!(EmHsModel, "A regression-mixture network (Choo and Lee)");

impl Stored for EmHsModel {
    const KIND: &'static str = "bn/em-hs";
}

/// A node written out by hand.
#[derive(Clone, Debug, PartialEq)]
pub struct RegressionNode {
    /// Its column.
    pub name: String,
    /// Its parents, in the order of the slopes.
    pub parents: Vec<String>,
    /// Its components. Their weights count in proportion to their sum.
    pub components: Vec<Regression>,
}

/// What an update of an [`EmHsModel`] did.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Adaptation {
    /// The nodes that EM refitted.
    pub changed: Vec<String>,
    /// The nodes connected to those, which Harmony Search refitted.
    pub searched: Vec<String>,
    /// The log-likelihood that the new rows gained, per row.
    pub gain: f64,
}

impl Display for Adaptation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "EM refitted {}", self.changed.join(", "))?;
        if !self.searched.is_empty() {
            write!(f, "; Harmony Search refitted {}", self.searched.join(", "))?;
        }
        write!(f, "; the new rows gained {} nats each", number(self.gain))
    }
}

impl EmHsModel {
    fn new(network: network::State, provenance: Option<Provenance<EmHs>>) -> Result<Self, Error> {
        Ok(Self::from_state(State { network: Network::from_state(network)?, provenance })?)
    }

    /// How it was fitted, unless an early release saved it.
    #[doc(hidden)]
    pub fn provenance(&self) -> Option<&Provenance<EmHs>> {
        self.state.provenance.as_ref()
    }

    fn from_state(state: State) -> Result<Self, DataError> {
        let mut mechanisms = state.network.state().mechanisms.iter();
        DataError::check_invariant(
            mechanisms.all(|one| matches!(one, Mechanism::Regressions(_))),
            "regression nodes",
        )?;
        Ok(Self { state })
    }

    /// A network with known parameters.
    pub fn from_nodes(nodes: impl IntoIterator<Item = RegressionNode>) -> Result<Self, Error> {
        let nodes: Vec<RegressionNode> = nodes.into_iter().collect();
        let schema = Schema::new(nodes.iter().map(|node| Field::number(&node.name)))?;
        let (mut families, mut mechanisms) = (Vec::new(), Vec::new());
        for (child, RegressionNode { name, parents, components }) in nodes.into_iter().enumerate() {
            let numeric =
                parents.iter().map(|parent| schema.column(parent)).collect::<Result<_, _>>()?;
            let (family, mechanism) =
                (Family { child, numeric, discrete: vec![] }, Mechanism::Regressions(components));
            if !mechanism.suits(&family, &schema.fields()[child]) {
                let slopes = count(parents.len(), "slope");
                let problem = format!(
                    "it needs components, each with a positive weight and sd, and {slopes}"
                );
                return Err(Place::default().column(&name).error(problem).into());
            }
            families.push(family);
            mechanisms.push(mechanism);
        }
        Self::new(network::State::given(schema, families, mechanisms), None)
    }

    /// The paper's update: EM refits the `changed` nodes from their old parameters, then one Harmony
    /// Search refits all other nodes connected to them. If no node is named, the one that gains most
    /// from EM is taken as changed. After an error the model is as it was.
    pub fn adapt(
        &mut self,
        batch: &Table,
        changed: impl IntoIterator<Item = impl AsRef<str>>,
        search: &Harmony,
    ) -> Result<Adaptation, Error> {
        search.check()?;
        let changed = changed.into_iter().map(|name| self.schema().column(name.as_ref()));
        let mut changed = changed.collect::<Result<Vec<usize>, _>>()?;
        let rows = self.observations(batch)?;
        let old = self.regressions_by_node();
        let by_em = |node: usize| rows[node].em(old[node].clone(), MAX_PASSES);
        let gain = |node: usize, new: &[Regression]| {
            (rows[node].log_likelihood(new) - rows[node].log_likelihood(&old[node]))
                / rows[node].rows() as f64
        };
        if changed.is_empty() {
            let gain = |node: usize| {
                if rows[node].rows() < MIN_ROWS_TO_ADAPT {
                    f64::MIN
                } else {
                    gain(node, &by_em(node))
                }
            };
            changed.push(core_data::internal::numeric::argmax(
                &(0..old.len()).map(gain).collect::<Vec<_>>(),
            ));
        }
        let neighbours = graph::undirected(old.len(), graph::edges(self.parent_lists()));
        let connected = graph::reachable(&neighbours, changed.iter().copied());
        let affected = || (0..old.len()).filter(|&node| connected[node]);
        for node in affected() {
            let purpose = format_args!(
                "refitting {} with its parents known",
                quoted(self.field(node).name())
            );
            DataError::check_rows(purpose, rows[node].rows(), MIN_ROWS_TO_ADAPT)?;
        }

        let (changed, searched): (Vec<usize>, Vec<usize>) =
            affected().partition(|node| changed.contains(node));
        let mut new: Vec<Vec<Regression>> = changed.iter().map(|&node| by_em(node)).collect();
        if !searched.is_empty() {
            let mut starts = vec![searched.iter().map(|&node| old[node].clone()).collect()];
            // A solution in which a component has emptied does not fit the harmonies' shape.
            let same_shape =
                |&node: &usize| Some(by_em(node)).filter(|new| new.len() == old[node].len());
            let em_start = || {
                searched.iter().map(|node| same_shape(node).unwrap_or(old[*node].clone())).collect()
            };
            starts.extend(search.em_start.then(em_start));
            new.extend(
                search
                    .search(&searched.iter().map(|&node| &rows[node]).collect::<Vec<_>>(), &starts),
            );
        }

        let (mut network, mut total_gain) = (self.state.network.state().clone(), 0.0);
        for (&node, new) in changed.iter().chain(&searched).zip(new) {
            total_gain += gain(node, &new);
            network.mechanisms[node] = Mechanism::Regressions(new);
        }
        let (batch, mut provenance) = (network.schema.align(batch)?, self.state.provenance.clone());
        if let Some(domain) = &mut network.domain {
            // Only the nodes that were refitted have learned from the batch.
            domain.add_columns(&batch, |node| connected[node]);
        }
        provenance.iter_mut().for_each(|provenance| provenance.rows.add(&batch));
        *self = Self::new(network, provenance)?;
        let names = |nodes: Vec<usize>| nodes.into_iter().map(|node| self.name(node)).collect();
        Ok(Adaptation { changed: names(changed), searched: names(searched), gain: total_gain })
    }

    fn observations(&self, batch: &Table) -> Result<Vec<Observations>, Error> {
        let network::State { schema, codings, families, .. } = self.state.network.state();
        let scales: Vec<_> = codings.iter().map(|coding| coding.scale()).collect();
        let data = Rows::new(&schema.align(batch)?, &scales, vec![1e-12; scales.len()]);
        Ok(families.iter().map(|family| Observations::new(&data, family)).collect())
    }

    fn regressions_by_node(&self) -> Vec<Vec<Regression>> {
        let regressions = |mechanism: &Mechanism| match mechanism {
            Mechanism::Regressions(regressions) => regressions.clone(),
            _ => Vec::new(),
        };
        self.state.network.state().mechanisms.iter().map(regressions).collect()
    }
}

/// Runs [`adapt`](EmHsModel::adapt) with no node named, and the default search.
impl Update for EmHsModel {
    type Report = Adaptation;

    fn update(&mut self, batch: &Table) -> Result<Adaptation, Error> {
        self.adapt(batch, [""; 0], &Harmony::new())
    }
}
