//! Deciding from a column's cells what it holds.

use foldhash::HashSet;

use super::units::{self, Amount};
use super::{Filled, Findings, about, dates, numbers};
use crate::read::rows::records::Typed;
use crate::text::quoted;
use crate::{Message, Remedy};

/// What one cell looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape<'a> {
    Number,
    /// A number with this unit.
    Amount(&'a str),
    Date,
    Time,
    Word,
}

impl<'a> Shape<'a> {
    pub(crate) fn of(cell: &'a str) -> Self {
        if numbers::is_number(cell) {
            Self::Number
        } else if dates::parse_any(cell).is_some() {
            Self::Date
        } else if dates::parse_time(cell).is_some() {
            Self::Time
        } else {
            Amount::of(cell).map_or(Self::Word, |amount| Self::Amount(amount.unit))
        }
    }

    fn of_filled(cell: &Filled<'a>) -> Self {
        match cell.typed {
            Some(Typed::Number(_)) => Self::Number,
            Some(Typed::Date(_)) => Self::Date,
            Some(Typed::Time(_)) => Self::Time,
            _ => Self::of(cell.text),
        }
    }

    /// A cell's value, before its column's marks and order are known.
    pub(crate) fn rough_value(cell: &str) -> Option<f64> {
        let amount = || {
            let amount = Amount::of(cell)?;
            amount
                .value(numbers::DecimalMark::Point)
                .or_else(|| amount.value(numbers::DecimalMark::Comma))
        };
        numbers::parse_any(cell)
            .or_else(|| dates::parse_any(cell))
            .or_else(|| dates::parse_time(cell))
            .or_else(amount)
    }
}

/// Whether a trimmed cell is a number or a date.
pub(crate) fn is_value(cell: &str) -> bool {
    numbers::is_number(cell) || dates::parse_any(cell).is_some()
}

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format<'a> {
    /// With this unit, if any.
    Numbers(Option<&'a str>),
    Times,
    Dates,
    Text,
}

/// The cells that decide a format. Spread over the block, they are plenty to tell the majority.
pub(crate) const DECIDING_CELLS: usize = 1000;
/// A column with more distinct values than this is no short list of choices.
const MAX_CHOICES: usize = 12;

/// Some filled cells of a column, by their shapes.
#[derive(Default)]
pub(crate) struct Census<'a> {
    cells: usize,
    dates: usize,
    times: usize,
    numbers: Vec<Filled<'a>>,
    amounts: Vec<(Filled<'a>, &'a str)>,
    /// All but the plain numbers.
    words: Vec<&'a str>,
}

fn distinct<'a>(texts: impl IntoIterator<Item = &'a str>) -> usize {
    texts.into_iter().collect::<HashSet<_>>().len()
}

fn has_digit(text: &str) -> bool {
    text.contains(|letter: char| letter.is_ascii_digit())
}

impl<'a> Census<'a> {
    pub(crate) fn of(cells: impl IntoIterator<Item = Filled<'a>>) -> Self {
        let mut census = Self::default();
        for cell in cells {
            census.cells += 1;
            match Shape::of_filled(&cell) {
                Shape::Number => {
                    census.numbers.push(cell);
                    continue;
                }
                Shape::Amount(unit) => census.amounts.push((cell, unit)),
                Shape::Date => census.dates += 1,
                Shape::Time => census.times += 1,
                Shape::Word => {}
            }
            census.words.push(cell.text);
        }
        census
    }

    pub(crate) fn len(&self) -> usize {
        self.cells
    }

    fn is_majority(&self, cells: usize) -> bool {
        2 * cells > self.cells
    }

    pub(crate) fn has_fractions(&self) -> bool {
        self.numbers.iter().any(|cell| cell.text.contains(['.', ',']))
    }

