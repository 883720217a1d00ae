//! Seeded streams whose concept drifts. Each is a table whose last column, `class`, is `a` or `b`.

use core_data::internal::numeric::random::{Random, seeded};
use core_data::internal::numeric::standard_normal;
use core_data::{Column, Table};
use rand::RngExt;

/// How the class of a [`drifting_wave`] shows in its columns. The paper does not give its formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wave {
    /// Class `b` adds the wave at a random height. This comes nearest the paper's baselines.
    RandomHeight,
    /// The columns are noise, and the class is the sign of their sum weighted by the wave.
    WeightedSum,
    /// The wave is blended with one that peaks two places higher (`b`) or lower (`a`).
    Blend,
    /// Class `b` adds the wave at its full height.
    FullHeight,
}

/// The stream of Yoon, Sim, Lee and Choi (2010): ten noisy columns under a wave of height 3, 2, 1,
/// whose peak starts at `x7` and steps one column down, in a circle, every 200 rows.
pub fn drifting_wave(rows: usize, wave: Wave, seed: u64) -> Table {
    let height = |column: usize, peak: usize| {
        let distance = column.abs_diff(peak % 10);
        3usize.saturating_sub(distance.min(10 - distance)) as f64
    };
    numbered(rows, 0.0, seed, |row, random| {
        let peak = 16 - row / 200 % 10;
        let (is_b, share): (bool, f64) = (random.random(), random.random());
        let signal = |column| match wave {
            Wave::RandomHeight => f64::from(is_b) * share * height(column, peak),
            Wave::WeightedSum => 0.0,
            Wave::Blend => {
                let other = height(column, if is_b { peak + 2 } else { peak - 2 });
                share * height(column, peak) + (1.0 - share) * other
            }
            Wave::FullHeight => f64::from(is_b) * height(column, peak),
        };
        let cells: [f64; 10] =
            std::array::from_fn(|column| signal(column) + standard_normal(random));
        let sum: f64 = cells.iter().enumerate().map(|(column, x)| x * height(column, peak)).sum();
        (cells, if wave == Wave::WeightedSum { sum > 0.0 } else { is_b })
    })
}

/// SEA (Street and Kim 2001): of three columns from 0 to 10, the class is `a` if `x1 + x2` is at
/// most 8, 9, 7 and 9.5 in each quarter of the stream. A tenth of the labels are flipped.
pub fn sea(rows: usize, seed: u64) -> Table {
    numbered(rows, 0.1, seed, |row, random| {
        let cells: [f64; 3] = std::array::from_fn(|_| hundredths(random, 10));
        (cells, cells[0] + cells[1] > [8.0, 9.0, 7.0, 9.5][4 * row / rows])
    })
}

/// A moving hyperplane (Hulten, Spencer and Domingos 2001) through the middle of ten columns from 0
/// to 1. Five of its weights move by 0.001 a row, and turn back on one row in ten. One label in
/// twenty is flipped.
pub fn hyperplane(rows: usize, seed: u64) -> Table {
    let (mut weights, mut steps) = ([0.0; 10], [0.001; 5]);
    numbered(rows, 0.05, seed, |row, random| {
        if row == 0 {
            weights = std::array::from_fn(|_| random.random());
        }
        for (weight, step) in weights.iter_mut().zip(&mut steps) {
            *step *= if random.random_bool(0.1) { -1.0 } else { 1.0 };
            *weight += *step;
        }
        let cells: [f64; 10] = std::array::from_fn(|_| hundredths(random, 1));
        (cells, cells.iter().zip(weights).map(|(x, weight)| (x - 0.5) * weight).sum::<f64>() > 0.0)
    })
}

