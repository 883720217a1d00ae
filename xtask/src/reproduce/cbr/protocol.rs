//! The paper's cross-validation, run once for every method that a table or figure needs.

use anyhow::{Context, Result};
use cbr_cluster::{Cbr, CbrModel, Learner, Model, Query, Retrieval, Row, Table, splits};
use core_data::internal::numeric::argmax;
use core_data::scaling::Summary;
use rayon::prelude::*;

use crate::{paths, timing};

const TARGET: &str = "NSP";
const ROWS: usize = 1000;
const FOLDS: usize = 10;
const SEEDS: u64 = 20;
/// The last is also the square root of the 900 cases, which DMC-CBR takes.
pub(super) const CLUSTERS: [usize; 7] = [1, 5, 10, 15, 20, 25, 30];
pub(super) const CENTRES: [f64; 6] = [0.95, 0.9, 0.8, 0.7, 0.6, 0.5];
pub(super) const REACHES: [f64; 3] = [0.25, 0.5, 0.75];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Method {
    /// C-CBR with so many clusters.
    Clusters(usize),
    /// C-CBR with the number of clusters that does best by leave-one-out on the training fold.
    Picked,
    /// Another retrieval, on the 30 clusters of C-CBR.
    Other(Retrieval),
}

pub(super) const CBR: Method = Method::Clusters(1);
pub(super) const C_CBR: Method = Method::Clusters(30);
pub(super) const DMC_CBR: Method = Method::Other(Retrieval::MERGED);
pub(super) const WHOLE: Method = Method::Other(Retrieval::Merged { centre: 0.6, whole: true });

/// How one method did on one query.
#[derive(Clone, Copy, Debug)]
pub(super) struct Trial {
    pub(super) correct: f64,
    pub(super) cost: f64,
    pub(super) recall: f64,
    /// The mean distance to the neighbours.
    pub(super) distance: f64,
    /// The same, if columns are scaled afresh over the query and its cluster. For C-CBR only.
    pub(super) rescaled_distance: f64,
    /// The query's distance from the nearest of the 30 centroids, as a share of the radius.
    pub(super) offset: f64,
}

/// Every method's trials on one fold.
pub(super) struct Fold(Vec<(Method, Vec<Trial>)>);

impl Fold {
    pub(super) fn trials(&self, method: Method) -> &[Trial] {
        self.0.iter().find(|(run, _)| *run == method).map_or(&[], |(_, trials)| trials)
    }
}

pub(super) struct Experiment {
    /// The folds of each seed.
    pub(super) seeds: Vec<Vec<Fold>>,
    /// For each of `CLUSTERS`, C-CBR's seconds per query.
    pub(super) seconds: Vec<f64>,
    /// In each seed, CBR's accuracy on 1,000 random rows in place of the first.
    pub(super) random_rows: Vec<f64>,
}

impl Experiment {
    pub(super) fn run() -> Result<Self> {
        let whole = Table::read(paths::data("cbr/ctg.csv"))?;
        let data = Data::new(whole.take_rows(&(0..ROWS).collect::<Vec<_>>())?)?;
        let seed = |seed| {
            let folds = splits::random_folds(ROWS, FOLDS, seed)?;
            (0..).zip(&folds).map(|(at, fold)| data.fold(fold, seed * FOLDS as u64 + at)).collect()
        };
        let random_rows = |seed| {
            let rows = splits::holdout(whole.row_count(), ROWS, seed).test;
            Data::new(whole.take_rows(&rows)?)?.plain_accuracy(seed)
        };
        Ok(Self {
            seeds: (0..SEEDS).into_par_iter().map(seed).collect::<Result<_>>()?,
            random_rows: (0..SEEDS).into_par_iter().map(random_rows).collect::<Result<_>>()?,
            seconds: CLUSTERS
                .iter()
                .map(|&clusters| data.seconds(clusters))
                .collect::<Result<_>>()?,
        })
    }

    /// In each seed, the mean of a measure over all queries.
    pub(super) fn means(&self, method: Method, measure: fn(&Trial) -> f64) -> Vec<f64> {
        self.means_where(method, measure, |_| true)
    }

    /// In each seed, the mean of a measure over the queries whose offset passes a test.
    pub(super) fn means_where(
        &self,
        method: Method,
        measure: fn(&Trial) -> f64,
        passes: fn(f64) -> bool,
    ) -> Vec<f64> {
        let mean_of_seed = |folds: &Vec<Fold>| {
            let trials = folds.iter().flat_map(|fold| fold.trials(method));
            mean(trials.filter(|trial| passes(trial.offset)).map(measure))
        };
        self.seeds.iter().map(mean_of_seed).collect()
    }
}

pub(super) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// A table, with each row ready to be a query.
struct Data {
    table: Table,
    rows: Vec<Row>,
    numbers: Vec<Vec<f64>>,
    classes: Vec<u32>,
}

impl Data {
    fn new(table: Table) -> Result<Self> {
        let table = table.with(table.column(TARGET)?.to_categories())?;
        let inputs = table.without([TARGET])?;
        let schema = inputs.schema();
        let mut rows = vec![schema.row(); table.row_count()];
        rows.iter_mut().enumerate().try_for_each(|(index, row)| row.fill(&inputs, index))?;
        let numbers = |row| inputs.columns().iter().map(|column| column.encoded(row)).collect();
        let classes = table.column(TARGET)?.as_codes().unwrap_or_default().to_vec();
        Ok(Self { numbers: (0..rows.len()).map(numbers).collect(), table, rows, classes })
    }

