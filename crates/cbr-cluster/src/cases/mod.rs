//! The solved cases, in the user's own values.

mod ids;
mod keys;
mod store;
mod version_1;

use std::fmt::{self, Debug};

use core_data::{Cell, Column, Error, Field, Kind, Label, Schema, Training, Values};
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

pub(crate) use self::keys::Keys;
pub(crate) use self::version_1::Listed;

use self::ids::Ids;
use self::store::Store;
use crate::blocks;
use crate::groups::{self, NO_GROUP};

/// Cases by slot. Ids rise with slots, so that a tie broken by slot is broken by id. A forgotten
/// case keeps its slot until [`compact`](Self::compact), which comes before saving.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cases {
    columns: Vec<Store>,
    /// A gap marks a forgotten case.
    solutions: Store,
    ids: Ids,
    keys: Option<Keys>,
    /// Each slot's group or time, as a tag. It may end early.
    #[serde(with = "blocks")]
    tags: Vec<u16>,
    /// The curves' estimate for each slot, if they estimate a number.
    #[serde(with = "blocks")]
    pub(crate) estimates: Vec<f64>,
    #[serde(skip)]
    forgotten: usize,
}

/// A case about to be retained.
#[derive(Default)]
pub(crate) struct Newcomer<'a> {
    pub(crate) cells: &'a [f64],
    pub(crate) solution: f64,
    pub(crate) key: &'a str,
    pub(crate) tag: u16,
}

impl Cases {
    pub(crate) fn new(training: &Training, ids: impl Iterator<Item = u64>) -> Self {
        let Training { inputs, target, .. } = training;
        let columns = inputs.columns().iter().cloned().map(Store::Shared).collect();
        Self {
            keys: inputs.key().map(Keys::of),
            tags: groups::tags(inputs),
            ..Self::of(columns, Store::Shared(target.clone()), ids.collect())
        }
    }

    fn of(columns: Vec<Store>, solutions: Store, ids: Ids) -> Self {
        Self {
            columns,
            solutions,
            ids,
            keys: None,
            tags: Vec::new(),
            estimates: Vec::new(),
            forgotten: 0,
        }
    }

