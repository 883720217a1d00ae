//! The header of a dense ARFF file. Its rows are split as any other file's are.

use super::place;
use super::records::{Dialect, Records, Rest};
use crate::table::labels::tidy;
use crate::text::quoted;
use crate::{Error, Field};

pub(super) fn is_arff(text: &str) -> bool {
    let mut lines = text.split(['\n', '\r']).map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with('%'));
    first.is_some_and(|line| after(line, "@relation").is_some())
}

pub(super) struct Header {
    pub(super) names: Vec<String>,
    pub(super) declared: Vec<Option<Field>>,
    /// Where the rows begin.
    pub(super) end: Rest,
}

/// `None` if the text ends before the header does.
pub(super) fn header(file: &str, text: &str) -> Result<Option<Header>, Error> {
    let (mut names, mut declared) = (Vec::new(), Vec::new());
    let (mut offset, mut line) = (0, 0);
    while let Some(length) = text[offset..].find(['\n', '\r']) {
        let statement = text[offset..][..length].trim();
        offset += length + if text[offset + length..].starts_with("\r\n") { 2 } else { 1 };
        line += 1;
        if let Some(rest) = after(statement, "@attribute") {
            let (name, field) =
                attribute(rest).map_err(|problem| place(file, line).error(problem))?;
            names.push(name);
            declared.push(field);
        } else if after(statement, "@data").is_some() {
            return Ok(Some(Header { names, declared, end: Rest { offset, line: line + 1 } }));
        } else if !(statement.is_empty()
            || statement.starts_with('%')
            || after(statement, "@relation").is_some())
        {
            let problem =
                format!("expected `@attribute` or `@data`, but found {}", quoted(statement));
            return Err(place(file, line).error(problem));
        }
    }
    Ok(None)
}

/// What follows a keyword, in any letter case.
fn after<'a>(statement: &'a str, keyword: &str) -> Option<&'a str> {
    let (word, rest) = statement.split_at_checked(keyword.len())?;
    let ends_word = !rest.starts_with(char::is_alphanumeric);
    (word.eq_ignore_ascii_case(keyword) && ends_word).then(|| rest.trim_start())
}

/// An attribute's name, and its field unless its cells must show their format.
fn attribute(text: &str) -> Result<(String, Option<Field>), String> {
    let name_end = match text.chars().next() {
        Some(quote @ ('\'' | '"')) => {
            let closes = |&(at, _): &(usize, &str)| at > 0 && !text[..at].ends_with('\\');
            text.match_indices(quote).find(closes).map(|(at, _)| at + 1)
        }
        _ => text.find(|letter: char| letter.is_whitespace() || letter == '{'),
    };
    let (name, kind) = text.split_at(name_end.ok_or("an attribute needs a name and a type")?);
    let name = list(name).into_iter().next().ok_or("an attribute needs a name")?;
    let kind = kind.trim_start();
    let is = |keyword: &str| after(kind, keyword).is_some();
    let field = if let Some(labels) = kind.strip_prefix('{') {
        let (labels, _) = labels.rsplit_once('}').ok_or("the list of labels has no closing `}`")?;
        Some(Field::category(&name, list(labels)))
    } else if is("numeric") || is("real") || is("integer") {
        Some(Field::number(&name))
    } else if is("string") {
        Some(Field::category(&name, [""; 0]))
    } else if is("date") {
        None
    } else {
        return Err(format!("{} is not numeric, string, date or a list of labels", quoted(kind)));
    };
    Ok((name, field))
}

/// Comma-separated words, without their quotes.
fn list(text: &str) -> Vec<String> {
    let (records, _) = Records::split(text, 1, Dialect::Arff, true);
    let cells = (0..records.len()).flat_map(|record| records.cells(record));
    cells.filter(|cell| !cell.is_empty()).map(|cell| tidy(cell).into_owned()).collect()
}
