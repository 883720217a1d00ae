//! Looking for a column that gives the target away.
//!
//! Put the rows in order of one column. If neighbours then have nearly the same target, that column
//! alone predicts it, whatever the shape of the relation.

use rand::seq::SliceRandom;

use crate::internal::numeric::random;
use crate::text::quoted;
use crate::{Column, Kind, Note, Table};

/// A glance at few rows clears most columns.
const GLANCE: Look = Look { rows: 100, max_share: 0.5 };
const CLOSE_LOOK: Look = Look { rows: 2000, max_share: 0.05 };
/// With fewer differences between random neighbours, few between sorted ones may be luck.
const MIN_DIFFERENCES: usize = 12;
const NAMED_COLUMNS: usize = 5;

struct Look {
    rows: usize,
    /// The most that sorted neighbours may differ, as a share of how random ones do.
    max_share: f64,
}

/// A note on the inputs that each predict the target almost perfectly, if there are any.
pub fn note(inputs: &Table, target: &Column) -> Option<Note> {
    let mut random = random::seeded(0);
    let mut rows = random::sample(target.row_count(), CLOSE_LOOK.rows, &mut random);
    rows.shuffle(&mut random);
    rows.retain(|&row| !target.encoded(row).is_nan());
    let is_suspect = |column: &&Column| {
        GLANCE.tells(column, target, &rows) != Some(false)
            && CLOSE_LOOK.tells(column, target, &rows) == Some(true)
    };
    let suspects = inputs.columns().iter().filter(is_suspect).take(NAMED_COLUMNS);
    let names: Vec<String> = suspects.map(|column| quoted(column.name())).collect();
    let subject = match &names[..] {
        [] => return None,
        [only] => format!("column {only} alone"),
        _ => format!("each of the columns {} alone", names.join(", ")),
    };
    Some(Note::remark(format!(
        "{subject} predicts {} almost perfectly, so it may leak the answer; leave it out if it is not known beforehand",
        quoted(target.name())
    )))
}

impl Look {
    /// `None` if the target hardly varies among the first of the shuffled `rows`.
    fn tells(&self, column: &Column, target: &Column, rows: &[usize]) -> Option<bool> {
        let cells = |&row: &usize| [column.encoded(row), target.encoded(row)];
        let mut pairs: Vec<[f64; 2]> = rows.iter().take(self.rows).map(cells).collect();
        let is_class = target.field().kind() == Kind::Category;
        let difference = |pair: &[[f64; 2]]| {
            let difference = (pair[0][1] / 2.0 - pair[1][1] / 2.0).abs();
            if is_class { f64::from(difference > 0.0) } else { difference / self.rows as f64 }
        };
        let random: Vec<f64> = pairs.windows(2).map(difference).filter(|&gap| gap > 0.0).collect();
        if random.len() < MIN_DIFFERENCES {
            return None;
        }
        // Gaps sort together, and ties stay shuffled.
        pairs.sort_by(|a, b| a[0].total_cmp(&b[0]));
        // Categories have no order, so only rows of the same one are neighbours.
        let is_ordered = column.field().kind() == Kind::Number;
        let neighbours = || {
            pairs.windows(2).filter(|pair| is_ordered || pair[0][0].total_cmp(&pair[1][0]).is_eq())
        };
        let compared = neighbours().count() as f64 / (pairs.len() - 1) as f64;
        if compared < 0.5 {
            return None;
        }
        // Even a perfect column must pass from each class to the next.
        let steps = if is_class && is_ordered {
            target.labels().len().min(pairs.len() / 10).max(1) - 1
        } else {
            0
        };
        let sorted = neighbours().map(difference).sum::<f64>() - steps as f64;
        Some(sorted <= self.max_share * compared * random.iter().sum::<f64>())
    }
}
