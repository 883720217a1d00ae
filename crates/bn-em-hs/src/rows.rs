//! A table as the learners see it: standardised, with each column's resolution, and with copies of
//! a row counted once.

use std::hash::{BuildHasher, Hasher};

use core_data::internal::numeric::{ln, quantile, sorted_known};
use core_data::scaling::{Scale, Summary};
use core_data::text::quoted;
use core_data::{Column, DataError, Dependence, Domain, Kind, Note, Schema, Table};
use foldhash::HashMap;
use foldhash::quality::FixedState;
use rayon::prelude::*;

/// The most columns that a model takes.
pub(crate) const MAX_COLUMNS: usize = 256;

/// Standardised values are held within this, so that no distance overflows when squared.
pub(crate) const FARTHEST: f64 = 1e100;
/// The least variance of any component, in standardised units.
pub(crate) const MIN_VARIANCE: f64 = 1e-8;

/// Rows in time are held out in so many periods.
const PERIODS: usize = 50;

/// Columns of standardised numbers or category codes, with NaN for a missing cell.
#[derive(Clone, Debug)]
pub(crate) struct Rows {
    pub columns: Vec<Vec<f64>>,
    pub weights: Vec<f64>,
    /// The least variance of each column: that of its rounding.
    pub floors: Vec<f64>,
    /// Where the rows have groups or times.
    pub dependence: Option<Dependence>,
    /// A number for each row's group, where a column names them.
    pub groups: Option<Vec<f64>>,
    /// Each row's position in its table.
    pub origins: Vec<usize>,
}

pub(crate) struct Prepared {
    /// The columns that are learned from.
    pub table: Table,
    pub scales: Vec<Scale>,
    /// The columns of dates that have no time of day.
    pub whole_days: Vec<usize>,
    pub rows: Rows,
    pub notes: Vec<Note>,
    pub domain: Option<Domain>,
}

pub(crate) fn standardise(scale: Scale, cell: f64) -> f64 {
    scale.apply(cell).clamp(-FARTHEST, FARTHEST)
}

pub(crate) fn check_width(schema: &Schema) -> Result<(), DataError> {
    DataError::check_invariant(
        (1..=MAX_COLUMNS).contains(&schema.fields().len()),
        "1 to 256 columns",
    )
}

pub(crate) fn check_scales(schema: &Schema, scales: &[Scale]) -> Result<(), DataError> {
    let fields = schema.fields();
    let fits = |(field, scale): (&core_data::Field, &Scale)| {
        scale.is_valid() && (field.kind() == Kind::Number || *scale == Scale::IDENTITY)
    };
    check_width(schema)?;
    let valid = fields.len() == scales.len() && fields.iter().zip(scales).all(fits);
    DataError::check_invariant(valid, "a scale for each column")
}

/// Prepares the columns that can be learned from, or those of `only` one kind.
pub(crate) fn prepare(table: &Table, only: Option<Kind>) -> Result<Prepared, DataError> {
    DataError::check_rows("fitting", table.row_count(), 1)?;
    let (table, mut notes) = table.learnable()?;
    let remark = |name: &str, what: &str| Note::remark(format!("column {} {what}", quoted(name)));
    let (kept, others): (Vec<&Column>, Vec<&Column>) = table
        .columns()
        .iter()
        .partition(|column| only.is_none_or(|kind| column.field().kind() == kind));
    notes.extend(
        others
            .iter()
            .map(|other| remark(other.name(), "is left out: this model takes numbers only")),
    );
    if kept.is_empty() {
        let wanted = if only.is_some() { "column of numbers" } else { "column" };
        return Err(table.place().error(format_args!("there is no {wanted} to learn from")));
    }
    DataError::check_limit("columns", kept.len(), MAX_COLUMNS)?;
    let table = table.select(kept.iter().map(|column| column.name()))?;

    let profiles: Vec<Profile> = table.columns().par_iter().map(Profile::of).collect();
    for (column, profile) in table.columns().iter().zip(&profiles) {
        notes.extend(profile.is_constant.then(|| remark(column.name(), "is constant")));
    }
    let scales: Vec<Scale> = profiles.iter().map(|profile| profile.scale).collect();
    let floors = profiles.iter().map(|profile| profile.floor).collect();
    let log_variety = profiles.iter().map(|profile| profile.log_variety).sum();
    let rows = Rows::new(&table, &scales, floors).without_copies(log_variety);
    let has_whole_days = |&at: &usize| {
        let column = &table.columns()[at];
        let mut days = column.as_numbers().unwrap_or_default().iter();
        column.field().is_date() && days.all(|day| day.is_nan() || day.fract() == 0.0)
    };
    let whole_days = (0..scales.len()).filter(has_whole_days).collect();
    Ok(Prepared { scales, whole_days, rows, notes, domain: Some(Domain::of(&table)), table })
}

