//! The names of a column's categories.

use std::borrow::Cow;
use std::fmt::{self, Debug};
use std::hash::BuildHasher;
use std::ops::Deref;
use std::sync::{Arc, LazyLock, OnceLock};

use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::Error;

/// The name of a category or class: a string that is cheap to clone.
pub type Label = smol_str::SmolStr;

/// Distinct labels, as a slice. A category's code is its position. Cheap to clone.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(into = "Vec<Label>", try_from = "Vec<Label>")]
pub struct Labels(Arc<Dictionary>);

#[derive(Clone, Default)]
struct Dictionary {
    labels: Vec<Label>,
    /// Made on first use, which a column of identifiers may never see.
    index: OnceLock<Index>,
    /// Codes by lower-case spelling; `None` where two labels share one.
    caseless: OnceLock<HashMap<String, Option<u32>>>,
}

#[derive(Clone, Default)]
struct Index {
    /// Each label's code, by the hash of its text.
    codes: HashTable<u32>,
    /// A hash of each prefix of the labels, to tell in one step that codes mean the same in two lists.
    prefix_hashes: Vec<u64>,
}

impl Index {
    /// Enters the labels that it lacks.
    fn catch_up(&mut self, labels: &[Label]) {
        for label in &labels[self.prefix_hashes.len()..] {
            let before = self.prefix_hashes.last().copied().unwrap_or(0);
            self.prefix_hashes
                .push((before.rotate_left(29) ^ hash(label)).wrapping_mul(0x9E37_79B9_7F4A_7C15));
        }
        if labels.len() > self.codes.capacity() {
            // Refilling in the labels' order is much quicker than letting the table move itself.
            self.codes = HashTable::with_capacity(2 * labels.len());
        }
        let hash_of = |code: &u32| hash(&labels[*code as usize]);
        for new in self.codes.len() as u32..labels.len() as u32 {
            self.codes.insert_unique(hash_of(&new), new, hash_of);
        }
    }
}

impl Labels {
    /// The distinct ones of some texts that hardly repeat and, if any does, each text's code.
    pub(crate) fn of_mostly_distinct(mut texts: Vec<Label>) -> (Self, Option<Vec<u32>>) {
        let mut first_rows = HashMap::default();
        let repeats: Vec<(usize, usize)> = may_repeat(&texts)
            .into_iter()
            .map(|row| (row, *first_rows.entry(texts[row].as_str()).or_insert(row)))
            .filter(|(row, first)| row != first)
            .collect();
        let codes = (!repeats.is_empty()).then(|| {
            let (mut codes, mut repeats, mut distinct) = (Vec::new(), repeats.iter().peekable(), 0);
            texts.retain(|_| {
                let repeat = repeats.next_if(|(row, _)| *row == codes.len());
                codes.push(repeat.map_or(distinct, |&(_, first)| codes[first]));
                distinct += u32::from(repeat.is_none());
                repeat.is_none()
            });
            codes
        });
        texts.shrink_to_fit();
        (Self(Arc::new(Dictionary { labels: texts, ..Dictionary::default() })), codes)
    }

    #[inline]
    fn index(&self) -> &Index {
        self.0.index.get_or_init(|| {
            let mut index = Index::default();
            index.catch_up(self);
            index
        })
    }

    /// The code of `text`: of the label that it equals, else of the only label that it equals when
    /// letter case is ignored. Padding, Unicode normal form and a number's trailing zeros after
    /// its point never matter.
    #[inline]
    pub fn find(&self, text: &str) -> Option<u32> {
        // The rows of a stream that declared no category come here for every cell.
        self.first()?;
        self.find_exact(text).or_else(|| self.find_loosely(&tidy(text)))
    }

    #[inline]
    pub(crate) fn find_exact(&self, text: &str) -> Option<u32> {
        self.index().codes.find(hash(text), |&code| self[code as usize] == text).copied()
    }

    fn find_loosely(&self, text: &str) -> Option<u32> {
        self.find_exact(text).or_else(|| {
            let caseless = self.0.caseless.get_or_init(|| {
                let mut caseless = HashMap::default();
                self.iter().zip(0..).for_each(|(label, code)| enter(&mut caseless, label, code));
                caseless
            });
            *caseless.get(&loose_spelling(text))?
        })
    }

    /// The code of exactly `text`, which is added if it is new.
    #[inline]
    pub fn intern(&mut self, text: &str) -> u32 {
        self.find_exact(text).unwrap_or_else(|| self.push(text))
    }

