//! From a guess to an interval.
//!
//! ```text
//! reach = stretch · side · √(kriging variance · growth(prediction)² + the variances of its gaps)
//! ```
//!
//! The sides and the growth are fitted to the errors of rows that were left out, and the stretch
//! is the least that covers enough of them.

use core_data::internal::numeric::{exp, quantile, sorted_known};
use core_data::internal::{Calibration, Estimate};
use core_data::scaling::Summary;
use core_data::splits::Fold;
use core_data::{Dependence, Error, Field, Kind, Progress, code_of};
use serde::{Deserialize, Serialize};

use super::fitting::Fitter;
use super::predictor::{Guess, Predictor};
use crate::map::Point;
use crate::place_tree::grow::spaced;
use crate::place_tree::map;
use crate::place_tree::test::{Site, are_finite};

const FOLDS: usize = 5;
/// The rows that are tested: at least this many, if there are, and more in a large table.
const TESTED_ROWS: usize = 768;
/// With fewer rows than this for each fitted number, a fit's own residuals say too little.
const MIN_ROWS_EACH: usize = 5;
/// A column with this many gaps in training has had them learned.
const MIN_GAPS: usize = 10;
const BLANKED_ROWS: usize = 64;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Widths {
    /// How far errors go below and above, in deviations.
    sides: [f64; 2],
    /// The slope of the logarithm of an error's size on the standardised prediction.
    growth: f64,
    /// The predictions between which that holds.
    levels: [f64; 2],
    /// Columns, each with the variance that a gap in it adds. Column 0 stands for the place.
    gaps: Vec<(usize, f64)>,
}

/// A guess at a row that it did not learn from.
struct Tested {
    guess: Guess,
    /// Standardised.
    actual: f64,
}

impl Widths {
    /// Before the stretch.
    #[inline]
    pub(super) fn estimate(&self, predictor: &Predictor, guess: Guess, gaps: f64) -> Estimate {
        let growth = self.growth_at(guess.value);
        let deviation = predictor.scale.spread * (guess.variance * growth * growth + gaps).sqrt();
        let [below, above] = self.sides.map(|side| side * deviation);
        Estimate { centre: predictor.prediction(guess), below, above }
    }

    #[inline]
    fn growth_at(&self, level: f64) -> f64 {
        exp(self.growth * level.clamp(self.levels[0], self.levels[1]))
    }

    /// The variance that a row's gaps add. A category that training did not have is a gap too.
    #[inline]
    pub(super) fn gap_variance(&self, site: &impl Site, fields: &[Field]) -> f64 {
        let is_blank = |column: usize| match fields[column].kind() {
            _ if column == 0 => site.point().iter().any(|value| value.is_nan()),
            Kind::Number => site.cell(column).is_nan(),
            Kind::Category => code_of(site.cell(column)) as usize >= fields[column].labels().len(),
        };
        self.gaps.iter().filter(|gap| is_blank(gap.0)).fold(0.0, |sum, gap| sum + gap.1)
    }

    pub(super) fn check(&self, columns: usize) -> Result<(), Error> {
        let is_sound = are_finite(&self.levels)
            && self.levels.is_sorted()
            && self.growth.is_finite()
            && self.sides.iter().all(|side| (0.0..1e100).contains(side))
            && self
                .gaps
                .iter()
                .all(|(column, gap)| *column < columns && (0.0..1e100).contains(gap));
        Error::check_invariant(is_sound, "widths that suit the columns")
    }

