//! Numbers as people write them.

use smallvec::SmallVec;
use unicode_normalization::UnicodeNormalization;

/// What separates a number's whole part from its fraction. The other mark groups thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

impl DecimalMark {
    pub(crate) fn byte(self) -> u8 {
        if self == Self::Point { b'.' } else { b',' }
    }
}

/// From here up, a float cannot hold every whole number.
pub(crate) const FIRST_UNSAFE_WHOLE: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Whether a trimmed cell stands for a missing number.
pub(crate) fn is_missing(cell: &str) -> bool {
    const MARKS: [&str; 9] = ["", "?", "na", "n/a", "nan", "-nan", "null", ".", ".."];
    !cell.starts_with(|letter: char| letter.is_ascii_digit())
        && (MARKS.iter().any(|mark| cell.eq_ignore_ascii_case(mark)) || is_spreadsheet_error(cell))
}

#[inline]
pub(crate) fn is_spreadsheet_error(cell: &str) -> bool {
    const ERRORS: [&str; 10] = [
        "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!",
        "#ERROR!",
    ];
    cell.starts_with('#') && ERRORS.iter().any(|error| cell.eq_ignore_ascii_case(error))
}

/// Like [`parse`], under whichever mark works.
pub(crate) fn parse_any(cell: &str) -> Option<f64> {
    parse(cell, DecimalMark::Point).or_else(|| parse(cell, DecimalMark::Comma))
}

/// Whether a trimmed cell is a number under either mark.
pub(crate) fn is_number(cell: &str) -> bool {
    parse_any(cell).is_some()
}

/// Whether a cell is digits with a leading zero, such as `0870`: a code, not a quantity.
#[inline]
pub(crate) fn is_code(cell: &str) -> bool {
    matches!(cell.as_bytes(), [b'0', rest @ ..] if !rest.is_empty() && rest.iter().all(u8::is_ascii_digit))
}

/// Whether a cell is a whole number that a float would round.
#[inline]
pub(crate) fn is_too_long(cell: &str) -> bool {
    let digits = cell.strip_prefix('-').unwrap_or(cell);
    digits.len() > f64::DIGITS as usize
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && digits.parse::<f64>().is_ok_and(|number| format!("{number:.0}") != digits)
}

/// A number as a program writes it, which may be infinite.
#[inline]
pub(crate) fn parse_plain(cell: &[u8]) -> Option<f64> {
    // Taking the sign off here, without a branch, spares the parser one that it cannot predict.
    let is_negative = *cell.first()? == b'-';
    let digits = &cell[usize::from(is_negative)..];
    let size: f64 = fast_float2::parse(digits).ok().filter(|_| digits[0] > b'-')?;
    (!size.is_nan()).then(|| f64::from_bits(size.to_bits() | u64::from(is_negative) << 63))
}

/// A trimmed cell's number, which may be infinite. It may have thousands marks, full-width digits,
/// and a minus that is typographic, trailing or written as brackets.
pub(crate) fn parse(cell: &str, mark: DecimalMark) -> Option<f64> {
    if !cell.is_ascii() {
        let plain = |letter| match letter {
            '\u{2212}' | '\u{2013}' => '-',
            '\u{2019}' => '\'',
            other => other,
        };
        // Superscripts and the like also normalise to digits, but `10²` is not 102.
        let is_fake_digit =
            |c: char| c.is_numeric() && !c.is_ascii() && !('０'..='９').contains(&c);
        let cell: String =
            (!cell.contains(is_fake_digit)).then(|| cell.nfkc().map(plain).collect())?;
        return cell.is_ascii().then(|| parse(&cell, mark))?;
    }
    match cell.as_bytes() {
        [b'(', digits @ .., b')'] | [b'-', digits @ ..] | [digits @ .., b'-'] => {
            unsigned(digits, mark).map(|number| -number)
        }
        [b'+', digits @ ..] | digits => unsigned(digits, mark),
    }
}

fn unsigned(text: &[u8], mark: DecimalMark) -> Option<f64> {
    let (decimal, grouping) = (mark.byte(), if mark == DecimalMark::Point { b',' } else { b'.' });
    let is_grouping = |byte: &u8| [grouping, b' ', b'\''].contains(byte);
    let whole = text.iter().take_while(|byte| byte.is_ascii_digit() || is_grouping(byte)).count();
    let (whole, rest) = text.split_at(whole);
    if rest.contains(&grouping) || !is_well_grouped(whole.split(is_grouping)) {
        return None;
    }
    let mut plain: SmallVec<[u8; 32]> = whole.iter().copied().filter(u8::is_ascii_digit).collect();
    plain.extend(rest.iter().map(|&byte| if byte == decimal { b'.' } else { byte }));
    parse_plain(&plain).filter(|number| number.is_sign_positive())
}

/// One group, or groups of three after a short first one; or twos then a three, as in India.
fn is_well_grouped<'a>(mut groups: impl DoubleEndedIterator<Item = &'a [u8]> + Clone) -> bool {
    let (Some(first), Some(last)) = (groups.next(), groups.next_back()) else { return true };
    let middle_is = |length: usize| groups.clone().all(|group| group.len() == length);
    matches!(first, [b'1'..=b'9', ..])
        && last.len() == 3
        && (first.len() <= 3 && middle_is(3) || first.len() <= 2 && middle_is(2))
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};
    use super::*;

    #[test]
    fn each_spelling_gives_its_number_under_its_own_mark() {
        for (cell, point, comma) in [
            ("1,234", Some(1234.0), Some(1.234)),
            ("0,234", None, Some(0.234)),
            ("1,234.5", Some(1234.5), None),
            ("-1.234.567,5", None, Some(-1234567.5)),
            ("1\u{a0}234,5", None, Some(1234.5)),
            ("12,34,567", Some(1234567.0), None),
            ("1,5E3", None, Some(1500.0)),
            ("(2.5)", Some(-2.5), None),
            ("\u{2212}７", Some(-7.0), Some(-7.0)),
            ("10²", None, None),
            ("--5", None, None),
            ("1,2,3", None, None),
            ("-", None, None),
        ] {
            assert_eq!((parse(cell, Point), parse(cell, Comma)), (point, comma), "{cell}");
        }
    }
}
