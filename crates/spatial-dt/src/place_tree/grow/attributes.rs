//! The best test of a single column.

use std::f64::consts::LN_2;

use core_data::MISSING;
use core_data::internal::numeric::ln;

use super::data::{Attribute, Codes};
use super::sampling::Candidates;
use super::sweep::{Best, Cut, Group, Histogram};
use crate::place_tree::test::{ANY_VALUE, Measure, Test};

#[derive(Default)]
pub(super) struct AttributeSearch(Histogram);

impl AttributeSearch {
    pub(super) fn run(&mut self, group: &Group<'_>, candidates: &mut Candidates) -> Best<Test> {
        let mut best = Best::new();
        for attribute in group.data.attributes.iter().filter(|_| candidates.tries()) {
            match attribute {
                Attribute::Number { column, edges, bins } => {
                    self.0
                        .count(group, edges.len() + 2, group.rows, |row| bins[row as usize].into());
                    self.number(group, *column, edges, &mut best);
                }
                &Attribute::Category { column, levels, ref codes } => {
                    match codes {
                        Codes::Few(codes) => self
                            .0
                            .count(group, levels + 1, group.rows, |row| codes[row as usize].into()),
                        Codes::Many(codes) => self.0.count(group, levels + 1, group.rows, |row| {
                            levels.min(codes[row as usize] as usize)
                        }),
                    }
                    self.category(group, column, &mut best);
                }
            }
        }
        best
    }

    /// Gaps are tried on each side.
    fn number(&mut self, group: &Group<'_>, column: usize, edges: &[f64], best: &mut Best<Test>) {
        let gap_bin = edges.len() as u32 + 1;
        for gaps_pass in [false, true] {
            let order = &mut self.0.order;
            match (gaps_pass, order.last() == Some(&gap_bin)) {
                (true, true) => order.rotate_right(1),
                (true, false) => break,
                (false, _) => {}
            }
            let Some(Cut { position, gain, choices }) = self.0.sweep(group) else { continue };
            let (last, next) = (self.0.order[position], self.0.order[position + 1]);
            if last != gap_bin {
                let threshold = if next == gap_bin { ANY_VALUE } else { edges[last as usize] };
                let measure = Measure::Number(column);
                best.offer(gain, ln(choices), || Test::AtMost {
                    measure,
                    threshold,
                    softness: 0.0,
                    gaps_pass,
                });
            }
        }
    }

    /// The test lists the smaller side, so that unseen categories go to the larger.
    fn category(&mut self, group: &Group<'_>, column: usize, best: &mut Best<Test>) {
        for &run in group.contrasts() {
            self.0.order_by_share(group, run);
            let Some(Cut { position, gain, choices }) = self.0.sweep(group) else { continue };
            best.offer(gain, if choices > 1.0 { choices * LN_2 } else { 0.0 }, || {
                let Histogram { order, totals, .. } = &self.0;
                let (before, after) = order.split_at(position + 1);
                let rows: usize = before.iter().map(|&bin| totals[bin as usize] as usize).sum();
                let smaller = if 2 * rows <= group.rows.len() { before } else { after };
                let level =
                    |&bin: &u32| if bin as usize + 1 == totals.len() { MISSING } else { bin };
                let mut levels: Vec<u32> = smaller.iter().map(level).collect();
                levels.sort_unstable();
                Test::Among { column, levels }
            });
        }
    }
}