    fn fit(tested: &[Tested]) -> Self {
        let sorted = sorted_known(&tested.iter().map(|one| one.guess.value).collect::<Vec<_>>());
        let levels = [0.02, 0.98].map(|share| quantile(&sorted, share));
        let mut widths = Self { sides: [1.0; 2], growth: 0.0, levels, gaps: Vec::new() };
        let score = |widths: &Self, Tested { guess, actual }: &Tested| {
            (actual - guess.value) / (guess.variance.sqrt() * widths.growth_at(guess.value))
        };
        let sizes: Vec<f64> = tested.iter().map(|one| score(&widths, one).abs()).collect();
        let held: Vec<f64> =
            tested.iter().map(|one| one.guess.value.clamp(levels[0], levels[1])).collect();
        widths.growth = relative_slope(&held, &sizes);
        let scores: Vec<f64> = tested.iter().map(|one| score(&widths, one)).collect();
        let square = scores.iter().map(|score| score * score).sum::<f64>() / scores.len() as f64;
        widths.sides = [-1.0, 1.0].map(|sign: f64| {
            let sorted = sorted_known(&scores.iter().map(|score| sign * score).collect::<Vec<_>>());
            // A normal error's 95th percentile is 1.645 deviations. Few rows say little of a skew.
            let own = quantile(&sorted, 0.95).max(0.0) / 1.645;
            let trust = scores.len() as f64 / (scores.len() + 100) as f64;
            (trust * own + (1.0 - trust) * square.sqrt()).max(1e-9)
        });
        widths
    }
}

/// The slope of sizes on levels, as a share of the mean size. It is shrunk as far as it is in doubt.
fn relative_slope(levels: &[f64], sizes: &[f64]) -> f64 {
    let (level, size, rows) = (Summary::of(levels), Summary::of(sizes), levels.len() as f64);
    let products = levels.iter().zip(sizes).map(|(own, size)| (own - level.mean) * size);
    let correlation = products.sum::<f64>() / (rows * level.deviation * size.deviation);
    let evidence = rows * correlation * correlation;
    let per_deviation = correlation * size.deviation / size.mean * evidence / (evidence + 4.0);
    let slope = per_deviation.clamp(-0.7, 0.7) / level.deviation;
    if slope.abs() < 20.0 { slope } else { 0.0 }
}

/// Calibrates on rows that are left out one at a time and, where there are groups or times, on new
/// groups and later rows. The one that needs the widest intervals counts.
pub(super) fn measure(
    fitter: &mut Fitter<'_>,
    predictor: &Predictor,
    rows: &[usize],
    dependence: &Dependence,
    coverage: f64,
    progress: Progress<'_>,
) -> Result<(Widths, Calibration), Error> {
    let needed = Calibration::rows_needed(coverage, rows.len())?;
    let wanted = (TESTED_ROWS * (rows.len() / 8192).clamp(1, 8)).max(20 * needed);
    let own = || dependence.take(rows);
    let has_groups = fitter.ground.located.training.inputs.group().is_some();
    let sample = Vec::from_iter(fitter.sample(rows).into_iter().map(|row| row as usize));
    let is_plentiful = predictor.kriging.is_some() && rows.len() >= MIN_ROWS_EACH * predictor.size;
    let mut schemes = Vec::new();
    if is_plentiful {
        schemes.push(left_out_singly(fitter, predictor, &sample, wanted));
    }
    if has_groups || !is_plentiful {
        let folds = own().folds(FOLDS.min(rows.len()), 0)?;
        schemes.push(trials(fitter, rows, &folds, wanted)?);
    }
    progress(0.5)?;
    if let Some(folds) = dependence.has_time().then(|| own().forward_folds(2)).flatten() {
        schemes.push(trials(fitter, rows, &Vec::from_iter(folds.into_iter().rev()), wanted)?);
    }
    schemes.retain(|tested| tested.len() >= needed);
    if schemes.is_empty() {
        schemes.push(left_out_singly(fitter, predictor, rows, wanted));
    }

    let mut widths = Widths::fit(&schemes[0]);
    widths.gaps = gap_variances(fitter, predictor, &sample);
    let calibrate = |tested: &Vec<Tested>| {
        let rows = tested.iter().map(|&Tested { guess, actual }| {
            (widths.estimate(predictor, guess, 0.0), predictor.scale.invert(actual))
        });
        Calibration::of(rows, predictor.bounds, coverage)
    };
    let widest = schemes.iter().map(calibrate).max_by(|a, b| a.stretch().total_cmp(&b.stretch()));
    Ok((widths, widest.expect("there is always a scheme")))
}