/// Four concepts on six columns from 0 to 1, in rotation for 1,000 rows each: a box, a slanted
/// plane, two boxes, and an exclusive or. One label in twenty is flipped.
pub fn recurring(rows: usize, seed: u64) -> Table {
    numbered(rows, 0.05, seed, |row, random| {
        let x: [f64; 6] = std::array::from_fn(|_| hundredths(random, 1));
        let is_b = match row / 1000 % 4 {
            0 => x[0] > 0.3 && x[1] <= 0.7,
            1 => x[2] + x[3] > 1.0,
            2 => (x[0] <= 0.5 && x[4] > 0.5) || (x[1] > 0.7 && x[5] > 0.3),
            _ => (x[4] > 0.5) != (x[5] > 0.5),
        };
        (x, is_b)
    })
}

/// Loan applicants after Agrawal, Imielinski and Swami (1993), with money in thousands and three
/// category columns. The class follows their functions 1 to 4 in each quarter of the stream. One
/// label in twenty is flipped.
pub fn agrawal(rows: usize, seed: u64) -> Table {
    let (cells, class) = draw(rows, 0.05, seed, |row, random| {
        let mut whole = |low: u32, high: u32| f64::from(random.random_range(low..=high));
        let (salary, age, education, zip) =
            (whole(20, 150), whole(20, 80), whole(0, 4), whole(0, 8));
        let commission = if salary < 75.0 { whole(10, 75) } else { 0.0 };
        let (car, house) = (whole(1, 20), (9.0 - zip) * whole(50, 150));
        let cells =
            [salary, commission, age, education, car, zip, house, whole(1, 30), whole(0, 500)];

        let band = usize::from(age >= 40.0) + usize::from(age >= 60.0);
        let earns = |least: [f64; 3]| (least[band]..=least[band] + 50.0).contains(&salary);
        let is_schooled = [0.0..=1.0, 1.0..=3.0, 2.0..=4.0][band].contains(&education);
        let is_a = match 4 * row / rows {
            0 => band != 1,
            1 => earns([50.0, 75.0, 25.0]),
            2 => is_schooled,
            _ => earns(if is_schooled { [25.0, 50.0, 50.0] } else { [50.0, 75.0, 25.0] }),
        };
        (cells, !is_a)
    });
    let names = [
        "salary",
        "commission",
        "age",
        "education",
        "car",
        "zip",
        "house_value",
        "house_years",
        "loan",
    ];
    let columns = names.into_iter().zip(cells).map(|(name, cells)| match name {
        "education" | "car" | "zip" => {
            Column::categories(name, cells.iter().map(|code| format!("{}{code}", &name[..1])))
        }
        _ => Column::numbers(name, cells),
    });
    assemble(columns, class)
}

fn hundredths(random: &mut Random, most: u32) -> f64 {
    f64::from(random.random_range(0..=100 * most)) / 100.0
}

/// Draws each row's cells and whether its class is `b`, and flips a share of the classes.
fn draw<const N: usize>(
    rows: usize,
    flipped: f64,
    seed: u64,
    mut next: impl FnMut(usize, &mut Random) -> ([f64; N], bool),
) -> ([Vec<f64>; N], Column) {
    let mut random = seeded(seed);
    let mut columns = std::array::from_fn(|_| Vec::with_capacity(rows));
    let classes = (0..rows).map(|row| {
        let (cells, is_b) = next(row, &mut random);
        columns.iter_mut().zip(cells).for_each(|(column, cell)| column.push(cell));
        u32::from(is_b != random.random_bool(flipped))
    });
    let class = Column::coded("class", ["a", "b"], classes).expect("every code is 0 or 1");
    (columns, class)
}

/// A stream whose columns are `x1`, `x2` and so on.
fn numbered<const N: usize>(
    rows: usize,
    flipped: f64,
    seed: u64,
    next: impl FnMut(usize, &mut Random) -> ([f64; N], bool),
) -> Table {
    let (cells, class) = draw(rows, flipped, seed, next);
    assemble((1..).zip(cells).map(|(n, cells)| Column::numbers(&format!("x{n}"), cells)), class)
}

fn assemble(columns: impl Iterator<Item = Column>, class: Column) -> Table {
    Table::new(columns.chain([class])).expect("generated columns are finite and equally long")
}
