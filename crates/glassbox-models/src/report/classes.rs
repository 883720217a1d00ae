//! The pictures of a classifier's quality. They come from tallies, so they show no row.

use core_data::metrics::{Quality, Tie};
use glassbox_report::{Chart, HeatMap, Page};

const CONFUSED_CLASSES: usize = 26;
const CURVED_CLASSES: usize = 5;
/// A curve has at most about twice this many points.
const CURVE_STEPS: f64 = 200.0;
/// A point of a calibration curve spans so much probability, and holds at least so many rows.
const BIN_WIDTH: f64 = 0.1;
const MIN_BIN_ROWS: f64 = 20.0;

type Point = (f64, f64);

pub(super) fn add(page: &mut Page, target: &str, quality: &Quality) {
    let confusion = quality.confusion();
    let mut classes: Vec<u32> = (0..quality.classes().len() as u32).collect();
    classes.sort_by_key(|&class| std::cmp::Reverse(confusion.rows_of(class)));
    if classes.is_empty() {
        return;
    }
    let among = |most: usize| match classes.len() > most {
        true => format!(", for the {most} commonest of {} classes", classes.len()),
        false => String::new(),
    };
    let label = |class: &u32| quality.classes()[*class as usize].as_str();

    let mut shown = classes[..classes.len().min(CONFUSED_CLASSES)].to_vec();
    shown.sort_unstable();
    page.figure(&HeatMap::new(
        format!("Rows by actual and predicted class{}", among(CONFUSED_CLASSES)),
        "Rows",
        (&format!("Actual {target}"), shown.iter().map(label)),
        (&format!("Predicted {target}"), shown.iter().map(label)),
        |actual, answered| confusion.count(shown[actual], shown[answered]) as f64,
    ));

    let present = &classes[..classes.partition_point(|&class| confusion.rows_of(class) > 0)];
    let curved = match present {
        [] | [_] => return,
        // Of two classes, the rarer is the one that is sought.
        [_, _] => &present[1..],
        _ => &present[..present.len().min(CURVED_CLASSES)],
    };
    let chart = |title: &str, x: &str, y: &str, curve: fn(&[Tie]) -> Vec<Point>| {
        let blank = Chart::new(format!("{title}{}", among(CURVED_CLASSES)), x, y);
        let add =
            |chart: Chart, class: &u32| chart.line(label(class), curve(&quality.ties(*class)));
        curved.iter().fold(blank.x_range(0.0, 1.0).y_range(0.0, 1.0), add)
    };
    let found = "Share of the class found (recall)";
    page.figure(
        &chart("Calibration", "Probability given", "Share that had the class", calibration)
            .diagonal("As given"),
    );
    page.figure(
        &chart("ROC curve", "Share of other rows taken for it", found, roc).diagonal("Chance"),
    );
    let right = "Share of answers right (precision)";
    let mut chart = chart("Precision and recall", found, right, precision_and_recall);
    if let [class] = curved {
        chart =
            chart.horizontal("Chance", confusion.rows_of(*class) as f64 / confusion.rows() as f64);
    }
    page.figure(&chart);
}

/// The negatives and positives that are taken as the threshold falls, in steps large enough to see.
fn taken(rising: &[Tie]) -> Vec<[f64; 2]> {
    let totals = [0, 1].map(|side| rising.iter().map(|tie| tie.rows[side] as f64).sum::<f64>());
    let (mut steps, mut sums) = (vec![[0.0; 2]], [0.0; 2]);
    for tie in rising.iter().rev() {
        sums = [0, 1].map(|side| sums[side] + tie.rows[side] as f64);
        let last = steps[steps.len() - 1];
        let has_moved = |side: usize| CURVE_STEPS * (sums[side] - last[side]) >= totals[side];
        if has_moved(0) || has_moved(1) || sums == totals {
            steps.push(sums);
        }
    }
    steps
}

fn roc(rising: &[Tie]) -> Vec<Point> {
    let steps = taken(rising);
    let [negatives, positives] = steps[steps.len() - 1];
    steps.iter().map(|[wrong, right]| (wrong / negatives, right / positives)).collect()
}

/// In steps, since a straight line between two thresholds would promise too much.
fn precision_and_recall(rising: &[Tie]) -> Vec<Point> {
    let steps = taken(rising);
    let [_, positives] = steps[steps.len() - 1];
    let level = |pair: &[[f64; 2]]| {
        let ([_, before], [wrong, right]) = (pair[0], pair[1]);
        [before, right].map(|found| (found / positives, right / (wrong + right)))
    };
    steps.windows(2).flat_map(level).collect()
}

#[derive(Clone, Copy, Default)]
struct Bin {
    rows: f64,
    expected: f64,
    positives: f64,
}

fn calibration(rising: &[Tie]) -> Vec<Point> {
    let step = |tie: &Tie| (tie.probability / BIN_WIDTH).min(1.0 / BIN_WIDTH - 1.0) as u8;
    let (mut bins, mut rows_left) = (vec![Bin::default()], 0.0);
    rising.iter().for_each(|tie| rows_left += (tie.rows[0] + tie.rows[1]) as f64);
    for ties in rising.chunk_by(|a, b| step(a) == step(b)) {
        if bins[bins.len() - 1].rows.min(rows_left) >= MIN_BIN_ROWS {
            bins.push(Bin::default());
        }
        let last = bins.len() - 1;
        for &Tie { probability, rows: [negatives, positives] } in ties {
            let rows = (negatives + positives) as f64;
            bins[last].rows += rows;
            bins[last].expected += rows * probability;
            bins[last].positives += positives as f64;
            rows_left -= rows;
        }
    }
    bins.iter().map(|bin| (bin.expected / bin.rows, bin.positives / bin.rows)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn curves_match_a_hand_calculation() {
        let ties = [(0.125, [70, 10]), (0.5, [5, 5]), (0.75, [5, 25])]
            .map(|(probability, rows)| Tie { probability, rows });
        assert_eq!(roc(&ties), [(0.0, 0.0), (0.0625, 0.625), (0.125, 0.75), (1.0, 1.0)]);
        let levels = precision_and_recall(&ties);
        assert_eq!(levels[1..4], [(0.625, 25.0 / 30.0), (0.625, 0.75), (0.75, 0.75)]);
        // The ten rows in the middle are too few for a point of their own.
        assert_eq!(calibration(&ties), [(0.125, 0.125), (0.6875, 0.75)]);
    }
}
