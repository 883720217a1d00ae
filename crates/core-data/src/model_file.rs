//! Model files.
//!
//! A file holds, in order: the bytes `GLASSBOX`; the length of the model's kind (one byte) and the
//! kind; the format version; the model as MessagePack with named fields; and the CRC-32 of all that
//! came before. The version and the checksum are four bytes each, little-endian.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserializer, Serialize};

use crate::Error;
use crate::files::{Readers, Replacement};

pub(crate) const MAGIC: &[u8; 8] = b"GLASSBOX";
const VERSION: u32 = 2;
/// What errors call a model that is in no file.
const BYTES: &str = "the model's bytes";

/// A model that can be saved and loaded.
pub trait Stored: Serialize + DeserializeOwned {
    /// Names this type of model in its files.
    const KIND: &'static str;

    /// Writes the model. The file is replaced in one step: a failure leaves the old one whole.
    fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        replace_file(path, &self.to_bytes()?).map_err(|cause| Error::io(path.display(), cause))
    }

    /// Reads a model, and checks its kind, its checksum and its invariants.
    fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        ModelFile::open(path)?.model()
    }

    /// The bytes that [`save`](Self::save) writes.
    fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let (kind, version) = (Self::KIND.as_bytes(), VERSION.to_le_bytes());
        let mut bytes = [MAGIC, &[kind.len() as u8][..], kind, &version].concat();
        rmp_serde::encode::write_named(&mut bytes, self)
            .map_err(|cause| Error::io(BYTES, io::Error::other(cause)))?;
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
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
#[derive(Debug)]
pub struct ModelFile<'a> {
    name: String,
    bytes: Cow<'a, [u8]>,
    header: Header,
}

#[derive(Debug)]
struct Header {
    kind: String,
    version: u32,
    /// Where the model lies among the bytes.
    body: Range<usize>,
}

impl<'a> ModelFile<'a> {
    /// Reads and checks a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let name = path.as_ref().display().to_string();
        let bytes = read(path.as_ref()).map_err(|cause| Error::io(&name, cause))?;
        Self::new(name, bytes.into())
    }

    /// Checks a file's bytes.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::new(BYTES.into(), bytes.into())
    }

    fn new(name: String, bytes: Cow<'a, [u8]>) -> Result<Self, Error> {
        match Header::of(&bytes) {
            Ok(header) => Ok(Self { name, bytes, header }),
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
        let Header { kind, version, body } = self.header;
        let body = &mut rmp_serde::Deserializer::from_read_ref(&self.bytes[body]);
        let damaged = |cause: rmp_serde::decode::Error| Problem::Damaged(cause.to_string());
        let model = match version {
            _ if kind != M::KIND => Err(Problem::WrongKind { found: kind, expected: M::KIND }),
            VERSION => M::deserialize(body).map_err(damaged),
            earlier => M::migrate(earlier, body).map_err(damaged),
        };
        model.map_err(|problem| Error::ModelFile { path: self.name, problem })
    }
}

fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = Replacement::new(path, Readers::Anyone)?;
    file.write_all(bytes)?;
    file.commit()
}

/// Stops after the first bytes of a file that is no model, however large it is.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let mut bytes = Vec::new();
    (&mut file).take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
    if bytes == MAGIC {
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

impl Header {
    /// Also checks the checksum.
    fn of(bytes: &[u8]) -> Result<Self, Problem> {
        let cut_short = || Problem::Damaged("it is cut short".into());
        let rest = bytes.strip_prefix(MAGIC).ok_or(Problem::NotAModel)?;
        let (&length, rest) = rest.split_first().ok_or_else(cut_short)?;
        let (kind, rest) = rest.split_at_checked(length.into()).ok_or_else(cut_short)?;
        let (version, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
        let (body, checksum) = rest.split_last_chunk().ok_or_else(cut_short)?;
        let end = bytes.len() - checksum.len();
        let version = u32::from_le_bytes(*version);
        if version > VERSION {
            return Err(Problem::Newer(version));
        }
        if crc32fast::hash(&bytes[..end]) != u32::from_le_bytes(*checksum) {
            return Err(Problem::Damaged("its checksum does not match".into()));
        }
        Ok(Self {
            kind: String::from_utf8_lossy(kind).into(),
            version,
            body: end - body.len()..end,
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
