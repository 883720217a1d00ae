//! The options that change a fitted model's answers.

use std::path::Path;

use anyhow::Result;
use core_data::{Answers, Table, Threshold};
use glassbox_models::AnyModel;

#[derive(clap::Args)]
pub(crate) struct AnswerOptions {
    /// The share of rows that intervals should cover [default: as fitted]
    #[arg(long, value_name = "SHARE", help_heading = "Options")]
    pub(crate) coverage: Option<f64>,
}

impl AnswerOptions {
    /// Opens a model file, and applies the options to the model.
    pub(crate) fn load(&self, path: &Path) -> Result<AnyModel> {
        let mut model = crate::files::load(path)?;
        self.coverage.map_or(Ok(()), |coverage| model.set_coverage(coverage))?;
        Ok(model)
    }
}

/// How classes are chosen from their probabilities.
#[derive(clap::Args)]
pub(crate) struct Deciding {
    /// Answer this class from this probability up, as in `fraud=0.1` [default: the likeliest class]
    #[arg(long, value_name = "CLASS=P", value_parser = parse_threshold, help_heading = "Options")]
    pub(crate) threshold: Option<Threshold>,
}

impl Deciding {
    pub(crate) fn answers(&self, model: &AnyModel, table: &Table) -> Result<Answers> {
        self.decide(model.answers(table)?)
    }

    pub(crate) fn decide(&self, mut answers: Answers) -> Result<Answers> {
        self.threshold.iter().try_for_each(|threshold| threshold.apply(&mut answers))?;
        Ok(answers)
    }
}

/// A class may hold an equals sign, as `<=50K` does.
fn parse_threshold(text: &str) -> Result<Threshold, &'static str> {
    let parsed = text.rsplit_once('=').and_then(|(class, probability)| {
        let probability = probability.trim().parse().ok().filter(|p| (0.0..=1.0).contains(p))?;
        Some(Threshold::new(class, probability))
    });
    parsed.ok_or("it must be CLASS=P, with P from 0 to 1")
}
