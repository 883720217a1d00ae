//! Seeded random numbers that are the same on every platform.

use rand::SeedableRng;
use rand::seq::SliceRandom;

/// The generator behind every random choice.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// The generator for a seed.
pub fn seeded(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}

/// The seed of one part of a job, so that parts may run in any order or on any thread.
pub fn sub_seed(seed: u64, part: u64) -> u64 {
    // Odd multipliers and a rotation keep the parts of neighbouring seeds apart.
    let mixed = (seed ^ 0x6A09_E667_F3BC_C909).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(31);
    mixed.wrapping_add(part).wrapping_mul(0xD6E8_FEB8_6659_FD93)
}

/// The numbers below `count`, shuffled.
pub fn permutation(count: usize, random: &mut Random) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    order.shuffle(random);
    order
}

/// At most `most` distinct numbers below `count`, in rising order.
pub fn sample(count: usize, most: usize, random: &mut Random) -> Vec<usize> {
    if count <= most {
        return (0..count).collect();
    }
    let mut chosen = rand::seq::index::sample(random, count, most).into_vec();
    chosen.sort_unstable();
    chosen
}