    fn push(&mut self, text: &str) -> u32 {
        let dictionary = Arc::make_mut(&mut self.0);
        let code = dictionary.labels.len() as u32;
        dictionary.labels.push(Label::new(text));
        if let Some(index) = dictionary.index.get_mut() {
            index.catch_up(&dictionary.labels);
        }
        if let Some(caseless) = dictionary.caseless.get_mut() {
            enter(caseless, text, code);
        }
        code
    }

    /// Whether every code of `earlier` means the same here.
    #[inline]
    pub(crate) fn extends(&self, earlier: &Self) -> bool {
        let last_hash =
            |labels: &Self| labels.index().prefix_hashes.get(earlier.len() - 1).copied();
        earlier.is_empty()
            || Arc::ptr_eq(&self.0, &earlier.0)
            || last_hash(self) == last_hash(earlier)
    }
}

#[inline]
fn hash(text: &str) -> u64 {
    static STATE: LazyLock<RandomState> = LazyLock::new(RandomState::default);
    STATE.hash_one(text)
}

/// The rows whose text shares a short hash with another's. The marks of those hashes fit in a cache,
/// which a table of all the texts would not.
fn may_repeat(texts: &[Label]) -> Vec<usize> {
    const BITS_PER_TEXT: usize = 16;
    let words = (texts.len() * BITS_PER_TEXT / 64).next_power_of_two().min(1 << 20);
    // Each text sets two bits of one word, as in a blocked Bloom filter.
    let word = |hash: u64| (hash >> 12) as usize & (words - 1);
    let bits = |hash: u64| 1u64 << (hash & 63) | 1 << (hash >> 6 & 63);
    let hashes: Vec<u32> =
        texts.par_iter().with_min_len(1 << 14).map(|text| hash(text) as u32).collect();
    let (mut seen, mut seen_again) = (vec![0; words], vec![0; words]);
    for hash in hashes.iter().copied().map(u64::from) {
        if seen[word(hash)] & bits(hash) == bits(hash) {
            seen_again[word(hash)] |= bits(hash);
        }
        seen[word(hash)] |= bits(hash);
    }
    let is_suspect = |hash: u64| seen_again[word(hash)] & bits(hash) == bits(hash);
    (0..texts.len()).filter(|&row| is_suspect(hashes[row].into())).collect()
}

/// Whether labels are all short codes in capitals, as those of regions are. `NA` is then one too.
pub(crate) fn are_capital_codes<'a>(labels: impl IntoIterator<Item = &'a str>) -> bool {
    let is_code = |label: &str| {
        (2..=5).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_uppercase())
            && !matches!(label, "YES" | "TRUE" | "FALSE")
    };
    labels.into_iter().all(is_code)
}

fn enter(caseless: &mut HashMap<String, Option<u32>>, label: &str, code: u32) {
    caseless.entry(loose_spelling(label)).and_modify(|only| *only = None).or_insert(Some(code));
}

/// Lower case; and `2.0` as `2`, since whole numbers that name classes come both ways.
fn loose_spelling(text: &str) -> String {
    match text.split_once('.') {
        Some((whole, zeros))
            if whole.parse::<i64>().is_ok() && zeros.bytes().all(|b| b == b'0') =>
        {
            whole.to_owned()
        }
        _ => text.to_lowercase(),
    }
}

/// Text without padding, in Unicode's composed form.
#[inline]
pub(crate) fn tidy(text: &str) -> Cow<'_, str> {
    let text = text.trim();
    if text.is_ascii() || is_nfc(text) {
        text.into()
    } else {
        text.nfc().collect::<String>().into()
    }
}

/// Whether tidied text stands for a missing category.
#[inline]
pub(crate) fn is_missing_label(text: &str) -> bool {
    matches!(text, "" | "?")
}

impl Deref for Labels {
    type Target = [Label];

    #[inline]
    fn deref(&self) -> &[Label] {
        &self.0.labels
    }
}

impl PartialEq for Labels {
    fn eq(&self, other: &Self) -> bool {
        self[..] == other[..]
    }
}

impl Debug for Labels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self[..].fmt(f)
    }
}

/// Repeats are dropped.
impl<S: AsRef<str>> FromIterator<S> for Labels {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        let mut labels = Self::default();
        for text in texts {
            labels.intern(text.as_ref());
        }
        labels
    }
}

impl From<Labels> for Vec<Label> {
    fn from(labels: Labels) -> Self {
        labels.to_vec()
    }
}

impl TryFrom<Vec<Label>> for Labels {
    type Error = Error;

    fn try_from(list: Vec<Label>) -> Result<Self, Error> {
        let labels: Self = list.iter().collect();
        Error::check_invariant(labels.len() == list.len(), "distinct labels")?;
        Ok(labels)
    }
}
