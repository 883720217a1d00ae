//! Splitting delimited text into records and cells.
//!
//! One splitter serves CSV and ARFF. Unlike a general CSV parser it allows padding around quotes,
//! counts lines at any line end, reports a quote that is never closed, and copies no cell.

use super::records::{Dialect, PADDING, Records, Rest};
use crate::internal::numeric::fearless_simd::prelude::*;
use crate::internal::numeric::fearless_simd::u8x64;
use crate::vectorised;

/// See [`Records::split`].
pub(super) fn split(text: &str, line: u64, dialect: &Dialect, is_last: bool) -> (Records, Rest) {
    let is_arff = *dialect == Dialect::Arff;
    let separator = if let Dialect::Csv(separator) = *dialect { separator } else { b',' };
    let comment = if is_arff { b'%' } else { b'\n' };
    let stops = vectorised!(simd => stops(simd, text.as_bytes(), [separator, comment]));
    let block = Records::over(text, stops.len(), is_last);
    let mut splitter = Splitter { text, stops: &stops, separator, is_arff, block, at: 0, line };
    let mut rest = Rest { offset: 0, line };
    while rest.offset < text.len() && splitter.record().is_some() {
        rest = Rest { offset: splitter.at, line: splitter.line };
    }
    splitter.block.is_last &= rest.offset == text.len();
    (splitter.block, rest)
}

/// The position of each byte that may end a cell, and of the end of the text.
#[inline(always)]
fn stops<S: Simd>(simd: S, bytes: &[u8], marks: [u8; 2]) -> Vec<u32> {
    let (whole, rest) = bytes.as_chunks::<64>();
    let mut last = [0xff; 64];
    last[..rest.len()].copy_from_slice(rest);
    last[rest.len()] = b'\n';
    let mut masks = vec![0u64; whole.len() + 1];
    for (mask, chunk) in masks.iter_mut().zip(whole.iter().chain([&last])) {
        let chunk = u8x64::from_slice(simd, chunk);
        let line_ends = chunk.simd_eq(b'\n') | chunk.simd_eq(b'\r');
        *mask = (line_ends | chunk.simd_eq(marks[0]) | chunk.simd_eq(marks[1])).to_bitmask();
    }
    // Positions are written in whole batches and the spare ones overwritten, which saves a
    // branch that no processor could predict.
    const BATCH: usize = 12;
    let total = masks.iter().map(|mask| mask.count_ones() as usize).sum();
    let (mut stops, mut count) = (vec![0; total + BATCH], 0);
    for (mut mask, offset) in masks.into_iter().zip((0..).step_by(64)) {
        let end = count + mask.count_ones() as usize;
        while count < end {
            for stop in &mut stops[count..count + BATCH] {
                *stop = offset + mask.trailing_zeros();
                mask &= mask.wrapping_sub(1);
            }
            count += BATCH;
        }
        count = end;
    }
    stops.truncate(total);
    stops
}

struct Splitter<'a> {
    text: &'a str,
    /// Those at or after `at`.
    stops: &'a [u32],
    separator: u8,
    is_arff: bool,
    block: Records,
    at: usize,
    line: u64,
}

impl Splitter<'_> {
    /// Takes one record with its line end: `None` if it is not whole.
    #[inline]
    fn record(&mut self) -> Option<()> {
        let (bytes, separator) = (self.text.as_bytes(), self.separator);
        let (first_cell, line) = (self.block.cells.len(), self.line);
        let mut at = self.at;
        loop {
            let plain = plain_cells(bytes, self.stops, at, separator, &mut self.block.cells);
            (at, self.stops) = (plain.end, &self.stops[plain.cells..]);
            if plain.ends_record {
                break;
            }
            let (cell, end) = self.maybe_quoted(at, self.stops[0] as usize)?;
            self.block.cells.push(cell);
            at = end;
            if bytes.get(at) != Some(&separator) {
                break;
            }
            at += 1;
            self.pass_stops(at);
        }
        at += bytes[at..].iter().take_while(|byte| !matches!(byte, b'\n' | b'\r')).count();
        self.at = match bytes[at..] {
            [] if !self.block.is_last => return None,
            [] => at,
            [b'\r', b'\n', ..] => at + 2,
            _ => at + 1,
        };
        self.line += 1;
        self.pass_stops(self.at);
        self.block.end_record(first_cell, line);
        Some(())
    }

    /// Passes over the stops before `from`.
    #[inline]
    fn pass_stops(&mut self, from: usize) {
        let passed = self.stops.iter().take_while(|&&stop| (stop as usize) < from).count();
        self.stops = &self.stops[passed..];
    }

    /// The cell from `start` and where it ends, given where it would end if it has no quotes.
    fn maybe_quoted(&mut self, start: usize, plain_end: usize) -> Option<((u32, u32), usize)> {
        let (bytes, is_arff) = (self.text.as_bytes(), self.is_arff);
        let open = plain_end - bytes[start..plain_end].trim_ascii_start().len();
        let quote = match bytes[open..plain_end].first() {
            Some(b'"') => b'"',
            Some(b'\'') if is_arff => b'\'',
            _ => return Some(((start as u32, plain_end as u32), plain_end)),
        };
        let escape = if is_arff { b'\\' } else { quote };
        let (mut close, mut has_escapes) = (open + 1, false);
        loop {
            match bytes[close..] {
                [] => return None,
                [byte, next, ..] if byte == escape && (is_arff || next == quote) => {
                    has_escapes = true;
                    close += 1;
                }
                [byte, ..] if byte == quote => break,
                [b'\r', b'\n', ..] => {}
                [b'\n' | b'\r', ..] => self.line += 1,
                _ => {}
            }
            close += 1;
        }
        self.pass_stops(close + 1);
        let end = self.stops[0] as usize;
        let (inside, after) = (&self.text[open + 1..close], &self.text[close + 1..end]);
        if !after.trim().is_empty() {
            // Text such as `"Best" model`, which was never a quoted cell.
            let is_one_line = !inside.contains(['\n', '\r']);
            return is_one_line.then_some(((start as u32, end as u32), end));
        }
        if !has_escapes {
            return Some(((open as u32 + 1, close as u32), end));
        }
        let text = &mut self.block.text;
        text.push(char::from(quote));
        let first = (text.len() - PADDING.len()) as u32;
        let mut letters = inside.chars();
        while let Some(letter) = letters.next() {
            text.extend(if letter == char::from(escape) {
                letters.next().map(unescape)
            } else {
                Some(letter)
            });
        }
        Some(((first, (text.len() - PADDING.len()) as u32), end))
    }
}

