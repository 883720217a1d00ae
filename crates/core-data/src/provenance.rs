//! What a model remembers of its own fit, so that it can be validated later.

use serde::{Deserialize, Serialize};

use crate::internal::numeric::random::sub_seed;
use crate::{Column, Field, Table, Training};

/// With so few bits, one row in five that was not learned finds its bit set. So the bits tell of a
/// table whether it was learned, and little of any one row.
const BITS_PER_ROW: usize = 4;
const MAX_BITS: usize = 1 << 22;
/// For a model that holds its rows anyway.
const FINE_BITS_PER_ROW: usize = 1024;
const MAX_FINE_BITS: usize = 1 << 28;
/// Matches within so many standard deviations of their expected count are put down to chance.
const CHANCE_DEVIATIONS: f64 = 2.5;

/// How a model was fitted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Provenance<L> {
    /// The learner, with its options.
    pub learner: L,
    /// The rows that it learned from.
    pub rows: LearnedRows,
}

impl<L: Clone> Provenance<L> {
    /// Of a fit on these inputs.
    pub fn new(learner: &L, inputs: &Table) -> Self {
        Self { learner: learner.clone(), rows: LearnedRows::of(inputs) }
    }
}

impl Training {
    /// The cells by which its rows are recognised: the inputs, and then a target of numbers, which
    /// tells apart rows that coarse inputs do not. Classes would add little, and are left private.
    #[doc(hidden)]
    pub fn traced(&self) -> Table {
        let target = self.target.as_numbers().map(|_| &self.target);
        self.inputs.with_columns(self.inputs.columns().iter().chain(target).cloned().collect())
    }
}

/// A trace of the rows that a model learned from: each has set one bit, chosen by a hash of its
/// [cells](Training::traced). A row whose bit is clear was certainly not among them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LearnedRows {
    /// The column that marked their groups.
    pub group: Option<Field>,
    /// The column of their times.
    pub time: Option<Field>,
    bits: Vec<u64>,
}

/// Which rows of a table a model may have learned from.
#[derive(Clone, Debug, PartialEq)]
pub struct Overlap {
    /// The rows that it certainly did not, in rising order.
    pub new_rows: Vec<usize>,
    /// Whether the others are as few as in a table that is wholly new.
    pub is_chance: bool,
    /// How many rows differ from each other.
    pub distinct_rows: usize,
}

impl LearnedRows {
    /// Of a model's training inputs.
    pub fn of(inputs: &Table) -> Self {
        Self::sized(inputs, (BITS_PER_ROW * inputs.row_count()).min(MAX_BITS))
    }

    /// The same, with so many bits that new rows hardly ever match.
    pub fn fine(inputs: &Table) -> Self {
        Self::sized(inputs, (FINE_BITS_PER_ROW * inputs.row_count()).min(MAX_FINE_BITS))
    }

    fn sized(inputs: &Table, bits: usize) -> Self {
        let field = |column: &Column| column.field().without_labels();
        let (group, time) = (inputs.group().map(field), inputs.time().map(field));
        let mut rows = Self { group, time, bits: vec![0; bits.div_ceil(64)] };
        rows.add(inputs);
        rows
    }

    /// Takes in more rows. They are aligned with the model's schema.
    pub fn add(&mut self, aligned: &Table) {
        for hash in hashes(aligned) {
            let (word, bit) = self.place(hash);
            self.bits.get_mut(word).into_iter().for_each(|word| *word |= bit);
        }
    }

    /// Compares the rows learned with others, in the same columns and codes.
    pub fn overlap(&self, aligned: &Table) -> Overlap {
        let is_new = |hash: u64| {
            let (word, bit) = self.place(hash);
            self.bits.get(word).is_some_and(|word| word & bit == 0)
        };
        let mut hashes = hashes(aligned);
        let new_rows: Vec<usize> = (0..hashes.len()).filter(|&row| is_new(hashes[row])).collect();
        hashes.sort_unstable();
        hashes.dedup();
        let set: f64 = self.bits.iter().map(|word| f64::from(word.count_ones())).sum();
        let chance = set / (64 * self.bits.len()) as f64;
        let (matches, expected) =
            (hashes.iter().filter(|&&hash| !is_new(hash)).count(), chance * hashes.len() as f64);
        // One more, since a small count is skewed.
        let most = 1.0 + expected + CHANCE_DEVIATIONS * (expected * (1.0 - chance)).sqrt();
        // Where most bits are set, many learned rows could hide among the matches.
        let is_chance = chance < 0.5 && !new_rows.is_empty() && matches as f64 <= most;
        Overlap { new_rows, is_chance, distinct_rows: hashes.len() }
    }

    fn place(&self, hash: u64) -> (usize, u64) {
        let at = ((u128::from(hash) * (64 * self.bits.len()) as u128) >> 64) as usize;
        (at / 64, 1 << (at % 64))
    }
}

/// Stored models depend on these hashes. Single precision forgives a file that was saved again
/// with fewer digits.
fn hashes(aligned: &Table) -> Vec<u64> {
    let mut hashes = vec![0; aligned.row_count()];
    for column in aligned.columns() {
        column.for_each_cell(|row, cell| {
            let bits = if cell.is_nan() { u32::MAX } else { (cell as f32 + 0.0).to_bits() };
            hashes[row] = sub_seed(hashes[row], bits.into());
        });
    }
    hashes.iter_mut().for_each(|hash| *hash = sub_seed(*hash, 0));
    hashes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(rows: impl Iterator<Item = u32> + Clone) -> Table {
        let sizes = Column::numbers("size", rows.clone().map(|row| f64::from(row / 7)));
        Table::new([sizes, Column::numbers("day", rows.map(|row| f64::from(row % 7)))]).unwrap()
    }

    #[test]
    fn learned_rows_are_found_in_any_order_and_among_others() {
        let learned = LearnedRows::of(&table(0..1000));
        assert_eq!(learned.overlap(&table((0..1000).rev())).new_rows, [0; 0]);
        assert!(!learned.overlap(&table(500..502)).is_chance);
        let mixed = learned.overlap(&table(900..1900));
        assert!(!mixed.is_chance && mixed.new_rows[0] >= 100 && mixed.new_rows.len() > 600);
    }

    #[test]
    fn new_tables_seldom_pass_for_learned() {
        let learned = LearnedRows::of(&table(0..1000));
        let is_doubted =
            |part: &u32| !learned.overlap(&table(1000 * part..1000 * part + 300)).is_chance;
        assert!((1..=200).filter(is_doubted).count() <= 4);
    }

    #[test]
    fn the_hash_is_that_of_stored_models() {
        assert_eq!(hashes(&table(10..11)), [0x88E8_F315_33BC_1677]);
    }
}
