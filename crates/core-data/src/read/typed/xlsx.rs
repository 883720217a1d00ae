//! A workbook's sheet. Its header and footer are found as a text file's are.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, Cursor, Read};

use calamine::{DataRef, Dimensions, ExcelDateTime, Reader as _, SheetType, SheetVisible, Xlsx};
use jiff::civil::DateTime;

use super::Store;
use crate::read::builder::Builder;
use crate::read::cells::dates;
use crate::read::rows::layout::{self, Layout};
use crate::read::rows::records::{Records, Typed};
use crate::read::rows::screening::Screen;
use crate::read::{Reader, Reading, place};
use crate::table::names;
use crate::text::{self, quoted};
use crate::{Error, Label, Message, Remedy, limits};

const SHEET_ROWS: u32 = 1 << 20;
/// A time with a smaller serial number is a duration, such as 24:00, and no day early in 1900.
const FIRST_DATE_SERIAL: f64 = 61.0;

type Book<'a> = Xlsx<Cursor<&'a [u8]>>;

#[derive(Clone)]
struct SheetCell {
    column: u32,
    text: Label,
    typed: Typed,
}

/// The filled cells of each row that has any, from left to right.
type Sheet = BTreeMap<u32, Vec<SheetCell>>;

pub(super) fn start(
    name: &str,
    store: Store<'_>,
    options: &Reader,
) -> Result<Reading<'static>, Error> {
    let file = store.read_all(name, limits::WORKBOOK_BYTES)?;
    check_size(inflated_size(&file).map_err(|cause| broken(name, cause))?)?;
    let mut book = Xlsx::new(Cursor::new(&file[..])).map_err(|cause| broken(name, cause))?;
    let (sheet, choice) = choose_sheet(name, &mut book, options.sheet.as_deref())?;
    let mut records = records(sheet)?;
    let Some(mut layout) = Layout::of_records(name, &mut records, options)? else {
        let error = layout::no_rows(name);
        return Err(choice.into_iter().fold(error, |error, choice| {
            crate::Place::default().error(error.message() + " (" + choice + ")")
        }));
    };
    choice.into_iter().for_each(|choice| layout.doubt(choice));
    let block = Screen::new(&layout, options).rows(records);
    Ok(Reading {
        builder: Builder::new(options, layout)?,
        blocks: Box::new([Ok(block)].into_iter()),
    })
}

/// The sheet that is wanted, or else the first visible one that holds anything, with a remark if
/// there are others.
fn choose_sheet(
    name: &str,
    book: &mut Book<'_>,
    wanted: Option<&str>,
) -> Result<(Sheet, Option<Message>), Error> {
    let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let sheets = sheets.filter(|sheet| wanted.is_some() || sheet.visible == SheetVisible::Visible);
    let titles: Vec<String> = sheets.map(|sheet| sheet.name.clone()).collect();
    let listed = titles.iter().map(|title| quoted(title)).collect::<Vec<_>>().join(", ");
    if let Some(wanted) = wanted {
        let found = names::find(titles.iter().map(String::as_str), wanted);
        let found =
            found.ok_or_else(|| Error::parameter("sheet", wanted, format!("one of {listed}")))?;
        return Ok((read_sheet(name, book, &titles[found])?, None));
    }
    for title in &titles {
        let sheet = read_sheet(name, book, title)?;
        if !sheet.is_empty() {
            let remark = Message::from(format!("read sheet {} of {listed}; ", quoted(title)))
                + Remedy::option("sheet")
                + " picks another";
            return Ok((sheet, (titles.len() > 1).then_some(remark)));
        }
    }
    Ok((Sheet::new(), None))
}

fn broken(name: &str, cause: impl Display) -> Error {
    place(name, None)
        .error(format!("this is not a readable xlsx workbook ({cause}); save it as CSV"))
}

fn check_size(bytes: usize) -> Result<(), Error> {
    Error::check_limit("bytes in the workbook, once decompressed", bytes, limits::WORKBOOK_BYTES)
}

/// Counted by inflating, up to the limit: the sizes that an archive declares can be false.
fn inflated_size(file: &[u8]) -> zip::result::ZipResult<usize> {
    let mut archive = zip::ZipArchive::new(Cursor::new(file))?;
    let mut size = 0;
    for part in 0..archive.len() {
        let allowed = limits::WORKBOOK_BYTES as u64 + 1 - size;
        size += io::copy(&mut archive.by_index(part)?.take(allowed), &mut io::sink())?;
    }
    Ok(size as usize)
}

