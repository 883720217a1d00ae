//! What the verbs show of the default model and of the paper's.

use anyhow::Result;
use core_data::text::count;
use core_data::{Model, Table};
use glassbox_report::Page;
use granular_ifcm::{GranularModel, IfcmModel, Interval};
use serde_json::{Map, Value};

use super::pictures;
use crate::answers::{Answers, Intervals};
use crate::methods::{AnswerOptions, Fitted};
use crate::summary::Summary;

const NAMED_INPUTS: usize = 5;

fn by_column(answers: &[Interval], coverage: Option<f64>) -> Answers {
    let each = |part: fn(&Interval) -> f64| answers.iter().map(part).collect();
    Answers {
        numbers: Some(each(|answer| answer.prediction)),
        intervals: Some(Intervals {
            lower: each(|one| one.lower),
            upper: each(|one| one.upper),
            coverage,
        }),
        extrapolated: Some(answers.iter().map(|answer| answer.extrapolated).collect()),
        ..Answers::default()
    }
}

fn headline(rules: usize, coverage: Option<f64>) -> Summary {
    let promise = match coverage {
        Some(coverage) => format!("are calibrated to cover {coverage} of new rows"),
        None => "promise no coverage; `--coverage` calibrates them".into(),
    };
    let summary = Summary::default()
        .text(format_args!("It has {}. Its intervals {promise}.", count(rules, "rule")));
    summary.detail("rules", rules).detail("coverage", coverage)
}

impl Fitted for GranularModel {
    fn answers(&self, table: &Table) -> Result<Answers> {
        Ok(by_column(&self.predict(table)?, Some(self.coverage())))
    }

    fn summary(&self) -> Summary {
        let (effects, summary) =
            (self.effects(), headline(self.rules().len(), Some(self.coverage())));
        let names: Vec<&str> =
            effects.iter().take(NAMED_INPUTS).map(|one| one.column.as_str()).collect();
        let (used, all) = (effects.len(), count(self.schema().fields().len(), "input"));
        let more = if used > names.len() { ", ..." } else { "" };
        match used {
            0 => summary.text("No input was found to say anything of the target."),
            _ => summary.text(format_args!("It uses {used} of {all}: {}{more}", names.join(", "))),
        }
    }

    fn structure(&self) -> Summary {
        Summary::default()
            .detail("coverage", self.coverage())
            .detail("baseline", self.baseline())
            .detail("effects", self.effects())
            .detail("rules", self.rules())
    }

    fn illustrate(&self, page: &mut Page, table: Option<&Table>) -> Result<()> {
        pictures::intervals(page, self, table, Self::set_coverage)?;
        pictures::effects(page, self);
        Ok(())
    }

    fn adjust(&mut self, options: &AnswerOptions) -> Result<()> {
        Ok(options.coverage.map_or(Ok(()), |coverage| self.set_coverage(coverage))?)
    }
}

impl Fitted for IfcmModel {
    fn answers(&self, table: &Table) -> Result<Answers> {
        Ok(by_column(&self.predict(table)?, self.coverage()))
    }

    fn summary(&self) -> Summary {
        headline(self.rules().len(), self.coverage())
            .text("A rule's centre can be a training row, if its granule holds few.")
    }

    fn structure(&self) -> Summary {
        let slopes: Map<String, Value> =
            self.slopes().into_iter().map(|(name, slope)| (name, slope.into())).collect();
        Summary::default()
            .detail("coverage", self.coverage())
            .detail("baseline", self.baseline())
            .detail("slopes", slopes)
            .detail("rules", self.rules())
    }

    fn illustrate(&self, page: &mut Page, table: Option<&Table>) -> Result<()> {
        pictures::intervals(page, self, table, Self::set_coverage)?;
        pictures::granules(page, self);
        Ok(())
    }

    fn adjust(&mut self, options: &AnswerOptions) -> Result<()> {
        Ok(options.coverage.map_or(Ok(()), |coverage| self.set_coverage(coverage))?)
    }
}
