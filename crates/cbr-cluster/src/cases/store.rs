//! One column of the cases.

use core_data::{Column, Error, Field, Kind, MISSING, Values, code_of};
use serde::{Deserialize, Serialize, Serializer};

use crate::blocks;

/// Numbers or categories' codes, by slot.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Store {
    Numbers(#[serde(with = "blocks")] Vec<f64>),
    Codes(#[serde(with = "blocks")] Vec<u32>),
    /// Shared with the table that was fitted, until the first edit.
    #[serde(skip)]
    Shared(Column),
}

impl Serialize for Store {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        #[serde(rename_all = "snake_case")]
        enum Store<'a> {
            Numbers(#[serde(with = "blocks")] &'a [f64]),
            Codes(#[serde(with = "blocks")] &'a [u32]),
        }
        match self.values() {
            Values::Numbers(numbers) => Store::Numbers(numbers).serialize(serializer),
            Values::Codes(codes) => Store::Codes(codes).serialize(serializer),
        }
    }
}

impl Store {
    /// Of cells as models read them.
    pub(super) fn of(kind: Kind, cells: impl Iterator<Item = f64>) -> Self {
        match kind {
            Kind::Number => Self::Numbers(cells.collect()),
            Kind::Category => Self::Codes(cells.map(code_of).collect()),
        }
    }

    #[inline]
    pub(super) fn values(&self) -> Values<'_> {
        match self {
            Self::Numbers(numbers) => Values::Numbers(numbers),
            Self::Codes(codes) => Values::Codes(codes),
            Self::Shared(column) => column.values(),
        }
    }

    pub(super) fn kind(&self) -> Kind {
        if matches!(self.values(), Values::Numbers(_)) { Kind::Number } else { Kind::Category }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        match self.values() {
            Values::Numbers(numbers) => numbers.len(),
            Values::Codes(codes) => codes.len(),
        }
    }

    /// A number, a category's code, or NaN.
    #[inline]
    pub(super) fn get(&self, slot: usize) -> f64 {
        match self.values() {
            Values::Numbers(numbers) => numbers[slot],
            Values::Codes(codes) if codes[slot] == MISSING => f64::NAN,
            Values::Codes(codes) => codes[slot].into(),
        }
    }

    /// Sets the cell of a slot, or of the one after the last.
    pub(super) fn set(&mut self, slot: usize, cell: f64) {
        fn set<T>(values: &mut Vec<T>, slot: usize, value: T) {
            if slot == values.len() { values.push(value) } else { values[slot] = value }
        }
        match self {
            Self::Numbers(numbers) => set(numbers, slot, cell),
            Self::Codes(codes) => set(codes, slot, code_of(cell)),
            Self::Shared(_) => {
                *self = self.take(0..self.len());
                self.set(slot, cell);
            }
        }
    }

    pub(super) fn take(&self, slots: impl Iterator<Item = usize>) -> Self {
        Self::of(self.kind(), slots.map(|slot| self.get(slot)))
    }

    /// These slots as a table's column.
    pub(super) fn column(
        &self,
        field: &Field,
        slots: impl Iterator<Item = usize>,
    ) -> Result<Column, Error> {
        let (name, cells) = (field.name(), slots.map(|slot| self.get(slot)));
        match field.kind() {
            Kind::Category => Column::coded(name, field.labels().iter(), cells.map(code_of)),
            Kind::Number if field.is_date() => Ok(Column::dates(name, cells)),
            Kind::Number => Ok(Column::numbers(name, cells)),
        }
    }

    /// Drops the categories that no slot has, and gives the field without them.
    pub(super) fn prune(&mut self, field: &Field) -> Field {
        let Values::Codes(codes) = self.values() else { return field.clone() };
        let mut is_used = vec![false; field.labels().len()];
        codes
            .iter()
            .filter(|&&code| code != MISSING)
            .for_each(|&code| is_used[code as usize] = true);
        let mut pruned = field.without_labels();
        let recode = |(label, is_used): (&core_data::Label, bool)| {
            if is_used { pruned.intern(label) } else { MISSING }
        };
        let recoded: Vec<u32> = field.labels().iter().zip(is_used).map(recode).collect();
        *self = Self::Codes(
            codes.iter().map(|&code| *recoded.get(code as usize).unwrap_or(&MISSING)).collect(),
        );
        pruned
    }

    /// Whether it has so many cells, which suit a field.
    pub(super) fn suits(&self, field: &Field, count: usize) -> bool {
        let labels = field.labels().len() as u32;
        // Folding, unlike `all`, is vectorised.
        let has_misfit = match self.values() {
            Values::Numbers(numbers) => {
                numbers.iter().fold(false, |any, number| any | number.is_infinite())
            }
            Values::Codes(codes) => {
                codes.iter().fold(false, |any, &code| any | (code.wrapping_add(1) > labels))
            }
        };
        self.kind() == field.kind() && self.len() == count && !has_misfit
    }
}
