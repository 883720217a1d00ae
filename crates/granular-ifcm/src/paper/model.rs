//! A fitted model of the paper's, and how it prints.

use std::fmt::{self, Display};
use std::sync::{Arc, OnceLock};

use core_data::internal::{Calibration, Provenance, Support};
use core_data::text::{count, number, number_beside, percent};
use core_data::{
    Answers, DataError, Domain, Field, Model, Note, Novelties, Row, Schema, Stored, Table,
};
use serde::{Deserialize, Serialize};

use super::Performance;
use super::predictor::{self, Predictor};
use crate::calibration;
use crate::columns::Columns;
use crate::explanation::signed;
use crate::trials::Estimator;
use crate::{Error, Explanation, Firing, Granule, Ifcm, Interval, Term};

/// A fitted [`Ifcm`].
#[derive(Clone, Debug)]
pub struct IfcmModel {
    state: State,
    predictor: Predictor,
    /// What calibration multiplies each reach by.
    stretch: f64,
    conditions: OnceLock<Vec<Arc<str>>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct State {
    #[serde(alias = "domain")]
    columns: Columns,
    predictor: predictor::State,
    calibration: Option<Calibration>,
    #[serde(default)]
    provenance: Option<Provenance<Ifcm>>,
}

/// A rule of an [`IfcmModel`], in the table's units: near this centre, add this granule.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GranuleRule {
    /// Each input's name and value. A category is named `column = category`, and lies from 0 to 1.
    pub centre: Vec<(String, f64)>,
    /// What it adds to the global part, before any calibration.
    pub granule: Granule,
}

core_data::internal::serde_through_state!(IfcmModel);

impl Stored for IfcmModel {
    const KIND: &'static str = "granular/ifcm";
}

impl IfcmModel {
    pub(super) fn new(
        columns: Columns,
        predictor: Predictor,
        calibration: Option<Calibration>,
        provenance: Provenance<Ifcm>,
    ) -> Result<Self, DataError> {
        let (predictor, provenance) = (predictor.state, Some(provenance));
        Self::from_state(State { columns, predictor, calibration, provenance })
    }

    fn from_state(state: State) -> Result<Self, DataError> {
        state.columns.check()?;
        state.predictor.check(&state.columns.schema)?;
        state.calibration.iter().try_for_each(Calibration::check)?;
        let predictor = Predictor::new(state.predictor.clone());
        let stretch = state.calibration.as_ref().map_or(1.0, Calibration::stretch);
        Ok(Self { state, predictor, stretch, conditions: OnceLock::new() })
    }

    /// How it was fitted, unless an early release saved it.
    #[doc(hidden)]
    pub fn provenance(&self) -> Option<&Provenance<Ifcm>> {
        self.state.provenance.as_ref()
    }

    /// The share of new rows that its intervals should cover, if it was calibrated.
    pub fn coverage(&self) -> Option<f64> {
        self.state.calibration.as_ref().map(Calibration::coverage)
    }

    /// Changes the coverage of a calibrated model, without fitting again.
    pub fn set_coverage(&mut self, coverage: f64) -> Result<(), Error> {
        let calibration = self.state.calibration.as_mut().ok_or(Error::Uncalibrated)?;
        calibration::set_coverage(calibration, coverage)?;
        self.stretch = calibration.stretch();
        Ok(())
    }

    /// The paper's measures, on the rows of a table that have a target.
    pub fn performance(&self, table: &Table) -> Result<Performance, Error> {
        let rows = self.predictor.labelled(&self.state.columns, table)?;
        Ok(self.predictor.performance(&rows, self.state.calibration.as_ref()))
    }

    /// What the global part gives when every input is at its training mean.
    pub fn baseline(&self) -> f64 {
        self.state.predictor.target.invert(self.state.predictor.bias)
    }

    /// The global part: each input's name, and what one more unit of it adds. There are none
    /// unless the model is incremental.
    pub fn slopes(&self) -> Vec<(String, f64)> {
        let predictor::State { features, target, slopes, .. } = &self.state.predictor;
        let used = features.iter().zip(slopes).filter(|(_, slope)| **slope != 0.0);
        used.map(|(f, slope)| (f.name(self.schema()), slope * target.spread / f.scale.spread))
            .collect()
    }

    /// The rules, from the lowest granule to the highest.
    pub fn rules(&self) -> Vec<GranuleRule> {
        let predictor::State { features, target, rules, .. } = &self.state.predictor;
        let rules = rules.iter().map(|rule| {
            let centre = features.iter().zip(&rule.centre);
            let centre = centre.map(|(f, &at)| (f.name(self.schema()), f.scale.invert(at)));
            let Granule { lower, mode, upper } = rule.granule;
            let [lower, mode, upper] = [lower, mode, upper].map(|end| end * target.spread);
            GranuleRule { centre: centre.collect(), granule: Granule { lower, mode, upper } }
        });
        rules.collect()
    }

