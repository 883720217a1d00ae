//! The rules that tell keys, groups and times.

use std::ops::RangeInclusive;

use foldhash::HashSet;

use super::Role;
use crate::internal::numeric::{quantile, sorted_known};
use crate::{Column, LeftOut, Values};

/// The first or last word of a name that says that a column holds identifiers.
const ID_WORDS: [&str; 3] = ["id", "uuid", "guid"];
/// Names that say so only where values repeat: elsewhere they may hold people's names.
const SUBJECT_WORDS: [&str; 5] = ["subject", "patient", "participant", "respondent", "speaker"];
const NUMBER_WORDS: [&str; 5] = ["no", "nr", "nbr", "num", "number"];
/// Words for whole numbers that mean something even where each row has its own.
const QUANTITY_WORDS: [&str; 6] = ["zip", "zipcode", "postal", "postcode", "age", "year"];
const BIRTH_WORDS: [&str; 5] = ["birth", "birthday", "birthdate", "born", "dob"];

/// With fewer rows, distinct text is no sign.
const MIN_ROWS_OF_TEXT: usize = 10;
/// With fewer rows, a count may well be a dose or a week.
const MIN_ROWS_OF_A_COUNT: usize = 50;
const MIN_GROUPS: usize = 10;
/// A count that has lost rows, as in a split or a filter, spans at most this many times its rows.
const MAX_SPAN_PER_ROW: f64 = 3.0;
const YEARS: RangeInclusive<f64> = 1500.0..=2200.0;
/// From nine digits to 64 bits.
const LONG_NUMBERS: RangeInclusive<f64> = 1e8..=2e19;

/// The role that a column's name and cells suggest.
pub(crate) fn screen(column: &Column) -> Role {
    let reason = match column.values() {
        _ if column.field().is_date() => Some(LeftOut::Date),
        Values::Codes(codes) => {
            let (distinct, known) = (column.labels().len(), codes.len() - column.missing_count());
            let hardly_repeats = known >= MIN_ROWS_OF_TEXT && 10 * distinct > 9 * known;
            hardly_repeats.then_some(LeftOut::Identifier)
        }
        Values::Numbers(numbers) if is_count(column, numbers) => Some(LeftOut::RowNumber),
        Values::Numbers(numbers) => {
            let may_be_key = is_named_id(column) || are_long(numbers);
            (may_be_key && are_whole(numbers) && Variety::of(column).is_key())
                .then_some(LeftOut::Identifier)
        }
    };
    reason.map_or(Role::Input, Role::LeftOut)
}

/// The first identifier that is named as one.
pub(super) fn key<'a>(mut columns: impl Iterator<Item = &'a Column>) -> Option<&'a Column> {
    columns.find(|column| {
        matches!(column.left_out(), Some(LeftOut::Identifier | LeftOut::RowNumber))
            && is_named_id(column)
            && Variety::of(column).is_key()
    })
}

/// Of the identifiers with many values that repeat, the one with most.
pub(super) fn group<'a>(columns: impl Iterator<Item = &'a Column>) -> Option<&'a Column> {
    let named = columns.filter(|column| is_named_id(column) || is_named_subject(column));
    let whole = named.filter(|column| are_whole(column.as_numbers().unwrap_or_default()));
    let varieties = whole.map(|column| (column, Variety::of(column)));
    let groups = varieties.filter(|(_, all)| all.distinct >= MIN_GROUPS && !all.is_key());
    groups.min_by_key(|(_, all)| std::cmp::Reverse(all.distinct)).map(|(column, _)| column)
}

/// The column of dates that the rows are in order of, or else the first with fewest gaps. A birth
/// is not when a row happened.
pub(super) fn time<'a>(columns: impl Iterator<Item = &'a Column>) -> Option<&'a Column> {
    let dates =
        columns.filter(|column| column.field().is_date() && !has_word(column, &BIRTH_WORDS));
    let dates = dates.filter(|column| 2 * column.missing_count() < column.row_count());
    let disorder = |column: &Column| (!is_in_order(column), column.missing_count());
    let varies = |column: &&Column| {
        let mut days = column.as_numbers().unwrap_or_default().iter().filter(|day| !day.is_nan());
        days.next().is_some_and(|first| days.any(|day| day != first))
    };
    dates.filter(varies).min_by_key(|column| disorder(column))
}

/// Whether a count is out of order and not named as an identifier, as ranks are.
pub(crate) fn may_be_ranks(column: &Column) -> bool {
    column.role == Some(Role::LeftOut(LeftOut::RowNumber))
        && !is_named_id(column)
        && !is_in_order(column)
}