    /// The format of a column that must hold numbers.
    pub(crate) fn numeric_format(&self) -> Format<'a> {
        if self.is_majority(self.times) {
            return Format::Times;
        }
        let with_unit = |unit: &str| self.amounts.iter().filter(|other| other.1 == unit).count();
        // A currency sign is often left off. Any other unit changes what a number means.
        let is_usual =
            |unit: &&str| units::is_currency(unit) || with_unit(unit) > self.numbers.len();
        let commonest = self.amounts.iter().take(MAX_CHOICES).map(|amount| amount.1);
        Format::Numbers(commonest.rev().max_by_key(|unit| with_unit(unit)).filter(is_usual))
    }

    /// The format of any column. One of numbers with a few words among them is numbers, so that
    /// each word is a fault; and where numbers are read as categories, the findings say so.
    pub(crate) fn format(&self, trusts_text: bool, findings: &mut Findings) -> Format<'a> {
        if self.is_majority(self.dates) {
            return Format::Dates;
        }
        if let Some((cell, problem)) = self.mixed_units() {
            findings.fault(cell.record, || problem);
            return Format::Text;
        }
        let are_text = self.numbers.iter().all(|cell| cell.typed == Some(Typed::Text));
        let reason = match self.numeric_format() {
            Format::Times => return Format::Times,
            with_unit @ Format::Numbers(Some(_)) if self.are_amounts() => return with_unit,
            _ if !self.looks_numeric() => return Format::Text,
            _ if self.words.is_empty() && are_text && trusts_text => {
                findings.remark(as_categories("the file types its numbers as text"));
                return Format::Text;
            }
            _ if self.are_codes() => "codes with letters are among its numbers",
            _ if self.are_choices() || !self.are_mostly_numbers() || are_text && trusts_text => {
                "its cells are not all numbers of one kind"
            }
            _ => {
                if are_text {
                    let taken = Message::from("the text is read as the numbers that it spells; ");
                    findings.remark(taken + Remedy::option("categorical") + " changes that");
                }
                return Format::Numbers(None);
            }
        };
        findings.remark(as_categories(reason));
        Format::Text
    }

    fn distinct_numbers(&self) -> usize {
        distinct(self.numbers.iter().map(|cell| cell.text))
    }

    fn are_mostly_numbers(&self) -> bool {
        self.numbers.len() >= self.words.len()
            || distinct(self.words.iter().copied()) <= 2 && self.distinct_numbers() > 10
    }

    /// Whether a person would take it for a column of numbers.
    pub(crate) fn looks_numeric(&self) -> bool {
        let is_bound = |word: &&&str| {
            word.strip_prefix(['<', '>', '≤', '≥', '~'])
                .is_some_and(|rest| numbers::is_number(rest.trim_start_matches(['=', ' '])))
        };
        // Without any plain number, they name bands.
        let bounds =
            if self.numbers.is_empty() { 0 } else { self.words.iter().filter(is_bound).count() };
        self.are_mostly_numbers()
            || self.is_majority(self.numbers.len() + self.amounts.len() + bounds)
    }

    /// Whether the cells with a unit are measures, and not a few names such as `24h` among others.
    fn are_amounts(&self) -> bool {
        let numeric = self.numbers.len() + self.amounts.len();
        let values = distinct(self.amounts.iter().map(|amount| amount.0.text));
        let is_one_unit = distinct(self.amounts.iter().map(|amount| amount.1)) == 1;
        is_one_unit
            && (numeric == self.cells
                && (self.numbers.is_empty() || units::is_currency(self.amounts[0].1))
                || values > 2 && self.is_majority(numeric))
    }

    /// A measure whose unit is not the first one's. Seats such as `12A` have many letters instead.
    fn mixed_units(&self) -> Option<(Filled<'a>, Message)> {
        let (first, unit) = *self.amounts.first()?;
        let (other, _) = *self.amounts.iter().find(|amount| amount.1 != unit)?;
        let texts = || self.amounts.iter().map(|amount| amount.0.text);
        let are_measures = distinct(texts()) > MAX_CHOICES
            && distinct(self.amounts.iter().map(|amount| amount.1)) <= 3
            || distinct(texts()) > 2
                && texts().any(|text| text.contains('.') || text.contains(units::CURRENCIES));
        let problem = about(
            other.text,
            &format!(
                "has another unit than {}; give the column one unit, or pass ",
                quoted(first.text)
            ),
        ) + Remedy::option("categorical")
            + " if they are categories";
        (are_measures && self.is_majority(self.numbers.len() + self.amounts.len()))
            .then_some((other, problem))
    }

    /// Whether they are codes such as tickets, some of them all digits. Slips would be fewer.
    pub(crate) fn are_codes(&self) -> bool {
        let codes = self
            .words
            .iter()
            .copied()
            .filter(|word| has_digit(word) && word.contains(char::is_alphabetic));
        let units = distinct(self.amounts.iter().map(|amount| amount.1));
        let count = codes.clone().count();
        distinct(codes) > 2
            && 2 * count > self.words.len()
            && 100 * count >= self.cells
            && (self.amounts.len() < count || units > 3)
    }

    /// Whether they are a few choices that each recur, such as 2, 3, 4 and `5 or more`.
    fn are_choices(&self) -> bool {
        let words = distinct(self.words.iter().copied());
        let is_choice = |word: &&str| {
            has_digit(word)
                || word.contains(char::is_alphabetic) && 4 * self.words.len() >= self.cells
        };
        words > 0
            && words + self.distinct_numbers() <= MAX_CHOICES
            && self.words.len() >= 5 * words
            && self.words.iter().all(is_choice)
    }
}

