//! Telling rows of data from the rest: repeated headers, totals, footers, and ragged rows.

use super::layout::Layout;
use super::records::{Blank, Dialect, Records};
use crate::read::builder::{Block, Content};
use crate::read::cells::format::{Shape, is_value};
use crate::read::{Reader, place};
use crate::text::count;
use crate::{Error, Message, Note, Remedy};

/// Before a colon, these begin a footer.
const LABELS: [&str; 6] = ["source", "sources", "note", "notes", "quelle", "fuente"];

pub(crate) struct Screen {
    file: String,
    /// The columns of the table.
    width: usize,
    header_cells: Vec<String>,
    /// ARFF holds nothing but data below its header.
    is_all_data: bool,
    pads_rows: bool,
    keeps_every_row: bool,
    /// Whether to go on past a bad row.
    is_lenient: bool,
    is_first_block: bool,
    /// What the footer of an earlier block is, if rows follow it after all.
    ragged_footer: Option<Error>,
    has_told_of_header: bool,
    has_told_of_side_note: bool,
    has_told_of_empty_rows: bool,
}

/// Whether this is the first time.
fn once(has_told: &mut bool) -> bool {
    !std::mem::replace(has_told, true)
}

impl Screen {
    pub(crate) fn new(layout: &Layout, options: &Reader) -> Self {
        Self {
            file: layout.file.clone(),
            width: layout.headings.len(),
            header_cells: layout.header_cells.clone(),
            is_all_data: matches!(layout.dialect, Some(Dialect::Arff | Dialect::ArffWords(_))),
            pads_rows: options.pads_rows,
            keeps_every_row: options.has_every_row(),
            is_lenient: options.is_lenient,
            is_first_block: true,
            ragged_footer: None,
            has_told_of_header: false,
            has_told_of_side_note: false,
            has_told_of_empty_rows: false,
        }
    }

    /// The rows of data among the records, up to the first bad one.
    pub(crate) fn rows(&mut self, mut records: Records) -> Block {
        let (mut notes, mut faults) = (Vec::new(), Vec::new());
        let earlier_footer = self.ragged_footer.take();
        if !self.is_all_data {
            self.drop_footer(&mut records, &mut notes, earlier_footer.is_some());
        }
        match earlier_footer {
            Some(ragged) if records.len() > 0 => {
                records.drop_from(if self.is_lenient { u64::MAX } else { 0 });
                faults.push(ragged);
            }
            earlier => self.ragged_footer = earlier.or(self.ragged_footer.take()),
        }
        let totals = self.drop_totals(&mut records, &mut notes);
        let mut dropped = Vec::new();
        for record in 0..records.len() {
            let line = records.line(record);
            if self.repeats_header(&records, record) {
                dropped.push(line);
                let remark = || format!("the header comes again on line {line}, and is skipped");
                notes.extend(once(&mut self.has_told_of_header).then(remark).map(Note::remark));
            } else if records.width(record) == self.width {
                continue;
            } else if let Some(ragged) = self.ragged(&records, record) {
                dropped.push(line);
                faults.push(ragged);
                if !self.is_lenient {
                    records.drop_from(line);
                    break;
                }
            } else if records.extent(record) > self.width && once(&mut self.has_told_of_side_note) {
                notes.push(Note::remark(format!(
                    "text beside the table, as on line {line}, is skipped"
                )));
            }
        }
        faults.extend(totals);
        records.drop_lines(&dropped);
        self.settle_empty_rows(&mut records, &mut notes);
        self.is_first_block = false;
        Block { content: Content::Records(records), notes, faults }
    }

    #[inline]
    fn repeats_header(&self, records: &Records, record: usize) -> bool {
        let Some(last) = self.header_cells.get(self.width.wrapping_sub(1)) else { return false };
        // A byte-order mark comes again too, where files were joined.
        let repeats = |(cell, name): (&str, &String)| {
            cell.strip_prefix('\u{feff}').map_or(cell, |cell| cell.trim_matches('"')) == name
        };
        self.width > 1
            && records.raw(record, self.width - 1).trim_ascii() == last
            && records.cells(record).zip(&self.header_cells).all(repeats)
    }

    fn ragged(&self, records: &Records, record: usize) -> Option<Error> {
        let (found, width) = (records.width(record), self.width);
        let remedy = if found < width && !self.pads_rows {
            Message::from("complete or delete the row, or pass ")
                + Remedy::option("pad_rows")
                + " if its last cells are gaps"
        } else if found > self.header_cells.len() && records.extent(record) > width {
            "quote any cell that holds the separator, or name the extra column".into()
        } else {
            return None;
        };
        let problem =
            format!("this row has {}, but the header has {width}; ", count(found, "cell"));
        Some(place(&self.file, records.line(record)).error(Message::from(problem) + remedy))
    }

