//! Feeds rows and tables to a stream algorithm.

use core_data::internal::leak_note;
use core_data::text::quoted;
use core_data::{
    Answers, Classes, Classification, Column, Domain, Error, Field, LeftOut, Note, Row, Schema,
    Table, Training,
};
use serde::{Deserialize, Serialize};

use super::engine::{Engine, Verdict};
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
}

impl<E: Engine> Learning<E> {
    pub(crate) fn new(vocabulary: Vocabulary, engine: impl FnOnce(&Vocabulary) -> E) -> Self {
        let domain = Some(Domain::blank(&vocabulary.schema));
        Self { engine: engine(&vocabulary), vocabulary, notes: Vec::new(), domain }
    }

    pub(crate) fn start_from(
        first: &Table,
        target: &str,
        engine: impl FnOnce(&Vocabulary) -> E,
    ) -> Result<Self, Error> {
        let target = first.column(target)?;
        let (first, mut fields, mut notes) =
            (first.screened_for(Some(target.name())), Vec::new(), Vec::new());
        for column in first.columns() {
            match column.left_out() {
                // A column that starts empty may fill up later.
                None | Some(LeftOut::Empty) => fields.push(column.field().without_labels()),
                Some(LeftOut::Ignored) => {}
                Some(_) => notes.extend(column.note()),
            }
        }
        let schema = Schema::new(fields)?;
        let vocabulary = Vocabulary::new(&schema, target.name())?;
        Training::check_inputs(vocabulary.schema.fields().len(), &first, &notes)?;
        notes.extend(order_notes(&first));
        notes.extend(leak_note(&vocabulary.schema.align(&first)?, &target.to_categories()));
        Ok(Self { notes, ..Self::new(vocabulary, engine) })
    }

    pub(crate) fn fit(
        table: &Table,
        target: &str,
        engine: impl FnOnce(&Vocabulary) -> E,
        progress: core_data::Progress<'_>,
    ) -> Result<Self, Error> {
        const ROWS_PER_REPORT: usize = 1 << 16;
        let Training { inputs, target, notes } = Training::classes(table, target)?;
        let mut new =
            Self { notes, ..Self::new(Vocabulary::blank(&inputs, target.name())?, engine) };
        let mut done = 0;
        new.vocabulary.admit_each(table, |_, cells, class| {
            class.inspect(|&class| new.engine.learn(cells, class));
            record(&mut new.domain, cells, class);
            done += 1;
            if done % ROWS_PER_REPORT == 0 || done == table.row_count() {
                progress(done as f64 / table.row_count() as f64)?;
            }
            Ok(())
        })?;
        Ok(new)
    }

    pub(crate) fn restarted(&self) -> Self {
        let target = Field::category(self.vocabulary.target.name(), [""; 0]);
        let vocabulary = Vocabulary { schema: self.vocabulary.schema.clone(), target };
        Self::new(vocabulary, |vocabulary| self.engine.restarted(&vocabulary.schema))
    }

    pub(crate) fn restore(mut self) -> Result<Self, Error> {
        Error::check_limit("classes", self.vocabulary.class_count(), MAX_CLASSES)?;
        let has_classes = self.vocabulary.target.kind() == core_data::Kind::Category;
        Error::check_invariant(has_classes, "a target of classes")?;
        self.engine.restore(&self.vocabulary)?;
        Ok(self)
    }

    #[inline]
    pub(crate) fn answer(&self, cells: &[f64]) -> Option<Classification> {
        Some(self.engine.answer(cells)?.named(&self.vocabulary, self.vocabulary.class_count()))
    }

    pub(crate) fn answers(&self, table: &Table) -> Result<Answers, Error> {
        let (Vocabulary { schema, target }, learned) = (&self.vocabulary, self.engine.classes());
        let classify =
            |cells: &[f64], all: &mut [f64]| self.engine.classify(cells, &mut all[..learned]);
        let table = schema.align(table)?;
        Ok(Answers::from(table.classify_rows(target.labels(), classify))
            .marked(self.domain.as_ref(), &table))
    }

