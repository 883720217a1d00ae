//! The area under the ROC curve, in bounded memory.

use serde::{Deserialize, Serialize};

/// Up to so many rows are kept as they are.
const MAX_EXACT_ROWS: usize = 4096;
/// Beyond so many classes, they share the room of so many.
const MAX_EXACT_CLASSES: usize = 64;
/// With more classes than this, each has a sixteenth of the bins, and their errors average out.
const MAX_FINE_CLASSES: usize = 8;
/// A probability's distance from the nearer of 0 and 1 is binned by octave, down to 2^-60.
const OCTAVES: usize = 60;
const MIN_TAIL: f64 = 1.0 / (1u64 << OCTAVES) as f64;
const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

/// How well probabilities rank one class above the rest. It is exact up to some thousands of rows.
/// Past that, probabilities whose distances from 0 or 1 agree to about three digits count as tied.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ranking {
    exact: Vec<Tie>,
    /// Negatives and positives, by octave and then by bin: the octaves above 0, then those below 1.
    octaves: Vec<Vec<[u64; 2]>>,
    /// How many classes are ranked, this one among them.
    classes: usize,
    rows: u64,
}

/// Rows with one probability.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tie {
    /// What they were given for the class.
    pub probability: f64,
    /// Those of other classes, and those of the class: negatives and positives.
    pub rows: [u64; 2],
}

impl Ranking {
    /// For one of so many classes.
    pub(super) fn among(classes: usize) -> Self {
        Self { classes, ..Self::default() }
    }

    /// Counts one row, with the probability given to the positive class.
    #[inline]
    pub fn add(&mut self, is_positive: bool, probability: f64) {
        self.add_tie(Tie { probability, rows: [u64::from(!is_positive), u64::from(is_positive)] });
    }

    /// Counts the rows of another tally.
    pub fn merge(&mut self, other: &Self) {
        other.ties().for_each(|tie| self.add_tie(tie));
    }

    /// The area under the ROC curve, if both kinds of row were seen.
    pub fn auc(&self) -> Option<f64> {
        self.auc_among(self.rows)
    }

    /// The same among so many rows, where those not counted are negatives with probability 0.
    pub(super) fn auc_among(&self, rows: u64) -> Option<f64> {
        let (mut negatives, mut positives, mut wins) = (0.0, 0.0, 0.0);
        for tie in self.rising(rows) {
            let [negative, positive] = tie.rows.map(|rows| rows as f64);
            wins += positive * (negatives + negative / 2.0);
            negatives += negative;
            positives += positive;
        }
        (negatives * positives > 0.0).then(|| wins / (negatives * positives))
    }

    /// Each distinct probability among so many rows, in rising order.
    pub(super) fn rising(&self, rows: u64) -> Vec<Tie> {
        let zeros = Tie { probability: 0.0, rows: [rows.saturating_sub(self.rows), 0] };
        let mut ties: Vec<Tie> = self.ties().chain([zeros]).collect();
        ties.sort_unstable_by(|a, b| a.probability.total_cmp(&b.probability));
        let merged = |equal: &[Tie]| Tie {
            probability: equal[0].probability,
            rows: [0, 1].map(|side| equal.iter().map(|tie| tie.rows[side]).sum()),
        };
        let runs = ties.chunk_by(|a, b| a.probability == b.probability);
        runs.map(merged).filter(|tie| tie.rows != [0; 2]).collect()
    }

    #[inline]
    fn add_tie(&mut self, tie: Tie) {
        self.rows += tie.rows[0] + tie.rows[1];
        if self.octaves.len() == 2 * OCTAVES {
            return self.bin(tie);
        }
        self.exact.push(tie);
        let sharing = self.classes.max(MAX_EXACT_CLASSES);
        if self.exact.len() * sharing > MAX_EXACT_ROWS * MAX_EXACT_CLASSES {
            self.octaves.resize(2 * OCTAVES, Vec::new());
            std::mem::take(&mut self.exact).into_iter().for_each(|tie| self.bin(tie));
        }
    }

    /// The leading bits of a number's fraction that tell its bin.
    #[inline]
    fn bin_bits(&self) -> u32 {
        if self.classes > MAX_FINE_CLASSES { 5 } else { 9 }
    }

    #[inline]
    fn bin(&mut self, Tie { probability, rows }: Tie) {
        let (tail, bits) = (probability.min(1.0 - probability).max(MIN_TAIL), self.bin_bits());
        let level = ((tail.to_bits() - MIN_TAIL.to_bits()) >> (FRACTION_BITS - bits)) as usize;
        let bins = &mut self.octaves[usize::from(probability > 0.5) * OCTAVES + (level >> bits)];
        if bins.len() != 1 << bits {
            bins.resize(1 << bits, [0; 2]);
        }
        let own = &mut bins[level & ((1 << bits) - 1)];
        *own = [own[0] + rows[0], own[1] + rows[1]];
    }

    /// All that it has counted. A bin's probability is its edge nearer to 0 or 1.
    fn ties(&self) -> impl Iterator<Item = Tie> {
        let bits = self.bin_bits();
        let binned = self.octaves.iter().enumerate().flat_map(move |(octave, bins)| {
            let filled = bins.iter().enumerate().filter(|(_, rows)| **rows != [0; 2]);
            filled.map(move |(bin, &rows)| {
                let level = (((octave % OCTAVES) << bits) + bin) as u64;
                let edge = f64::from_bits(MIN_TAIL.to_bits() + (level << (FRACTION_BITS - bits)));
                let tail = if level == 0 { 0.0 } else { edge };
                Tie { probability: if octave < OCTAVES { tail } else { 1.0 - tail }, rows }
            })
        });
        self.exact.iter().copied().chain(binned)
    }
}
