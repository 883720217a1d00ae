//! A model's page.
//!
//! `assessment` measures quality without flattery, and `following` does so for a stream. `opening`
//! sums it up in a few lines, and `classes` and `numbers` plot it. The rest is each kind's own.

mod assessment;
mod classes;
mod following;
mod numbers;
mod opening;

use core_data::{Field, Message, Progress, Reader, Remedy, Reply, Table, Wording};
use glassbox_report::Page;
use serde::{Deserialize, Serialize};

use self::assessment::{Assessment, Measured};
use crate::draft::Draft;
use crate::error::Result;
use crate::kinds::Described;
use crate::model::{AnyModel, with_model};

/// How much of a model's own printing a page holds.
const PRINTED_BYTES: usize = 60_000;
const LISTED_NOTES: usize = 100;

/// What a page may show.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReportOptions {
    /// Whether it shows single rows: cases, points on maps and plots, and the cells of odd rows.
    pub cases: bool,
}

impl AnyModel {
    /// One self-contained page about the model, with plots. Given rows, it also shows its quality.
    /// If the model may have learned from them, that is found by validation, which takes several
    /// fits. `wording` words the remedies in its notes.
    pub fn report(
        &self,
        table: Option<&Table>,
        options: &ReportOptions,
        wording: Wording<'_>,
    ) -> Result<Page> {
        self.report_with_progress(table, options, wording, &|_| ())
    }

    /// Like [`report`](Self::report), and tells `callback` the share of any validation that is done.
    /// Its [`Reply`] can cancel the work.
    pub fn report_with_progress<R: Reply>(
        &self,
        table: Option<&Table>,
        options: &ReportOptions,
        wording: Wording<'_>,
        callback: &(dyn Fn(f64) -> R + Sync),
    ) -> Result<Page> {
        let progress: Progress<'_> = &|share| callback(share).into_result();
        let assessment = match table {
            Some(table) => Assessment::of(self, table, progress)?,
            None => Assessment::Unmeasured("no rows were given".into()),
        };
        let mut draft = Draft {
            page: Page::new(""),
            warnings: Vec::new(),
            table,
            tested: assessment.measured().and_then(|measured| measured.tested.as_ref()),
            shows_cases: options.cases,
        };
        assessment.measured().into_iter().for_each(|found| self.add_quality(&mut draft, found));
        with_model!(self, |model| model.illustrate(&mut draft))?;
        self.add_printing(&mut draft, wording);

        let subject = self.target().map(|target| format!(" of {}", target.name()));
        let mut page = Page::new(format!("A {} model{}", self.kind(), subject.unwrap_or_default()));
        page.findings(opening::findings(self, &assessment, draft.warnings, wording));
        page.paragraph(match options.cases {
            true => "This page shows single rows. Share it as you would share them.".into(),
            false => (Message::from("This page shows no single row; ")
                + Remedy::option("cases")
                + " allows them.")
                .worded(wording),
        });
        page.append(draft.page);
        Ok(page)
    }

    /// Narrows a reader to the columns that a [`report`](Self::report) uses.
    pub fn report_reader(&self, reader: Reader) -> Result<Reader> {
        let fitting = with_model!(self, |model| model.fitting())?;
        let is_unread = |field: &Field| self.schema().column(field.name()).is_err();
        let mut others: Vec<Field> = fitting.columns().filter(is_unread).collect();
        others.dedup_by(|a, b| a.name() == b.name());
        let reader = self.reader(reader).optional_fields(self.target());
        Ok(reader.optional_fields(&others).every_row(false))
    }

    fn add_quality(&self, draft: &mut Draft<'_>, measured: &Measured) {
        draft.page.heading("Quality");
        measured.summary.add_to(&mut draft.page);
        draft.page.paragraph("After ± stands the standard error.");
        measured.over_time.iter().for_each(|chart| _ = draft.page.figure(chart));
        let Some(target) = self.target() else { return };
        classes::add(&mut draft.page, target.name(), &measured.scorecard.quality());
        numbers::add(draft, target.name());
    }

    fn add_printing(&self, draft: &mut Draft<'_>, wording: Wording<'_>) {
        let printed = with_model!(self, |model| model.printing(draft));
        let page = &mut draft.page;
        page.heading("The model in words")
            .preformatted(&printed[..printed.floor_char_boundary(PRINTED_BYTES)]);
        if printed.len() > PRINTED_BYTES {
            page.paragraph("It goes on: the model itself prints all of it.");
        }
        for note in self.notes().iter().take(LISTED_NOTES) {
            page.paragraph(format!("Note: {}.", note.message().worded(wording)));
        }
    }
}
