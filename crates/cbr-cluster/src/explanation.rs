//! Why a query got its answer.

use std::fmt::{self, Display};

use core_data::text::{self, count, percent};
use core_data::{Cell, Field, Label, Novelties, Row};
use serde::Serialize;

use crate::base::CaseBase;
use crate::space::Ruler;
use crate::{Neighbour, Solution};

/// An answer, with the cases behind it. It prints as a table of the query beside its neighbours;
/// with `{:#}`, as a line for each neighbour.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation<S> {
    /// The target's name.
    pub target: Label,
    /// The answer.
    pub answer: S,
    /// The query's value in each of the model's columns.
    pub query: Vec<Value>,
    /// The cases that gave the answer, nearest first.
    pub neighbours: Vec<Match>,
    /// The query's cells that are unlike those of all cases.
    pub novelties: Novelties,
}

/// A retrieved case in its original values.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Match {
    /// The case's id.
    pub id: u64,
    /// Its distance from the query.
    pub distance: f64,
    /// Its share of the vote or the mean.
    pub vote: f64,
    /// Its class or number.
    pub solution: Value,
    /// One for each of the model's columns.
    pub attributes: Vec<Attribute>,
}

/// One attribute of a retrieved case.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Attribute {
    /// The column's name.
    pub column: Label,
    /// The case's value.
    pub value: Value,
    /// Its share of the distance, or of the squared distance if that is Euclidean. A case's shares
    /// add up to 1, unless its distance is 0.
    pub share: f64,
}

/// A cell that owns its text. A date is text.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Value {
    /// No value.
    Missing,
    /// A number.
    Number(f64),
    /// A category or a date.
    Label(Label),
}

impl Value {
    fn new(field: &Field, cell: Cell<'_>) -> Self {
        match cell {
            Cell::Missing => Self::Missing,
            Cell::Number(days) if field.is_date() => Self::Label(field.show(days).into()),
            Cell::Number(number) => Self::Number(number),
            Cell::Label(label) => Self::Label(label.into()),
        }
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("?"),
            Self::Number(number) => f.write_str(&text::exact(*number)),
            Self::Label(label) => f.write_str(label),
        }
    }
}

impl Match {
    pub(crate) fn new(
        base: &CaseBase,
        ruler: &Ruler,
        query: &[f32],
        slot: usize,
        found: Neighbour,
    ) -> Self {
        let (case, point, fields) =
            (base.case(slot), base.point(slot), base.state().schema.fields());
        let mut terms = vec![0.0; fields.len()];
        for (axis, column) in base.space().columns().enumerate() {
            terms[column] = ruler.term(axis, query[axis], point[axis]);
        }
        let total = terms.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let attribute = |(column, field): (usize, &Field)| Attribute {
            column: field.name().into(),
            value: Value::new(field, case.cell(column)),
            share: terms[column] / total,
        };
        let Neighbour { id, distance, vote } = found;
        let solution = Value::new(base.target(), case.solution());
        Self {
            id,
            distance,
            vote,
            solution,
            attributes: fields.iter().enumerate().map(attribute).collect(),
        }
    }
}

impl<S: Solution> Explanation<S> {
    pub(crate) fn new(
        target: &Field,
        answer: S,
        row: &Row,
        neighbours: Vec<Match>,
        novelties: Novelties,
    ) -> Self {
        let fields = row.schema().fields().iter().enumerate();
        let query = fields.map(|(column, field)| Value::new(field, row.cell(column))).collect();
        Self { target: target.name().into(), answer, query, neighbours, novelties }
    }

    /// The answer in a few words: `class = B (66.7%), from 3 cases`.
    pub fn headline(&self) -> String {
        let cases = count(self.neighbours.len(), "case");
        format!("{} = {}, from {cases}", self.target, self.answer.describe(self.spread()))
    }

    /// The range of the neighbours' solutions, if those are numbers.
    fn spread(&self) -> f64 {
        let numbers = self.neighbours.iter().filter_map(|case| match case.solution {
            Value::Number(number) => Some(number),
            _ => None,
        });
        numbers.clone().fold(f64::MIN, f64::max) - numbers.fold(f64::MAX, f64::min)
    }

    /// The query beside its `most` nearest cases, as text: a header, and then rows. Each value has
    /// its share of the distance in brackets.
    pub fn table(&self, most: usize) -> Vec<Vec<String>> {
        let shown = &self.neighbours[..most.min(self.neighbours.len())];
        let row = |name: &str, query: String, cell: &dyn Fn(&Match) -> String| {
            [name.to_owned(), query].into_iter().chain(shown.iter().map(cell)).collect()
        };
        let mut rows = vec![
            row("", "query".into(), &|case| format!("case {}", case.id)),
            row(&self.target, String::new(), &|case| case.solution.to_string()),
            row("distance", String::new(), &|case| text::number(case.distance)),
            row("vote", String::new(), &|case| percent(case.vote)),
        ];
        let columns = self.neighbours.iter().take(1).flat_map(|case| &case.attributes);
        for (at, (attribute, query)) in columns.zip(&self.query).enumerate() {
            let shown =
                |case: &Match| case.attributes.get(at).map(Attribute::shown).unwrap_or_default();
            rows.push(row(&attribute.column, query.to_string(), &shown));
        }
        rows
    }
}

impl<S: Solution> Display for Explanation<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 5;
        f.write_str(&self.headline())?;
        if self.neighbours.len() > SHOWN {
            write!(f, ", of which these are the nearest {SHOWN}")?;
        }
        f.write_str(" (in brackets: the share of the distance)")?;
        if !f.alternate() {
            write_table(f, &self.table(SHOWN))?;
            return self.novelties.fmt(f);
        }
        for Match { id, distance, vote, solution, attributes } in self.neighbours.iter().take(SHOWN)
        {
            let (target, distance, vote) = (&self.target, text::number(*distance), percent(*vote));
            write!(f, "\n  case {id}: {target} {solution}, distance {distance}, vote {vote}")?;
            for (at, attribute) in attributes.iter().enumerate() {
                write!(
                    f,
                    "{} {} {}",
                    if at == 0 { ";" } else { "," },
                    attribute.column,
                    attribute.shown()
                )?;
            }
        }
        self.novelties.fmt(f)
    }
}

impl Attribute {
    fn shown(&self) -> String {
        let Self { value, share, .. } = self;
        if *share > 0.0 { format!("{value} ({})", percent(*share)) } else { value.to_string() }
    }
}

/// Writes rows in aligned columns, each on a new line.
pub(crate) fn write_table(f: &mut fmt::Formatter<'_>, rows: &[Vec<String>]) -> fmt::Result {
    const WIDEST: usize = 60;
    let width =
        |at: usize| rows.iter().map(|row| row[at].chars().count().min(WIDEST)).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    for row in rows {
        let line: String =
            row.iter().zip(&widths).map(|(cell, width)| format!("  {cell:width$}")).collect();
        write!(f, "\n{}", line.trim_end())?;
    }
    Ok(())
}