/// Says why a column that looks numeric is read as categories.
pub(crate) fn as_categories(reason: &str) -> Message {
    Message::from(format!("read as categories, since {reason}; "))
        + Remedy::option("numeric")
        + " reads numbers"
}

/// What a column's cells say about a choice between readings.
pub(crate) enum Evidence<'a, T> {
    /// The readings give the same values.
    None,
    /// This reading fits more cells than any other.
    For(T),
    /// These fit equally, and give this cell different values.
    Ambiguous(Filled<'a>, Vec<T>),
}

pub(crate) fn weigh<'a, T: Copy>(
    cells: impl Iterator<Item = Filled<'a>> + Clone,
    readings: &[T],
    parse: impl Fn(&str, T) -> Option<f64>,
) -> Evidence<'a, T> {
    const CLEAR_LEAD: usize = 20;
    let mut fitted = vec![0; readings.len()];
    for cell in cells.clone() {
        for (fitted, &reading) in fitted.iter_mut().zip(readings) {
            *fitted += usize::from(parse(cell.text, reading).is_some());
        }
        let most = fitted.iter().copied().max().unwrap_or(0);
        if fitted.iter().filter(|&&fitted| fitted + CLEAR_LEAD > most).count() == 1 {
            break;
        }
    }
    let most = fitted.iter().max();
    let leaders = readings.iter().zip(&fitted).filter(|(_, fitted)| Some(*fitted) == most);
    let leaders: Vec<T> = leaders.map(|(&reading, _)| reading).collect();
    if let [only] = leaders[..] {
        return Evidence::For(only);
    }
    // They tie. If that is because the cells disagree, the first cell wins and the others are faults.
    let mut ambiguous = None;
    for cell in cells {
        let values =
            leaders.iter().filter_map(|&reading| Some((reading, parse(cell.text, reading)?)));
        match values.collect::<Vec<_>>()[..] {
            [(only, _)] => return Evidence::For(only),
            [(_, first), ref others @ ..] if others.iter().any(|other| other.1 != first) => {
                ambiguous = ambiguous.or(Some(cell));
            }
            _ => {}
        }
    }
    ambiguous.map_or(Evidence::None, |cell| Evidence::Ambiguous(cell, leaders))
}
