//! Where a table's rows came from, so that a late error can still name the line.

use std::collections::TryReserveError;
use std::sync::Arc;

use crate::Place;

#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    file: Option<Arc<File>>,
    /// For a table of rows taken from another: each row's position in the first table.
    taken: Option<Arc<[usize]>>,
}

#[derive(Debug)]
struct File {
    name: String,
    numbering: Numbering,
    lines: Lines,
}

/// What a format has in place of lines.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Numbering {
    Lines,
    Features,
    #[cfg(feature = "arrow")]
    Rows,
}

impl Numbering {
    pub(crate) fn place(self, file: &str, number: Option<u64>) -> Place {
        let file = Place { file: Some(file.to_owned()), ..Place::default() };
        match self {
            Self::Lines => Place { line: number, ..file },
            Self::Features => Place { feature: number, ..file },
            #[cfg(feature = "arrow")]
            Self::Rows => Place { row: number.map(|row| row as usize), ..file },
        }
    }
}

/// Each row's line, kept as the rows at which lines stop being consecutive.
#[derive(Clone, Debug, Default)]
pub(crate) struct Lines {
    jumps: Vec<(usize, u64)>,
    rows: usize,
}

impl Lines {
    pub(crate) fn reserve(&mut self, rows: usize) -> Result<(), TryReserveError> {
        self.jumps.try_reserve(rows)
    }

    pub(crate) fn push(&mut self, line: u64) {
        if self.jumps.last().is_none_or(|&(row, first)| first + (self.rows - row) as u64 != line) {
            self.jumps.push((self.rows, line));
        }
        self.rows += 1;
    }

    pub(crate) fn of(&self, row: usize) -> Option<u64> {
        let jump = self.jumps.partition_point(|&(first, _)| first <= row).checked_sub(1)?;
        let (first, line) = self.jumps[jump];
        Some(line + (row - first) as u64)
    }
}

impl Origin {
    pub(crate) fn file(name: String, numbering: Numbering, lines: Lines) -> Self {
        Self { file: Some(Arc::new(File { name, numbering, lines })), taken: None }
    }

    pub(super) fn take(&self, rows: &[usize]) -> Self {
        let taken = rows.iter().map(|&row| self.first_position(row)).collect();
        Self { file: self.file.clone(), taken: Some(taken) }
    }

    fn first_position(&self, row: usize) -> usize {
        self.taken.as_ref().and_then(|taken| taken.get(row).copied()).unwrap_or(row)
    }

    pub(super) fn place(&self, row: Option<usize>) -> Place {
        let row = row.map(|row| self.first_position(row));
        match self.file.as_deref() {
            Some(file) => file.numbering.place(&file.name, row.and_then(|row| file.lines.of(row))),
            None => Place { row, ..Place::default() },
        }
    }
}
