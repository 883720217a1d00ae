//! What a file says before its rows: how it is separated, and what its columns are.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::blocks::Blocks;
use super::header::{Header, Sample};
use super::records::{Dialect, Records, Rest};
use super::{arff, separator};
use crate::read::cells::GapMarks;
use crate::read::{Reader, place};
use crate::table::labels::tidy;
use crate::table::origin::Numbering;
use crate::text::quoted;
use crate::{Error, Field, Message, Note, Remedy, limits, text};

pub(crate) struct Layout {
    pub(crate) file: String,
    pub(crate) numbering: Numbering,
    /// `None` for a format that is not text.
    pub(crate) dialect: Option<Dialect>,
    pub(crate) header_line: Option<u64>,
    pub(crate) headings: Vec<Heading>,
    /// The cells of the row of names, the empty ones at its end included.
    pub(crate) header_cells: Vec<String>,
    pub(crate) notes: Vec<Note>,
    /// Choices that would explain a column that is not found.
    pub(crate) doubts: Vec<Message>,
}

/// What a file says of a column.
#[derive(Clone, Default)]
pub(crate) struct Heading {
    pub(crate) name: String,
    /// Its kind and categories, if they are declared.
    pub(crate) field: Option<Field>,
    /// The declared format of its dates, for `strptime`.
    pub(crate) date_pattern: Option<String>,
    /// Whether the format keeps it to identify the rows.
    pub(crate) is_identifier: bool,
    /// Its type, if no table can hold that.
    pub(crate) unreadable: Option<String>,
}

impl Heading {
    pub(crate) fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }
}

impl Layout {
    /// A column without a name is named for its position, and a name that repeats gains a number.
    pub(crate) fn new(
        file: &str,
        numbering: Numbering,
        mut headings: Vec<Heading>,
    ) -> Result<Self, Error> {
        Error::check_limit("columns", headings.len(), limits::COLUMNS)?;
        for (heading, position) in headings.iter_mut().zip(1..) {
            heading.name = match tidy(text::unguarded(&heading.name)) {
                name if name.is_empty() => format!("column_{position}"),
                name => name.into_owned(),
            };
        }
        let taken: HashSet<String> = headings.iter().map(|heading| heading.name.clone()).collect();
        let (mut uses, mut renamed) = (HashMap::<String, usize>::default(), Vec::new());
        for Heading { name, .. } in &mut headings {
            let count = uses.entry(name.clone()).or_insert(0);
            *count += 1;
            if *count > 1 {
                while taken.contains(&format!("{name}_{count}")) {
                    *count += 1;
                }
                *name = format!("{name}_{count}");
                renamed.push(name.clone());
            }
        }
        let renamed = (!renamed.is_empty()).then(|| {
            Note::remark(format!("a repeated name gains a number: {}", text::listed(&renamed)))
        });
        Ok(Self {
            file: file.to_owned(),
            numbering,
            dialect: None,
            header_line: None,
            headings,
            header_cells: Vec::new(),
            notes: renamed.into_iter().collect(),
            doubts: Vec::new(),
        })
    }

    /// Tells of a choice that the user may want to make otherwise.
    pub(crate) fn doubt(&mut self, choice: Message) {
        self.notes.push(Note::remark(choice.clone()));
        self.doubts.push(choice);
    }

    /// The layout of records that begin with titles and names, which are taken off them. `None` if
    /// no row of data is among them.
    pub(crate) fn of_records(
        file: &str,
        records: &mut Records,
        options: &Reader,
    ) -> Result<Option<Self>, Error> {
        let ends_in_gaps = options.has_every_row()
            && records.len() > 0
            && records.blanks().last().is_some_and(|blank| {
                let last = records.len() - 1;
                blank.line > records.line(last) && blank.width >= records.width(last).max(2)
            });
        let min_records = if ends_in_gaps || options.header == Some(Header::None) { 1 } else { 2 };
        if records.len() < min_records {
            return Ok(None);
        }
        let gaps = GapMarks::of(options);
        let sample = Sample::new(records, &gaps);
        let top = match options.header {
            None => sample
                .top()
                .map_err(|fault| place(file, records.line(fault.record)).error(fault.problem))?,
            Some(header @ (Header::Line(line) | Header::Lines(line, _)))
                if line <= records.line(records.len() - 1) =>
            {
                let blank = || {
                    place(file, line)
                        .error("the header cannot be here, as no row begins on this line")
                };
                sample.given_top(header).ok_or_else(blank)?
            }
            Some(header) => match sample.given_top(header) {
                Some(top) => top,
                None => return Ok(None),
            },
        };
        let (first, data) = (top.names.start, top.names.end);
        if data == records.len() && !ends_in_gaps {
            return Ok(None);
        }
        let mut names = names(records, top.names.clone());
        let has_row_names = first < data && has_row_names(records, first, data, sample.width);
        if has_row_names {
            names.insert(0, String::new());
        }
        // Columns of data under the header's empty cells are part of the table.
        let room = if first < data { records.width(first) } else { sample.width };
        let extent = if first < data { sample.extent } else { sample.widest_extent() };
        names.resize(names.len().max(extent.min(room)), String::new());
        let mut layout = Self::new(
            file,
            Numbering::Lines,
            names.iter().map(|name| Heading::named(name)).collect(),
        )?;
        let line = records.line(first);
        layout.header_cells = vec![String::new(); room];
        if first < data {
            layout.header_line = Some(line);
            layout
                .header_cells
                .iter_mut()
                .zip(records.cells(first))
                .for_each(|(own, cell)| *own = cell.into());
        }
        if first > 0 && options.header.is_none_or(|header| header == Header::None) {
            let top = if first < data { "header is" } else { "table begins" };
            layout.notes.push(Note::remark(format!(
                "the {top} on line {line}; the text above it is skipped"
            )));
        }
        if has_row_names {
            let name = quoted(&layout.headings[0].name);
            layout.notes.push(Note::remark(format!(
                "the header has one name too few, so the first column is {name}"
            )));
        }
        top.remark.into_iter().for_each(|remark| layout.doubt(remark));
        records.drop_first(data);
        Ok(Some(layout))
    }
}

