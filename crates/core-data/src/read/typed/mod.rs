//! Formats whose cells have types, which are never read back from text.

#[cfg(feature = "arrow")]
pub(super) mod arrow;
#[cfg(feature = "arrow")]
mod arrow_values;
pub(super) mod grid;
#[cfg(feature = "arrow")]
mod ipc;
#[cfg(feature = "parquet")]
mod parquet;
#[cfg(feature = "parquet")]
mod parts;
#[cfg(feature = "xlsx")]
mod xlsx;

use std::path::PathBuf;

use super::source::Bytes;
use super::{Extent, Reader, Reading, place};
use crate::Error;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Xlsx,
    Parquet,
    /// Arrow IPC with a footer, which is also Feather.
    ArrowFile,
    ArrowStream,
}

impl Format {
    /// The format that begins with these bytes.
    pub(super) fn of(magic: &[u8]) -> Option<Self> {
        match magic {
            [b'P', b'K', 3, 4, ..] => Some(Self::Xlsx),
            // A column may be named `PAR1`, but no control character follows a name.
            [b'P', b'A', b'R', b'1', 0x15..0x20, ..] => Some(Self::Parquet),
            b"ARROW1\0\0" => Some(Self::ArrowFile),
            [0xff, 0xff, 0xff, 0xff, ..] => Some(Self::ArrowStream),
            _ => None,
        }
    }
}

/// Where a file's bytes are.
#[cfg_attr(not(any(feature = "arrow", feature = "xlsx")), expect(dead_code))]
pub(super) enum Store<'a> {
    /// In a file that can be read in any order, or a folder of them.
    Path(PathBuf),
    Bytes(Bytes<'a>),
}

#[cfg(any(feature = "arrow", feature = "xlsx"))]
impl<'a> Store<'a> {
    fn open(self, name: &str) -> Result<Bytes<'a>, Error> {
        match self {
            Self::Path(path) => {
                Ok(Box::new(std::fs::File::open(path).map_err(|cause| Error::io(name, cause))?))
            }
            Self::Bytes(bytes) => Ok(bytes),
        }
    }

    /// All the bytes, for a format that is read from its end.
    fn read_all(self, name: &str, limit: usize) -> Result<Vec<u8>, Error> {
        use std::io::Read;

        let mut all = Vec::new();
        self.open(name)?
            .take(limit as u64 + 1)
            .read_to_end(&mut all)
            .map_err(|cause| Error::io(name, cause))?;
        Error::check_limit("bytes in a file that is held in memory", all.len(), limit)?;
        Ok(all)
    }
}

#[cfg_attr(not(feature = "parquet"), expect(unused_variables))]
pub(super) fn start<'a>(
    name: &str,
    format: Format,
    store: Store<'a>,
    options: &Reader,
    extent: Extent,
) -> Result<Reading<'a>, Error> {
    let feature = match format {
        Format::Xlsx => "xlsx",
        Format::Parquet => "parquet",
        Format::ArrowFile | Format::ArrowStream => "arrow",
    };
    match format {
        #[cfg(feature = "xlsx")]
        Format::Xlsx => xlsx::start(name, store, options),
        #[cfg(feature = "parquet")]
        Format::Parquet => parquet::start(name, store, options, extent),
        #[cfg(feature = "arrow")]
        Format::ArrowFile => ipc::start_file(name, store, options),
        #[cfg(feature = "arrow")]
        Format::ArrowStream => ipc::start_stream(name, store, options),
        #[allow(unreachable_patterns, reason = "it depends on the features")]
        _ => Err(place(name, None).error(format!(
            "reading this needs the `{feature}` feature of core-data; or save it as CSV"
        ))),
    }
}
