//! Where rows are written: to standard output, or to a file.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use core_data::files::{FileKind, Replacement};
use core_data::{Table, Writer};

use crate::files::{Output, Overwriting, Source};
use crate::settings::{Settings, Usage};
use crate::{signals, terminal};

#[derive(clap::Args)]
pub(crate) struct Destination {
    /// The file to write the rows to: .csv, .jsonl, .parquet or .arrow [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    #[command(flatten)]
    overwriting: Overwriting,
}

impl Destination {
    /// The kind of file that is asked for by name.
    pub(crate) fn kind(&self) -> Option<FileKind> {
        self.output.as_deref().and_then(FileKind::for_rows)
    }

    pub(crate) fn sink(&self, kind: FileKind, sources: &[Source<'_>]) -> Result<Sink> {
        Sink::new(self.output.as_deref(), kind, self.overwriting, sources)
    }

    pub(crate) fn rows(&self, sources: &[Source<'_>], settings: Settings) -> Result<Rows> {
        Rows::new(self.output.as_deref(), self.overwriting, sources, settings)
    }
}

/// Takes the bytes of rows.
pub(crate) enum Sink {
    Standard { has_closed: bool },
    File(Output, Replacement),
}

impl Sink {
    fn new(
        path: Option<&Path>,
        kind: FileKind,
        overwriting: Overwriting,
        sources: &[Source<'_>],
    ) -> Result<Self> {
        let Some(path) = path.filter(|path| *path != "-") else {
            return Ok(Self::Standard { has_closed: false });
        };
        let output = overwriting.output(path, kind, sources)?;
        let file = output.open()?;
        Ok(Self::File(output, file))
    }

    /// Puts a file in its place. Without this, the old one stays.
    pub(crate) fn finish(self) -> Result<()> {
        signals::check()?;
        if let Self::File(output, file) = self { output.commit(file) } else { Ok(()) }
    }

    fn attempt<T>(&mut self, work: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
        match self {
            Self::File(output, file) => work(file).map_err(|cause| {
                io::Error::new(
                    cause.kind(),
                    format!("cannot write {}: {cause}", output.path.display()),
                )
            }),
            Self::Standard { has_closed } => work(&mut io::stdout()).inspect_err(|cause| {
                if cause.kind() == ErrorKind::BrokenPipe && !std::mem::replace(has_closed, true) {
                    terminal::note("the output was closed, so this stopped before the last row");
                }
            }),
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|to| to.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(|to| to.flush())
    }
}

/// Takes tables, in the format that the file's name or `--json` asks for.
pub(crate) struct Rows(Writer<Sink>);

impl Rows {
    pub(crate) fn new(
        path: Option<&Path>,
        overwriting: Overwriting,
        sources: &[Source<'_>],
        settings: Settings,
    ) -> Result<Self> {
        let plain = if settings.json { FileKind::JsonLines } else { FileKind::Csv };
        let kind = path.and_then(FileKind::for_rows).unwrap_or(plain);
        let is_misleading = |path: &Path| {
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            matches!(kind, FileKind::GeoJson | FileKind::Grid)
                || ["arff", "gz", "tsv", "xls", "xlsx", "zip"]
                    .iter()
                    .any(|other| extension == *other)
        };
        let problem = "rows can be written as .csv, .jsonl, .parquet or .arrow";
        ensure!(!path.is_some_and(is_misleading), Usage(problem.into()));
        Ok(Self::of(Sink::new(path, kind, overwriting, sources)?, kind))
    }

    /// Rows for standard output.
    pub(crate) fn standard(settings: Settings) -> Self {
        Self::of(
            Sink::Standard { has_closed: false },
            if settings.json { FileKind::JsonLines } else { FileKind::Csv },
        )
    }

    fn of(sink: Sink, kind: FileKind) -> Self {
        Self(match kind {
            FileKind::Parquet => Writer::parquet(sink),
            FileKind::Arrow => Writer::arrow(sink),
            FileKind::JsonLines => Writer::json_lines(sink),
            _ => Writer::csv(sink),
        })
    }

    pub(crate) fn write(&mut self, table: &Table) -> Result<()> {
        Ok(self.0.write(table)?)
    }

    pub(crate) fn finish(self) -> Result<()> {
        self.0.finish()?.finish()
    }
}
