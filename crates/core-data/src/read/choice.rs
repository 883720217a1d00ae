//! Choosing the columns to read, and what to read each as.

use super::cells::Conventions;
use super::cells::column::{ColumnReader, Wanted};
use super::cells::spellings::Speller;
use super::options::ModelField;
use super::rows::layout::Layout;
use super::rows::records::Cells;
use super::{DecimalMark, Reader, place};
use crate::roles::{self, Role};
use crate::table::names;
use crate::text::quoted;
use crate::{Column, Error, Field, Labels, LeftOut, Message, Note, limits};

/// A column that is being read.
pub(super) struct Chosen {
    pub(super) reader: ColumnReader,
    speller: Speller,
    /// `None` until its cells have shown it.
    role: Option<Role>,
    /// Whether it will be learned from, whatever it looks like.
    is_needed: bool,
    /// Whether the format keeps it to identify the rows.
    is_identifier: bool,
    /// The remarks that have been made on it.
    pub(super) told: Vec<Message>,
    pub(super) has_told_of_fault: bool,
}

/// What a column shows of how its file is written.
#[derive(Default)]
pub(super) struct Habits {
    pub(super) decimal: Option<DecimalMark>,
    pub(super) writes_na: bool,
}

impl Chosen {
    /// Learns from the column's first cells. Dates that nothing needs must not stop the work,
    /// however they are written, so unless `shows_doubt` they are text if they are in doubt.
    pub(super) fn begin(
        &mut self,
        cells: Cells<'_>,
        conventions: &Conventions,
        shows_doubt: bool,
    ) -> Habits {
        self.reader.learn_format(cells, conventions);
        let is_settled = self.reader.is_settled;
        let Some(quantities) = self.reader.quantities().filter(|_| is_settled) else {
            return Habits::default();
        };
        let habits = Habits {
            decimal: quantities.learn_mark(cells, conventions),
            writes_na: (0..cells.len()).any(|record| cells.raw(record) == "NA"),
        };
        if quantities.are_dates() && !self.is_needed && quantities.is_in_doubt(cells, conventions) {
            if shows_doubt {
                self.role = Some(Role::Input);
            } else {
                self.reader.turn_to_text();
                self.role = Some(Role::LeftOut(LeftOut::Date));
            }
        }
        habits
    }

    /// Whether no model will read it, as far as its cells so far show.
    pub(super) fn is_unused(&self) -> bool {
        let is_left_out = |mut column: Column| {
            let role = self.role.unwrap_or_else(|| self.screen(&column));
            column.role = Some(role);
            role.left_out().is_some() && !roles::may_be_ranks(&column)
        };
        matches!(self.role, Some(Role::LeftOut(LeftOut::Ignored | LeftOut::Date)))
            || self.reader.numbers_so_far().is_some_and(is_left_out)
    }

    fn screen(&self, column: &Column) -> Role {
        match roles::screen(column) {
            Role::Input if self.is_identifier => Role::LeftOut(LeftOut::Identifier),
            role => role,
        }
    }

    /// Hands over its first `rows` values. It has no role until enough rows have come at once.
    pub(super) fn take(&mut self, rows: usize, is_last: bool, conventions: &Conventions) -> Column {
        let mut column = self.reader.take(rows, conventions);
        let role = self.role.unwrap_or_else(|| self.screen(&column));
        if is_last || rows >= roles::SETTLING_ROWS {
            self.role = Some(role);
        }
        column.role = self.role;
        if role.left_out().is_none() && column.labels().len() <= limits::CATEGORIES {
            self.speller.settle(&mut column, &mut self.reader.findings);
        }
        if role != Role::LeftOut(LeftOut::Ignored) {
            self.reader.check_still_text(&column);
        }
        column
    }
}

