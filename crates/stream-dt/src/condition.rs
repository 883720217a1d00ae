//! A test on one cell: as models hold it, and as people read it.

use std::fmt::{self, Display};

use core_data::{Kind, Schema};
use serde::{Deserialize, Serialize};

/// How a condition compares a cell. All but one fail on a missing cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Comparison {
    /// The number is above the value.
    #[serde(rename = ">")]
    Above,
    /// The number is at most the value.
    #[serde(rename = "<=")]
    AtMost,
    /// The category is the value.
    #[serde(rename = "=")]
    Is,
    /// The category is any other, even one that the model has not met.
    #[serde(rename = "!=")]
    IsNot,
    /// The cell is missing.
    #[serde(rename = "is missing")]
    IsMissing,
    /// It is not.
    #[serde(rename = "is known")]
    IsKnown,
}

/// A condition by column position and category code.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub(crate) struct Test {
    pub column: usize,
    pub comparison: Comparison,
    pub value: f64,
}

impl Test {
    pub(crate) fn holds(&self, cells: &[f64]) -> bool {
        self.holds_of(cells[self.column])
    }

    #[inline(always)]
    pub(crate) fn holds_of(&self, cell: f64) -> bool {
        match self.comparison {
            Comparison::AtMost => cell <= self.value,
            Comparison::Above => cell > self.value,
            Comparison::Is => cell == self.value,
            Comparison::IsNot => cell != self.value && !cell.is_nan(),
            Comparison::IsMissing => cell.is_nan(),
            Comparison::IsKnown => !cell.is_nan(),
        }
    }

    /// Whether every row that passes this test passes the other.
    pub(crate) fn implies(&self, other: &Self) -> bool {
        use Comparison::{Above, AtMost, Is, IsKnown, IsMissing, IsNot};
        self.column == other.column
            && match (self.comparison, other.comparison) {
                (AtMost, AtMost) => self.value <= other.value,
                (Above, Above) => self.value >= other.value,
                (Is, IsNot) => self.value != other.value,
                (own, IsKnown) => own != IsMissing,
                _ => self == other,
            }
    }

    fn is_on_gaps(&self) -> bool {
        matches!(self.comparison, Comparison::IsMissing | Comparison::IsKnown)
    }

    /// Whether it makes sense for this schema.
    pub(crate) fn fits(&self, schema: &Schema) -> bool {
        let is_numeric = matches!(self.comparison, Comparison::AtMost | Comparison::Above);
        schema.fields().get(self.column).is_some_and(|field| match field.kind() {
            _ if self.is_on_gaps() => self.value == 0.0,
            Kind::Number => is_numeric && self.value.is_finite(),
            Kind::Category => !is_numeric && is_code(self.value, field.labels().len()),
        })
    }
}

/// Whether a cell is the code of one of so many categories.
pub(crate) fn is_code(cell: f64, categories: usize) -> bool {
    (0.0..categories as f64).contains(&cell) && cell.fract() == 0.0
}

/// A test on one cell, in the user's names and units.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Condition {
    /// The column's name.
    pub column: String,
    /// How its cell is compared.
    pub comparison: Comparison,
    /// What it is compared with.
    pub value: Operand,
}

/// What a condition compares a cell with.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Operand {
    /// A threshold.
    Number(f64),
    /// A category or a date.
    Text(String),
    /// Nothing, for a test of whether the cell is missing.
    None,
}

impl Condition {
    pub(crate) fn new(test: &Test, schema: &Schema) -> Self {
        let field = &schema.fields()[test.column];
        let value = match field.kind() {
            _ if test.is_on_gaps() => Operand::None,
            Kind::Number if !field.is_date() => Operand::Number(test.value),
            _ => Operand::Text(field.show(test.value)),
        };
        Self { column: field.name().into(), comparison: test.comparison, value }
    }

    pub(crate) fn all(tests: &[Test], schema: &Schema) -> Vec<Self> {
        tests.iter().map(|test| Self::new(test, schema)).collect()
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = match self.comparison {
            Comparison::AtMost => "<=",
            Comparison::Above => ">",
            Comparison::Is => "=",
            Comparison::IsNot => "!=",
            Comparison::IsMissing => "is missing",
            Comparison::IsKnown => "is known",
        };
        match &self.value {
            Operand::Number(n) => {
                write!(f, "{} {sign} {}", self.column, core_data::text::exact(*n))
            }
            Operand::Text(text) => write!(f, "{} {sign} {text}", self.column),
            Operand::None => write!(f, "{} {sign}", self.column),
        }
    }
}

/// `a AND b`.
pub(crate) fn joined(conditions: &[Condition]) -> String {
    conditions.iter().map(Condition::to_string).collect::<Vec<_>>().join(" AND ")
}

/// The opening of a rule: `IF a AND b THEN`, or `ALWAYS`.
pub(crate) fn premise(conditions: &[Condition]) -> String {
    if conditions.is_empty() { "ALWAYS".into() } else { format!("IF {} THEN", joined(conditions)) }
}
