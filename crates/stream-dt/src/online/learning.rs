//! Feeds rows and tables to a stream algorithm.

use core_data::{
    Answers, Classification, Error, Field, LeftOut, Note, Row, Schema, Table, Training,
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
}

impl<E: Engine> Learning<E> {
    pub(crate) fn new(vocabulary: Vocabulary, engine: impl FnOnce(&Vocabulary) -> E) -> Self {
        Self { engine: engine(&vocabulary), vocabulary, notes: Vec::new() }
    }

    pub(crate) fn start_from(
        first: &Table,
        target: &str,
        engine: impl FnOnce(&Vocabulary) -> E,
    ) -> Result<Self, Error> {
        let (first, mut fields, mut notes) =
            (first.include([target])?.screened(), Vec::new(), Vec::new());
        for column in first.columns() {
            match column.left_out() {
                // A column that starts empty may fill up later.
                None | Some(LeftOut::Empty) => fields.push(column.field().without_labels()),
                Some(LeftOut::Ignored) => {}
                Some(_) => notes.extend(column.note()),
            }
        }
        Ok(Self { notes, ..Self::new(Vocabulary::new(&Schema::new(fields)?, target)?, engine) })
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
        Ok(schema.align(table)?.classify_rows(target.labels(), classify).into())
    }

    pub(crate) fn learn_one(&mut self, row: &Row, label: &str) -> Result<(), Error> {
        if let (cells, Some(class)) = self.vocabulary.admit(row, label)? {
            self.engine.learn(&cells, class);
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn step(&mut self, row: &Row, label: &str) -> Result<Option<Classification>, Error> {
        let classes = self.vocabulary.class_count();
        let (cells, class) = self.vocabulary.admit(row, label)?;
        Ok(replay(&mut self.engine, &cells, class).map(|v| v.named(&self.vocabulary, classes)))
    }

    pub(crate) fn steps(
        &mut self,
        table: &Table,
        answers: &mut Vec<Option<Classification>>,
    ) -> Result<(), Error> {
        answers.reserve(table.row_count());
        let mut classes = self.vocabulary.class_count();
        self.vocabulary.admit_each(table, |vocabulary, cells, class| {
            answers
                .push(replay(&mut self.engine, cells, class).map(|v| v.named(vocabulary, classes)));
            classes = vocabulary.class_count();
            Ok(())
        })
    }

    pub(crate) fn update(&mut self, table: &Table) -> Result<Learned, Error> {
        let (mut next, mut rows) = (self.clone(), 0);
        next.vocabulary.admit_each(table, |_, cells, class| {
            class.inspect(|&class| next.engine.learn(cells, class));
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
        self.vocabulary.admit_each(table, |_, cells, class| {
            class.inspect(|&class| evaluation.test_then_train(&mut self.engine, cells, class));
            Ok(())
        })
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
