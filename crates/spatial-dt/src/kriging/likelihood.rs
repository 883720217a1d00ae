//! The likeliest covariance, by Fisher scoring on a sample of the chain's links.

use core_data::internal::numeric::{Cholesky, dot, exp, ln, ln_f32, median, vectorised};

use super::chain::{LANES, Links};
use super::{Covariance, Reading, Survey};
use crate::map::{SegmentIndex, squared_distance};

/// The logarithms of the short and the long variance, the noise, the range and the smoothness's odds;
/// the anisotropy; and last the logarithm of the nugget, which is told from the noise only where
/// rows share places.
type Parameters = [f64; 8];
const NOISE: usize = 2;
/// The precision of each parameter's normal prior, about the first guess.
const PRIOR: Parameters = [0.1, 0.1, 0.1, 0.3, 0.3, 4.0, 4.0, 0.1];
/// Each place has at least this share of the field's variance to itself, which keeps the equations
/// sound in single precision.
const LEAST_NOISE: f64 = 1e-5;
/// The step of the finite differences.
const NUDGE: f64 = 0.05;
const LONGEST_STEP: f64 = 1.5;
/// Fewer rows that repeat a place say too little of the noise.
const MIN_REPEATS: f64 = 20.0;

/// How hard to look.
pub(crate) struct Search {
    links: usize,
    /// The search ends once a step promises fewer nats than this.
    tolerance: f64,
    pub(super) repeats: Repeats,
}

/// How rows differ from the mean of their place.
pub(super) struct Repeats {
    squares: f64,
    degrees_of_freedom: f64,
}

impl Repeats {
    const NONE: Self = Self { squares: 0.0, degrees_of_freedom: 0.0 };

    /// Adds the deviations at one place.
    pub(super) fn add(&mut self, deviations: impl ExactSizeIterator<Item = f64>) {
        self.degrees_of_freedom += (deviations.len() - 1) as f64;
        self.squares += deviations.map(|deviation| deviation * deviation).sum::<f64>();
    }
}

impl Covariance {
    /// A first guess, from the residuals' size and the places' spread.
    pub(crate) fn guess(readings: &[Reading]) -> Self {
        let sample = &readings[..readings.len().min(256)];
        let middle = |value: &dyn Fn(&Reading) -> f64| {
            median(&sample.iter().map(value).collect::<Vec<_>>()).unwrap_or(0.0)
        };
        let centre = [0, 1].map(|axis| middle(&|reading| reading.point[axis]));
        let spread = middle(&|reading| match squared_distance(centre, reading.point) {
            0.0 => f64::NAN,
            squared => squared.sqrt(),
        });
        let squares: f64 = readings.iter().map(|one| one.residual * one.residual).sum();
        let third = (squares / readings.len() as f64).max(1e-8) / 3.0;
        let range = if spread > 0.0 { spread / 8.0 } else { 1.0 };
        Self {
            short: third,
            long: third,
            nugget: 0.0,
            noise: third,
            range,
            smoothness: 0.25,
            anisotropy: [0.0; 2],
        }
    }

    fn parameters(&self) -> Parameters {
        let odds = self.smoothness / (1.0 - self.smoothness);
        let [short, long, noise, range, odds] =
            [self.short, self.long, self.noise, self.range, odds].map(ln);
        [short, long, noise, range, odds, self.anisotropy[0], self.anisotropy[1], noise - 1.0]
    }

    fn of(parameters: &Parameters, has_nugget: bool) -> Self {
        let [short, long, noise, range, odds, .., nugget] = parameters.map(exp);
        let least = LEAST_NOISE * (short + long);
        let (nugget, noise) =
            if has_nugget { (nugget + least, noise) } else { (0.0, noise + least) };
        let (smoothness, anisotropy) = (odds / (1.0 + odds), [parameters[5], parameters[6]]);
        Self { short, long, nugget, noise, range, smoothness, anisotropy }
    }
}

/// For each link: the error of its estimate, and the logarithm of that error's variance.
struct Errors {
    errors: Vec<f32>,
    ln_variances: Vec<f32>,
    /// One over each error's deviation.
    precisions: Vec<f32>,
}

struct Likelihood<'a> {
    links: Vec<Links>,
    count: usize,
    repeats: &'a Repeats,
    prior_mean: Parameters,
    /// How many of the parameters are searched.
    free: usize,
}

impl Search {
    const MAX_STEPS: usize = 16;
    /// Enough to weigh rows by.
    pub(crate) const ROUGH: Self = Self { links: 256, tolerance: 5.0, repeats: Repeats::NONE };
    pub(super) const THOROUGH: Self = Self { links: 512, tolerance: 1.0, repeats: Repeats::NONE };

