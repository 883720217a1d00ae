//! Feeding a model from an input that may be restarted, and whose labels may come later.
//!
//! `logs` recognises rows that were learned before, and `waiting` keeps rows until their labels come.

mod logs;
mod waiting;

use core_data::text::count;
use core_data::{Answers, Error as DataError, Label, Message, Note, Remedy, Schema, Table};
use serde::{Deserialize, Serialize};

use self::logs::{Logs, Match, Position, fingerprints};
use self::waiting::Waiting;
use super::Live;
use crate::Error;

/// While an input still matches a log, up to so many rows are held in case it turns out to be new.
const MAX_HELD_ROWS: usize = 4096;

/// What a model remembers of its inputs.
#[doc(hidden)]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Intake {
    logs: Logs,
    waiting: Option<Waiting>,
}

impl Intake {
    pub(super) fn key(&self) -> Option<&Label> {
        self.waiting.as_ref().map(|waiting| &waiting.key)
    }

    pub(super) fn set_key(&mut self, name: &str) {
        self.waiting.get_or_insert_default().key = name.into();
    }

    pub(super) fn restore(&mut self, schema: &Schema) -> Result<(), DataError> {
        self.waiting.iter_mut().try_for_each(|waiting| waiting.restore(schema))
    }
}

/// One reading of an input, from its start: a file, or a log that is followed as it grows.
///
/// A model remembers how far it got in its latest inputs. If this one begins with rows that it has
/// learned from one of those, they are skipped. Give each table to [`sift`](Self::sift), and what
/// that returns to [`steps`](Self::steps).
///
/// ```
/// use stream_dt::{Feed, Online, Stream, generate};
///
/// let log = generate::sea(900, 0);
/// let mut model = Stream::new("class").start(&log.schema())?;
/// for length in [600, 900] {
///     let mut feed = Feed::new(&model);
///     for rows in feed.sift(&model, Some(&log.slice(0..length)?))? {
///         feed.steps(&mut model, &rows, |_, _| {}).1?;
///     }
/// }
/// assert_eq!(model.rows_learned(), 900);
/// # Ok::<(), stream_dt::Error>(())
/// ```
#[derive(Debug)]
pub struct Feed {
    /// The logs that the input has matched so far. With none, its rows are new.
    candidates: Vec<usize>,
    /// `None` once too many rows have matched to be held.
    held: Option<Vec<Table>>,
    /// Of the labelled rows that were skipped or learned.
    position: Position,
    skipped: u64,
    /// Labels whose rows were not waiting.
    orphans: usize,
}

impl Feed {
    /// Starts to read an input for a model.
    pub fn new(model: &impl Live) -> Self {
        Self { candidates: model.intake().logs.candidates(), ..Self::relearning() }
    }

    /// The same, with every row taken as new.
    pub fn relearning() -> Self {
        Self {
            candidates: Vec::new(),
            held: Some(Vec::new()),
            position: Position::default(),
            skipped: 0,
            orphans: 0,
        }
    }

    /// The rows that are now known to be new, given the input's next table, or `None` at its end.
    pub fn sift(&mut self, model: &impl Live, table: Option<&Table>) -> Result<Vec<Table>, Error> {
        if self.candidates.is_empty() {
            return Ok(table.into_iter().cloned().collect());
        }
        let Some(table) = table else {
            self.candidates.clear();
            return Ok(if self.position.is_telling() { self.skip() } else { self.release() });
        };
        for (row, fingerprint) in fingerprints(model, table)? {
            self.position.advance(fingerprint);
            match model.intake().logs.compare(&mut self.candidates, self.position) {
                Match::SoFar => {}
                Match::Whole => {
                    self.skip();
                    return Ok(vec![table.slice(row + 1..table.row_count())?]);
                }
                Match::None
                    if self.held.is_some() && self.position.rows <= MAX_HELD_ROWS as u64 =>
                {
                    return Ok([self.release(), vec![table.clone()]].concat());
                }
                Match::None => {
                    let problem = "this input begins as one that the model has learned, but differs by this row, so nothing \
                                   was learned from it; give only the new rows, or pass ";
                    let problem =
                        Message::from(problem) + Remedy::option("relearn") + " to learn it all";
                    return Err(table.place_of(row).error(problem).into());
                }
            }
        }
        self.held.iter_mut().for_each(|held| held.push(table.clone()));
        self.held.take_if(|held| held.iter().map(Table::row_count).sum::<usize>() > MAX_HELD_ROWS);
        Ok(Vec::new())
    }

    fn skip(&mut self) -> Vec<Table> {
        (self.skipped, self.held) = (self.position.rows, None);
        Vec::new()
    }

    fn release(&mut self) -> Vec<Table> {
        self.position = Position::default();
        self.held.take().unwrap_or_default()
    }

    /// Answers each row, then learns it, as [`Live::step_answers`] does. If the model has a
    /// [key](Live::key), a row without a label waits, and one with a label has its gaps filled
    /// from the row that waited under its key. `before` sees the rows so completed.
    pub fn steps<M: Live>(
        &mut self,
        model: &mut M,
        table: &Table,
        before: impl FnOnce(&M, &Table),
    ) -> (Answers, Result<(), Error>) {
        let completion = model
            .intake()
            .waiting
            .as_ref()
            .map(|waiting| waiting.complete(model, table))
            .transpose();
        let (completion, fingerprints) =
            match completion.and_then(|one| Ok((one, fingerprints(model, table)?))) {
                Ok(both) => both,
                Err(error) => return (Answers::default(), Err(error.into())),
            };
        let rows = completion.as_ref().map_or(table, |completion| &completion.table);
        // Without its waiting rows, the model is cheap for `before` to copy.
        let intake = std::mem::take(model.intake_mut());
        before(model, rows);
        *model.intake_mut() = intake;
        let (answers, outcome) = model.step_answers(rows);
        let (Intake { logs, waiting }, done) = (model.intake_mut(), answers.row_count());
        let learned = fingerprints.into_iter().take_while(|&(row, _)| row < done);
        logs.extend(&mut self.position, learned.map(|(_, fingerprint)| fingerprint));
        if let Some((waiting, completion)) = waiting.as_mut().zip(completion) {
            self.orphans += waiting.commit(completion, done);
        }
        (answers, outcome)
    }

    /// Completes rows as [`steps`](Self::steps) does, for a caller that tests and learns them itself.
    pub fn join(&mut self, model: &mut impl Live, table: &Table) -> Result<Table, Error> {
        let Some(mut waiting) = model.intake_mut().waiting.take() else { return Ok(table.clone()) };
        let joined = waiting.complete(model, table).map(|completion| {
            let rows = completion.table.clone();
            self.orphans += waiting.commit(completion, table.row_count());
            rows
        });
        model.intake_mut().waiting = Some(waiting);
        Ok(joined?)
    }

    /// How many labelled rows were skipped, since the model had learned them.
    pub fn skipped(&self) -> u64 {
        self.skipped
    }

    /// A note on the rows that were skipped, if any were.
    pub fn skipping_note(&self) -> Option<Note> {
        let skipped = format!(
            "skipped {} that the model has already learned (",
            count(self.skipped as usize, "row")
        );
        (self.skipped > 0).then(|| {
            Note::remark(Message::from(skipped) + Remedy::option("relearn") + " learns them again)")
        })
    }

    /// A note on the labels that came without inputs, and for which no row was waiting.
    pub fn orphan_note(&self) -> Option<Note> {
        let labels = count(self.orphans, "label");
        (self.orphans > 0).then(|| {
            Note::remark(format!("could not learn {labels} with no waiting row of the same key"))
        })
    }
}