    /// A footer is a run of short records at the end, the first of which is plainly no row of data
    /// that was cut short: it is set apart by a blank line, or reads as a remark.
    fn drop_footer(&mut self, records: &mut Records, notes: &mut Vec<Note>, has_begun: bool) {
        let is_narrow = |record: usize| records.width(record) < self.width && !self.pads_rows;
        let text = |record: usize| records.filled(record).next().unwrap_or("");
        let is_labelled = |record: usize| {
            let label = text(record).split_once(':').map(|(label, _)| label.to_lowercase());
            label.is_some_and(|label| {
                LABELS.contains(&label.trim())
                    || is_narrow(record) && !label.contains(char::is_numeric)
            })
        };
        let is_short = |&record: &usize| {
            let filled = records.filled(record).count();
            // One with all its separators may be data, unless it is a lone text at the very end.
            let is_lone_text = filled == 1 && !is_value(text(record)) || is_labelled(record);
            (is_narrow(record) || records.is_last && is_lone_text)
                && records.extent(record) < self.width
                && filled <= (self.width / 2).max(2)
        };
        let follows_blank = |record: usize| {
            records
                .blanks()
                .binary_search_by_key(&records.line(record), |blank| blank.line + 1)
                .is_ok()
        };
        let begins_footer = |&record: &usize| {
            // In a file with a blank line after every row, that sets nothing apart.
            let is_set_apart = follows_blank(record) && (record == 0 || !follows_blank(record - 1));
            let is_remark = text(record).starts_with(['#', '*', '(', '©'])
                || text(record).split(' ').count() > 3;
            has_begun
                || is_labelled(record)
                || !records.filled(record).any(is_value)
                    && (is_set_apart || is_narrow(record) && is_remark)
        };
        let first_row = usize::from(self.is_first_block);
        let short = (first_row..records.len()).rev().take_while(is_short).count();
        let Some(first) = (records.len() - short..records.len()).find(begins_footer) else {
            return;
        };
        let line = records.line(first);
        self.ragged_footer = self.ragged(records, first);
        records.drop_from(line);
        let remark =
            || format!("the table ends above line {line}; the text from there on is skipped");
        notes.extend((!has_begun).then(remark).map(Note::remark));
    }

    /// Drops a last row that says it holds totals. That is a fault if they do not add up.
    fn drop_totals(&self, records: &mut Records, notes: &mut Vec<Note>) -> Option<Error> {
        let last = records.len().checked_sub(1).filter(|_| records.is_last && !self.is_all_data)?;
        if last < 2 || !says_total(records, last) {
            return None;
        }
        // Past the first block, the sums are gone; but then thousands of rows have lacked the word.
        let (line, is_sum) = (records.line(last), !self.is_first_block || adds_up(records, last));
        if !is_sum && self.keeps_every_row {
            return None;
        }
        records.drop_from(line);
        notes.extend(
            is_sum.then(|| Note::remark(format!("line {line} holds totals, and is skipped"))),
        );
        let problem = "this last row looks like a row of totals, but they do not add up; delete it, or move it up if it is data";
        (!is_sum).then(|| place(&self.file, line).error(problem))
    }

    /// A row of bare separators is a row of gaps where each row needs an answer, and else padding.
    fn settle_empty_rows(&mut self, records: &mut Records, notes: &mut Vec<Note>) {
        let last_line = records.len().checked_sub(1).map_or(0, |last| records.line(last));
        let is_row = |blank: &&Blank| match self.width {
            _ if self.is_all_data => false,
            _ if records.sheet_width > 0 => blank.line < last_line,
            1 => blank.is_quoted || blank.line < last_line || !records.is_last,
            width => blank.width >= width,
        };
        let lines: Vec<u64> =
            records.blanks().iter().filter(is_row).map(|blank| blank.line).collect();
        if self.keeps_every_row {
            records.insert_empty(&lines);
        } else if let Some(line) = lines.first().filter(|&&line| line < last_line)
            && once(&mut self.has_told_of_empty_rows)
        {
            notes.push(Note::remark(format!("empty rows, as on line {line}, are skipped")));
        }
    }
}

fn says_total(records: &Records, record: usize) -> bool {
    const WORDS: [&str; 8] =
        ["total", "totals", "grand total", "sum", "summe", "gesamt", "합계", "合計"];
    let is_total = |(column, cell): (usize, &str)| {
        WORDS.contains(&cell.trim_end_matches(':').to_lowercase().as_str())
            && (0..record).all(|earlier| records.cell(earlier, column) != cell)
    };
    let first_word =
        records.cells(record).enumerate().find(|(_, cell)| !cell.is_empty() && !is_value(cell));
    first_word.is_some_and(is_total) && records.cells(record).any(is_value)
}

/// Whether any number in a record is the sum of those above it, give or take their rounding.
fn adds_up(records: &Records, record: usize) -> bool {
    records.cells(record).enumerate().any(|(column, cell)| {
        let above = (0..record).filter_map(|above| Shape::rough_value(records.cell(above, column)));
        let sum: f64 = above.sum();
        Shape::rough_value(cell).is_some_and(|total| (total - sum).abs() < 0.01 * total.abs())
    })
}
