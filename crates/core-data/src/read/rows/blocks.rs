//! A file as a run of blocks of whole records.

use std::io::{self, ErrorKind, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

use super::records::{Dialect, Records, Rest};
use crate::read::place;
use crate::read::source::{Bytes, Text};
use crate::{Error, Message, Remedy, limits};

/// The first block, from which formats are decided.
const PREFIX_BYTES: usize = 1 << 20;
/// Later blocks, which with their cells fit a core's cache.
const BLOCK_BYTES: usize = 1 << 18;
/// How long a pipe has to fill the first block, and each later one, once it has begun to.
const PREFIX_PATIENCE: Duration = Duration::from_millis(200);
const BLOCK_PATIENCE: Duration = Duration::from_millis(5);

enum Feed<'a> {
    Whole(Bytes<'a>),
    Live(Receiver<io::Result<Vec<u8>>>),
}

pub(crate) struct Blocks<'a> {
    pub(crate) name: String,
    pub(crate) dialect: Dialect,
    feed: Feed<'a>,
    /// Bytes read and not yet handed over, and the line on which they begin.
    pending: Vec<u8>,
    line: u64,
    bytes_read: usize,
    /// Whether a block ended in a carriage return, whose line feed may open the next.
    is_after_return: bool,
    /// Whether the last block left whole lines, which may make the next without waiting.
    has_backlog: bool,
    /// Whether the text was decoded from another encoding, which marks bytes that do not decode.
    is_decoded: bool,
    is_limited: bool,
    /// How the feed ended, once it has.
    end: Option<io::Result<()>>,
}

impl<'a> Blocks<'a> {
    pub(crate) fn new(name: &str, text: Text<'a>) -> Self {
        Self::of(name, Feed::Whole(text.bytes), text.is_decoded)
    }

