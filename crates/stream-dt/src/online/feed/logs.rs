//! Recognising an input by running hashes of its labelled rows.

use core_data::internal::numeric::random::sub_seed;
use core_data::{Cell, Error, Table};
use serde::{Deserialize, Serialize};

use crate::online::Live;

const MAX_LOGS: usize = 8;
/// Fewer equal rows may well be chance.
const MIN_ROWS: u64 = 3;

/// How far an input has been read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Position {
    pub rows: u64,
    hash: u64,
}

impl Position {
    pub(super) fn advance(&mut self, fingerprint: u64) {
        *self = Self { rows: self.rows + 1, hash: sub_seed(self.hash, fingerprint) };
    }

    pub(super) fn is_telling(self) -> bool {
        self.rows >= MIN_ROWS
    }

    /// Each of the first 32 rows is one, and then 16 in each doubling.
    fn is_checkpoint(self) -> bool {
        self.rows.trailing_zeros() + 4 >= self.rows.max(1).ilog2()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Log {
    checkpoints: Vec<Position>,
    end: Position,
}

/// The latest inputs, the most recent last.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Logs(Vec<Log>);

pub(super) enum Match {
    SoFar,
    /// A log ends here, so the rows that follow are new.
    Whole,
    None,
}

impl Logs {
    pub(super) fn candidates(&self) -> Vec<usize> {
        (0..self.0.len()).filter(|&log| self.0[log].end.is_telling()).collect()
    }

    /// Narrows the `candidates` to those that an input at this position may still be.
    pub(super) fn compare(&self, candidates: &mut Vec<usize>, position: Position) -> Match {
        let log = |at: usize| self.0.get(at);
        if candidates.iter().any(|&at| log(at).is_some_and(|log| log.end == position)) {
            candidates.clear();
            return Match::Whole;
        }
        let agrees = |log: &Log| {
            position.rows < log.end.rows
                && (!position.is_checkpoint() || log.checkpoints.contains(&position))
        };
        candidates.retain(|&at| log(at).is_some_and(agrees));
        if candidates.is_empty() { Match::None } else { Match::SoFar }
    }

    /// Records more rows of the log that ends at `position`, or of a new one.
    pub(super) fn extend(
        &mut self,
        position: &mut Position,
        fingerprints: impl Iterator<Item = u64>,
    ) {
        let known = self.0.iter().rposition(|log| log.end == *position);
        let mut log = known.map(|at| self.0.remove(at)).unwrap_or_default();
        for fingerprint in fingerprints {
            position.advance(fingerprint);
            log.checkpoints.extend(position.is_checkpoint().then_some(*position));
        }
        log.end = *position;
        self.0.extend((position.rows > 0).then_some(log));
        // The shortest goes, so that many small updates do not push out a long log.
        if self.0.len() > MAX_LOGS {
            let shortest = (0..MAX_LOGS).min_by_key(|&at| self.0[at].end.rows);
            self.0.remove(shortest.unwrap_or(0));
        }
    }
}

/// Each labelled row, with a hash of its key, inputs and label that is the same on every machine.
pub(super) fn fingerprints(model: &impl Live, table: &Table) -> Result<Vec<(usize, u64)>, Error> {
    let Some(target) = model.target().map(|target| table.column_as(target)).transpose()? else {
        return Ok(Vec::new());
    };
    let inputs = model.schema().align_with_optional(table, |_| model.key().is_some())?;
    let key = model.key().map(|key| table.column(key)).transpose()?;
    let mix =
        |hash: u64, more: u64| (hash.rotate_left(23) ^ more).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mut hashes = vec![1; table.row_count()];
    for column in inputs.columns().iter().chain([&target]).chain(key) {
        for (row, hash) in hashes.iter_mut().enumerate() {
            *hash = match column.cell(row) {
                Cell::Missing => mix(*hash, u64::MAX),
                Cell::Number(number) => mix(*hash, number.to_bits()),
                Cell::Label(label) => {
                    label.bytes().fold(mix(*hash, 1), |hash, byte| mix(hash, byte.into()))
                }
            };
        }
    }
    Ok(hashes.into_iter().enumerate().filter(|&(row, _)| !target.encoded(row).is_nan()).collect())
}
