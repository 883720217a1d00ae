//! Parsing short, plain numbers in vector code, a cell to a lane. This is the reader's hottest step.

use super::records::Records;
use crate::vectorised;

const BATCH: usize = 64;
/// A one in every byte.
const ONES: u64 = u64::MAX / 0xff;

/// Appends a value for each of a column's first `count` cells. That is its number if the cell is an
/// optional minus and digits with at most one `mark`, in 16 bytes, and is no code; otherwise NaN.
pub(super) fn append(
    records: &Records,
    column: usize,
    count: usize,
    mark: Option<u8>,
    numbers: &mut Vec<f64>,
) {
    // No cell has a digit where a mark is looked for, so a digit stands for no mark.
    let mark = u64::from(mark.unwrap_or(b'0') ^ b'0');
    let (mut fronts, mut backs, mut lengths) = ([0; BATCH], [0; BATCH], [0; BATCH]);
    let mut parsed = [0.0; BATCH];
    for first in (0..count).step_by(BATCH) {
        let end = count.min(first + BATCH);
        for (lane, tail) in (0..BATCH).zip(records.tails(column, first..end)) {
            let bytes = u128::from_le_bytes(*tail.bytes);
            (fronts[lane], backs[lane]) = (bytes as u64, (bytes >> 64) as u64);
            lengths[lane] = tail.cell_length as u64;
        }
        vectorised!(for lane in 0..BATCH {
            parsed[lane] = parse([fronts[lane], backs[lane]], lengths[lane], mark);
        });
        numbers.extend_from_slice(&parsed[..end - first]);
    }
}

/// The cell that is the last `length` bytes of two little-endian words.
#[inline(always)]
fn parse([front, back]: [u64; 2], length: u64, mark: u64) -> f64 {
    let first_of_last = |count: u64| {
        (if count > 8 { front } else { back }) >> (count.wrapping_neg() % 8 * 8) & 0xff
    };
    let is_negative = first_of_last(length) == u64::from(b'-');
    let unsigned = length - u64::from(is_negative & (length > 0));
    let has_leading_zero = (first_of_last(unsigned) == u64::from(b'0')) & (unsigned > 1);
    let (front, back) =
        (Word::new(front, unsigned.saturating_sub(8), mark), Word::new(back, unsigned, mark));
    let marks = u64::from(front.has_mark) + u64::from(back.has_mark);
    let is_code = has_leading_zero & (marks == 0);
    let is_valid = front.is_valid
        & back.is_valid
        & (marks < 2)
        & (unsigned > marks)
        & (length <= 16)
        & !is_code;
    // With a mark there are at most 15 digits, which a float holds exactly; without one the divisor
    // is 1. Either way there is one rounding, and so the right one.
    let digits = front.digits * if back.has_mark { 1e7 } else { 1e8 } + back.digits;
    let divisor = if back.has_mark { back.divisor } else { 1.0 };
    let size = digits / if front.has_mark { front.divisor * 1e8 } else { divisor };
    let number = if is_negative { -size } else { size };
    if is_valid { number } else { f64::NAN }
}

/// Up to eight bytes of a number.
struct Word {
    /// Its digits as a whole number, the mark left out.
    digits: f64,
    /// Ten to the power of the digits after the mark.
    divisor: f64,
    has_mark: bool,
    is_valid: bool,
}

impl Word {
    #[inline(always)]
    fn new(bytes: u64, length: u64, mark: u64) -> Self {
        let unused = if length < 8 { u64::MAX >> (length % 8 * 8) } else { 0 };
        let digits = (bytes ^ (ONES * 0x30)) & !unused;
        // A one in each byte that is no digit.
        let others = ((((digits & (ONES * 0x7f)) + ONES * 0x76) | digits) >> 7) & ONES;
        let is_mark = digits & (others << 8).wrapping_sub(others) == others * mark;
        // The digits before the mark move up into its place.
        let moved = (others << 8).wrapping_sub(u64::from(others != 0));
        Self {
            digits: eight_digits((digits & !moved) | ((digits << 8) & moved)),
            divisor: eight_digits(others),
            has_mark: others != 0,
            is_valid: is_mark & (others & others.wrapping_sub(1) == 0),
        }
    }
}

/// The number whose digits are these bytes, the first in the lowest.
#[inline(always)]
fn eight_digits(digits: u64) -> f64 {
    let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    f64::from(((fours & 0xffff) * 10_000 + (fours >> 32)) as i32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::numbers::is_code;

    proptest::proptest! {
        #[test]
        fn it_agrees_with_the_standard_parser(cell in "-?[0-9]{0,9}[-.:/é]?[0-9.]?[0-9]{0,8}") {
            let bytes = u128::from_le_bytes(*format!("{cell:7>40}").as_bytes().last_chunk().unwrap());
            let found = parse([bytes as u64, (bytes >> 64) as u64], cell.len() as u64, u64::from(b'.' ^ b'0'));
            let is_short = cell.len() <= 16 && !is_code(cell.trim_start_matches('-'));
            let expected = cell.parse::<f64>().ok().filter(|_| is_short).unwrap_or(f64::NAN);
            proptest::prop_assert_eq!(found.to_bits(), expected.to_bits());
        }
    }
}
