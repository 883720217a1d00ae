//! Finds the rules that a row satisfies, eight tests at a time and without branching.

use core_data::internal::numeric::fearless_simd::{f64x8, prelude::*, u64x8};

use crate::condition::{Comparison, Test};

const LANES: usize = 8;

/// Up to eight tests on one column. A cell fails a lane if it is missing or lies in `(low, high]`.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
struct Probe {
    low: [f64; LANES],
    high: [f64; LANES],
    /// The bits of the rules that each lane belongs to.
    rules: [u64; LANES],
    column: usize,
    used: usize,
}

/// An index of at most 64 rules, in which each rule is a bit.
#[derive(Clone, Debug, Default)]
pub(super) struct Matcher {
    probes: Vec<Probe>,
    /// The rules that need a gap, each as its bit, with the column.
    gaps: Vec<(u64, usize)>,
    all: u64,
}

impl Matcher {
    pub(super) fn rebuild<'a>(&mut self, rules: impl Iterator<Item = &'a [Test]>) {
        self.probes.clear();
        self.gaps.clear();
        self.all = 0;
        for (index, tests) in rules.enumerate() {
            let bit = 1 << index;
            self.all |= bit;
            for &Test { column, comparison, value } in tests {
                let mut forbid = |low, high| self.forbid(column, low, high, bit);
                match comparison {
                    Comparison::AtMost => forbid(value, f64::INFINITY),
                    Comparison::Above => forbid(f64::NEG_INFINITY, value),
                    Comparison::IsNot => forbid(value.next_down(), value),
                    Comparison::IsKnown => forbid(0.0, 0.0),
                    Comparison::IsMissing => self.gaps.push((bit, column)),
                    Comparison::Is => {
                        forbid(f64::NEG_INFINITY, value.next_down());
                        forbid(value, f64::INFINITY);
                    }
                }
            }
        }
    }

    fn forbid(&mut self, column: usize, low: f64, high: f64, rule: u64) {
        let roomy = self.probes.iter().rposition(|p| p.column == column && p.used < LANES);
        let index = roomy.unwrap_or_else(|| {
            let zeros = [0.0; LANES];
            self.probes.push(Probe { low: zeros, high: zeros, rules: [0; LANES], column, used: 0 });
            self.probes.len() - 1
        });
        let probe = &mut self.probes[index];
        let lane = probe.used;
        (probe.low[lane], probe.high[lane], probe.rules[lane]) = (low, high, rule);
        probe.used += 1;
    }

    #[inline(always)]
    pub(super) fn fired<S: Simd>(&self, simd: S, cells: &[f64]) -> Fired {
        let mut failed = u64x8::splat(simd, 0);
        for probe in &self.probes {
            let cell = f64x8::splat(simd, cells[probe.column]);
            let passes = cell.simd_le(f64x8::load_array_ref(simd, &probe.low))
                | cell.simd_gt(f64x8::load_array_ref(simd, &probe.high));
            failed = passes.select(failed, failed | u64x8::load_array_ref(simd, &probe.rules));
        }
        let mut fired = failed.to_array().iter().fold(self.all, |fired, lane| fired & !lane);
        for &(rule, column) in &self.gaps {
            fired &= !(rule * u64::from(!cells[column].is_nan()));
        }
        Fired(fired)
    }
}

/// The indices of the rules that fired, rising.
#[derive(Clone, Copy)]
pub(super) struct Fired(u64);

impl Fired {
    #[inline(always)]
    pub(super) fn total(self) -> u32 {
        self.0.count_ones()
    }
}

impl Iterator for Fired {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let index = (self.0 != 0).then_some(self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(index)
    }
}
