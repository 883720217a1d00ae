//! A block's 64 lanes as four vectors. Plain arrays of that size pass through memory at every step
//! of a sum, whereas these stay in registers.

use std::ops::{Add, Mul, Sub};

use core_data::internal::numeric::Lanes;
use core_data::internal::numeric::fearless_simd::{Simd, SimdBase, f32x16};

#[derive(Clone, Copy)]
pub(super) struct Wide<S: Simd>([f32x16<S>; 4]);

/// Running sums of a block's lanes, four lanes to each.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Sums([f32; 16]);

impl<S: Simd> Wide<S> {
    #[inline(always)]
    pub(super) fn splat(simd: S, value: f32) -> Self {
        Self([f32x16::splat(simd, value); 4])
    }

    #[inline(always)]
    pub(super) fn load(simd: S, lanes: &Lanes<f32>) -> Self {
        Self([
            f32x16::from_slice(simd, &lanes[..16]),
            f32x16::from_slice(simd, &lanes[16..32]),
            f32x16::from_slice(simd, &lanes[32..48]),
            f32x16::from_slice(simd, &lanes[48..]),
        ])
    }

    #[inline(always)]
    pub(super) fn store(self, lanes: &mut Lanes<f32>) {
        let [a, b, c, d] = self.0;
        a.store_slice(&mut lanes[..16]);
        b.store_slice(&mut lanes[16..32]);
        c.store_slice(&mut lanes[32..48]);
        d.store_slice(&mut lanes[48..]);
    }

    #[inline(always)]
    pub(super) fn add_to(self, simd: S, sums: &mut Sums) {
        let [a, b, c, d] = self.0;
        (f32x16::from_slice(simd, &sums.0) + ((a + b) + (c + d))).store_slice(&mut sums.0);
    }
}

impl Sums {
    #[inline(always)]
    pub(super) fn total(&self) -> f64 {
        let halves: [f32; 8] = std::array::from_fn(|lane| self.0[lane] + self.0[lane + 8]);
        let quarter = |lane: usize| f64::from(halves[lane] + halves[lane + 4]);
        (quarter(0) + quarter(2)) + (quarter(1) + quarter(3))
    }
}

macro_rules! lane_by_lane {
    ($($operator:ident $method:ident),*) => {$(
        impl<S: Simd> $operator for Wide<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, Self([e, f, g, h]): Self) -> Self {
                let [a, b, c, d] = self.0;
                Self([a.$method(e), b.$method(f), c.$method(g), d.$method(h)])
            }
        }
    )*};
}

lane_by_lane!(Add add, Sub sub, Mul mul);
