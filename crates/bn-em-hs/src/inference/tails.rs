//! The heavy-tailed share of every proposal (Hesterberg, 1995). Without it a broad component could
//! explain far evidence evenly for every particle, and hide a better, distant cause.

use std::f64::consts::PI;

use core_data::internal::numeric::ln;
use core_data::internal::numeric::random::Random;
use rand::RngExt;

use super::Group;
use crate::network::Node;

/// The scale of the Cauchy distribution, in standardised units.
const SCALE: f64 = 4.0;

/// How often a missing cell is drawn from the tails.
#[derive(Clone, Copy)]
pub(super) struct Tails(f64);

impl Tails {
    pub(super) fn of(group: &Group, node: &Node) -> Self {
        let is_open = !node.is_discrete() && group.causes.contains(&node.family.child);
        Self(if is_open { 0.3 / (group.causes.len() + 1) as f64 } else { 0.0 })
    }

    /// A value from the tails, if it is their turn.
    pub(super) fn draw(self, random: &mut Random) -> Option<f64> {
        random.random_bool(self.0).then(|| SCALE * libm::tan(PI * (random.random::<f64>() - 0.5)))
    }

    /// The log-density of proposing `value`, which the rest of the proposal gives this `density`.
    pub(super) fn log_blend(self, value: f64, density: f64) -> f64 {
        let reach = value / SCALE;
        ln((1.0 - self.0) * density + self.0 / (PI * SCALE * (1.0 + reach * reach)))
    }
}
