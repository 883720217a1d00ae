//! Cases that are searched together.

use core_data::internal::numeric::fearless_simd::f32x16;
use core_data::internal::numeric::fearless_simd::prelude::*;
use core_data::internal::numeric::vectorised;
use serde::{Deserialize, Serialize};

use super::{Hit, Many, Nearest, Probe, RUN, Run, VACANT};
use crate::blocks;
use crate::space::FARTHEST;

/// The runs whose candidates fit one 64-bit mask.
const BATCH: usize = 4;

/// Points in runs of sixteen: a run of slots, then one for each coordinate.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Group {
    #[serde(with = "blocks")]
    runs: Vec<Run>,
    len: u32,
    stride: u32,
}

impl Group {
    pub(crate) fn with_capacity(width: usize, points: usize) -> Self {
        let runs = Vec::with_capacity(points.div_ceil(RUN) * (width + 1));
        Self { runs, len: 0, stride: width as u32 + 1 }
    }

    pub(crate) fn of<'a>(width: usize, points: impl Iterator<Item = (u32, &'a [f32])>) -> Self {
        let mut group = Self::with_capacity(width, points.size_hint().0);
        points.for_each(|(slot, point)| group.push(slot, point));
        group
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.len as usize
    }

    pub(crate) fn width(&self) -> usize {
        (self.stride as usize).saturating_sub(1)
    }

    /// Whether a loaded group has one or more points with so many coordinates, and nothing else.
    pub(crate) fn is_valid(&self, width: usize) -> bool {
        let (len, stride) = (self.len(), self.stride as usize);
        let is_far = |word: &u32| word << 1 > FARTHEST.to_bits() << 1;
        let are_near = |runs: &[Run]| {
            !runs[1..]
                .iter()
                .fold(false, |any, run| run.0.iter().fold(any, |any, word| any | is_far(word)))
        };
        len > 0
            && stride == width + 1
            && self.runs.len() == len.div_ceil(RUN) * stride
            && (len..len.next_multiple_of(RUN)).all(|at| self.slot(at) == VACANT)
            && vectorised!(self.runs.chunks(stride).all(are_near))
    }

    pub(crate) fn slots(&self) -> impl Iterator<Item = u32> {
        self.runs.iter().step_by(self.stride as usize).flat_map(|run| run.0).take(self.len())
    }

    /// Tells `visit` each coordinate's least and greatest value.
    #[inline(always)]
    pub(crate) fn extents<S: Simd>(&self, simd: S, mut visit: impl FnMut(usize, [f32; 2])) {
        for axis in 0..self.width() {
            let (mut low, mut high) =
                (f32x16::splat(simd, f32::MAX), f32x16::splat(simd, f32::MIN));
            for runs in self.runs.chunks_exact(self.stride as usize) {
                let is_vacant = runs[0].words(simd).simd_eq(VACANT);
                let values: f32x16<S> = runs[axis + 1].words(simd).bitcast();
                (low, high) = (
                    is_vacant.select(low, low.min(values)),
                    is_vacant.select(high, high.max(values)),
                );
            }
            visit(axis, [low.reduce_min(), high.reduce_max()]);
        }
    }

    /// The first run and the lane of the point at a position.
    #[inline(always)]
    fn locate(&self, at: usize) -> (usize, usize) {
        (at / RUN * self.stride as usize, at % RUN)
    }

    #[inline(always)]
    pub(crate) fn slot(&self, at: usize) -> u32 {
        let (first, lane) = self.locate(at);
        self.runs[first].0[lane]
    }

    #[inline]
    pub(crate) fn point(&self, at: usize) -> impl Iterator<Item = f32> {
        let (first, lane) = self.locate(at);
        self.runs[first + 1..first + self.stride as usize]
            .iter()
            .map(move |run| run.coordinate(lane))
    }

    pub(crate) fn push(&mut self, slot: u32, point: &[f32]) {
        let (first, lane) = self.locate(self.len());
        if first == self.runs.len() {
            self.runs.resize(first + self.stride as usize, Run::default());
            self.runs[first] = Run::VACANT;
        }
        self.runs[first].0[lane] = slot;
        for (run, coordinate) in self.runs[first + 1..].iter_mut().zip(point) {
            run.0[lane] = coordinate.to_bits();
        }
        self.len += 1;
    }

    /// Removes a slot's point, if it is here. The last point takes its place.
    pub(crate) fn remove(&mut self, slot: u32) {
        let Some(at) = (0..self.len()).find(|&at| self.slot(at) == slot) else { return };
        self.len -= 1;
        let ((first, lane), (last, last_lane)) = (self.locate(at), self.locate(self.len()));
        for run in 0..self.stride as usize {
            self.runs[first + run].0[lane] = self.runs[last + run].0[last_lane];
        }
        self.runs[last].0[last_lane] = VACANT;
    }

    #[inline(always)]
    fn run_sums<S: Simd>(&self, simd: S, probe: Probe<'_>, run: usize) -> f32x16<S> {
        let first = run * self.stride as usize;
        probe.sums(simd, &self.runs[first], &self.runs[first + 1..])
    }

    /// Offers every point that may be among the nearest.
    #[inline(always)]
    pub(crate) fn scan<S: Simd>(&self, simd: S, probe: Probe<'_>, nearest: &mut impl Nearest<S>) {
        let (mut start, runs) = (0, self.len().div_ceil(RUN));
        while start < runs {
            let mut sums = [[f32::INFINITY; RUN]; BATCH];
            let mut least = f32x16::splat(simd, f32::INFINITY);
            for (sums, run) in sums.iter_mut().zip(start..runs) {
                let found = self.run_sums(simd, probe, run);
                least = least.min(found);
                found.store_array(sums);
            }
            let worst = nearest.worst();
            let limit = if worst == Hit::NONE { nearest.first_limit(least) } else { worst.sum() };
            let mut candidates = 0;
            for (run, sums) in sums.iter().enumerate() {
                let is_near = f32x16::load_array_ref(simd, sums).simd_le(limit);
                candidates |= is_near.to_bitmask() << (run * RUN);
            }
            while candidates != 0 {
                let at = candidates.trailing_zeros() as usize;
                nearest.offer(Hit::new(sums.as_flattened()[at], self.slot(start * RUN + at)));
                candidates &= candidates - 1;
            }
            start += BATCH;
        }
    }

    /// Like [`scan`](Self::scan), from plain code. Gives the number of distances computed.
    pub(crate) fn search(&self, probe: Probe<'_>, nearest: &mut Many<'_>) -> usize {
        vectorised!(simd => self.scan(simd, probe, nearest));
        self.len()
    }

    /// Replaces `hits` with one for every point, in the points' order.
    pub(crate) fn measure(&self, probe: Probe<'_>, hits: &mut Vec<Hit>) {
        hits.clear();
        for run in 0..self.len().div_ceil(RUN) {
            let sums = vectorised!(simd => self.run_sums(simd, probe, run).to_array());
            let points = sums.into_iter().zip(run * RUN..self.len());
            hits.extend(points.map(|(sum, at)| Hit::new(sum, self.slot(at))));
        }
    }
}
