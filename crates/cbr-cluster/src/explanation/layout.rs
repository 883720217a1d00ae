//! An explanation in words.

use std::fmt::{self, Display};

use core_data::text::{self, count, percent, signed};

use super::{Attribute, BRIEF_CASES, Contrast, Explanation, Match, Part, Source, Tally, Value};
use crate::Solution;
use crate::reuse::{Reuse, chance};

const SHOWN_CASES: usize = 5;
const SHOWN_COLUMNS: usize = 8;
const SHOWN_CLASSES: usize = 5;
const SHOWN_PARTS: usize = 6;
const BRIEF_PARTS: usize = 2;
/// The characters of a name or value that the brief form shows.
const BRIEF_TEXT: usize = 24;

impl<S: Solution> Explanation<S> {
    /// The answer in a few words: `class = B (66.7%), from 3 cases`.
    pub fn headline(&self) -> String {
        let cases = count(self.tally.cases(), "case");
        format!("{} = {}, from {cases}", self.target, self.answer.describe(self.spread()))
    }

    /// The size of the differences that a number's digits should show.
    fn spread(&self) -> f64 {
        let Tally::Numbers { low, high, .. } = self.tally else { return 0.0 };
        let added = self.parts.iter().filter(|part| part.source != Source::Cases);
        added.fold(high - low, |spread, part| spread.max(part.amount.abs()))
    }

    /// The query beside its `most` nearest cases, as text: a header, the solutions, distances and
    /// votes, and then the columns, those that matter most first. Each value has its share of the
    /// distance in brackets.
    pub fn table(&self, most: usize) -> Vec<Vec<String>> {
        let shown = &self.neighbours[..most.min(self.neighbours.len())];
        let row = |name: &str, query: String, cell: &dyn Fn(&Match) -> String| {
            [name.to_owned(), query].into_iter().chain(shown.iter().map(cell)).collect()
        };
        let mut rows = vec![
            row("", "query".into(), &Match::name),
            row(&self.target, String::new(), &|case| case.solution.to_string()),
            row("distance", String::new(), &|case| text::number(case.distance)),
            row("vote", String::new(), &|case| percent(case.vote)),
        ];
        for &at in &self.ranking {
            rows.push(row(self.column(at), self.query[at].to_string(), &|case| {
                case.attributes[at].shown()
            }));
        }
        rows
    }

    fn column(&self, at: usize) -> &str {
        &self.neighbours[0].attributes[at].column
    }