    pub(crate) fn learn_one(&mut self, row: &Row, label: &str) -> Result<(), Error> {
        if let (cells, Some(class)) = self.vocabulary.admit(row, label)? {
            self.engine.learn(&cells, class);
            record(&mut self.domain, &cells, Some(class));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn step(&mut self, row: &Row, label: &str) -> Result<Option<Classification>, Error> {
        let classes = self.vocabulary.class_count();
        let (cells, class) = self.vocabulary.admit(row, label)?;
        record(&mut self.domain, &cells, class);
        Ok(replay(&mut self.engine, &cells, class).map(|v| v.named(&self.vocabulary, classes)))
    }

    pub(crate) fn steps(
        &mut self,
        table: &Table,
        answers: &mut Vec<Option<Classification>>,
    ) -> Result<(), Error> {
        self.watched_steps(table, answers, |_, _, _| {})
    }

    pub(crate) fn step_answers(&mut self, table: &Table) -> (Answers, Result<(), Error>) {
        let (mut answers, mut novel_rows) =
            (Vec::new(), vec![Vec::new(); self.vocabulary.schema.fields().len()]);
        let outcome = self.watched_steps(table, &mut answers, |domain, row, cells| {
            domain.novel_columns(cells).for_each(|column| novel_rows[column].push(row));
        });
        let mut answers =
            Answers::from(Classes::of_answers(self.vocabulary.target.labels(), &answers));
        if self.domain.is_some() {
            let columns = self.vocabulary.schema.fields().iter().zip(novel_rows);
            columns.for_each(|(field, rows)| answers.mark(field.name(), rows));
        }
        (answers, outcome)
    }

    /// `watch` sees each row, with its place among the answers, before the domain takes it in.
    fn watched_steps(
        &mut self,
        table: &Table,
        answers: &mut Vec<Option<Classification>>,
        mut watch: impl FnMut(&Domain, usize, &[f64]),
    ) -> Result<(), Error> {
        answers.reserve(table.row_count());
        let mut classes = self.vocabulary.class_count();
        self.vocabulary.admit_each(table, |vocabulary, cells, class| {
            let verdict = replay(&mut self.engine, cells, class);
            self.domain
                .iter()
                .filter(|_| verdict.is_some())
                .for_each(|domain| watch(domain, answers.len(), cells));
            record(&mut self.domain, cells, class);
            answers.push(verdict.map(|verdict| verdict.named(vocabulary, classes)));
            classes = vocabulary.class_count();
            Ok(())
        })
    }

    pub(crate) fn update(&mut self, table: &Table) -> Result<Learned, Error> {
        let (mut next, mut rows) = (self.clone(), 0);
        next.vocabulary.admit_each(table, |_, cells, class| {
            class.inspect(|&class| next.engine.learn(cells, class));
            record(&mut next.domain, cells, class);
            rows += usize::from(class.is_some());
            Ok(())
        })?;
        *self = next;
        Ok(Learned { rows, unlabelled: table.row_count() - rows, rules: self.engine.rule_count() })
    }

    pub(crate) fn evaluate(
        &mut self,
        table: &Table,
        evaluation: &mut Evaluation,
    ) -> Result<(), Error> {
        evaluation.check_waiting(&self.vocabulary)?;
        let outcome = self.vocabulary.admit_each(table, |_, cells, class| {
            class.inspect(|&class| evaluation.test_then_train(&mut self.engine, cells, class));
            record(&mut self.domain, cells, class);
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

/// Adds a row to the domain, if it is learned.
#[inline]
fn record(domain: &mut Option<Domain>, cells: &[f64], class: Option<usize>) {
    if let Some(domain) = domain.as_mut().filter(|_| class.is_some()) {
        domain.add_row(cells);
    }
}

#[inline]
fn replay<E: Engine>(engine: &mut E, cells: &[f64], class: Option<usize>) -> Option<Verdict> {
    match (engine.past(), class) {
        (None, Some(class)) => engine.step(cells, class),
        (past, _) => {
            let verdict = past.unwrap_or(engine).answer(cells);
            class.inspect(|&class| engine.learn(cells, class));
            verdict
        }
    }
}

impl Verdict {
    /// With a probability for each of the first `classes`, which were known before the row came.
    #[inline]
    fn named(mut self, vocabulary: &Vocabulary, classes: usize) -> Classification {
        if self.probabilities.len() < classes {
            self.probabilities.resize(classes, 0.0);
        }
        Classification::new(vocabulary.target.labels(), self.class as u32, self.probabilities)
    }
}
