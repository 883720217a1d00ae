//! What any model says of a run of rows, by column.

use ndarray::{Array2, ArrayView1};
use rayon::prelude::*;
use rayon::slice::ChunksMut;

use crate::internal::numeric::argmax;
use crate::{Cautions, Classification, Column, Domain, Error, Labels, MISSING, Message, Table};

/// A model's answers to the rows of a table. Each kind of model fills the parts that it has.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Answers {
    /// A classifier's classes and probabilities.
    pub classes: Option<Classes>,
    /// A regression's predictions.
    pub numbers: Option<Vec<f64>>,
    /// The intervals around them.
    pub bounds: Option<Bounds>,
    /// How far each row (down) belongs to each cluster (across).
    pub memberships: Option<Array2<f64>>,
    /// Each row's log-density.
    pub log_densities: Option<Vec<f64>>,
    /// How odd each row is, from 0 to 1.
    pub oddness: Option<Vec<f64>>,
    /// Whether each row lies outside what the model learned from.
    pub extrapolated: Option<Vec<bool>>,
    /// How many rows are extrapolated or unanswered, and why.
    pub cautions: Cautions,
}

/// A classifier's answers.
#[derive(Clone, Debug, PartialEq)]
pub struct Classes {
    /// The model's classes.
    pub labels: Labels,
    /// Each row's class, as a position among the labels: `u32::MAX` where there is no answer.
    pub codes: Vec<u32>,
    /// Rows down, classes across: NaN where there is no answer.
    pub probabilities: Array2<f64>,
}

/// Prediction intervals.
#[derive(Clone, Debug, PartialEq)]
pub struct Bounds {
    /// Each row's lower bound.
    pub lower: Vec<f64>,
    /// Each row's upper bound.
    pub upper: Vec<f64>,
    /// The share of rows that they are meant to cover, if they promise one.
    pub coverage: Option<f64>,
}

impl Classes {
    /// Answers so many rows in place. `fill` gets a zeroed run of probabilities for each row, and
    /// returns the rows' codes.
    pub fn filled(
        labels: &Labels,
        rows: usize,
        fill: impl FnOnce(ChunksMut<'_, f64>) -> Vec<u32>,
    ) -> Self {
        let mut cells = vec![0.0; rows * labels.len()];
        let codes = match labels.len() {
            0 => vec![MISSING; rows],
            classes => fill(cells.par_chunks_mut(classes)),
        };
        Self::of_cells(labels, codes, cells)
    }

    /// From the rows' codes, and their probabilities row after row.
    ///
    /// # Panics
    /// If there is not one probability for each row and class.
    pub fn of_cells(labels: &Labels, codes: Vec<u32>, cells: Vec<f64>) -> Self {
        let mut probabilities = Array2::from_shape_vec((codes.len(), labels.len()), cells)
            .expect("there is a probability for each row and class");
        for (row, _) in codes.iter().enumerate().filter(|&(_, &code)| code == MISSING) {
            probabilities.row_mut(row).fill(f64::NAN);
        }
        Self { labels: labels.clone(), codes, probabilities }
    }

    /// From single answers. A class that was new to the model at the time has probability 0.
    pub fn of_answers(labels: &Labels, answers: &[Option<Classification>]) -> Self {
        let mut cells = Vec::with_capacity(answers.len() * labels.len());
        for (answer, rows) in answers.iter().zip(1..) {
            cells.extend(answer.iter().flat_map(Classification::probabilities));
            cells.resize(rows * labels.len(), 0.0);
        }
        let code = |answer: &Option<_>| answer.as_ref().map_or(MISSING, Classification::class);
        Self::of_cells(labels, answers.iter().map(code).collect(), cells)
    }

    /// One row's answer, if it has one.
    pub fn get(&self, row: usize) -> Option<Classification> {
        let code = self.codes.get(row).copied().filter(|&code| code != MISSING)?;
        let probabilities = self.probabilities.row(row).into_iter().copied().collect();
        Some(Classification::new(&self.labels, code, probabilities))
    }
}

impl From<Classes> for Answers {
    fn from(classes: Classes) -> Self {
        Self { classes: Some(classes), ..Self::default() }
    }
}

impl Answers {
    /// A regression's answers.
    pub fn of_numbers(numbers: Vec<f64>) -> Self {
        Self { numbers: Some(numbers), ..Self::default() }
    }

    /// A clustering's answers.
    pub fn of_memberships(memberships: Array2<f64>) -> Self {
        Self { memberships: Some(memberships), ..Self::default() }
    }

    /// A density model's answers.
    pub fn of_log_densities(log_densities: Vec<f64>) -> Self {
        Self { log_densities: Some(log_densities), ..Self::default() }
    }

