//! Parsing plain numbers in vector code, a cell to a lane. This is the reader's hottest step.

use super::numbers::FIRST_UNSAFE_WHOLE;
use crate::read::rows::records::{Cells, before_last};
use crate::vectorised;

const BATCH: usize = 64;
/// A one in every byte.
const ONES: u64 = u64::MAX / 0xff;

/// Appends a value for each cell. That is its number if the cell is an optional minus and digits
/// with at most one `mark`, in 24 bytes, and is no code. For other cells, long whole numbers, and the
/// rare one whose rounding is in doubt, it is NaN. Tells whether none was.
pub(crate) fn append(cells: Cells<'_>, mark: Option<u8>, numbers: &mut Vec<f64>) -> bool {
    let count = cells.len();
    // No cell has a digit where a mark is looked for, so a digit stands for no mark.
    let mark = u64::from(mark.unwrap_or(b'0') ^ b'0');
    let (mut words, mut lengths, mut parsed) = ([[0; BATCH]; 3], [0; BATCH], [0.0; BATCH]);
    let mut has_nan = false;
    for first in (0..count).step_by(BATCH) {
        let (end, mut longest) = (count.min(first + BATCH), 0);
        for (lane, tail) in (0..BATCH).zip(cells.tails(first..end)) {
            [words[0][lane], words[1][lane], words[2][lane]] = tail.words();
            lengths[lane] = tail.cell_length as u64;
            longest = longest.max(tail.cell_length);
        }
        vectorised!(match longest {
            ..=8 => parse_batch::<1>(&words, &lengths, mark, &mut parsed),
            9..=16 => parse_batch::<2>(&words, &lengths, mark, &mut parsed),
            _ => parse_batch::<3>(&words, &lengths, mark, &mut parsed),
        });
        let parsed = &parsed[..end - first];
        has_nan |= parsed.iter().fold(false, |any, number| any | number.is_nan());
        numbers.extend_from_slice(parsed);
    }
    !has_nan
}

#[inline(always)]
fn parse_batch<const WORDS: usize>(
    words: &[[u64; BATCH]; 3],
    lengths: &[u64; BATCH],
    mark: u64,
    parsed: &mut [f64; BATCH],
) {
    // Each case gets a loop of its own, in which whole numbers are spared the division.
    let cell = |lane: usize| [words[0][lane], words[1][lane], words[2][lane]];
    if mark == 0 {
        for lane in 0..BATCH {
            parsed[lane] = parse::<WORDS>(cell(lane), lengths[lane], 0);
        }
        return;
    }
    for lane in 0..BATCH {
        parsed[lane] = parse::<WORDS>(cell(lane), lengths[lane], mark);
    }
}

/// The cell that is the last `length` bytes of these words, of which only the last `WORDS` count.
#[inline(always)]
fn parse<const WORDS: usize>(words: [u64; 3], length: u64, mark: u64) -> f64 {
    let first_of_last = |count: u64| {
        let word = if WORDS > 1 && count > 8 { words[1] } else { words[2] };
        let word = if WORDS > 2 && count > 16 { words[0] } else { word };
        word >> (count.wrapping_neg() % 8 * 8) & 0xff
    };
    let is_negative = first_of_last(length) == u64::from(b'-');
    let unsigned = length - u64::from(is_negative & (length > 0));
    let (mut head, mut size, mut divisor, mut marks) = (0.0, 0.0, 1.0, 0);
    let mut is_valid = length <= 8 * WORDS as u64;
    for (at, &bytes) in words.iter().enumerate().skip(3 - WORDS) {
        let word = Word::new(bytes, unsigned.saturating_sub(16 - 8 * at as u64), mark);
        divisor = if marks > 0 { divisor * 1e8 } else { divisor };
        divisor = if word.has_mark { word.divisor } else { divisor };
        (marks, is_valid) = (marks + u64::from(word.has_mark), is_valid & word.is_valid);
        let shift = if word.has_mark { 1e7 } else { 1e8 };
        if at < 2 {
            head = head * shift + word.digits;
        } else if WORDS < 3 {
            // With a mark there are at most 15 digits, which a float holds exactly; without one
            // the divisor is 1. Either way there is one rounding, and so the right one.
            size = (head * shift + word.digits) / divisor;
        } else {
            size = long_quotient(head, shift, word.digits, divisor);
        }
    }
    let is_code = (first_of_last(unsigned) == u64::from(b'0')) & (unsigned > 1) & (marks == 0);
    let is_long = (WORDS > 1) & (size >= FIRST_UNSAFE_WHOLE) & (marks == 0);
    let number = if is_negative { -size } else { size };
    if is_valid & (marks < 2) & (unsigned > marks) & !is_code & !is_long {
        number
    } else {
        f64::NAN
    }
}

