//! What a model saw in each column, and the cells that are unlike it.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::text::{number, quoted};
use crate::{Cell, Column, Kind, Label, Model, Row, Schema, Table, UNSEEN};

/// How far beyond the range a number may lie, in widths of the range.
const MIN_MARGIN: f64 = 0.5;
const MAX_MARGIN: f64 = 20.0;
/// Long tails widen the margin until only this share of the training rows lie beyond it.
const SHARE_BEYOND: f64 = 0.004;
/// From this many rows, the range leaves out the most extreme value at each end, which may be wild.
const MIN_ROWS_TO_TRIM: u64 = 50;
/// Where this share of rows, and this many, are alone in their category, a new one is no surprise.
const OPEN_SHARE: f64 = 0.01;
const MIN_LONE_CATEGORIES: usize = 5;

/// The range, categories and gaps of each of a model's columns in training. A row is *extrapolated*
/// if it has a number far outside the range, an unseen category, or a gap where there was none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Domain {
    columns: Vec<Seen>,
    margin: f64,
    rows: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Seen {
    /// The least value, then the next.
    lowest: [f64; 2],
    /// The greatest value, then the next. Between the two next ones, no cell is news; a column of
    /// categories keeps its first unbroken run of seen codes there.
    highest: [f64; 2],
    has_gaps: bool,
    values: Watched,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Watched {
    Numbers,
    /// Whether each code was seen.
    Categories(Vec<bool>),
    /// No value is a surprise.
    Nothing,
}

/// What a model saw in one column, for [`Domain::exact`].
#[doc(hidden)]
#[derive(Clone, Debug)]
pub enum Extent {
    Range(f64, f64),
    Categories(Vec<bool>),
}

/// A cell that is unlike those learned from.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Novelty {
    /// Its column.
    pub column: Label,
    /// Its value, as the user would write it, unless it is missing.
    pub value: Option<String>,
    /// For a number: the range that nearly all training values lay in, in words.
    pub range: Option<[String; 2]>,
}

/// The cells of one row that are unlike those learned from. Each prints on a new line.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Novelties(pub Vec<Novelty>);

impl Domain {
    /// Before any row of these columns has been seen, as a stream starts.
    pub fn blank(schema: &Schema) -> Self {
        let columns = schema.fields().iter().map(|field| Seen::blank(field.kind())).collect();
        Self { columns, margin: 2.0 * MIN_MARGIN, rows: 0 }
    }

    /// Of a model's training inputs.
    pub fn of(inputs: &Table) -> Self {
        let mut domain = Self::blank(&inputs.schema());
        domain.add_table(inputs);
        for (seen, column) in domain.columns.iter_mut().zip(inputs.columns()) {
            let is_group = inputs.group().is_some_and(|group| group.name() == column.name());
            if is_group || has_many_lone_categories(column) {
                *seen = Seen { has_gaps: seen.has_gaps, ..Seen::unwatched() };
            }
        }
        let excesses = domain.columns.iter().flat_map(Seen::excesses);
        let mut excesses: Vec<f64> =
            excesses.filter(|excess| (MIN_MARGIN..MAX_MARGIN).contains(excess)).collect();
        excesses.sort_unstable_by(|a, b| b.total_cmp(a));
        let beyond = (SHARE_BEYOND * domain.rows as f64) as usize;
        domain.margin = excesses.get(beyond).map_or(MIN_MARGIN, |excess| 1.01 * excess);
        domain
    }

    /// With no margin, and gaps allowed: how format version 1 of the granular models marked rows.
    #[doc(hidden)]
    pub fn exact(extents: impl IntoIterator<Item = Extent>) -> Self {
        let seen = |extent| match extent {
            Extent::Range(low, high) => Seen {
                lowest: [low; 2],
                highest: [high; 2],
                has_gaps: true,
                values: Watched::Numbers,
            },
            Extent::Categories(seen) => Seen {
                has_gaps: true,
                values: Watched::Categories(seen),
                ..Seen::blank(Kind::Category)
            },
        };
        Self { columns: extents.into_iter().map(seen).collect(), margin: 0.0, rows: 0 }
    }

