//! The default, and the paper's method, on the committed streams.

use anyhow::Result;
use glassbox_report::Chart;
use rayon::prelude::*;
use stream_dt::{Evaluation, Online, Period, Sdt, Stream, Table};

use crate::dataset::Dataset;
use crate::reproduce::{Cell, Findings};

pub(crate) const STREAMS: [&str; 8] = [
    "stream/electricity.csv.gz:price_move",
    "stream/weather.csv:rain",
    "stream/covertype.csv.gz:cover",
    "stream/flights.csv.gz:arrival",
    "stream/syn_sea.csv:class",
    "stream/syn_agrawal.csv.gz:class",
    "stream/syn_hyperplane.csv.gz:class",
    "stream/syn_recurring.csv.gz:class",
];
const DELAY: usize = 48;

struct Outcome {
    name: String,
    prompt: Evaluation,
    late: Evaluation,
    sdt: Evaluation,
}

fn evaluate(mut model: impl Online, table: &Table, delay: usize) -> Result<Evaluation> {
    let mut evaluation = Evaluation::new().delay(delay);
    model.evaluate(table, &mut evaluation)?;
    Ok(evaluation)
}

fn outcome(dataset: &Dataset) -> Result<Outcome> {
    let (table, [target]) = (Table::read(&dataset.path)?, dataset.columns(["TARGET"])?);
    let schema = table.schema();
    Ok(Outcome {
        name: dataset.name(),
        prompt: evaluate(Stream::new(target).start(&schema)?, &table, 0)?,
        late: evaluate(Stream::new(target).delay(DELAY).start(&schema)?, &table, DELAY)?,
        sdt: evaluate(Sdt::new(target).start(&schema)?, &table, 0)?,
    })
}

pub(super) fn measure(findings: &mut Findings) -> Result<()> {
    let datasets = Dataset::or_committed(&[], &STREAMS);
    let outcomes = datasets.par_iter().map(outcome).collect::<Result<Vec<_>>>()?;
    findings.note(
        "On the committed streams each row is tested and then learned, and no answer counts as wrong. \
         The default's constants were chosen on these eight streams.",
    );
    let percent = |share: f64| Cell::number(100.0 * share, 1);

    let header = ["Stream", "Default", "SDT", "No change", "Majority", "Kappa", "Kappa-temporal"];
    let table =
        findings.table("Accuracy (%) on the committed streams, and the default's kappas", header);
    for Outcome { name, prompt, sdt, .. } in &outcomes {
        let shares = [
            prompt.accuracy(),
            sdt.accuracy(),
            prompt.no_change_accuracy(),
            prompt.majority_accuracy(),
        ];
        let kappas = [prompt.kappa(), prompt.kappa_temporal()].map(|kappa| Cell::number(kappa, 2));
        table.row(name, shares.map(percent).into_iter().chain(kappas));
    }
    let Outcome { name, prompt, sdt, .. } = &outcomes[0];
    let line = |evaluation: &Evaluation, share: fn(&Period) -> f64| {
        evaluation
            .periods()
            .into_iter()
            .map(move |period| (period.end as f64, 100.0 * share(&period)))
    };
    findings.figure(
        Chart::new(format!("Accuracy over time on {name}"), "Rows", "Accuracy (%)")
            .line("Default", line(prompt, |period| period.accuracy))
            .line("SDT", line(sdt, |period| period.accuracy))
            .line("No change", line(prompt, |period| period.no_change_accuracy)),
    );
    let title = format!("Accuracy (%) with labels {DELAY} rows late");
    let table = findings.table(title, ["Stream", "Default", "No change", "Majority"]);
    for Outcome { name, late, .. } in &outcomes {
        table.row(
            name,
            [late.accuracy(), late.no_change_accuracy(), late.majority_accuracy()].map(percent),
        );
    }

    Ok(())
}
