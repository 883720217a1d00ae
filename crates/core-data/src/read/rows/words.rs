//! Splitting lines into words: files separated by spaces, and ARFF in all the forms that Weka reads.

use std::borrow::Cow;

use super::records::{Records, Rest};
use super::splitter::unescape;

/// Sparse rows can hold far more cells than bytes, so a block ends here.
const MAX_BLOCK_CELLS: usize = 1 << 21;

pub(super) struct Word<'a> {
    pub(super) text: Cow<'a, str>,
    pub(super) is_quoted: bool,
}

impl Word<'_> {
    /// Whether it is this sign, and not text that spells it.
    pub(super) fn is(&self, sign: &str) -> bool {
        !self.is_quoted && self.text == sign
    }
}

/// The words of a line. In ARFF, commas separate them too, each brace is a word, either quote
/// holds one, and `%` begins a comment.
pub(super) struct Words<'a> {
    /// What has not been read.
    pub(super) rest: &'a str,
    pub(super) is_arff: bool,
}

impl<'a> Iterator for Words<'a> {
    type Item = Word<'a>;

    fn next(&mut self) -> Option<Word<'a>> {
        let is_arff = self.is_arff;
        let separates = |letter| letter == ' ' || letter == '\t' || is_arff && letter == ',';
        let line = self.rest.trim_start_matches(separates);
        let length = match line.chars().next()? {
            '%' if is_arff => return None,
            '{' | '}' if is_arff => 1,
            quote if quote == '"' || is_arff && quote == '\'' => {
                return Some(self.quoted(&line[1..], quote));
            }
            _ => {
                let ends = |letter| separates(letter) || is_arff && "{}%".contains(letter);
                line.find(ends).unwrap_or(line.len())
            }
        };
        self.rest = &line[length..];
        Some(Word { text: line[..length].into(), is_quoted: false })
    }
}

impl<'a> Words<'a> {
    fn quoted(&mut self, inside: &'a str, quote: char) -> Word<'a> {
        let (mut text, mut letters) = (String::new(), inside.chars());
        while let Some(letter) = letters.next() {
            let precedes_quote = letters.as_str().starts_with(quote);
            match letter {
                '\\' if self.is_arff || precedes_quote => text.extend(letters.next().map(unescape)),
                _ if letter != quote => text.push(letter),
                _ if precedes_quote => text.extend(letters.next()),
                _ => break,
            }
        }
        self.rest = letters.as_str();
        Word { text: text.into(), is_quoted: true }
    }
}

/// The first line of a text, and the length of it with its line end; `None` if it has not ended.
pub(super) fn first_line(text: &str, is_last: bool) -> Option<(&str, usize)> {
    match text.find(['\n', '\r']) {
        Some(end) => Some((&text[..end], end + 1 + usize::from(text[end..].starts_with("\r\n")))),
        None => (is_last && !text.is_empty()).then_some((text, text.len())),
    }
}

/// See [`Records::split`]. For ARFF, `unsaid` holds what a sparse row leaves out of each column.
pub(super) fn split(
    text: &str,
    line: u64,
    unsaid: Option<&[String]>,
    is_last: bool,
) -> (Records, Rest) {
    let (mut records, mut rest) = (Records::new(), Rest { offset: 0, line });
    while let Some((row, length)) = first_line(&text[rest.offset..], is_last)
        && records.cell_count() < MAX_BLOCK_CELLS
    {
        let words: Vec<_> = Words { rest: row, is_arff: unsaid.is_some() }.collect();
        let dense = unsaid.and_then(|unsaid| dense(&words, unsaid));
        let first_cell = records.cell_count();
        for word in dense.as_ref().unwrap_or(&words) {
            records.push_cell(&word.text, word.is_quoted);
        }
        records.end_record(first_cell, rest.line);
        rest = Rest { offset: rest.offset + length, line: rest.line + 1 };
    }
    records.is_last = is_last && rest.offset == text.len();
    (records, rest)
}

/// The cells of a sparse row such as `{0 1.5, 3 yes}`; `None` for any other row.
fn dense<'a>(words: &'a [Word<'_>], unsaid: &'a [String]) -> Option<Vec<Word<'a>>> {
    let [open, pairs @ .., close] = words else { return None };
    let (pairs, odd) = pairs.as_chunks();
    if !(open.is("{") && close.is("}") && odd.is_empty()) {
        return None;
    }
    let mut cells: Vec<_> =
        unsaid.iter().map(|text| Word { text: text.into(), is_quoted: true }).collect();
    for [position, value] in pairs {
        *cells.get_mut(position.text.parse::<usize>().ok()?)? =
            Word { text: (*value.text).into(), is_quoted: value.is_quoted };
    }
    Some(cells)
}
