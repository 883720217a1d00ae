//! Deciding by a probability other than the greatest.

use serde::{Deserialize, Serialize};

use crate::text::quoted;
use crate::{Answers, Classes, Error, MISSING};

/// Answers one class from a probability up, and below it the likeliest of the others. It suits a
/// rare class that is costly to miss.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Threshold {
    class: String,
    probability: f64,
}

impl Threshold {
    /// Answers `class` from `probability` up.
    pub fn new(class: &str, probability: f64) -> Self {
        Self { class: class.into(), probability }
    }

    /// Changes the classes answered. The probabilities stay as they are.
    pub fn apply(&self, answers: &mut Answers) -> Result<(), Error> {
        let Self { class, probability } = self;
        Error::check_parameter(
            (0.0..=1.0).contains(probability),
            "threshold",
            probability,
            "from 0 to 1",
        )?;
        let refusal = |allowed: String| {
            Error::parameter("threshold", format_args!("for {}", quoted(class)), allowed)
        };
        let Classes { labels, codes, probabilities } = answers
            .classes
            .as_mut()
            .ok_or_else(|| refusal("left out: this model answers no classes".into()))?;
        let chosen = labels.find(class).ok_or_else(|| {
            let named: Vec<String> = labels.iter().take(12).map(|label| quoted(label)).collect();
            refusal(format!("for one of the classes, such as {}", named.join(", ")))
        })? as usize;
        for (code, row) in
            codes.iter_mut().zip(probabilities.rows()).filter(|(code, _)| **code != MISSING)
        {
            if row[chosen] >= *probability {
                *code = chosen as u32;
            } else if *code as usize == chosen {
                let others = (0..row.len()).rev().filter(|&other| other != chosen);
                *code = others.max_by(|&a, &b| row[a].total_cmp(&row[b])).unwrap_or(chosen) as u32;
            }
        }
        Ok(())
    }
}
