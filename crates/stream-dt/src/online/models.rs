//! The traits of a stream model, written once for every algorithm.

/// For a type whose `state` is a `Learning` of `$engine`, and which has the methods `answer_table`,
/// `explain_cells` and `rule_texts`.
macro_rules! online_model {
    ($model:ty, $engine:ty, $answer:ty, $explanation:ty, $kind:literal) => {
        const _: () = {
            use core_data::{
                Answers, Domain, Field, Model, Note, Novelties, Row, Schema, Stored, Table, Update,
            };
            use $crate::online::{Engine, Intake, Learning};
            use $crate::{Error, Learned, Live, Status};

            impl $model {
                fn from_state(state: Learning<$engine>) -> Result<Self, core_data::Error> {
                    Ok(Self { state: state.restore()? })
                }
            }

            core_data::internal::serde_through_state!($model);

            impl Stored for $model {
                const KIND: &'static str = $kind;
            }

            impl Model for $model {
                type Answer = Option<$answer>;
                type Explanation = $explanation;
                type Error = Error;

                fn schema(&self) -> &Schema {
                    &self.state.vocabulary.schema
                }

                fn target(&self) -> Option<&Field> {
                    Some(&self.state.vocabulary.target)
                }

                fn notes(&self) -> &[Note] {
                    &self.state.notes
                }

                fn domain(&self) -> Option<&Domain> {
                    self.state.domain.as_ref()
                }

                fn predict(&self, table: &Table) -> Result<Vec<Self::Answer>, Error> {
                    let (table, state) = (self.schema().align(table)?, &self.state);
                    Ok(table.map_rows(|| (), |(), cells| state.answer(&state.engine, cells)))
                }

                fn answers(&self, table: &Table) -> Result<Answers, Error> {
                    self.answer_table(table)
                }

                fn predict_one(&self, row: &Row) -> Result<Self::Answer, Error> {
                    Ok(self.state.answer(&self.state.engine, &self.schema().cells(row)?))
                }

                fn explain_one(&self, row: &Row) -> Result<Self::Explanation, Error> {
                    self.explain_step(row, false)
                }
            }

            impl Update for $model {
                type Report = Learned;

                fn update(&mut self, table: &Table) -> Result<Learned, Error> {
                    Ok(self.state.update(table)?)
                }
            }

            impl Live for $model {
                fn step_answers(&mut self, table: &Table) -> (Answers, Result<(), Error>) {
                    let (answers, outcome) = self.state.step_answers(table);
                    (answers, outcome.map_err(Error::from))
                }

                fn explain_step(
                    &self,
                    row: &Row,
                    is_labelled: bool,
                ) -> Result<$explanation, Error> {
                    let (engine, cells) =
                        (self.state.answering(is_labelled), self.schema().cells(row)?);
                    Ok(self.explain_cells(engine, &cells, Novelties::of(self, row)))
                }

                fn status(&self) -> Status {
                    let engine = &self.state.engine;
                    let (delay, latest_change) = (engine.delay(), engine.latest_change());
                    Status { rows: engine.rows(), rules: engine.rule_count(), delay, latest_change }
                }

                fn rule_conditions(&self) -> Vec<String> {
                    self.rule_texts()
                }

                fn intake(&self) -> &Intake {
                    &self.state.intake
                }

                fn intake_mut(&mut self) -> &mut Intake {
                    &mut self.state.intake
                }
            }
        };
    };
}
pub(crate) use online_model;

/// The same for a classifier, which needs no `answer_table`.
macro_rules! online_classifier {
    ($model:ty, $engine:ty, $explanation:ty, $kind:literal) => {
        $crate::online::online_model!(
            $model,
            $engine,
            core_data::Classification,
            $explanation,
            $kind
        );

        const _: () = {
            use core_data::{Answers, Row, Table};
            use $crate::{Error, Evaluation, Live, Online};

            impl $model {
                fn answer_table(&self, table: &Table) -> Result<Answers, Error> {
                    Ok(self.state.answers(table)?)
                }
            }

            impl Online for $model {
                fn learn_one(&mut self, row: &Row, label: &str) -> Result<(), Error> {
                    Ok(self.state.learn_one(row, label.into())?)
                }

                fn step(&mut self, row: &Row, label: &str) -> Result<Self::Answer, Error> {
                    Ok(self.state.step(row, label.into())?)
                }

                fn steps(
                    &mut self,
                    table: &Table,
                    answers: &mut Vec<Self::Answer>,
                ) -> Result<(), Error> {
                    Ok(self.state.steps(table, answers, |_, _, _| {})?)
                }

                fn evaluate(
                    &mut self,
                    table: &Table,
                    evaluation: &mut Evaluation,
                ) -> Result<(), Error> {
                    Ok(self.state.evaluate(table, evaluation)?)
                }

                fn restarted(&self) -> Self {
                    Self { state: self.state.restarted() }
                }

                fn rows_learned(&self) -> u64 {
                    self.status().rows
                }

                fn rule_count(&self) -> usize {
                    self.status().rules
                }
            }
        };
    };
}
pub(crate) use online_classifier;
