//! The pictures of intervals, curves and granules.

use core_data::internal::numeric::random::{sample, seeded};
use core_data::text::count;
use core_data::{Field, Model, Table};
use glassbox_report::{BarChart, Chart, Page};
use granular_ifcm::{Effect, Error, GranularModel, IfcmModel, Interval, Shape};

use crate::error::Result;

const BAND_ROWS: usize = 300;
const COVERAGE_ROWS: usize = 20_000;
const COVERAGES: [f64; 8] = [0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99];
const SHOWN_EFFECTS: usize = 12;
const SHOWN_CATEGORIES: usize = 15;

fn target_name(model: &impl Model) -> &str {
    model.target().map_or("", Field::name)
}

/// At most `most` rows, and their targets: NaN where there is none.
fn some_rows(model: &impl Model, table: &Table, most: usize) -> Result<(Table, Vec<f64>)> {
    let rows = table.take_rows(&sample(table.row_count(), most, &mut seeded(0)))?;
    let target = model.target().and_then(|target| rows.column_as(target).ok());
    let actual =
        (0..rows.row_count()).map(|row| target.as_ref().map_or(f64::NAN, |t| t.encoded(row)));
    let actual = actual.collect();
    Ok((rows, actual))
}

/// The band around the predictions, and the coverage got at each that can be asked for.
pub(super) fn intervals<M: Model<Answer = Interval, Error = Error>>(
    page: &mut Page,
    model: &M,
    table: Option<&Table>,
    set_coverage: fn(&mut M, f64) -> Result<(), Error>,
) -> Result<()> {
    let Some(table) = table else { return Ok(()) };
    let (rows, actual) = some_rows(model, table, BAND_ROWS)?;
    let mut answers: Vec<_> = model.predict(&rows)?.into_iter().zip(actual).collect();
    answers.sort_by(|a, b| a.0.prediction.total_cmp(&b.0.prediction));
    let ranked = || (1..).map(f64::from).zip(&answers);
    let axis =
        format!("{} of {}, in order of prediction", answers.len(), count(table.row_count(), "row"));
    let mut band = Chart::new("Predictions and their intervals", axis, target_name(model))
        .band("Predicted", ranked().map(|(rank, (one, _))| (rank, one.lower, one.upper)))
        .line("Predicted", ranked().map(|(rank, (one, _))| (rank, one.prediction)));
    if answers.iter().any(|(_, actual)| !actual.is_nan()) {
        band = band.points("Actual", ranked().map(|(rank, (_, actual))| (rank, *actual)));
    }
    page.heading("Intervals").figure(&band);

    let (rows, actual) = some_rows(model, table, COVERAGE_ROWS)?;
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
        page.figure(&chart.line("These rows", points).diagonal("As asked"));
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
