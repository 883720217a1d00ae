//! A cache of the codes of a column's recent cells.
//!
//! Most columns of text repeat a few short cells. Comparing three machine words tells those apart,
//! which spares trimming, normalising and hashing the text of each.

use crate::read::rows::records::{Tail, before_last};

const SLOTS: usize = 256;

/// A cell of up to 24 bytes, whole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ShortCell {
    /// Its bytes, after as many zeros as fill the words.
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
