//! Numeric parts that several learners need.
//!
//! Everything here gives the same bits on any processor: each vector lane is one row, sums run in
//! a fixed order, and nothing uses a fused multiply-add or the platform's `exp` and `ln`.

mod adam;
mod elementary;
mod entropy;
mod linear;
mod normal;
mod order;
mod points;
pub mod random;
mod real;
mod seeding;
mod vector;

pub use adam::Adam;
pub use elementary::{exp, exp_f32, ln, ln_f32};
pub use entropy::{entropy_bits, n_ln_n};
pub use fearless_simd;
pub use linear::{Cholesky, dot, least_squares};
pub use normal::{normal_cdf, normal_quantile, standard_normal};
pub use order::{argmax, argmin, median, quantile, sorted_known};
pub use points::{LANES, Lanes, Points, squared_distances};
pub use real::Real;
pub use seeding::seed_centres;
pub use vector::level;

pub use crate::vectorised;
