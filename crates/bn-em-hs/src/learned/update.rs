//! Finding the nodes whose mechanism has changed, and refitting them.

use std::fmt::{self, Display};

use core_data::internal::numeric::random::{seeded, sub_seed};
use core_data::significance::holm;
use core_data::text::{count, score};
use core_data::{Table, Update};
use rayon::prelude::*;
use serde::Serialize;

use super::BayesNetModel;
use super::change_test::p_value;
use super::fitting::Fitter;
use crate::Error;
use crate::network::Network;
use crate::rows::Rows;

/// The chance of any false alarm in a batch.
const LEVEL: f64 = 0.05;
const MIN_ROWS_TO_TEST: usize = 10;
/// So many rows are enough to learn a region that the parents have newly entered.
const MIN_ROWS_TO_EXTEND: usize = 50;
/// Of a longer batch, the test takes this many rows, evenly spaced.
const MAX_ROWS_TO_TEST: usize = 20_000;

/// What a batch says about each node.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Changes {
    /// The rows in the batch.
    pub rows: usize,
    /// The nodes, in the schema's order.
    pub nodes: Vec<NodeChange>,
}

/// What a batch says about one node.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NodeChange {
    /// Its column.
    pub node: String,
    /// What the test found.
    pub verdict: Verdict,
    /// After Holm's correction over the nodes, if it was tested.
    pub p_value: Option<f64>,
    /// If it was refitted: how many rows its old fit counted as for each new row.
    pub memory: Option<f64>,
}

/// The outcome of testing one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// No change was found.
    Unchanged,
    /// It depends on its parents in a new way. An update refits it.
    Changed,
    /// Its parents lie where they were never seen, so it cannot be tested. An update refits it.
    NewRegion,
    /// The batch, or the training table, has under ten usable rows for it.
    TooFewRows,
}

impl Changes {
    /// The nodes whose mechanism has changed.
    pub fn changed(&self) -> Vec<&str> {
        let changed = self.nodes.iter().filter(|node| node.verdict == Verdict::Changed);
        changed.map(|node| node.node.as_str()).collect()
    }
}

impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unchanged => "no change found",
            Self::Changed => "changed",
            Self::NewRegion => "untested, as its parents are in a new region",
            Self::TooFewRows => "untested, as there are too few usable rows",
        })
    }
}

impl Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = count(self.rows, "row");
        if self.nodes.iter().all(|node| node.verdict == Verdict::TooFewRows) {
            return write!(
                f,
                "{rows}: too few to test, so nothing changes; a node needs {MIN_ROWS_TO_TEST} distinct \
                 rows with its parents known, in the batch and in training"
            );
        }
        write!(
            f,
            "{rows}: {} of {} changed",
            self.changed().len(),
            count(self.nodes.len(), "node")
        )?;
        for NodeChange { node, verdict, p_value, memory } in &self.nodes {
            write!(f, "\n  {node}: {verdict}")?;
            p_value.iter().try_for_each(|p| write!(f, " (p = {})", score(*p)))?;
            match memory {
                Some(0.0) => write!(f, "; refitted afresh")?,
                Some(memory) => write!(f, "; refitted, weighing the old fit {memory} to 1")?,
                None => {}
            }
        }
        Ok(())
    }
}

impl BayesNetModel {
    /// Tests each node for a change in how it depends on its parents, and alters nothing. Give the
    /// rows in time order. If nothing has changed, about one batch in twenty raises an alarm.
    pub fn detect(&self, batch: &Table) -> Result<Changes, Error> {
        let table = self.schema().align(batch)?;
        Ok(self.test(&self.rows_of(&table), table.row_count()))
    }

    fn rows_of(&self, aligned: &Table) -> Rows {
        Rows::distinct(aligned, &self.state.network.state().scales, self.state.floors.clone())
    }

