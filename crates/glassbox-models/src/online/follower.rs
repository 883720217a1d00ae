//! Following a live input, which may be restarted, and whose labels may come later.

use std::time::Instant;

use core_data::text::count;
use core_data::{Answers, Column, Field, Note, Table};
use stream_dt::{Feed, Live, Status};

use super::monitor::Monitor;
use super::{LEARNING, with_online};
use crate::error::{Error, Result};
use crate::model::{AnyModel, Form};
use crate::summary::Summary;

/// Feeds a model one input, table by table, as a [`Feed`] does, and reports on it.
#[derive(Debug)]
pub struct Follower {
    model: AnyModel,
    feed: Feed,
    monitor: Monitor,
    form: Option<Form>,
    report_rows: Option<usize>,
    /// The tables so far, until they settle the columns' roles.
    opening: Option<Vec<Table>>,
    rows_before: u64,
    rows_read: usize,
    seconds: f64,
}

/// What a [`Follower`] has to tell.
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "it is handed over at once, and never stored")]
pub enum Event {
    /// Rows that were answered, and then learned.
    Answered {
        /// As they came.
        rows: Table,
        /// One for each.
        answers: Answers,
        /// The column `explanation`, if it was [asked for](Follower::explaining).
        explanations: Option<Column>,
    },
    /// A report that fell [due](Follower::reporting_every).
    Report(Summary),
}

impl Follower {
    /// The rows that settle the columns' roles.
    pub const OPENING_ROWS: usize = core_data::internal::SETTLING_ROWS;

    /// An error unless the model learns row by row.
    pub fn new(model: AnyModel) -> Result<Self> {
        let (feed, monitor, status) = with_online!(
            &model,
            |model| (Feed::new(model), Monitor::new(model), model.status()),
            else return Err(model.lacks(LEARNING))
        );
        Ok(Self {
            model,
            feed,
            monitor,
            form: None,
            report_rows: None,
            opening: Some(Vec::new()),
            rows_before: status.rows,
            rows_read: 0,
            seconds: 0.0,
        })
    }

    /// Learns even the rows that the model has learned before.
    #[must_use]
    pub fn relearning(self) -> Self {
        Self { feed: Feed::relearning(), ..self }
    }

    /// Explains each answer.
    #[must_use]
    pub fn explaining(self, form: Form) -> Self {
        Self { form: Some(form), ..self }
    }

    /// Makes its [reports](Self::reports) after each so many rows.
    #[must_use]
    pub fn reporting_every(self, rows: usize) -> Self {
        Self { report_rows: Some(rows.max(1)), ..self }
    }

    /// For a new model, call this with each table before [`follow`](Self::follow).
    ///
    /// A slow pipe's first rows are too few to show which columns are identifiers, or what the target
    /// is, yet they must be answered at once. So they are kept, and learned again if later ones
    /// change that; notes then say so. `start` makes a model for a stream that begins with some rows.
    pub fn revise<E: From<Error>>(
        &mut self,
        table: &Table,
        start: impl FnOnce(&Table) -> Result<AnyModel, E>,
    ) -> Result<Vec<Note>, E> {
        let Some(earlier) = self.opening.take() else { return Ok(Vec::new()) };
        let rows = Table::concat(&[&earlier[..], std::slice::from_ref(table)].concat())
            .map_err(Error::from)?;
        let (seen, mut notes) = (count(rows.row_count(), "row"), Vec::new());
        if let Some(earlier) = earlier.first()
            && let fresh = start(&rows)?
            && !columns(&fresh).eq(columns(&self.model))
        {
            let what = if fresh.kind() == self.model.kind() {
                "which columns are inputs"
            } else {
                "what the target is taken as"
            };
            notes.push(Note::remark(format!(
                "the first {seen} change {what}, so they are learned afresh"
            )));
            notes.extend_from_slice(fresh.notes());
            let mut fresh = Self::new(fresh)?;
            fresh.follow(Some(earlier), |_| Ok::<_, Error>(()))?;
            *self = Self { form: self.form, report_rows: self.report_rows, ..fresh };
        }
        self.opening = (rows.row_count() < Self::OPENING_ROWS).then(|| vec![rows]);
        Ok(notes)
    }