/// Each row is left out of the kriging, but the trend has seen it. So its error is enlarged by the
/// factor by which least squares flatters itself.
fn left_out_singly(
    fitter: &Fitter<'_>,
    predictor: &Predictor,
    rows: &[usize],
    wanted: usize,
) -> Vec<Tested> {
    let share = (predictor.size as f64 / rows.len() as f64).min(0.5);
    let flattery = ((1.0 + share) / (1.0 - share)).sqrt();
    let mut tested = test(fitter, predictor, rows, wanted, true);
    for Tested { guess, actual } in &mut tested {
        *actual = guess.value + flattery * (*actual - guess.value);
    }
    tested
}

/// Fits anew for each fold, until enough rows are tested. The folds number positions in `rows`.
fn trials(
    fitter: &mut Fitter<'_>,
    rows: &[usize],
    folds: &[Fold],
    wanted: usize,
) -> Result<Vec<Tested>, Error> {
    let mut tested = Vec::new();
    for fold in folds {
        let [train, unseen] =
            [&fold.train, &fold.test].map(|own| Vec::from_iter(own.iter().map(|&at| rows[at])));
        if tested.len() < wanted && !train.is_empty() {
            let predictor = fitter.fit(&train, &|_| Ok(()))?;
            tested.extend(test(fitter, &predictor, &unseen, wanted, false));
        }
    }
    Ok(tested)
}

fn test(
    fitter: &Fitter<'_>,
    predictor: &Predictor,
    rows: &[usize],
    most: usize,
    are_known: bool,
) -> Vec<Tested> {
    let (sites, targets): (Vec<_>, Vec<_>) = spaced(rows.len(), most)
        .map(|at| (fitter.data.site(rows[at] as u32), fitter.target(rows[at])))
        .unzip();
    let known = are_known.then_some(&targets[..]);
    let guesses = predictor.guesses(&sites, known, &fitter.data.frame, fitter.barriers());
    guesses.into_iter().zip(targets).map(|(guess, actual)| Tested { guess, actual }).collect()
}

/// A row without one of its cells or, for column 0, without its place.
struct Blanked<S> {
    site: S,
    column: usize,
    /// Where the distances to layers begin.
    columns: usize,
}

impl<S: Site> Site for Blanked<S> {
    fn cell(&self, column: usize) -> f64 {
        let is_of_place = self.column == 0 && !(2..self.columns).contains(&column);
        if column == self.column || is_of_place { f64::NAN } else { self.site.cell(column) }
    }

    fn point(&self) -> Point {
        if self.column == 0 { [f64::NAN; 2] } else { self.site.point() }
    }
}

/// For the place, and each column that training always had: how far blanking it moves the trend.
fn gap_variances(fitter: &Fitter<'_>, predictor: &Predictor, rows: &[usize]) -> Vec<(usize, f64)> {
    let (data, schema) = (&fitter.data, &fitter.ground.schema);
    let rows: Vec<u32> = spaced(rows.len(), BLANKED_ROWS).map(|at| rows[at] as u32).collect();
    let trends: Vec<f64> =
        rows.iter().map(|&row| predictor.trend(&data.site(row), &data.frame)).collect();
    let variance = |column: usize| {
        let shifts = rows.iter().zip(&trends).map(|(&row, whole)| {
            let blanked = Blanked { site: data.site(row), column, columns: schema.fields().len() };
            predictor.trend(&blanked, &data.frame) - whole
        });
        (column, shifts.map(|shift| shift * shift).sum::<f64>() / rows.len() as f64)
    };
    let (needed, gappy) = (map::needed(schema, predictor.columns()), fitter.ground.gappy(MIN_GAPS));
    [0].into_iter().chain(needed).filter(|column| !gappy.contains(column)).map(variance).collect()
}