/// The names in a header of some rows. One that is missing or repeated in the first row heads a
/// group of columns, and gains the words below it.
fn names(records: &Records, header: Range<usize>) -> Vec<String> {
    let extent = header.clone().map(|record| records.extent(record)).max().unwrap_or(0);
    let mut names = vec![String::new(); extent];
    for record in header.clone() {
        let mut uses = HashMap::<String, usize>::default();
        for column in 0..extent {
            let is_subheaded = |column| !records.cell(record, column).is_empty();
            if column > 0
                && names[column].is_empty()
                && is_subheaded(column)
                && is_subheaded(column - 1)
            {
                names[column] = names[column - 1].clone();
            }
            *uses.entry(names[column].clone()).or_default() += 1;
        }
        for (name, below) in names.iter_mut().zip(records.cells(record)) {
            if (name.is_empty() || uses[name] > 1) && name != below {
                *name = format!("{name} {below}").trim().to_owned();
            }
        }
    }
    names
}

/// Whether the rows begin with quoted names that have no name above them, as R writes a table.
fn has_row_names(records: &Records, header: usize, data: usize, width: usize) -> bool {
    let is_named = |record| records.width(record) == width && records.column(0).is_quoted(record);
    let is_counted = |record: usize| records.cell(record, 0).parse() == Ok(record - data + 1);
    let rows = data..records.len();
    records.width(header) + 1 == width
        && !rows.is_empty()
        && records.extent(data) == width
        && (rows.clone().all(is_named) || rows.len() > 2 && rows.into_iter().all(is_counted))
}

/// What the start of a text shows.
struct Start {
    /// `None` until a row of data has come.
    layout: Option<Layout>,
    dialect: Dialect,
    records: Records,
    rest: Rest,
}

/// Reads as far as the first rows of data, and returns them with the layout.
pub(crate) fn find(blocks: &mut Blocks<'_>, options: &Reader) -> Result<(Layout, Records), Error> {
    loop {
        blocks.extend_prefix();
        let (text, is_last) = blocks.prefix();
        if text.as_bytes().iter().take(4).any(|&byte| byte == 0) {
            let problem = Message::from("this is not UTF-8 text; for UTF-16, pass ")
                + Remedy::text("encoding", "utf-16le");
            return Err(place(&blocks.name, 1).error(problem));
        }
        let start = if arff::is_arff(text) {
            start_of_arff(&blocks.name, text, is_last)?
        } else {
            Some(start_of_delimited(&blocks.name, text, is_last, options)?)
        };
        match start {
            Some(Start { layout: Some(layout), dialect, records, rest }) => {
                blocks.dialect = dialect.clone();
                blocks.advance(rest);
                return Ok((Layout { dialect: Some(dialect), ..layout }, records));
            }
            Some(Start { rest, .. }) if is_last && rest.offset < text.len() => {
                return Err(blocks.open_quote(rest.line));
            }
            _ => blocks.obstacle().map_or(Ok(()), Err)?,
        }
        if blocks.has_ended() {
            return Err(no_rows(&blocks.name));
        }
    }
}

pub(crate) fn no_rows(file: &str) -> Error {
    place(file, None).error("there are no rows of data; a file needs a header and at least one row")
}

/// `None` if the text ends before the header does.
fn start_of_arff(file: &str, text: &str, is_last: bool) -> Result<Option<Start>, Error> {
    let Some(header) = arff::header(file, text)? else { return Ok(None) };
    let rows = &text[header.end.offset..];
    let dialect = header.dialect(rows, is_last);
    let (records, rest) = Records::split(rows, header.end.line, &dialect, is_last);
    let rest = Rest { offset: header.end.offset + rest.offset, ..rest };
    let layout =
        Some(Layout::new(file, Numbering::Lines, header.headings)?).filter(|_| records.len() > 0);
    Ok(Some(Start { layout, dialect, records, rest }))
}

fn start_of_delimited(
    file: &str,
    text: &str,
    is_last: bool,
    options: &Reader,
) -> Result<Start, Error> {
    let declared = separator::declared(text);
    let dialect = match options.separator {
        Some(' ') => Dialect::Spaces,
        Some(given) => {
            let is_usable = given.is_ascii() && !"\n\r\"".contains(given);
            let allowed = "an ASCII character other than a quote or a line end";
            Error::check_parameter(is_usable, "separator", quoted(&given.to_string()), allowed)?;
            Dialect::Csv(given as u8)
        }
        None => declared.map_or_else(|| separator::likeliest(text), Dialect::Csv),
    };
    let (mut records, rest) = Records::split(text, 1, &dialect, is_last);
    if declared.is_some() {
        records.drop_first(records.len().min(1));
    }
    let mut layout = Layout::of_records(file, &mut records, options)?;
    if let Some(layout) =
        layout.as_mut().filter(|layout| layout.headings.len() == 1 && options.separator.is_none())
    {
        layout.doubts.push(
            Message::from("no separator was found, which ")
                + Remedy::option("separator")
                + " can name",
        );
    }
    Ok(Start { layout, dialect, records, rest })
}
