//! Model files.
//!
//! A file holds, in order: the bytes `GLASSBOX`; the length of the model's kind (one byte) and the
//! kind; the format version; the model as MessagePack with named fields; and the CRC-32 of all that
//! came before. The version and the checksum are four bytes each, little-endian.
//!
//! A model may fill most of the memory, so its file is never held whole.

use std::fmt::{self, Debug};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Cursor, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserializer, Serialize};

use crate::Error;
use crate::files::{Readers, Replacement};

pub(crate) const MAGIC: &[u8; 8] = b"GLASSBOX";
const VERSION: u32 = 2;
/// The CRC-32 of any bytes that end in their own CRC-32.
const WHOLE: u32 = 0x2144_DF1C;
const BUFFER_BYTES: usize = 1 << 16;
/// What errors call a model that is in no file.
const BYTES: &str = "the model's bytes";

/// A model that can be saved and loaded.
pub trait Stored: Serialize + DeserializeOwned {
    /// Names this type of model in its files.
    const KIND: &'static str;

    /// Writes the model. The file is replaced in one step: a failure leaves the old one whole.
    fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let replace = || {
            let mut file = Replacement::new(path, Readers::Anyone)?;
            self.write_to(&mut file)?;
            file.commit()
        };
        replace().map_err(|cause| Error::io(path.display(), cause))
    }

    /// Writes the bytes of its file, without holding them all.
    fn write_to(&self, to: &mut dyn Write) -> io::Result<()> {
        write(self, to)
    }

    /// Reads a model, and checks its kind, its checksum and its invariants.
    fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        ModelFile::open(path)?.model()
    }

    /// The bytes that [`save`](Self::save) writes.
    fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes).map_err(|cause| Error::io(BYTES, cause))?;
        Ok(bytes)
    }

    /// Like [`load`](Self::load), from a file's bytes.
    fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        ModelFile::from_bytes(bytes)?.model()
    }

    /// Decodes the model in a file of an earlier format `version`. By default it is decoded as
    /// today's, which suffices while every later field has a default. A model whose form has
    /// changed more than that decodes its old form here, and converts it.
    fn migrate<'de, D: Deserializer<'de>>(version: u32, body: D) -> Result<Self, D::Error> {
        let _ = version;
        Self::deserialize(body)
    }
}

/// Why a file cannot be opened as a model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// It does not begin as a model file does.
    #[error("this is not a glassbox model file")]
    NotAModel,
    /// It is cut short or altered.
    #[error("the model file is damaged ({0}); restore a copy, or fit the model again")]
    Damaged(String),
    /// A later release wrote it.
    #[error("the model has format version {0}, and this release reads up to {VERSION}; upgrade")]
    Newer(u32),
    /// It holds a kind of model that this release lacks.
    #[error("this release cannot open a `{0}` model")]
    UnknownKind(String),
    /// It holds another kind of model.
    #[error("the file holds a `{found}` model, not a `{expected}` model")]
    WrongKind {
        /// The kind in the file.
        found: String,
        /// The kind asked for.
        expected: &'static str,
    },
}

/// A model file whose checksum holds, for programs that learn the kind from the file.
pub struct ModelFile<'a> {
    name: String,
    header: Header,
    /// At the start of the model.
    body: BufReader<Box<dyn Source + 'a>>,
}

trait Source: Read + Seek + Send + Sync {}

impl<T: Read + Seek + Send + Sync> Source for T {}

#[derive(Debug)]
struct Header {
    kind: String,
    version: u32,
    /// How many bytes it takes.
    length: usize,
}

impl Debug for ModelFile<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ModelFile")
            .field("name", &self.name)
            .field("header", &self.header)
            .finish_non_exhaustive()
    }
}

impl<'a> ModelFile<'a> {
    /// Opens and checks a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let name = path.as_ref().display().to_string();
        let source = source(path.as_ref()).map_err(|cause| Error::io(&name, cause))?;
        Self::new(name, source)
    }

    /// Checks a file's bytes.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::new(BYTES.into(), Box::new(Cursor::new(bytes)))
    }

    fn new(name: String, source: Box<dyn Source + 'a>) -> Result<Self, Error> {
        let mut body = BufReader::with_capacity(BUFFER_BYTES, source);
        match Header::checked(&mut body).map_err(|cause| Error::io(&name, cause))? {
            Ok(header) => Ok(Self { name, header, body }),
            Err(problem) => Err(Error::ModelFile { path: name, problem }),
        }
    }

    /// The [`Stored::KIND`] of the model inside.
    pub fn kind(&self) -> &str {
        &self.header.kind
    }

    /// The error for a kind that the program does not know.
    pub fn unknown_kind(self) -> Error {
        Error::ModelFile { path: self.name, problem: Problem::UnknownKind(self.header.kind) }
    }

    /// The model inside.
    pub fn model<M: Stored>(self) -> Result<M, Error> {
        let Header { kind, version, .. } = self.header;
        let body = &mut rmp_serde::Deserializer::new(self.body);
        let damaged = |cause: rmp_serde::decode::Error| Problem::Damaged(cause.to_string());
        let model = match version {
            _ if kind != M::KIND => Err(Problem::WrongKind { found: kind, expected: M::KIND }),
            VERSION => M::deserialize(body).map_err(damaged),
            earlier => M::migrate(earlier, body).map_err(damaged),
        };
        model.map_err(|problem| Error::ModelFile { path: self.name, problem })
    }
}

