//! Dates and times as people write them.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime;

use crate::table::field::{EPOCH, SECONDS_PER_DAY};

/// Two-digit years from this one up are of the last century, as POSIX has it.
pub(crate) const FIRST_SHORT_YEAR: i16 = 69;

/// The order of a date in digits that does not begin with a year of four.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    /// `31/01/2024`
    DayFirst,
    /// `01/31/2024`
    MonthFirst,
    /// `24/01/31`
    YearFirst,
}

/// A date's parts, as they were written.
pub(crate) struct Written<'a> {
    pub(crate) year: &'a str,
    month: i8,
    pub(crate) day: &'a str,
    clock: &'a str,
}

/// Like [`parse`], under whichever order works.
pub(crate) fn parse_any(cell: &str) -> Option<f64> {
    let short_year_first = || parse(cell, DateOrder::YearFirst).filter(|_| cell.contains('/'));
    parse(cell, DateOrder::DayFirst)
        .or_else(|| parse(cell, DateOrder::MonthFirst))
        .or_else(short_year_first)
}

/// A trimmed cell's date and optional time, as days since 1970-01-01.
pub(crate) fn parse(cell: &str, order: DateOrder) -> Option<f64> {
    if let Some(days) = parse_compact(cell) {
        return Some(days);
    }
    let Written { year, month, day, clock } = Written::of(cell, order)?;
    let year = match (year.len(), year.parse::<i16>().ok()?) {
        (2, year @ ..FIRST_SHORT_YEAR) => 2000 + year,
        (2, year) => 1900 + year,
        (4, year) => year,
        _ => return None,
    };
    let day = day.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']).parse().ok()?;
    instant(Date::new(year, month, day).ok()?, clock, cell.contains('T'))
}

impl<'a> Written<'a> {
    /// `order` matters only where the cell could have another: not with a long year first, and,
    /// between day and month, not with a month's name or with points between the parts.
    pub(crate) fn of(cell: &'a str, order: DateOrder) -> Option<Self> {
        let (first, mark, rest) = part(cell)?;
        let (second, second_mark, rest) = part(rest)?;
        let third = rest.split(|letter: char| !letter.is_ascii_digit()).next()?;
        let clock = rest[third.len()..].trim_start_matches([' ', 'T', ',', '.']);
        let is_year_first = first.len() == 4 || order == DateOrder::YearFirst && third.len() < 4;
        let (year, month, day) = match (month_named(first), month_named(second)) {
            (Some(month), _) => (third, month, second),
            (_, Some(month)) if is_year_first => (first, month, third),
            (_, Some(month)) => (third, month, first),
            _ if mark != second_mark || !matches!(mark, "-" | "/" | "." | ". ") => return None,
            _ if is_year_first => (first, second.parse().ok()?, third),
            // With a short year, `1.2.10` and `1-2-10` are more often versions and codes.
            _ if third.len() == 2
                && (mark == "-" || mark != "/" && first.len() + second.len() < 4) =>
            {
                return None;
            }
            _ if order == DateOrder::DayFirst || mark.starts_with('.') => {
                (third, second.parse().ok()?, first)
            }
            _ if order == DateOrder::MonthFirst => (third, first.parse().ok()?, second),
            _ => return None,
        };
        Some(Self { year, month, day, clock })
    }
}

/// ISO 8601 without its marks: `20240131T180000`.
fn parse_compact(cell: &str) -> Option<f64> {
    let (date, clock) = cell.split_at_checked(8).filter(|(_, clock)| clock.starts_with('T'))?;
    let local = || cell.parse().ok().map(days);
    let has_offset = clock.contains(['Z', '+', '-']);
    date.parse::<u32>().ok().and_then(|_| if has_offset { with_offset(cell) } else { local() })
}

/// A date in a declared format of `strptime`. What that leaves out is as on 1970-01-01.
pub(crate) fn parse_as(cell: &str, pattern: &str) -> Option<f64> {
    let parts = strtime::parse(pattern, cell).ok()?;
    let date = Date::new(
        parts.year().unwrap_or(1970),
        parts.month().unwrap_or(1),
        parts.day().unwrap_or(1),
    );
    let time = if parts.hour().is_some() { parts.to_time().ok()? } else { Time::midnight() };
    let offset = parts.offset().map_or(0, |offset| offset.seconds());
    Some(days(date.ok()?.to_datetime(time)) - f64::from(offset) / SECONDS_PER_DAY)
}

/// A time of day or a duration, such as `09:30`, `6:00:05 PM` or `36:00`, in days.
pub(crate) fn parse_time(cell: &str) -> Option<f64> {
    let (hours, rest) = cell.split_once(':')?;
    // Without two digits for its minutes, it is a score or a ratio.
    let minutes = rest.bytes().take_while(u8::is_ascii_digit).count();
    let hours: u16 = hours.parse().ok().filter(|_| minutes == 2)?;
    let (whole_days, time) = match hours {
        ..24 => (0, clock_time(cell)?),
        _ => (hours / 24, clock_time(&format!("{}:{rest}", hours % 24))?),
    };
    let seconds = time.duration_since(Time::midnight()).as_secs_f64();
    Some((f64::from(whole_days) * SECONDS_PER_DAY + seconds) / SECONDS_PER_DAY)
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
    Some(days(date.to_datetime(time)))
}

pub(crate) fn days(time: DateTime) -> f64 {
    time.duration_since(EPOCH).as_secs_f64() / SECONDS_PER_DAY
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
fn instant(date: Date, clock: &str, is_iso: bool) -> Option<f64> {
    if clock.is_empty() {
        return Some(days(date.into()));
    }
    // `09:00-10:00` is a span of hours. Programs write an offset after a `T`, or after seconds.
    if let Some((time, offset)) = clock.split_once('-')
        && (offset.matches(':').count() > 1 || !is_iso && time.matches(':').count() < 2)
    {
        return None;
    }
    if clock.contains(['Z', '+', '-']) {
        return with_offset(&format!("{date}T{}", clock.replace(' ', "")));
    }
    Some(days(date.to_datetime(clock_time(clock.trim_end_matches(" UTC"))?)))
}

fn with_offset(iso: &str) -> Option<f64> {
    Some(iso.parse::<Timestamp>().ok()?.as_duration().as_secs_f64() / SECONDS_PER_DAY)
}

fn clock_time(clock: &str) -> Option<Time> {
    let formats = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];
    formats.iter().find_map(|format| Time::strptime(format, clock).ok())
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
            "20240131T000000",
            "2024-01-30 19:00:00-05:00",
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
