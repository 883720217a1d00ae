//! A case base.

use cbr_cluster::{Cbr, CbrModel, Solution};
use core_data::text::{count, number, quoted};
use core_data::{Message, Model, Place, Remedy, Row, Table};
use glassbox_report::BarChart;
use serde_json::{Map, Value};

use crate::draft::Draft;
use crate::error::Result;
use crate::kinds::{Described, Fitting, UpdateOptions};
use crate::spec::Spec;
use crate::summary::Summary;

const CHUNK_CELLS: usize = 4_000_000;
const SAMPLE_ROWS: usize = 3;
const SHOWN_NEIGHBOURS: usize = 5;
const SHOWN_COLUMNS: usize = 40;

fn heaviest_first(model: &CbrModel<impl Solution>) -> Vec<(&str, f64)> {
    let mut weights: Vec<(&str, f64)> = model.weights().collect();
    weights.sort_by(|a, b| b.1.total_cmp(&a.1));
    weights
}

pub(crate) fn forget(
    model: &mut CbrModel<impl Solution>,
    keys: &[impl AsRef<str>],
    ids: &[u64],
) -> Result<Summary> {
    if !keys.is_empty() && model.key_column().is_none() {
        let problem =
            Message::from("the model was fitted without a key column; ") + Remedy::option("id");
        return Err(Place::default()
            .error(problem + " takes a case's number, as explanations show it")
            .into());
    }
    let (before, named) =
        (model.case_count(), if keys.is_empty() { Vec::new() } else { model.ids_of(keys)? });
    model.erase(&[&named[..], ids].concat())?;
    let (cases, forgotten) = (model.case_count(), before - model.case_count());
    let text = format!(
        "Forgot {}, and fitted the model again on the other {cases}.",
        count(forgotten, "case")
    );
    Ok(Summary::default().text(text).detail("forgotten", forgotten).detail("cases", cases))
}

impl From<Cbr> for Spec {
    fn from(learner: Cbr) -> Self {
        Self::Cbr(learner)
    }
}

impl From<Cbr<f64>> for Spec {
    fn from(learner: Cbr<f64>) -> Self {
        Self::CbrRegression(learner)
    }
}

impl<S: Solution> Described for CbrModel<S>
where
    Spec: From<Cbr<S>>,
{
    fn role_columns(&self) -> [Option<&str>; 2] {
        [self.key_column(), self.group_column()]
    }

    /// In a large batch, queries that are near each other share the cases that they bring into cache.
    fn chunk_rows(&self) -> usize {
        let classes = self.target().map_or(0, |target| target.labels().len());
        let affordable = CHUNK_CELLS / (self.schema().fields().len() + classes + 1);
        affordable.min(self.case_count() / 4)
    }

    fn summary(&self) -> Summary {
        let weights = heaviest_first(self);
        let heaviest: Vec<String> = weights
            .iter()
            .take(5)
            .map(|(name, weight)| format!("{name} {}", number(*weight)))
            .collect();
        let more = if weights.len() > heaviest.len() { ", ..." } else { "" };
        let revised = if self.is_revised() { ", and curves revise it" } else { "" };
        let held = match self.key_column() {
            Some(key) => format!("the training rows, named by {}", quoted(key)),
            None => "the training rows".into(),
        };
        Summary::default()
            .text(format_args!(
                "Each answer comes from {}, with {}{revised}.",
                count(self.neighbours(), "neighbour"),
                self.votes()
            ))
            .text(format_args!("Weights: {}{more}", heaviest.join(", ")))
            .text(format_args!("The model file holds {held}: share it as you would share them."))
            .and(self.structure())
    }

    fn structure(&self) -> Summary {
        let weights: Map<String, Value> =
            self.weights().map(|(name, weight)| (name.to_owned(), weight.into())).collect();
        Summary::default()
            .detail("cases", self.case_count())
            .detail("retrieval", self.retrieval())
            .detail("neighbours", self.neighbours())
            .detail("votes", self.votes())
            .detail("revised", self.is_revised())
            .detail("key", self.key_column())
            .detail("distance", self.distance())
            .detail("scaling", self.scaling())
            .detail("weights", weights)
    }

    fn brief_explanation(&self, row: &Row) -> Result<String> {
        Ok(self.explain_briefly(row)?)
    }

    fn illustrate(&self, draft: &mut Draft<'_>) -> Result<()> {
        let (names, weights): (Vec<&str>, Vec<f64>) =
            heaviest_first(self).into_iter().take(SHOWN_COLUMNS).unzip();
        let chart =
            BarChart::new("Attribute weights", format!("Weight, with {}", self.scaling()), names);
        let page = &mut draft.page;
        page.heading("What makes cases alike").figure(&chart.series("", weights));
        if !draft.shows_cases {
            return Ok(());
        }

        let rows = sample(self, draft.table)?;
        page.heading("Sample rows beside their nearest cases");
        page.paragraph("In brackets: the value's share of that case's distance. Rows are counted from 1, and cases without a key from 0. A row that the model learned from is its own nearest case.");
        for (name, row) in rows {
            let explanation = self.explain_one(&row)?;
            let mut lines = explanation.table(SHOWN_NEIGHBOURS).into_iter();
            page.subheading(format!("{name}: {}", explanation.headline()));
            page.paragraph(format!("{explanation:#}"));
            page.table(lines.next().unwrap_or_default(), lines.by_ref().take(SHOWN_COLUMNS));
            if lines.len() > 0 {
                page.paragraph(format!("Not shown: {}.", count(lines.len(), "more column")));
            }
        }
        Ok(())
    }

    fn caveat(&self) -> &'static str {
        "The model file holds the training rows: share it as you would share them."
    }

    fn leading_inputs(&self) -> Vec<String> {
        let weights = heaviest_first(self);
        let are_equal = weights.windows(2).all(|pair| pair[0].1 == pair[1].1);
        weights.iter().filter(|_| !are_equal).map(|(name, _)| name.to_string()).collect()
    }

    fn fitting(&self) -> Result<Fitting> {
        let provenance = self.provenance()?;
        let (spec, rows) = (Some(provenance.learner.into()), Some(provenance.rows));
        Ok(Fitting { spec, rows, places: Vec::new() })
    }

    fn learn_more(&mut self, table: &Table, _: &UpdateOptions) -> Result<Summary> {
        super::update(self, table)
    }
}

/// A few named rows from across the table or, without one, from the model's own cases.
fn sample(model: &CbrModel<impl Solution>, table: Option<&Table>) -> Result<Vec<(String, Row)>> {
    let total = table.map_or(model.case_count(), Table::row_count);
    let named_row = |index: usize| {
        let mut row = model.schema().row();
        if let Some(table) = table {
            row.fill(table, index)?;
            return Ok((format!("Row {}", index + 1), row));
        }
        let case = model.cases().nth(index).expect("the index is below the count");
        (0..model.schema().fields().len())
            .try_for_each(|column| row.set(column, case.cell(column)))?;
        Ok((case.key().map_or_else(|| format!("Case {}", case.id()), Into::into), row))
    };
    (0..total).step_by(total.div_ceil(SAMPLE_ROWS).max(1)).map(named_row).collect()
}
