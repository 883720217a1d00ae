//! A stream model's quality. A fresh model is tested, since the saved one may have learned these
//! very rows.

use core_data::Table;
use glassbox_report::Chart;
use stream_dt::{Online, Period};

use super::assessment::Measured;
use crate::error::Result;
use crate::scoring::protocol;
use crate::{AnyModel, TestThenTrain};

const PERIODS: usize = 100;
const MIN_PERIOD_ROWS: usize = 50;

pub(super) fn measure(model: &AnyModel, table: &Table) -> Result<Measured> {
    let mut trial = TestThenTrain::new(match model {
        AnyModel::Stream(model) => AnyModel::Stream(model.restarted()),
        AnyModel::NumberStream(model) => AnyModel::NumberStream(model.restarted()),
        AnyModel::Sdt(model) => AnyModel::Sdt(model.restarted()),
        other => return Err(other.lacks("following rows")),
    });
    let (rival, chart) = match model {
        AnyModel::NumberStream(_) => follow_numbers(&mut trial, table)?,
        _ => follow_classes(&mut trial, table)?,
    };
    let (summary, delay) = (trial.summary()?, model.status().map_or(0, |status| status.delay));
    Ok(Measured {
        method: format!(
            "A fresh model with the same options went through the rows in order. {}",
            protocol(delay)
        ),
        notes: summary.notes().to_vec(),
        summary,
        scorecard: trial.scorecard().clone(),
        rival: Some(rival),
        over_time: Some(chart),
        ..Measured::default()
    })
}

fn follow_classes(
    trial: &mut TestThenTrain,
    table: &Table,
) -> Result<((&'static str, f64), Chart)> {
    trial.add(table)?;
    let periods = trial.evaluation().periods();
    let line =
        |share: fn(&Period) -> f64| periods.iter().map(move |p| (p.end as f64, 100.0 * share(p)));
    let chart = Chart::new("Accuracy over time", "Rows", "Accuracy (%)")
        .line("Model", line(|period| period.accuracy))
        .line("Latest label", line(|period| period.no_change_accuracy))
        .line("Commonest label", line(|period| period.majority_accuracy));
    Ok((("repeating the latest label", trial.evaluation().no_change_accuracy()), chart))
}

fn follow_numbers(
    trial: &mut TestThenTrain,
    table: &Table,
) -> Result<((&'static str, f64), Chart)> {
    let length = table.row_count().div_ceil(PERIODS).max(MIN_PERIOD_ROWS);
    let mut periods = Vec::new();
    for first in (0..table.row_count()).step_by(length) {
        let before = trial.tally();
        trial.add(&table.slice(first..table.row_count().min(first + length))?)?;
        periods.push((trial.rows() as f64, trial.tally().since(before)));
    }
    periods.retain(|(_, tally)| tally.rows > 0);
    let chart = Chart::new("Error over time", "Rows", "Root mean squared error")
        .line("Model", periods.iter().map(|&(end, tally)| (end, tally.model())))
        .line("Latest value", periods.iter().map(|&(end, tally)| (end, tally.baseline())));
    Ok((("repeating the latest value", trial.tally().baseline()), chart))
}
