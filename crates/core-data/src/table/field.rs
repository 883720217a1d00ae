//! A column's name and kind, and what a cell of it can hold.

use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

use super::{Label, Labels};
use crate::text;

/// The code of a missing category in a column.
pub const MISSING: u32 = u32::MAX;
/// The code, in a row, of a category that the schema lacks.
pub const UNSEEN: u32 = u32::MAX - 1;

pub(crate) const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
pub(crate) const SECONDS_PER_DAY: f64 = 86_400.0;

/// The code in a category's cell: [`MISSING`] for NaN.
#[inline]
pub fn code_of(cell: f64) -> u32 {
    if cell.is_nan() { MISSING } else { cell as u32 }
}

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Finite numbers.
    Number,
    /// Labels with no order.
    Category,
}

/// One value, as a user gives or sees it. Numbers, text and options of them convert into it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Cell<'a> {
    /// No value.
    Missing,
    /// A number.
    Number(f64),
    /// A category.
    Label(&'a str),
}

impl From<f64> for Cell<'_> {
    #[inline]
    fn from(number: f64) -> Self {
        if number.is_nan() { Self::Missing } else { Self::Number(number) }
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    #[inline]
    fn from(label: &'a str) -> Self {
        Self::Label(label)
    }
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    #[inline]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}

/// A column without its values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub(crate) name: Label,
    pub(crate) kind: Kind,
    pub(crate) labels: Labels,
    pub(crate) is_date: bool,
    #[serde(default, skip_serializing_if = "<[Label]>::is_empty")]
    pub(crate) gap_marks: Box<[Label]>,
}

impl Field {
    /// A field of numbers.
    pub fn number(name: &str) -> Self {
        Self {
            name: name.into(),
            kind: Kind::Number,
            labels: Labels::default(),
            is_date: false,
            gap_marks: Box::default(),
        }
    }

    /// A field of categories, with those known so far.
    pub fn category(name: &str, labels: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { kind: Kind::Category, labels: labels.into_iter().collect(), ..Self::number(name) }
    }

    /// Its name.
    #[inline]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Numbers or categories.
    #[inline]
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Its categories: none if it holds numbers.
    #[inline]
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// Whether its numbers are days since 1970-01-01.
    pub fn is_date(&self) -> bool {
        self.is_date
    }

    /// The further texts that meant a gap in the file that it was read from.
    pub fn gap_marks(&self) -> &[Label] {
        &self.gap_marks
    }

    /// The same field, for which a [`Reader`](crate::Reader) takes these texts as gaps.
    #[must_use]
    pub fn with_gap_marks(self, marks: &[Label]) -> Self {
        Self { gap_marks: marks.into(), ..self }
    }

    /// The code of exactly this category, which is added if it is new.
    #[doc(hidden)]
    pub fn intern(&mut self, label: &str) -> u32 {
        self.labels.intern(label)
    }

    /// The same field before any category is known, as a stream starts with it.
    #[doc(hidden)]
    #[must_use]
    pub fn without_labels(&self) -> Self {
        Self { labels: Labels::default(), ..self.clone() }
    }

    /// The same field as numbers, or as the dates that it holds.
    pub(crate) fn as_numbers(&self) -> Self {
        Self { kind: Kind::Number, ..self.without_labels() }
    }

    /// An encoded cell as the user would write it, in full; `?` if it is missing or unseen.
    pub fn show(&self, cell: f64) -> String {
        match self.kind {
            _ if cell.is_nan() => "?".into(),
            Kind::Category => self.labels.get(cell as usize).map_or("?", |label| label).into(),
            Kind::Number if self.is_date => text::date(cell).unwrap_or_else(|| text::exact(cell)),
            Kind::Number => text::exact(cell),
        }
    }
}
