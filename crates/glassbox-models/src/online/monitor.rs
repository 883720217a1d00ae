//! Reports on a model while it follows a stream.

use core_data::text::count;
use stream_dt::{Live, Status};

use super::contest::Contest;
use crate::scoring::shown;
use crate::summary::{Summary, key};

/// A change is reported once the rules have had so many rows to follow it.
const SETTLING_ROWS: u64 = 1024;
/// Text shows so many of the rules that came, and of those that went.
const SHOWN_RULES: usize = 3;

#[derive(Debug)]
pub(super) struct Monitor {
    pub contest: Contest,
    /// The rules as they were lately, or before the change that is still to be reported.
    earlier_rules: Vec<String>,
    earlier_rows: u64,
    latest_change: Option<u64>,
    unreported_change: Option<u64>,
}

impl Monitor {
    pub(super) fn new(model: &impl Live) -> Self {
        let Status { rows, delay, latest_change, .. } = model.status();
        Self {
            contest: Contest::new(delay),
            earlier_rules: model.rule_conditions(),
            earlier_rows: rows,
            latest_change,
            unreported_change: None,
        }
    }

    /// Call this whenever the model has learned.
    pub(super) fn watch(&mut self, model: &impl Live) {
        let Status { rows, latest_change, .. } = model.status();
        if std::mem::replace(&mut self.latest_change, latest_change) != latest_change {
            self.unreported_change = self.unreported_change.or(latest_change);
        }
        if self.unreported_change.is_none() && rows >= self.earlier_rows + SETTLING_ROWS {
            (self.earlier_rules, self.earlier_rows) = (model.rule_conditions(), rows);
        }
    }

    /// The quality since the last report, and the first change of concept since the last one told.
    pub(super) fn reports(&mut self, model: &impl Live) -> Vec<Summary> {
        let status = model.status();
        let change = self.unreported_change.take_if(|row| status.rows >= *row + SETTLING_ROWS);
        let change = change.map(|row| self.change(row, model));
        change.into_iter().chain(self.quality(status)).collect()
    }

    fn quality(&mut self, Status { rows, rules, .. }: Status) -> Option<Summary> {
        let tally = Some(std::mem::take(&mut self.contest.tally)).filter(|tally| tally.rows > 0)?;
        let metric = tally.metric();
        let text = format!(
            "row {rows}: {metric} {} on the last {}; repeating the latest label has {}",
            shown(metric, tally.model()),
            count(tally.rows as usize, "row"),
            shown(metric, tally.baseline()),
        );
        Some(
            Summary::default()
                .text(text)
                .detail("event", "quality")
                .detail("row", rows)
                .detail("recent_rows", tally.rows)
                .detail(&key(metric), tally.model())
                .detail("no_change", tally.baseline())
                .detail("rules", rules),
        )
    }

    fn change(&mut self, row: u64, model: &impl Live) -> Summary {
        let before = std::mem::replace(&mut self.earlier_rules, model.rule_conditions());
        self.earlier_rows = model.status().rows;
        let mut summary = Summary::default()
            .text(format_args!("row {row}: the concept changed near here"))
            .detail("event", "change")
            .detail("row", row);
        let after = &self.earlier_rules;
        for (name, all, others) in [("came", after, &before), ("went", &before, after)] {
            let rules: Vec<_> = all.iter().filter(|rule| !others.contains(rule)).collect();
            let lines = rules.iter().take(SHOWN_RULES).map(|rule| format!("  {name}: {rule}"));
            summary = lines.fold(summary, Summary::text).detail(name, rules);
        }
        summary
    }
}
