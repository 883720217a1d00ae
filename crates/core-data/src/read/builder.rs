//! From records to tables.

use rayon::prelude::*;

use super::column::{ColumnReader, Conventions};
use super::format::{self, Evidence, Format};
use super::layout::Layout;
use super::records::{Dialect, Records};
use super::spellings::Speller;
use super::{Reader, place, screening};
use crate::roles::{self, Role};
use crate::table::names;
use crate::table::origin::{Lines, Origin};
use crate::{Column, Error, Field, Labels, LeftOut, Remedy, Table, limits};

pub(super) struct Builder {
    layout: Layout,
    conventions: Conventions,
    columns: Vec<ColumnReader>,
    spellers: Vec<Speller>,
    /// The rows read since the last table was taken.
    rows: usize,
    lines: Lines,
    has_taken: bool,
}

impl Builder {
    /// Chooses the columns to read, and decides their kinds from the first records.
    pub(super) fn new(options: &Reader, layout: Layout, first: &Records) -> Result<Self, Error> {
        let (columns, known): (_, Vec<_>) = choose_columns(options, &layout)?.into_iter().unzip();
        let conventions = Conventions {
            missing: options.missing.clone(),
            dates: options.dates,
            decimal: options.decimal,
            trusts_points: layout.dialect != Dialect::Csv(b';'),
        };
        let mut builder = Self {
            layout,
            conventions,
            columns,
            spellers: known
                .into_iter()
                .map(|known| Speller::new(options.spellings, known))
                .collect(),
            rows: 0,
            lines: Lines::default(),
            has_taken: false,
        };
        builder.learn_kinds(first);
        screening::check_first_row(&builder.layout, &builder.columns, first)?;
        Ok(builder)
    }

    /// Faults are left for `append` to find again, in the order of their lines.
    fn learn_kinds(&mut self, first: &Records) {
        let conventions = &self.conventions;
        let learn = |column: &mut ColumnReader| {
            column.learn_kind(first, conventions).ok()?;
            let cells = column.filled(first, conventions);
            match column.format {
                Format::Whole => {
                    if let Evidence::For(mark) =
                        format::decimal_mark(cells.take(format::DECIDING_CELLS))
                    {
                        column.format = Format::Number(mark);
                        return Some(mark);
                    }
                }
                Format::Date(_) if !column.is_wanted => {
                    // Dates that nothing uses must not stop the work, however they are written.
                    if !screening::are_clear_dates(&cells.collect::<Vec<_>>(), conventions.dates) {
                        column.format = Format::Text;
                    }
                    column.left_out = Some(LeftOut::Date);
                }
                _ => {}
            }
            None
        };
        let mut marks: Vec<_> = self.columns.par_iter_mut().filter_map(learn).collect();
        marks.dedup();
        match (self.layout.dialect, &marks[..]) {
            (Dialect::Csv(_), &[mark]) => {
                self.conventions.decimal = self.conventions.decimal.or(Some(mark))
            }
            (Dialect::Csv(_), &[_, _, ..]) => self.conventions.trusts_points = false,
            _ => {}
        }
    }

    /// Makes room at once, which saves copying. If there is none, `append` will say so.
    pub(super) fn expect_rows(&mut self, rows: usize) {
        if rows.saturating_mul(self.columns.len()) <= limits::CELLS / 2 {
            let _ = self.columns.iter_mut().try_for_each(|column| column.reserve(rows));
        }
    }

    /// Reads the records as far as they are good. An error is that of the first bad one.
    pub(super) fn append(&mut self, records: &Records) -> Result<(), Error> {
        let mut fault = screening::first_bad_record(&self.layout, records);
        let count = fault.as_ref().map_or(records.len(), |(record, _)| *record);
        let here = || place(&self.layout.file, None);
        Error::check_limit("cells", (self.rows + count) * self.columns.len(), limits::CELLS)?;
        if self.lines.reserve(count).is_err()
            || self.columns.iter_mut().any(|column| column.reserve(count).is_err())
        {
            return Err(here().error("the table does not fit in memory; use fewer rows or columns"));
        }
        let faults: Vec<_> = self
            .columns
            .par_iter_mut()
            .map(|column| column.append(records, count, &self.conventions).err())
            .collect();
        for (column, found) in self.columns.iter().zip(faults) {
            if let Some((record, problem)) = found
                && fault.as_ref().is_none_or(|(first, _)| record < *first)
            {
                let here = place(&self.layout.file, records.line(record)).column(&column.name);
                fault = Some((record, here.error(problem)));
            }
        }
        let good = self
            .columns
            .iter()
            .map(|column| column.row_count() - self.rows)
            .fold(count, usize::min);
        (0..good).for_each(|record| self.lines.push(records.line(record)));
        self.rows += good;
        fault.map_or(Ok(()), |(_, error)| Err(error))?;
        let text_bytes = self.columns.iter().map(|column| column.text_bytes).sum();
        Error::check_limit("bytes of distinct text", text_bytes, limits::TEXT_BYTES).map_err(
            |error| {
                here().error(
                    error.message() + "; leave identifiers unread with " + Remedy::option("ignore"),
                )
            },
        )
    }

