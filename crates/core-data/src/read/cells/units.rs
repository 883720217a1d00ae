//! Numbers with a unit or a currency: `12 kg`, `($1,425.00)`, `5%`.

use super::numbers::{self, DecimalMark};

pub(crate) const CURRENCIES: [char; 12] =
    ['$', '€', '£', '¥', '₩', '₹', '₽', '₺', '₪', '₫', '₱', '฿'];
const MAX_UNIT_BYTES: usize = 16;

/// A cell, taken apart.
#[derive(Clone, Copy)]
pub(crate) struct Amount<'a> {
    pub(crate) unit: &'a str,
    pub(crate) unit_comes_first: bool,
    /// Whether a minus or brackets stood outside the unit.
    is_negated: bool,
    pub(crate) number: &'a str,
}

impl<'a> Amount<'a> {
    /// `None` unless a trimmed cell is a number with a unit.
    pub(crate) fn of(cell: &'a str) -> Option<Self> {
        let bracketed = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let unsigned = bracketed.or_else(|| cell.strip_prefix(['-', '\u{2212}']));
        let (is_negated, text) = (unsigned.is_some(), unsigned.unwrap_or(cell).trim());
        // A country's letters may stand before its sign, as in `R$`.
        let sign = text.trim_start_matches(|letter: char| letter.is_ascii_uppercase());
        let amount = match sign.strip_prefix(CURRENCIES) {
            Some(number) => {
                let unit = &text[..text.len() - number.len()];
                Self { unit, unit_comes_first: true, is_negated, number: number.trim() }
            }
            None => {
                let (number, unit) = text.split_at(text.find(begins_unit)?);
                // Letters joined to one digit, as in `4G`, name a category.
                let is_name = number.len() == 1 && unit.starts_with(char::is_alphabetic);
                // A power may end a unit, as in `m2`. Other digits make the cell a code.
                let stem = unit.strip_suffix(['2', '3']).filter(|stem| stem.ends_with('m'));
                let is_code = stem.unwrap_or(unit).contains(|letter: char| letter.is_ascii_digit());
                let number = Some(number.trim()).filter(|_| !is_name && !is_code)?;
                Self { unit, unit_comes_first: false, is_negated, number }
            }
        };
        let is_quantity = !numbers::is_code(amount.number)
            && numbers::parse_any(amount.number).is_some_and(f64::is_finite);
        let is_number = is_quantity || amount.is_nil();
        (is_number && amount.unit.len() <= MAX_UNIT_BYTES).then_some(amount)
    }

    /// Accounts write zero as `$ -`.
    fn is_nil(&self) -> bool {
        is_currency(self.unit) && is_dash(self.number)
    }

    /// The number; for a percentage, a hundredth of it.
    pub(crate) fn value(&self, mark: DecimalMark) -> Option<f64> {
        let size = match self.unit {
            _ if self.is_nil() => return Some(0.0),
            // Dividing would round twice, and miss the workbook's own number.
            "%" => numbers::parse(&format!("{}e-2", self.number), mark)
                .or_else(|| Some(numbers::parse(self.number, mark)? / 100.0))?,
            _ => numbers::parse(self.number, mark)?,
        };
        Some(if self.is_negated { -size } else { size })
    }
}

fn begins_unit(letter: char) -> bool {
    letter.is_alphabetic() || "%‰°".contains(letter) || CURRENCIES.contains(&letter)
}

pub(crate) fn is_currency(unit: &str) -> bool {
    unit.ends_with(CURRENCIES)
}

pub(crate) fn is_dash(cell: &str) -> bool {
    matches!(cell, "-" | "\u{2013}" | "\u{2014}")
}

/// A cell's number, without any unit.
pub(crate) fn bare(cell: &str) -> &str {
    Amount::of(cell).map_or(cell, |amount| amount.number)
}

/// A cell's number, without a currency or per cent sign.
pub(crate) fn without_sign(cell: &str) -> &str {
    let is_sign = |amount: &Amount<'_>| {
        amount.unit == "%" || amount.unit.strip_prefix(CURRENCIES) == Some("")
    };
    Amount::of(cell).filter(is_sign).map_or(cell, |amount| amount.number)
}
