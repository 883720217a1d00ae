//! `glassbox validate`.

use anyhow::Result;
use core_data::splits::{self, Fold};
use core_data::{Note, Table};

use super::fit::Data;
use crate::Settings;
use crate::methods::Method;
use crate::quality::Quality;
use crate::summary::Summary;
use crate::terminal::{self, timed};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Folds, where the method is validated by folds
    #[arg(long, value_name = "K", default_value_t = 5, value_parser = clap::value_parser!(u16).range(2..=1000))]
    pub(crate) folds: u16,
    #[command(flatten)]
    pub(crate) data: Data,
}

/// Cross-validates on folds dealt at random.
pub(crate) fn random_folds(
    method: &(impl Method + ?Sized),
    arguments: &Arguments,
    settings: Settings,
) -> Result<Summary> {
    let table = arguments.data.table(method)?;
    let folds = splits::random_folds(table.row_count(), arguments.folds.into(), settings.seed)?;
    let (summary, notes) = on_folds(method, &table, &folds, settings)?;
    terminal::notes(notes);
    let heading = format!(
        "{} random folds; each row is answered by a model that did not learn from it.",
        folds.len()
    );
    Ok(Summary::default().text(heading).and(summary))
}

/// The quality over all folds together, and the notes on the columns left out.
pub(crate) fn on_folds(
    method: &(impl Method + ?Sized),
    table: &Table,
    folds: &[Fold],
    settings: Settings,
) -> Result<(Summary, Vec<Note>)> {
    let (mut quality, mut notes) = (Quality::default(), Vec::new());
    let (mut fit_seconds, mut predict_seconds) = (0.0, 0.0);
    terminal::with_progress("validating", |progress| -> Result<()> {
        for (done, fold) in folds.iter().enumerate() {
            let (train, test) = (table.take_rows(&fold.train)?, table.take_rows(&fold.test)?);
            let progress = |share: f64| progress((done as f64 + share) / folds.len() as f64);
            let model = timed(&mut fit_seconds, || method.fit(&train, settings.seed, &progress))?;
            let answers = timed(&mut predict_seconds, || model.answers(&test))?;
            quality.add(&test, model.output(), &answers)?;
            if done == 0 {
                notes = model.fitting_notes().to_vec();
                notes.retain(|note| matches!(note, Note::ColumnLeftOut { .. }));
            }
        }
        Ok(())
    })?;
    let summary = quality.summary()?.detail("folds", folds.len());
    Ok((summary.detail("fit_s", fit_seconds).detail("predict_s", predict_seconds), notes))
}