fn read_sheet(name: &str, book: &mut Book<'_>, title: &str) -> Result<Sheet, Error> {
    let merged = book.merge_cells_by_sheet_name(title).map_err(|cause| broken(name, cause))?;
    let mut cells = book.worksheet_cells_reader(title).map_err(|cause| broken(name, cause))?;
    let (mut sheet, mut size) = (Sheet::new(), 0);
    while let Some(cell) =
        cells.next_cell_with_formula_metadata().map_err(|cause| broken(name, cause))?
    {
        let (row, column) = cell.pos;
        let Some((text, typed)) = value(&cell.value, cell.formula.is_some()) else { continue };
        Error::check_limit("columns", column as usize + 1, limits::COLUMNS)?;
        size += text.len();
        check_size(size)?;
        let cells = sheet.entry(row).or_default();
        if row >= SHEET_ROWS || cells.last().is_some_and(|last| last.column >= column) {
            return Err(broken(name, "its cells are out of order"));
        }
        cells.push(SheetCell { column, text: Label::new(text), typed });
    }
    fill_merged(&mut sheet, &merged)?;
    Ok(sheet)
}

/// A cell's text and type; `None` if it is empty.
fn value<'a>(value: &'a DataRef<'_>, is_formula: bool) -> Option<(Cow<'a, str>, Typed)> {
    Some(match value {
        DataRef::Empty => return is_formula.then_some(("?".into(), Typed::Uncomputed)),
        DataRef::Int(number) => (number.to_string().into(), Typed::Number(*number as f64)),
        DataRef::Float(number) => (text::exact(*number).into(), Typed::Number(*number)),
        DataRef::Bool(flag) => (if *flag { "TRUE" } else { "FALSE" }.into(), Typed::Text),
        DataRef::Error(error) => (error.to_string().into(), Typed::Gap),
        DataRef::SharedString(text) => (Cow::from(*text), Typed::Text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            (text.into(), Typed::Text)
        }
        DataRef::DateTime(time) => {
            let (text, typed) = date_or_time(time);
            (text.into(), typed)
        }
    })
    .filter(|(text, _)| !text.trim().is_empty())
}

fn date_or_time(time: &ExcelDateTime) -> (String, Typed) {
    let serial = time.as_f64();
    if time.is_duration() || serial < FIRST_DATE_SERIAL {
        return (text::clock(serial), Typed::Time(serial));
    }
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    let [month, day, hour, minute, second] =
        [month, day, hour, minute, second].map(|part| part as i8);
    match DateTime::new(year as i16, month, day, hour, minute, second, i32::from(milli) * 1_000_000)
    {
        Ok(time) => {
            let days = dates::days(time);
            (text::date(days).unwrap_or_default(), Typed::Date(days))
        }
        Err(_) => (text::exact(serial), Typed::Number(serial)),
    }
}

/// Copies each merged value into all its cells, but for a title, which is alone in its row.
fn fill_merged(sheet: &mut Sheet, regions: &[Dimensions]) -> Result<(), Error> {
    let (mut copies, mut size) = (Vec::new(), 0usize);
    for &Dimensions { start: (top, left), end: (bottom, right) } in regions {
        let Some(cells) = sheet.get(&top).filter(|cells| cells.len() > 1) else { continue };
        let Ok(at) = cells.binary_search_by_key(&left, |cell| cell.column) else { continue };
        Error::check_limit("columns", right as usize + 1, limits::COLUMNS)?;
        for row in top..=bottom.min(SHEET_ROWS - 1) {
            size += (left..=right).count().max(1) * (size_of::<SheetCell>() + cells[at].text.len());
            check_size(size)?;
            copies.extend(
                (left..=right).map(|column| (row, SheetCell { column, ..cells[at].clone() })),
            );
        }
    }
    if !copies.is_empty() {
        copies.into_iter().for_each(|(row, cell)| sheet.entry(row).or_default().push(cell));
        for cells in sheet.values_mut() {
            cells.sort_by_key(|cell| cell.column);
            cells.dedup_by_key(|cell| cell.column);
        }
    }
    Ok(())
}

/// The sheet from its first filled column on, each row on the line of its own number.
fn records(sheet: Sheet) -> Result<Records, Error> {
    let columns = || sheet.values().flatten().map(|cell| cell.column as usize);
    let (first, mut records) = (columns().min().unwrap_or(0), Records::new());
    records.sheet_width = columns().max().map_or(0, |last| last + 1 - first);
    let mut next_row = 0;
    for (row, cells) in sheet {
        (next_row..row)
            .for_each(|empty| records.end_record(records.cell_count(), u64::from(empty) + 1));
        let first_cell = records.cell_count();
        for cell in cells {
            while records.cell_count() - first_cell < cell.column as usize - first {
                records.push_typed("", Typed::Gap);
            }
            records.push_typed(&cell.text, cell.typed);
        }
        records.end_row(first_cell, u64::from(row) + 1);
        check_size(records.bytes() / 2)?;
        next_row = row + 1;
    }
    Ok(records)
}
