//! Sentences whose remedies are data, so that each front end can word them in its own way.

use std::fmt::{self, Display};
use std::ops::Add;

use serde::{Deserialize, Serialize};

/// An option that would mend something: `--missing NA` on a command line, `.missing("NA")` in Rust.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remedy {
    /// The name of the setter.
    pub option: String,
    /// What to give it.
    pub value: Setting,
}

/// What a [`Remedy`] gives its option.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Setting {
    /// The user must choose, or the option is a switch.
    Open,
    /// This text.
    Text(String),
    /// One of the option's named choices, such as `day-first`.
    Choice(String),
}

impl Remedy {
    /// An option whose value is left to the user.
    pub fn option(option: &str) -> Self {
        Self { option: option.into(), value: Setting::Open }
    }

    /// An option set to some text.
    pub fn text(option: &str, text: &str) -> Self {
        Self { option: option.into(), value: Setting::Text(text.into()) }
    }

    /// An option set to one of its choices, in lower case with hyphens.
    pub fn choice(option: &str, choice: &str) -> Self {
        Self { option: option.into(), value: Setting::Choice(choice.into()) }
    }
}

/// As a Rust program would write it.
impl Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let capitalised = |word: &str| {
            let mut letters = word.chars();
            letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
        };
        let value: String = match &self.value {
            Setting::Open => "..".into(),
            Setting::Text(text) => format!("{text:?}"),
            Setting::Choice(choice) => choice.split('-').map::<String, _>(capitalised).collect(),
        };
        write!(f, "`.{}({value})`", self.option)
    }
}

/// How a front end words a remedy.
pub type Wording<'a> = &'a dyn Fn(&Remedy) -> String;

/// Text with remedies in it. It prints with Rust's wording.
///
/// ```
/// use core_data::{Message, Remedy};
///
/// let message = Message::from("pass ") + Remedy::text("missing", "NA") + " if it marks a gap";
/// assert_eq!(message.to_string(), "pass `.missing(\"NA\")` if it marks a gap");
/// assert_eq!(message.worded(&|remedy| remedy.option.clone()), "pass missing if it marks a gap");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Saved")]
pub struct Message(Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
enum Part {
    Text(String),
    Remedy(Remedy),
}

/// Model files of format version 1 hold their remarks as plain text.
#[derive(Deserialize)]
#[serde(untagged)]
enum Saved {
    Text(String),
    Parts(Vec<Part>),
}

impl Message {
    /// The options that it suggests.
    pub fn remedies(&self) -> impl Iterator<Item = &Remedy> {
        self.0.iter().filter_map(|part| if let Part::Remedy(one) = part { Some(one) } else { None })
    }

    /// The whole text, with each remedy in a front end's words.
    pub fn worded(&self, wording: Wording<'_>) -> String {
        let word = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Remedy(remedy) => wording(remedy),
        };
        self.0.iter().map(word).collect()
    }
}

impl Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.worded(&Remedy::to_string))
    }
}

impl<T: Into<Self>> Add<T> for Message {
    type Output = Self;

    fn add(mut self, more: T) -> Self {
        self.0.extend(more.into().0);
        self
    }
}

impl From<Remedy> for Message {
    fn from(remedy: Remedy) -> Self {
        Self(vec![Part::Remedy(remedy)])
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(vec![Part::Text(text)])
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<fmt::Arguments<'_>> for Message {
    fn from(text: fmt::Arguments<'_>) -> Self {
        text.to_string().into()
    }
}

impl From<Saved> for Message {
    fn from(saved: Saved) -> Self {
        match saved {
            Saved::Text(text) => text.into(),
            Saved::Parts(parts) => Self(parts),
        }
    }
}
