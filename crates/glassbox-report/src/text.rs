//! Measuring, shortening and wrapping labels, without a font to consult.

pub(crate) const LINE_HEIGHT: f64 = 15.0;

/// A generous estimate of the width of `text` in pixels.
pub(crate) fn width(text: &str) -> f64 {
    let advance = |letter: char| match letter {
        ' ' | '.' | ',' | ':' | 'i' | 'j' | 'l' | 't' | 'f' | 'I' => 4.0,
        'm' | 'w' | 'M' | 'W' | '%' => 11.0,
        'A'..='Z' => 8.6,
        '\u{2e80}'.. => 12.5,
        _ => 6.9,
    };
    text.chars().map(advance).sum()
}

pub(crate) fn widest(texts: impl IntoIterator<Item: AsRef<str>>) -> f64 {
    texts.into_iter().map(|text| width(text.as_ref())).fold(0.0, f64::max)
}

/// `text` in at most `limit` characters, with spaces for those that XML forbids.
pub(crate) fn shorten(text: &str, limit: usize) -> String {
    let forbidden = |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
    let letters = text.chars().map(|letter| if forbidden(letter) { ' ' } else { letter });
    match text.chars().nth(limit) {
        Some(_) => letters.take(limit - 1).chain(['…']).collect(),
        None => letters.collect(),
    }
}

/// Breaks `text` at its line ends, and between words to stay within `limit` characters.
pub(crate) fn wrap(text: &str, limit: usize) -> Vec<String> {
    const MAX_LINES: usize = 8;
    let mut lines = Vec::new();
    for paragraph in text.lines() {
        let mut line = String::new();
        for word in paragraph.split_whitespace().map(|word| shorten(word, limit)) {
            if line.is_empty() {
                line = word;
            } else if line.chars().count() + word.chars().count() < limit {
                line = format!("{line} {word}");
            } else {
                lines.push(std::mem::replace(&mut line, word));
            }
        }
        lines.push(line);
    }
    if lines.len() > MAX_LINES {
        lines.truncate(MAX_LINES - 1);
        lines.push("…".to_owned());
    }
    lines
}

/// `value` as a label, or nothing where it cannot be drawn.
pub(crate) fn brief(value: f64) -> String {
    if value.is_finite() { core_data::text::number(value) } else { String::new() }
}

/// `value` in full for a record, or nothing where it is missing.
pub(crate) fn exact(value: f64) -> String {
    if value.is_nan() { String::new() } else { format!("{value:?}") }
}

pub(crate) fn strings(items: impl IntoIterator<Item: ToString>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}
