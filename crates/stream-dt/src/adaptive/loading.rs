//! Checking an ensemble that was loaded, and rebuilding what is not stored.

use core_data::Error;

use super::bins::BLOCK_ROWS;
use super::ensemble::Ensemble;
use super::scale::Moments;
use super::weights::Sets;
use crate::online::{Vocabulary, kinds};

impl Ensemble {
    pub(super) fn check_and_index(&mut self, vocabulary: &Vocabulary) -> Result<(), Error> {
        self.options.check()?;
        let (schema, block, classes) = (&vocabulary.schema, &self.block, self.weights.classes());
        let check = Error::check_invariant;
        self.kinds = kinds(schema);
        Moments::check_all(&self.moments, &self.kinds)?;
        check(self.rules.len() <= self.options.max_rules, "no more rules than allowed")?;
        check(
            self.weights.terms() == self.first_rule() + self.rules.len(),
            "weights for each term",
        )?;
        check(classes <= vocabulary.class_count(), "a name for each class")?;
        check(are_sound(&self.losses), "finite losses")?;
        check(block.rows < block.size && block.size <= BLOCK_ROWS, "a block that is not full")?;
        check(vocabulary.fits(&block.cells, block.rows), "whole rows in the block")?;
        check(block.gradients.len() == block.rows * (classes + 1), "errors for each row")?;
        let in_range = |row: &[f32]| row[0] > -0.001 && row.iter().all(|part| part.abs() < 1.001);
        check(block.gradients.chunks(classes + 1).all(in_range), "errors of at most 1")?;
        check(block.labels.iter().all(|&label| usize::from(label) < classes), "known labels")?;
        self.rules.iter().try_for_each(|rule| rule.check(schema, block.rows))?;
        self.index_columns();
        self.index_rules();
        self.set_rates();
        self.reviews.check(vocabulary, classes)?;
        self.centres.restore(self.kinds.len(), classes)
    }
}

pub(super) fn are_sound(losses: &Sets) -> bool {
    losses.iter().all(|loss| (0.0..1e6).contains(loss))
}
