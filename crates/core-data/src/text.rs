//! Numbers and names as a person would write them.
//!
//! What a number is decides how many digits it shows:
//!
//! | It is | Function | It shows |
//! |---|---|---|
//! | A quantity | [`number`] | Four significant digits |
//! | A quantity with a known spread | [`number_beside`] | More, if four would hide the spread |
//! | An estimate, to be read aloud | [`rough`] | Those down to a tenth of its spread |
//! | A share or a probability | [`percent`] | A tenth of a percent |
//! | A weight, a factor, log odds or a p-value | [`score`] | Two decimals |
//! | A cell, or a threshold that is applied | [`exact`] | All of them |

use std::borrow::Cow;

use jiff::SignedDuration;
use jiff::civil::{DateTime, Time};

use crate::read::cells::{numbers, units};
use crate::table::field::{EPOCH, SECONDS_PER_DAY};

const DIGITS: usize = 4;

/// A quantity to four significant digits, and never rounded above its units.
pub fn number(value: f64) -> String {
    significant(value, DIGITS)
}

/// A quantity with enough digits to show differences of about `spread`, however far it is from
/// zero. A spread that is zero, or lost in rounding, adds none.
pub fn number_beside(value: f64, spread: f64) -> String {
    // Four digits show a hundredth of the spread, up to a hundred spreads from zero.
    let ratios = std::iter::successors(Some(value.abs() / spread), |ratio| Some(ratio / 10.0));
    let more = ratios.take(12).position(|ratio| ratio < 100.0);
    significant(value, DIGITS + more.unwrap_or(0))
}

/// An estimate, rounded to the second digit of `spread`: 136900 is "137000" beside 54000.
pub fn rough(value: f64, spread: f64) -> String {
    let power = |number: f64| format!("{number:e}").split_once('e')?.1.parse::<i32>().ok();
    let (Some(own), Some(first)) = (power(value), power(spread).filter(|_| spread != 0.0)) else {
        return number(value);
    };
    match own - first + 2 {
        ..=0 => "0".into(),
        digits => exact(round(value, digits.min(17) as usize)),
    }
}

/// A share of 1 as a percentage: "66.7%". Only none and all print as "0.0%" and "100.0%".
pub fn percent(share: f64) -> String {
    /// Shares that add up to 1 can miss it by this much.
    const ROUNDING: f64 = 1e-12;
    match &*format!("{:.1}%", 100.0 * share) {
        "0.0%" if share > 0.0 => "<0.1%".into(),
        "100.0%" if share < 1.0 - ROUNDING => ">99.9%".into(),
        shown => shown.into(),
    }
}

/// A number without a unit, to two decimals or, below 0.1, to two significant digits.
pub fn score(value: f64) -> String {
    if value.abs() < 0.1 { significant(value, 2) } else { format!("{value:.2}") }
}

/// The text of a number, with a plus unless it has a minus.
pub fn signed(number: String) -> String {
    if number.starts_with('-') { number } else { format!("+{number}") }
}

/// A number to so many significant digits, and never rounded above its units.
fn significant(value: f64, digits: usize) -> String {
    if !value.is_finite() {
        return value.to_string();
    }
    let units = if value.abs() < 1e15 { format!("{:.0}", value.abs()).len() } else { 1 };
    let rounded = round(value, digits.max(units));
    // The very largest numbers would round up to infinity.
    exact(if rounded.is_finite() { rounded } else { value })
}

/// The shortest text that reads back as this very number.
pub fn exact(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size if (1e-5..1e16).contains(&size) => value.to_string(),
        _ => format!("{value:e}"),
    }
}

/// A number of few digits near the middle of `low..high`, for a threshold that prints exactly. It
/// is at least `low` and below `high`.
pub fn short_between(low: f64, high: f64) -> f64 {
    let middle = low / 2.0 + high / 2.0;
    let slack = high / 8.0 - low / 8.0;
    (1..=17)
        .map(|digits| round(middle, digits))
        .find(|short| (short - middle).abs() <= slack && (low..high).contains(short))
        .unwrap_or(low)
}

fn round(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits.saturating_sub(1)).parse().unwrap_or(value)
}

/// Days since 1970-01-01 as a time, to the millisecond; `None` past the year 9999.
pub(crate) fn date_time(days: f64) -> Option<DateTime> {
    EPOCH
        .checked_add(SignedDuration::from_millis((days * SECONDS_PER_DAY * 1e3).round() as i64))
        .ok()
}

/// Days since 1970-01-01 as a date, with its time unless that is midnight.
pub(crate) fn date(days: f64) -> Option<String> {
    let time = date_time(days)?;
    let format = if time.time() == Time::midnight() { "%Y-%m-%d" } else { "%Y-%m-%d %H:%M:%S%.f" };
    Some(time.strftime(format).to_string())
}