impl Rows {
    /// Every row of a table that is aligned with `scales`.
    pub(crate) fn new(table: &Table, scales: &[Scale], floors: Vec<f64>) -> Self {
        let encode = |(column, scale): (&Column, &Scale)| {
            (0..column.row_count()).map(|row| standardise(*scale, column.encoded(row))).collect()
        };
        let columns = table.columns().par_iter().zip(scales).map(encode).collect();
        let dependence =
            table.group().or(table.time()).map(|_| Dependence::of(table, None).in_periods(PERIODS));
        let groups = table
            .group()
            .map(|column| (0..column.row_count()).map(|row| column.encoded(row)).collect());
        Self { dependence, groups, ..Self::of_columns(columns, floors) }
    }

    /// Independent rows of equal weight. There is at least one column.
    pub(crate) fn of_columns(columns: Vec<Vec<f64>>, floors: Vec<f64>) -> Self {
        let rows = columns[0].len();
        Self {
            columns,
            weights: vec![1.0; rows],
            floors,
            dependence: None,
            groups: None,
            origins: (0..rows).collect(),
        }
    }

    /// A column of their table, in these rows.
    pub(crate) fn cells_of(&self, column: &Column) -> Vec<f64> {
        self.origins.iter().map(|&row| column.encoded(row)).collect()
    }

    /// Like [`new`](Self::new), with copies counted as in training.
    pub(crate) fn distinct(table: &Table, scales: &[Scale], floors: Vec<f64>) -> Self {
        let log_variety =
            table.columns().iter().map(|column| Profile::of(column).log_variety).sum();
        Self::new(table, scales, floors).without_copies(log_variety)
    }

    pub(crate) fn count(&self) -> usize {
        self.weights.len()
    }

    pub(crate) fn copy_row(&self, row: usize, cells: &mut [f64]) {
        cells.iter_mut().zip(&self.columns).for_each(|(cell, column)| *cell = column[row]);
    }

    /// The rows in which all of `columns` are known.
    pub(crate) fn complete(&self, columns: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut rows: Vec<usize> = (0..self.count()).collect();
        columns.for_each(|column| rows.retain(|&row| !self.columns[column][row].is_nan()));
        rows
    }

    pub(crate) fn take(&self, rows: &[usize]) -> Self {
        let take = |values: &Vec<f64>| rows.iter().map(|&row| values[row]).collect();
        let columns = self.columns.iter().map(take).collect();
        let dependence = self.dependence.as_ref().map(|all| all.take(rows));
        let origins = rows.iter().map(|&row| self.origins[row]).collect();
        Self {
            columns,
            weights: take(&self.weights),
            floors: self.floors.clone(),
            dependence,
            groups: self.groups.as_ref().map(take),
            origins,
        }
    }

