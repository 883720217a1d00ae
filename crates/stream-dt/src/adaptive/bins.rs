//! Sorts a block's cells into a few bins per column, so that a tree can be grown from sums.

use core_data::Kind;

/// The most rows in a block; a row's index fits a byte.
pub(super) const BLOCK_ROWS: usize = 256;
/// The first block is short, so that rules come soon. Each later one doubles.
pub(super) const FIRST_BLOCK_ROWS: usize = 32;
/// How many thresholds a number column offers.
pub(super) const CUTS: usize = 32;

/// One column of a block, padded with missing cells.
pub(super) type Cells = [f64; BLOCK_ROWS];

/// A block's cells, given row by row, for so many columns. A short block is padded.
#[inline(always)]
pub(super) fn by_column<T: Copy>(cells: &[T], columns: usize, padding: T) -> Vec<[T; BLOCK_ROWS]> {
    let mut all = vec![[padding; BLOCK_ROWS]; columns];
    for (column, own) in all.iter_mut().enumerate() {
        for (cell, row) in own.iter_mut().zip(cells.chunks_exact(columns)) {
            *cell = row[column];
        }
    }
    all
}

/// Bins every column of a block of so many rows.
#[inline(always)]
pub(super) fn bin(kinds: &[Kind], columns: &[Cells], rows: usize) -> Vec<Binned> {
    let mut all = Vec::with_capacity(columns.len());
    for (kind, cells) in kinds.iter().zip(columns) {
        all.push(match kind {
            Kind::Number => Binned::numbers(cells, rows),
            Kind::Category => Binned::categories(cells),
        });
    }
    all
}

pub(super) struct Binned {
    /// Whether the bins are ranges of a number, and not categories.
    pub ordered: bool,
    /// Each bin's upper limit or category, padded to a multiple of [`CUTS`].
    pub values: Vec<f64>,
    /// Each row's bin; a missing cell has the one after the last.
    pub rows: [u16; BLOCK_ROWS],
}

impl Binned {
    /// The thresholds are the cells of evenly spaced rows, which needs no sorting.
    #[inline(always)]
    pub(super) fn numbers(cells: &Cells, rows: usize) -> Self {
        let mut thresholds = [0.0; CUTS];
        let source = |cut: usize| (2 * cut + 1) * rows / (2 * CUTS);
        for (cut, threshold) in thresholds.iter_mut().enumerate() {
            *threshold = cells[source(cut)];
        }
        let mut binned = Self { ordered: true, values: vec![f64::MAX; CUTS], rows: [0; _] };
        for (bins, cells) in binned.rows.chunks_exact_mut(32).zip(cells.as_chunks::<32>().0) {
            let mut below = [0u64; 32];
            for threshold in thresholds {
                for (below, &cell) in below.iter_mut().zip(cells) {
                    *below += u64::from(threshold < cell);
                }
            }
            for ((bin, below), cell) in bins.iter_mut().zip(below).zip(cells) {
                *bin = if cell.is_nan() { CUTS as u16 + 1 } else { below as u16 };
            }
        }
        // A threshold's own bin is its rank. Repeated thresholds leave bins that hold no row, and
        // such a bin never wins, since it ties with the one before it.
        for (cut, threshold) in thresholds.into_iter().enumerate() {
            if let Some(value) = binned.values.get_mut(usize::from(binned.rows[source(cut)])) {
                *value = threshold;
            }
        }
        binned
    }

    /// The categories in order of arrival, so that their codes do not matter.
    pub(super) fn categories(cells: &Cells) -> Self {
        const SLOTS: usize = 2 * BLOCK_ROWS;
        const FREE: u16 = u16::MAX;
        let mut binned = Self { ordered: false, values: Vec::with_capacity(CUTS), rows: [FREE; _] };
        let mut slots = [FREE; SLOTS];
        for (bin, &cell) in binned.rows.iter_mut().zip(cells).filter(|(_, cell)| !cell.is_nan()) {
            let mut slot = cell as u32 as usize % SLOTS;
            while slots[slot] != FREE && binned.values[usize::from(slots[slot])] != cell {
                // This step visits every slot, and jumps out of runs of consecutive codes.
                slot = (5 * slot + 1) % SLOTS;
            }
            if slots[slot] == FREE {
                slots[slot] = binned.values.len() as u16;
                binned.values.push(cell);
            }
            *bin = slots[slot];
        }
        binned.values.resize(binned.values.len().next_multiple_of(CUTS), f64::MAX);
        let missing = binned.bins() as u16;
        binned.rows.iter_mut().for_each(|bin| *bin = missing.min(*bin));
        binned
    }

    /// How many bins hold known cells.
    #[inline(always)]
    pub(super) fn bins(&self) -> usize {
        self.values.len() + usize::from(self.ordered)
    }

    /// No rule may name the categories that a full column had no room for.
    #[inline(always)]
    pub(super) fn can_cut(&self, bin: usize) -> bool {
        self.ordered || self.values[bin] < f64::from(core_data::UNSEEN)
    }

    /// The rows on each side of a cut at `bin`. A missing cell joins neither, unless the cut is at
    /// the missing cells' own bin, which puts them on the left.
    #[inline(always)]
    pub(super) fn divide(&self, bin: usize, rows: &[u8]) -> [Vec<u8>; 2] {
        let on_left = if self.ordered && bin < self.bins() { 0 } else { bin }..bin + 1;
        let (mut left, mut right) = (rows.to_vec(), rows.to_vec());
        let (mut lefts, mut rights) = (0, 0);
        for &row in rows {
            let bin = usize::from(self.rows[usize::from(row)]);
            let is_left = (on_left.start <= bin) & (bin < on_left.end);
            (left[lefts], right[rights]) = (row, row);
            lefts += usize::from(is_left);
            rights += usize::from(!is_left & (bin < self.bins()));
        }
        left.truncate(lefts);
        right.truncate(rights);
        [left, right]
    }
}
