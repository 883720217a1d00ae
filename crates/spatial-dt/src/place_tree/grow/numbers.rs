//! Small sums that the searches share.

/// Subtracts the mean, and gives it.
pub(super) fn centre(values: &mut [f32]) -> f32 {
    let (runs, rest) = values.as_chunks::<16>();
    let sums = runs
        .iter()
        .fold([0.0; 16], |sums: [f32; 16], run| std::array::from_fn(|lane| sums[lane] + run[lane]));
    let mean = sums.iter().chain(rest).sum::<f32>() / values.len() as f32;
    values.iter_mut().for_each(|value| *value -= mean);
    mean
}

/// A value rounded to the greatest power of ten within `precision`, so that it prints short.
pub(super) fn rounded(value: f64, precision: f64) -> f64 {
    let power = libm::log10(precision).floor();
    let ten = libm::pow(10.0, power.abs());
    let short = if power < 0.0 { (value * ten).round() / ten } else { (value / ten).round() * ten };
    if short.is_finite() { short } else { value }
}
