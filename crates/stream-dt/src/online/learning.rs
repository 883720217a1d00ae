//! Feeds rows and tables to a stream algorithm.

use core_data::internal::leak_note;
use core_data::text::quoted;
use core_data::{
    Answers, Cell, Column, Domain, Error, LeftOut, Note, Progress, Row, Schema, Table, Target,
    Task, Training,
};
use serde::{Deserialize, Serialize};

use super::engine::{AnswerOf, Classifier, Engine, Outcome, VerdictOf};
use super::feed::Intake;
use super::{Evaluation, Learned, MAX_CLASSES, Vocabulary};

/// The whole state of a stream model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Learning<E> {
    pub vocabulary: Vocabulary,
    pub notes: Vec<Note>,
    pub engine: E,
    /// Of the rows learned.
    #[serde(default)]
    pub domain: Option<Domain>,
    #[serde(default)]
    pub intake: Intake,
}

impl<E: Engine> Learning<E> {
    /// For every column of `schema` but the target.
    pub(crate) fn start(
        schema: &Schema,
        target: &str,
        engine: impl FnOnce(&Schema) -> E,
    ) -> Result<Self, Error> {
        Ok(Self::new(
            Vocabulary::new(schema, Target { name: target, task: E::Label::TASK })?,
            engine,
        ))
    }

    fn new(vocabulary: Vocabulary, engine: impl FnOnce(&Schema) -> E) -> Self {
        let (engine, domain) =
            (engine(&vocabulary.schema), Some(Domain::blank(&vocabulary.schema)));
        Self { engine, vocabulary, notes: Vec::new(), domain, intake: Intake::default() }
    }

    pub(crate) fn start_from(
        first: &Table,
        target: &str,
        engine: impl FnOnce(&Schema) -> E,
    ) -> Result<Self, Error> {
        let target = first.column(target)?.name();
        let (first, mut fields, mut notes) =
            (first.screened_for(Some(target)), Vec::new(), Vec::new());
        for column in first.columns() {
            match column.left_out() {
                // A column that starts empty may fill up later.
                None | Some(LeftOut::Empty) => fields.push(column.field().without_labels()),
                Some(LeftOut::Ignored) => {}
                Some(_) => notes.extend(column.note()),
            }
        }
        let mut new = Self::start(&Schema::new(fields)?, target, engine)?;
        let Vocabulary { schema, target } = &new.vocabulary;
        // A number's own past is something to learn from.
        Training::check_inputs(
            schema.fields().len() + usize::from(E::Label::TASK == Task::Regress),
            &first,
            &notes,
        )?;
        notes.extend(order_notes(&first));
        notes.extend(leak_note(&schema.align(&first)?, &first.column_as(target)?));
        if let Some(key) = first.key().filter(|key| key.left_out() == Some(LeftOut::Key)) {
            new.intake.set_key(key.name());
        }
        Ok(Self { notes, ..new })
    }

    pub(crate) fn fit(
        table: &Table,
        target: &str,
        engine: impl FnOnce(&Schema) -> E,
        progress: Progress<'_>,
    ) -> Result<Self, Error> {
        const ROWS_PER_REPORT: usize = 1 << 16;
        let Training { inputs, target, notes } =
            Training::of(table, Target { name: target, task: E::Label::TASK })?;
        let schema =
            Schema::new(inputs.columns().iter().map(|column| column.field().without_labels()))?;
        let (mut new, mut done) =
            (Self { notes, ..Self::start(&schema, target.name(), engine)? }, 0);
        new.vocabulary.admit_each(table, |_, cells, label| {
            learn(&mut new.engine, &mut new.domain, cells, label);
            done += 1;
            if done % ROWS_PER_REPORT == 0 || done == table.row_count() {
                progress(done as f64 / table.row_count() as f64)?;
            }
            Ok(())
        })?;
        Ok(new)
    }

    pub(crate) fn restarted(&self) -> Self {
        let (schema, target) =
            (self.vocabulary.schema.clone(), self.vocabulary.target.without_labels());
        Self::new(Vocabulary { schema, target }, |schema| self.engine.restarted(schema))
    }

    pub(crate) fn restore(mut self) -> Result<Self, Error> {
        Error::check_limit("classes", self.vocabulary.class_count(), MAX_CLASSES)?;
        Error::check_invariant(
            self.vocabulary.task() == E::Label::TASK,
            "a target of the model's kind",
        )?;
        self.engine.restore(&self.vocabulary)?;
        self.intake.restore(&self.vocabulary.schema)?;
        Ok(self)
    }

    /// The algorithm that answers a row in a replay: one with a label comes from a recording, and
    /// is answered as it would have been live.
    pub(crate) fn answering(&self, is_labelled: bool) -> &E {
        self.engine.past().filter(|_| is_labelled).unwrap_or(&self.engine)
    }

    #[inline]
    pub(crate) fn answer(&self, engine: &E, cells: &[f64]) -> Option<AnswerOf<E>> {
        Some(E::Label::named(
            engine.answer(cells)?,
            &self.vocabulary,
            self.vocabulary.class_count(),
        ))
    }

    pub(crate) fn learn_one(&mut self, row: &Row, label: Cell<'_>) -> Result<(), Error> {
        let (cells, label) = self.vocabulary.admit(row, label)?;
        learn(&mut self.engine, &mut self.domain, &cells, label);
        Ok(())
    }

