//! One column of a table.

use std::sync::Arc;

use super::labels::{is_missing_label, tidy};
use super::typed::AsTyped;
use super::{Cell, Field, Kind, Labels, MISSING};
use crate::roles::Role;
use crate::{Error, LeftOut, Note, text};

/// A named run of numbers or categories. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Column {
    pub(crate) field: Field,
    data: Data,
    /// `None` until the user gives it one, or screening does.
    pub(crate) role: Option<Role>,
    pub(crate) notation: Notation,
    /// Whether its file showed that `NA` is a category in it.
    pub(crate) has_na_category: bool,
    pub(crate) as_typed: Option<Arc<AsTyped>>,
}

/// What a column's labels stand for, in a format that has types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notation {
    Plain,
    Boolean,
    Json,
}

#[derive(Clone, Debug)]
enum Data {
    Numbers(Arc<Vec<f64>>),
    Codes(Arc<Vec<u32>>),
}

/// A column's values.
#[derive(Clone, Copy, Debug)]
pub enum Values<'a> {
    /// NaN is missing.
    Numbers(&'a [f64]),
    /// Positions in the column's labels, or [`MISSING`].
    Codes(&'a [u32]),
}

impl Column {
    /// A column of numbers. NaN is missing.
    pub fn numbers(name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        Self::of_numbers(Field::number(name), values.into_iter().collect())
    }

    /// A column of dates, as days since 1970-01-01. NaN is missing.
    pub fn dates(name: &str, days: impl IntoIterator<Item = f64>) -> Self {
        Self::of_numbers(Field { is_date: true, ..Field::number(name) }, days.into_iter().collect())
    }

    /// A column of categories, coded in order of first appearance. Empty text and `?` are missing.
    pub fn categories(name: &str, values: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut field = Field::category(name, [""; 0]);
        let mut encode =
            |label: &str| if is_missing_label(label) { MISSING } else { field.intern(label) };
        let codes = values.into_iter().map(|label| encode(&tidy(label.as_ref()))).collect();
        Self::of_codes(field, codes)
    }

    /// A column of `true` and `false`, or of options of them. Models take it as two categories.
    pub fn booleans(name: &str, values: impl IntoIterator<Item = impl Into<Option<bool>>>) -> Self {
        let (mut field, mut known) = (Field::category(name, [""; 0]), [None; 2]);
        let mut encode = |value: bool| {
            *known[usize::from(value)].get_or_insert_with(|| field.intern(&value.to_string()))
        };
        let codes = values.into_iter().map(|value| value.into().map_or(MISSING, &mut encode));
        let codes = codes.collect();
        Self { notation: Notation::Boolean, ..Self::of_codes(field, codes) }
    }

    /// A column of JSON texts, which JSON Lines hold as the values that they spell.
    #[doc(hidden)]
    pub fn json(name: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut field = Field::category(name, [""; 0]);
        let codes = texts.into_iter().map(|text| field.intern(text.as_ref())).collect();
        Self { notation: Notation::Json, ..Self::of_codes(field, codes) }
    }

    /// A column of categories in a declared order. Each code is a position in `labels`, or
    /// `u32::MAX` for a missing cell. Labels that repeat are one category.
    pub fn coded(
        name: &str,
        labels: impl IntoIterator<Item = impl AsRef<str>>,
        codes: impl IntoIterator<Item = u32>,
    ) -> Result<Self, Error> {
        let mut field = Field::category(name, [""; 0]);
        let own: Vec<u32> = labels.into_iter().map(|label| field.intern(label.as_ref())).collect();
        let recode = |code: u32| match own.get(code as usize) {
            Some(&own) => Ok(own),
            None if code == MISSING => Ok(MISSING),
            None => Err(Error::parameter("code", code, format_args!("below {}", own.len()))),
        };
        Ok(Self::of_codes(field, codes.into_iter().map(recode).collect::<Result<_, _>>()?))
    }

    pub(crate) fn of_numbers(field: Field, numbers: Vec<f64>) -> Self {
        Self::of(field, Data::Numbers(Arc::new(numbers)))
    }

    pub(crate) fn of_codes(field: Field, codes: Vec<u32>) -> Self {
        Self::of(field, Data::Codes(Arc::new(codes)))
    }

    fn of(field: Field, data: Data) -> Self {
        Self {
            field,
            data,
            role: None,
            notation: Notation::Plain,
            has_na_category: false,
            as_typed: None,
        }
    }

    pub(crate) fn missing(field: Field, rows: usize) -> Self {
        match field.kind {
            Kind::Number => Self::of_numbers(field, vec![f64::NAN; rows]),
            Kind::Category => Self::of_codes(field, vec![MISSING; rows]),
        }
    }

    /// Its name, kind and categories.
    #[inline]
    pub fn field(&self) -> &Field {
        &self.field
    }

    /// Its name.
    #[inline]
    pub fn name(&self) -> &str {
        &self.field.name
    }

    /// Its categories: none if it holds numbers.
    #[inline]
    pub fn labels(&self) -> &Labels {
        &self.field.labels
    }

    /// Its values, of whichever kind.
    #[inline]
    pub fn values(&self) -> Values<'_> {
        match &self.data {
            Data::Numbers(numbers) => Values::Numbers(numbers),
            Data::Codes(codes) => Values::Codes(codes),
        }
    }

    /// Its numbers, if it holds numbers. NaN is missing.
    #[inline]
    pub fn as_numbers(&self) -> Option<&[f64]> {
        if let Data::Numbers(numbers) = &self.data { Some(numbers) } else { None }
    }

    /// Its codes, if it holds categories. `u32::MAX` is missing.
    #[inline]
    pub fn as_codes(&self) -> Option<&[u32]> {
        if let Data::Codes(codes) = &self.data { Some(codes) } else { None }
    }

    /// How many cells it has.
    #[inline]
    pub fn row_count(&self) -> usize {
        match &self.data {
            Data::Numbers(numbers) => numbers.len(),
            Data::Codes(codes) => codes.len(),
        }
    }

    /// How many cells are missing.
    pub fn missing_count(&self) -> usize {
        match &self.data {
            Data::Numbers(numbers) => numbers.iter().filter(|number| number.is_nan()).count(),
            Data::Codes(codes) => codes.iter().filter(|&&code| code == MISSING).count(),
        }
    }

    /// The rows in each category, by code: nothing if it holds numbers.
    pub fn category_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.labels().len()];
        for &code in self.as_codes().unwrap_or_default() {
            if let Some(count) = counts.get_mut(code as usize) {
                *count += 1;
            }
        }
        counts
    }

    /// Visits each row with its cell as models read it.
    #[inline]
    pub(crate) fn for_each_cell(&self, mut visit: impl FnMut(usize, f64)) {
        match self.values() {
            Values::Numbers(numbers) => {
                numbers.iter().enumerate().for_each(|(row, &cell)| visit(row, cell))
            }
            Values::Codes(codes) => (0..codes.len()).for_each(|row| visit(row, self.encoded(row))),
        }
    }

    /// The rows whose cell is not missing.
    pub(crate) fn known_rows(&self) -> Vec<usize> {
        (0..self.row_count()).filter(|&row| !self.encoded(row).is_nan()).collect()
    }

    /// Why learners will pass over it, if they will.
    pub fn left_out(&self) -> Option<LeftOut> {
        let is_empty = || (0..self.row_count()).all(|row| self.encoded(row).is_nan());
        self.role.and_then(Role::left_out).or_else(|| is_empty().then_some(LeftOut::Empty))
    }

    /// A note on its role, unless it is an input.
    pub fn note(&self) -> Option<Note> {
        self.left_out().map(|reason| Note::ColumnLeftOut { column: self.name().into(), reason })
    }

    /// Whether it was made by [`booleans`](Self::booleans).
    pub fn is_boolean(&self) -> bool {
        self.notation == Notation::Boolean
    }

    /// The value in a row: missing if the row is past the end.
    #[inline]
    pub fn cell(&self, row: usize) -> Cell<'_> {
        match &self.data {
            Data::Numbers(numbers) => numbers.get(row).copied().into(),
            Data::Codes(codes) => {
                let label = codes.get(row).and_then(|&code| self.labels().get(code as usize));
                label.map(|label| label.as_str()).into()
            }
        }
    }

    /// The value in a row as models read it: a number, a category's code, or NaN.
    #[doc(hidden)]
    #[inline]
    pub fn encoded(&self, row: usize) -> f64 {
        match &self.data {
            Data::Numbers(numbers) => numbers[row],
            Data::Codes(codes) if codes[row] == MISSING => f64::NAN,
            Data::Codes(codes) => codes[row].into(),
        }
    }

    /// The same column as categories. Numbers become labels, in rising order.
    #[must_use]
    pub fn to_categories(&self) -> Self {
        let Data::Numbers(numbers) = &self.data else { return self.clone() };
        // Adding zero makes -0 and 0 one value.
        let bits = |number: f64| (number + 0.0).to_bits();
        let known = numbers.iter().filter(|number| !number.is_nan());
        let mut codes: foldhash::HashMap<u64, u32> = known.map(|&n| (bits(n), 0)).collect();
        let mut distinct: Vec<f64> = codes.keys().map(|&bits| f64::from_bits(bits)).collect();
        distinct.sort_unstable_by(f64::total_cmp);
        let mut field = Field::category(self.name(), [""; 0]).with_gap_marks(&self.field.gap_marks);
        for number in distinct {
            codes.insert(bits(number), field.intern(&self.field.show(number)));
        }
        let code = |&number: &f64| codes.get(&bits(number)).copied().unwrap_or(MISSING);
        Self {
            as_typed: self.as_typed.clone(),
            ..Self::of_codes(field, numbers.iter().map(code).collect())
        }
    }

    /// The same values as `field` has them: its name, its kind and its codes, with labels that it
    /// lacks coded after its own. An error gives the row and the problem.
    pub(crate) fn conform(&self, field: &Field) -> Result<Self, (usize, String)> {
        let mut field = field.clone();
        match (&self.data, field.kind) {
            (Data::Numbers(_), Kind::Number) => Ok(Self { field, role: None, ..self.clone() }),
            (Data::Numbers(_), Kind::Category) => self.to_categories().conform(&field),
            (Data::Codes(_), Kind::Category) if field.labels.extends(self.labels()) => {
                Ok(Self { field, role: None, ..self.clone() })
            }
            (Data::Codes(codes), Kind::Category) => {
                let known = field.labels.clone();
                // Looked up on first use: a few rows of a large table pay only for their own labels.
                let mut recoded = vec![MISSING; self.labels().len()];
                let mut recode = |code: usize| {
                    let label = self.labels().get(code)?;
                    if recoded[code] == MISSING {
                        recoded[code] = known.find(label).unwrap_or_else(|| field.intern(label));
                    }
                    Some(recoded[code])
                };
                let codes = codes.iter().map(|&code| recode(code as usize).unwrap_or(MISSING));
                let codes = codes.collect();
                Ok(Self::of_codes(field, codes))
            }
            (Data::Codes(codes), Kind::Number) => {
                let number = |row| match self.cell(row) {
                    Cell::Label(label) => parse_number(label).map_err(|problem| (row, problem)),
                    _ => Ok(f64::NAN),
                };
                Ok(Self::of_numbers(field, (0..codes.len()).map(number).collect::<Result<_, _>>()?))
            }
        }
    }

    pub(crate) fn take(&self, rows: &[usize]) -> Self {
        let data = match &self.data {
            Data::Numbers(all) => Data::Numbers(Arc::new(rows.iter().map(|&r| all[r]).collect())),
            Data::Codes(all) => Data::Codes(Arc::new(rows.iter().map(|&r| all[r]).collect())),
        };
        let as_typed = self.as_typed.as_ref().map(|typed| typed.take(rows).into());
        Self { field: self.field.clone(), data, as_typed, ..*self }
    }

    /// With the role and notation of another.
    pub(crate) fn marked_as(self, other: &Self) -> Self {
        Self {
            role: other.role,
            notation: other.notation,
            has_na_category: other.has_na_category,
            ..self
        }
    }
}

/// Text that a program gave where a number belongs.
pub(super) fn parse_number(label: &str) -> Result<f64, String> {
    match label.trim().parse::<f64>() {
        Ok(number) if !number.is_infinite() => Ok(number),
        _ if is_missing_label(label.trim()) => Ok(f64::NAN),
        _ => {
            Err(format!("found {}, but this column must hold finite numbers", text::quoted(label)))
        }
    }
}

/// Equal in name, kind and every cell. Codes may differ.
impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        (self.name(), self.field.kind, self.row_count())
            == (other.name(), other.field.kind, other.row_count())
            && (0..self.row_count()).all(|row| self.cell(row) == other.cell(row))
    }
}