    pub(crate) fn run(
        &self,
        survey: &Survey,
        start: Covariance,
        barriers: Option<&SegmentIndex>,
    ) -> Covariance {
        let places = survey.readings.len();
        let count = (places / 8).clamp(self.links, 8 * self.links).min(places);
        // The early links are few, and only they see the long ranges, so they are favoured.
        let chosen = |at: usize| at + (places - count) * at / count * at / count;
        let links = (0..count).step_by(LANES).map(|first| {
            Links::new(survey, (first..count.min(first + LANES)).map(chosen), start.range, barriers)
        });
        let has_nugget = self.repeats.degrees_of_freedom >= MIN_REPEATS;
        let likelihood = Likelihood {
            links: links.collect(),
            count,
            repeats: if has_nugget { &self.repeats } else { &Repeats::NONE },
            prior_mean: Covariance::guess(&survey.readings).parameters(),
            free: PRIOR.len() - usize::from(!has_nugget),
        };
        let mut best = start.parameters();
        let mut errors = likelihood.errors(&best);
        for _ in 0..Self::MAX_STEPS {
            let Some((step, promise)) = likelihood.step(&best, &errors) else { break };
            let loss = likelihood.loss(&best, &errors);
            let tried = [1.0, 0.4, 0.1].into_iter().map(|share| {
                let next = std::array::from_fn(|at| best[at] + share * step[at]);
                (next, likelihood.errors(&next))
            });
            let mut better = tried.filter(|(next, errors)| likelihood.loss(next, errors) < loss);
            let Some(next) = better.next() else { break };
            (best, errors) = next;
            if promise < self.tolerance {
                break;
            }
        }
        Some(likelihood.covariance(&best)).filter(Covariance::is_valid).unwrap_or(start)
    }
}

impl Likelihood<'_> {
    fn covariance(&self, parameters: &Parameters) -> Covariance {
        Covariance::of(parameters, self.free == PRIOR.len())
    }

    fn errors(&self, parameters: &Parameters) -> Errors {
        let (covariance, mut errors, mut variances) =
            (self.covariance(parameters), Vec::new(), Vec::new());
        for links in &self.links {
            let solution = links.solve(&covariance);
            let pairs = links.systems.actual().iter().zip(solution.estimates);
            errors.extend(pairs.map(|(actual, estimate)| actual - estimate));
            variances.extend(solution.variances);
        }
        errors.truncate(self.count);
        variances.truncate(self.count);
        let precisions = variances.iter().map(|variance| 1.0 / variance.sqrt()).collect();
        vectorised!(for variance in &mut variances {
            *variance = ln_f32(*variance)
        });
        Errors { errors, ln_variances: variances, precisions }
    }

    /// Minus the logarithm of the posterior density, but for a constant.
    fn loss(&self, parameters: &Parameters, found: &Errors) -> f64 {
        let links = found.standardised().zip(&found.ln_variances);
        let links: f64 =
            links.map(|(error, ln_variance)| f64::from(error * error + ln_variance)).sum();
        let Repeats { squares, degrees_of_freedom } = self.repeats;
        let repeats = squares / exp(parameters[NOISE]) + degrees_of_freedom * parameters[NOISE];
        let distances = parameters.iter().zip(self.prior_mean).map(|(own, mean)| own - mean);
        let prior: f64 = distances.zip(PRIOR).map(|(far, precision)| precision * far * far).sum();
        (links + repeats + prior) / 2.0
    }

    /// The step of Fisher scoring, and the fall in the loss that it promises. A link's information
    /// is the square of its standardised error's slope, plus half that of its log-variance's.
    fn step(&self, parameters: &Parameters, found: &Errors) -> Option<(Parameters, f64)> {
        use std::f32::consts::FRAC_1_SQRT_2;
        let slopes = |at: usize| -> Vec<f32> {
            let mut nudged = *parameters;
            nudged[at] += NUDGE;
            let moved = self.errors(&nudged);
            let errors = (moved.errors.iter().zip(&found.errors).zip(&found.precisions))
                .map(|((moved, own), precision)| (moved - own) * precision);
            let variances = (moved.ln_variances.iter().zip(&found.ln_variances))
                .map(|(moved, own)| (moved - own) * FRAC_1_SQRT_2);
            errors.chain(variances).map(|change| change / NUDGE as f32).collect()
        };
        let slopes: Vec<Vec<f32>> = (0..self.free).map(slopes).collect();
        let misfits = found.standardised().map(|error| (1.0 - error * error) * FRAC_1_SQRT_2);
        let misfits: Vec<f32> = found.standardised().chain(misfits).collect();

        let (mut descent, mut information) = (Vec::new(), Vec::new());
        for (at, own) in slopes.iter().enumerate() {
            let pull = PRIOR[at] * (self.prior_mean[at] - parameters[at]);
            descent.push(pull - f64::from(dot(own, &misfits)));
            information.extend(slopes.iter().map(|other| f64::from(dot(own, other))));
            information[at * (self.free + 1)] += PRIOR[at];
        }
        let Repeats { squares, degrees_of_freedom } = self.repeats;
        descent[NOISE] += (squares / exp(parameters[NOISE]) - degrees_of_freedom) / 2.0;
        information[NOISE * (self.free + 1)] += degrees_of_freedom / 2.0;

        let mut step = Parameters::default();
        step[..self.free].copy_from_slice(&descent);
        Cholesky::new(&information, self.free)?.solve(&mut step[..self.free]);
        let longest = step.iter().fold(LONGEST_STEP, |longest, part| longest.max(part.abs()));
        Some((step.map(|part| part * LONGEST_STEP / longest), dot(&descent, &step) / 2.0))
    }
}

impl Errors {
    fn standardised(&self) -> impl Iterator<Item = f32> {
        self.errors.iter().zip(&self.precisions).map(|(error, precision)| error * precision)
    }
}
