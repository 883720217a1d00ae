//! A model's quality on given rows, which it may have learned from.

use core_data::internal::{LearnedRows, Overlap};
use core_data::metrics::{Figure, Metric, Scorecard};
use core_data::text::{count, quoted};
use core_data::validation::{Scheme, Trial, Validation};
use core_data::{
    Answers, Bounds, Cautions, Column, CrossValidation, DataError, Field, Message, Note, Progress,
    Table, Training,
};
use glassbox_report::Chart;

use super::following;
use crate::draft::Tested;
use crate::error::{Error, Result};
use crate::kinds::{Described, Fitting};
use crate::model::{AnyModel, with_model};
use crate::scoring::{lead, margin, meaning};
use crate::spec::Spec;
use crate::summary::Summary;

/// Among learned rows, the new ones are scored alone if they are so many, and this share of all.
const MIN_NEW_ROWS: usize = 30;
const MIN_NEW_SHARE: f64 = 0.05;
/// With a smaller share of distinct rows, a new table repeats learned rows by chance, and those
/// that do not are only its rarer kinds.
const MIN_DISTINCT_SHARE: f64 = 0.8;
/// A network's baseline is learned from the given rows, and would be too weak on fewer than this.
const MIN_BASELINE_ROWS: usize = 500;

pub(super) enum Assessment {
    Measured(Box<Measured>),
    /// Why not.
    Unmeasured(Message),
}

#[derive(Default)]
pub(super) struct Measured {
    /// How, in a few sentences.
    pub method: String,
    /// The tables of figures.
    pub summary: Summary,
    pub scorecard: Scorecard,
    pub cautions: Cautions,
    /// What to beware of in these figures.
    pub notes: Vec<Note>,
    /// A rival beside the figures' own baseline, with its value of the first of them.
    pub rival: Option<(&'static str, f64)>,
    /// The first figure in new parts of the map.
    pub blocked: Option<Figure>,
    pub over_time: Option<Chart>,
    pub tested: Option<Tested>,
}

impl Assessment {
    pub(super) fn of(model: &AnyModel, table: &Table, progress: Progress<'_>) -> Result<Self> {
        let inputs = model.schema().align(table)?;
        let is_known =
            |name: &str| table.column(name).is_ok_and(|all| all.missing_count() < all.row_count());
        if let Some(target) = model.target().filter(|target| !is_known(target.name())) {
            return Ok(Self::Unmeasured(
                format!("the rows have no {}", quoted(target.name())).into(),
            ));
        }
        let measured = match model {
            _ if model.is_clustering() => {
                return Ok(Self::Unmeasured("clusters have no right answer".into()));
            }
            _ if model.is_online() => following::measure(model, table),
            _ => {
                let fitting = with_model!(model, |model| model.fitting())?;
                Examiner { model, table, inputs, fitting, progress }.measure()
            }
        };
        match measured {
            Ok(measured) => Ok(Self::Measured(Box::new(measured))),
            Err(error @ Error::Data(DataError::Cancelled)) => Err(error),
            Err(error) => Ok(Self::Unmeasured(error.message())),
        }
    }

    pub(super) fn measured(&self) -> Option<&Measured> {
        if let Self::Measured(measured) = self { Some(measured) } else { None }
    }
}

struct Examiner<'a> {
    model: &'a AnyModel,
    table: &'a Table,
    /// The table, aligned with the model's schema.
    inputs: Table,
    fitting: Fitting,
    progress: Progress<'a>,
}

