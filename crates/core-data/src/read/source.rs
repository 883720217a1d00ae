//! From a file's bytes to its text.

use std::io::{self, Cursor, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::{Reader, place};
use crate::{Error, Note};

pub(super) type Bytes<'a> = Box<dyn Read + Send + 'a>;

/// Says that the text is a sheet of a workbook, written out as CSV.
pub(super) struct Workbook {
    pub(super) note: Option<Note>,
}

/// The file as UTF-8, which is checked later, where the line is known.
pub(super) fn open<'a>(
    name: &str,
    bytes: Bytes<'a>,
    options: &Reader,
) -> Result<(Bytes<'a>, Option<Workbook>), Error> {
    let encoding = options.encoding.as_deref().map(|label| {
        let allowed = "the name of an encoding, such as `windows-1252` or `euc-kr`";
        Encoding::for_label_no_replacement(label.as_bytes())
            .ok_or_else(|| Error::parameter("encoding", label, allowed))
    });
    let (magic, bytes) = peek(bytes).map_err(|cause| Error::io(name, cause))?;
    let bytes: Bytes<'a> = match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(bytes)),
        [b'P', b'K', 3, 4] => return workbook(name, bytes, options.sheet.as_deref()),
        [0xd0, 0xcf, 0x11, 0xe0] => {
            let problem = "this is an old or password-protected workbook; save it as xlsx or CSV";
            return Err(place(name, None).error(problem));
        }
        _ => bytes,
    };
    let text = DecodeReaderBytesBuilder::new()
        .encoding(encoding.transpose()?)
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    Ok((Box::new(text), None))
}

fn peek(mut bytes: Bytes<'_>) -> io::Result<(Vec<u8>, Bytes<'_>)> {
    let mut magic = Vec::new();
    bytes.by_ref().take(4).read_to_end(&mut magic)?;
    Ok((magic.clone(), Box::new(Cursor::new(magic).chain(bytes))))
}

#[cfg(feature = "xlsx")]
fn workbook<'a>(
    name: &str,
    bytes: Bytes<'_>,
    sheet: Option<&str>,
) -> Result<(Bytes<'a>, Option<Workbook>), Error> {
    let (text, note) = super::xlsx::sheet_as_csv(name, bytes, sheet)?;
    Ok((Box::new(Cursor::new(text)), Some(Workbook { note })))
}

#[cfg(not(feature = "xlsx"))]
fn workbook<'a>(
    name: &str,
    _: Bytes<'_>,
    _: Option<&str>,
) -> Result<(Bytes<'a>, Option<Workbook>), Error> {
    Err(place(name, None).error("reading a workbook needs the `xlsx` feature; or save it as CSV"))
}
