//! Deciding from a column's cells what it holds and how that is written.

use foldhash::HashSet;

use super::dates::{self, DateOrder};
use super::numbers::{self, DecimalMark};
use crate::text::quoted;
use crate::{Message, Remedy};

/// How to read a column's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    /// Nothing but gaps so far.
    Unknown,
    /// Numbers that have shown no decimal mark so far.
    Whole,
    Number(DecimalMark),
    /// Dates, whose order is unknown for as long as it has not mattered.
    Date(Option<DateOrder>),
    Text,
}

/// A cell that is not missing, with its record.
pub(super) type Filled<'a> = (usize, &'a str);
/// A record, and what is wrong in it.
pub(super) type Fault = (usize, Message);

/// The cells that decide a kind. Spread over the block, they are plenty to tell the majority.
pub(super) const DECIDING_CELLS: usize = 1000;

/// Whether a trimmed cell is a number or a date.
pub(super) fn is_value(cell: &str) -> bool {
    numbers::is_number(cell) || dates::parse_any(cell).is_some()
}

/// What kind of value the cells hold. A column of numbers with a few words among them is numbers,
/// so that each word is an error.
pub(super) fn kind(cells: &[Filled<'_>]) -> Result<Format, Fault> {
    let (numbers, words): (Vec<&str>, Vec<&str>) =
        cells.iter().map(|cell| cell.1).partition(|cell| numbers::is_number(cell));
    let distinct = |cells: &[&str]| cells.iter().collect::<HashSet<_>>().len();
    let is_date = |cell: &&&str| dates::parse_any(cell).is_some();
    Ok(if cells.is_empty() {
        Format::Unknown
    } else if 2 * words.iter().filter(is_date).count() > words.len() + numbers.len() {
        Format::Date(None)
    } else if numbers.len() >= words.len() || distinct(&words) <= 2 && distinct(&numbers) > 10 {
        Format::Whole
    } else if let Some(unit) = shared_unit(&words).filter(|_| distinct(&words) > 2) {
        let (record, cell) =
            *cells.iter().find(|(_, cell)| cell.contains(unit)).unwrap_or(&cells[0]);
        let (cell, unit) = (quoted(cell), quoted(unit));
        let problem = format!(
            "{cell} is a number with the unit {unit}; remove the unit from the cells, or pass "
        );
        return Err((
            record,
            Message::from(problem) + Remedy::option("categorical") + " if they are categories",
        ));
    } else {
        Format::Text
    })
}

/// The unit or currency sign, if every word is a number with the same one.
fn shared_unit<'a>(words: &[&'a str]) -> Option<&'a str> {
    let unit = |word: &'a str| {
        let is_sign = |letter: char| "$€£¥₩₹".contains(letter);
        let unsigned = word.trim_start_matches('-');
        let (number, unit) = match unsigned.trim_start_matches(is_sign) {
            number if number.len() < unsigned.len() => {
                (number, &unsigned[..unsigned.len() - number.len()])
            }
            _ => word.split_at(word.find(|c: char| {
                !(c.is_ascii_digit() || "+-.,".contains(c) || c.is_whitespace())
            })?),
        };
        // Letters joined to a small whole number, as in `4G`, name a category.
        let is_name = unit.starts_with(char::is_alphabetic) && number.len() == 1;
        (numbers::is_number(number.trim()) && !is_name).then_some(unit)
    };
    let first = unit(words.first()?)?;
    words.iter().all(|word| unit(word) == Some(first)).then_some(first)
}

/// What a column's cells say about a choice between two readings.
pub(super) enum Evidence<'a, T> {
    /// Both readings give the same values.
    None,
    /// This reading fits more cells.
    For(T),
    /// Both fit, and give this cell different values.
    Ambiguous(Filled<'a>),
}

fn weigh<'a, T: Copy>(
    cells: impl Iterator<Item = Filled<'a>>,
    readings: [T; 2],
    parse: impl Fn(&str, T) -> Option<f64>,
) -> Evidence<'a, T> {
    const ENOUGH_VOTES: usize = 20;
    let (mut votes, mut ambiguous) = (Vec::new(), None);
    for cell in cells {
        match readings.map(|reading| parse(cell.1, reading)) {
            [Some(first), Some(second)] if first != second => ambiguous = ambiguous.or(Some(cell)),
            [Some(_), None] => votes.push(0),
            [None, Some(_)] => votes.push(1),
            _ => {}
        }
        if votes.len() == ENOUGH_VOTES {
            break;
        }
    }
    match (2 * votes.iter().sum::<usize>()).cmp(&votes.len()) {
        _ if votes.is_empty() => ambiguous.map_or(Evidence::None, Evidence::Ambiguous),
        std::cmp::Ordering::Equal => Evidence::For(readings[votes[0]]),
        order => Evidence::For(readings[usize::from(order.is_gt())]),
    }
}

pub(super) fn decimal_mark<'a>(
    cells: impl Iterator<Item = Filled<'a>>,
) -> Evidence<'a, DecimalMark> {
    let marked =
        cells.filter(|(_, cell)| !cell.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'-')));
    weigh(marked, [DecimalMark::Point, DecimalMark::Comma], numbers::parse)
}

pub(super) fn date_order<'a>(cells: impl Iterator<Item = Filled<'a>>) -> Evidence<'a, DateOrder> {
    let cells = cells.filter(|(_, cell)| dates::parse_iso(cell.as_bytes()).is_none());
    weigh(cells, [DateOrder::DayFirst, DateOrder::MonthFirst], dates::parse)
}
