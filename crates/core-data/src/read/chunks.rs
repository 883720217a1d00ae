//! A file as a run of tables.

use super::Reading;
use crate::{Error, Table};

/// A file as a run of tables with the same columns, each with the notes that are new. The good rows
/// before a bad one come first, then its error, then nothing.
pub struct Chunks {
    reading: Reading<'static>,
    min_rows: usize,
    /// What ends the run, once the rows before it are handed over.
    fault: Option<Error>,
    has_ended: bool,
}

impl Chunks {
    pub(super) fn new(reading: Reading<'static>, min_rows: usize) -> Self {
        Self { reading, min_rows, fault: None, has_ended: false }
    }
}

impl Iterator for Chunks {
    type Item = Result<Table, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let Reading { builder, blocks } = &mut self.reading;
        let mut is_last = self.has_ended;
        while !self.has_ended && builder.row_count() < self.min_rows.max(1) {
            match blocks.next() {
                Some(Ok(block)) => {
                    is_last = block.is_last();
                    self.fault = builder.append(block).err();
                }
                Some(Err(fault)) => self.fault = Some(fault),
                None => {
                    self.fault = builder.check_has_rows().err();
                    (self.has_ended, is_last) = (true, true);
                }
            }
            self.has_ended |= self.fault.is_some();
        }
        let (table, fault) = builder.take(is_last);
        if fault.is_some() {
            (self.fault, self.has_ended) = (fault, true);
        }
        if table.row_count() > 0 { Some(Ok(table)) } else { self.fault.take().map(Err) }
    }
}
