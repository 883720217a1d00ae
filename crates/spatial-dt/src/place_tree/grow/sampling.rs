//! Taking some of the rows, or some of the candidate tests.

use core_data::internal::numeric::random::{self, Random};
use rand::RngExt;

/// Which of its candidate tests a node tries. Random subsets make a forest's trees differ
/// (Breiman, 2001).
pub(super) enum Candidates {
    All,
    Subset { share: f64, random: Random },
}

impl Candidates {
    /// Whether to try the next candidate.
    pub(super) fn tries(&mut self) -> bool {
        match self {
            Self::All => true,
            Self::Subset { share, random } => random.random_bool(*share),
        }
    }
}

/// A bootstrap sample: as many rows again, drawn with replacement, in their old order.
pub(in crate::place_tree) fn bootstrap(rows: &[u32], seed: u64) -> Vec<u32> {
    let (mut random, mut draws) = (random::seeded(seed), vec![0; rows.len()]);
    (0..rows.len()).for_each(|_| draws[random.random_range(0..rows.len() as u32) as usize] += 1);
    rows.iter().zip(draws).flat_map(|(&row, draws)| std::iter::repeat_n(row, draws)).collect()
}

/// At most `most` rising positions below `count`, one from each of that many equal stretches:
///
/// ```text
/// position(i) = ⌊i · stride⌋ + ⌊fraction(i / φ) · ⌊stride⌋⌋,   stride = count / most
/// ```
///
/// The multiples of the golden ratio φ spread evenly over a stretch, so periodic data cannot hide
/// between the positions, and no seed is needed.
pub(in crate::place_tree) fn spaced(count: usize, most: usize) -> impl Iterator<Item = usize> {
    // Fractions are held as whole numbers of 2⁻¹⁶.
    const FRACTION_BITS: u32 = u16::BITS;
    const INVERSE_PHI: u16 = (0.618_034 * (1 << FRACTION_BITS) as f64) as u16;

    let size = count.min(most) as u64;
    let stride = ((count as u64) << FRACTION_BITS) / size.max(1);
    (0..size).map(move |stretch| {
        let start = (stretch * stride) >> FRACTION_BITS;
        let fraction = u64::from((stretch as u16).wrapping_mul(INVERSE_PHI));
        let offset = (fraction * (stride >> FRACTION_BITS)) >> FRACTION_BITS;
        (start + offset) as usize
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spaced_positions_take_one_from_each_stretch_at_golden_offsets() {
        assert!(spaced(500, 5).eq([0, 161, 223, 385, 447]));
        assert!(spaced(3, 5).eq(0..3));
        assert_eq!(spaced(0, 5).count(), 0);
    }
}
