//! Categories whose spellings differ only in letter case, width or a final period.

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::Findings;
use crate::text::quoted;
use crate::{Column, Field, Label, Labels, MISSING, Message, Remedy, limits};

/// In a longer word, no one tells things apart by letter case.
const MAX_SYMBOL_LETTERS: usize = 4;
/// So many letters in both cases are an alphabet, and no slips.
const MIN_ALPHABET: usize = 6;

/// What to do with two spellings in one column that differ only in letter case, width or a final
/// period. They may be one category (`Lyon`, `lyon`) or two (`AA`, `aa`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Spellings {
    /// Read each as the first of them.
    Merge,
    /// Read them as different categories.
    Keep,
}

/// The spellings that a column has shown so far.
pub(crate) struct Speller {
    /// Open until the user or the first variants settle it.
    choice: Option<Spellings>,
    /// A model's or a header's categories, which are never merged.
    known: Labels,
    first_spellings: HashMap<String, Label>,
}

/// A label, and the spelling of it that came first.
struct Variant<'a> {
    label: &'a str,
    first: &'a str,
}

impl Speller {
    pub(crate) fn new(choice: Option<Spellings>, known: Labels) -> Self {
        let first_spellings: HashMap<_, _> =
            known.iter().rev().map(|label| (key(label), label.clone())).collect();
        // A model that tells `AA` from `aa` would tell `Aa` from both.
        let tells_apart = (first_spellings.len() < known.len()).then_some(Spellings::Keep);
        Self { choice: choice.or(tells_apart), known, first_spellings }
    }

    /// Merges the column's spellings, unless the user or they themselves say otherwise.
    pub(crate) fn settle(&mut self, column: &mut Column, findings: &mut Findings) {
        let Some(codes) = column.as_codes().filter(|_| self.choice != Some(Spellings::Keep)) else {
            return;
        };
        let firsts: Vec<Label> =
            column.labels().iter().map(|label| self.first_spelling(label)).collect();
        let pairs = column.labels().iter().zip(&firsts).filter(|(label, first)| label != first);
        let variants: Vec<_> = pairs.map(|(label, first)| Variant { label, first }).collect();
        let Some(example) = variants.first() else { return };
        if self.choice.is_none() {
            let (label, first) = (quoted(example.label), quoted(example.first));
            let are_apart = self.case_has_meaning(&variants);
            self.choice = Some(if are_apart { Spellings::Keep } else { Spellings::Merge });
            findings.remark(if are_apart {
                Message::from(format!("spellings such as {label} and {first} are kept apart; "))
                    + Remedy::choice("spellings", "merge")
                    + " merges them"
            } else {
                Message::from(format!("spellings such as {label} and {first} are merged; "))
                    + Remedy::choice("spellings", "keep")
                    + " keeps them apart"
            });
        }
        if self.choice == Some(Spellings::Merge) {
            let mut field = Field { labels: Labels::default(), ..column.field.clone() };
            let recoded: Vec<u32> = firsts.iter().map(|label| field.intern(label)).collect();
            let recode = |&code: &u32| recoded.get(code as usize).copied().unwrap_or(MISSING);
            let mut merged =
                Column::of_codes(field, codes.iter().map(recode).collect()).marked_as(column);
            merged.as_typed = column.as_typed.take();
            *column = merged;
        }
    }

    /// Whether the labels are symbols such as `Aa` and `mW`, whose capitals no habit of typing explains.
    fn case_has_meaning(&self, variants: &[Variant<'_>]) -> bool {
        let is_short = |label: &str| label.chars().count() <= MAX_SYMBOL_LETTERS;
        let is_symbol = |label: &str| {
            let letters: Vec<char> = label.chars().collect();
            let is_odd = |pair: &[char]| {
                pair[0].is_lowercase() && pair[1].is_uppercase()
                    || pair[0] != pair[1] && pair[0].eq_ignore_ascii_case(&pair[1])
            };
            is_short(label) && letters.windows(2).any(is_odd)
        };
        let single_letters = variants.iter().filter(|variant| variant.label.chars().count() == 1);
        variants.iter().any(|variant| is_symbol(variant.label) || is_symbol(variant.first))
            || single_letters.count() >= MIN_ALPHABET
            // Merging would leave nothing to tell the rows apart.
            || self.first_spellings.len() == 1 && self.known.is_empty() && variants[0].label.len() <= 2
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
