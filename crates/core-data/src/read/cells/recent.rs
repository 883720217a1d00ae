//! A cache of the codes of a column's recent cells.
//!
//! Most columns of text repeat a few short cells. Comparing three machine words tells those apart,
//! which spares trimming, normalising and hashing the text of each.

use crate::read::rows::records::{Tail, before_last};

const SLOTS: usize = 256;

/// A cell of up to 24 bytes, whole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ShortCell {
    /// With the length, these tell all its bytes.
    words: [u64; 3],
    length: usize,
}

impl ShortCell {
    /// `None` if the cell is too long.
    #[inline(always)]
    pub(crate) fn new(tail: Tail<'_>) -> Option<Self> {
        let (length, mut words) = (tail.cell_length, tail.words());
        for (word, bytes_after) in words.iter_mut().zip([16, 8, 0]) {
            *word &= !before_last((length as u64).saturating_sub(bytes_after));
        }
        (length <= size_of_val(&words)).then_some(Self { words, length })
    }

    /// The same for text that has no bytes to spare around it, from reads that may overlap. A cache
    /// must not hold both kinds.
    #[cfg(feature = "arrow")]
    #[inline(always)]
    pub(crate) fn of_text(text: &str) -> Option<Self> {
        let (bytes, length) = (text.as_bytes(), text.len());
        let word = |at: usize| bytes[at..].first_chunk().map(|&bytes| u64::from_le_bytes(bytes));
        let half = |at: usize| bytes[at..].first_chunk().map(|&bytes| u32::from_le_bytes(bytes));
        let words = match length {
            0 => [0; 3],
            1..4 => [0, length / 2, length - 1].map(|at| bytes[at].into()),
            4..8 => [half(0)?.into(), 0, half(length - 4)?.into()],
            8..=24 => [word(0)?, word(length / 2 - 4)?, word(length - 8)?],
            _ => return None,
        };
        Some(Self { words, length })
    }

    /// Fibonacci hashing: the top bits of a product with 2^64 over the golden ratio.
    #[inline(always)]
    fn slot(&self) -> usize {
        let [first, middle, last] = self.words;
        let folded = first ^ middle.rotate_left(29) ^ last.swap_bytes();
        (folded.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - SLOTS.ilog2())) as usize
    }
}

#[derive(Clone, Copy)]
struct Entry {
    cell: ShortCell,
    code: u32,
}

/// Each cell has one slot, and displaces whichever cell was there.
pub(crate) struct RecentCells([Option<Entry>; SLOTS]);

impl RecentCells {
    pub(crate) fn new() -> Self {
        Self([None; SLOTS])
    }

    /// The cell's code: as remembered, or else from `look_up`, whose `None` is not remembered.
    #[inline(always)]
    pub(crate) fn code(
        &mut self,
        cell: ShortCell,
        look_up: impl FnOnce() -> Option<u32>,
    ) -> Option<u32> {
        match &mut self.0[cell.slot()] {
            Some(entry) if entry.cell == cell => Some(entry.code),
            slot => Some(slot.insert(Entry { cell, code: look_up()? }).code),
        }
    }
}

#[cfg(all(test, feature = "arrow"))]
mod tests {
    use super::*;

    #[test]
    fn every_byte_of_a_short_text_counts() {
        for length in 1..=24 {
            let text = "a".repeat(length);
            for at in 0..length {
                let other = [&text[..at], "b", &text[at + 1..]].concat();
                assert!(ShortCell::of_text(&text) != ShortCell::of_text(&other), "{other}");
            }
        }
    }
}
