//! ARFF, as Weka reads it.

use super::layout::Heading;
use super::records::{Dialect, Records, Rest};
use super::words::{Word, Words, first_line};
use crate::read::place;
use crate::table::labels::tidy;
use crate::text::quoted;
use crate::{Error, Field};

pub(super) fn is_arff(text: &str) -> bool {
    let mut lines = text.split(['\n', '\r']).map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with('%'));
    first.is_some_and(|line| after(line, "@relation").is_some())
}

pub(super) struct Header {
    pub(super) headings: Vec<Heading>,
    /// Where the rows begin.
    pub(super) end: Rest,
}

/// `None` if the text ends before the header does.
pub(super) fn header(file: &str, text: &str) -> Result<Option<Header>, Error> {
    let (mut headings, mut next) = (Vec::new(), Rest { offset: 0, line: 1 });
    while let Some((statement, length)) = first_line(&text[next.offset..], false) {
        let (statement, here) = (statement.trim(), place(file, next.line));
        next = Rest { offset: next.offset + length, line: next.line + 1 };
        if let Some(rest) = after(statement, "@attribute") {
            headings.push(attribute(rest).map_err(|problem| here.error(problem))?);
        } else if after(statement, "@data").is_some() {
            return Ok(Some(Header { headings, end: next }));
        } else if !(statement.is_empty()
            || statement.starts_with('%')
            || after(statement, "@relation").is_some())
        {
            let found = quoted(statement);
            return Err(here.error(format!("expected `@attribute` or `@data`, but found {found}")));
        }
    }
    Ok(None)
}

impl Header {
    /// Commas are much quicker to split at, and let a label hold a space without quotes. So rows
    /// are split into words only if the first ones need it.
    pub(super) fn dialect(&self, rows: &str, is_last: bool) -> Dialect {
        let unsaid = |heading: &Heading| {
            let first_label = heading.field.as_ref().and_then(|field| field.labels().first());
            first_label.map_or("0".into(), ToString::to_string)
        };
        let words = Dialect::ArffWords(self.headings.iter().map(unsaid).collect());
        let share_whole = |dialect: &Dialect| {
            let (records, _) = Records::split(rows, 1, dialect, is_last);
            let is_whole = |&record: &usize| {
                records.extent(record) == self.headings.len()
                    && (records.column(0).is_quoted(record)
                        || !records.cell(record, 0).starts_with('{'))
            };
            (0..records.len()).filter(is_whole).count() as f64 / records.len().max(1) as f64
        };
        let by_commas = share_whole(&Dialect::Arff);
        if by_commas < 1.0 && share_whole(&words) > by_commas { words } else { Dialect::Arff }
    }
}

/// What follows a keyword, in any letter case.
fn after<'a>(statement: &'a str, keyword: &str) -> Option<&'a str> {
    let (word, rest) = statement.split_at_checked(keyword.len())?;
    let ends_word = !rest.starts_with(char::is_alphanumeric);
    (word.eq_ignore_ascii_case(keyword) && ends_word).then(|| rest.trim_start())
}

fn attribute(text: &str) -> Result<Heading, String> {
    let mut words = Words { rest: text, is_arff: true };
    let (Some(name), Some(kind)) = (words.next(), words.next()) else {
        return Err("an attribute needs a name and a type".into());
    };
    let mut heading = Heading::named(&tidy(&name.text));
    heading.field = Some(match &*kind.text.to_ascii_lowercase() {
        "{" => Field::category(&heading.name, labels(words)?),
        "numeric" | "real" | "integer" => Field::number(&heading.name),
        "string" => Field::category(&heading.name, [""; 0]),
        "date" => {
            heading.date_pattern = words.next().map(|java| date_pattern(&java.text)).transpose()?;
            Field { is_date: true, ..Field::number(&heading.name) }
        }
        _ => {
            let kind = quoted(&kind.text);
            return Err(format!("{kind} is not numeric, string, date or a list of labels"));
        }
    });
    Ok(heading)
}

/// The labels up to the closing brace: between commas if there are any, and else between spaces.
fn labels(mut words: Words<'_>) -> Result<Vec<String>, String> {
    let (list, mut spaced) = (words.rest, Vec::<Word<'_>>::new());
    loop {
        match words.next().ok_or("the list of labels has no closing `}`")? {
            word if word.is("}") => break,
            word => spaced.push(word),
        }
    }
    let list = &list[..list.len() - words.rest.len() - 1];
    let (records, _) = Records::split(list, 1, &Dialect::Arff, true);
    Ok(if records.len() == 1 && records.width(0) > 1 {
        records.filled(0).map(|label| tidy(label).into_owned()).collect()
    } else {
        spaced.iter().map(|label| tidy(&label.text).into_owned()).collect()
    })
}

/// A pattern of Java's `SimpleDateFormat`, as one of `strptime`.
fn date_pattern(java: &str) -> Result<String, String> {
    let (mut pattern, mut is_literal) = (String::new(), false);
    for run in java.chars().collect::<Vec<_>>().chunk_by(char::eq) {
        match run[0] {
            '\'' => {
                pattern += &"'".repeat(run.len() / 2);
                is_literal ^= run.len() % 2 == 1;
            }
            _ if is_literal || !run[0].is_ascii_alphabetic() => {
                pattern += &String::from_iter(run).replace('%', "%%");
            }
            letter => {
                pattern += match (letter, run.len()) {
                    ('y', 2) => "%y",
                    ('y', _) => "%Y",
                    ('M', ..3) => "%m",
                    ('M', 3) => "%b",
                    ('M', _) => "%B",
                    ('d', _) => "%d",
                    ('E', ..4) => "%a",
                    ('E', _) => "%A",
                    ('H', _) => "%H",
                    ('h', _) => "%I",
                    ('a', _) => "%p",
                    ('m', _) => "%M",
                    ('s', _) => "%S",
                    ('S', _) => "%f",
                    ('X', 3) => "%:z",
                    ('X' | 'Z', _) => "%z",
                    _ => return Err(format!("`{letter}` in a date's format cannot be read")),
                };
            }
        }
    }
    Ok(pattern)
}