    fn write_cases(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut table, columns) = (self.table(SHOWN_CASES), self.ranking.len());
        let cases = self.neighbours.len().min(SHOWN_CASES);
        write!(
            f,
            "\n\nThe nearest {}",
            if cases > 1 { count(cases, "case") } else { "case".into() }
        )?;
        if columns > SHOWN_COLUMNS {
            write!(f, ", on the {SHOWN_COLUMNS} of {columns} columns that matter most")?;
            table.truncate(table.len() - (columns - SHOWN_COLUMNS));
        }
        f.write_str(" (in brackets: the share of the distance)")?;
        write_table(f, &table)
    }

    fn write_tally(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.tally {
            Tally::Classes(shares) => {
                f.write_str("\n\nThe votes")?;
                let row = |name: String, vote: f64, cases: usize| {
                    vec![name, percent(vote), format!("from {}", count(cases, "case"))]
                };
                let (shown, rest) = shares.split_at(shares.len().min(SHOWN_CLASSES));
                let mut rows: Vec<_> = shown
                    .iter()
                    .map(|share| row(share.class.to_string(), share.vote, share.cases))
                    .collect();
                let (vote, cases) = (
                    rest.iter().map(|share| share.vote).sum(),
                    rest.iter().map(|share| share.cases).sum(),
                );
                rows.extend(
                    (!rest.is_empty()).then(|| row(count(rest.len(), "other class"), vote, cases)),
                );
                write_table(f, &rows)?;
            }
            &Tally::Numbers { cases, mean, low, high, set_aside } => {
                let [mean, low, high] = [mean, low, high].map(|number| number.describe(high - low));
                write!(
                    f,
                    "\n\nThe votes\n  {} from {low} to {high}, with a weighted mean of {mean}",
                    count(cases, "case")
                )?;
                if set_aside > 0 {
                    write!(f, "\n  {} had a wild value, and no vote", count(set_aside, "case"))?;
                }
            }
        }
        if self.tied > 0 {
            write!(
                f,
                "\n  the last vote is shared with {} just as near",
                count(self.tied, "more case")
            )?;
        }
        Ok(())
    }

    /// A part in the digits of the answer, or as log odds.
    fn amount(&self, amount: f64) -> String {
        if self.rival.is_some() {
            return format!("{:.2}", (amount * 100.0).round() / 100.0 + 0.0);
        }
        let answer = self.answer.describe(self.spread());
        let decimals = answer.split_once('.').map_or(0, |(_, decimals)| decimals.len());
        let usual =
            text::number(self.spread()).split_once('.').map_or(0, |(_, decimals)| decimals.len());
        match format!("{amount:.*}", decimals.max(usual.saturating_sub(1))) {
            _ if answer.contains('e') => text::number(amount),
            zero if zero.bytes().all(|byte| b"-0.".contains(&byte)) => "0".into(),
            digits => digits,
        }
    }

    fn is_visible(&self, part: &Part) -> bool {
        self.amount(part.amount) != self.amount(0.0)
    }

    fn part_name(&self, part: &Part) -> String {
        match (part.source, &part.column, &part.value) {
            (_, Some(column), Some(Value::Missing)) => format!("{column} is missing"),
            (_, Some(column), Some(value)) => format!("{column} = {value}"),
            (Source::Cases, ..) if self.rival.is_some() => "the votes".into(),
            (Source::Cases, ..) => "the cases' mean".into(),
            (Source::Base, ..) if self.rival.is_some() => "the base rates".into(),
            (Source::Base, ..) => "towards the mean of all cases".into(),
            _ if self.rival.is_some() => "no class is ever certain".into(),
            _ => "kept within the cases' range".into(),
        }
    }

    fn write_parts(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.parts.len() < 2 {
            return Ok(());
        }
        let total: f64 = self.parts.iter().map(|part| part.amount).sum();
        let mut last = vec!["the answer".to_owned(), self.amount(total), String::new()];
        match (&self.rival, &self.odds) {
            (Some(rival), Some((class, [own, other]))) => {
                write!(
                    f,
                    "\n\nWhat the answer is made of, in log odds of {class} against {rival}"
                )?;
                last = vec![
                    "in all".into(),
                    signed(self.amount(total)),
                    format!("{} against {}", chance(*own), chance(*other)),
                ];
            }
            _ => f.write_str("\n\nWhat the answer is made of")?,
        }
        let row =
            |name: String, amount: f64| vec![name, signed(self.amount(amount)), String::new()];
        let of = |source: Source| self.parts.iter().filter(move |part| part.source == source);
        let own_row = |part: &Part| row(self.part_name(part), part.amount);
        let mut rows: Vec<_> = of(Source::Cases).chain(of(Source::Base)).map(own_row).collect();
        if self.rival.is_none() {
            rows[0][1] = self.amount(self.parts[0].amount);
        }
        let columns = of(Source::Column).count();
        let most = if columns > SHOWN_PARTS + 1 { SHOWN_PARTS } else { columns };
        let shown = of(Source::Column).take(most).filter(|part| self.is_visible(part)).count();
        let others = count(columns - shown, if shown > 0 { "other column" } else { "column" });
        rows.extend(of(Source::Column).take(shown).map(own_row));
        let rest = of(Source::Column).skip(shown).map(|part| part.amount).sum();
        rows.extend((columns > shown).then(|| row(others, rest)));
        rows.extend(
            of(Source::Limit).filter(|part| self.is_visible(part)).map(own_row).chain([last]),
        );
        let width = rows.iter().map(|row| row[1].len()).max().unwrap_or(0);
        rows.iter_mut().for_each(|row| row[1] = format!("{:>width$}", row[1]));
        write_table(f, &rows)
    }

    fn write_contrast(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("\n\nWhat would have to change\n  ")?;
        let Some(Contrast { case, columns }) = &self.contrast else {
            return f.write_str("No case has another outcome.");
        };
        let outcome = if matches!(self.tally, Tally::Numbers { .. }) {
            "a clearly different"
        } else {
            "another"
        };
        write!(f, "The nearest case with {outcome} outcome is {}, ", case.name())?;
        write!(
            f,
            "with {} = {}, at distance {}.",
            self.target,
            case.solution,
            text::number(case.distance)
        )?;
        if columns.is_empty() {
            return f.write_str(" No column parts them.");
        }
        let header = ["", "query", &case.name(), "share of the distance"].map(String::from).into();
        let row = |&at: &usize| {
            let Attribute { column, value, share } = &case.attributes[at];
            vec![column.to_string(), self.query[at].to_string(), value.to_string(), percent(*share)]
        };
        write_table(f, &[header].into_iter().chain(columns.iter().map(row)).collect::<Vec<_>>())
    }

    /// `2 of 3 cases are B; nearest: case 4 (B), case 5 (B), case 2 (A); curves: x +0.41, y -0.12`
    fn write_briefly(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cases = count(self.tally.cases(), "case");
        match &self.tally {
            Tally::Classes(shares) => write!(
                f,
                "{cases} vote {} for {}",
                percent(shares[0].vote),
                short(&shares[0].class)
            )?,
            Tally::Numbers { mean, .. } => {
                write!(f, "{cases} average {}", mean.describe(self.spread()))?
            }
        }
        let nearest = self.neighbours.iter().take(BRIEF_CASES);
        let nearest =
            nearest.map(|case| format!("{} ({})", short(case.name()), short(&case.solution)));
        write!(f, "; nearest: {}", nearest.collect::<Vec<_>>().join(", "))?;
        let largest = self.parts.iter().filter(|part| part.column.is_some()).take(BRIEF_PARTS);
        let columns = largest
            .filter(|part| self.is_visible(part))
            .filter_map(|part| Some((part.column.as_ref()?, part.amount)));
        for (at, (column, amount)) in columns.enumerate() {
            match &self.odds {
                _ if at > 0 => f.write_str(", ")?,
                Some((class, _)) => write!(f, "; curves for {}: ", short(class))?,
                None => f.write_str("; curves: ")?,
            }
            write!(f, "{} {}", short(column), signed(self.amount(amount)))?;
        }
        let novel = self.novelties.0.iter().take(BRIEF_PARTS).map(|novelty| {
            format!(
                "{} is {}",
                short(&novelty.column),
                short(novelty.value.as_deref().unwrap_or("missing"))
            )
        });
        if !self.novelties.is_empty() {
            write!(f, "; extrapolated: {}", novel.collect::<Vec<_>>().join(", "))?;
        }
        Ok(())
    }
}