    /// Forgets the columns, by position, that the model's answers do not depend on.
    #[must_use]
    pub fn only(mut self, is_used: impl Fn(usize) -> bool) -> Self {
        let unused = self.columns.iter_mut().enumerate().filter(|(column, _)| !is_used(*column));
        unused.for_each(|(_, seen)| *seen = Seen::unwatched());
        self
    }

    /// Takes in the rows of a table that is aligned with the model's schema.
    pub fn add_table(&mut self, aligned: &Table) {
        self.add_columns(aligned, |_| true);
    }

    /// The same, for those of its columns, by position, that the model learned from.
    pub fn add_columns(&mut self, aligned: &Table, is_learned: impl Fn(usize) -> bool) {
        let pairs = self.columns.iter_mut().zip(aligned.columns()).enumerate();
        for (_, (seen, column)) in pairs.filter(|(position, _)| is_learned(*position)) {
            column.for_each_cell(|_, cell| seen.add(cell));
        }
        self.rows = self.rows.saturating_add(aligned.row_count() as u64);
    }

    /// Takes in one row, as models read it.
    #[doc(hidden)]
    #[inline]
    pub fn add_row(&mut self, cells: &[f64]) {
        self.columns.iter_mut().zip(cells).for_each(|(seen, &cell)| seen.add(cell));
        self.rows = self.rows.saturating_add(1);
    }

    /// Whether a row, as models read it, is extrapolated.
    #[doc(hidden)]
    #[inline]
    pub fn excludes(&self, cells: &[f64]) -> bool {
        self.novel_columns(cells).next().is_some()
    }

    /// The positions of its cells that make it so.
    #[doc(hidden)]
    #[inline]
    pub fn novel_columns(&self, cells: &[f64]) -> impl Iterator<Item = usize> {
        let pairs = self.columns.iter().zip(cells).enumerate();
        pairs.filter(|(_, (seen, cell))| self.is_novel(seen, **cell)).map(|(column, _)| column)
    }

    /// Calls `mark` with each row whose cell in the column at this position is novel.
    pub(crate) fn for_each_novel(
        &self,
        position: usize,
        column: &Column,
        mut mark: impl FnMut(usize),
    ) {
        let Some(seen) = self.columns.get(position) else { return };
        column.for_each_cell(|row, cell| {
            if self.is_novel(seen, cell) {
                mark(row)
            }
        });
    }

    /// The cells that make a row of the model's `schema` extrapolated.
    pub fn novelties(&self, schema: &Schema, row: &Row) -> Novelties {
        let cells = schema.cells(row).unwrap_or_default();
        let novelty = |column: usize| {
            let field = &schema.fields()[column];
            let show = |value: f64| if field.is_date() { field.show(value) } else { number(value) };
            let range = self.columns[column].range(self.rows).map(|ends| ends.map(show));
            let (value, range) = match row.cell(column) {
                Cell::Missing => (None, None),
                Cell::Label(label) => (Some(label.to_owned()), None),
                Cell::Number(value) => (Some(field.show(value)), range),
            };
            Novelty { column: field.name().into(), value, range }
        };
        Novelties(self.novel_columns(&cells).map(novelty).collect())
    }

    #[inline]
    fn is_novel(&self, seen: &Seen, cell: f64) -> bool {
        match &seen.values {
            _ if seen.is_usual(cell) => false,
            _ if cell.is_nan() => !seen.has_gaps,
            Watched::Categories(seen) => seen.get(cell as usize) != Some(&true),
            Watched::Numbers => seen.range(self.rows).is_none_or(|range| self.is_far(range, cell)),
            Watched::Nothing => false,
        }
    }

