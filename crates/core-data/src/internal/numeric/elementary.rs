//! `exp` and `ln` without branches or tables, so that loops over them become vector code.

use std::f64::consts::{LOG2_E, SQRT_2};

/// ln 2 in two parts. The first has few enough bits that its product with an exponent is exact.
const LN_2_HIGH: f64 = 0.693_145_751_953_125;
const LN_2_LOW: f64 = 1.428_606_820_309_417_3e-6;

/// The polynomial with these coefficients, lowest power first, as two chains that run side by side.
macro_rules! polynomial {
    ($x:expr, $coefficients:expr) => {{
        let (x, pairs) = ($x, $coefficients.as_chunks::<2>().0);
        let [mut even, mut odd] = pairs[pairs.len() - 1];
        for at in (0..pairs.len() - 1).rev() {
            even = even * (x * x) + pairs[at][0];
            odd = odd * (x * x) + pairs[at][1];
        }
        even + odd * x
    }};
}

macro_rules! elementary {
    ($float:ty, $bits:ty, $exp:ident, $ln:ident, $range:expr, $exp_terms:expr, $ln_terms:expr) => {
        /// e to the power `x`, within a few units in the last place. It gives 0 and infinity a
        /// little before the true result would leave the normal range.
        #[inline(always)]
        pub fn $exp(x: $float) -> $float {
            const FRACTION_BITS: u32 = <$float>::MANTISSA_DIGITS - 1;
            // Adding this rounds to a whole number, and leaves that number in the low bits.
            const ROUNDER: $float = (3u64 << (FRACTION_BITS - 1)) as $float;
            const TAYLOR: [$float; $exp_terms] = {
                let (mut terms, mut power) = ([1.0; $exp_terms], 1);
                while power < $exp_terms {
                    terms[power] = terms[power - 1] / power as $float;
                    power += 1;
                }
                terms
            };
            let rounded = x * LOG2_E as $float + ROUNDER;
            let doublings = rounded - ROUNDER;
            let rest = x - doublings * LN_2_HIGH as $float - doublings * LN_2_LOW as $float;
            let scale = (rounded.to_bits() << FRACTION_BITS).wrapping_add(<$float>::to_bits(1.0));
            let result = polynomial!(rest, TAYLOR) * <$float>::from_bits(scale);
            let result = if x < -$range { 0.0 } else { result };
            if x > $range { <$float>::INFINITY } else { result }
        }

        /// The natural logarithm, within a few units in the last place. Zero and subnormal numbers
        /// give minus infinity.
        #[inline(always)]
        pub fn $ln(x: $float) -> $float {
            const FRACTION_BITS: u32 = <$float>::MANTISSA_DIGITS - 1;
            const WHOLE: $float = (1u64 << FRACTION_BITS) as $float;
            const MIN_MANTISSA: $bits = ((SQRT_2 / 2.0) as $float).to_bits();
            // ln m = 2 atanh((m - 1) / (m + 1)), a series in the odd powers.
            const ATANH: [$float; $ln_terms] = {
                let (mut terms, mut at) = ([0.0; $ln_terms], 0);
                while at < $ln_terms {
                    terms[at] = 2.0 / (2 * at + 3) as $float;
                    at += 1;
                }
                terms
            };
            let bits = x.to_bits().wrapping_add(<$float>::to_bits(1.0) - MIN_MANTISSA);
            let biased = <$float>::from_bits(bits >> FRACTION_BITS | WHOLE.to_bits());
            let exponent = biased - (WHOLE + (<$float>::MAX_EXP - 1) as $float);
            let mantissa = <$float>::from_bits((bits & ((1 << FRACTION_BITS) - 1)) + MIN_MANTISSA);
            let ratio = (mantissa - 1.0) / (mantissa + 1.0);
            let series = ratio * (2.0 + ratio * ratio * polynomial!(ratio * ratio, ATANH));
            let result = exponent * LN_2_HIGH as $float + (series + exponent * LN_2_LOW as $float);
            let result = if x < <$float>::INFINITY { result } else { x };
            let result = if x < <$float>::MIN_POSITIVE { <$float>::NEG_INFINITY } else { result };
            if x < 0.0 { <$float>::NAN } else { result }
        }
    };
}

elementary!(f64, u64, exp, ln, 708.0, 14, 10);
elementary!(f32, u32, exp_f32, ln_f32, 87.0, 8, 4);

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn double_precision_matches_libm(x in -700.0..700.0f64, near_one in 0.5..2.0f64) {
            prop_assert!((exp(x) / libm::exp(x) - 1.0).abs() < 1e-15);
            for y in [libm::exp(x), near_one] {
                prop_assert!((ln(y) - libm::log(y)).abs() <= 1e-15 * libm::log(y).abs());
            }
        }

        #[test]
        fn single_precision_matches_libm(x in -86.0..86.0f32, near_one in 0.5..2.0f32) {
            prop_assert!((exp_f32(x) / libm::expf(x) - 1.0).abs() < 5e-7);
            for y in [libm::expf(x), near_one] {
                prop_assert!((ln_f32(y) - libm::logf(y)).abs() <= 5e-7 * libm::logf(y).abs());
            }
        }
    }

    #[test]
    fn the_ends_of_the_ranges_are_right() {
        let infinity = f64::INFINITY;
        assert_eq!([0.0, -1e9, -infinity, 1e9].map(exp), [1.0, 0.0, 0.0, infinity]);
        assert_eq!([1.0, 0.0, infinity].map(ln), [0.0, -infinity, infinity]);
        assert!(exp(f64::NAN).is_nan() && ln(f64::NAN).is_nan() && ln(-1.0).is_nan());
    }
}
