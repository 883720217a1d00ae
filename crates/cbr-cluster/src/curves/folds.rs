//! Eight fits side by side, each in its own vector lane and without its own fold of the cases.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Sub};

pub(crate) const FOLDS: usize = 8;

/// A number for each fit.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(super) struct Folds(pub(super) [f32; FOLDS]);

impl Folds {
    pub(super) const ZERO: Self = Self([0.0; FOLDS]);

    #[inline(always)]
    pub(super) fn zip(mut self, other: impl Into<Self>, join: impl Fn(f32, f32) -> f32) -> Self {
        let other = other.into();
        for lane in 0..FOLDS {
            self.0[lane] = join(self.0[lane], other.0[lane]);
        }
        self
    }

    #[inline(always)]
    pub(super) fn map(self, change: impl Fn(f32) -> f32) -> Self {
        self.zip(
            self,
            #[inline(always)]
            |value, _| change(value),
        )
    }

    #[inline(always)]
    pub(super) fn max(self, other: impl Into<Self>) -> Self {
        self.zip(other, |own, other| if own > other { own } else { other })
    }

    #[inline(always)]
    pub(super) fn mean(self) -> f32 {
        self.0.iter().sum::<f32>() / FOLDS as f32
    }

    #[inline(always)]
    pub(super) fn dot(first: &[Self], second: &[Self]) -> Self {
        let mut sum = Self::ZERO;
        for (&first, &second) in first.iter().zip(second) {
            sum += first * second;
        }
        sum
    }
}

impl From<f32> for Folds {
    #[inline(always)]
    fn from(value: f32) -> Self {
        Self([value; FOLDS])
    }
}

macro_rules! by_lane {
    ($($operation:ident $method:ident),*) => {$(
        impl<T: Into<Folds>> $operation<T> for Folds {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                self.zip(other, f32::$method)
            }
        }
    )*};
}
by_lane!(Add add, Sub sub, Mul mul, Div div);

impl AddAssign for Folds {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Folds {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Add::add)
    }
}
