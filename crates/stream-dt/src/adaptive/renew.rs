//! The end of a block: statistics move on, old rules fade, and new ones compete for a place.

use core_data::internal::numeric::vectorised;

use super::bins::{BLOCK_ROWS, Cells, bin, by_column};
use super::ensemble::Ensemble;
use super::propose::{Proposal, propose};
use super::review::Kept;
use super::rule::Rule;
use super::scale::Moments;
use super::weights::{MEDIUM, STEADY};

/// What is left of a rule's medium and fast weights after a block.
const FADING: f32 = 0.8;
/// Up to this many rows, every block proposes rules, even where reviews do too.
const MIN_ROWS_TO_SETTLE: u64 = 1200;

impl Ensemble {
    pub(super) fn end_block(&mut self) {
        let has_changed = self.detector.end_block(self.block.rows, self.rows);
        let columns = vectorised!(self.survey_columns());
        let (old_scales, gradients) =
            (self.scales.clone(), std::mem::take(&mut self.block.gradients));
        self.index_columns();
        if self.options.centres {
            self.centres.end_block(self.kinds.len(), [&old_scales, &self.scales], self.is_late);
        }
        if self.block.labels.len() == BLOCK_ROWS {
            self.reviews.keep(self.kept(&columns), has_changed);
        }
        let mut proposals = self.review();
        let is_steady = self.reviews.are_in_charge();
        self.rate_rules(if is_steady { STEADY } else { MEDIUM });
        vectorised!({
            let fast = if self.is_late { 1.0 } else { FADING };
            self.weights.fade(self.first_rule(), [1.0, FADING, fast, 1.0]);
            if !is_steady || self.rows < MIN_ROWS_TO_SETTLE {
                let binned = bin(&self.kinds, &columns, self.block.rows);
                proposals.extend(propose(&binned, &gradients, self.weights.classes()));
            }
        });
        proposals.into_iter().for_each(|proposal| self.adopt(proposal));
        self.drop_least_useful();
        self.index_rules();
        self.evidence.end_block();
        self.rules.iter_mut().for_each(|rule| rule.evidence.end_block());
        self.set_rates();

        let block = &mut self.block;
        (block.size, block.rows, block.losses) =
            (BLOCK_ROWS.min(2 * block.size), 0, Default::default());
        block.gradients = gradients;
        block.gradients.clear();
        block.cells.clear();
        block.labels.clear();
        block.pulls.clear();
    }

    /// The whole block, for the window.
    fn kept(&self, columns: &[Cells]) -> Kept {
        let (block, classes) = (&self.block, self.weights.classes());
        let has_pulls = block.pulls.len() == BLOCK_ROWS * classes;
        let pulls = if has_pulls { by_column(&block.pulls, classes, 0.0) } else { Vec::new() };
        Kept {
            cells: columns.as_flattened().to_vec(),
            labels: block.labels.clone(),
            pulls: pulls.into_flattened(),
            losses: block.losses,
        }
    }

    /// The block by column. Each column's statistics move on.
    #[inline(always)]
    fn survey_columns(&mut self) -> Vec<Cells> {
        let columns = by_column(&self.block.cells, self.kinds.len(), f64::NAN);
        if self.options.linear_terms {
            Moments::follow_all(&mut self.moments, &self.kinds, &columns);
        }
        columns
    }

    fn rate_rules(&mut self, set: usize) {
        let first_rule = self.first_rule();
        for (term, rule) in (first_rule..).zip(&mut self.rules) {
            let weights =
                (0..self.weights.classes()).map(|class| self.weights.get(term, class)[set]);
            rule.rate(self.block.rows, squares(weights));
        }
    }

    fn adopt(&mut self, Proposal { tests, weights, coverage }: Proposal) {
        if self.rules.iter().all(|rule| rule.tests != tests) {
            self.weights.push(&weights);
            self.rules.push(Rule::new(tests, coverage, squares(weights)));
        }
    }

    fn drop_least_useful(&mut self) {
        while self.rules.len() > self.options.max_rules
            && let Some(least) = Rule::least_useful(&self.rules)
        {
            self.rules.remove(least);
            self.weights.remove(self.first_rule() + least);
        }
    }
}

fn squares(weights: impl IntoIterator<Item = f32>) -> f64 {
    weights.into_iter().map(|weight| f64::from(weight * weight)).sum()
}