    /// How many cases there are, forgotten ones apart.
    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.solutions.len() - self.forgotten
    }

    /// The slots of the cases, in rising order.
    pub(crate) fn slots(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.solutions.len())
            .filter(|&slot| self.forgotten == 0 || !self.solution(slot).is_nan())
    }

    /// The slots of about so many cases, from across all of them.
    pub(crate) fn spread(&self, count: usize) -> impl Iterator<Item = usize> + Clone {
        let slots = (0..self.solutions.len()).step_by(self.count().div_ceil(count));
        slots.filter(|&slot| !self.solution(slot).is_nan())
    }

    pub(crate) fn slot(&self, id: u64) -> Option<usize> {
        self.ids.slot(id).filter(|&slot| !self.solution(slot).is_nan())
    }

    pub(crate) fn id(&self, slot: usize) -> u64 {
        self.ids.id(slot)
    }

    /// A number or a class's code.
    #[inline]
    pub(crate) fn solution(&self, slot: usize) -> f64 {
        self.solutions.get(slot)
    }

    /// A number, a category's code, or NaN.
    #[inline]
    pub(crate) fn cell(&self, slot: usize, column: usize) -> f64 {
        self.columns[column].get(slot)
    }

    fn store(&self, column: Option<usize>) -> &Store {
        column.map_or(&self.solutions, |column| &self.columns[column])
    }

    /// By slot: the cells of one input, or else the solutions.
    #[inline]
    pub(crate) fn values(&self, column: Option<usize>) -> Values<'_> {
        self.store(column).values()
    }

    /// The same as a table's column, without forgotten cases.
    pub(crate) fn column(&self, field: &Field, column: Option<usize>) -> Result<Column, Error> {
        self.store(column).column(field, self.slots())
    }

    pub(crate) fn keys(&self) -> Option<&Keys> {
        self.keys.as_ref()
    }

    /// The slots of the cases that have one of these keys, in one pass over all.
    pub(crate) fn named<'a>(&self, wanted: impl Iterator<Item = &'a Label>) -> Vec<usize> {
        let Some(keys) = &self.keys else { return Vec::new() };
        let wanted: HashSet<&[u8]> =
            wanted.map(|key| key.as_bytes()).filter(|key| !key.is_empty()).collect();
        self.slots().filter(|&slot| wanted.contains(keys.bytes(slot))).collect()
    }

    pub(crate) fn has_tags(&self) -> bool {
        !self.tags.is_empty()
    }

    pub(crate) fn tag(&self, slot: usize) -> u16 {
        self.tags.get(slot).copied().unwrap_or(NO_GROUP)
    }

    /// Adds a case whose id is above all others, and gives its slot.
    pub(crate) fn push(&mut self, id: u64, case: &Newcomer<'_>) -> usize {
        let slot = self.solutions.len();
        self.columns.iter_mut().zip(case.cells).for_each(|(column, &cell)| column.set(slot, cell));
        self.solutions.set(slot, case.solution);
        self.ids.push(id);
        self.keys.iter_mut().for_each(|keys| keys.push(case.key));
        if case.tag != NO_GROUP {
            self.tags.resize(slot, NO_GROUP);
            self.tags.push(case.tag);
        }
        slot
    }

    pub(crate) fn revise(&mut self, slot: usize, solution: f64) {
        self.solutions.set(slot, solution);
    }

    pub(crate) fn forget(&mut self, slot: usize) {
        self.solutions.set(slot, f64::NAN);
        self.forgotten += 1;
    }

    /// How many slots belong to forgotten cases.
    pub(crate) fn forgotten(&self) -> usize {
        self.forgotten
    }

    /// Frees the slots of forgotten cases, which moves the others.
    pub(crate) fn compact(&mut self) {
        if self.forgotten == 0 {
            return;
        }
        let kept: Vec<u32> = self.slots().map(|slot| slot as u32).collect();
        let slots = || kept.iter().map(|&slot| slot as usize);
        self.ids = slots().map(|slot| self.id(slot)).collect();
        self.keys = self.keys.as_ref().map(|keys| keys.take(slots()));
        self.tags = slots().map_while(|slot| self.tags.get(slot).copied()).collect();
        self.estimates = slots().map_while(|slot| self.estimates.get(slot).copied()).collect();
        for store in self.columns.iter_mut().chain([&mut self.solutions]) {
            *store = store.take(slots());
        }
        self.forgotten = 0;
    }

    /// Drops the categories and classes that no case has, and gives the fields without them.
    pub(crate) fn prune(
        &mut self,
        schema: &Schema,
        target: &Field,
    ) -> Result<(Schema, Field), Error> {
        self.compact();
        let fields =
            self.columns.iter_mut().zip(schema.fields()).map(|(store, field)| store.prune(field));
        Ok((Schema::new(fields)?, self.solutions.prune(target)))
    }

    /// Checks loaded cases against their model.
    pub(crate) fn check(&self, schema: &Schema, target: &Field, next_id: u64) -> Result<(), Error> {
        let (count, fields) = (self.count(), schema.fields());
        let cells_fit = self.columns.len() == fields.len()
            && self.columns.iter().zip(fields).all(|(store, field)| store.suits(field, count));
        Error::check_invariant(cells_fit, "cells that suit their columns")?;
        let are_solved = self.solutions.suits(target, count)
            && (0..count).all(|slot| !self.solution(slot).is_nan());
        Error::check_invariant(are_solved, "solutions that suit the target")?;
        Error::check_invariant(self.ids.are_valid(count, next_id), "one or more rising ids")?;
        self.keys.as_ref().map_or(Ok(()), |keys| keys.check(count))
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

    /// Its name in the key column, if it has one.
    pub fn key(&self) -> Option<&'a str> {
        self.cases.keys.as_ref()?.get(self.slot)
    }

    /// Its value at a position given by [`Schema::column`]: missing if there is no such column.
    pub fn cell(&self, column: usize) -> Cell<'a> {
        let field = self.schema.fields().get(column);
        field.map_or(Cell::Missing, |field| decode(field, self.cases.cell(self.slot, column)))
    }

    /// Its class or number.
    pub fn solution(&self) -> Cell<'a> {
        decode(self.target, self.cases.solution(self.slot))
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