/// The columns to read. The layout gains a note on each that cannot be.
pub(super) fn choose(options: &Reader, layout: &mut Layout) -> Result<Vec<Chosen>, Error> {
    let positions = |wanted: &[String]| -> Result<Vec<usize>, Error> {
        wanted.iter().map(|name| position(layout, name)).collect()
    };
    let (ignored, kept) = (positions(&options.ignore)?, positions(&options.keep)?);
    let (categorical, numeric) = (positions(&options.categorical)?, positions(&options.numeric)?);
    let (included, classes) = (positions(&options.include)?, positions(&options.classes)?);
    let expected = model_fields(options, layout)?;
    let mut chosen = Vec::new();
    for (at, heading) in layout.headings.iter().enumerate() {
        let here = || place(&layout.file, layout.header_line).column(&heading.name);
        if ignored.contains(&at) && included.contains(&at) {
            return Err(here().error("it is needed, so it cannot be ignored"));
        }
        let is_unread = ignored.contains(&at) || options.fields.is_some() && expected[at].is_none();
        let is_named =
            [&categorical, &numeric, &classes, &included].iter().any(|all| all.contains(&at));
        let is_needed = !is_unread && (expected[at].is_some() || is_named);
        if let Some(kind) = &heading.unreadable {
            if is_needed || kept.contains(&at) {
                return Err(here().error(format!("it holds {kind}, which a table cannot")));
            }
            let remark = format!("column {} is left out: it holds {kind}", quoted(&heading.name));
            layout.notes.extend((!is_unread || options.keeps_all).then(|| Note::remark(remark)));
            continue;
        }
        let is_kept = options.keeps_all || kept.contains(&at);
        let wanted = match (expected[at], &heading.field) {
            _ if is_unread && !is_kept => continue,
            _ if is_unread => Wanted::Verbatim,
            (Some(field), _) => Wanted::of(field),
            _ if categorical.contains(&at) => Wanted::Text,
            _ if numeric.contains(&at) => Wanted::Numbers,
            (None, Some(field)) => Wanted::of(field),
            _ if classes.contains(&at) => Wanted::Classes,
            (None, None) => Wanted::Any,
        };
        let known = expected[at]
            .or(heading.field.as_ref())
            .map_or_else(Labels::default, |field| field.labels().clone());
        let mut reader = ColumnReader::new(heading, at, wanted, &known);
        if is_kept {
            reader.keep_verbatim();
        }
        chosen.push(Chosen {
            reader,
            speller: Speller::new(options.spellings, known),
            role: if is_unread {
                Some(Role::LeftOut(LeftOut::Ignored))
            } else {
                is_needed.then_some(Role::Included)
            },
            is_needed,
            is_identifier: heading.is_identifier,
            told: Vec::new(),
            has_told_of_fault: false,
        });
    }
    Ok(chosen)
}

/// A column's position. If it is not found, the error tells of the choices that may be why.
fn position(layout: &Layout, name: &str) -> Result<usize, Error> {
    let names = layout.headings.iter().map(|heading| heading.name.as_str());
    names::require(names, name, || place(&layout.file, layout.header_line)).map_err(|error| {
        match error {
            Error::MissingColumn { place, name, hint } => {
                let hint = layout
                    .doubts
                    .iter()
                    .fold(hint, |hint, doubt| hint + " (" + doubt.clone() + ")");
                Error::MissingColumn { place, name, hint }
            }
            other => other,
        }
    })
}

/// For each column, the model's field that it is.
fn model_fields<'a>(options: &'a Reader, layout: &Layout) -> Result<Vec<Option<&'a Field>>, Error> {
    let mut expected = vec![None; layout.headings.len()];
    for ModelField { field, is_required } in options.fields.iter().flatten() {
        match position(layout, field.name()) {
            // A name that matches exactly wins over one that matches in another spelling.
            Ok(at) if expected[at].is_none() || layout.headings[at].name == field.name() => {
                expected[at] = Some(field)
            }
            Err(error) if *is_required => return Err(error),
            _ => {}
        }
    }
    Ok(expected)
}
