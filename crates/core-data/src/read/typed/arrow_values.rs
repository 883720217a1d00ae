//! The values of Arrow's many types of array, as the few that a table has.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType};
use arrow_schema::{DataType, TimeUnit};

use crate::read::cells::numbers::FIRST_UNSAFE_WHOLE;
use crate::read::rows::records::Typed;
use crate::table::field::SECONDS_PER_DAY;
use crate::{text, vectorised};

/// The powers of ten that a float holds exactly.
const POWERS_OF_TEN: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
];

/// What an array's values are to a table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    Fractions,
    /// Numbers that must never be rounded.
    Wholes,
    Dates,
    Times,
    Text,
    Nothing,
}

impl Sort {
    /// An error describes a type that no table can hold.
    pub(super) fn of(kind: &DataType) -> Result<Self, &'static str> {
        use DataType::*;
        Ok(match kind {
            Null => Self::Nothing,
            Decimal32(_, ..=0) | Decimal64(_, ..=0) | Decimal128(_, ..=0) | Decimal256(_, ..=0) => {
                Self::Wholes
            }
            _ if kind.is_integer() => Self::Wholes,
            _ if kind.is_numeric() => Self::Fractions,
            Date32 | Date64 | Timestamp(..) => Self::Dates,
            Time32(_) | Time64(_) | Duration(_) => Self::Times,
            Boolean | Utf8 | LargeUtf8 | Utf8View | FixedSizeBinary(UUID_BYTES) => Self::Text,
            Dictionary(_, values) => return Self::of(values),
            _ if kind.is_nested() => return Err("nested values"),
            Interval(_) => return Err("calendar intervals"),
            _ => return Err("raw bytes"),
        })
    }
}

const UUID_BYTES: i32 = 16;

/// Appends the values of an array of numbers, dates or times, with NaN for a null. Dates and times
/// are in days.
pub(super) fn append_numbers(array: &dyn Array, values: &mut Vec<f64>) {
    fn each<T: ArrowPrimitiveType>(
        array: &dyn Array,
        values: &mut Vec<f64>,
        convert: impl Fn(T::Native) -> f64,
    ) {
        let given = array.as_primitive::<T>().values();
        vectorised!(values.extend(given.iter().map(|&value| convert(value))));
    }
    fn decimals<T: DecimalType>(
        array: &dyn Array,
        values: &mut Vec<f64>,
        scale: i8,
        narrow: fn(T::Native) -> Option<i128>,
    ) {
        let divisor = usize::try_from(scale).ok().and_then(|scale| POWERS_OF_TEN.get(scale));
        each::<T>(array, values, |value| {
            // With both parts exact there is one rounding, and so the right one.
            match (
                narrow(value).filter(|digits| digits.unsigned_abs() < FIRST_UNSAFE_WHOLE as u128),
                divisor,
            ) {
                (Some(digits), Some(divisor)) => digits as i64 as f64 / divisor,
                _ => T::format_decimal(value, T::MAX_PRECISION, scale).parse().unwrap_or(f64::NAN),
            }
        });
    }
    fn days<T: ArrowPrimitiveType<Native: Into<i64>>>(
        array: &dyn Array,
        values: &mut Vec<f64>,
        per_second: i64,
    ) {
        each::<T>(array, values, |ticks| {
            let ticks: i64 = ticks.into();
            let seconds =
                (ticks / per_second) as f64 + (ticks % per_second) as f64 / per_second as f64;
            seconds / SECONDS_PER_DAY
        });
    }
    use DataType::*;
    use TimeUnit::*;
    const MILLI: i64 = 1_000;
    const MICRO: i64 = 1_000_000;
    const NANO: i64 = 1_000_000_000;
    let before = values.len();
    match *array.data_type() {
        Int8 => each::<Int8Type>(array, values, f64::from),
        Int16 => each::<Int16Type>(array, values, f64::from),
        Int32 => each::<Int32Type>(array, values, f64::from),
        Int64 => each::<Int64Type>(array, values, |whole| whole as f64),
        UInt8 => each::<UInt8Type>(array, values, f64::from),
        UInt16 => each::<UInt16Type>(array, values, f64::from),
        UInt32 => each::<UInt32Type>(array, values, f64::from),
        UInt64 => each::<UInt64Type>(array, values, |whole| whole as f64),
        Float16 => each::<Float16Type>(array, values, |half| {
            shortest(half.to_f64(), 3..=5, |number| {
                <Float16Type as ArrowPrimitiveType>::Native::from_f64(number) == half
            })
        }),
        Float32 => each::<Float32Type>(array, values, |single| {
            shortest(single.into(), 6..=9, |number| number as f32 == single)
        }),
        Float64 => each::<Float64Type>(array, values, |number| number),
        Decimal32(_, scale) => {
            decimals::<Decimal32Type>(array, values, scale, |digits| Some(digits.into()))
        }
        Decimal64(_, scale) => {
            decimals::<Decimal64Type>(array, values, scale, |digits| Some(digits.into()))
        }
        Decimal128(_, scale) => decimals::<Decimal128Type>(array, values, scale, Some),
        Decimal256(_, scale) => {
            decimals::<Decimal256Type>(array, values, scale, |digits| digits.to_i128())
        }
        Date32 => each::<Date32Type>(array, values, f64::from),
        Date64 => days::<Date64Type>(array, values, MILLI),
        Timestamp(Second, _) => days::<TimestampSecondType>(array, values, 1),
        Timestamp(Millisecond, _) => days::<TimestampMillisecondType>(array, values, MILLI),
        Timestamp(Microsecond, _) => days::<TimestampMicrosecondType>(array, values, MICRO),
        Timestamp(Nanosecond, _) => days::<TimestampNanosecondType>(array, values, NANO),
        Time32(Second) => days::<Time32SecondType>(array, values, 1),
        Time32(Millisecond) => days::<Time32MillisecondType>(array, values, MILLI),
        Time64(Microsecond) => days::<Time64MicrosecondType>(array, values, MICRO),
        Time64(Nanosecond) => days::<Time64NanosecondType>(array, values, NANO),
        Duration(Second) => days::<DurationSecondType>(array, values, 1),
        Duration(Millisecond) => days::<DurationMillisecondType>(array, values, MILLI),
        Duration(Microsecond) => days::<DurationMicrosecondType>(array, values, MICRO),
        Duration(Nanosecond) => days::<DurationNanosecondType>(array, values, NANO),
        _ => values.resize(before + array.len(), f64::NAN),
    }
    if let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) {
        (!nulls.inner()).set_indices().for_each(|row| values[before + row] = f64::NAN);
    }
}

