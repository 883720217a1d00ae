//! Sums by value, in bounded memory.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

const MAX_BINS: usize = 4096;

/// The count and the sum of each distinct value. Past some thousands of values, near ones share a bin: all lose
/// their last bits alike, so that the bins do not depend on the order in which values came.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "Saved", from = "Saved")]
pub(super) struct Histogram {
    bins: HashMap<u64, [f64; 2]>,
    lost_bits: u32,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    bins: Vec<(u64, [f64; 2])>,
    lost_bits: u32,
}

impl Histogram {
    /// A key for a number, which orders as the numbers do.
    #[inline]
    fn key(value: f64) -> u64 {
        let bits = (value + 0.0).to_bits();
        if value < 0.0 { !bits } else { bits | 1 << 63 }
    }

    #[inline]
    pub(super) fn add(&mut self, value: f64) {
        self.add_to_bin(Self::key(value) >> self.lost_bits, [1.0, value]);
        if self.bins.len() > MAX_BINS {
            self.shrink();
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.lose_bits(other.lost_bits.saturating_sub(self.lost_bits));
        for (bin, sums) in other.rising() {
            self.add_to_bin(bin >> (self.lost_bits - other.lost_bits), sums);
        }
        self.shrink();
    }

    /// The bins and their sums, by rising value.
    pub(super) fn rising(&self) -> Vec<(u64, [f64; 2])> {
        let mut bins: Vec<_> = self.bins.iter().map(|(&bin, &sums)| (bin, sums)).collect();
        bins.sort_unstable_by_key(|&(bin, _)| bin);
        bins
    }

    #[inline]
    fn add_to_bin(&mut self, bin: u64, sums: [f64; 2]) {
        let own = self.bins.entry(bin).or_default();
        *own = [own[0] + sums[0], own[1] + sums[1]];
    }

    #[cold]
    fn shrink(&mut self) {
        let bins = self.rising();
        let bins_without = |bits: u32| bins.chunk_by(|a, b| a.0 >> bits == b.0 >> bits).count();
        let most = 63 - self.lost_bits;
        let bits = Vec::from_iter(0..most).partition_point(|&bits| bins_without(bits) > MAX_BINS);
        self.lose_bits(bits as u32);
    }

    fn lose_bits(&mut self, bits: u32) {
        if bits > 0 {
            let bins = self.rising();
            self.bins.clear();
            self.lost_bits += bits;
            bins.into_iter().for_each(|(bin, sums)| self.add_to_bin(bin >> bits, sums));
        }
    }
}

impl From<Histogram> for Saved {
    fn from(histogram: Histogram) -> Self {
        Self { bins: histogram.rising(), lost_bits: histogram.lost_bits }
    }
}

impl From<Saved> for Histogram {
    fn from(Saved { bins, lost_bits }: Saved) -> Self {
        Self { bins: bins.into_iter().collect(), lost_bits: lost_bits.min(63) }
    }
}
