//! From blocks of cells to tables.

use rayon::prelude::*;

use super::cells::{Conventions, Fault, GapMarks};
use super::choice::{self, Chosen};
use super::rows::layout::{self, Layout};
use super::rows::records::{Dialect, Records};
use super::{Reader, place};
use crate::roles::Role;
use crate::table::origin::{Lines, Origin};
use crate::text::{self, count, quoted};
use crate::{Column, Error, LeftOut, Message, Note, Remedy, Table, limits};

/// The faults of rows that a lenient reader tells one by one.
const MAX_TOLD_ROWS: usize = 10;
/// In a file so short, a person can settle the order of dates at a glance.
const MAX_GLANCED_ROWS: usize = 50;

/// Some rows of a file.
pub(crate) struct Block {
    pub(crate) content: Content,
    pub(crate) notes: Vec<Note>,
    /// The rows that were bad. Unless the reader is lenient, the content ends at the first.
    pub(crate) faults: Vec<Error>,
}

pub(crate) enum Content {
    Records(Records),
    #[cfg(feature = "arrow")]
    Arrays(super::typed::arrow::Arrays),
}

impl Block {
    /// Whether the file is known to end with it.
    pub(super) fn is_last(&self) -> bool {
        matches!(&self.content, Content::Records(records) if records.is_last)
    }
}

impl Content {
    fn rows(&self) -> usize {
        match self {
            Self::Records(records) => records.len(),
            #[cfg(feature = "arrow")]
            Self::Arrays(arrays) => arrays.rows,
        }
    }

    fn line(&self, row: usize) -> u64 {
        match self {
            Self::Records(records) => records.line(row),
            #[cfg(feature = "arrow")]
            Self::Arrays(arrays) => arrays.first_row + row as u64,
        }
    }
}

pub(super) struct Builder {
    layout: Layout,
    conventions: Conventions,
    columns: Vec<Chosen>,
    is_lenient: bool,
    has_begun: bool,
    expected_rows: usize,
    /// The rows read since the last table was taken.
    rows: usize,
    lines: Lines,
    bad_rows: usize,
    /// For a lenient reader, the first fault of each column that has one.
    faults: Vec<Option<ColumnFault>>,
}

struct ColumnFault {
    first: Error,
    bad_cells: usize,
}

impl Builder {
    pub(super) fn new(options: &Reader, mut layout: Layout) -> Result<Self, Error> {
        let columns = choice::choose(options, &mut layout)?;
        let conventions = Conventions {
            gaps: GapMarks::of(options),
            dates: options.dates,
            decimal: options.decimal,
            trusts_points: layout.dialect != Some(Dialect::Csv(b';')),
            trusts_commas: layout.dialect == Some(Dialect::Csv(b',')),
            writes_na: false,
            trusts_text: true,
        };
        Ok(Self {
            layout,
            conventions,
            faults: columns.iter().map(|_| None).collect(),
            columns,
            is_lenient: options.is_lenient,
            has_begun: false,
            expected_rows: 0,
            rows: 0,
            lines: Lines::default(),
            bad_rows: 0,
        })
    }

    /// Lets text spell numbers, as it does in a data frame.
    #[cfg(feature = "arrow")]
    pub(super) fn of_frame(mut self) -> Self {
        self.conventions.trusts_text = false;
        self
    }

    /// The positions in the file of the columns that are read.
    #[cfg(feature = "arrow")]
    pub(super) fn positions(&self) -> Vec<usize> {
        self.columns.iter().map(|column| column.reader.position).collect()
    }

    /// Lets it make room at once, which saves copying.
    pub(super) fn expect_rows(&mut self, rows: usize) {
        if rows.saturating_mul(self.columns.len()) <= limits::CELLS / 2 {
            self.expected_rows = rows;
        }
    }

    pub(super) fn row_count(&self) -> usize {
        self.rows
    }