    /// Copies are no new evidence, and would pass for sharp peaks. Where the numbers are too varied
    /// for rows to coincide by chance, each row is kept once and weighted by its share. Elsewhere
    /// repeats are real, unless all counts have a common factor.
    fn without_copies(self, log_variety: f64) -> Self {
        const MIN_ROWS_FOR_A_FACTOR: usize = 20;
        let mut hashers = vec![FixedState::default().build_hasher(); self.count()];
        for column in &self.columns {
            let bits = |cell: f64| if cell.is_nan() { u64::MAX } else { (cell + 0.0).to_bits() };
            hashers.iter_mut().zip(column).for_each(|(hasher, &cell)| hasher.write_u64(bits(cell)));
        }
        let same = |one: usize, other: usize| {
            self.columns
                .iter()
                .all(|c| c[one] == c[other] || (c[one].is_nan() && c[other].is_nan()))
        };
        let mut firsts = HashMap::with_capacity_and_hasher(self.count(), Default::default());
        let mut counts = vec![0usize; self.count()];
        let mut copy_of = Vec::with_capacity(self.count());
        for (row, hasher) in hashers.into_iter().enumerate() {
            let first = *firsts.entry(hasher.finish()).or_insert(row);
            let first = if first == row || same(first, row) { first } else { row };
            copy_of.push((first, counts[first]));
            counts[first] += 1;
        }
        let distinct: Vec<usize> = (0..self.count()).filter(|&row| counts[row] > 0).collect();
        if distinct.len() == self.count() {
            return self;
        }
        if log_variety >= ln(10.0 * distinct.len() as f64) {
            let mut rows = self.take(&distinct);
            rows.weights = distinct.iter().map(|&row| counts[row] as f64).collect();
            // One row that is repeated very often must not make all the others light.
            let cap = 4.0 * core_data::internal::numeric::median(&rows.weights).unwrap_or(1.0);
            let usual = rows.weights.iter().map(|count| count.min(cap)).sum::<f64>()
                / distinct.len() as f64;
            rows.weights.iter_mut().for_each(|weight| *weight /= usual);
            return rows;
        }
        let factor = counts.iter().copied().fold(0, greatest_common_divisor);
        if factor == 1 || distinct.len() < MIN_ROWS_FOR_A_FACTOR {
            return self;
        }
        let kept = |&row: &usize| copy_of[row].1 < counts[copy_of[row].0] / factor;
        self.take(&(0..self.count()).filter(kept).collect::<Vec<_>>())
    }
}

pub(crate) fn greatest_common_divisor(mut one: usize, mut other: usize) -> usize {
    while other > 0 {
        (one, other) = (other, one % other);
    }
    one
}

struct Profile {
    scale: Scale,
    floor: f64,
    /// Minus the log of the chance that two rows hold the same number.
    log_variety: f64,
    is_constant: bool,
}

impl Profile {
    fn of(column: &Column) -> Self {
        let sorted = sorted_known(column.as_numbers().unwrap_or_default());
        if sorted.is_empty() {
            return Self {
                scale: Scale::IDENTITY,
                floor: MIN_VARIANCE,
                log_variety: 0.0,
                is_constant: false,
            };
        }
        let scale = robust_scale(&sorted);
        let runs: Vec<(f64, usize)> =
            sorted.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect();
        let coincidence: f64 = runs.iter().map(|&(_, count)| count as f64 * count as f64).sum();
        let step = (rounding_step(&runs) / scale.spread).min(1e3);
        Self {
            scale,
            floor: step * step / 12.0 + MIN_VARIANCE,
            log_variety: 2.0 * ln(sorted.len() as f64) - ln(coincidence),
            is_constant: runs.len() == 1,
        }
    }
}

/// The mean and deviation once gross outliers are pulled in, so that they squash no other value.
pub(crate) fn robust_scale(sorted: &[f64]) -> Scale {
    let rank = (sorted.len() as f64 * 0.02).ceil() / (sorted.len().max(5) - 1) as f64;
    let (low, high) = (quantile(sorted, rank), quantile(sorted, 1.0 - rank));
    let margin = if high > low { 2.0 * (high - low) } else { f64::INFINITY };
    let pulled: Vec<f64> =
        sorted.iter().map(|value| value.max(low - margin).min(high + margin)).collect();
    Summary::of(&pulled).standard_scale()
}

/// The median gap between neighbouring values, each gap weighted by the rarer of its two values.
pub(crate) fn rounding_step(runs: &[(f64, usize)]) -> f64 {
    let mut gaps: Vec<(f64, usize)> =
        runs.windows(2).map(|pair| (pair[1].0 - pair[0].0, pair[0].1.min(pair[1].1))).collect();
    gaps.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (total, mut passed) = (gaps.iter().map(|gap| gap.1).sum::<usize>(), 0);
    let middle = gaps.iter().find(|gap| {
        passed += gap.1;
        2 * passed >= total
    });
    middle.map_or(0.0, |gap| gap.0)
}