/// `(head * shift + tail) / divisor`, rounded as if computed exactly; NaN where that is in doubt.
#[inline(always)]
fn long_quotient(head: f64, shift: f64, tail: f64, divisor: f64) -> f64 {
    /// Well above the correction's relative error.
    const DOUBT: f64 = 1e-14;
    let (high, low) = exact_product(head, shift);
    let rough = high / divisor;
    let (back_high, back_low) = exact_product(rough, divisor);
    let correction = (high - back_high - back_low + low + tail) / divisor;
    let (least, most) = (rough + correction * (1.0 - DOUBT), rough + correction * (1.0 + DOUBT));
    // Larger heads and powers of ten are not exact in a float.
    if (least == most) & (head < 9e15) & (divisor <= 1e22) { least } else { f64::NAN }
}

/// A product and its rounding error (Dekker 1971).
#[inline(always)]
fn exact_product(a: f64, b: f64) -> (f64, f64) {
    let halves = |value: f64| {
        let spread = value * f64::from((1 << 27) + 1);
        let high = spread - (spread - value);
        (high, value - high)
    };
    let (product, (a_high, a_low), (b_high, b_low)) = (a * b, halves(a), halves(b));
    (product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low)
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
        let digits = (bytes ^ (ONES * 0x30)) & !before_last(length);
        // A one in each byte that is no digit.
        let others = ((((digits & (ONES * 0x7f)) + ONES * 0x76) | digits) >> 7) & ONES;
        if mark == 0 {
            return Self {
                digits: eight_digits(digits & (ONES * 0x0f)),
                divisor: 1.0,
                has_mark: false,
                is_valid: others == 0,
            };
        }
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
    use crate::read::cells::numbers::is_code;

    fn parsed<const WORDS: usize>(cell: &str) -> f64 {
        let padded = format!("{cell:7>40}");
        let bytes = padded.as_bytes().last_chunk::<24>().unwrap().as_chunks().0;
        let words = [0, 1, 2].map(|at| u64::from_le_bytes(bytes[at]));
        parse::<WORDS>(words, cell.len() as u64, u64::from(b'.' ^ b'0'))
    }

    proptest::proptest! {
        #[test]
        fn it_agrees_with_the_standard_parser(cell in "-?[0-9]{0,12}[-.:/é]?[0-9.]?[0-9]{0,17}") {
            let expected = |bytes: usize| {
                let is_plain = cell.len() <= bytes && !is_code(cell.trim_start_matches('-'));
                cell.parse().ok().filter(|number: &f64| is_plain && number.abs() < FIRST_UNSAFE_WHOLE).unwrap_or(f64::NAN).to_bits()
            };
            assert_eq!([parsed::<1>(&cell), parsed::<2>(&cell)].map(f64::to_bits), [8, 16].map(expected));
            assert!(parsed::<3>(&cell).is_nan() || Ok(parsed::<3>(&cell)) == cell.parse());
        }
    }

    #[test]
    fn long_numbers_read_back_and_a_tie_is_declined() {
        let numbers = (1..2000).map(|at| libm::exp(f64::from(at) / 100.0) / 7.0);
        assert!(numbers.into_iter().all(|number| parsed::<3>(&number.to_string()) == number));
        assert!(parsed::<3>("9007199254740993.0").is_nan());
    }
}
