//! The default granular model, and the paper's.

mod pictures;

use core_data::text::count;
use core_data::{Message, Model, Remedy};
use granular_ifcm::{Granular, GranularModel, Ifcm, IfcmModel};
use serde_json::{Map, Value};

use crate::draft::Draft;
use crate::error::Result;
use crate::kinds::{Described, Fitting, target_name};
use crate::spec::Spec;
use crate::summary::Summary;

const NAMED_INPUTS: usize = 5;
const ON_AVERAGE: &str = "Intervals keep their coverage on average, not for each kind of row, and not outside the training range.";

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

    fn illustrate(&self, draft: &mut Draft<'_>) -> Result<()> {
        pictures::coverages(draft, self, Self::set_coverage)?;
        pictures::effects(&mut draft.page, self);
        Ok(())
    }

    fn caveat(&self) -> &'static str {
        ON_AVERAGE
    }

    fn leading_inputs(&self) -> Vec<String> {
        self.effects().into_iter().map(|effect| effect.column).collect()
    }

    fn fitting(&self) -> Result<Fitting> {
        let spec = |learner: Granular| Spec::Granular(learner.coverage(self.coverage()));
        Ok(Fitting::of(self.provenance(), Granular::new(target_name(self)), spec))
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

    fn illustrate(&self, draft: &mut Draft<'_>) -> Result<()> {
        pictures::coverages(draft, self, Self::set_coverage)?;
        pictures::granules(&mut draft.page, self);
        Ok(())
    }

    fn caveat(&self) -> &'static str {
        match self.coverage() {
            Some(_) => ON_AVERAGE,
            None => "Its intervals are not calibrated, and promise no coverage.",
        }
    }

    fn printing(&self, draft: &Draft<'_>) -> String {
        let hide = |line: &str| match line.split_once(" IF ").zip(line.rsplit_once(" THEN ")) {
            // A rule's centre can be a training row.
            Some(((number, _), (_, outcome))) if !draft.shows_cases => {
                format!("{number} IF near its centre THEN {outcome}\n")
            }
            _ => format!("{line}\n"),
        };
        self.to_string().lines().map(hide).collect()
    }

    fn fitting(&self) -> Result<Fitting> {
        let spec = |learner| Spec::Ifcm(self.coverage().into_iter().fold(learner, Ifcm::coverage));
        Ok(Fitting::of(self.provenance(), Ifcm::new(target_name(self)), spec))
    }
}
