//! A model's page.

mod pictures;

use core_data::metrics::Scorecard;
use core_data::{Table, Wording};
use glassbox_report::Page;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::kinds::Described;
use crate::model::{AnyModel, with_model};
use crate::summary::Summary;

/// How much of a model's own printing a page holds.
const PRINTED_BYTES: usize = 60_000;

/// What a page may show.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReportOptions {
    /// Whether it shows single rows: cases, points on maps and plots, and the cells of odd rows.
    pub cases: bool,
}

impl AnyModel {
    /// One self-contained page about the model, with plots. Given rows, it also shows its answers
    /// and its quality on them. `wording` words the remedies in its notes.
    pub fn report(
        &self,
        table: Option<&Table>,
        _options: &ReportOptions,
        wording: Wording<'_>,
    ) -> Result<Page> {
        let subject = self.target().map(|target| format!(" of {}", target.name()));
        let mut page = Page::new(format!("A {} model{}", self.kind(), subject.unwrap_or_default()));
        if let Some(table) = table {
            self.add_quality(&mut page, table)?;
        }
        with_model!(self, |model| model.illustrate(&mut page, table))?;
        self.add_printing(&mut page, wording);
        Ok(page)
    }

    fn add_quality(&self, page: &mut Page, table: &Table) -> Result<()> {
        page.heading("Quality on the given rows");
        let is_known =
            |name: &str| table.column(name).is_ok_and(|c| c.missing_count() < c.row_count());
        if let Some(target) = self.target().filter(|target| !is_known(target.name())) {
            let name = target.name();
            page.paragraph(format!("The rows have no {name}, so quality cannot be measured."));
            return Ok(());
        }
        page.paragraph("If the model learned from these rows, the figures flatter it; validation gives honest ones.");
        let Some(target) = self.target() else {
            self.score(table)?.add_to(page);
            return Ok(());
        };
        let (answers, mut scorecard) = (self.answers(table)?, Scorecard::default());
        scorecard.add(table, Some(target), &answers)?;
        Summary::of_scorecard(&scorecard, &answers.cautions)?.add_to(page);
        match &answers.numbers {
            Some(numbers) => pictures::predicted_against_actual(page, table, target, numbers)?,
            None => pictures::confusion(page, target, &scorecard.quality()),
        }
        Ok(())
    }

    fn add_printing(&self, page: &mut Page, wording: Wording<'_>) {
        let printed = self.to_string();
        page.heading("The model in words")
            .preformatted(&printed[..printed.floor_char_boundary(PRINTED_BYTES)]);
        if printed.len() > PRINTED_BYTES {
            page.paragraph("It goes on: the model itself prints all of it.");
        }
        for note in self.notes().iter().take(100) {
            page.paragraph(format!("Note: {}.", note.message().worded(wording)));
        }
    }
}
