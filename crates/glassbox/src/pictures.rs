//! The pictures that suit any model's answers.

use anyhow::Result;
use core_data::metrics::Confusion;
use core_data::{Field, Table};
use glassbox_report::{Chart, HeatMap, Page};

use crate::answers::Answers;

pub(crate) fn confusion(page: &mut Page, target: &Field, confusion: &Confusion) {
    let labels = || target.labels().iter().map(|label| label.as_str());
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

pub(crate) fn predicted_against_actual(
    page: &mut Page,
    table: &Table,
    target: &Field,
    answers: &Answers,
) -> Result<()> {
    let actual = table.column_as(target)?;
    if let (Some(actual), Some(predicted)) = (actual.as_numbers(), &answers.numbers) {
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
