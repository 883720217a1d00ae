//! A report in the making.

use core_data::{Bounds, Message, Table};
use glassbox_report::Page;

/// Unless single rows are asked for, no mark, leaf or line of a page stands for fewer rows than this.
const MIN_ROWS: usize = 3;

/// What each kind of model adds its part of a report to.
pub(crate) struct Draft<'a> {
    pub page: Page,
    /// What to beware of, for the opening lines. Each is a sentence without its final stop.
    pub warnings: Vec<Message>,
    /// The given rows, which may lack the target.
    pub table: Option<&'a Table>,
    pub tested: Option<&'a Tested>,
    pub shows_cases: bool,
}

/// Rows, and the numbers predicted for them by a model that had not learned from them.
pub(crate) struct Tested {
    pub rows: Table,
    pub actual: Vec<f64>,
    /// NaN for a row that was not tested.
    pub predicted: Vec<f64>,
    pub bounds: Option<Bounds>,
    /// Whether the rows are new to the report's own model.
    pub are_new: bool,
}

impl Draft<'_> {
    /// The fewest rows that anything on the page may stand for.
    pub(crate) fn min_rows(&self) -> usize {
        if self.shows_cases { 0 } else { MIN_ROWS }
    }
}