/// Passes bytes on, and keeps their checksum.
struct Summing<W> {
    to: W,
    sum: crc32fast::Hasher,
}

impl<W: Write> Write for Summing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.to.write(bytes)?;
        self.sum.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.to.flush()
    }
}

fn write<M: Stored>(model: &M, to: &mut dyn Write) -> io::Result<()> {
    let mut file =
        BufWriter::with_capacity(BUFFER_BYTES, Summing { to, sum: crc32fast::Hasher::new() });
    let (kind, version) = (M::KIND.as_bytes(), VERSION.to_le_bytes());
    file.write_all(&[MAGIC, &[kind.len() as u8][..], kind, &version].concat())?;
    rmp_serde::encode::write_named(&mut file, model).map_err(|error| match error {
        rmp_serde::encode::Error::InvalidValueWrite(cause) => cause.into(),
        other => io::Error::other(other),
    })?;
    let Summing { to, sum } = file.into_inner()?;
    to.write_all(&sum.finalize().to_le_bytes())
}

/// A pipe cannot be read twice, so its bytes are held, unless the first show that it is no model.
fn source(path: &Path) -> io::Result<Box<dyn Source>> {
    let mut file = File::open(path)?;
    if file.metadata()?.is_file() {
        return Ok(Box::new(file));
    }
    let mut bytes = Vec::new();
    (&mut file).take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
    if bytes == MAGIC {
        file.read_to_end(&mut bytes)?;
    }
    Ok(Box::new(Cursor::new(bytes)))
}

impl Header {
    /// Also checks the checksum, and leaves the file at the start of the model.
    fn checked(file: &mut (impl BufRead + Seek)) -> io::Result<Result<Self, Problem>> {
        let mut start = Vec::new();
        file.take(BUFFER_BYTES as u64).read_to_end(&mut start)?;
        let header = match Self::of(&start) {
            Ok(header) => header,
            problem => return Ok(problem),
        };
        let mut all = Summing { to: io::sink(), sum: crc32fast::Hasher::new() };
        all.write_all(&start)?;
        io::copy(file, &mut all)?;
        file.seek(SeekFrom::Start(header.length as u64))?;
        let damaged = || Problem::Damaged("its checksum does not match".into());
        Ok(if all.sum.finalize() == WHOLE { Ok(header) } else { Err(damaged()) })
    }

    /// From the first bytes of a file.
    fn of(start: &[u8]) -> Result<Self, Problem> {
        let cut_short = || Problem::Damaged("it is cut short".into());
        let rest = start.strip_prefix(MAGIC).ok_or(Problem::NotAModel)?;
        let (&length, rest) = rest.split_first().ok_or_else(cut_short)?;
        let (kind, rest) = rest.split_at_checked(length.into()).ok_or_else(cut_short)?;
        let (version, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
        let version = u32::from_le_bytes(*version);
        if version > VERSION {
            return Err(Problem::Newer(version));
        }
        Ok(Self {
            kind: String::from_utf8_lossy(kind).into(),
            version,
            length: start.len() - rest.len(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq)]
    struct Weights {
        state: Vec<f64>,
    }

    impl Weights {
        fn from_state(state: Vec<f64>) -> Result<Self, Error> {
            Error::check_invariant(!state.is_empty(), "a weight")?;
            Ok(Self { state })
        }
    }

    crate::serde_through_state!(Weights);

    impl Stored for Weights {
        const KIND: &'static str = "weights";
    }

    #[test]
    fn every_truncation_and_flipped_bit_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model");
        let model = Weights { state: vec![0.1, 2.0] };
        model.save(&path).unwrap();
        assert_eq!(Weights::load(&path).unwrap(), model);
        let bytes = std::fs::read(&path).unwrap();
        assert_eq!(bytes, model.to_bytes().unwrap());
        for at in 0..bytes.len() {
            assert!(Weights::from_bytes(&bytes[..at]).is_err());
            for bit in 0..8 {
                let mut flipped = bytes.clone();
                flipped[at] ^= 1 << bit;
                assert!(Weights::from_bytes(&flipped).is_err());
            }
        }
    }

    #[test]
    fn loading_checks_invariants() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model");
        Weights { state: vec![] }.save(&path).unwrap();
        assert!(Weights::load(&path).unwrap_err().to_string().contains("expected a weight"));
    }
}
