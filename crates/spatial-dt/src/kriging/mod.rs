//! Simple kriging of residuals from the nearest places (Matheron, 1963).

mod chain;
mod likelihood;
mod system;
mod variogram;

use core_data::Error;
use core_data::internal::numeric::fearless_simd::{f64x2, f64x8};
use core_data::internal::numeric::random::sub_seed;
use core_data::internal::numeric::{exp, vectorised};
use serde::{Deserialize, Serialize};

pub(crate) use self::chain::Whitener;
pub(crate) use self::likelihood::Search;
use self::system::Systems;
pub(crate) use self::variogram::Covariance;
pub use self::variogram::{Lag, Variogram};
use crate::map::{Point, PointIndex, SegmentIndex, Sight, are_moderate};

/// The places that one answer reads.
pub(crate) const NEIGHBOURS: usize = 24;
/// The answers of a batch are worked out this many at a time.
pub(crate) const LANES: usize = 8;

/// The mean residual of the rows at one place. It is stored as a bare list, to keep files small.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(from = "(f64, f64, f64, u32)", into = "(f64, f64, f64, u32)")]
pub(crate) struct Reading {
    pub(crate) point: Point,
    pub(crate) residual: f64,
    pub(crate) rows: u32,
}

impl From<(f64, f64, f64, u32)> for Reading {
    fn from((x, y, residual, rows): (f64, f64, f64, u32)) -> Self {
        Self { point: [x, y], residual, rows }
    }
}

impl From<Reading> for (f64, f64, f64, u32) {
    fn from(Reading { point: [x, y], residual, rows }: Reading) -> Self {
        (x, y, residual, rows)
    }
}

/// A number that shuffles rows by what they hold, so that their order in the table is of no account.
pub(crate) fn shuffling_key(cells: impl IntoIterator<Item = f64>) -> u64 {
    sub_seed(cells.into_iter().fold(0, |key, cell| sub_seed(key, (cell + 0.0).to_bits())), 0)
}

/// Readings in shuffled order, and their index.
#[derive(Clone, Debug)]
pub(crate) struct Survey {
    pub(crate) readings: Vec<Reading>,
    index: PointIndex,
}

impl Survey {
    pub(crate) fn new(readings: Vec<Reading>) -> Self {
        Self { index: PointIndex::new(readings.iter().map(|reading| reading.point)), readings }
    }
}

impl Serialize for Survey {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.readings.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Survey {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let readings = Vec::<Reading>::deserialize(deserializer)?;
        let is_sound = |&Reading { point: [x, y], residual, rows }: &Reading| {
            rows > 0 && are_moderate(&[x, y, residual])
        };
        let holds = !readings.is_empty() && readings.iter().all(is_sound);
        Error::check_invariant(holds, "a place, a residual and rows for each reading")
            .map_err(serde::de::Error::custom)?;
        Ok(Self::new(readings))
    }
}

/// What a trend leaves over at each place, and how that varies with distance.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Kriging {
    pub(crate) covariance: Covariance,
    pub(crate) survey: Survey,
}

/// A place to answer.
#[derive(Clone, Copy)]
pub(crate) struct Probe {
    pub(crate) point: Point,
    /// The residual of a training row at that very place, which is to be left out.
    pub(crate) without: Option<f64>,
}

/// What the neighbours say of one more row at a place.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Kriged {
    pub(crate) residual: f64,
    pub(crate) variance: f64,
}

impl Kriging {
    /// Merges the rows at each place, and fits the covariance from a first guess.
    pub(crate) fn fit(
        mut rows: Vec<Reading>,
        guess: Covariance,
        barriers: Option<&SegmentIndex>,
    ) -> Self {
        rows.sort_unstable_by_key(|row| (shuffling_key(row.point), row.residual.to_bits()));
        let mut search = Search::THOROUGH;
        let merge = |rows: &[Reading]| {
            let residual = rows.iter().map(|row| row.residual).sum::<f64>() / rows.len() as f64;
            search.repeats.add(rows.iter().map(|row| row.residual - residual));
            Reading { residual, rows: rows.len() as u32, ..rows[0] }
        };
        let survey = Survey::new(rows.chunk_by(|a, b| a.point == b.point).map(merge).collect());
        Self { covariance: search.run(&survey, guess, barriers), survey }
    }

    /// The nearest places, each with whether it lies behind a barrier.
    #[inline]
    pub(crate) fn near(
        &self,
        point: Point,
        barriers: Option<&SegmentIndex>,
    ) -> impl Iterator<Item = (Reading, bool)> {
        let sight = Sight::from(point, barriers);
        self.survey.index.nearest::<NEIGHBOURS>(point).map(move |at| {
            let reading = self.survey.readings[at];
            (reading, sight.is_blocked(reading.point))
        })
    }