    fn is_far(&self, [low, high]: [f64; 2], cell: f64) -> bool {
        let reach = if self.margin > 0.0 { self.margin * (high - low) } else { 0.0 };
        // A smaller unit moves positive values towards 0, which is seldom far in widths.
        let is_shrunk = low > 0.0 && high < 100.0 * low && cell < low / (4.0 + 4.0 * self.margin);
        cell < low - reach || cell > high + reach || is_shrunk
    }
}

impl Seen {
    fn blank(kind: Kind) -> Self {
        let (lowest, highest, values) = match kind {
            Kind::Number => (f64::MAX, f64::MIN, Watched::Numbers),
            Kind::Category => (0.0, -1.0, Watched::Categories(Vec::new())),
        };
        Self { lowest: [lowest; 2], highest: [highest; 2], has_gaps: false, values }
    }

    fn unwatched() -> Self {
        Self {
            lowest: [f64::MIN; 2],
            highest: [f64::MAX; 2],
            has_gaps: true,
            values: Watched::Nothing,
        }
    }

    #[inline]
    fn is_usual(&self, cell: f64) -> bool {
        (cell >= self.lowest[1]) & (cell <= self.highest[1])
    }

    #[inline]
    fn add(&mut self, cell: f64) {
        if !self.is_usual(cell) {
            self.add_unusual(cell);
        }
    }

    #[cold]
    fn add_unusual(&mut self, cell: f64) {
        let Self { lowest, highest, .. } = self;
        match &mut self.values {
            _ if cell.is_nan() => self.has_gaps = true,
            Watched::Numbers => {
                *lowest = [lowest[0].min(cell), lowest[1].min(lowest[0].max(cell))];
                *highest = [highest[0].max(cell), highest[1].max(highest[0].min(cell))];
            }
            Watched::Categories(seen) if cell < f64::from(UNSEEN) => {
                seen.resize(seen.len().max(cell as usize + 1), false);
                seen[cell as usize] = true;
                let unbroken = (highest[1] + 1.0) as usize;
                highest[1] += seen.iter().skip(unbroken).take_while(|&&seen| seen).count() as f64;
            }
            _ => {}
        }
    }

    /// Where nearly all of so many rows lay, if any had a number.
    fn range(&self, rows: u64) -> Option<[f64; 2]> {
        let is_trimmed = rows >= MIN_ROWS_TO_TRIM && self.lowest[1] <= self.highest[1];
        let range = [self.lowest[usize::from(is_trimmed)], self.highest[usize::from(is_trimmed)]];
        (range[0] <= range[1]).then_some(range)
    }

    /// How far the two most extreme values lie beyond the rest, in widths of the rest.
    fn excesses(&self) -> [f64; 2] {
        let width = if self.values == Watched::Numbers {
            self.highest[1] - self.lowest[1]
        } else {
            f64::NAN
        };
        [self.lowest[1] - self.lowest[0], self.highest[0] - self.highest[1]].map(|gap| gap / width)
    }
}

fn has_many_lone_categories(column: &Column) -> bool {
    let lone = column.category_counts().into_iter().filter(|&rows| rows == 1).count();
    lone >= MIN_LONE_CATEGORIES && lone as f64 > OPEN_SHARE * column.row_count() as f64
}

impl Novelties {
    /// Those of a row, for a model. There are none if it lacks a domain.
    pub fn of(model: &impl Model, row: &Row) -> Self {
        model.domain().map(|domain| domain.novelties(model.schema(), row)).unwrap_or_default()
    }

    /// Whether the row is like those learned from.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Display for Novelties {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|Novelty { column, value, range }| {
            write!(f, "\nextrapolated: {column} is ")?;
            match (value, range) {
                (None, _) => write!(f, "missing, which it never was in training"),
                (Some(value), None) => write!(f, "{}, which training did not have", quoted(value)),
                (Some(value), Some([low, high])) => {
                    write!(f, "{value}, and nearly all of training lay from {low} to {high}")
                }
            }
        })
    }
}
