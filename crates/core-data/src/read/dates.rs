//! Dates as people write them.

use jiff::civil::{Date, Time};
use jiff::{Timestamp, tz::Offset};

use crate::table::field::SECONDS_PER_DAY;

/// The order of a date in digits that ends with its year.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// `31/01/2024`
    DayFirst,
    /// `01/31/2024`
    MonthFirst,
}

/// Like [`parse`], under whichever order works.
pub(super) fn parse_any(cell: &str) -> Option<f64> {
    parse(cell, DateOrder::DayFirst).or_else(|| parse(cell, DateOrder::MonthFirst))
}

/// A trimmed cell's date and optional time, as days since 1970-01-01. `order` matters only where
/// the cell could be either: not with the year first, a month's name, or points between the parts.
pub(super) fn parse(cell: &str, order: DateOrder) -> Option<f64> {
    let (first, mark, rest) = part(cell)?;
    let (second, second_mark, rest) = part(rest)?;
    let third = rest.split(|letter: char| !letter.is_ascii_digit()).next()?;
    let clock = rest[third.len()..].trim_start_matches([' ', 'T', ',', '.']);
    let (year, month, day) = match (month_named(first), month_named(second)) {
        (Some(month), _) => (third, month, second),
        (_, Some(month)) if first.len() == 4 => (first, month, third),
        (_, Some(month)) => (third, month, first),
        _ if mark != second_mark || !matches!(mark, "-" | "/" | "." | ". ") => return None,
        _ if first.len() == 4 => (first, second.parse().ok()?, third),
        // With a short year, `1.2.10` and `1-2-10` are more often versions and codes.
        _ if third.len() == 2 && (mark == "-" || mark != "/" && first.len() + second.len() < 4) => {
            return None;
        }
        _ if order == DateOrder::MonthFirst && !mark.starts_with('.') => {
            (third, first.parse().ok()?, second)
        }
        _ => (third, second.parse().ok()?, first),
    };
    let year = match (year.len(), year.parse::<i16>().ok()?) {
        (2, year @ ..69) => 2000 + year,
        (2, year) => 1900 + year,
        (4, year) => year,
        _ => return None,
    };
    let day = day.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']).parse().ok()?;
    instant(Date::new(year, month, day).ok()?, clock).map(days)
}

/// A quicker [`parse`] for `2024-01-31` and `2024-01-31 18:00:00`.
pub(crate) fn parse_iso(cell: &[u8]) -> Option<f64> {
    let pair = |at: usize| match cell[at..] {
        [tens @ b'0'..=b'9', units @ b'0'..=b'9', ..] => {
            Some(((tens - b'0') * 10 + (units - b'0')) as i8)
        }
        _ => None,
    };
    let time = match cell {
        [_, _, _, _, b'-', _, _, b'-', _, _] => Time::midnight(),
        [_, _, _, _, b'-', _, _, b'-', _, _, b' ' | b'T', _, _, b':', _, _, b':', _, _] => {
            Time::new(pair(11)?, pair(14)?, pair(17)?, 0).ok()?
        }
        _ => return None,
    };
    let date =
        Date::new(i16::from(pair(0)?) * 100 + i16::from(pair(2)?), pair(5)?, pair(8)?).ok()?;
    Offset::UTC.to_timestamp(date.to_datetime(time)).ok().map(days)
}

fn days(instant: Timestamp) -> f64 {
    instant.as_duration().as_secs_f64() / SECONDS_PER_DAY
}

/// A run of letters and digits, the marks after it, and the rest.
fn part(text: &str) -> Option<(&str, &str, &str)> {
    let (part, rest) = text.split_at(text.find(|letter: char| !letter.is_ascii_alphanumeric())?);
    let (mark, rest) = rest.split_at(rest.find(|letter| !" -/.,".contains(letter))?);
    Some((part, mark, rest))
}

fn month_named(word: &str) -> Option<i8> {
    const MONTHS: [&str; 12] = [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ];
    let word =
        Some(word).filter(|word| word.len() >= 3 && word.starts_with(char::is_alphabetic))?;
    let begins =
        |month: &&str| month.get(..word.len()).is_some_and(|m| m.eq_ignore_ascii_case(word));
    MONTHS.iter().position(begins).map(|month| month as i8 + 1)
}

/// A time without an offset is taken as it stands, so that the machine's zone never matters.
fn instant(date: Date, clock: &str) -> Option<Timestamp> {
    let at = |time: Time| Offset::UTC.to_timestamp(date.to_datetime(time)).ok();
    if clock.is_empty() {
        return at(Time::midnight());
    }
    if clock.contains(['Z', '+', '-']) {
        return format!("{date}T{}", clock.replace(' ', "")).parse().ok();
    }
    let formats = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];
    let clock = clock.trim_end_matches(" UTC");
    at(formats.iter().find_map(|format| Time::strptime(format, clock).ok())?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_day_gives_its_number() {
        for cell in [
            "2024-01-31",
            "2024/1/31",
            "31/01/2024",
            "1/31/24",
            "31.01.2024",
            "31 Jan 2024",
            "31-JAN-24",
            "January 31st, 2024",
            "2024. 1. 31.",
            "2024-01-31T01:00:00+01:00",
        ] {
            assert_eq!(parse_any(cell), Some(19753.0), "{cell}");
        }
        for cell in ["2024-01-31 18:00", "1/31/2024 6:00 PM", "2024-01-31T18:00:00.000Z"] {
            assert_eq!(parse_any(cell), Some(19753.75), "{cell}");
        }
        assert_eq!(parse_iso(b"2024-01-31T18:00:00"), Some(19753.75));
        for cell in ["2024-02-30", "1.2.10", "1.234.567", "555-12-1234", "2024-01-31 noon", "May"] {
            assert_eq!(parse_any(cell), None, "{cell}");
        }
    }
}
