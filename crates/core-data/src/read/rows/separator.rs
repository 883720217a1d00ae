//! Finding what separates a file's cells.

use std::collections::BTreeMap;

use super::records::{Dialect, Records};
use crate::internal::numeric::argmax;
use crate::read::cells::numbers;

/// In order of preference: commas also stand inside numbers and sentences.
const SEPARATORS: [u8; 4] = [b'\t', b';', b',', b'|'];
/// The records that show the separator and the header.
pub(crate) const SAMPLE_RECORDS: usize = 200;

/// The separator that a first line such as `sep=;` declares, as Excel reads it.
pub(crate) fn declared(text: &str) -> Option<u8> {
    match text.strip_prefix('"').unwrap_or(text).as_bytes().split_at_checked(4)? {
        (word, &[separator, b'\n' | b'\r' | b'"', ..]) if word.eq_ignore_ascii_case(b"sep=") => {
            Some(separator).filter(|byte| byte.is_ascii() && !b"\n\r\"".contains(byte))
        }
        _ => None,
    }
}

/// The separator that gives the greatest share of the first records one width, or spaces.
pub(crate) fn likeliest(text: &str) -> Dialect {
    let sample_end = text.match_indices(['\n', '\r']).nth(2 * SAMPLE_RECORDS);
    let sample = &text[..sample_end.map_or(text.len(), |(at, _)| at)];
    let splits =
        SEPARATORS.map(|separator| Records::split(sample, 1, &Dialect::Csv(separator), true).0);
    let shares = splits.each_ref().map(share_of_usual_width);
    let best = argmax(&shares);
    let separator = shares[best].map(|_| SEPARATORS[best]);
    // Columns that are lined up with spaces often have a tab among them.
    if matches!(separator, None | Some(b'\t'))
        && is_spaced(sample, UsualWidth::of(&splits[best]).cells)
    {
        return Dialect::Spaces;
    }
    Dialect::Csv(separator.unwrap_or(b','))
}

/// `None` if the usual record was not split at all.
fn share_of_usual_width(records: &Records) -> Option<f64> {
    let usual = UsualWidth::of(records);
    // The extra record keeps a split that stops early, at a quote, from looking perfect.
    let all = records.len().min(SAMPLE_RECORDS) + 1;
    (usual.cells > 1).then(|| usual.records as f64 / all as f64)
}

/// Whether spaces part all the lines alike, into more cells than `rival_width`, and those are
/// not the words of one cell: they are numbers, or quoted, or too many to agree by chance.
fn is_spaced(sample: &str, rival_width: usize) -> bool {
    let (records, _) = Records::split(sample, 1, &Dialect::Spaces, true);
    let rows: Vec<usize> =
        (0..records.len()).filter(|&record| !records.cell(record, 0).starts_with('#')).collect();
    let [top, ref below @ .., last] = rows[..] else { return false };
    let width = records.width(last);
    let is_quoted = records.column(0).is_quoted(top);
    let numbers = records.cells(last).filter(|cell| numbers::is_number(cell)).count();
    width > rival_width.max(1)
        && below.iter().all(|&record| records.width(record) == width)
        // R writes no name over its row names.
        && (records.width(top) == width || is_quoted && records.width(top) + 1 == width)
        && (2 * numbers > width || is_quoted || rival_width == 1 && width > 2 && rows.len() > 9)
}

/// The width that holds the most cells among the first records.
#[derive(Default)]
pub(crate) struct UsualWidth {
    pub(crate) cells: usize,
    /// How many records have it.
    records: usize,
}

impl UsualWidth {
    pub(crate) fn of(records: &Records) -> Self {
        let mut records_by_width = BTreeMap::new();
        for record in 0..records.len().min(SAMPLE_RECORDS) {
            *records_by_width.entry(records.width(record)).or_insert(0) += 1;
        }
        let widths = records_by_width.into_iter().map(|(cells, records)| Self { cells, records });
        widths.max_by_key(|width| width.cells * width.records).unwrap_or_default()
    }
}
