//! A fitted model of a number, without its intervals.

use core_data::internal::Support;
use core_data::scaling::Scale;
use core_data::{Error, Field};
use serde::{Deserialize, Serialize};

use super::curves::Curve;
use super::leaves::Leaf;
use crate::kriging::{self, Kriged, Kriging, Probe};
use crate::map::{Frame, SegmentIndex, z_order};
use crate::place_tree::test::Site;
use crate::place_tree::tree::Tree;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Predictor {
    /// From the target's units to those of all the other parts.
    pub(super) scale: Scale,
    pub(super) bounds: Support,
    pub(super) curves: Vec<Curve>,
    pub(super) tree: Tree,
    /// By node.
    pub(super) leaves: Vec<Leaf>,
    pub(super) kriging: Option<Kriging>,
    /// Roughly how many numbers were fitted to the rows, before the kriging.
    pub(super) size: usize,
}

/// A standardised prediction, and its error's variance as the kriging has it: 1 if there is none.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Guess {
    pub(super) value: f64,
    pub(super) variance: f64,
}

impl Predictor {
    pub(super) fn restore(&mut self, fields: &[Field], frame: &Frame) -> Result<(), Error> {
        self.tree.restore(fields, 1, frame, 0.0)?;
        self.bounds.check()?;
        let suits =
            |leaf: &Leaf| leaf.value.is_finite() && leaf.slopes.iter().all(|one| one.suits(fields));
        let is_sound = self.scale.is_valid()
            && self.curves.iter_mut().all(|curve| curve.restore(fields, frame))
            && self.leaves.len() == self.tree.nodes.len()
            && self.leaves.iter().all(suits)
            && self.kriging.as_ref().is_none_or(|kriging| kriging.covariance.is_valid());
        Error::check_invariant(is_sound, "curves, leaves and a variogram that suit the columns")
    }

    /// The columns that it reads, other than as a place.
    pub(super) fn columns(&self) -> impl Iterator<Item = usize> {
        let sloped = self.leaves.iter().flat_map(|leaf| &leaf.slopes).map(|slope| slope.column);
        self.curves.iter().filter_map(Curve::column).chain(sloped).chain(self.tree.columns())
    }

    /// The standardised prediction before the kriging.
    #[inline]
    pub(super) fn trend(&self, site: &impl Site, frame: &Frame) -> f64 {
        let mut sum = self.curves.iter().map(|curve| curve.at(site, frame)).sum();
        self.tree.reach(site, frame, |leaf, share| sum += share * self.leaves[leaf].at(site));
        sum
    }

    /// In the target's units, and within what it can be.
    #[inline]
    pub(super) fn prediction(&self, guess: Guess) -> f64 {
        self.bounds.clamp(self.scale.invert(guess.value))
    }

    pub(super) fn guess(
        &self,
        site: &impl Site,
        frame: &Frame,
        barriers: Option<&SegmentIndex>,
    ) -> Guess {
        let mut guess = Guess { value: self.trend(site, frame), variance: 1.0 };
        if let Some(kriging) = &self.kriging {
            guess.correct(kriging.answer(site.point(), barriers));
        }
        guess
    }

    /// The same for many rows. If they are training rows, their standardised targets are given,
    /// and each is left out of its own kriging.
    pub(super) fn guesses(
        &self,
        sites: &[impl Site],
        targets: Option<&[f64]>,
        frame: &Frame,
        barriers: Option<&SegmentIndex>,
    ) -> Vec<Guess> {
        let mut guesses: Vec<Guess> = sites
            .iter()
            .map(|site| Guess { value: self.trend(site, frame), variance: 1.0 })
            .collect();
        let Some(kriging) = &self.kriging else { return guesses };
        let points: Vec<_> = sites.iter().map(Site::point).collect();
        // Searches for near places in turn find their part of the index in the cache.
        for batch in z_order(&points).chunks(kriging::LANES) {
            let without = |at: usize| targets.map(|targets| targets[at] - guesses[at].value);
            let probes = batch.iter().map(|&at| Probe { point: points[at], without: without(at) });
            let kriged = kriging.answers(probes, barriers);
            batch.iter().zip(kriged).for_each(|(&at, kriged)| guesses[at].correct(kriged));
        }
        guesses
    }
}

impl Guess {
    fn correct(&mut self, Kriged { residual, variance }: Kriged) {
        *self = Self { value: self.value + residual, variance };
    }
}
