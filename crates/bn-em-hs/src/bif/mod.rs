//! The Bayesian Interchange Format, in which bnlearn, pgmpy and pyAgrum exchange networks of categories.

mod read;
mod tokens;

use std::collections::BTreeSet;

use core_data::text::exact;
use core_data::{DataError, Place};

pub(crate) use read::read;

use crate::Error;
use crate::network::{Case, Network};

const MAX_PROBABILITIES: usize = 10_000_000;
const KEYWORDS: [&str; 8] =
    ["default", "discrete", "network", "probability", "property", "table", "type", "variable"];
/// The properties that keep a name as it was. The second is followed by the category's position.
const REAL_NAME: &str = "real_name";
const REAL_CATEGORY: &str = "real_category_";

impl Network {
    /// The network in the Bayesian Interchange Format. Every node must be a category, a flag or a code.
    /// A name that other programs would refuse is simplified, and a property keeps it as it was.
    pub fn to_bif(&self) -> Result<String, Error> {
        if let Some(node) = self.nodes().iter().position(|node| !node.is_discrete()) {
            let place = Place::default().column(self.field(node).name());
            return Err(place.error("it holds numbers, and BIF takes only categories").into());
        }
        let size = |node: usize| self.nodes()[node].choices();
        let cells = self
            .nodes()
            .iter()
            .map(|node| node.family.members().map(size).fold(1, usize::saturating_mul));
        DataError::check_limit(
            "probabilities in a BIF file",
            cells.fold(0, usize::saturating_add),
            MAX_PROBABILITIES,
        )?;

        let fields = || (0..self.nodes().len()).map(|node| self.field(node));
        let mut text = String::from("network unknown {\n}\n");
        // Each node's name, and then its categories.
        let mut words: Vec<Vec<String>> = Vec::new();
        for (field, name) in fields().zip(plain_words(fields().map(|field| field.name()), false)) {
            let real = || field.labels().iter().map(|label| label.as_str());
            let labels = plain_words(real(), true);
            text += &format!(
                "variable {name} {{\n  type discrete [ {} ] {{ {} }};\n",
                labels.len(),
                labels.join(", ")
            );
            words.push([vec![name], labels].concat());
            let keys = [REAL_NAME.into()]
                .into_iter()
                .chain((0..).map(|at| format!("{REAL_CATEGORY}{at}")));
            for ((real, word), key) in
                [field.name()].into_iter().chain(real()).zip(&words[words.len() - 1]).zip(keys)
            {
                if real != word && !real.contains(['"', '\\', ';', '{', '}', '\n']) {
                    text += &format!("  property {key} = \"{real}\";\n");
                }
            }
            text += "}\n";
        }
        for (node, own) in self.nodes().iter().zip(&words) {
            let parents = &node.family.discrete;
            let names = Vec::from_iter(parents.iter().map(|&parent| &*words[parent][0])).join(", ");
            let bar = if parents.is_empty() { "" } else { " | " };
            text += &format!("probability ( {}{bar}{names} ) {{\n", own[0]);
            let mut row = vec![0.0; words.len()];
            for mut line in 0..parents.iter().map(|&parent| size(parent)).product() {
                for &parent in parents {
                    (row[parent], line) = ((line % size(parent)) as f64, line / size(parent));
                }
                let Case::Discrete(shares) = node.case(&row) else { continue };
                let labels =
                    Vec::from_iter(parents.iter().map(|&at| &*words[at][1 + row[at] as usize]));
                let case = if parents.is_empty() {
                    "table".into()
                } else {
                    format!("({})", labels.join(", "))
                };
                // Some readers take `1` for a name, and `1e-9` for a name and a number.
                let numbers = shares.known.iter().map(|&share| {
                    if share.fract() == 0.0 { exact(share) + ".0" } else { share.to_string() }
                });
                text += &format!("  {case} {};\n", Vec::from_iter(numbers).join(", "));
            }
            text += "}\n";
        }
        Ok(text)
    }
}

/// Distinct words that pyAgrum, the strictest reader, takes. Only a category may be a whole number.
fn plain_words<'a>(texts: impl Iterator<Item = &'a str>, are_categories: bool) -> Vec<String> {
    let mut taken = BTreeSet::from(KEYWORDS.map(String::from));
    let word = |(at, text): (usize, &str)| {
        let mut word =
            text.replace(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c), "_");
        let is_whole =
            are_categories && word.parse::<u32>().is_ok_and(|whole| whole.to_string() == word);
        if !is_whole && !word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            word.insert(0, '_');
        }
        while !taken.insert(word.clone()) {
            word += &format!("_{at}");
        }
        word
    };
    texts.enumerate().map(word).collect()
}
