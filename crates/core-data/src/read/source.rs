//! Telling a file's format from its first bytes.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::typed::{Format, Store};
use super::{Reader, place};
use crate::Error;

const USUAL_ENCODINGS: &str = "the name of an encoding. The usual ones are `utf-8`, `utf-16le`, \
    `windows-1252` (Western Europe; also for `ansi` and `latin-1`), `windows-1250` (Central Europe), \
    `windows-1251` (Cyrillic), `macintosh`, `shift_jis` (also for `cp932`), `gbk` (also for `cp936`), \
    `big5` (also for `cp950`) and `euc-kr` (also for `cp949`)";

pub(super) type Bytes<'a> = Box<dyn Read + Send + 'a>;

pub(super) enum Source<'a> {
    Text(Text<'a>),
    Typed(Format, Store<'a>),
}

/// A file as UTF-8, which is checked later, where the line is known.
pub(crate) struct Text<'a> {
    pub(super) bytes: Bytes<'a>,
    /// Whether it was decoded from another encoding.
    pub(super) is_decoded: bool,
}

pub(super) fn of_path(path: &Path, options: &Reader) -> Result<Source<'static>, Error> {
    if path.is_dir() {
        return Ok(Source::Typed(Format::Parquet, Store::Path(path.to_owned())));
    }
    let name = path.display().to_string();
    let failed = |cause| Error::io(&name, cause);
    let (magic, bytes) = peek(Box::new(File::open(path).map_err(failed)?)).map_err(failed)?;
    match Format::of(&magic).filter(|_| path.is_file()) {
        Some(format) => Ok(Source::Typed(format, Store::Path(path.to_owned()))),
        None => of_bytes(&name, bytes, options),
    }
}

/// A file's whole text, unpacked and decoded as a table's is.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let (name, mut text) = (path.display().to_string(), String::new());
    let Source::Text(Text { bytes, .. }) = of_path(path, &Reader::new())? else {
        return Err(place(&name, None).error("this is not a text file"));
    };
    let mut limited = bytes.take(crate::limits::TEXT_BYTES as u64 + 1);
    limited.read_to_string(&mut text).map_err(|cause| Error::io(&name, cause))?;
    Error::check_limit("bytes of text", text.len(), crate::limits::TEXT_BYTES)?;
    Ok(text)
}

pub(super) fn of_bytes<'a>(
    name: &str,
    bytes: Bytes<'a>,
    options: &Reader,
) -> Result<Source<'a>, Error> {
    let encoding = options.encoding.as_deref().map(|label| {
        Encoding::for_label_no_replacement(label.as_bytes())
            .ok_or_else(|| Error::parameter("encoding", label, USUAL_ENCODINGS))
    });
    let encoding = encoding.transpose()?.filter(|&encoding| encoding != UTF_8);
    let failed = |cause| Error::io(name, cause);
    let (mut magic, mut bytes) = peek(bytes).map_err(failed)?;
    if magic.starts_with(&[0x1f, 0x8b]) {
        (magic, bytes) = peek(Box::new(MultiGzDecoder::new(bytes))).map_err(failed)?;
    }
    if let Some(format) = Format::of(&magic) {
        return Ok(Source::Typed(format, Store::Bytes(bytes)));
    }
    if magic.starts_with(&[0xd0, 0xcf, 0x11, 0xe0]) {
        let problem = "this is an old or password-protected workbook; save it as xlsx or CSV";
        return Err(place(name, None).error(problem));
    }
    let marked = Encoding::for_bom(&magic).map(|(encoding, _)| encoding);
    let text = DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    let is_decoded = marked.or(encoding).is_some_and(|encoding| encoding != UTF_8);
    Ok(Source::Text(Text { bytes: Box::new(text), is_decoded }))
}

/// The first bytes, and all the bytes. A pipe's first row may be short, so a line end stops it.
fn peek(mut bytes: Bytes<'_>) -> io::Result<(Vec<u8>, Bytes<'_>)> {
    let mut magic = Vec::new();
    while magic.len() < 8 && (magic.len() < 4 || !magic.contains(&b'\n')) {
        if bytes.by_ref().take(1).read_to_end(&mut magic)? == 0 {
            break;
        }
    }
    Ok((magic.clone(), Box::new(Cursor::new(magic).chain(bytes))))
}
