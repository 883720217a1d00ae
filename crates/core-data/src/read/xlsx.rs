//! A workbook's sheet as CSV text, so that it is read by the same rules as any other file.

use std::fmt::Display;
use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader as _, SheetType, SheetVisible, Xlsx};

use super::place;
use crate::text::{self, quoted};
use crate::{Error, Message, Note, Remedy, limits};

type Book<'a> = Xlsx<Cursor<&'a [u8]>>;

/// One row of a sheet, from its first filled cell to its last.
struct SheetRow {
    number: u32,
    first: u32,
    last: u32,
    text: String,
}

pub(super) fn sheet_as_csv(
    name: &str,
    bytes: impl Read,
    wanted: Option<&str>,
) -> Result<(String, Option<Note>), Error> {
    let mut file = Vec::new();
    let mut bounded = bytes.take(limits::WORKBOOK_BYTES as u64 + 1);
    bounded.read_to_end(&mut file).map_err(|cause| Error::io(name, cause))?;
    check_size(file.len())?;
    check_size(inflated_size(&file).map_err(|cause| broken(name, cause))?)?;
    let mut book = Xlsx::new(Cursor::new(&file[..])).map_err(|cause| broken(name, cause))?;
    let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let sheets = sheets.filter(|sheet| wanted.is_some() || sheet.visible == SheetVisible::Visible);
    let sheets: Vec<String> = sheets.map(|sheet| sheet.name.clone()).collect();
    let listed = sheets.iter().map(|sheet| quoted(sheet)).collect::<Vec<_>>().join(", ");
    if let Some(wanted) = wanted {
        let sheet = crate::table::names::find(sheets.iter().map(String::as_str), wanted);
        let sheet =
            sheet.ok_or_else(|| Error::parameter("sheet", wanted, format!("one of {listed}")));
        return Ok((join(&rows(name, &mut book, &sheets[sheet?])?)?, None));
    }
    for sheet in &sheets {
        let rows = rows(name, &mut book, sheet)?;
        if !rows.is_empty() {
            let remark = Message::from(format!("read sheet {} of {listed}; ", quoted(sheet)))
                + Remedy::option("sheet")
                + " picks another";
            return Ok((join(&rows)?, (sheets.len() > 1).then_some(Note::Remark(remark))));
        }
    }
    Ok((String::new(), None))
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

fn rows(name: &str, book: &mut Book<'_>, sheet: &str) -> Result<Vec<SheetRow>, Error> {
    const SHEET_ROWS: u32 = 1 << 20;
    let mut cells = book.worksheet_cells_reader(sheet).map_err(|cause| broken(name, cause))?;
    let (mut rows, mut size) = (Vec::<SheetRow>::new(), 0);
    while let Some(cell) = cells.next_cell().map_err(|cause| broken(name, cause))? {
        let (number, column) = cell.get_position();
        let Some(text) = cell_text(cell.get_value()) else { continue };
        Error::check_limit("columns", column as usize + 1, limits::COLUMNS)?;
        size += text.len();
        match rows.last_mut() {
            Some(row) if row.number == number && row.last < column => {
                size += (column - row.last) as usize;
                row.text.extend((row.last..column).map(|_| ','));
                row.text.push_str(&text);
                row.last = column;
            }
            last if number < SHEET_ROWS && last.as_ref().is_none_or(|row| row.number < number) => {
                rows.push(SheetRow { number, first: column, last: column, text });
            }
            _ => return Err(broken(name, "its cells are out of order")),
        }
        check_size(size)?;
    }
    Ok(rows)
}

fn cell_text(value: &DataRef<'_>) -> Option<String> {
    let quote = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
    Some(match value {
        DataRef::Empty => return None,
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => text::exact(*number),
        DataRef::Bool(flag) => if *flag { "TRUE" } else { "FALSE" }.into(),
        DataRef::Error(error) => error.to_string(),
        DataRef::SharedString(text) => quote(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            quote(text)
        }
        DataRef::DateTime(time) if time.is_duration() => text::exact(time.as_f64()),
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let clock = format!("{hour:02}:{minute:02}:{second:02}");
            let date = format!("{year:04}-{month:02}-{day:02}");
            match time.as_f64() {
                ..1.0 => clock,
                days if days.fract() == 0.0 => date,
                _ => format!("{date} {clock}.{milli:03}"),
            }
        }
    })
}

/// Rows of equal width, each on the line of its own number.
fn join(rows: &[SheetRow]) -> Result<String, Error> {
    let first = rows.iter().map(|row| row.first).min().unwrap_or(0);
    let last = rows.iter().map(|row| row.last).max().unwrap_or(0);
    let (mut text, mut line) = (String::new(), 0);
    for row in rows {
        text.extend((line..row.number).map(|_| '\n'));
        text.extend((first..row.first).map(|_| ','));
        text.push_str(&row.text);
        text.extend((row.last..last).map(|_| ','));
        line = row.number;
        check_size(text.len())?;
    }
    Ok(text)
}
