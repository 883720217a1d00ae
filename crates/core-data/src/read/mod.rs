//! Reading people's files.
//!
//! `source` tells a file's format from its first bytes. Text becomes blocks of `rows`, and a format
//! with types becomes blocks of `typed` cells. `choice` picks the columns that the `options` ask
//! for, and `builder` has their `cells` read, and makes tables of them: one, or `chunks`.

mod builder;
pub(crate) mod cells;
mod choice;
mod chunks;
mod options;
mod rows;
mod source;
mod typed;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use self::builder::{Block, Builder};
pub use self::cells::dates::DateOrder;
pub(crate) use self::cells::dates::parse_iso;
pub use self::cells::numbers::DecimalMark;
pub use self::cells::spellings::Spellings;
pub use self::chunks::Chunks;
pub use self::options::Reader;
use self::rows::blocks::Blocks;
pub use self::rows::header::Header;
use self::rows::layout;
pub use self::rows::records::Typed;
use self::rows::screening::Screen;
use self::source::{Bytes, Source, Text};
#[cfg(feature = "arrow")]
pub use self::typed::arrow::is_decoding;
pub use self::typed::grid::Grid;
use crate::{Error, Place, Table};
pub use source::read_text;

impl Table {
    /// Reads a file with the defaults of [`Reader`].
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Reader::new().read(path)
    }
}

/// A file whose columns are chosen, and whose rows are still to come.
struct Reading<'a> {
    builder: Builder,
    /// After an error, nothing more is asked of it.
    blocks: Box<dyn Iterator<Item = Result<Block, Error>> + Send + 'a>,
}

/// How much of a file is to be held at once.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    /// All of it, which the limits on size apply to. Its bytes, if they are known, tell how many
    /// rows to expect.
    Whole {
        bytes: u64,
    },
    Chunk,
}

impl Reader {
    /// Reads a whole file, or a folder of Parquet files.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Table, Error> {
        let (path, name) = (path.as_ref(), path.as_ref().display().to_string());
        let bytes = path.metadata().map_or(0, |metadata| metadata.len());
        self.start(&name, source::of_path(path, self)?, Extent::Whole { bytes }, Blocks::new)?
            .whole()
    }

    /// Reads a whole stream of bytes. Errors call it `name`.
    pub fn read_from(&self, name: &str, bytes: impl Read + Send) -> Result<Table, Error> {
        let source = source::of_bytes(name, Box::new(bytes), self)?;
        self.start(name, source, Extent::Whole { bytes: 0 }, Blocks::new)?.whole()
    }

    /// Reads a file a few thousand rows at a time, in memory that does not grow with its length.
    pub fn chunks(&self, path: impl AsRef<Path>) -> Result<Chunks, Error> {
        let (path, name) = (path.as_ref(), path.as_ref().display().to_string());
        if !path.is_file() && !path.is_dir() {
            return self
                .chunks_from(&name, File::open(path).map_err(|cause| Error::io(&name, cause))?);
        }
        let reading =
            self.start(&name, source::of_path(path, self)?, Extent::Chunk, Blocks::new)?;
        Ok(Chunks::new(reading, self.chunk_rows))
    }

    /// Like [`chunks`](Self::chunks), for a pipe or socket: when it is slow, rows are handed over
    /// as they come. A thread of its own waits for the bytes.
    pub fn chunks_from(
        &self,
        name: &str,
        bytes: impl Read + Send + 'static,
    ) -> Result<Chunks, Error> {
        let source = source::of_bytes(name, Box::new(bytes) as Bytes<'static>, self)?;
        Ok(Chunks::new(self.start(name, source, Extent::Chunk, Blocks::live)?, 0))
    }

    fn start<'a>(
        &self,
        name: &str,
        source: Source<'a>,
        extent: Extent,
        blocks_of: fn(&str, Text<'a>) -> Blocks<'a>,
    ) -> Result<Reading<'a>, Error> {
        match source {
            Source::Text(text) => self.start_text(blocks_of(name, text), extent),
            Source::Typed(format, store) => typed::start(name, format, store, self, extent),
        }
    }

    fn start_text<'a>(&self, mut blocks: Blocks<'a>, extent: Extent) -> Result<Reading<'a>, Error> {
        let (layout, first) = layout::find(&mut blocks, self)?;
        let mut screen = Screen::new(&layout, self);
        let mut builder = Builder::new(self, layout)?;
        if let Extent::Whole { bytes } = extent {
            let blocks_expected = bytes as f64 / blocks.bytes_read() as f64;
            builder.expect_rows((1.02 * blocks_expected * first.len() as f64) as usize);
            blocks.limit_length();
        }
        let records = [Ok(first)].into_iter().chain(blocks);
        Ok(Reading {
            builder,
            blocks: Box::new(records.map(move |records| Ok(screen.rows(records?)))),
        })
    }
}

impl Reading<'_> {
    fn whole(mut self) -> Result<Table, Error> {
        let mut next = self.blocks.next();
        while let Some(block) = next {
            let block = match block {
                Ok(block) => block,
                Err(error) => {
                    self.builder.stop_at(error)?;
                    break;
                }
            };
            // The next block is inflated and split while this one is parsed.
            let appended;
            (appended, next) = rayon::join(|| self.builder.append(block), || self.blocks.next());
            appended?;
        }
        self.builder.finish()
    }
}

fn place(file: &str, line: impl Into<Option<u64>>) -> Place {
    Place { file: Some(file.to_owned()), line: line.into(), ..Place::default() }
}
