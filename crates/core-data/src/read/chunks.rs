//! A file as a run of tables.

use super::Started;
use super::blocks::Blocks;
use super::builder::Builder;
use super::records::Records;
use crate::{Error, Table};

/// A file as a run of tables with the same columns. The good rows before a bad one come first,
/// then its error, then nothing.
pub struct Chunks {
    blocks: Blocks<'static>,
    builder: Builder,
    min_rows: usize,
    first: Option<Records>,
    /// What ends the run, once the rows before it are handed over.
    fault: Option<Error>,
    has_ended: bool,
}

impl Chunks {
    pub(super) fn new((blocks, builder, first): Started<'static>, min_rows: usize) -> Self {
        Self { blocks, builder, min_rows, first: Some(first), fault: None, has_ended: false }
    }
}

impl Iterator for Chunks {
    type Item = Result<Table, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.has_ended && self.builder.row_count() < self.min_rows.max(1) {
            match self.first.take().map(Ok).or_else(|| self.blocks.next()) {
                Some(records) => self.fault = records.and_then(|r| self.builder.append(&r)).err(),
                None => self.has_ended = true,
            }
            self.has_ended |= self.fault.is_some();
        }
        let (table, doubt) = self.builder.take();
        if doubt.is_some() {
            (self.fault, self.has_ended) = (doubt, true);
        }
        if table.row_count() > 0 { Some(Ok(table)) } else { self.fault.take().map(Err) }
    }
}
