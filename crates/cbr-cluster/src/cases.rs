//! The solved cases, in the user's own values.

use std::fmt::{self, Debug};

use core_data::{Cell, Column, Error, Field, Kind, Schema, code_of};
use serde::ser::SerializeSeq;
use serde::{Deserialize, Serialize, Serializer};

use crate::groups::NO_GROUP;

/// Cases by slot. Ids rise with slots, so that a tie broken by slot is broken by id. A forgotten
/// case keeps its slot until [`compact`](Self::compact), and is never saved.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Saved<Vec<u64>, Vec<Optional>, Vec<f64>>")]
pub(crate) struct Cases {
    width: usize,
    /// The first slots, in columns shared with the table that was fitted.
    fitted: Vec<Column>,
    fitted_slots: usize,
    /// The cells of the other slots, case by case.
    later: Vec<f64>,
    ids: Ids,
    /// NaN marks a forgotten case.
    solutions: Vec<f64>,
    forgotten: usize,
    /// Each slot's group, as a tag. It may end early.
    tags: Vec<u16>,
}

/// Each slot's id. Until a row is skipped or a case forgotten, they are equal and take no memory.
#[derive(Clone, Debug, Default)]
struct Ids {
    equal: usize,
    later: Vec<u64>,
}

impl Ids {
    fn push(&mut self, id: u64) {
        if self.later.is_empty() && id == self.equal as u64 {
            self.equal += 1;
        } else {
            self.later.push(id);
        }
    }

    fn slot(&self, id: u64) -> Option<usize> {
        let later = || Some(self.equal + self.later.binary_search(&id).ok()?);
        if id < self.equal as u64 { Some(id as usize) } else { later() }
    }
}

impl Cases {
    pub(crate) fn new(
        fitted: &[Column],
        given: impl IntoIterator<Item = u64>,
        solutions: Vec<f64>,
    ) -> Self {
        let (width, fitted_slots, fitted) = (fitted.len(), solutions.len(), fitted.to_vec());
        let mut ids = Ids::default();
        given.into_iter().for_each(|id| ids.push(id));
        let (later, tags) = Default::default();
        Self { width, fitted, fitted_slots, later, ids, solutions, forgotten: 0, tags }
    }

    /// How many cases there are, forgotten ones apart.
    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.solutions.len() - self.forgotten
    }

    /// The slots of the cases, in rising order.
    pub(crate) fn slots(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.solutions.len()).filter(|&slot| !self.solutions[slot].is_nan())
    }

    pub(crate) fn slot(&self, id: u64) -> Option<usize> {
        self.ids.slot(id).filter(|&slot| !self.solutions[slot].is_nan())
    }

    pub(crate) fn id(&self, slot: usize) -> u64 {
        slot.checked_sub(self.ids.equal).map_or(slot as u64, |later| self.ids.later[later])
    }

    /// By slot: a number or a class's code.
    #[inline]
    pub(crate) fn solutions(&self) -> &[f64] {
        &self.solutions
    }

    /// A number, a category's code, or NaN.
    #[inline]
    pub(crate) fn cell(&self, slot: usize, column: usize) -> f64 {
        match slot.checked_sub(self.fitted_slots) {
            None => self.fitted[column].encoded(slot),
            Some(later) => self.later[later * self.width + column],
        }
    }

    fn cells(&self, slot: usize) -> impl Iterator<Item = f64> {
        (0..self.width).map(move |column| self.cell(slot, column))
    }

    /// The cases' values of one input, or their solutions.
    pub(crate) fn column(&self, field: &Field, at: Option<usize>) -> Result<Column, Error> {
        let cell = |slot| at.map_or_else(|| self.solutions[slot], |at| self.cell(slot, at));
        let (name, cells) = (field.name(), self.slots().map(cell));
        match field.kind() {
            Kind::Category => Column::coded(name, field.labels().iter(), cells.map(code_of)),
            Kind::Number if field.is_date() => Ok(Column::dates(name, cells)),
            Kind::Number => Ok(Column::numbers(name, cells)),
        }
    }

    pub(crate) fn tag(&self, slot: usize) -> u16 {
        self.tags.get(slot).copied().unwrap_or(NO_GROUP)
    }

    /// Tags a slot that is above all that have a tag.
    pub(crate) fn set_tag(&mut self, slot: usize, tag: u16) {
        self.tags.resize(slot, NO_GROUP);
        self.tags.push(tag);
    }

    fn tags(&self) -> Vec<u16> {
        self.slots().map_while(|slot| self.tags.get(slot).copied()).collect()
    }

    /// Adds a case whose id is above all others, and gives its slot.
    pub(crate) fn push(&mut self, id: u64, cells: &[f64], solution: f64) -> usize {
        self.later.extend_from_slice(cells);
        self.solutions.push(solution);
        self.ids.push(id);
        self.solutions.len() - 1
    }

    pub(crate) fn revise(&mut self, slot: usize, solution: f64) {
        self.solutions[slot] = solution;
    }

    pub(crate) fn forget(&mut self, slot: usize) {
        self.solutions[slot] = f64::NAN;
        self.forgotten += 1;
    }

    pub(crate) fn is_mostly_forgotten(&self) -> bool {
        self.forgotten > self.count()
    }

    /// Frees the slots of forgotten cases, which moves the others.
    pub(crate) fn compact(&mut self) {
        if self.forgotten > 0 {
            let ids = self.slots().map(|slot| self.id(slot)).collect();
            let cells = self.slots().flat_map(|slot| self.cells(slot)).collect();
            let solutions = self.slots().map(|slot| self.solutions[slot]).collect();
            *self = Self { tags: self.tags(), ..Self::of_cells(self.width, ids, cells, solutions) };
        }
    }

    fn of_cells(width: usize, ids: Vec<u64>, later: Vec<f64>, solutions: Vec<f64>) -> Self {
        Self { width, fitted_slots: 0, later, ..Self::new(&[], ids, solutions) }
    }

    /// Checks loaded cases against their model.
    pub(crate) fn check(&self, schema: &Schema, target: &Field, next_id: u64) -> Result<(), Error> {
        let fits = |field: &Field, cell: f64| match field.kind() {
            Kind::Number => cell.is_finite(),
            Kind::Category => cell == f64::from(cell as u32) && cell < field.labels().len() as f64,
        };
        Error::check_invariant(self.width == schema.fields().len(), "a cell for each column")?;
        let mut cells = self.later.iter().zip(schema.fields().iter().cycle());
        let cells_fit = cells.all(|(&cell, field)| cell.is_nan() || fits(field, cell));
        Error::check_invariant(cells_fit, "cells that suit their columns")?;
        let solutions_fit = self.solutions.iter().all(|&solution| fits(target, solution));
        Error::check_invariant(solutions_fit, "solutions that suit the target")?;
        let ids = self.slots().map(|slot| self.id(slot)).chain([next_id]);
        let ids_rise = ids.is_sorted_by(|a, b| a < b);
        Error::check_invariant(ids_rise && next_id < 1 << 63, "rising ids")
    }
}

