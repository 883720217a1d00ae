//! Dividing a map's values into a few grades, each with a colour.

use core_data::internal::numeric::{quantile, sorted_known};
use core_data::text::rough;

use super::{Point, Triple};
use crate::colour::{DIVERGING, viridis};

/// The shares of the values that lie below each break.
const EVEN: [f64; 8] = [0.05, 0.15, 0.28, 0.42, 0.58, 0.72, 0.85, 0.95];
/// The same, of their sizes, on either side of zero.
const SIZES: [f64; 3] = [0.4, 0.75, 0.95];

/// How values become colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shading {
    /// From dark for the least to light for the greatest.
    Rising,
    /// Blue below zero and red above it, as for errors.
    Signed,
}

pub(super) struct Grade {
    pub(super) name: String,
    pub(super) colour: String,
    pub(super) points: Vec<Point>,
}

/// The grades that have points, in rising order. They break at round numbers near quantiles, so that
/// a few far values do not take all the colours.
pub(super) fn grades(values: &[Triple], shading: Shading) -> Vec<Grade> {
    let size = |value: f64| if shading == Shading::Signed { value.abs() } else { value };
    let sorted = sorted_known(&Vec::from_iter(values.iter().map(|value| size(value.2))));
    let spread = (quantile(&sorted, 0.95) - quantile(&sorted, 0.05)) / 3.0;
    let round = |share: f64| rough(quantile(&sorted, share), spread).parse().unwrap_or(f64::NAN);
    let mut breaks: Vec<f64> = match shading {
        Shading::Rising => EVEN.map(round).into(),
        Shading::Signed => SIZES.map(round).into_iter().flat_map(|size| [-size, size]).collect(),
    };
    breaks.sort_by(f64::total_cmp);
    if shading == Shading::Rising {
        breaks.dedup();
    }
    let grade = |at: usize| {
        let ends = [at.checked_sub(1), Some(at)].map(|at| Some(rough(*breaks.get(at?)?, spread)));
        let name = match ends {
            [Some(low), Some(high)] => format!("{low} to {high}"),
            [Some(low), None] => format!("over {low}"),
            [None, high] => format!("up to {}", high.unwrap_or_default()),
        };
        let colour = match shading {
            Shading::Rising => viridis(at as f64 / breaks.len() as f64),
            Shading::Signed => DIVERGING[at].into(),
        };
        Grade { name, colour, points: Vec::new() }
    };
    let mut grades: Vec<Grade> = (0..=breaks.len()).map(grade).collect();
    for &(x, y, value) in values.iter().filter(|value| !value.2.is_nan()) {
        grades[breaks.partition_point(|&end| end < value)].points.push((x, y));
    }
    grades.retain(|grade| !grade.points.is_empty());
    grades
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_graded_alike_on_both_sides_and_gaps_are_left_out() {
        let values = (-100..=100).map(f64::from).chain([f64::NAN]).map(|value| (0.0, 0.0, value));
        let grades = grades(&Vec::from_iter(values), Shading::Signed);
        let names = Vec::from_iter(grades.iter().map(|grade| grade.name.as_str()));
        assert_eq!(names[..4], ["up to -95", "-95 to -75", "-75 to -40", "-40 to 40"]);
        assert_eq!(grades.iter().map(|grade| grade.points.len()).sum::<usize>(), 201);
    }
}
