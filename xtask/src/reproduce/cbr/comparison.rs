//! DMC-CBR against CBR and C-CBR: Figs 10 to 13, and Tables 2 and 3.

use cbr_cluster::Retrieval;
use core_data::internal::numeric::median;
use core_data::significance::{rank_sum, signed_rank};
use glassbox_report::{BarChart, Chart};

use super::protocol::{
    C_CBR, CBR, CENTRES, DMC_CBR, Experiment, Fold, Method, REACHES, Trial, WHOLE, mean,
};
use super::trade_off::{in_each_seed, with_spread};
use crate::reproduce::{Cell, Findings, Spread, Verdict};

pub(super) fn report(experiment: &Experiment, findings: &mut Findings) {
    by_boundary(experiment, findings);
    methods(experiment, findings);
    significance(experiment, findings);
    boundary_folds(experiment, findings);
}

fn by_boundary(experiment: &Experiment, findings: &mut Findings) {
    let means = |centre, measure| {
        experiment.means(Method::Other(Retrieval::Merged { centre, whole: false }), measure)
    };
    let accuracy = |centre| means(centre, |trial| trial.correct);
    let width = |centre: f64| (100.0 * (1.0 - centre)).round();
    let table = findings
        .table("Fig 10: DMC-CBR by width of the boundary", ["Boundary", "Accuracy", "Cost"]);
    for centre in CENTRES {
        let cells =
            [Cell::spread(accuracy(centre), 3), Cell::spread(means(centre, |trial| trial.cost), 1)];
        table.row(format!("{}%", width(centre)), cells);
    }
    let chart = Chart::new("Fig 10: accuracy of DMC-CBR", "Boundary (% of the radius)", "Accuracy");
    findings.figure(with_spread(
        chart,
        "Ours",
        CENTRES.into_iter().map(|centre| (width(centre), accuracy(centre))),
    ));
    findings.claim(
        "Fig 10: accuracy rises as the boundary widens from 5% to 40%",
        "a higher accuracy at 40%",
        format!("{:.3} to {:.3}", mean(accuracy(0.95)), mean(accuracy(0.6))),
        in_each_seed(&accuracy(0.6), &accuracy(0.95), |wide, narrow| wide > narrow),
    );
}

fn methods(experiment: &Experiment, findings: &mut Findings) {
    let accuracy = |method| experiment.means(method, |trial| trial.correct);
    let cost = |method| experiment.means(method, |trial| trial.cost);
    let recall = |method| experiment.means(method, |trial| trial.recall);
    let ours = |method| {
        [
            Cell::spread(accuracy(method), 3),
            Cell::spread(cost(method), 1),
            Cell::spread(recall(method), 3),
        ]
    };
    let rows = [
        ("CBR", CBR, 0.870, 900.0),
        ("DMC-CBR", DMC_CBR, 0.865, 87.0),
        ("DMC-CBR, whole second cluster", WHOLE, 0.865, 87.0),
        ("C-CBR, 30 clusters", C_CBR, 0.854, 66.0),
        ("C-CBR, clusters picked per fold", Method::Picked, 0.854, 66.0),
    ];
    let header = ["Method", "Paper: accuracy", "Paper: cost", "Accuracy", "Cost", "Recall"];
    let table = findings.table("Table 3, Figs 11 and 13: the three methods", header);
    for (name, method, accuracy, cost) in rows {
        table.row(
            name,
            [Cell::text(format!("{accuracy:.3}")), Cell::text(cost)]
                .into_iter()
                .chain(ours(method)),
        );
    }
    let bars = |title, value, paper: [f64; 5], measure: fn(&Trial) -> f64| {
        let chart = BarChart::new(title, value, rows.map(|row| row.0)).series("Paper", paper);
        chart.series("Ours", rows.map(|row| mean(experiment.means(row.1, measure))))
    };
    findings
        .figure(bars("Fig 11: accuracy", "Accuracy", rows.map(|row| row.2), |trial| trial.correct));
    findings
        .figure(bars(
            "Fig 13: the cost of retrieving cases",
            "Distances per query",
            rows.map(|row| row.3),
            |trial| trial.cost,
        ))
        .headline_figure();

    let table = findings
        .table("Not in the paper, in its setting", ["Method", "Accuracy", "Cost", "Recall"]);
    for reach in REACHES {
        table.row(
            format!("Adaptive, reach {reach}"),
            ours(Method::Other(Retrieval::Adaptive { reach })),
        );
    }
    table.row("Exact box tree", ours(Method::Other(Retrieval::Exact)));
    let other_rows = Cell::spread(experiment.random_rows.clone(), 3);
    table.row("CBR on 1,000 random rows", [other_rows, Cell::text(""), Cell::text("")]);

    let [scan, merged, clustered] = [CBR, DMC_CBR, C_CBR].map(accuracy);
    let (saving, loss) =
        (1.0 - mean(cost(DMC_CBR)) / mean(cost(CBR)), mean(scan.clone()) - mean(merged.clone()));
    findings
        .claim(
            "Table 3: DMC-CBR saves 90% of CBR's cost at about its accuracy",
            "holds if it saves at least 90% and loses at most 0.005, weak if 80% and 0.01",
            format!("saves {:.1}%, loses {loss:.3}", 100.0 * saving),
            Verdict::of(saving >= 0.9 && loss <= 0.005, saving >= 0.8 && loss <= 0.01),
        )
        .headline(
            "Searching two clusters saves 90% of the work, at about the same accuracy",
            "87 distances a query against 900; accuracy 0.865 against 0.870",
            format!(
                "{:.0} against {:.0}; accuracy {:.3} against {:.3}",
                mean(cost(DMC_CBR)),
                mean(cost(CBR)),
                mean(merged.clone()),
                mean(scan.clone())
            ),
        );
    findings.claim(
        "Merging retrieves better than one cluster",
        "a higher recall",
        format!("recall {:.3} against {:.3}", mean(recall(DMC_CBR)), mean(recall(C_CBR))),
        in_each_seed(&recall(DMC_CBR), &recall(C_CBR), |merged, clustered| merged > clustered),
    );
    let gain =
        Spread::of(merged.iter().zip(&clustered).map(|(merged, clustered)| merged - clustered));
    let ordered =
        (0..scan.len()).filter(|&seed| scan[seed] > merged[seed] && merged[seed] > clustered[seed]);
    findings.claim(
        "Table 3: DMC-CBR is 0.011 more accurate than C-CBR",
        "holds if the mean gain is at least 0.008, weak if it is above 0",
        format!(
            "gain {gain:.3}; the paper's order of the three in {} of {} seeds",
            ordered.count(),
            scan.len()
        ),
        Verdict::of(gain.mean >= 0.008, gain.mean > 0.0),
    );
}

