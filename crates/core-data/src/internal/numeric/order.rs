//! Extremes and quantiles.

/// The position of the greatest value, the first on a tie; 0 if there are none.
#[inline]
pub fn argmax<T: PartialOrd>(values: &[T]) -> usize {
    (1..values.len()).fold(0, |best, at| if values[at] > values[best] { at } else { best })
}

/// The position of the least value, the first on a tie; 0 if there are none.
#[inline]
pub fn argmin<T: PartialOrd>(values: &[T]) -> usize {
    (1..values.len()).fold(0, |best, at| if values[at] < values[best] { at } else { best })
}

/// The values that are not NaN, in rising order.
pub fn sorted_known(values: &[f64]) -> Vec<f64> {
    let mut known = known(values);
    known.sort_unstable_by(f64::total_cmp);
    known
}

/// The quantile of sorted values, by linear interpolation between them; NaN if there are none.
pub fn quantile(sorted: &[f64], share: f64) -> f64 {
    let Some(last) = sorted.len().checked_sub(1) else { return f64::NAN };
    let position = share.clamp(0.0, 1.0) * last as f64;
    let (below, above) = (sorted[position as usize], sorted[position.ceil() as usize]);
    below + (above / 2.0 - below / 2.0) * position.fract() * 2.0
}

/// The median of the values that are not NaN, in linear time.
pub fn median(values: &[f64]) -> Option<f64> {
    let mut known = known(values);
    let count = known.len();
    let lower_middle = count.checked_sub(1)? / 2;
    let (_, &mut middle, above) = known.select_nth_unstable_by(lower_middle, f64::total_cmp);
    let next = above.iter().copied().reduce(f64::min).filter(|_| count.is_multiple_of(2));
    Some(next.map_or(middle, |next| middle.midpoint(next)))
}

fn known(values: &[f64]) -> Vec<f64> {
    let mut known = values.to_vec();
    known.retain(|value| !value.is_nan());
    known
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_interpolate_and_skip_gaps() {
        let values = [4.0, f64::NAN, 1.0, 2.0, 8.0];
        assert_eq!(quantile(&sorted_known(&values), 0.25), 1.75);
        assert_eq!(
            [median(&values), median(&values[..4]), median(&[])],
            [Some(3.0), Some(2.0), None]
        );
    }
}
