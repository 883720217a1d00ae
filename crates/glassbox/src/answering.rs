//! The options that change a fitted model's answers.

use std::path::Path;

use anyhow::Result;
use glassbox_models::AnyModel;

#[derive(clap::Args)]
pub(crate) struct AnswerOptions {
    /// The share of rows that intervals should cover [default: as fitted]
    #[arg(long, value_name = "SHARE", help_heading = "Options")]
    coverage: Option<f64>,
}

impl AnswerOptions {
    /// Opens a model file, and applies the options to the model.
    pub(crate) fn load(&self, path: &Path) -> Result<AnyModel> {
        let mut model = AnyModel::load(path)?;
        self.coverage.map_or(Ok(()), |coverage| model.set_coverage(coverage))?;
        Ok(model)
    }
}