impl Examiner<'_> {
    fn measure(&self) -> Result<Measured> {
        let Some(learned) = &self.fitting.rows else {
            return self.validated("The model does not record which rows it learned from");
        };
        let (rows, traced) = self.learnable()?;
        let Overlap { new_rows, is_chance, distinct_rows } = learned.overlap(&traced);
        let (new_rows, total) = (Vec::from_iter(new_rows.iter().map(|&at| rows[at])), rows.len());
        let share = |rows: usize| rows as f64 / total as f64;
        let (mut measured, method) = if is_chance {
            let method = "Measured on the given rows, which are new to the model.".into();
            (self.scored(self.table)?, method)
        } else if new_rows.len() >= MIN_NEW_ROWS
            && share(new_rows.len()) >= MIN_NEW_SHARE
            && share(distinct_rows) >= MIN_DISTINCT_SHARE
        {
            let method = format!(
                "Measured on {} that the model had not seen. It may have learned from the other {}.",
                count(new_rows.len(), "row"),
                total - new_rows.len()
            );
            (self.scored(&self.table.take_rows(&new_rows)?)?, method)
        } else {
            return self.validated("The model learned from these rows, or from rows equal to them");
        };
        measured.tested.iter_mut().for_each(|tested| tested.are_new = true);
        measured.notes.extend(learned.group.iter().map(|group| {
            let group = quoted(group.name());
            Note::remark(format!(
                "the figures hold for a new {group} only if the given rows share no {group} with training"
            ))
        }));
        let rival = if total >= MIN_BASELINE_ROWS { self.network_baseline()? } else { None };
        Ok(Measured { method, rival, ..measured })
    }

    /// The rows that a fit would not skip, and the cells that it would trace of them.
    fn learnable(&self) -> Result<(Vec<usize>, Table)> {
        let target = self.model.target().map(|target| self.table.column_as(target)).transpose()?;
        let place = self.model.coordinates();
        let place = place.iter().flat_map(|place| place.names().map(Field::number));
        let place = place.chain(self.fitting.places.iter().cloned());
        let mut needed = Vec::from_iter(place.filter_map(|axis| self.table.column_as(&axis).ok()));
        needed.extend(target.clone());
        let is_whole = |&row: &usize| needed.iter().all(|column| !column.encoded(row).is_nan());
        let rows: Vec<usize> = (0..self.table.row_count()).filter(is_whole).collect();
        let inputs = self.inputs.clone();
        let traced = match target {
            Some(target) => Training { inputs, target, notes: Vec::new() }.traced(),
            None => inputs,
        };
        let traced = traced.take_rows(&rows)?;
        Ok((rows, traced))
    }

    /// The model's own figures on some rows.
    fn scored(&self, rows: &Table) -> Result<Measured> {
        let (target, mut measured) = (self.model.target(), Measured::default());
        let mut numbers = Vec::new();
        for run in rows.runs(self.model.answer_cells()) {
            let run = run?;
            let answers = self.model.answers(&run)?;
            measured.scorecard.add(&run, target, &answers)?;
            measured.cautions.merge(&answers.cautions);
            if answers.numbers.is_some() {
                let Answers { numbers: predicted, bounds, .. } = answers;
                let mut bare = Answers::of_numbers(predicted.unwrap_or_default());
                bare.bounds = bounds;
                numbers.push(bare.into_table()?);
            }
        }
        let quality = measured.scorecard.quality();
        Ok(Measured {
            summary: Summary::of_scorecard(&measured.scorecard, &measured.cautions)?,
            notes: quality.notes(),
            tested: self.tested(rows, &Table::concat(&numbers)?, quality.coverage_asked())?,
            ..measured
        })
    }

    /// Validation speaks of a learner, which may do better than this model: it may have more rows
    /// now, or be a later release's. So the model's own figures stand if they are clearly worse.
    fn validated(&self, reason: &str) -> Result<Measured> {
        let own = self.scored(self.table)?;
        let validation = self.validate().map_err(|error| match error {
            Error::Data(DataError::Cancelled) => error,
            _ => {
                let opening = format!("{}, and validation failed: ", reason.to_lowercase());
                core_data::Place::default().error(Message::from(opening) + error.message()).into()
            }
        })?;
        let (scheme, trial) = &validation.trials[0];
        let rival = self.network_baseline()?;
        if is_clearly_worse(&own.scorecard, &trial.scorecard) {
            let method = format!(
                "{reason}. These are its own figures on them, since validation gave better ones."
            );
            return Ok(Measured { method, rival, ..own });
        }
        let options = if self.fitting.rows.is_some() { "its" } else { "the default" };
        let method = format!(
            "{reason}, so it was validated: fitted again {} times with {options} options, and \
             tested each time on rows held out. That is {}",
            trial.folds,
            meaning(*scheme, &validation)
        );
        let tested = |answers| self.tested(self.table, answers, trial.quality.coverage_asked());
        let first_figure = |trial: &Trial| trial.scorecard.figures().first().copied();
        Ok(Measured {
            method,
            summary: Summary::of_validation(&validation)?,
            scorecard: trial.scorecard.clone(),
            cautions: trial.cautions.clone(),
            notes: trial.quality.notes(),
            rival,
            blocked: validation.get(Scheme::Blocked).and_then(first_figure),
            over_time: None,
            tested: trial.predictions.as_ref().map(tested).transpose()?.flatten(),
        })
    }

    fn validate(&self) -> Result<Validation> {
        let problem = "the file does not hold the options that it was fitted with";
        let spec = self.fitting.spec.as_ref();
        self.validate_spec(spec.ok_or_else(|| core_data::Place::default().error(problem))?)
    }

    fn validate_spec(&self, spec: &Spec) -> Result<Validation> {
        let is_number = self.model.target().is_some_and(|target| target.labels().is_empty());
        let reply = |share: f64| match (self.progress)(share) {
            Ok(()) => std::ops::ControlFlow::Continue(()),
            Err(_) => std::ops::ControlFlow::Break(()),
        };
        spec.cross_validate(
            &self.training()?,
            &CrossValidation::new().predictions(is_number),
            &reply,
        )
    }

    /// The given rows, with the columns and the roles that the model was fitted on.
    fn training(&self) -> Result<Table> {
        let names = self.model.schema().fields().iter().map(Field::name);
        let mut table = self.inputs.include(names)?;
        for field in self.model.target().cloned().into_iter().chain(self.fitting.columns()) {
            if self.model.schema().column(field.name()).is_err() {
                table = table.with(self.table.column_as(&field)?)?;
            }
        }
        let Some(LearnedRows { group, time, .. }) = &self.fitting.rows else { return Ok(table) };
        let [group, time] = [group, time].map(|role| role.as_ref().map(Field::name));
        Ok(table.with_group(group)?.with_time(time)?)
    }

    /// For a network: the log-likelihood of one with no edges.
    fn network_baseline(&self) -> Result<Option<(&'static str, f64)>> {
        let none = bn_em_hs::Structure::given([("", ""); 0]);
        let spec = match self.fitting.spec.clone() {
            Some(Spec::BayesNet(learner)) => Spec::BayesNet(learner.structure(none)),
            Some(Spec::EmHs(learner)) => Spec::EmHs(learner.structure(none)),
            _ => return Ok(None),
        };
        match self.validate_spec(&spec) {
            Ok(found) => {
                let value = found.worst().quality.get(Metric::MeanLoglik);
                Ok(Some(("taking the columns as independent", value)))
            }
            Err(error @ Error::Data(DataError::Cancelled)) => Err(error),
            Err(_) => Ok(None),
        }
    }

    /// For a number: the rows beside their `answers`.
    fn tested(
        &self,
        rows: &Table,
        answers: &Table,
        coverage: Option<f64>,
    ) -> Result<Option<Tested>> {
        let numbers = |column: &Column| column.as_numbers().unwrap_or_default().to_vec();
        let part =
            |name: &str| answers.columns().iter().find(|own| own.name() == name).map(numbers);
        let (Some(target), Some(predicted)) = (self.model.target(), part("prediction")) else {
            return Ok(None);
        };
        let bounds = part("lower").zip(part("upper"));
        Ok(Some(Tested {
            rows: rows.clone(),
            actual: numbers(&rows.column_as(target)?),
            predicted,
            bounds: bounds.map(|(lower, upper)| Bounds { lower, upper, coverage }),
            are_new: false,
        }))
    }
}

/// By the first figure, and by over two of the other's standard errors.
fn is_clearly_worse(own: &Scorecard, other: &Scorecard) -> bool {
    let (own, other) = (own.figures(), other.figures());
    own.first()
        .zip(other.first())
        .is_some_and(|(own, other)| lead(other, own.value) > margin(other))
}