    fn conditions(&self) -> &[Arc<str>] {
        let predictor::State { features, rules, .. } = &self.state.predictor;
        let condition = |rule: &predictor::Rule| {
            let parts = features.iter().zip(&rule.centre).filter_map(|(feature, &at)| {
                let (name, value) = (feature.name(self.schema()), feature.scale.invert(at));
                match feature.category {
                    Some(_) => (value >= 0.005).then(|| format!("{name} ({})", percent(value))),
                    None => Some(format!("{name} {}", number_beside(value, feature.scale.spread))),
                }
            });
            let parts = parts.collect::<Vec<_>>().join(", ");
            if parts.is_empty() { "anywhere".into() } else { format!("near {parts}").into() }
        };
        self.conditions.get_or_init(|| rules.iter().map(condition).collect())
    }

    fn answer(&self, cells: &[f64]) -> Interval {
        let estimate = self.predictor.estimate(cells).stretched(self.stretch);
        let extrapolated = self.state.columns.domain.excludes(cells);
        estimate.interval(&Support::default()).marked(extrapolated)
    }
}

impl Model for IfcmModel {
    type Answer = Interval;
    type Explanation = Explanation;
    type Error = Error;

    fn schema(&self) -> &Schema {
        &self.state.columns.schema
    }

    fn target(&self) -> Option<&Field> {
        Some(&self.state.columns.target)
    }

    fn notes(&self) -> &[Note] {
        &self.state.columns.notes
    }

    fn domain(&self) -> Option<&Domain> {
        Some(&self.state.columns.domain)
    }

    fn predict(&self, table: &Table) -> Result<Vec<Interval>, Error> {
        Ok(self.schema().align(table)?.map_rows(|| (), |(), cells| self.answer(cells)))
    }

    fn answers(&self, table: &Table) -> Result<Answers, Error> {
        let aligned = self.schema().align(table)?;
        Ok(Interval::by_column(&self.predict(&aligned)?, self.coverage())
            .marked(self.domain(), &aligned))
    }

    fn predict_one(&self, row: &Row) -> Result<Interval, Error> {
        Ok(self.answer(&self.schema().cells(row)?))
    }

    fn explain_one(&self, row: &Row) -> Result<Explanation, Error> {
        let predictor::State { features, target, slopes, rules, .. } = &self.state.predictor;
        let cells = self.schema().cells(row)?;
        let point = self.predictor.point(&cells);
        let mut sums = vec![0.0; cells.len()];
        for ((feature, slope), value) in features.iter().zip(slopes).zip(&point) {
            sums[feature.column] += slope * value * target.spread;
        }
        let terms = self.schema().fields().iter().zip(cells.iter()).zip(sums);
        let terms = terms.filter(|(_, adds)| *adds != 0.0);
        let terms = terms.map(|((field, &cell), adds)| Term::new(field, cell, adds));
        let firings =
            self.predictor.memberships(&point).into_iter().enumerate().map(|(at, weight)| {
                let [adds, below, above] =
                    rules[at].output().map(|part| weight * part * target.spread);
                let (below, above) = (below * self.stretch, above * self.stretch);
                let condition = self.conditions()[at].clone();
                Firing { rule: at + 1, condition, weight, adds, below, above }
            });
        let (name, interval) = (self.state.columns.target.name(), self.answer(&cells));
        let parts =
            Explanation::new(name, interval, self.baseline(), terms.collect(), firings.collect());
        Ok(Explanation { novelties: Novelties::of(self, row), ..parts })
    }
}

impl Display for IfcmModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rules, slopes) = (self.rules(), self.slopes());
        let target = self.state.columns.target.name();
        writeln!(f, "A granular model of {target}, with {}.", count(rules.len(), "rule"))?;
        match self.coverage() {
            Some(coverage) => writeln!(
                f,
                "For a coverage of {coverage}, each granule is stretched {} times about its mode.",
                number(self.stretch)
            )?,
            None => writeln!(f, "Its intervals are not calibrated, and promise no coverage.")?,
        }
        let baseline = number_beside(self.baseline(), self.state.predictor.target.spread);
        writeln!(f, "\nStart from {baseline}.")?;
        if !slopes.is_empty() {
            writeln!(f, "For each unit that an input lies above its mean, add:")?;
        }
        for (name, slope) in slopes {
            writeln!(f, "{:>12}  {name}", signed(slope))?;
        }
        writeln!(f, "\nThen add the rules' granules, weighted by nearness:")?;
        for ((rule, condition), at) in rules.iter().zip(self.conditions()).zip(1..) {
            let Granule { lower, mode, upper } = rule.granule;
            let [lower, mode, upper] = [lower, mode, upper].map(signed);
            writeln!(f, "{at:>3}. IF {condition} THEN add {mode}, from {lower} to {upper}")?;
        }
        Ok(())
    }
}
