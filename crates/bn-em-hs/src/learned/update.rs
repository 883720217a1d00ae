//! Finding the nodes whose mechanism has changed, and refitting them.

use core_data::internal::numeric::random::{seeded, sub_seed};
use core_data::significance::holm;
use core_data::{DataError, Table, Update};
use rayon::prelude::*;

use super::changes::{Changes, Finding, MIN_ROWS, NodeChange, Verdict};
use super::finding::{self, Inquiry};
use super::fitting::Fitter;
use super::persistence::usual_group_size;
use super::reference::{Reference, Scored};
use super::{BayesNetModel, change_test, encoding, rehearsal};
use crate::Error;
use crate::coding::{self, Coding};
use crate::network::{Mechanism, Network};
use crate::rows::Rows;

/// The chance of any false alarm in a batch.
const LEVEL: f64 = 0.05;
/// So many rows, and this share of a batch, are enough to learn a region that the parents have newly
/// entered.
const MIN_ROWS_TO_EXTEND: usize = 50;
const MIN_SHARE_TO_EXTEND: f64 = 1.0 / 3.0;
/// Of a longer batch, the test takes this many rows, evenly spaced.
const MAX_ROWS_TO_TEST: usize = 20_000;

/// A batch as the nodes see it.
struct Batch {
    /// Aligned.
    table: Table,
    /// The model's, widened to admit the batch.
    codings: Vec<Coding>,
    data: Rows,
}

/// One node's test, before the correction for testing them all.
struct Trial {
    scored: Scored,
    outcome: Option<change_test::Outcome>,
    /// Unless it has changed.
    verdict: Verdict,
}

impl BayesNetModel {
    /// Tests each node for a change in how it depends on its parents, anywhere in the batch, and alters
    /// nothing. Give the rows in time order. If nothing has changed, about one batch in twenty raises
    /// an alarm.
    pub fn detect(&self, batch: &Table) -> Result<Changes, Error> {
        Ok(self.test(&self.batch(batch)?))
    }

    /// The column that named the groups of the training rows. A batch should have it too.
    pub fn group_column(&self) -> Option<&str> {
        self.state.group_column.as_deref()
    }

    fn batch(&self, given: &Table) -> Result<Batch, Error> {
        let table = self.schema().align(given)?;
        let mut codings = self.state.network.state().codings.clone();
        let scales: Vec<_> = codings.iter().map(Coding::scale).collect();
        let mut data = Rows::distinct(&table, &scales, self.state.floors.clone());
        let columns = table.columns().iter().zip(&mut codings).map(|(column, coding)| {
            let mut cells = data.cells_of(column);
            if column.as_numbers().is_some() {
                coding.widen(&mut cells);
            }
            cells
        });
        let columns = columns.collect();
        data.columns = encoding::encode(&codings, columns, self.state.seed);
        let groups = self.group_column().and_then(|name| given.column(name).ok());
        data.groups = groups.map(|column| data.cells_of(column));
        Ok(Batch { table, codings, data })
    }

    fn trial(&self, index: usize, data: &Rows) -> Trial {
        let node = &self.nodes()[index];
        let untested = |verdict| Trial { scored: Scored::default(), outcome: None, verdict };
        let Some(reference) = self.state.references.get(index) else {
            return untested(Verdict::TooFewRows);
        };
        if self.group_column() == Some(self.field(index).name()) {
            return untested(Verdict::Group);
        }
        let rows = data.complete(node.family.members());
        let spacing = rows.len().div_ceil(MAX_ROWS_TO_TEST).max(1);
        let rows: Vec<usize> = rows.into_iter().step_by(spacing).collect();
        let scored = reference.score(node, data, &rows);
        let is_testable = scored.rows.len().min(reference.rows()) >= MIN_ROWS;
        let outcome = is_testable.then(|| {
            let draws = (5.0 * self.nodes().len() as f64 / LEVEL).max(1999.0) as usize;
            let group_size =
                data.groups.as_ref().map(|groups| usual_group_size(groups, &scored.rows));
            let mut random = seeded(sub_seed(self.state.seed, index as u64));
            change_test::test(reference, &scored.scores, group_size, draws, &mut random)
        });
        let outside = rows.len() - scored.rows.len();
        let verdict = match (outside, is_testable) {
            (MIN_ROWS_TO_EXTEND.., _)
                if outside as f64 >= MIN_SHARE_TO_EXTEND * rows.len() as f64 =>
            {
                Verdict::NewRegion
            }
            (_, true) => Verdict::Unchanged,
            (_, false) => Verdict::TooFewRows,
        };
        Trial { scored, outcome, verdict }
    }

