//! `spatial-dt` for a number, beside PyKrige's regression kriging and LightGBM.

use anyhow::Result;
use spatial_dt::metrics::{Metric, Quality};
use spatial_dt::{Learner, Model};

use super::spatial::script;
use super::{Comparison, Dataset, Measurement};
use crate::reproduce::spatial::tables::Survey;
use crate::timing::best_of;

const REPEATS: usize = 3;

pub(super) fn compare(datasets: &[Dataset]) -> Result<Vec<Comparison>> {
    let titles = [
        "time to fit a number, on the first random fold",
        "time to answer its other rows",
        "both together",
    ];
    let mut comparisons = titles.map(|title| Comparison::new(title, "RMSE"));
    for dataset in datasets {
        let survey = Survey::read(dataset)?;
        let split @ [train, test] = &survey.first_split()?;
        let script = script("kriging", dataset, split)?.option("repeats", REPEATS.to_string());
        let peers = script.args(survey.coordinates.are_degrees().then_some("--degrees")).run()?;
        let learner = survey.regressor();
        let (model, fitting) = best_of(5 * REPEATS, || learner.fit(train));
        let model = model?;
        let (answers, answering) = best_of(5 * REPEATS, || model.answers(test));
        let mut quality = Quality::default();
        quality.add(test, model.target(), &answers?)?;
        let times =
            [("fit_s", fitting), ("predict_s", answering), ("total_s", fitting + answering)];
        for (comparison, (field, seconds)) in comparisons.iter_mut().zip(times) {
            let ours = Measurement::new("ours", quality.get(Metric::Rmse), seconds);
            comparison.add_results(dataset.name(), ours, &peers, ["rmse", field])?;
        }
    }
    Ok(comparisons.into())
}