    pub(crate) fn live(name: &str, mut text: Text<'static>) -> Self {
        let (sender, receiver) = sync_channel(16);
        std::thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            loop {
                let bytes = match text.bytes.read(&mut buffer) {
                    Ok(0) => return,
                    Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                    read => read.map(|count| buffer[..count].to_vec()),
                };
                let has_failed = bytes.is_err();
                if sender.send(bytes).is_err() || has_failed {
                    return;
                }
            }
        });
        Self::of(name, Feed::Live(receiver), text.is_decoded)
    }

    fn of(name: &str, feed: Feed<'a>, is_decoded: bool) -> Self {
        Self {
            name: name.to_owned(),
            dialect: Dialect::Csv(b','),
            feed,
            pending: Vec::new(),
            line: 1,
            bytes_read: 0,
            is_after_return: false,
            has_backlog: false,
            is_decoded,
            is_limited: false,
            end: None,
        }
    }

    pub(crate) fn bytes_read(&self) -> usize {
        self.bytes_read
    }

    /// Applies the limits on a file that is read whole.
    pub(crate) fn limit_length(&mut self) {
        self.is_limited = true;
    }

    fn check_length(&self) -> Result<(), Error> {
        Error::check_limit("lines in the file", self.line as usize - 1, limits::LINES)?;
        Error::check_limit("bytes in the file", self.bytes_read, limits::FILE_BYTES)
    }

    /// Reads on until `wanted` more bytes have come, the feed ends, or a pipe has used its patience.
    fn fill(&mut self, wanted: usize, patience: Duration) {
        if self.end.is_some() {
            return;
        }
        let before = self.pending.len();
        match &mut self.feed {
            Feed::Whole(text) => match text.take(wanted as u64).read_to_end(&mut self.pending) {
                Ok(count) if count == wanted => {}
                ended => self.end = Some(ended.map(drop)),
            },
            Feed::Live(receiver) => {
                let mut next = receiver.recv().map_err(RecvTimeoutError::from);
                let deadline = Instant::now() + patience;
                loop {
                    match next {
                        Ok(Ok(bytes)) => self.pending.extend(bytes),
                        Ok(Err(error)) => self.end = Some(Err(error)),
                        Err(RecvTimeoutError::Disconnected) => self.end = Some(Ok(())),
                        Err(RecvTimeoutError::Timeout) => break,
                    }
                    if self.end.is_some() || self.pending.len() - before >= wanted {
                        break;
                    }
                    next =
                        receiver.recv_timeout(deadline.saturating_duration_since(Instant::now()));
                }
            }
        }
        self.bytes_read = self.bytes_read.saturating_add(self.pending.len() - before);
        if std::mem::take(&mut self.is_after_return) && self.pending.first() == Some(&b'\n') {
            self.pending.remove(0);
        }
    }

    /// The pending bytes as far as they are UTF-8, and whether what follows can never be.
    fn text(&self) -> (&str, bool) {
        let (text, is_broken) = match str::from_utf8(&self.pending) {
            Ok(text) => (text, false),
            Err(error) => (
                str::from_utf8(&self.pending[..error.valid_up_to()]).unwrap_or_default(),
                error.error_len().is_some() || self.end.is_some(),
            ),
        };
        let undecoded = self.is_decoded.then(|| text.find(char::REPLACEMENT_CHARACTER)).flatten();
        undecoded.map_or((text, is_broken), |at| (&text[..at], true))
    }

    /// Lengthens the start of the file, to find its layout from.
    pub(crate) fn extend_prefix(&mut self) {
        self.fill(PREFIX_BYTES, PREFIX_PATIENCE);
    }

    /// The text not yet handed over, and whether it ends the file.
    pub(crate) fn prefix(&self) -> (&str, bool) {
        let (text, is_broken) = self.text();
        (text, matches!(self.end, Some(Ok(()))) && !is_broken)
    }

    /// Why the pending bytes will never hold another record, if so.
    pub(crate) fn obstacle(&mut self) -> Option<Error> {
        let (text, is_broken) = self.text();
        let here = place(&self.name, self.line);
        if let Some(Err(error)) = &self.end {
            return Some(Error::io(&self.name, io::Error::new(error.kind(), error.to_string())));
        }
        if is_broken {
            let lines = text.replace("\r\n", "\n").matches(['\n', '\r']).count();
            let problem = Message::from(if self.is_decoded {
                "these bytes are not in the encoding that the file is read in"
            } else {
                "these bytes are not UTF-8"
            }) + "; name the file's encoding, as in "
                + Remedy::text("encoding", "windows-1252")
                + " or "
                + Remedy::text("encoding", "euc-kr");
            return Some(place(&self.name, self.line + lines as u64).error(problem));
        }
        (text.len() > limits::RECORD_BYTES).then(|| {
            here.error(format_args!(
                "no row ends within the limit of {} bytes; is a quote not closed?",
                limits::RECORD_BYTES
            ))
        })
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    /// Passes over text that has been handed over.
    pub(crate) fn advance(&mut self, rest: Rest) {
        self.is_after_return = rest.offset == self.pending.len() && self.pending.ends_with(b"\r");
        self.pending.drain(..rest.offset);
        self.has_backlog = self.pending.contains(&b'\n');
        self.line = rest.line;
    }

    /// The error for text at `line` that the file's end leaves inside quotes.
    pub(crate) fn open_quote(&self, line: u64) -> Error {
        place(&self.name, line)
            .error("a quote opens in this row and is not closed; close or remove it")
    }
}

impl Iterator for Blocks<'_> {
    type Item = Result<Records, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if !std::mem::take(&mut self.has_backlog) {
                self.fill(BLOCK_BYTES, BLOCK_PATIENCE);
            }
            let (text, is_last) = self.prefix();
            if is_last && text.is_empty() {
                return None;
            }
            let (records, rest) = Records::split(text, self.line, &self.dialect, is_last);
            if rest.offset > 0 {
                self.advance(rest);
                return Some(if self.is_limited {
                    self.check_length().map(|()| records)
                } else {
                    Ok(records)
                });
            }
            let obstacle = self.obstacle().or_else(|| is_last.then(|| self.open_quote(self.line)));
            if let Some(error) = obstacle {
                return Some(Err(error));
            }
        }
    }
}