    /// Takes the input's next table, or `None` at its end. If a row is refused, `tell` still hears
    /// of those before it.
    pub fn follow<E: From<Error>>(
        &mut self,
        table: Option<&Table>,
        mut tell: impl FnMut(Event) -> Result<(), E>,
    ) -> Result<(), E> {
        let new =
            with_online!(&self.model, |model| self.feed.sift(model, table), else return Ok(()));
        for table in new.map_err(Error::from)? {
            let mut done = 0;
            while done < table.row_count() {
                let due = self.report_rows.map(|rows| done + rows - self.rows_read % rows);
                let end = due.unwrap_or(usize::MAX).min(table.row_count());
                let (event, outcome) = self.steps(&table.slice(done..end).map_err(Error::from)?)?;
                event.map_or(Ok(()), &mut tell)?;
                outcome?;
                if due == Some(end) {
                    self.reports().into_iter().map(Event::Report).try_for_each(&mut tell)?;
                }
                done = end;
            }
        }
        Ok(())
    }

    fn steps(&mut self, table: &Table) -> Result<(Option<Event>, Result<()>)> {
        let (start, mut completed, mut explanations) = (Instant::now(), table.clone(), None);
        let (answers, outcome) = with_online!(&mut self.model, |model| {
            let stepped = self.feed.steps(model, table, |model, rows| {
                completed = rows.clone();
                explanations = self.form.map(|form| (form, explain_steps(model.clone(), rows, form)));
            });
            self.monitor.watch(model);
            stepped
        }, else return Ok((None, Ok(()))));
        self.seconds += start.elapsed().as_secs_f64();
        let (done, outcome) = (answers.row_count(), outcome.map_err(Error::from));
        let Some(target) = self.model.target().filter(|_| done > 0) else {
            return Ok((None, outcome));
        };
        self.rows_read += done;
        self.monitor.contest.add(&completed.column_as(target)?, &answers);
        let explanations =
            explanations.map(|(form, texts)| form.column(texts.into_iter().take(done)));
        Ok((Some(Event::Answered { rows: table.slice(0..done)?, answers, explanations }), outcome))
    }

    /// Any change of concept, with the rules that came and went; and the quality since the last
    /// report, beside that of repeating the latest label.
    pub fn reports(&mut self) -> Vec<Summary> {
        with_online!(&self.model, |model| self.monitor.reports(model), else Vec::new())
    }

    /// The model as it now is.
    pub fn model(&self) -> &AnyModel {
        &self.model
    }

    /// The reading of the input, with its notes.
    pub fn feed(&self) -> &Feed {
        &self.feed
    }

    /// The rows of this input that it has answered.
    pub fn rows_read(&self) -> usize {
        self.rows_read
    }

    /// Those that it has learned.
    pub fn rows_learned(&self) -> usize {
        self.model.status().map_or(0, |Status { rows, .. }| (rows - self.rows_before) as usize)
    }

    /// Those that changed the model. With a key, a row that waits for its label is one.
    pub fn rows_kept(&self) -> usize {
        if self.model.key().is_some() { self.rows_read } else { self.rows_learned() }
    }

    /// The time spent answering and learning.
    pub fn seconds(&self) -> f64 {
        self.seconds
    }
}

fn columns(model: &AnyModel) -> impl Iterator<Item = Field> {
    model.schema().fields().iter().chain(model.target()).map(Field::without_labels)
}

/// Takes a twin through the rows one by one. It stops where the model itself will refuse a row.
fn explain_steps(mut twin: impl Live, table: &Table, form: Form) -> Vec<String> {
    let mut texts = Vec::new();
    let _ = (0..table.row_count()).try_for_each(|at| -> Result<()> {
        let one = table.slice(at..at + 1)?;
        let mut row = twin.schema().row();
        row.fill(&twin.schema().align(&one)?, 0)?;
        let label = twin.target().map(|target| one.column_as(target)).transpose()?;
        let is_labelled = label.is_some_and(|label| !label.encoded(0).is_nan());
        texts.push(form.of(&twin.explain_step(&row, is_labelled)?)?);
        Ok(twin.step_answers(&one).1?)
    });
    texts
}
