//! The pictures of intervals, curves and granules.

use core_data::Model;
use core_data::internal::numeric::random::{sample, seeded};
use core_data::text::count;
use glassbox_report::{BarChart, Chart, Page};
use granular_ifcm::{Effect, Error, GranularModel, IfcmModel, Interval, Shape};

use crate::draft::Draft;
use crate::error::Result;
use crate::kinds::target_name;

const COVERAGE_ROWS: usize = 20_000;
const COVERAGES: [f64; 8] = [0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99];
const SHOWN_EFFECTS: usize = 12;
const SHOWN_CATEGORIES: usize = 15;

/// The coverage got at each that can be asked for, if the rows are new to the model.
pub(super) fn coverages<M: Model<Answer = Interval, Error = Error>>(
    draft: &mut Draft<'_>,
    model: &M,
    set_coverage: fn(&mut M, f64) -> Result<(), Error>,
) -> Result<()> {
    let Some(tested) = draft.tested.filter(|tested| tested.are_new) else { return Ok(()) };
    let some = sample(tested.actual.len(), COVERAGE_ROWS, &mut seeded(0));
    let rows = tested.rows.take_rows(&some)?;
    let actual: Vec<f64> = some.iter().map(|&row| tested.actual[row]).collect();
    let (known, mut model) = (actual.iter().filter(|value| !value.is_nan()).count(), model.clone());
    let mut points = Vec::new();
    for asked in COVERAGES {
        // A model with little or no calibration cannot serve every coverage.
        if known > 0 && set_coverage(&mut model, asked).is_ok() {
            let answers = model.predict(&rows)?.into_iter().zip(&actual);
            let covered = answers.filter(|(answer, actual)| answer.contains(**actual)).count();
            points.push((asked, covered as f64 / known as f64));
        }
    }
    if !points.is_empty() {
        let chart = Chart::new(
            "Coverage asked and got",
            "Share of rows asked for",
            "Share of rows covered",
        );
        draft.page.figure(&chart.line("These rows", points).diagonal("As asked"));
    }
    Ok(())
}

pub(super) fn effects(page: &mut Page, model: &GranularModel) {
    let (effects, adds) = (model.effects(), format!("Adds to {}", target_name(model)));
    page.heading("What each input adds")
        .paragraph("Each is the input's whole mean effect, the widest first. The rules, printed below, give the interactions.");
    for Effect { column, shape, .. } in effects.iter().take(SHOWN_EFFECTS) {
        match shape {
            Shape::Curve(points) => {
                page.figure(&Chart::new(column, column, &adds).line("", points.iter().copied()))
            }
            Shape::Categories(all) => {
                let mut some = all[..all.len().min(SHOWN_CATEGORIES)].to_vec();
                some.sort_by(|a, b| b.1.total_cmp(&a.1));
                let title = match some.len() < all.len() {
                    true => {
                        format!("{column}: the {} largest of {} effects", some.len(), all.len())
                    }
                    false => column.clone(),
                };
                let (names, values): (Vec<_>, Vec<_>) = some.into_iter().unzip();
                page.figure(&BarChart::new(title, &adds, names).series("", values))
            }
        };
    }
    if effects.len() > SHOWN_EFFECTS {
        page.paragraph(format!(
            "Not shown: {}.",
            count(effects.len() - SHOWN_EFFECTS, "smaller effect")
        ));
    }
}

pub(super) fn granules(page: &mut Page, model: &IfcmModel) {
    let rules = model.rules();
    let granules = || (1..).map(f64::from).zip(rules.iter().map(|rule| rule.granule));
    let chart =
        Chart::new("Each rule's granule", "Rule", format!("Adds to {}", target_name(model)))
            .error_bars("", granules().map(|(rule, granule)| (rule, granule.lower, granule.upper)))
            .points("", granules().map(|(rule, granule)| (rule, granule.mode)));
    page.heading("Granules").figure(&chart);
}