/// In each fold, the correct answers to the queries at an offset of at least `least_offset`.
fn correct_counts(folds: &[Fold], method: Method, least_offset: f64) -> Vec<f64> {
    let count = |fold: &Fold| {
        let trials = fold.trials(method).iter().filter(|trial| trial.offset >= least_offset);
        trials.map(|trial| trial.correct).sum()
    };
    folds.iter().map(count).collect()
}

fn significance(experiment: &Experiment, findings: &mut Findings) {
    findings.note("The paper names the rank-sum test. Its folds are paired, so the signed-rank test is shown too.");
    let p_values = |first, second| {
        [rank_sum, signed_rank].map(|test| {
            let p = |folds: &Vec<Fold>| {
                test(&correct_counts(folds, first, 0.0), &correct_counts(folds, second, 0.0)).p
            };
            experiment.seeds.iter().map(p).collect::<Vec<f64>>()
        })
    };
    let (against_scan, against_clustered) = (p_values(CBR, DMC_CBR), p_values(DMC_CBR, C_CBR));
    let header = ["Hypothesis", "Paper: p", "Median rank-sum p", "Median signed-rank p"];
    let table = findings.table("Table 2: one-sided tests on the 10 folds", header);
    for (name, paper, ours) in [
        ("CBR beats DMC-CBR", "0.2059", &against_scan),
        ("DMC-CBR beats C-CBR", "0.0655", &against_clustered),
    ] {
        let medians = ours.iter().map(|p| Cell::number(median(p).unwrap_or(f64::NAN), 2));
        table.row(name, [Cell::text(paper)].into_iter().chain(medians));
    }
    for (statement, ours, is_significant) in [
        (
            "Table 2: CBR is not significantly better than DMC-CBR (rank-sum, 10%)",
            against_scan,
            false,
        ),
        (
            "Table 2: DMC-CBR is significantly better than C-CBR (rank-sum, 10%)",
            against_clustered,
            true,
        ),
    ] {
        let [unpaired, paired] = ours.each_ref().map(|p| p.iter().filter(|&&p| p < 0.1).count());
        findings.claim(
            statement,
            if is_significant { "p is below 0.1" } else { "p is at least 0.1" },
            format!(
                "p is below 0.1 in {unpaired} of {} seeds; by signed rank, in {paired}",
                ours[0].len()
            ),
            Verdict::over_seeds(ours[0].iter().map(|&p| (p < 0.1) == is_significant)),
        );
    }
}

fn boundary_folds(experiment: &Experiment, findings: &mut Findings) {
    const CENTRE: f64 = 0.6;
    let wins = |winner, loser| {
        let wins = |folds: &Vec<Fold>| {
            let pairs = correct_counts(folds, winner, CENTRE)
                .into_iter()
                .zip(correct_counts(folds, loser, CENTRE));
            pairs.filter(|(winner, loser)| winner > loser).count() as f64
        };
        experiment.seeds.iter().map(wins).collect::<Vec<f64>>()
    };
    let accuracy = |method| {
        Cell::spread(
            experiment.means_where(method, |trial| trial.correct, |offset| offset >= CENTRE),
            3,
        )
    };
    findings
        .table(
            "Fig 12: boundary queries",
            ["Method", "Paper: folds ahead", "Folds ahead", "Accuracy"],
        )
        .row("DMC-CBR", [Cell::text(8), Cell::spread(wins(DMC_CBR, C_CBR), 1), accuracy(DMC_CBR)])
        .row("C-CBR", [Cell::text(""), Cell::spread(wins(C_CBR, DMC_CBR), 1), accuracy(C_CBR)]);
    let ahead = Spread::of(wins(DMC_CBR, C_CBR));
    findings.claim(
        "Fig 12: on boundary queries DMC-CBR is ahead of C-CBR in 8 of 10 folds",
        "holds if it is ahead in at least 7 on average, weak if in more than 5",
        format!("ahead in {ahead:.1}"),
        Verdict::of(ahead.mean >= 7.0, ahead.mean > 5.0),
    );
    let by_fold = |method| {
        experiment.seeds[0].iter().map(move |fold| {
            mean(
                fold.trials(method)
                    .iter()
                    .filter(|trial| trial.offset >= CENTRE)
                    .map(|trial| trial.correct),
            )
        })
    };
    let folds = (1..=experiment.seeds[0].len()).map(|fold| format!("Fold {fold}"));
    let chart = BarChart::new("Fig 12: boundary queries, first seed", "Accuracy", folds);
    findings.figure(chart.series("DMC-CBR", by_fold(DMC_CBR)).series("C-CBR", by_fold(C_CBR)));
}
