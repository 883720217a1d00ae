//! What clusters save and what they lose: Figs 2 to 4 and 6, and Table 1.

use glassbox_report::Chart;

use super::protocol::{C_CBR, CBR, CLUSTERS, Experiment, Method, Trial, mean};
use crate::reproduce::{Cell, Findings, Spread, Verdict};

pub(super) fn report(experiment: &Experiment, findings: &mut Findings) {
    by_clusters(experiment, findings);
    best_count(findings);
    by_position(experiment, findings);
}

/// Adds a line through the means over seeds, in a band of their range.
pub(super) fn with_spread(
    chart: Chart,
    name: &str,
    points: impl Iterator<Item = (f64, Vec<f64>)>,
) -> Chart {
    let points: Vec<(f64, Spread)> = points.map(|(x, values)| (x, Spread::of(values))).collect();
    let chart = chart.band(name, points.iter().map(|(x, y)| (*x, y.least, y.greatest)));
    chart.line(name, points.iter().map(|(x, y)| (*x, y.mean)))
}

/// Whether a relation holds in each seed.
pub(super) fn in_each_seed(first: &[f64], second: &[f64], holds: fn(f64, f64) -> bool) -> Verdict {
    Verdict::over_seeds(first.iter().zip(second).map(|(&first, &second)| holds(first, second)))
}

fn by_clusters(experiment: &Experiment, findings: &mut Findings) {
    let means = |clusters, measure| experiment.means(Method::Clusters(clusters), measure);
    let header = [
        "Clusters",
        "Paper: time",
        "Time",
        "Cost",
        "Paper: accuracy",
        "Accuracy",
        "Paper: distance",
        "Neighbour distance",
    ];
    let table = findings.table("Figs 2 to 4: C-CBR by number of clusters", header);
    for (clusters, &seconds) in CLUSTERS.into_iter().zip(&experiment.seconds) {
        let [time, accuracy, distance] = match clusters {
            1 => ["90", "0.87", ""],
            5 => ["34.1", "0.87", "0.47"],
            10 => ["45% less than with 5", "", ""],
            30 => ["", "0.854, in its Table 3", "1.01"],
            _ => [""; 3],
        };
        let cells = [
            Cell::text(time),
            Cell::timing(seconds),
            Cell::spread(means(clusters, |trial| trial.cost), 1),
            Cell::text(accuracy),
            Cell::spread(means(clusters, |trial| trial.correct), 3),
            Cell::text(distance),
            Cell::spread(means(clusters, |trial| trial.distance), 3),
        ];
        table.row(clusters, cells);
    }
    let chart = |title, y, measure: fn(&Trial) -> f64| {
        let points =
            CLUSTERS.into_iter().map(|clusters| (clusters as f64, means(clusters, measure)));
        with_spread(Chart::new(title, "Clusters", y), "Ours", points)
    };
    let times =
        CLUSTERS.iter().zip(&experiment.seconds).map(|(&count, time)| (count as f64, time * 1e6));
    let accuracy = chart("Fig 3: accuracy of C-CBR", "Accuracy", |trial| trial.correct);
    let distance =
        chart("Fig 4: distance to the neighbours", "Mean distance", |trial| trial.distance);
    findings
        .figure(
            Chart::new("Fig 2: query time of C-CBR", "Clusters", "Time per query (µs)")
                .line("", times),
        )
        .figure(chart("Fig 2: cost of C-CBR", "Distances per query", |trial| trial.cost))
        .figure(accuracy.points("Paper", [(1.0, 0.87), (5.0, 0.87)]))
        .figure(distance.points("Paper", [(5.0, 0.47), (30.0, 1.01)]));

    let [one, ten, thirty] = [1, 10, 30].map(|clusters| mean(means(clusters, |trial| trial.cost)));
    findings.claim(
        "Fig 2: the work of a query falls steeply up to 10 clusters, and then flattens",
        "holds if 10 clusters give at least 90% of the saving of 30, weak if 75%",
        format!("cost {one:.0}, {ten:.0} and {thirty:.0} with 1, 10 and 30 clusters"),
        Verdict::of(one - ten >= 0.9 * (one - thirty), one - ten >= 0.75 * (one - thirty)),
    );
    let [one, thirty] = [1, 30].map(|clusters| means(clusters, |trial| trial.correct));
    findings.claim(
        "Fig 3: accuracy is lower with 30 clusters than with 1",
        "a lower accuracy",
        format!("{:.3} against {:.3}", mean(thirty.clone()), mean(one.clone())),
        in_each_seed(&thirty, &one, |thirty, one| thirty < one),
    );
    let [five, thirty] = [5, 30].map(|clusters| mean(means(clusters, |trial| trial.distance)));
    findings.claim(
        "Fig 4: the distance to the neighbours doubles from 5 clusters to 30",
        "holds if it grows by at least 80%, weak if by 40%",
        format!("{five:.3} to {thirty:.3}"),
        Verdict::of(thirty >= 1.8 * five, thirty >= 1.4 * five),
    );
}

