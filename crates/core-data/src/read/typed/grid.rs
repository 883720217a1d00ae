//! Typed cells that another crate has parsed, row by row.

use crate::read::builder::{Block, Builder, Content};
use crate::read::rows::layout::{Heading, Layout};
use crate::read::rows::records::{Records, Typed};
use crate::read::{Reader, Reading};
use crate::table::origin::Numbering;
use crate::{Error, Table, limits};

/// The properties of a GeoJSON file's features.
pub struct Grid {
    records: Records,
}

impl Default for Grid {
    fn default() -> Self {
        Self { records: Records::new() }
    }
}

impl Grid {
    /// Adds a row, from each cell's text and type. One that stops short ends in gaps.
    pub fn push<'a>(
        &mut self,
        cells: impl IntoIterator<Item = (&'a str, Typed)>,
    ) -> Result<(), Error> {
        let first_cell = self.records.cell_count();
        cells.into_iter().for_each(|(text, typed)| self.records.push_typed(text, typed));
        self.records.end_row(first_cell, self.records.len() as u64 + 1);
        Error::check_limit("bytes of cells", self.records.bytes(), limits::FILE_BYTES / 2)
    }

    /// The table of these cells, by a reader's options. The `identifier` column is no input.
    pub fn read(
        self,
        reader: &Reader,
        file: &str,
        names: &[&str],
        identifier: Option<usize>,
    ) -> Result<Table, Error> {
        let heading = |(at, name): (usize, &&str)| Heading {
            is_identifier: identifier == Some(at),
            ..Heading::named(name)
        };
        let layout = Layout::new(
            file,
            Numbering::Features,
            names.iter().enumerate().map(heading).collect(),
        )?;
        let block = Block {
            content: Content::Records(self.records),
            notes: Vec::new(),
            faults: Vec::new(),
        };
        Reading {
            builder: Builder::new(reader, layout)?,
            blocks: Box::new([Ok(block)].into_iter()),
        }
        .whole()
    }
}
