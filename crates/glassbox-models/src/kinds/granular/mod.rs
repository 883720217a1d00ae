//! The default granular model, and the paper's.

mod pictures;

use core_data::text::count;
use core_data::{Message, Model, Remedy, Table};
use glassbox_report::Page;
use granular_ifcm::{GranularModel, IfcmModel};
use serde_json::{Map, Value};

use crate::error::Result;
use crate::kinds::Described;
use crate::summary::Summary;

const NAMED_INPUTS: usize = 5;

fn headline(rules: usize, coverage: Option<f64>) -> Summary {
    let opening = Message::from(format!("It has {}. Its intervals ", count(rules, "rule")));
    let summary = Summary::default().message(match coverage {
        Some(coverage) => opening + format!("are calibrated to cover {coverage} of new rows."),
        None => {
            opening + "promise no coverage; " + Remedy::option("coverage") + " calibrates them."
        }
    });
    summary.detail("rules", rules).detail("coverage", coverage)
}

impl Described for GranularModel {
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
            .detail("floor", self.floor())
            .detail("ceiling", self.ceiling())
            .detail("effects", self.effects())
            .detail("rules", self.rules())
            .detail("widths", self.widths())
    }

    fn illustrate(&self, page: &mut Page, table: Option<&Table>) -> Result<()> {
        pictures::intervals(page, self, table, Self::set_coverage)?;
        pictures::effects(page, self);
        Ok(())
    }
}

impl Described for IfcmModel {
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
}