    /// Decides each column's format from the first rows, and then what they show of the whole file.
    fn begin(&mut self, content: &Content) {
        let (conventions, is_lenient) = (&self.conventions, self.is_lenient);
        let learn = |column: &mut Chosen| match content {
            Content::Records(records) => {
                let shows_doubt = is_lenient && records.is_last && records.len() < MAX_GLANCED_ROWS;
                column.begin(records.column(column.reader.position), conventions, shows_doubt)
            }
            #[cfg(feature = "arrow")]
            Content::Arrays(arrays) => column.begin(
                arrays.first_cells(column.reader.position).column(0),
                conventions,
                false,
            ),
        };
        let habits: Vec<_> = self.columns.par_iter_mut().map(learn).collect();
        self.conventions.writes_na = habits.iter().any(|habit| habit.writes_na);
        let mut marks: Vec<_> = habits.iter().filter_map(|habit| habit.decimal).collect();
        marks.dedup();
        match marks[..] {
            [] => {}
            [mark] => self.conventions.decimal = self.conventions.decimal.or(Some(mark)),
            _ => (self.conventions.trusts_points, self.conventions.trusts_commas) = (false, false),
        }
        // If there is no room, `append` will say so.
        let _ = self
            .columns
            .iter_mut()
            .try_for_each(|column| column.reader.reserve(self.expected_rows));
    }

    /// Reads the rows as far as they are good. An error is that of the first bad one.
    pub(super) fn append(&mut self, Block { content, notes, faults }: Block) -> Result<(), Error> {
        self.layout.notes.extend(notes);
        let rows = content.rows();
        if rows > 0 && !std::mem::replace(&mut self.has_begun, true) {
            self.begin(&content);
        }
        Error::check_limit("cells", (self.rows + rows) * self.columns.len(), limits::CELLS)?;
        if self.lines.reserve(rows).is_err()
            || self.columns.iter_mut().any(|column| column.reader.reserve(rows).is_err())
        {
            let problem = "the table does not fit in memory; use fewer rows or columns";
            return Err(place(&self.layout.file, None).error(problem));
        }
        self.columns.par_iter_mut().for_each(|Chosen { reader, .. }| match &content {
            Content::Records(records) => {
                reader.append(records.column(reader.position), &self.conventions)
            }
            #[cfg(feature = "arrow")]
            Content::Arrays(arrays) => arrays.append_to(reader, &self.conventions),
        });
        let bad_cell = self.first_bad_cell(|row| content.line(row));
        let good = bad_cell.as_ref().map_or(rows, |(row, _)| *row);
        (0..good).for_each(|row| self.lines.push(content.line(row)));
        self.rows += good;
        bad_cell.map_or(Ok(()), |(_, error)| Err(error))?;
        faults.into_iter().try_for_each(|fault| self.bad_row(fault))?;
        let text_bytes = self.columns.iter().map(|column| column.reader.text_bytes()).sum();
        Error::check_limit("bytes of distinct text", text_bytes, limits::TEXT_BYTES).map_err(
            |error| {
                let remedy =
                    Message::from("; leave identifiers unread with ") + Remedy::option("ignore");
                place(&self.layout.file, None).error(error.message() + remedy)
            },
        )
    }

    /// Of the faults that the columns have found, the first that must stop the reading, with its row.
    fn first_bad_cell(&mut self, line_of: impl Fn(usize) -> u64) -> Option<(usize, Error)> {
        let mut first: Option<(usize, Error)> = None;
        for (column, earlier) in self.columns.iter_mut().zip(&mut self.faults) {
            let findings = &mut column.reader.findings;
            let Some(Fault { record, problem }) = findings.first_fault.take() else { continue };
            let bad_cells = std::mem::take(&mut findings.bad_cells);
            let here = self.layout.numbering.place(&self.layout.file, Some(line_of(record)));
            let error = here.column(&column.reader.name).error(problem);
            if let Some(earlier) = earlier {
                earlier.bad_cells += bad_cells;
            } else if column.is_unused() {
                let remark =
                    Message::from("no input is affected by this fault: ") + error.message();
                self.layout.notes.extend((!column.has_told_of_fault).then(|| Note::remark(remark)));
                column.has_told_of_fault = true;
            } else if self.is_lenient {
                *earlier = Some(ColumnFault { first: error, bad_cells });
            } else if first.as_ref().is_none_or(|(row, _)| record < *row) {
                first = Some((record, error));
            }
        }
        first
    }

