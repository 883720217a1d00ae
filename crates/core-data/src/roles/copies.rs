//! Finding rows that are copies of others.
//!
//! Rows with the same inputs are copies if they agree on the target and are too varied to coincide
//! by chance. If columns were independent, a row would expect to meet its like
//!
//! ```text
//! rows × Π (share of the rows that have its cell in that column)
//! ```
//!
//! times. In a small table of categories that is many, and equal rows are separate observations.

use foldhash::HashMap;

use crate::{Column, Values};

/// Equal rows are copies if chance would give fewer matches than this.
const MAX_CHANCE_MATCHES: f64 = 0.05;
/// Shares are measured on about this many rows.
const SAMPLE_ROWS: usize = 20_000;

/// For each row, the first row that it is a copy of, or itself. `None` if there are no copies.
pub(super) fn originals(inputs: &[&Column], target: Option<&Column>) -> Option<Vec<u32>> {
    let rows = inputs.first()?.row_count();
    let mut repeats = repeats(&fingerprints(inputs, rows))?;
    // By first row: the matches that chance would give, or infinity where the target differs.
    let mut chances: HashMap<u32, f64> = HashMap::default();
    for &Repeat { row, first } in &repeats {
        let differs = target.is_some_and(|target| bits(target, row) != bits(target, first));
        let chance = chances.entry(first).or_insert(rows as f64);
        *chance = if differs { f64::INFINITY } else { *chance };
    }
    for column in inputs.iter().copied().chain(target) {
        let mut open = chances
            .iter_mut()
            .filter(|(_, chance)| (MAX_CHANCE_MATCHES..f64::INFINITY).contains(*chance))
            .peekable();
        if open.peek().is_none() {
            break;
        }
        let (step, mut counts) = (rows.div_ceil(SAMPLE_ROWS), HashMap::<u64, f64>::default());
        (0..rows as u32)
            .step_by(step)
            .for_each(|row| *counts.entry(bits(column, row)).or_default() += 1.0);
        for (&first, chance) in open {
            *chance *=
                counts.get(&bits(column, first)).unwrap_or(&1.0) / rows.div_ceil(step) as f64;
        }
    }
    repeats.retain(|repeat| chances[&repeat.first] < MAX_CHANCE_MATCHES);
    repeats.first()?;
    let mut originals: Vec<u32> = (0..rows as u32).collect();
    repeats.iter().for_each(|repeat| originals[repeat.row as usize] = repeat.first);
    Some(originals)
}

struct Repeat {
    row: u32,
    first: u32,
}

/// The rows whose fingerprint an earlier row has, if there are any.
fn repeats(fingerprints: &[u64]) -> Option<Vec<Repeat>> {
    // Most rows are alone in their slot of a small filter, and need never enter the large map.
    let slots = (16 * fingerprints.len()).next_power_of_two().max(64);
    let slot = |fingerprint: u64| (fingerprint >> (64 - slots.ilog2())) as usize;
    let mut filter = vec![[0u64; 2]; slots / 64];
    for &fingerprint in fingerprints {
        let ([once, twice], bit) =
            (&mut filter[slot(fingerprint) / 64], 1 << (slot(fingerprint) % 64));
        *twice |= *once & bit;
        *once |= bit;
    }
    let (mut firsts, mut repeats) = (HashMap::default(), Vec::new());
    for (&fingerprint, row) in fingerprints.iter().zip(0..) {
        if filter[slot(fingerprint) / 64][1] >> (slot(fingerprint) % 64) & 1 == 1 {
            let first = *firsts.entry(fingerprint).or_insert(row);
            repeats.extend((first != row).then_some(Repeat { row, first }));
        }
    }
    (!repeats.is_empty()).then_some(repeats)
}

/// A hash of each row's cells. Two different rows of a million share one in one table of 30 million.
fn fingerprints(columns: &[&Column], rows: usize) -> Vec<u64> {
    const CACHED_ROWS: usize = 4096;
    let mix = |hash: &mut u64, cell: u64| {
        let product = u128::from(*hash ^ cell) * 0x9E37_79B9_7F4A_7C15;
        *hash = product as u64 ^ (product >> 64) as u64;
    };
    let mut all = vec![0x243F_6A88_85A3_08D3; rows];
    for (hashes, first) in all.chunks_mut(CACHED_ROWS).zip((0..).step_by(CACHED_ROWS)) {
        for column in columns {
            let hashes = hashes.iter_mut();
            match column.values() {
                Values::Numbers(numbers) => {
                    hashes.zip(&numbers[first..]).for_each(|(hash, &x)| mix(hash, number_bits(x)))
                }
                Values::Codes(codes) => {
                    hashes.zip(&codes[first..]).for_each(|(hash, &code)| mix(hash, code.into()))
                }
            }
        }
    }
    all
}

fn bits(column: &Column, row: u32) -> u64 {
    number_bits(column.encoded(row as usize))
}

/// The same for every gap, and for both zeros.
#[inline]
fn number_bits(number: f64) -> u64 {
    if number.is_nan() { u64::MAX } else { (number + 0.0).to_bits() }
}
