//! The pictures that suit any model's answers.

use core_data::metrics::Quality;
use core_data::{Field, Table};
use glassbox_report::{Chart, HeatMap, Page};

use crate::error::Result;

pub(super) fn confusion(page: &mut Page, target: &Field, quality: &Quality) {
    let confusion = quality.confusion();
    let labels = || quality.classes().iter().map(|label| label.as_str());
    let count =
        |actual: usize, answered: usize| confusion.count(actual as u32, answered as u32) as f64;
    let (actual, predicted) =
        (format!("Actual {}", target.name()), format!("Predicted {}", target.name()));
    page.figure(&HeatMap::new(
        "Rows by actual and predicted class",
        "Rows",
        (&actual, labels()),
        (&predicted, labels()),
        count,
    ));
}

pub(super) fn predicted_against_actual(
    page: &mut Page,
    table: &Table,
    target: &Field,
    predicted: &[f64],
) -> Result<()> {
    let actual = table.column_as(target)?;
    if let Some(actual) = actual.as_numbers() {
        let name = target.name();
        let chart = Chart::new(
            "Predicted against actual",
            format!("Actual {name}"),
            format!("Predicted {name}"),
        );
        page.figure(
            &chart
                .points("Rows", actual.iter().copied().zip(predicted.iter().copied()))
                .diagonal("Exact"),
        );
    }
    Ok(())
}
