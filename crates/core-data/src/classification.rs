//! A classifier's answer.

use std::fmt::{self, Display};

use serde::Serialize;
use smallvec::SmallVec;

use crate::{Label, Labels};

/// A probability per class. Up to four need no allocation.
pub type Probabilities = SmallVec<[f64; 4]>;

/// A class, with the probability of every class.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Classification {
    label: Label,
    class: u32,
    probabilities: Probabilities,
}

impl Classification {
    /// The answer `class`, for a model that breaks ties in its own way.
    #[doc(hidden)]
    #[inline]
    pub fn new(classes: &Labels, class: u32, probabilities: Probabilities) -> Self {
        Self { label: classes[class as usize].clone(), class, probabilities }
    }

    /// The likeliest class, the first on a tie.
    #[doc(hidden)]
    #[inline]
    pub fn likeliest(classes: &Labels, probabilities: Probabilities) -> Self {
        Self::new(classes, crate::internal::numeric::argmax(&probabilities) as u32, probabilities)
    }

    /// The class's name.
    #[inline]
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The class's position among the labels of the model's target.
    #[inline]
    pub fn class(&self) -> u32 {
        self.class
    }

    /// The probability of the class answered.
    pub fn probability(&self) -> f64 {
        self.probabilities[self.class as usize]
    }

    /// Each class's probability, in the order of the labels of the model's target.
    #[inline]
    pub fn probabilities(&self) -> &[f64] {
        &self.probabilities
    }
}

impl Display for Classification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.label, crate::text::percent(self.probability()))
    }
}
