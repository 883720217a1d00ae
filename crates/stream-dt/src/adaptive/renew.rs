//! The end of a block: statistics move on, old rules fade, and new ones compete for a place.

use core_data::Kind;
use core_data::internal::numeric::vectorised;

use super::bins::{BLOCK_ROWS, Binned};
use super::ensemble::{Ensemble, Rule};
use super::propose::{Proposal, propose};
use super::scale::Moments;
use super::weights::MEDIUM;

/// How far a rule's utility moves towards that in the latest block.
const UTILITY_RATE: f64 = 0.1;
/// What is left of a rule's medium and fast weights after a block.
const FADING: f32 = 0.8;

impl Ensemble {
    pub(super) fn end_block(&mut self) {
        self.rate_rules();
        let proposals = vectorised!({
            self.weights.fade(self.first_rule(), FADING);
            let columns = self.survey_columns();
            propose(&columns, &self.block.gradients, self.weights.classes())
        });
        self.index_columns();
        if !proposals.is_empty() {
            proposals.into_iter().for_each(|proposal| self.adopt(proposal));
            self.drop_least_useful();
            self.index_rules();
        }
        let block = &mut self.block;
        (block.size, block.rows) = (BLOCK_ROWS.min(2 * block.size), 0);
        block.cells.clear();
        block.gradients.clear();
    }

    /// Updates each column's statistics, and bins its cells.
    #[inline(always)]
    fn survey_columns(&mut self) -> Vec<Binned> {
        let mut columns = Vec::with_capacity(self.kinds.len());
        let mut cells = [f64::NAN; BLOCK_ROWS];
        for (column, (kind, moments)) in self.kinds.iter().zip(&mut self.moments).enumerate() {
            for (cell, row) in cells.iter_mut().zip(self.block.cells.chunks_exact(self.kinds.len()))
            {
                *cell = row[column];
            }
            if *kind == Kind::Category {
                columns.push(Binned::categories(&cells));
                continue;
            }
            columns.push(Binned::numbers(&cells, self.block.rows));
            if self.options.linear_terms
                && let Some(latest) = Moments::of(&cells)
            {
                *moments = Some(moments.map_or(latest, |running| running.follow(latest)));
            }
        }
        columns
    }

    fn rate_rules(&mut self) {
        let first_rule = self.first_rule();
        for (term, rule) in (first_rule..).zip(&mut self.rules) {
            let coverage = f64::from(std::mem::take(&mut rule.firings)) / self.block.rows as f64;
            let weights = (0..self.weights.classes()).map(|k| self.weights.get(term, k)[MEDIUM]);
            rule.utility += UTILITY_RATE * (utility(coverage, weights) - rule.utility);
        }
    }

    fn adopt(&mut self, Proposal { tests, weights, coverage }: Proposal) {
        if self.rules.iter().all(|rule| rule.tests != tests) {
            self.weights.push(&weights);
            self.rules.push(Rule { tests, utility: utility(coverage, weights), firings: 0 });
        }
    }

    fn drop_least_useful(&mut self) {
        while self.rules.len() > self.options.max_rules {
            let by_utility =
                |a: &(usize, &Rule), b: &(usize, &Rule)| a.1.utility.total_cmp(&b.1.utility);
            let Some((least, _)) = self.rules.iter().enumerate().min_by(by_utility) else { break };
            self.rules.remove(least);
            self.weights.remove(self.first_rule() + least);
        }
    }
}

/// The variance that a rule adds to the scores.
fn utility(coverage: f64, weights: impl IntoIterator<Item = f32>) -> f64 {
    coverage * (1.0 - coverage) * weights.into_iter().map(|w| f64::from(w * w)).sum::<f64>()
}
