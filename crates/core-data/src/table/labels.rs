//! The names of a column's categories.

use std::borrow::Cow;
use std::fmt::{self, Debug};
use std::hash::BuildHasher;
use std::ops::Deref;
use std::sync::{Arc, LazyLock, OnceLock};

use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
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
    /// Each label's code, by the hash of its text.
    codes: HashTable<u32>,
    /// A hash of each prefix of `labels`, to tell in one step that codes mean the same in two lists.
    prefix_hashes: Vec<u64>,
    /// Codes by lower-case spelling; `None` where two labels share one.
    caseless: OnceLock<HashMap<String, Option<u32>>>,
}

impl Labels {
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
        self.0.codes.find(hash(text), |&code| self[code as usize] == text).copied()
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

    /// Makes room for so many labels in all.
    pub(crate) fn reserve(&mut self, count: usize) {
        let Dictionary { labels, codes, prefix_hashes, .. } = Arc::make_mut(&mut self.0);
        let more = count.saturating_sub(labels.len());
        // Without the room, labels are still added one by one until a limit stops them.
        let _ = (labels.try_reserve_exact(more), prefix_hashes.try_reserve_exact(more));
        let _ = codes.try_reserve(more, |&code| hash(&labels[code as usize]));
    }

    fn push(&mut self, text: &str) -> u32 {
        let dictionary = Arc::make_mut(&mut self.0);
        let Dictionary { labels, codes, prefix_hashes, .. } = dictionary;
        let (code, own) = (labels.len() as u32, hash(text));
        let before = prefix_hashes.last().copied().unwrap_or(0);
        prefix_hashes.push((before.rotate_left(29) ^ own).wrapping_mul(0x9E37_79B9_7F4A_7C15));
        labels.push(Label::new(text));
        if codes.len() == codes.capacity() {
            // Refilling in the labels' order is much quicker than letting the table move itself.
            *codes = HashTable::with_capacity(2 * labels.len());
        }
        let hash_of = |code: &u32| hash(&labels[*code as usize]);
        for new in codes.len() as u32..=code {
            codes.insert_unique(hash_of(&new), new, hash_of);
        }
        if let Some(caseless) = dictionary.caseless.get_mut() {
            enter(caseless, text, code);
        }
        code
    }

    /// Whether every code of `earlier` means the same here.
    #[inline]
    pub(crate) fn extends(&self, earlier: &Self) -> bool {
        earlier
            .0
            .prefix_hashes
            .last()
            .is_none_or(|hash| self.0.prefix_hashes.get(earlier.len() - 1) == Some(hash))
    }
}

#[inline]
fn hash(text: &str) -> u64 {
    static STATE: LazyLock<RandomState> = LazyLock::new(RandomState::default);
    STATE.hash_one(text)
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
