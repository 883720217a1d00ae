//! Finding a column by the name that a user typed.

use super::labels::tidy;
use crate::text::quoted;
use crate::{Error, Place, limits};

/// The position of the name that equals `wanted`; else of the only one that does ignoring case; else
/// of the only one that does ignoring spaces and underscores too.
pub(crate) fn find<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
    wanted: &str,
) -> Option<usize> {
    let only = |key: fn(&str) -> String| {
        let wanted = key(wanted);
        let mut matches = names.clone().enumerate().filter(|(_, name)| key(name) == wanted);
        matches.next().filter(|_| matches.next().is_none()).map(|(position, _)| position)
    };
    let exact = names.clone().position(|name| name == wanted);
    exact.or_else(|| only(|name| tidy(name).to_lowercase())).or_else(|| {
        only(|name| tidy(name).to_lowercase().replace(|c: char| c == '_' || c.is_whitespace(), ""))
    })
}

/// Like [`find`], with an error that suggests the nearest name.
pub(crate) fn require<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
    wanted: &str,
    place: impl FnOnce() -> Place,
) -> Result<usize, Error> {
    find(names.clone(), wanted).ok_or_else(|| Error::MissingColumn {
        place: Box::new(place()),
        name: wanted.to_owned(),
        hint: hint(&names.collect::<Vec<_>>(), wanted).into(),
    })
}

fn hint(names: &[&str], wanted: &str) -> String {
    const LISTED: usize = 12;
    let likeness = |name: &str| {
        let (name, wanted) = (name.to_lowercase(), wanted.to_lowercase());
        // In a short name one slip is most of it, and would otherwise count as no likeness.
        let is_one_slip =
            wanted.len() > 2 && name.len() < 20 && strsim::osa_distance(&name, &wanted) == 1;
        strsim::jaro_winkler(&name, &wanted).max(if is_one_slip { 0.9 } else { 0.0 })
    };
    let scored = names.iter().rev().map(|name| (likeness(name), name));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((likeness, name)) if likeness > 0.75 => format!("did you mean {}?", quoted(name)),
        Some(_) => {
            let listed: Vec<String> = names.iter().take(LISTED).map(|name| quoted(name)).collect();
            let more = if names.len() > LISTED { " and more" } else { "" };
            format!("the columns are {}{more}", listed.join(", "))
        }
        None => "there are no columns".into(),
    }
}

/// Checks that names are distinct, and within the limit on columns.
pub(crate) fn check<'a>(
    mut names: impl ExactSizeIterator<Item = &'a str>,
    place: impl FnOnce() -> Place,
) -> Result<(), Error> {
    Error::check_limit("columns", names.len(), limits::COLUMNS)?;
    let mut seen = foldhash::HashSet::default();
    match names.find(|name| !seen.insert(*name)) {
        Some(name) => Err(place().column(name).error("this name is repeated; rename one column")),
        None => Ok(()),
    }
}