fn is_in_order(column: &Column) -> bool {
    let numbers = column.as_numbers().unwrap_or_default();
    numbers.is_sorted() || numbers.iter().rev().is_sorted()
}

/// Whether a column's numbers are identifiers that repeat, and so name categories.
pub(super) fn holds_codes(column: &Column) -> bool {
    column.as_numbers().is_some_and(|numbers| is_named_id(column) && are_whole(numbers))
}

struct Variety {
    known: usize,
    distinct: usize,
}

impl Variety {
    fn of(column: &Column) -> Self {
        let distinct = match column.as_numbers() {
            None => column.labels().len(),
            Some(numbers) if numbers.is_sorted_by(|a, b| a < b) => numbers.len(),
            Some(numbers) => {
                let known = numbers.iter().filter(|number| !number.is_nan());
                known.map(|number| number.to_bits()).collect::<HashSet<u64>>().len()
            }
        };
        Self { known: column.row_count() - column.missing_count(), distinct }
    }

    /// A few repeats are slips.
    fn is_key(&self) -> bool {
        self.known > 2 && 50 * self.distinct >= 49 * self.known
    }
}

fn are_whole(numbers: &[f64]) -> bool {
    // Past 2^63 the conversion saturates, but there every number is whole.
    numbers
        .iter()
        .all(|&number| number as i64 as f64 == number || number.is_nan() || number.abs() > 9e18)
}

/// Whether numbers, in any order, are a count with few breaks and hardly a repeat. Values of
/// a quantity that lay so close together would often coincide.
fn is_count(column: &Column, numbers: &[f64]) -> bool {
    let Some(first) = numbers.iter().copied().find(|number| !number.is_nan()) else { return false };
    let (reach, max_repeats) = (MAX_SPAN_PER_ROW * numbers.len() as f64, numbers.len() / 50);
    let (mut seen, mut repeats) = (vec![false; 2 * reach as usize + 1], 0);
    let (mut low, mut high) = (first, first);
    for &number in numbers {
        (low, high) = (low.min(number), high.max(number));
        // A gap counts as a repeat.
        let at = if number.is_nan() { reach } else { number - first + reach };
        if high - low > reach || repeats > max_repeats || !are_whole(&[number]) {
            return false;
        }
        repeats += usize::from(std::mem::replace(&mut seen[at as usize], true));
    }
    numbers.len() >= MIN_ROWS_OF_A_COUNT
        && seen.windows(2).any(|pair| pair[0] && pair[1])
        && !(YEARS.contains(&low) && YEARS.contains(&high))
        && !has_word(column, &QUANTITY_WORDS)
}

/// Whether whole numbers are of one great length, as account numbers are, and not round, as prices
/// of that length are.
fn are_long(numbers: &[f64]) -> bool {
    const SAMPLE: usize = 100;
    let sample: Vec<f64> = numbers.iter().copied().step_by(numbers.len() / SAMPLE + 1).collect();
    let sample = sorted_known(&sample);
    let (low, high) = (quantile(&sample, 0.2), quantile(&sample, 0.8));
    let round = sample.iter().filter(|&&number| number % 10.0 == 0.0).count();
    sample.len() >= MIN_ROWS_OF_TEXT
        && LONG_NUMBERS.contains(&low)
        && high < 10.0 * low
        && 2 * round < sample.len()
}

/// As `id`, `patient_id`, `patientID`, `Patient Id` and `id_client` are.
fn is_named_id(column: &Column) -> bool {
    let words = words(column.name());
    words.first().into_iter().chain(words.last()).any(|word| ID_WORDS.contains(&word.as_str()))
}

/// As `subject`, `subject#` and `patient_nbr` are.
fn is_named_subject(column: &Column) -> bool {
    let words = words(column.name());
    words.split_first().is_some_and(|(first, rest)| {
        SUBJECT_WORDS.contains(&first.as_str())
            && rest.iter().all(|word| NUMBER_WORDS.contains(&word.as_str()))
    })
}

fn has_word(column: &Column, wanted: &[&str]) -> bool {
    words(column.name()).iter().any(|word| wanted.contains(&word.as_str()))
}

/// A name's words in lower case, split at marks and where a capital follows a small letter.
fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let runs = letters.split(|letter| !letter.is_alphanumeric());
    let words = runs.flat_map(|run| run.chunk_by(|a, b| !(a.is_lowercase() && b.is_uppercase())));
    words.map(|word| word.iter().collect::<String>().to_lowercase()).collect()
}