impl<S: Solution> Display for Explanation<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.alternate() {
            return self.write_briefly(f);
        }
        write!(f, "{}{}", self.headline(), self.novelties)?;
        self.write_cases(f)?;
        self.write_tally(f)?;
        self.write_parts(f)?;
        self.write_contrast(f)
    }
}

impl Match {
    /// Its key, or else its id.
    pub fn name(&self) -> String {
        self.key.as_ref().map_or_else(|| format!("case {}", self.id), ToString::to_string)
    }
}

impl Attribute {
    fn shown(&self) -> String {
        let Self { value, share, .. } = self;
        if *share > 0.0 { format!("{value} ({})", percent(*share)) } else { value.to_string() }
    }
}

fn short(text: impl Display) -> String {
    let text = text.to_string();
    text.char_indices()
        .nth(BRIEF_TEXT)
        .map_or_else(|| text.clone(), |(end, _)| format!("{}...", &text[..end]))
}

/// Writes rows in aligned columns, each on a new line.
pub(crate) fn write_table(f: &mut fmt::Formatter<'_>, rows: &[Vec<String>]) -> fmt::Result {
    const WIDEST: usize = 60;
    let width =
        |at: usize| rows.iter().map(|row| row[at].chars().count().min(WIDEST)).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    for row in rows {
        let line: String =
            row.iter().zip(&widths).map(|(cell, width)| format!("  {cell:width$}")).collect();
        write!(f, "\n{}", line.trim_end())?;
    }
    Ok(())
}
