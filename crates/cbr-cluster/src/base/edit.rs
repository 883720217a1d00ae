//! Retaining, revising and forgetting cases.

use core_data::{Cell, Column, Error as DataError, Kind, Label, Place, Row, Table, text};

use super::{CaseBase, MAX_CASES, check_labels};
use crate::Error;
use crate::cases::Newcomer;
use crate::scan::Probe;

impl CaseBase {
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
        self.add(&Newcomer { cells: &cells, solution, ..Newcomer::default() }, true);
        Ok(self.state.next_id - 1)
    }

    pub(crate) fn revise(&mut self, id: u64, solution: Cell<'_>) -> Result<(), Error> {
        let slot = self.slot(id)?;
        let solution = self.admit_solution(solution)?;
        self.state.cases.revise(slot, solution);
        let point = self.point(slot);
        self.index.touch(slot as u32, Probe { ruler: &self.ruler, point: &point });
        Ok(())
    }

    pub(crate) fn forget(&mut self, id: u64) -> Result<(), Error> {
        let slot = self.slot(id)?;
        if self.cases().count() == 1 {
            return Err(Error::LastCase(id));
        }
        self.remove(slot, true);
        if self.is_mostly_forgotten() {
            self.state.cases.compact();
            self.reindex();
        }
        Ok(())
    }

    pub(crate) fn erase(&mut self, ids: &[u64]) -> Result<(), Error> {
        let mut slots = ids.iter().map(|&id| self.slot(id)).collect::<Result<Vec<_>, _>>()?;
        slots.sort_unstable();
        slots.dedup();
        if slots.len() == self.cases().count() {
            return Err(Error::EveryCase);
        }
        let mut state = self.state.clone();
        slots.into_iter().for_each(|slot| state.cases.forget(slot));
        (state.schema, state.target) = state.cases.prune(&state.schema, &state.target)?;
        *self = Self::refitted(state)?;
        Ok(())
    }

    pub(crate) fn ids_of(&self, wanted: &[impl AsRef<str>]) -> Result<Vec<u64>, Error> {
        let keys = self.cases().keys().ok_or(Error::NoKeys)?;
        let spelled: Vec<Label> = wanted.iter().map(|key| keys.spelled(key.as_ref())).collect();
        let slots = self.cases().named(spelled.iter());
        let found: foldhash::HashSet<&str> =
            slots.iter().filter_map(|&slot| self.case(slot).key()).collect();
        match spelled.into_iter().find(|key| !found.contains(key.as_str())) {
            Some(key) => Err(Error::UnknownKey { column: keys.column.clone(), key }),
            None => Ok(slots.into_iter().map(|slot| self.cases().id(slot)).collect()),
        }
    }

    pub(super) fn is_mostly_forgotten(&self) -> bool {
        self.cases().forgotten() > self.cases().count()
    }

    pub(crate) fn slot(&self, id: u64) -> Result<usize, Error> {
        self.cases().slot(id).ok_or(Error::UnknownCase(id))
    }

    pub(crate) fn point(&self, slot: usize) -> Vec<f32> {
        let mut point = Vec::with_capacity(self.ruler.weights.len());
        self.space.encode(|column| self.cases().cell(slot, column), &mut point);
        point
    }

    pub(super) fn add(&mut self, case: &Newcomer<'_>, is_indexed: bool) {
        let estimate = self.state.estimate(|column| case.cells[column], &mut Vec::new());
        let state = &mut self.state;
        let slot = state.cases.push(state.next_id, case);
        state.cases.estimates.extend(estimate);
        (state.next_id, state.unstudied) = (state.next_id + 1, state.unstudied.saturating_add(1));
        if let Some(domain) = state.domain.known() {
            domain.add_row(case.cells);
        }
        if is_indexed {
            let point = self.point(slot);
            self.index.insert(slot as u32, Probe { ruler: &self.ruler, point: &point });
        }
    }

    pub(super) fn remove(&mut self, slot: usize, is_indexed: bool) {
        if is_indexed {
            let point = self.point(slot);
            self.index.remove(slot as u32, Probe { ruler: &self.ruler, point: &point });
        }
        self.state.cases.forget(slot);
        self.state.domain.outdate();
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
