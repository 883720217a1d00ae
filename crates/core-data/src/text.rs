//! Numbers and names as a person would write them.

use std::borrow::Cow;

/// A number to four significant digits, and never rounded above its units.
pub fn number(value: f64) -> String {
    significant(value, 4)
}

/// A number to so many significant digits, and never rounded above its units.
pub fn significant(value: f64, digits: usize) -> String {
    if !value.is_finite() {
        return value.to_string();
    }
    let units = if value.abs() < 1e15 { format!("{:.0}", value.abs()).len() } else { 1 };
    exact(round(value, digits.max(units)))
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
        && !text.parse::<f64>().is_ok_and(f64::is_finite)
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
    fn numbers_keep_four_digits_and_their_units() {
        let shown = [0.123456, -12.0, 1234567.8, 1.23456e-9, 1e150, -0.0].map(number);
        assert_eq!(shown, ["0.1235", "-12", "1234568", "1.235e-9", "1e150", "0"]);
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
