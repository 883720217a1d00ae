//! The paper's claims, each judged seed by seed.

use super::protocol::{Run, Trace};
use crate::reproduce::{Findings, Spread, Verdict};

/// A statement, what it means for one seed, and whether that is so.
type Claim = (&'static str, &'static str, fn(&Run) -> bool);

const CLAIMS: [Claim; 8] = [
    ("SDT has the lowest error", "SDT errs less than DT1 and DT2", |[dt1, dt2, sdt, _]| {
        sdt.mean_error() < dt1.mean_error().min(dt2.mean_error())
    }),
    ("DT2 is a little better than DT1", "DT2 errs less than DT1", |[dt1, dt2, ..]| {
        dt2.mean_error() < dt1.mean_error()
    }),
    ("DT2 stays under 30 rules", "it does so at all nine points", |[_, dt2, ..]| {
        dt2.rules.iter().all(|&rules| rules < 30.0)
    }),
    (
        "DT1's rules keep growing",
        "their mean rises from each three points to the next",
        |[dt1, ..]| {
            dt1.rules.chunks(3).map(|three| three.iter().sum::<f64>()).is_sorted_by(|a, b| a < b)
        },
    ),
    ("SDT ends with fewer rules than DT1", "it has fewer at 3,800 rows", |[dt1, _, sdt, _]| {
        sdt.final_rules() < dt1.final_rules()
    }),
    (
        "SDT's rules grow linearly",
        "after 2,000 rows they grow at least half as fast as before",
        |[_, _, sdt, _]| {
            (sdt.rules[8] - sdt.rules[4]) / 1800.0 >= 0.5 * (sdt.rules[4] - sdt.rules[0]) / 1900.0
        },
    ),
    (
        "DT1's error rises once the pattern has moved, then eases",
        "it is higher at 1,000 rows than at 100, and than its mean at the last three points",
        |[dt1, ..]| dt1.errors[2] > dt1.errors[0].max(Spread::of(dt1.errors[6..].to_vec()).mean),
    ),
    (
        "DT2's error swings most",
        "its variance over the points is the highest",
        |[dt1, dt2, sdt, _]| swing(dt2) > swing(dt1).max(swing(sdt)),
    ),
];

fn swing(trace: &Trace) -> f64 {
    let deviations = trace.errors.map(|error| error - trace.mean_error());
    deviations.iter().map(|deviation| deviation * deviation).sum()
}

pub(super) fn judge(findings: &mut Findings, runs: &[Run]) {
    for (statement, meaning, is_true) in CLAIMS {
        let seeds = runs.iter().filter(|run| is_true(run)).count();
        findings.claim(
            statement,
            format!("{meaning}; {}", Verdict::SEEDS_RULE),
            format!("true in {seeds} of {} seeds", runs.len()),
            Verdict::over_seeds(runs.iter().map(is_true)),
        );
    }
}
