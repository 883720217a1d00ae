//! The paper's claims, each judged seed by seed.

use std::ops::Range;

use super::protocol::{Run, Trace};
use crate::reproduce::{Findings, Spread, Verdict};

/// A statement, what it means for one seed, and whether that is so.
type Claim = (&'static str, &'static str, fn(&Run) -> bool);

const LOWEST_ERROR: &str = "SDT has the lowest error";
const BETTER_LATER: &str = "SDT is similar to the trees at first, and better later";

const CLAIMS: [Claim; 9] = [
    (LOWEST_ERROR, "SDT errs less than DT1 and DT2", |[dt1, dt2, sdt, _]| {
        sdt.mean_error() < dt1.mean_error().min(dt2.mean_error())
    }),
    (
        BETTER_LATER,
        "its error is within 3 points of their mean at the first three points, and below both at the last three",
        |run| is_similar_at_first(run) && is_better_later(run),
    ),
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

/// The mean error of DT1, DT2 and SDT at some of the points.
fn errors_at([dt1, dt2, sdt, _]: &Run, points: Range<usize>) -> [f64; 3] {
    [dt1, dt2, sdt].map(|trace| Spread::of(trace.errors[points.clone()].to_vec()).mean)
}

fn is_similar_at_first(run: &Run) -> bool {
    let [dt1, dt2, sdt] = errors_at(run, 0..3);
    (sdt - dt1.midpoint(dt2)).abs() <= 3.0
}

fn is_better_later(run: &Run) -> bool {
    let [dt1, dt2, sdt] = errors_at(run, 6..9);
    sdt < dt1.min(dt2)
}

fn swing(trace: &Trace) -> f64 {
    let deviations = trace.errors.map(|error| error - trace.mean_error());
    deviations.iter().map(|deviation| deviation * deviation).sum()
}

pub(super) fn judge(findings: &mut Findings, runs: &[Run]) {
    let seeds = |is_true: fn(&Run) -> bool| runs.iter().filter(|run| is_true(run)).count();
    for (statement, meaning, is_true) in CLAIMS {
        let mut evidence = format!("true in {} of {} seeds", seeds(is_true), runs.len());
        if statement == BETTER_LATER {
            let (first, later) = (seeds(is_similar_at_first), seeds(is_better_later));
            evidence += &format!(": alike at first in {first}, and better later in {later}");
        }
        let verdict = Verdict::over_seeds(runs.iter().map(is_true));
        let claim = findings.claim(statement, meaning, evidence, verdict);
        if statement == LOWEST_ERROR {
            let error =
                |method: usize| Spread::of(runs.iter().map(|run| run[method].mean_error())).mean;
            claim.headline(
                "Merged rules err less than one tree on all rows, or on the latest",
                "26.2% against 29.1% and 28.8%",
                format!("{:.1}% against {:.1}% and {:.1}%", error(2), error(0), error(1)),
            );
        }
    }
}