    /// Answers up to [`LANES`] places side by side.
    pub(crate) fn answers(
        &self,
        probes: impl Iterator<Item = Probe>,
        barriers: Option<&SegmentIndex>,
    ) -> [Kriged; LANES] {
        let systems = self.systems::<LANES>(probes, barriers);
        let all = vectorised!(simd => systems.solve::<_, f64x8<_>>(simd, &self.covariance, exp));
        std::array::from_fn(|lane| Kriged {
            residual: all.estimates[lane],
            variance: all.variances[lane],
        })
    }

    /// The same for one place, in the narrowest vector.
    pub(crate) fn answer(&self, point: Point, barriers: Option<&SegmentIndex>) -> Kriged {
        let systems = self.systems::<2>([Probe { point, without: None }].into_iter(), barriers);
        let all = vectorised!(simd => systems.solve::<_, f64x2<_>>(simd, &self.covariance, exp));
        Kriged { residual: all.estimates[0], variance: all.variances[0] }
    }

    fn systems<const LANES: usize>(
        &self,
        probes: impl Iterator<Item = Probe>,
        barriers: Option<&SegmentIndex>,
    ) -> Systems<f64, { NEIGHBOURS + 1 }, LANES> {
        let mut systems = Systems::new(self.covariance.range);
        for (lane, Probe { point, without }) in probes.enumerate() {
            let seen =
                self.near(point, barriers).filter_map(|(reading, is_hidden)| match without {
                    Some(residual) if reading.point == point => reading.without(residual),
                    _ => (!is_hidden).then_some(reading),
                });
            systems.fill(lane, Reading { point, residual: 0.0, rows: 1 }, seen);
        }
        systems
    }
}

impl Reading {
    fn without(self, residual: f64) -> Option<Self> {
        let rows = Some(self.rows - 1).filter(|&rows| rows > 0)?;
        let residual = self.residual + (self.residual - residual) / f64::from(rows);
        Some(Self { residual, rows, ..self })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The estimates and variances are those of `krige.Simple` in GSTools 1.7.0, on the 24 nearest
    /// points, under the sum of two `Exponential` models, or two `Matern` ones of order 3/2.
    #[test]
    fn kriging_agrees_with_gstools() {
        let reading = |at: u32| {
            let point =
                [(37 * at * at + 11 * at) % 101, (13 * at * at * at + 7 * at) % 97].map(f64::from);
            let noise = (f64::from(7 * at % 5) - 2.0) / 4.0;
            Reading {
                point,
                residual: (point[0] / 20.0).sin() + (point[1] / 15.0).cos() + noise,
                rows: 1,
            }
        };
        let places = [[50.3, 49.1], [3.7, 90.2], [160.1, 20.9]];
        for (smoothness, stretch, bearing, expected) in [
            (
                0.0,
                1f64,
                0f64,
                [
                    [-0.257864335, 0.560420520],
                    [0.964705799, 0.572187805],
                    [-0.258721775, 0.951907253],
                ],
            ),
            (
                1.0,
                1.5,
                100.0,
                [
                    [-0.480037476, 0.261021809],
                    [1.314111738, 0.297637266],
                    [-0.366034808, 0.854189985],
                ],
            ),
            (
                0.0,
                2.5,
                30.0,
                [
                    [-0.275113762, 0.486709364],
                    [0.951137826, 0.479670537],
                    [-0.162965757, 0.978235045],
                ],
            ),
        ] {
            let (sin, cos) = (-2.0 * bearing).to_radians().sin_cos();
            let anisotropy = [cos, sin].map(|part| part * stretch.ln());
            let covariance = Covariance {
                short: 0.6,
                long: 0.3,
                nugget: 0.0,
                noise: 0.1,
                range: 12.0,
                smoothness,
                anisotropy,
            };
            let kriging =
                Kriging { covariance, survey: Survey::new((0..60).map(reading).collect()) };
            let found = kriging
                .answers(places.into_iter().map(|point| Probe { point, without: None }), None);
            for (found, [residual, variance]) in found.into_iter().zip(expected) {
                assert!(
                    (found.residual - residual).abs() < 1e-8
                        && (found.variance - variance).abs() < 1e-8,
                    "{found:?}"
                );
            }
            let told = kriging.variogram(1.0);
            assert!((told.stretch - stretch).abs() < 1e-9 && (told.bearing - bearing).abs() < 1e-9);
        }
    }
}