    #[inline]
    pub(crate) fn step(
        &mut self,
        row: &Row,
        label: Cell<'_>,
    ) -> Result<Option<AnswerOf<E>>, Error> {
        let classes = self.vocabulary.class_count();
        let (cells, label) = self.vocabulary.admit(row, label)?;
        record(&mut self.domain, &cells, label);
        let verdict = replay(&mut self.engine, &cells, label);
        Ok(verdict.map(|verdict| E::Label::named(verdict, &self.vocabulary, classes)))
    }

    pub(crate) fn step_answers(&mut self, table: &Table) -> (Answers, Result<(), Error>) {
        let (mut answers, mut novel_rows) =
            (Vec::new(), vec![Vec::new(); self.vocabulary.schema.fields().len()]);
        let outcome = self.steps(table, &mut answers, |domain, row, cells| {
            domain.novel_columns(cells).for_each(|column| novel_rows[column].push(row));
        });
        let mut answers = E::Label::by_column(&answers, &self.vocabulary);
        if self.domain.is_some() {
            answers.extrapolated = Some(vec![false; answers.row_count()]);
            let columns = self.vocabulary.schema.fields().iter().zip(novel_rows);
            columns.for_each(|(field, rows)| answers.mark(field.name(), rows));
        }
        (answers, outcome)
    }

    /// `watch` sees each answered row, with its place among the answers, before the domain takes it in.
    pub(crate) fn steps(
        &mut self,
        table: &Table,
        answers: &mut Vec<Option<AnswerOf<E>>>,
        mut watch: impl FnMut(&Domain, usize, &[f64]),
    ) -> Result<(), Error> {
        answers.reserve(table.row_count());
        let mut classes = self.vocabulary.class_count();
        self.vocabulary.admit_each(table, |vocabulary, cells, label| {
            let verdict = replay(&mut self.engine, cells, label);
            if let Some(domain) = self.domain.as_ref().filter(|_| verdict.is_some()) {
                watch(domain, answers.len(), cells);
            }
            record(&mut self.domain, cells, label);
            answers.push(verdict.map(|verdict| E::Label::named(verdict, vocabulary, classes)));
            classes = vocabulary.class_count();
            Ok(())
        })
    }

    pub(crate) fn update(&mut self, table: &Table) -> Result<Learned, Error> {
        let (mut next, mut rows) = (self.clone(), 0);
        next.vocabulary.admit_each(table, |_, cells, label| {
            learn(&mut next.engine, &mut next.domain, cells, label);
            rows += usize::from(label.is_some());
            Ok(())
        })?;
        *self = next;
        Ok(Learned { rows, unlabelled: table.row_count() - rows, rules: self.engine.rule_count() })
    }
}

impl<E: Classifier> Learning<E> {
    pub(crate) fn answers(&self, table: &Table) -> Result<Answers, Error> {
        let (Vocabulary { schema, target }, learned) = (&self.vocabulary, self.engine.classes());
        let classify =
            |cells: &[f64], all: &mut [f64]| self.engine.classify(cells, &mut all[..learned]);
        let table = schema.align(table)?;
        Ok(Answers::from(table.classify_rows(target.labels(), classify))
            .marked(self.domain.as_ref(), &table))
    }

    pub(crate) fn evaluate(
        &mut self,
        table: &Table,
        evaluation: &mut Evaluation,
    ) -> Result<(), Error> {
        evaluation.check_waiting(&self.vocabulary)?;
        let outcome = self.vocabulary.admit_each(table, |_, cells, label| {
            label.inspect(|&class| {
                evaluation.test_then_train(&mut self.engine, cells, usize::from_cell(class))
            });
            record(&mut self.domain, cells, label);
            Ok(())
        });
        evaluation.name_classes(self.vocabulary.target.labels());
        outcome
    }
}

/// What a group or a time means for a model that learns the rows as they come.
fn order_notes(first: &Table) -> impl Iterator<Item = Note> {
    let is_out_of_order = |time: &&Column| {
        !time.as_numbers().unwrap_or_default().iter().filter(|time| !time.is_nan()).is_sorted()
    };
    let time = first.time().filter(is_out_of_order).map(|time| {
        format!("the rows are not in order of {}, and a stream is learned as it comes; sort them, earliest first", quoted(time.name()))
    });
    let group = first.group().map(|group| {
        format!("a stream also learns from the earlier rows of each {}, so its figures overstate the quality on a new one", quoted(group.name()))
    });
    time.into_iter().chain(group).map(Note::remark)
}

#[inline]
fn learn<E: Engine>(
    engine: &mut E,
    domain: &mut Option<Domain>,
    cells: &[f64],
    label: Option<f64>,
) {
    label.inspect(|&label| engine.learn(cells, E::Label::from_cell(label)));
    record(domain, cells, label);
}

/// Adds a row to the domain, if it is learned.
#[inline]
fn record(domain: &mut Option<Domain>, cells: &[f64], label: Option<f64>) {
    if let Some(domain) = domain.as_mut().filter(|_| label.is_some()) {
        domain.add_row(cells);
    }
}

/// Answers as [`Learning::answering`] says, and learns the row if it has a label.
#[inline]
fn replay<E: Engine>(engine: &mut E, cells: &[f64], label: Option<f64>) -> Option<VerdictOf<E>> {
    match (engine.past(), label.map(E::Label::from_cell)) {
        (_, None) => engine.answer(cells),
        (None, Some(label)) => engine.step(cells, label),
        (Some(past), Some(label)) => {
            let verdict = past.answer(cells);
            engine.learn(cells, label);
            verdict
        }
    }
}