    /// With the rows marked that lie outside a model's domain, if it has one. The table is aligned
    /// with the model's schema.
    #[must_use]
    pub fn marked(mut self, domain: Option<&Domain>, aligned: &Table) -> Self {
        let Some(domain) = domain else { return self };
        self.extrapolated.get_or_insert_with(|| vec![false; aligned.row_count()]);
        for (position, column) in aligned.columns().iter().enumerate() {
            let mut rows = Vec::new();
            domain.for_each_novel(position, column, |row| rows.push(row));
            self.mark(column.name(), rows);
        }
        self
    }

    /// Marks rows as extrapolated, for the sake of one column.
    pub fn mark(&mut self, column: &str, rows: impl IntoIterator<Item = usize>) {
        let count = self.row_count();
        let (marks, mut blamed) = (self.extrapolated.get_or_insert_with(|| vec![false; count]), 0);
        for row in rows {
            self.cautions.extrapolated += usize::from(!std::mem::replace(&mut marks[row], true));
            blamed += 1;
        }
        self.cautions.blame(column, blamed);
    }

    /// Empties the answers of a row that cannot be answered. Call it for rows in rising order.
    pub fn leave_unanswered(&mut self, row: usize, cause: impl FnOnce() -> Message) {
        let Self { classes, numbers, bounds, memberships, log_densities, cautions, .. } = self;
        if let Some(classes) = classes {
            classes.codes[row] = MISSING;
            classes.probabilities.row_mut(row).fill(f64::NAN);
        }
        memberships.iter_mut().for_each(|all| all.row_mut(row).fill(f64::NAN));
        let bounds = bounds.iter_mut().flat_map(|bounds| [&mut bounds.lower, &mut bounds.upper]);
        numbers.iter_mut().chain(log_densities).chain(bounds).for_each(|all| all[row] = f64::NAN);
        cautions.unanswered += 1;
        cautions.first_cause.get_or_insert_with(cause);
    }

    /// How many rows it has.
    pub fn row_count(&self) -> usize {
        let classes = self.classes.as_ref().map(|classes| classes.codes.len());
        let numbers = self.numbers.as_ref().or(self.log_densities.as_ref()).map(Vec::len);
        classes.or(numbers).or(self.memberships.as_ref().map(Array2::nrows)).unwrap_or(0)
    }

    /// Whether every part has so many rows.
    pub(crate) fn are_for(&self, rows: usize) -> bool {
        let Self { classes, numbers, bounds, log_densities, .. } = self;
        let fits = |one: &Classes| one.codes.len() == rows && one.probabilities.nrows() == rows;
        let bounds = bounds.iter().flat_map(|bounds| [&bounds.lower, &bounds.upper]);
        classes.iter().all(fits)
            && numbers.iter().chain(log_densities).chain(bounds).all(|part| part.len() == rows)
    }

    /// Those of these columns that apply: `prediction`, `p_CLASS` for each class, `lower`, `upper`,
    /// `cluster` and `membership_N` (both counted from 1), `log_density`, `oddness` and `extrapolated`.
    pub fn into_table(self) -> Result<Table, Error> {
        let (mut columns, rows) = (Vec::new(), self.row_count());
        if let Some(Classes { labels, codes, probabilities }) = self.classes {
            columns.push(Column::coded("prediction", labels.iter(), codes)?);
            columns.extend(across(&probabilities, |class| format!("p_{}", labels[class])));
        }
        columns.extend(self.numbers.map(|numbers| Column::numbers("prediction", numbers)));
        if let Some(Bounds { lower, upper, .. }) = self.bounds {
            columns.extend([Column::numbers("lower", lower), Column::numbers("upper", upper)]);
        }
        if let Some(memberships) = self.memberships {
            let cluster = |row: ArrayView1<'_, f64>| {
                let likeliest = row.as_slice().map_or_else(|| argmax(&row.to_vec()), argmax);
                if row[0].is_nan() { f64::NAN } else { likeliest as f64 + 1.0 }
            };
            columns.push(Column::numbers("cluster", memberships.rows().into_iter().map(cluster)));
            columns.extend(across(&memberships, |cluster| format!("membership_{}", cluster + 1)));
        }
        columns.extend(self.log_densities.map(|logs| Column::numbers("log_density", logs)));
        columns.extend(self.oddness.map(|oddness| Column::numbers("oddness", oddness)));
        columns.extend(self.extrapolated.map(|flags| Column::booleans("extrapolated", flags)));
        // A row that a model holds impossible has a log-density of minus infinity.
        Table::of_equal_lengths(columns, rows)
    }
}

fn across(matrix: &Array2<f64>, name: impl Fn(usize) -> String) -> impl Iterator<Item = Column> {
    let columns = matrix.columns().into_iter().enumerate();
    columns.map(move |(at, values)| Column::numbers(&name(at), values.to_vec()))
}
