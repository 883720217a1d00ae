//! A fitted model of any kind.

use std::any::Any;
use std::fmt::Display;
use std::path::Path;

use anyhow::Result;
use core_data::{Field, Model, Note, Reader, Row, Schema, Table};
use glassbox_report::Page;
use spatial_dt::Coordinates;

use crate::answers::Answers;
use crate::summary::Summary;
use crate::verbs::update;
use crate::{Settings, Usage};

/// What differs between models. The rest comes from [`AnyModel`].
pub(crate) trait Fitted: AnyModel {
    /// Answers every row.
    fn answers(&self, table: &Table) -> Result<Answers>;

    /// A few lines on what was learned, for `fit`. They say if the model holds training rows.
    fn summary(&self) -> Summary;

    /// What the model prints, structured, for `show --json`.
    fn structure(&self) -> Summary;

    /// Adds the pictures particular to this model to a report. The table may lack the target.
    fn illustrate(&self, page: &mut Page, table: Option<&Table>) -> Result<()>;

    /// A row's explanation as text that still reads well with its lines joined.
    fn explanation_text(&self, row: &Row) -> Result<String> {
        self.explanation(row, false)
    }

    /// Narrows a reader to the columns that answering needs.
    fn reader(&self, reader: Reader) -> Reader {
        reader.fields(self.inputs().fields())
    }

    /// The columns that locate a row, if it reads any.
    fn place(&self) -> Option<Coordinates> {
        None
    }

    /// Applies the options that change its answers.
    fn adjust(&mut self, options: &AnswerOptions) -> Result<()> {
        options.coverage.map_or(Ok(()), |_| Err(self.lacks("`--coverage`")))
    }

    /// The model in Graphviz's DOT language.
    fn dot(&self) -> Result<String> {
        Err(self.lacks("`--dot`"))
    }

    /// The whole of `glassbox update`, with the model's file locked.
    fn run_update(&mut self, _: &update::Arguments, _: Settings) -> Result<()> {
        Err(self.lacks("`update`"))
    }
}

/// Options that change a fitted model's answers.
#[derive(Default, clap::Args)]
pub(crate) struct AnswerOptions {
    /// The share of rows that intervals should cover [default: as fitted]
    #[arg(long, value_name = "SHARE", help_heading = "Options")]
    pub(crate) coverage: Option<f64>,
}

/// The library's [`Model`], as a trait that can stand behind a pointer.
pub(crate) trait AnyModel: Any + Display + Send + Sync {
    fn kind(&self) -> &'static str;
    fn inputs(&self) -> &Schema;
    fn output(&self) -> Option<&Field>;
    fn fitting_notes(&self) -> &[Note];
    fn save_to(&self, path: &Path) -> Result<()>;

    /// A row's explanation: as JSON, or as the text that it prints.
    fn explanation(&self, row: &Row, is_structured: bool) -> Result<String>;

    /// The error for a verb or option that this kind of model does not have.
    fn lacks(&self, what: &str) -> anyhow::Error {
        Usage(format!("{what} does not apply to a `{}` model", self.kind())).into()
    }
}

impl<M: Model + 'static> AnyModel for M {
    fn kind(&self) -> &'static str {
        M::KIND
    }

    fn inputs(&self) -> &Schema {
        self.schema()
    }

    fn output(&self) -> Option<&Field> {
        self.target()
    }

    fn fitting_notes(&self) -> &[Note] {
        self.notes()
    }

    fn save_to(&self, path: &Path) -> Result<()> {
        Ok(self.save(path)?)
    }

    fn explanation(&self, row: &Row, is_structured: bool) -> Result<String> {
        let explanation = self.explain_one(row)?;
        Ok(if is_structured {
            serde_json::to_string(&explanation)?
        } else {
            explanation.to_string()
        })
    }
}