/// Cases as a file holds them.
#[derive(Serialize, Deserialize)]
struct Saved<I, C, S> {
    ids: I,
    cells: C,
    solutions: S,
    #[serde(default)]
    tags: Vec<u16>,
}

/// A cell that is saved as nothing if it is missing, since not every format has NaN.
#[derive(Clone, Copy, Deserialize)]
#[serde(from = "Option<f64>")]
struct Optional(f64);

impl From<Option<f64>> for Optional {
    fn from(cell: Option<f64>) -> Self {
        Self(cell.unwrap_or(f64::NAN))
    }
}

/// A sequence of known length that is written without being collected.
struct Streamed<F>(usize, F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Streamed<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut sequence = serializer.serialize_seq(Some(self.0))?;
        self.1().try_for_each(|item| sequence.serialize_element(&item))?;
        sequence.end()
    }
}

impl Serialize for Cases {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let known = |cell: f64| (!cell.is_nan()).then_some(cell);
        let cells = || self.slots().flat_map(|slot| self.cells(slot)).map(known);
        let saved = Saved {
            ids: Streamed(self.count(), || self.slots().map(|slot| self.id(slot))),
            cells: Streamed(self.count() * self.width, cells),
            solutions: Streamed(self.count(), || self.slots().map(|slot| self.solutions[slot])),
            tags: self.tags(),
        };
        saved.serialize(serializer)
    }
}

impl TryFrom<Saved<Vec<u64>, Vec<Optional>, Vec<f64>>> for Cases {
    type Error = Error;

    fn try_from(saved: Saved<Vec<u64>, Vec<Optional>, Vec<f64>>) -> Result<Self, Error> {
        let Saved { ids, cells, solutions, tags } = saved;
        let count = ids.len();
        let is_whole = count > 0 && solutions.len() == count && cells.len().is_multiple_of(count);
        Error::check_invariant(is_whole, "one or more whole cases")?;
        let cells: Vec<f64> = cells.into_iter().map(|cell| cell.0).collect();
        Ok(Self { tags, ..Self::of_cells(cells.len() / count, ids, cells, solutions) })
    }
}

/// One case of a model.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub(crate) cases: &'a Cases,
    pub(crate) schema: &'a Schema,
    pub(crate) target: &'a Field,
    pub(crate) slot: usize,
}

impl<'a> Case<'a> {
    /// Its id: its row in the table that was fitted, counted from 0. Retained cases continue the
    /// count. An id never changes and is never used again.
    pub fn id(&self) -> u64 {
        self.cases.id(self.slot)
    }

    /// Its value at a position given by [`Schema::column`]: missing if there is no such column.
    pub fn cell(&self, column: usize) -> Cell<'a> {
        let field = self.schema.fields().get(column);
        field.map_or(Cell::Missing, |field| decode(field, self.cases.cell(self.slot, column)))
    }

    /// Its class or number.
    pub fn solution(&self) -> Cell<'a> {
        decode(self.target, self.cases.solutions[self.slot])
    }
}

impl Debug for Case<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Case").field("id", &self.id()).finish_non_exhaustive()
    }
}

fn decode(field: &Field, cell: f64) -> Cell<'_> {
    match field.kind() {
        Kind::Category if !cell.is_nan() => Cell::Label(&field.labels()[cell as usize]),
        _ => cell.into(),
    }
}
