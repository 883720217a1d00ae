//! Finding what separates a file's cells.

use std::collections::BTreeMap;

use super::records::{Dialect, Records};
use crate::internal::numeric::argmax;

/// In order of preference: commas also stand inside numbers and sentences.
const SEPARATORS: [u8; 4] = [b'\t', b';', b',', b'|'];
/// The records that show the separator and the header.
pub(super) const SAMPLE_RECORDS: usize = 200;

/// The separator that a first line such as `sep=;` declares, as Excel reads it.
pub(super) fn declared(text: &str) -> Option<u8> {
    match text.strip_prefix('"').unwrap_or(text).as_bytes().split_at_checked(4)? {
        (word, &[separator, b'\n' | b'\r' | b'"', ..]) if word.eq_ignore_ascii_case(b"sep=") => {
            Some(separator).filter(|byte| byte.is_ascii() && !b"\n\r\"".contains(byte))
        }
        _ => None,
    }
}

/// The separator that gives the greatest share of the first records one width.
pub(super) fn likeliest(text: &str) -> u8 {
    let sample_end = text.match_indices(['\n', '\r']).nth(2 * SAMPLE_RECORDS);
    let sample = &text[..sample_end.map_or(text.len(), |(at, _)| at)];
    let shares = SEPARATORS.map(|separator| share_of_usual_width(sample, separator));
    let best = argmax(&shares);
    shares[best].map_or(b',', |_| SEPARATORS[best])
}

/// `None` if the separator does not split the usual record at all.
fn share_of_usual_width(sample: &str, separator: u8) -> Option<f64> {
    let (records, _) = Records::split(sample, 1, Dialect::Csv(separator), true);
    let usual = UsualWidth::of(&records);
    // The extra record keeps a split that stops early, at a quote, from looking perfect.
    let all = records.len().min(SAMPLE_RECORDS) + 1;
    (usual.cells > 1).then(|| usual.records as f64 / all as f64)
}

/// The width that holds the most cells among the first records.
#[derive(Default)]
pub(super) struct UsualWidth {
    pub(super) cells: usize,
    /// How many records have it.
    records: usize,
}

impl UsualWidth {
    pub(super) fn of(records: &Records) -> Self {
        let mut records_by_width = BTreeMap::new();
        for record in 0..records.len().min(SAMPLE_RECORDS) {
            *records_by_width.entry(records.width(record)).or_insert(0) += 1;
        }
        let widths = records_by_width.into_iter().map(|(cells, records)| Self { cells, records });
        widths.max_by_key(|width| width.cells * width.records).unwrap_or_default()
    }
}