/// A run of cells that cannot be quoted.
struct Plain {
    cells: usize,
    /// The end of the record, or else the start of the next cell.
    end: usize,
    ends_record: bool,
}

#[inline(always)]
fn plain_cells(
    bytes: &[u8],
    stops: &[u32],
    mut start: usize,
    separator: u8,
    cells: &mut Vec<(u32, u32)>,
) -> Plain {
    let (first, mut count, mut ends_record) = (start as u32, 0, false);
    for &stop in stops {
        // Space and both quotes sort at or below the apostrophe; digits, signs and letters above.
        if bytes.get(start).is_some_and(|&byte| byte <= b'\'') && start < stop as usize {
            break;
        }
        count += 1;
        ends_record = bytes.get(stop as usize) != Some(&separator);
        if ends_record {
            start = stop as usize;
            break;
        }
        start = stop as usize + 1;
    }
    let mut next = first;
    cells.extend(stops[..count].iter().map(|&stop| (std::mem::replace(&mut next, stop + 1), stop)));
    Plain { cells: count, end: start, ends_record }
}

pub(super) fn unescape(letter: char) -> char {
    match letter {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use csv::{QuoteStyle, ReaderBuilder, Terminator, WriterBuilder};
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    /// The records of a text that arrives in two blocks.
    fn ours(text: &str, separator: u8, cut: usize) -> Vec<Vec<String>> {
        let dialect = Dialect::Csv(separator);
        let (first, rest) =
            Records::split(&text[..text.floor_char_boundary(cut)], 1, &dialect, false);
        let (second, end) = Records::split(&text[rest.offset..], rest.line, &dialect, true);
        assert_eq!(rest.offset + end.offset, text.len());
        let cells = |block: &Records, record| {
            (0..block.width(record)).map(|column| block.raw(record, column).to_owned()).collect()
        };
        let blocks = [&first, &second].into_iter();
        blocks.flat_map(|block| (0..block.len()).map(move |record| cells(block, record))).collect()
    }

    /// The records as the `csv` crate splits them, without the blank ones.
    fn oracle(text: &str, separator: u8) -> Vec<Vec<String>> {
        let mut reader = ReaderBuilder::new();
        reader.has_headers(false).flexible(true).delimiter(separator);
        let records = reader.from_reader(text.as_bytes()).into_records().map(Result::unwrap);
        let filled = records.filter(|record| !record.as_slice().trim().is_empty());
        filled.map(|record| record.iter().map(str::to_owned).collect()).collect()
    }

    proptest! {
        #[test]
        fn it_splits_whatever_the_csv_crate_writes_as_that_crate_does(
            rows in prop::collection::vec(prop::collection::vec("[ab1é,;\t\"' \r\n]{0,9}", 1..6), 0..20),
            separator in select(&b",;\t"[..]),
            quoting in select(&[QuoteStyle::Necessary, QuoteStyle::Always][..]),
            line_end in select(&[Terminator::CRLF, Terminator::Any(b'\n'), Terminator::Any(b'\r')][..]),
            cut in 0..300usize,
        ) {
            let mut writer = WriterBuilder::new();
            writer.flexible(true).delimiter(separator).quote_style(quoting).terminator(line_end);
            let mut writer = writer.from_writer(Vec::new());
            rows.iter().for_each(|row| writer.write_record(row).unwrap());
            let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
            prop_assert_eq!(ours(&text, separator, cut), oracle(&text, separator));
        }

        #[test]
        fn it_splits_typed_text_with_stray_quotes_as_the_csv_crate_does(
            text in "([ ,\r\n]|[a1é]\"?){0,150}",
            cut in 0..200usize,
        ) {
            prop_assert_eq!(ours(&text, b',', cut), oracle(&text, b','));
        }
    }
}
