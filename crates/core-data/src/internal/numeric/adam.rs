//! The Adam optimiser (Kingma and Ba 2015), with decay rates 0.9 and 0.99.

use super::Real;

const MEAN_DECAY: f64 = 0.9;
const SQUARE_DECAY: f64 = 0.99;

/// The running moments of one group of parameters.
#[derive(Clone, Debug)]
pub struct Adam<T> {
    means: Vec<T>,
    squares: Vec<T>,
    denominators: Vec<T>,
    epsilon: T,
    /// Each decay rate to the power of the steps taken, for the bias correction.
    decayed: (f64, f64),
}

impl<T: Real> Adam<T> {
    /// An optimiser for `count` parameters.
    pub fn new(count: usize, epsilon: T) -> Self {
        let zeros = vec![T::default(); count];
        let (means, squares) = (zeros.clone(), zeros.clone());
        Self { means, squares, denominators: zeros, epsilon, decayed: (1.0, 1.0) }
    }

    /// Takes one step down the gradient.
    #[inline(always)]
    pub fn step(&mut self, parameters: &mut [T], gradient: &[T], rate: f64) {
        self.decayed = (self.decayed.0 * MEAN_DECAY, self.decayed.1 * SQUARE_DECAY);
        let rate = T::from_f64(rate / (1.0 - self.decayed.0));
        let unbias = T::from_f64(1.0 / (1.0 - self.decayed.1));
        let (mean_gain, square_gain) =
            (T::from_f64(1.0 - MEAN_DECAY), T::from_f64(1.0 - SQUARE_DECAY));
        // Moments left to decay into subnormal numbers would slow every later step.
        let (floor, epsilon) = (T::from_f64(1e-30), self.epsilon);
        let moments = self.means.iter_mut().zip(&mut self.squares).zip(&mut self.denominators);
        for (((mean, square), denominator), (parameter, &slope)) in
            moments.zip(parameters.iter_mut().zip(gradient))
        {
            *mean += mean_gain * (slope - *mean) + floor;
            *square += square_gain * (slope * slope - *square) + floor;
            *denominator = (*square * unbias).sqrt() + epsilon;
            *parameter -= rate * *mean / *denominator;
        }
    }

    /// What the last step divided each parameter's move by.
    #[inline(always)]
    pub fn denominators(&self) -> &[T] {
        &self.denominators
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_steady_gradient_moves_each_parameter_by_the_rate() {
        let (mut adam, mut parameters) = (super::Adam::new(2, 1e-12), [0.0f64; 2]);
        (0..5).for_each(|_| adam.step(&mut parameters, &[300.0, -0.01], 0.1));
        assert!((parameters[0] + 0.5).abs() < 1e-9 && (parameters[1] - 0.5).abs() < 1e-9);
    }
}