    fn fit(&self, train: &[usize], clusters: usize, seed: u64) -> Result<CbrModel> {
        let learner = Cbr::classifier(TARGET).paper(Retrieval::Clustered).clusters(clusters);
        Ok(learner.seed(seed).fit(&self.table.take_rows(train)?)?)
    }

    fn fold(&self, fold: &splits::Fold, seed: u64) -> Result<Fold> {
        let fit = |&clusters: &usize| self.fit(&fold.train, clusters, seed);
        let models = CLUSTERS.iter().map(fit).collect::<Result<Vec<_>>>()?;
        let mut finest = models[CLUSTERS.len() - 1].clone();
        // For each query: the distance of its true last neighbour, and its offset.
        let truth = |&row: &usize| {
            let query = Query::new(&self.rows[row]);
            let last = models[0].retrieve(&query)?.neighbours.pop().context("no neighbour")?;
            Ok((last.distance, finest.retrieve(&query)?.placement.context("no cluster")?.offset))
        };
        let truths = fold.test.iter().map(truth).collect::<Result<Vec<_>>>()?;
        let trials = |model: &CbrModel, members: &[Vec<usize>]| {
            let queries = fold.test.iter().zip(&truths);
            queries
                .map(|(&row, &truth)| self.trial(model, row, truth, members))
                .collect::<Result<Vec<_>>>()
        };
        let (mut runs, mut scores) = (vec![(CBR, trials(&models[0], &[])?)], Vec::new());
        for (model, &clusters) in models.iter().zip(&CLUSTERS).skip(1) {
            let (score, members) = self.leave_one_out(model, &fold.train, clusters)?;
            let is_diagnosed = clusters == CLUSTERS[1] || Method::Clusters(clusters) == C_CBR;
            runs.push((
                Method::Clusters(clusters),
                trials(model, if is_diagnosed { &members } else { &[] })?,
            ));
            scores.push(score);
        }
        runs.push((Method::Picked, runs[1 + argmax(&scores)].1.clone()));
        let merged = CENTRES.map(|centre| Retrieval::Merged { centre, whole: false });
        let others = [Retrieval::Merged { centre: 0.6, whole: true }, Retrieval::Exact];
        for retrieval in
            [&merged[..], &others, &REACHES.map(|reach| Retrieval::Adaptive { reach })].concat()
        {
            finest.set_retrieval(retrieval)?;
            runs.push((Method::Other(retrieval), trials(&finest, &[])?));
        }
        Ok(Fold(runs))
    }

    fn trial(
        &self,
        model: &CbrModel,
        row: usize,
        (last, offset): (f64, f64),
        members: &[Vec<usize>],
    ) -> Result<Trial> {
        let found = model.retrieve(&Query::new(&self.rows[row]))?;
        let distances = found.neighbours.iter().map(|neighbour| neighbour.distance);
        let pool = found.placement.and_then(|placement| members.get(placement.cluster));
        Ok(Trial {
            correct: f64::from(
                found.answer.is_some_and(|answer| answer.class() == self.classes[row]),
            ),
            cost: found.cost as f64,
            recall: mean(distances.clone().map(|distance| f64::from(distance <= last))),
            distance: mean(distances),
            rescaled_distance: pool.map_or(f64::NAN, |pool| self.rescaled_distance(row, pool)),
            offset,
        })
    }

    /// The cases answered correctly by the others, and the rows in each cluster.
    fn leave_one_out(
        &self,
        model: &CbrModel,
        train: &[usize],
        clusters: usize,
    ) -> Result<(usize, Vec<Vec<usize>>)> {
        let (mut correct, mut members) = (0, vec![Vec::new(); clusters]);
        for (id, &row) in (0..).zip(train) {
            let found =
                model.retrieve(&Query::new(&self.rows[row]).filter(|case| case.id() != id))?;
            correct +=
                usize::from(found.answer.is_some_and(|answer| answer.class() == self.classes[row]));
            members[found.placement.context("no cluster")?.cluster].push(row);
        }
        Ok((correct, members))
    }

    fn rescaled_distance(&self, query: usize, pool: &[usize]) -> f64 {
        let mut squares = vec![0.0; pool.len()];
        for (column, &own) in self.numbers[query].iter().enumerate() {
            let values: Vec<f64> =
                pool.iter().map(|&row| self.numbers[row][column]).chain([own]).collect();
            let range = Summary::of(&values).range_scale().spread;
            for (square, value) in squares.iter_mut().zip(values) {
                *square += (value - own) / range * ((value - own) / range);
            }
        }
        squares.sort_by(f64::total_cmp);
        mean(squares.iter().take(3).map(|square| square.sqrt()))
    }

    fn plain_accuracy(&self, seed: u64) -> Result<f64> {
        let mut correct = 0;
        for fold in splits::random_folds(ROWS, FOLDS, seed)? {
            let model = self.fit(&fold.train, 1, seed)?;
            for row in fold.test {
                correct +=
                    usize::from(model.predict_one(&self.rows[row])?.class() == self.classes[row]);
            }
        }
        Ok(correct as f64 / ROWS as f64)
    }

    fn seconds(&self, clusters: usize) -> Result<f64> {
        let fold = splits::holdout(ROWS, ROWS / FOLDS, 0);
        let model = self.fit(&fold.train, clusters, 0)?;
        let answer_all =
            || fold.test.iter().map(|&row| model.predict_one(&self.rows[row])).collect::<Vec<_>>();
        Ok(timing::best_of(20, answer_all).1 / fold.test.len() as f64)
    }
}