    fn test(&self, Batch { table, data, .. }: &Batch) -> Changes {
        let trials: Vec<Trial> =
            (0..self.nodes().len()).into_par_iter().map(|node| self.trial(node, data)).collect();
        let p_values =
            trials.iter().flat_map(|trial| &trial.outcome).map(|outcome| outcome.p_value);
        let mut corrected = holm(&Vec::from_iter(p_values)).into_iter();
        let nodes = trials.iter().zip(self.nodes()).enumerate().map(|(index, (trial, node))| {
            let p_value = trial.outcome.as_ref().and_then(|_| corrected.next());
            let has_changed = p_value.is_some_and(|p| p <= LEVEL);
            let longest = self.state.longest_runs.get(index).filter(|_| !node.is_discrete());
            let stuck = longest.zip(table.columns()[index].as_numbers());
            let finding =
                stuck.and_then(|(&longest, cells)| finding::stuck(cells, longest)).or_else(|| {
                    let (outcome, scored) = (trial.outcome.as_ref()?, &trial.scored);
                    let suspect = if has_changed {
                        outcome.stretch.clone()
                    } else {
                        finding::run_beyond(scored)?
                    };
                    let reference = &self.state.references[index];
                    Some(
                        Inquiry { network: self, node, reference, table, data, scored }
                            .finding(&suspect),
                    )
                });
            let verdict = if finding.is_some() { Verdict::Changed } else { trial.verdict };
            let p_value = p_value.filter(|_| has_changed || verdict == Verdict::Unchanged);
            NodeChange { node: self.name(index), verdict, p_value, finding, memory: None }
        });
        Changes { rows: table.row_count(), nodes: nodes.collect() }
    }

    /// The rows that a node should be refitted on, if it should.
    fn rows_to_learn(&self, index: usize, changes: &Changes, data: &Rows) -> Option<Vec<usize>> {
        let NodeChange { verdict, finding, .. } = &changes.nodes[index];
        let first_row = match (verdict, finding) {
            (Verdict::Changed, Some(finding)) if finding.lasts() => finding.first_row,
            (Verdict::NewRegion, _) => 1,
            _ => return None,
        };
        // Rows in which a member of the family was stuck, or out of sorts for a while, teach nothing.
        let family = &self.nodes()[index].family;
        let faults = family.members().flat_map(|member| &changes.nodes[member].finding);
        let faults: Vec<&Finding> = faults.filter(|finding| !finding.lasts()).collect();
        let is_faulty = |row: usize| {
            faults.iter().any(|one| (one.first_row..=one.last_row.unwrap_or(row)).contains(&row))
        };
        let mut rows = data.complete(family.members());
        rows.retain(|&row| data.origins[row] + 1 >= first_row && !is_faulty(data.origins[row] + 1));
        (rows.len() >= MIN_ROWS).then_some(rows)
    }

    /// A node's new mechanism and reference, and its memory.
    fn refit(
        &self,
        schema: &core_data::Schema,
        change: &NodeChange,
        index: usize,
        data: &Rows,
        rows: &[usize],
    ) -> (Mechanism, Reference, f64) {
        let super::State { pooling, linear, seed, .. } = self.state;
        let (family, old) =
            (&self.nodes()[index].family, &self.state.network.state().mechanisms[index]);
        if change.finding.as_ref().is_some_and(|finding| finding.is_partial) {
            // The rows are simply more of what it has seen.
            let mut reference = self.state.references[index].clone();
            let memory = (reference.training_rows as f64 / rows.len() as f64).max(1.0);
            reference.training_rows = reference.training_rows.saturating_add(rows.len());
            return (
                Fitter::new(schema, data, family, pooling, linear, seed).adapt(old, rows, memory),
                reference,
                memory,
            );
        }
        let all = rehearsal::with_uncovered(self, family, data, rows, seed);
        let rehearsed: Vec<usize> = (data.count()..all.count()).collect();
        Fitter::new(schema, &all, family, pooling, linear, seed).refit(old, rows, &rehearsed)
    }
}

/// Runs [`detect`](BayesNetModel::detect), and refits the nodes that changed, on the rows since they
/// did, and those whose parents are in a new region. A node keeps what it knew wherever the batch does
/// not reach. The graph and all other nodes stay exactly as they are.
impl Update for BayesNetModel {
    type Report = Changes;

    fn update(&mut self, batch: &Table) -> Result<Changes, Error> {
        let batch = self.batch(batch)?;
        let mut changes = self.test(&batch);
        let Batch { table, codings, data } = batch;
        let stale = (0..changes.nodes.len())
            .filter_map(|node| Some((node, self.rows_to_learn(node, &changes, &data)?)));
        let stale: Vec<(usize, Vec<usize>)> = stale.collect();
        if stale.is_empty() {
            return Ok(changes);
        }

        let mut network = self.state.network.state().clone();
        for &(node, _) in &stale {
            let labels = table.columns()[node].labels();
            let what = format_args!(
                "categories in column {}",
                core_data::text::quoted(self.field(node).name())
            );
            DataError::check_limit(what, labels.len(), core_data::limits::CATEGORIES)?;
            for label in labels.iter() {
                network.schema.intern(node, label);
            }
            network.codings[node] = codings[node].clone();
        }
        if let Some(domain) = &mut network.domain {
            let refitted = stale.iter().flat_map(|(node, _)| network.families[*node].members());
            let refitted: Vec<usize> = refitted.collect();
            domain.add_columns(&table, |column| refitted.contains(&column));
        }
        let schema = coding::node_schema(&network.schema, &network.codings)?;
        let refits = stale
            .par_iter()
            .map(|(node, rows)| self.refit(&schema, &changes.nodes[*node], *node, &data, rows));
        let refits: Vec<_> = refits.collect();
        let mut references = self.state.references.clone();
        for ((node, _), (mechanism, reference, memory)) in stale.into_iter().zip(refits) {
            (network.mechanisms[node], references[node]) = (mechanism, reference);
            changes.nodes[node].memory = Some(memory);
        }
        self.state.network = Network::from_state(network)?;
        self.state.references = references;
        self.state.provenance.iter_mut().for_each(|provenance| provenance.rows.add(&table));
        Ok(changes)
    }
}