    fn test(&self, data: &Rows, rows: usize) -> Changes {
        let nodes = self.nodes();
        let draws = (5.0 * nodes.len() as f64 / LEVEL).max(1999.0) as usize;
        let outcomes = nodes.par_iter().zip(&self.state.references).map(|(node, reference)| {
            let rows = data.complete(node.family.members());
            let spacing = rows.len().div_ceil(MAX_ROWS_TO_TEST).max(1);
            let scores = reference.score(
                node,
                data,
                &rows.iter().copied().step_by(spacing).collect::<Vec<_>>(),
            );
            let is_enough = |scores: &[f32]| scores.len() >= MIN_ROWS_TO_TEST * reference.width();
            if is_enough(&scores) && is_enough(&reference.scores) {
                let mut random = seeded(sub_seed(self.state.seed, node.family.child as u64));
                Ok(p_value(reference, &scores, draws, &mut random))
            } else if rows.len() >= MIN_ROWS_TO_EXTEND && !is_enough(&scores) {
                Err(Verdict::NewRegion)
            } else {
                Err(Verdict::TooFewRows)
            }
        });
        let outcomes: Vec<Result<f64, Verdict>> = outcomes.collect();
        let mut corrected =
            holm(&outcomes.iter().flatten().copied().collect::<Vec<_>>()).into_iter();
        let nodes = outcomes.into_iter().enumerate().map(|(node, outcome)| {
            let p_value = outcome.ok().and_then(|_| corrected.next());
            let tested = if p_value.is_some_and(|p| p <= LEVEL) {
                Verdict::Changed
            } else {
                Verdict::Unchanged
            };
            NodeChange {
                node: self.name(node),
                verdict: outcome.err().unwrap_or(tested),
                p_value,
                memory: None,
            }
        });
        Changes { rows, nodes: nodes.collect() }
    }
}

/// Runs [`detect`](BayesNetModel::detect), and refits the nodes that changed or whose parents are in
/// a new region. The graph and all other nodes stay exactly as they are.
impl Update for BayesNetModel {
    type Report = Changes;

    fn update(&mut self, batch: &Table) -> Result<Changes, Error> {
        let table = self.schema().align(batch)?;
        let data = self.rows_of(&table);
        let mut changes = self.test(&data, table.row_count());
        let is_stale = |&node: &usize| {
            matches!(changes.nodes[node].verdict, Verdict::Changed | Verdict::NewRegion)
        };
        let stale: Vec<usize> = (0..changes.nodes.len()).filter(is_stale).collect();
        if stale.is_empty() {
            return Ok(changes);
        }

        let mut network = self.state.network.state().clone();
        for &node in &stale {
            let labels = table.columns()[node].labels();
            let what = format_args!(
                "categories in column {}",
                core_data::text::quoted(self.field(node).name())
            );
            core_data::Error::check_limit(what, labels.len(), core_data::limits::CATEGORIES)?;
            for label in labels.iter() {
                network.schema.intern(node, label);
            }
        }
        if let Some(domain) = &mut network.domain {
            let refitted = stale.iter().flat_map(|&node| network.families[node].members());
            let refitted: Vec<usize> = refitted.collect();
            domain.add_columns(&table, |column| refitted.contains(&column));
        }
        let refits = stale.par_iter().map(|&node| {
            let (schema, family) = (&network.schema, &network.families[node]);
            let fitter = Fitter::new(schema, &data, family, self.state.pooling, self.state.seed);
            fitter.refit(&network.mechanisms[node], &data.complete(family.members()))
        });
        let refits: Vec<_> = refits.collect();
        let mut references = self.state.references.clone();
        for (node, (mechanism, reference, memory)) in stale.into_iter().zip(refits) {
            (network.mechanisms[node], references[node]) = (mechanism, reference);
            changes.nodes[node].memory = Some(memory);
        }
        self.state.network = Network::from_state(network)?;
        self.state.references = references;
        Ok(changes)
    }
}
