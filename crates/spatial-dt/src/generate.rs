//! Generated landslide tables, in the four layouts that the paper describes.
//!
//! The paper gives only the attributes' names, the sizes and a description of each layout. The
//! numbers here are reconstructed.

use core_data::internal::numeric::random::{self, Random};
use core_data::internal::numeric::standard_normal;
use core_data::{Column, Table};
use rand::RngExt;

use crate::map::{Point, dot};

/// Where the two classes lie, on a square of side 100.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Case 1: both are spread evenly.
    Uniform,
    /// Case 2: two round clusters, and 5% of the points anywhere.
    Round,
    /// Case 3: a round cluster and an ellipse.
    Ellipse,
    /// Case 4: the centres of case 3, with a wider cluster and the ellipse turned.
    Spread,
}

impl Layout {
    /// The paper's cases, in order.
    pub const ALL: [Self; 4] = [Self::Uniform, Self::Round, Self::Ellipse, Self::Spread];

    fn draw(self, slides: bool, random: &mut Random) -> Point {
        let (length, width, degrees) = match (self, slides) {
            (Self::Uniform, _) => return anywhere(random),
            (Self::Round, _) if random.random_bool(0.05) => return anywhere(random),
            (Self::Round, _) | (Self::Ellipse, false) => (10.0, 10.0, 0.0),
            (Self::Ellipse, true) => (25.0, 5.0, 45.0),
            (Self::Spread, false) => (20.0, 20.0, 0.0),
            (Self::Spread, true) => (25.0, 5.0, 135.0),
        };
        let step = [length, width].map(|deviation| deviation * standard_normal(random));
        let ([cos, sin], centre) = (direction(degrees), if slides { 65.0 } else { 35.0 });
        [centre + dot(step, [cos, -sin]), centre + dot(step, [sin, cos])]
    }
}

fn anywhere(random: &mut Random) -> Point {
    [(); 2].map(|()| random.random_range(0.0..100.0))
}

fn direction(degrees: f64) -> Point {
    let (sin, cos) = libm::sincos(degrees.to_radians());
    [cos, sin]
}

/// A name, the cuts between levels, the pull of the class, and the pull and direction of the place.
const ATTRIBUTES: [(&str, &[f64], f64, f64, f64); 7] = [
    ("vegetation", &[-1.0, 0.0, 1.0], 0.3, 0.8, 90.0),
    ("soil", &[-1.0, 0.0, 1.0], 0.3, 0.8, 0.0),
    ("rainfall", &[-0.5, 0.5], 0.5, 0.8, 45.0),
    ("groundwater", &[0.0], 0.4, 0.0, 0.0),
    ("geology", &[-1.0, 0.0, 1.0], 0.0, 1.5, 135.0),
    ("slope", &[-0.5, 0.5], 0.7, 0.0, 0.0),
    ("land_price", &[-0.5, 0.5], 0.0, 0.0, 0.0),
];

/// A table of `x`, `y`, seven categories with levels from `a` up, and the class `landslide`.
pub fn landslides(layout: Layout, rows: usize, seed: u64) -> Table {
    let mut random = random::seeded(seed);
    let slides: Vec<bool> = (0..rows).map(|_| random.random()).collect();
    let points: Vec<Point> =
        slides.iter().map(|&slides| layout.draw(slides, &mut random)).collect();
    let coordinate =
        |name, axis: usize| Ok(Column::numbers(name, points.iter().map(|point| point[axis])));
    let attributes = ATTRIBUTES.map(|(name, cuts, class_pull, place_pull, degrees)| {
        let towards = direction(degrees);
        let level = |(&slides, &[x, y]): (&bool, &Point)| {
            let latent = if slides { class_pull } else { -class_pull }
                + place_pull * dot([x - 50.0, y - 50.0], towards) / 25.0
                + standard_normal(&mut random);
            cuts.partition_point(|&cut| cut < latent) as u32
        };
        Column::coded(
            name,
            &["a", "b", "c", "d"][..=cuts.len()],
            slides.iter().zip(&points).map(level),
        )
    });
    let class =
        Column::coded("landslide", ["no", "yes"], slides.iter().map(|&slides| slides.into()));
    let columns =
        [coordinate("x", 0), coordinate("y", 1)].into_iter().chain(attributes).chain([class]);
    columns
        .collect::<Result<Vec<_>, _>>()
        .and_then(Table::new)
        .expect("the columns are well formed")
}