/// The number of fewest digits that narrows to a short float, which is how a CSV file has it: the
/// `f32` nearest to 0.1 is 0.1, not 0.10000000149.
#[inline]
fn shortest(
    wide: f64,
    digits: std::ops::RangeInclusive<i32>,
    narrows_back: impl Fn(f64) -> bool,
) -> f64 {
    if wide == 0.0 || !wide.is_finite() {
        return wide;
    }
    // The exponent of two, times log10(2), is that of ten or one less.
    let power_of_two = (wide.to_bits() >> 52 & 0x7ff) as i32 - 1023;
    let power_of_ten = (power_of_two * 1233) >> 12;
    let rounded = |digits: i32| {
        let decimals = digits - 1 - power_of_ten;
        match POWERS_OF_TEN.get(decimals.unsigned_abs() as usize) {
            Some(scale) if decimals >= 0 => round(wide * scale) / scale,
            Some(scale) => round(wide / scale) * scale,
            None => format!("{}e{}", round(wide * libm::exp10(decimals.into())), -decimals)
                .parse()
                .unwrap_or(wide),
        }
    };
    (digits.start() - 1..=*digits.end())
        .map(rounded)
        .find(|&number| narrows_back(number))
        .unwrap_or(wide)
}

/// To the nearest whole number, for sizes below 2^51, without a call into the maths library.
#[inline]
fn round(number: f64) -> f64 {
    const SHIFT: f64 = (3u64 << 51) as f64;
    number + SHIFT - SHIFT
}

/// Calls `visit` with the text in each row of an array of [`Sort::Text`]. A null is empty.
#[inline]
pub(super) fn each_text(array: &dyn Array, mut visit: impl FnMut(&str)) {
    let mut visit = |text: Option<&str>| visit(text.unwrap_or(""));
    match array.data_type() {
        DataType::Utf8 => array.as_string::<i32>().iter().for_each(visit),
        DataType::LargeUtf8 => array.as_string::<i64>().iter().for_each(visit),
        DataType::Utf8View => array.as_string_view().iter().for_each(visit),
        DataType::Boolean => array
            .as_boolean()
            .iter()
            .for_each(|flag| visit(flag.map(|flag| if flag { "true" } else { "false" }))),
        _ => {
            array.as_fixed_size_binary().iter().for_each(|bytes| visit(bytes.map(uuid).as_deref()))
        }
    }
}

fn uuid(bytes: &[u8]) -> String {
    let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &hex[group]).join("-")
}

/// Calls `visit` with the text and the type of each cell of an array that is no dictionary.
pub(super) fn each_cell(array: &dyn Array, mut visit: impl FnMut(&str, Typed)) {
    let sort = Sort::of(array.data_type()).unwrap_or(Sort::Nothing);
    if sort == Sort::Text {
        return each_text(array, |text| {
            visit(text, if text.is_empty() { Typed::Gap } else { Typed::Text })
        });
    }
    let mut numbers = Vec::new();
    append_numbers(array, &mut numbers);
    for (row, number) in numbers.into_iter().enumerate() {
        match sort {
            _ if number.is_nan() => visit("", Typed::Gap),
            Sort::Dates => visit(
                &text::date(number).unwrap_or_else(|| text::exact(number)),
                Typed::Date(number),
            ),
            Sort::Times => visit(&text::clock(number), Typed::Time(number)),
            _ => {
                let digits = digits(array, row).unwrap_or_else(|| text::exact(number));
                let is_rounded =
                    sort == Sort::Wholes && crate::read::cells::numbers::is_too_long(&digits);
                visit(&digits, if is_rounded { Typed::Text } else { Typed::Number(number) });
            }
        }
    }
}

/// All the digits of a number whose type may hold more than a float does.
fn digits(array: &dyn Array, row: usize) -> Option<String> {
    Some(match array.data_type() {
        DataType::Int64 => array.as_primitive::<Int64Type>().value(row).to_string(),
        DataType::UInt64 => array.as_primitive::<UInt64Type>().value(row).to_string(),
        DataType::Decimal32(..) => array.as_primitive::<Decimal32Type>().value_as_string(row),
        DataType::Decimal64(..) => array.as_primitive::<Decimal64Type>().value_as_string(row),
        DataType::Decimal128(..) => array.as_primitive::<Decimal128Type>().value_as_string(row),
        DataType::Decimal256(..) => array.as_primitive::<Decimal256Type>().value_as_string(row),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn a_short_float_widens_to_the_number_that_it_prints_as(single in proptest::num::f32::NORMAL) {
            let wide = shortest(single.into(), 6..=9, |number| number as f32 == single);
            let printed = zmij::Buffer::new().format(single).parse::<f64>().unwrap();
            proptest::prop_assert_eq!(wide, printed);
        }
    }
}