    pub(super) fn row_count(&self) -> usize {
        self.rows
    }

    /// Hands over the rows read so far: up to a spelling that is in doubt, with its error.
    pub(super) fn take(&mut self) -> (Table, Option<Error>) {
        let (rows, lines) = (std::mem::take(&mut self.rows), std::mem::take(&mut self.lines));
        let is_first = !std::mem::replace(&mut self.has_taken, true);
        let (mut columns, mut doubts) = (Vec::<Column>::new(), Vec::new());
        for (reader, speller) in self.columns.iter_mut().zip(&mut self.spellers) {
            let mut column = reader.take(rows);
            if is_first && !reader.is_wanted {
                reader.left_out = reader.left_out.or_else(|| roles::screen(&column).left_out());
            }
            if reader.left_out.is_none()
                && let Err((row, problem)) = speller.settle(&mut column)
                && row < rows
            {
                doubts.push((row, columns.len(), problem));
            }
            let role = if reader.is_wanted { Role::Included } else { Role::Input };
            column.role = Some(reader.left_out.map_or(role, Role::LeftOut));
            columns.push(column);
        }
        let origin = Origin::file(self.layout.file.clone(), lines);
        let table = Table::of_checked(columns, rows, origin, self.layout.notes.clone());
        let Some((row, column, problem)) = doubts.into_iter().min_by_key(|doubt| doubt.0) else {
            return (table, None);
        };
        let error = table.error_at(row, table.columns()[column].name(), problem);
        (table.take_checked(&(0..row).collect::<Vec<_>>()), Some(error))
    }
}

/// A reader for each column to read, with the categories that it is known to have.
fn choose_columns(options: &Reader, layout: &Layout) -> Result<Vec<(ColumnReader, Labels)>, Error> {
    let names = || layout.names.iter().map(String::as_str);
    let header = || place(&layout.file, layout.header_line);
    names::check(names(), header)?;
    let positions = |wanted: &[String]| -> Result<Vec<usize>, Error> {
        wanted.iter().map(|name| names::require(names(), name, header)).collect()
    };
    let (ignored, categorical) = (positions(&options.ignore)?, positions(&options.categorical)?);
    let (included, kept) = (positions(&options.include)?, positions(&options.keep)?);
    if let Some(&at) = ignored.iter().find(|at| included.contains(at)) {
        return Err(header()
            .column(&layout.names[at])
            .error("it is needed, so it cannot be ignored"));
    }
    let mut expected: Vec<Option<&Field>> = vec![None; layout.names.len()];
    for (field, is_required) in options.fields.iter().flatten() {
        match names::require(names(), field.name(), header) {
            // A name that matches exactly wins over one that matches in another letter case.
            Ok(at) if expected[at].is_none() || layout.names[at] == field.name() => {
                expected[at] = Some(field)
            }
            Err(error) if *is_required => return Err(error),
            _ => {}
        }
    }
    let text = Field::category("", [""; 0]);
    let choose = |(at, name): (usize, &str)| {
        let mut column = ColumnReader::new(name, at);
        if ignored.contains(&at) || options.fields.is_some() && expected[at].is_none() {
            column.declare(&text);
            column.left_out = Some(LeftOut::Ignored);
            return (options.keeps_all || kept.contains(&at)).then(|| (column, Labels::default()));
        }
        let (declared, is_categorical) = (layout.declared[at].as_ref(), categorical.contains(&at));
        let field = expected[at].or(is_categorical.then_some(&text)).or(declared);
        field.inspect(|field| column.declare(field));
        column.listed = declared.map(|field| field.labels().clone()).unwrap_or_default();
        column.is_wanted = expected[at].is_some() || is_categorical || included.contains(&at);
        let known =
            expected[at].map_or_else(|| column.listed.clone(), |field| field.labels().clone());
        Some((column, known))
    };
    Ok(names().enumerate().filter_map(choose).collect())
}