/// A time of day or a duration in days, as hours, minutes and seconds.
pub(crate) fn clock(days: f64) -> String {
    let (seconds, sign) =
        ((days.abs() * SECONDS_PER_DAY).round() as u64, if days < 0.0 { "-" } else { "" });
    format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// The first few of some names, and how many more there are.
pub fn listed(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 5;
    let shown: Vec<String> = names.iter().take(SHOWN).map(|name| quoted(name.as_ref())).collect();
    let more = (names.len() > SHOWN).then(|| format!(" and {} more", names.len() - SHOWN));
    shown.join(", ") + &more.unwrap_or_default()
}

/// A count with its noun: "1 row", "2 rows", "3 classes".
pub fn count(count: usize, noun: &str) -> String {
    match (count, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) if !stem.ends_with(['a', 'e']) => format!("{count} {stem}ies"),
        _ if noun.ends_with('s') || noun.ends_with("ch") => format!("{count} {noun}es"),
        _ => format!("{count} {noun}s"),
    }
}

/// A user's text for a message: in backticks, on one line, and cut if it is long.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    let visible = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    let shown: String = text.chars().take(LONGEST).map(visible).collect();
    format!("`{shown}{}`", if text.chars().nth(LONGEST).is_some() { "…" } else { "" })
}

/// A user's text as a cell of a CSV file. Text that a spreadsheet would run as a formula gains a
/// leading apostrophe, which [`Reader`](crate::Reader) removes. Numbers and bare signs stay as
/// they are.
pub fn guarded(text: &str) -> Cow<'_, str> {
    if needs_guard(text) { format!("'{text}").into() } else { text.into() }
}

/// Undoes [`guarded`].
#[inline]
pub(crate) fn unguarded(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(text)
}

fn needs_guard(text: &str) -> bool {
    // Text that only looks guarded is guarded again, so that it too reads back as it was.
    let text = text.trim_start_matches('\'').trim_start();
    text.starts_with(['=', '+', '-', '@'])
        && !text.bytes().all(|byte| matches!(byte, b'+' | b'-'))
        && !numbers::parse_any(units::without_sign(text)).is_some_and(f64::is_finite)
}

/// A user's text as a quoted string of Graphviz's DOT language.
pub fn dot_string(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", text.replace('\r', "").replace('\n', "\\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_estimate_keeps_the_digits_that_its_spread_leaves() {
        let pairs =
            [(136_900.0, 54_000.0), (1977.26, 3.0), (0.04, 5.0), (-0.002_345, 0.002), (1.5, 0.0)];
        assert_eq!(
            pairs.map(|(value, spread)| rough(value, spread)),
            ["137000", "1977.3", "0", "-0.0023", "1.5"]
        );
    }

    #[test]
    fn numbers_keep_four_digits_and_their_units() {
        let shown = [0.123456, -12.0, 1234567.8, 1.23456e-9, 1e150, -0.0].map(number);
        assert_eq!(shown, ["0.1235", "-12", "1234568", "1.235e-9", "1e150", "0"]);
        assert_eq!(number(f64::MIN).parse(), Ok(f64::MIN));
    }

    #[test]
    fn a_number_far_from_zero_shows_its_spread() {
        let shown = [10.0, 0.01, 0.0001, 0.0].map(|spread| number_beside(37.774_929_3, spread));
        assert_eq!(shown, ["37.77", "37.7749", "37.774929", "37.77"]);
    }

    #[test]
    fn shares_and_scores_are_short_but_a_small_score_is_not_zero() {
        let shown = [0.0, 0.0002, 2.0 / 3.0, 0.9998, 1.0].map(percent);
        assert_eq!(shown, ["0.0%", "<0.1%", "66.7%", ">99.9%", "100.0%"]);
        let shown = [1.0, -12.345_1, 0.014_2, 4.998e-4, -0.0].map(|value| signed(score(value)));
        assert_eq!(shown, ["+1.00", "-12.35", "+0.014", "+0.0005", "+0"]);
    }

    #[test]
    fn only_formulas_are_guarded_and_all_text_reads_back() {
        let texts = ["=SUM(A1)", "'=1", "-inf", "@x", "-1.5e3", "+", "--", "'a", "a=b"];
        let expected = ["'=SUM(A1)", "''=1", "'-inf", "'@x", "-1.5e3", "+", "--", "'a", "a=b"];
        assert_eq!(texts.map(guarded), expected);
        assert_eq!(expected.map(unguarded), texts);
    }

    #[test]
    fn a_short_threshold_separates_its_neighbours() {
        assert_eq!(short_between(1.0, 2.0), 1.5);
        assert_eq!(short_between(0.3412, 0.4633), 0.4);
        assert_eq!(short_between(1.0, 1f64.next_up()), 1.0);
    }
}
