//! Where results go: stdout, or a file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempPath;

use super::colour::Painter;
use super::{say, text};
use crate::dataset::Dataset;
use crate::inputs;
use crate::interrupt::{self, Abandonable, Checked};

const BUFFER_BYTES: usize = 64 << 10;

/// These can lead to a file that a shell holds open.
const DESCRIPTORS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub struct Destination {
    writer: BufWriter<Box<dyn Write + Send>>,
    is_terminal: bool,
    is_stdout: bool,
    /// As the user gave it.
    path: Option<PathBuf>,
    /// The file being written, and the name that it will take.
    pending: Option<(TempPath, PathBuf)>,
}

impl Destination {
    /// No path, or `-`, is stdout.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.filter(|&path| path != Path::new("-")) else {
            return Ok(Self { is_stdout: true, ..Self::stream(io::stdout())? });
        };
        let file = Self::file(path).map_err(|error| cannot_write(path, error))?;
        Ok(Self { path: Some(path.to_owned()), ..file })
    }

    /// Makes a folder for files that are to be opened.
    pub fn create_folder(path: &Path) -> Result<()> {
        let created = permitted(path).and_then(fs::create_dir_all);
        Ok(created.map_err(|error| cannot_write(path, error))?)
    }

    /// Fails for what [`Self::open`] refuses on principle, so that a command can ask before it writes any of its files.
    pub fn check(path: &Path) -> Result<()> {
        Ok(permitted(path).map(drop).map_err(|error| cannot_write(path, error))?)
    }

    pub(super) fn new(writer: impl Write + Send + 'static, is_terminal: bool) -> Self {
        let writer = BufWriter::with_capacity(BUFFER_BYTES, Box::new(writer) as Box<dyn Write + Send>);
        Self { writer, is_terminal, is_stdout: false, path: None, pending: None }
    }

    fn stream(writer: impl Write + IsTerminal + Send + 'static) -> io::Result<Self> {
        let is_terminal = writer.is_terminal();
        Ok(Self::new(Abandonable::new(writer)?, is_terminal))
    }

    fn file(path: &Path) -> io::Result<Self> {
        let existing = fs::exists(path)?.then(|| fs::metadata(path)).transpose()?;
        let is_descriptor = DESCRIPTORS.iter().any(|name| path.starts_with(name));
        // A device or a pipe cannot be replaced.
        if is_descriptor || existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            let path = path.to_owned();
            return interrupt::wait_for(|| File::options().append(true).open(path)).and_then(Self::stream);
        }
        let target = permitted(path)?;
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

    /// The same characters for any reader of JSON, but none that steers a terminal or reorders a line.
    pub fn write_json(&mut self, json: &str) -> io::Result<()> {
        self.write_all(text::printable_lines(json).as_bytes())
    }

    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        let Some((temporary, target)) = self.pending.take() else { return Ok(()) };
        let publish = || {
            // Most inputs are read after the destination is opened.
            permitted(&target)?;
            File::open(&temporary)?.sync_all()?;
            temporary.persist(&target).map_err(|failure| failure.error)
        };
        Ok(publish().map_err(|error| self.named(error))?)
    }

    /// Also says which file it wrote.
    pub fn finish_aloud(self) -> Result<()> {
        let path = self.path.clone();
        self.finish()?;
        path.iter().for_each(|path| say("wrote", &path.to_string_lossy()));
        Ok(())
    }

    fn named(&self, error: io::Error) -> io::Error {
        match &self.path {
            Some(path) => cannot_write(path, error),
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

fn cannot_write(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}

/// Unlike `canonicalize`, it also follows a link to a file that is yet to be.
fn behind_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).last().unwrap_or_default()
}

/// Where the path leads, if a result may go there.
fn permitted(path: &Path) -> io::Result<PathBuf> {
    let target = std::path::absolute(behind_links(path))?;
    let existing = target.ancestors().find_map(|it| it.canonicalize().ok()).unwrap_or_default();
    let why = match existing.ancestors().find(|folder| Dataset::exists_at(folder)) {
        _ if Dataset::is_url(path) => "only a dataset can be in a bucket; name a local file".to_owned(),
        Some(dataset) => format!("that is inside the dataset {}; name a place outside it", dataset.display()),
        None if inputs::contains(&target) => "it is an input of this command; name another file".to_owned(),
        None => return Ok(target),
    };
    Err(io::Error::other(why))
}