fn best_count(findings: &mut Findings) {
    let costs = (1..=100).map(f64::from).map(|clusters| (clusters, clusters + 100.0 / clusters));
    let (clusters, least) =
        costs.clone().fold((0.0, f64::MAX), |best, next| if next.1 < best.1 { next } else { best });
    findings.figure(
        Chart::new(
            "Fig 6: cost with 100 cases in equal clusters",
            "Clusters",
            "Distances per query",
        )
        .line("", costs),
    );
    findings.claim(
        "Fig 6: with 100 cases, the cost is least at 10 clusters",
        "holds if K + 100 / K is least at K = 10",
        format!("least, {least}, at {clusters}"),
        Verdict::of(clusters == 10.0, false),
    );
}

fn by_position(experiment: &Experiment, findings: &mut Findings) {
    let places: [fn(f64) -> bool; 2] = [|offset| offset < 0.9, |offset| offset >= 0.9];
    let means =
        |method, measure| places.map(|place| experiment.means_where(method, measure, place));
    let accuracy = means(C_CBR, |trial| trial.correct);
    let (distance, scanned) =
        (means(C_CBR, |trial| trial.distance), means(CBR, |trial| trial.correct));
    let header = [
        "Queries",
        "Paper: accuracy",
        "Accuracy",
        "Paper: distance",
        "Neighbour distance",
        "Accuracy of CBR",
    ];
    let table = findings.table("Table 1: C-CBR within and beyond 90% of the radius", header);
    for (at, paper) in
        [["Centre", "0.858", "0.965"], ["Boundary", "0.812", "1.436"]].into_iter().enumerate()
    {
        let ours = |values: &[Vec<f64>; 2]| Cell::spread(values[at].clone(), 3);
        table.row(
            paper[0],
            [
                Cell::text(paper[1]),
                ours(&accuracy),
                Cell::text(paper[2]),
                ours(&distance),
                ours(&scanned),
            ],
        );
    }
    findings.claim(
        "Table 1: boundary queries are answered worse",
        "a lower accuracy beyond 90% of the radius",
        format!(
            "{:.3} against {:.3}; but a full scan also scores only {:.3} on them",
            mean(accuracy[1].clone()),
            mean(accuracy[0].clone()),
            mean(scanned[1].clone()),
        ),
        in_each_seed(&accuracy[1], &accuracy[0], |boundary, centre| boundary < centre),
    );

    findings.note(
        "The paper's neighbour distances are far above ours. Scaling the columns afresh over each \
         query and its cluster, which makes clusters incomparable, brings ours near them: see the diagnostic table.",
    );
    let [centre, boundary] = means(C_CBR, |trial| trial.rescaled_distance);
    let all =
        |clusters| experiment.means(Method::Clusters(clusters), |trial| trial.rescaled_distance);
    let header = ["Queries", "Paper", "Neighbour distance"];
    let table =
        findings.table("Diagnostic: distances with columns scaled within each cluster", header);
    for (name, paper, ours) in [
        ("All, 5 clusters", "0.47", all(5)),
        ("All, 30 clusters", "1.01", all(30)),
        ("Centre", "0.965", centre),
        ("Boundary", "1.436", boundary),
    ] {
        table.row(name, [Cell::text(paper), Cell::spread(ours, 3)]);
    }
}
