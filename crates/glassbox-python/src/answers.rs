//! Answering a frame a chunk at a time, so that no copy of it is ever held whole.

use core_data::ndarray::Array2;
use core_data::{Answers, Cautions, MISSING, Note, Place, Reader, Reply, Table};
use glassbox_models::{AnyModel, Error, notable};

use crate::frame::Frame;
use crate::work::{Job, Outcome};

const CASE_CHUNK_CELLS: usize = 10_000_000;

/// Hands `answer` each chunk of a frame, and `keep` each chunk with its answers. Gives the notes.
pub(crate) fn each_chunk(
    (model, frame, reader): (&AnyModel, &Frame, &Reader),
    job: &Job,
    answer: impl Fn(&Table) -> Outcome<Answers>,
    mut keep: impl FnMut(&Table, Answers) -> Outcome<()>,
) -> Outcome<Vec<Note>> {
    if frame.rows == 0 {
        let nothing = model.schema().align_with_optional(&Table::new([])?, |_| true)?;
        return keep(&nothing, answer(&nothing)?).map(|()| Vec::new());
    }
    let (mut cautions, mut notes, mut rows) = (Cautions::default(), Vec::new(), 0);
    // A case base answers near rows together, which pays more the more rows it has at once.
    let reader = match model {
        AnyModel::Cbr(_) | AnyModel::CbrRegression(_) => {
            &reader.clone().chunk_rows(CASE_CHUNK_CELLS / model.schema().fields().len().max(1))
        }
        _ => reader,
    };
    for chunk in frame.chunks(reader)? {
        let chunk = chunk?;
        let answers = answer(&chunk)?;
        cautions.merge(&answers.cautions);
        notes.extend_from_slice(chunk.notes());
        keep(&chunk, answers)?;
        rows += chunk.row_count();
        job.report(rows as f64 / frame.rows as f64).into_result()?;
    }
    notes.extend(notable(&cautions, rows));
    Ok(notes)
}

/// One part of the answers, with a line for each row.
pub(crate) struct Matrix {
    part: Part,
    /// The column for each class of the model.
    places: Vec<usize>,
    width: usize,
    cells: Vec<f64>,
    rows: usize,
    expected_rows: usize,
    /// Why no row so far has an answer, if none has.
    silence: Option<Note>,
    has_answer: bool,
}

#[derive(Clone, Copy, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Part {
    /// The place of the class, or NaN.
    Class,
    Probabilities,
    Number,
    Bounds,
    Memberships,
    LogDensity,
}

impl Part {
    /// Answers that have this part, if the model can give it.
    pub(crate) fn answers(self, model: &AnyModel, rows: &Table) -> Outcome<Answers> {
        match (self, model) {
            (Self::LogDensity, AnyModel::Gmm(mixture)) => {
                Ok(Answers::of_log_densities(mixture.log_densities(rows)?))
            }
            _ => model.answers(rows),
        }
    }
}

impl Matrix {
    /// Probabilities get `width` columns, so that a class which the model has not met can have one.
    pub(crate) fn new(part: Part, places: Vec<usize>, width: usize, expected_rows: usize) -> Self {
        let (cells, rows, silence, has_answer) = Default::default();
        Self { part, places, width, cells, rows, expected_rows, silence, has_answer }
    }

    pub(crate) fn add(&mut self, model: &AnyModel, answers: Answers) -> Outcome<()> {
        let rows = answers.row_count();
        self.has_answer |= answers.cautions.unanswered < rows;
        self.silence = self.silence.take().or_else(|| answers.cautions.unanswered_note());
        self.fill(answers).ok_or_else(|| model.lacks("that answer"))?;
        self.rows += rows;
        Ok(())
    }

    fn fill(&mut self, answers: Answers) -> Option<()> {
        self.width = match self.part {
            Part::Class | Part::Number | Part::LogDensity => 1,
            Part::Bounds => 2,
            Part::Probabilities => self.width,
            Part::Memberships => answers.memberships.as_ref()?.ncols(),
        };
        let Self { cells, places, width, .. } = self;
        cells.reserve_exact((self.expected_rows - self.rows) * *width);
        match self.part {
            Part::Class => {
                let place =
                    |code| if code == MISSING { f64::NAN } else { places[code as usize] as f64 };
                cells.extend(answers.classes?.codes.into_iter().map(place));
            }
            Part::Probabilities => {
                let (given, before) = (answers.classes?.probabilities, cells.len());
                cells.resize(before + given.nrows() * *width, 0.0);
                for (column, &place) in given.columns().into_iter().zip(&*places) {
                    let own = cells[before..].iter_mut().skip(place).step_by(*width);
                    own.zip(column).for_each(|(own, &given)| *own = given);
                }
            }
            Part::Number => cells.extend(answers.numbers?),
            Part::LogDensity => cells.extend(answers.log_densities?),
            Part::Bounds => {
                let bounds = answers.bounds?;
                cells.extend(bounds.lower.into_iter().zip(bounds.upper).flat_map(<[f64; 2]>::from));
            }
            Part::Memberships => {
                cells.extend(answers.memberships?.as_standard_layout().as_slice()?)
            }
        }
        Some(())
    }

    /// An error if no row could be answered.
    pub(crate) fn finish(self) -> Outcome<Array2<f64>> {
        if let Some(note) = self.silence.filter(|_| !self.has_answer) {
            return Err(Place::default().error(note.message()).into());
        }
        Array2::from_shape_vec((self.rows, self.width), self.cells)
            .map_err(|error| Error::Learner(error.into()))
    }
}
