//! Retaining, revising and forgetting cases.

use std::fmt::{self, Display};

use core_data::text::{count, quoted};
use core_data::{Cell, Column, Error as DataError, Kind, Note, Place, Row, Table, text};
use serde::Serialize;

use super::{CaseBase, MAX_CASES, check_labels};
use crate::scan::Probe;
use crate::{Error, Weights, groups};

/// What an update did.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Retained {
    /// How many rows became cases.
    pub retained: usize,
    /// The id of the table's first row. Each later row's is one more.
    pub first_id: u64,
    /// How many cases the model has now.
    pub cases: usize,
    /// Rows that were skipped, and columns that call for a refit.
    pub notes: Vec<Note>,
}

impl Display for Retained {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { retained, first_id, cases, notes } = self;
        write!(
            f,
            "retained {} from id {first_id}; the model holds {cases}",
            count(*retained, "case")
        )?;
        notes.iter().try_for_each(|note| write!(f, "\n{note}"))
    }
}

impl CaseBase {
    pub(crate) fn update(&mut self, table: &Table) -> Result<Retained, DataError> {
        let (rows, solutions) = (self.state.schema.align(table)?, table.column_as(self.target())?);
        table.check_classes(&solutions)?;
        check_labels(
            rows.columns().iter().map(|column| (column.field(), 0)),
            (solutions.field(), 0),
        )?;
        DataError::check_limit("cases", self.cases().count() + rows.row_count(), MAX_CASES)?;
        (self.state.schema, self.state.target) = (rows.schema(), solutions.field().clone());
        let (first_id, skipped) = (self.state.next_id, solutions.missing_count());
        let mut cells = vec![0.0; rows.columns().len()];
        // Indexing all cases afresh is then quicker than inserting each new one.
        let is_bulk = rows.row_count() > self.cases().count() / 4;
        let group = self.state.group.as_ref().and_then(|name| table.column(name).ok());
        for row in 0..rows.row_count() {
            rows.copy_row(row, &mut cells);
            match solutions.encoded(row) {
                solution if solution.is_nan() => self.state.next_id += 1,
                solution => {
                    let slot = self.add(&cells, solution, !is_bulk);
                    if let Some(group) = group {
                        self.state.cases.set_tag(slot, groups::tag(group, row));
                    }
                }
            }
        }
        if is_bulk {
            self.reindex();
        }
        let mut notes = self.overlooked(&rows);
        notes.extend((skipped > 0).then_some(Note::RowsWithoutTarget(skipped)));
        Ok(Retained {
            retained: rows.row_count() - skipped,
            first_id,
            cases: self.cases().count(),
            notes,
        })
    }

    /// A note on each column that was constant when fitted and varies in `rows`.
    fn overlooked(&self, rows: &Table) -> Vec<Note> {
        let is_silenced = |column: &Column| match &self.state.settings.weights {
            Weights::Given(given) => {
                given.iter().any(|(name, weight)| *weight == 0.0 && name == column.name())
            }
            _ => false,
        };
        let columns =
            rows.columns().iter().zip(&self.state.measures).filter(|(column, measure)| {
                let numbers = column.as_numbers().unwrap_or_default();
                !is_silenced(column) && numbers.iter().any(|&cell| measure.overlooks(cell))
            });
        let note = |name: &str| {
            format!(
                "column {} was constant when fitted, and counts only after a refit",
                quoted(name)
            )
        };
        columns.map(|(column, _)| Note::remark(note(column.name()))).collect()
    }

    pub(crate) fn retain(&mut self, row: &Row, solution: Cell<'_>) -> Result<u64, DataError> {
        let mut cells = self.state.schema.cells(row)?.into_owned();
        let is_new = |&(column, _): &(usize, &str)| cells[column] == f64::from(core_data::UNSEEN);
        let unseen: Vec<(usize, &str)> = row.unseen().filter(is_new).collect();
        let fields = self.state.schema.fields();
        check_labels(unseen.iter().map(|&(column, _)| (&fields[column], 1)), (self.target(), 0))?;
        DataError::check_limit("cases", self.cases().count() + 1, MAX_CASES)?;
        let solution = self.admit_solution(solution)?;
        for (column, label) in unseen {
            cells[column] = self.state.schema.intern(column, label).into();
        }
        self.add(&cells, solution, true);
        Ok(self.state.next_id - 1)
    }

    pub(crate) fn revise(&mut self, id: u64, solution: Cell<'_>) -> Result<(), Error> {
        let slot = self.slot(id)?;
        let solution = self.admit_solution(solution)?;
        self.state.cases.revise(slot, solution);
        Ok(())
    }

    pub(crate) fn forget(&mut self, id: u64) -> Result<(), Error> {
        let slot = self.slot(id)?;
        if self.cases().count() == 1 {
            return Err(Error::LastCase(id));
        }
        let point = self.point(slot);
        self.index.remove(slot as u32, Probe { ruler: &self.ruler, point: &point });
        self.state.cases.forget(slot);
        self.state.domain.outdate();
        if self.cases().is_mostly_forgotten() {
            self.state.cases.compact();
            self.reindex();
        }
        Ok(())
    }

    pub(crate) fn slot(&self, id: u64) -> Result<usize, Error> {
        self.cases().slot(id).ok_or(Error::UnknownCase(id))
    }

    pub(crate) fn point(&self, slot: usize) -> Vec<f32> {
        let mut point = Vec::with_capacity(self.ruler.weights.len());
        self.space.encode(|column| self.cases().cell(slot, column), &mut point);
        point
    }

    fn add(&mut self, cells: &[f64], solution: f64, is_indexed: bool) -> usize {
        let slot = self.state.cases.push(self.state.next_id, cells, solution);
        self.state.next_id += 1;
        if let Some(domain) = self.state.domain.known() {
            domain.add_row(cells);
        }
        if is_indexed {
            let point = self.point(slot);
            self.index.insert(slot as u32, Probe { ruler: &self.ruler, point: &point });
        }
        slot
    }

    /// A solution as it is stored. A new class joins the target.
    fn admit_solution(&mut self, solution: Cell<'_>) -> Result<f64, DataError> {
        let (name, is_class) = (self.target().name(), self.has_target(Kind::Category));
        let column = match solution {
            Cell::Number(number) if number.is_finite() && !is_class => return Ok(number),
            Cell::Number(number) if number.is_finite() => {
                Column::categories(name, [text::exact(number)])
            }
            Cell::Number(number) => Column::numbers(name, [number]),
            Cell::Label(label) => Column::categories(name, [label]),
            Cell::Missing => Column::numbers(name, [f64::NAN]),
        };
        let table = Table::new([column])?;
        let column = table.column_as(self.target())?;
        if column.missing_count() > 0 {
            return Err(Place::default().column(name).error("a case needs a solution"));
        }
        table.check_classes(&column)?;
        check_labels([].into_iter(), (column.field(), 0))?;
        self.state.target = column.field().clone();
        Ok(column.encoded(0))
    }
}