    fn bad_row(&mut self, fault: Error) -> Result<(), Error> {
        if !self.is_lenient {
            return Err(fault);
        }
        self.bad_rows += 1;
        self.layout
            .notes
            .extend((self.bad_rows <= MAX_TOLD_ROWS).then(|| Note::Fault(fault.message())));
        Ok(())
    }

    /// Ends the reading at a fault that nothing can be read past.
    pub(super) fn stop_at(&mut self, fault: Error) -> Result<(), Error> {
        if !self.is_lenient || self.rows == 0 || matches!(fault, Error::Limit { .. }) {
            return Err(fault);
        }
        self.layout.notes.push(Note::Fault(fault.message() + "; the rest of the file is not read"));
        Ok(())
    }

    pub(super) fn check_has_rows(&self) -> Result<(), Error> {
        if self.has_begun || self.bad_rows > 0 {
            Ok(())
        } else {
            Err(layout::no_rows(&self.layout.file))
        }
    }

    /// The table of a file that has been read whole.
    pub(super) fn finish(mut self) -> Result<Table, Error> {
        self.check_has_rows()?;
        let (table, fault) = self.take(true);
        fault.map_or(Ok(table), Err)
    }

    /// Hands over the rows read so far, with the notes that are new. If they turn out to hold a
    /// fault, they end there, and it comes with them.
    pub(super) fn take(&mut self, is_last: bool) -> (Table, Option<Error>) {
        let (rows, lines) = (std::mem::take(&mut self.rows), std::mem::take(&mut self.lines));
        let take = |column: &mut Chosen| column.take(rows, is_last, &self.conventions);
        let columns: Vec<Column> = self.columns.par_iter_mut().map(take).collect();
        let fault = self.first_bad_cell(|row| lines.of(row).unwrap_or(0));
        let mut notes = std::mem::take(&mut self.layout.notes);
        notes.extend(self.remarks(&columns));
        notes.extend(self.lenient_faults());
        let origin = Origin::file(self.layout.file.clone(), self.layout.numbering, lines);
        let table = Table::of_checked(columns, rows, origin, notes);
        match fault {
            Some((row, error)) => (table.take_checked(&Vec::from_iter(0..row)), Some(error)),
            None => (table, None),
        }
    }

    /// Each new remark once, with the columns that it is about.
    fn remarks(&mut self, taken: &[Column]) -> Vec<Note> {
        let mut remarks: Vec<(Message, Vec<&str>)> = Vec::new();
        for (column, taken) in self.columns.iter_mut().zip(taken) {
            // How an identifier was read is of no interest.
            let is_moot =
                taken.role.and_then(Role::left_out).is_some_and(|reason| reason != LeftOut::Date);
            for remark in std::mem::take(&mut column.reader.findings.remarks) {
                if is_moot || column.told.contains(&remark) {
                    continue;
                }
                column.told.push(remark.clone());
                match remarks.iter_mut().find(|(other, _)| *other == remark) {
                    Some((_, names)) => names.push(taken.name()),
                    None => remarks.push((remark, vec![taken.name()])),
                }
            }
        }
        let note = |(remark, names): (Message, Vec<&str>)| {
            let subject = match names[..] {
                [name] => format!("column {}: ", quoted(name)),
                _ => format!("columns {}: ", text::listed(&names)),
            };
            Note::remark(Message::from(subject) + remark)
        };
        remarks.into_iter().map(note).collect()
    }

    fn lenient_faults(&mut self) -> Vec<Note> {
        let untold =
            std::mem::take(&mut self.bad_rows).checked_sub(MAX_TOLD_ROWS).filter(|&rows| rows > 0);
        let rows = untold.map(|rows| {
            format!("{}: and {} more that cannot be read", self.layout.file, count(rows, "row"))
                .into()
        });
        let cells = self.faults.iter_mut().filter_map(Option::take).map(
            |ColumnFault { first, bad_cells }| match bad_cells {
                1 => first.message(),
                _ => first.message() + format!(" (the column has {bad_cells} bad cells)"),
            },
        );
        rows.into_iter().chain(cells).map(Note::Fault).collect()
    }
}
