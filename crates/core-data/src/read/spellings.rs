//! Categories whose spellings differ only in letter case, width or a final period.

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::format::Fault;
use crate::text::quoted;
use crate::{Column, Field, Label, Labels, MISSING, Message, Remedy, limits};

/// What to do with two spellings in one column that differ only in letter case, width or a final
/// period. They may be one category (`Lyon`, `lyon`) or two (`AA`, `aa`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spellings {
    /// Read each as the first of them.
    Merge,
    /// Read them as different categories.
    Keep,
}

/// The spellings that a column has shown so far.
pub(super) struct Speller {
    choice: Option<Spellings>,
    /// A model's or a header's categories, which are never in doubt.
    known: Labels,
    first_spellings: HashMap<String, Label>,
}

impl Speller {
    pub(super) fn new(choice: Option<Spellings>, known: Labels) -> Self {
        let first_spellings = known.iter().rev().map(|label| (key(label), label.clone())).collect();
        Self { choice, known, first_spellings }
    }

    /// Merges the column's spellings if asked to; or finds the first row whose spelling is in doubt.
    pub(super) fn settle(&mut self, column: &mut Column) -> Result<(), Fault> {
        let Some(codes) = column.as_codes().filter(|_| self.choice != Some(Spellings::Keep)) else {
            return Ok(());
        };
        let mut settled = Vec::new();
        for (label, code) in column.labels().iter().zip(0..) {
            let first = self.first_spelling(label);
            if first != *label && self.choice.is_none() {
                let row = codes.iter().position(|&own| own == code).unwrap_or(codes.len());
                let (label, first) = (quoted(label), quoted(&first));
                let problem =
                    Message::from(format!("{label} and {first} may be one category or two; pass "))
                        + Remedy::choice("spellings", "merge")
                        + " or "
                        + Remedy::choice("spellings", "keep");
                return Err((row, problem));
            }
            settled.push(first);
        }
        if settled[..] != column.labels()[..] {
            let mut field = Field::category(column.name(), [""; 0]);
            let recoded: Vec<u32> = settled.iter().map(|label| field.intern(label)).collect();
            let recode = |&code: &u32| recoded.get(code as usize).copied().unwrap_or(MISSING);
            *column = Column::of_codes(field, codes.iter().map(recode).collect());
        }
        Ok(())
    }

    fn first_spelling(&mut self, label: &Label) -> Label {
        if self.known.find(label).is_some() {
            return label.clone();
        }
        let key = key(label);
        if let Some(first) = self.first_spellings.get(&key) {
            return first.clone();
        }
        // An endless stream must not grow the map for ever.
        if self.first_spellings.len() < limits::CATEGORIES {
            self.first_spellings.insert(key, label.clone());
        }
        label.clone()
    }
}

fn key(label: &str) -> String {
    let label = label.strip_suffix('.').unwrap_or(label);
    if label.is_ascii() {
        return label.to_ascii_lowercase();
    }
    // Only the full-width and half-width forms: normalising the rest would make `m²` into `m2`.
    let narrowed = label.chars().flat_map(|letter| {
        let is_wide = matches!(letter, '\u{3000}' | '\u{ff00}'..='\u{ffef}');
        is_wide.then(|| letter.nfkd()).into_iter().flatten().chain((!is_wide).then_some(letter))
    });
    narrowed.nfc().collect::<String>().to_lowercase()
}
