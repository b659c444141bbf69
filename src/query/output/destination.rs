//! Where results go: stdout, or a file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempPath;

use super::colour::Painter;
use super::text;
use crate::interrupt::{self, Abandonable, Checked};

const BUFFER_BYTES: usize = 64 << 10;

pub struct Destination {
    writer: BufWriter<Box<dyn Write + Send>>,
    is_terminal: bool,
    is_stdout: bool,
    /// The file being written, and the name that it will take.
    pending: Option<(TempPath, PathBuf)>,
}

impl Destination {
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self { is_stdout: true, ..Self::stream::<io::Stdout>(io::stdout()) }) };
        Self::file(path).with_context(|| format!("cannot write {}", path.display()))
    }

    pub(super) fn new(writer: impl Write + Send + 'static, is_terminal: bool) -> Self {
        let writer = BufWriter::with_capacity(BUFFER_BYTES, Box::new(writer) as Box<dyn Write + Send>);
        Self { writer, is_terminal, is_stdout: false, pending: None }
    }

    fn stream<W: IsTerminal + Send + Sync + 'static>(writer: W) -> Self
    where
        for<'a> &'a W: Write,
    {
        let is_terminal = writer.is_terminal();
        Self::new(Abandonable::new(writer), is_terminal)
    }

    fn file(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        // A device or a pipe cannot be replaced, and `/dev/stdout` can lead to a file that a shell holds open.
        if existing.as_ref().is_some_and(|existing| !existing.is_file() || path.starts_with("/dev/stdout")) {
            let path = path.to_owned();
            return interrupt::wait_for(|| File::options().append(true).open(path)).map(Self::stream::<File>);
        }
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let (file, temporary) = tempfile::Builder::new()
            .prefix(".wavelake-")
            .make_in(target.parent().unwrap_or(&target), |path| File::create_new(path))?
            .into_parts();
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        Ok(Self { pending: Some((temporary, target)), ..Self::new(Checked(file), false) })
    }

    pub fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    pub fn painter(&self) -> Painter {
        Painter::new(self.is_terminal)
    }

    /// The columns that a table has to fit. A pipe, as to a pager, ends on the terminal too.
    pub fn width(&self) -> Option<usize> {
        let given = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        let measured = || terminal_size::terminal_size().map(|(width, _)| width.0.into());
        given.or_else(measured).filter(|&width| self.is_stdout && width > 0)
    }

    pub fn write_text(&mut self, text: &str) -> io::Result<()> {
        let text = if self.is_terminal { text::printable_lines(text) } else { text.into() };
        self.write_all(text.as_bytes())
    }

    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        let Some((temporary, target)) = self.pending else { return Ok(()) };
        let publish = || {
            File::open(&temporary)?.sync_all()?;
            temporary.persist(&target).map_err(|failure| failure.error)
        };
        publish().with_context(|| format!("cannot write {}", target.display()))
    }

    fn named(&self, error: io::Error) -> io::Error {
        match &self.pending {
            Some((_, target)) => io::Error::new(error.kind(), format!("cannot write {}: {error}", target.display())),
            None => error,
        }
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes).map_err(|error| self.named(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush().map_err(|error| self.named(error))
    }
}
