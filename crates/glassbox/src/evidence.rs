//! What a network is told: `--given` and `--do`.

use std::ops::Bound::{Excluded, Included, Unbounded};

use anyhow::Result;
use core_data::text::quoted;
use core_data::{Cell, Schema};
use glassbox_models::Error;
use glassbox_models::bn_em_hs::{Network, Situation};

use crate::settings::Usage;
use crate::terminal;

/// The longer come first.
const RELATIONS: [&str; 5] = [">=", "<=", "=", ">", "<"];

#[derive(clap::Args)]
pub(crate) struct Evidence {
    /// What is known: a value, or a range such as 'NOx>80', with >, >=, < or <=
    #[arg(long, value_name = "COL=VALUE", num_args = 1..)]
    given: Vec<String>,
    /// What is set from outside, which moves only the column's descendants
    #[arg(long = "do", value_name = "COL=VALUE", num_args = 1..)]
    forced: Vec<String>,
}

struct Statement<'a> {
    column: usize,
    relation: &'a str,
    value: &'a str,
}

impl Evidence {
    /// Also notes what the user should know of it.
    pub(crate) fn situation<'a>(&self, network: &'a Network) -> Result<Situation<'a>> {
        let schema = network.schema();
        let name = |column: usize| schema.fields()[column].name();
        let (mut row, mut forced, mut ranges) = (schema.row(), Vec::new(), Vec::new());
        for (at, text) in self.given.iter().chain(&self.forced).enumerate() {
            let (Statement { column, relation, value }, is_forced) =
                (parse(schema, text)?, at >= self.given.len());
            if relation == "=" {
                if row.cell(column) != Cell::Missing {
                    return Err(Usage(format!("{} is given twice", quoted(name(column)))).into());
                }
                row.set(column, value)?;
                forced.extend(is_forced.then_some(column));
            } else if is_forced {
                return Err(Usage(format!(
                    "`--do` sets a value, so {} should be COL=VALUE",
                    quoted(text)
                ))
                .into());
            } else {
                // A row reads numbers and dates as a file does.
                let mut reading = schema.row();
                reading.set(column, value)?;
                let Cell::Number(end) = reading.cell(column) else {
                    return Err(Usage(format!("{} is no range of numbers", quoted(text))).into());
                };
                let end = if relation.ends_with('=') { Included(end) } else { Excluded(end) };
                ranges.push((
                    column,
                    if relation.starts_with('>') { (end, Unbounded) } else { (Unbounded, end) },
                ));
            }
        }
        let situation = network.given(&row).and_then(|situation| {
            let situation =
                forced.iter().try_fold(situation, |all, &column| all.forced(name(column)))?;
            ranges
                .into_iter()
                .try_fold(situation, |all, (column, range)| all.within(name(column), range))
        });
        let situation = situation.map_err(Error::from)?;
        if !forced.is_empty() {
            terminal::note(
                "`--do` tells what an intervention does only if the edges are causes, which learned edges need not be",
            );
        }
        situation
            .novelties()
            .to_string()
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .for_each(terminal::note);
        Ok(situation)
    }
}

fn parse<'a>(schema: &Schema, text: &'a str) -> Result<Statement<'a>> {
    // Either side may hold a sign of relation, as the class `<=50K` does.
    let splits = text.char_indices().filter_map(|(at, _)| {
        let relation = RELATIONS.into_iter().find(|relation| text[at..].starts_with(relation))?;
        Some((text[..at].trim(), relation, text[at + relation.len()..].trim()))
    });
    let splits: Vec<(&str, &str, &str)> = splits.collect();
    let named = splits.iter().find(|(name, ..)| schema.column(name).is_ok());
    let Some(&(name, relation, value)) = named.or(splits.first()) else {
        return Err(Usage(format!(
            "{} should be COL=VALUE, or a range such as COL>VALUE",
            quoted(text)
        ))
        .into());
    };
    Ok(Statement { column: schema.column(name)?, relation, value })
}
