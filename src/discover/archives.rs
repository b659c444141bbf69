//! Goes through tar and zip files. An archive counts as a folder, and no link in it leads out of it.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use foldhash::HashMap;
use tar::EntryType;

use super::unpack::Intake;
use super::{InputFile, walk};
use crate::model::{DiagnosticKind, limits};

impl Intake<'_> {
    pub(super) fn take_tar(&mut self, archive: &InputFile, source: &mut dyn Read, depth: usize) -> io::Result<()> {
        let (first, header_bytes) = (self.recognised.len(), Cell::new(limits::TAR_HEADER_BYTES));
        let mut unpacked = HashMap::default();
        for entry in tar::Archive::new(TarSource { source, header_bytes: &header_bytes }).entries()? {
            let mut entry = entry?;
            header_bytes.set(u64::MAX);
            let before = self.recognised.len();
            self.take_tar_entry(archive, &mut entry, &unpacked, depth)?;
            header_bytes.set(limits::TAR_HEADER_BYTES);
            let added = self.recognised.iter().skip(before);
            unpacked.extend(added.map(|(file, _)| (file.path.clone(), file.location.clone())));
        }
        // The checksum of a compressed archive comes after the archive's end.
        let mut rest = Zeros(true);
        io::copy(source, &mut rest)?;
        if !rest.0 {
            let message = "has more behind the mark of its end; only what lies before the mark was read";
            self.flag_since(first, archive.problem(DiagnosticKind::DamagedFile, message));
        }
        Ok(())
    }

    /// `unpacked` has the locations of the earlier entries, by path. The entry is read to its end.
    fn take_tar_entry(
        &mut self,
        archive: &InputFile,
        entry: &mut tar::Entry<impl Read>,
        unpacked: &HashMap<PathBuf, PathBuf>,
        depth: usize,
    ) -> io::Result<()> {
        self.discovery.count_file(&archive.path)?;
        let seconds = entry.header().mtime().ok().map(Duration::from_secs);
        let modified = seconds.and_then(|seconds| SystemTime::UNIX_EPOCH.checked_add(seconds));
        let file = member(archive, &entry.path()?)?.map(|file| InputFile { modified, ..file });
        // tar stores a file of several names once, under the first.
        let kind = entry.header().entry_type();
        let target = entry.link_name()?.filter(|_| kind.is_hard_link());
        let original = target.and_then(|target| unpacked.get(&member(archive, &target).ok()??.path));

        let mut content: Box<dyn Read> = match original {
            Some(location) => Box::new(self.allowance.meter(File::open(location)?)),
            None if kind.is_gnu_sparse() => Box::new(self.allowance.meter(entry)),
            None => Box::new(entry),
        };
        let is_file =
            original.is_some() || matches!(kind, EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse);
        match file {
            Some(file) if is_file => self.take_member(file, &mut content, depth)?,
            Some(file) if !kind.is_dir() => self.pass_over_link(file),
            _ => {}
        }
        io::copy(&mut content, &mut io::sink()).map(drop)
    }

    pub(super) fn take_zip(&mut self, archive: &InputFile, depth: usize) -> io::Result<()> {
        let mut zip = zip::ZipArchive::new(io::BufReader::new(File::open(&archive.location)?))?;
        for index in 0..zip.len() {
            self.discovery.count_file(&archive.path)?;
            let entry = zip.by_index(index)?;
            let path = PathBuf::from(String::from_utf8_lossy(entry.name_raw()).replace('\\', "/"));
            match member(archive, &path)? {
                Some(file) if entry.is_file() => self.take_member(file, &mut self.allowance.meter(entry), depth)?,
                Some(file) if entry.is_symlink() => self.pass_over_link(file),
                _ => {}
            }
        }
        Ok(())
    }

    /// A member that is itself packed and damaged costs only itself.
    fn take_member(&mut self, file: InputFile, content: &mut dyn Read, depth: usize) -> io::Result<()> {
        let first = self.recognised.len();
        if let Err(error) = self.take(file.clone(), content, depth) {
            io::copy(content, &mut io::sink())?;
            self.settle(file, first, &error);
        }
        Ok(())
    }

    fn pass_over_link(&mut self, file: InputFile) {
        self.discovery.pass_over(
            file,
            DiagnosticKind::SkippedLink,
            "is a link or a device in an archive, and was not read",
        );
    }
}

/// `None` for clutter. The entry's path becomes no more than a name.
fn member(archive: &InputFile, path: &Path) -> io::Result<Option<InputFile>> {
    let inside: PathBuf = path.components().filter(|component| matches!(component, Component::Normal(_))).collect();
    if inside.as_os_str().len() > limits::PATH_BYTES {
        return Err(io::Error::other(format!("it holds a path longer than the limit of {} bytes", limits::PATH_BYTES)));
    }
    let Some(parent) = inside.parent().filter(|_| !inside.iter().any(walk::is_clutter)) else { return Ok(None) };
    if parent.iter().count() > limits::FOLDER_DEPTH {
        return Err(io::Error::other(walk::too_deep()));
    }
    let folder = archive.folder.join(archive.name()).join(parent).components().collect();
    Ok(Some(InputFile { path: archive.path.join(inside), folder, named: false, ..archive.clone() }))
}

/// The crate holds a header of any size in memory, and takes some cuts for the end.
struct TarSource<'a> {
    source: &'a mut dyn Read,
    /// How much may still be read.
    header_bytes: &'a Cell<u64>,
}

impl Read for TarSource<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(bytes)?;
        if count == 0 && !bytes.is_empty() {
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "it is cut short"));
        }
        let too_long = || {
            io::Error::other(format!("it has a header longer than the limit of {} MiB", limits::TAR_HEADER_BYTES >> 20))
        };
        self.header_bytes.set(self.header_bytes.get().checked_sub(count as u64).ok_or_else(too_long)?);
        Ok(count)
    }
}

/// Whether nothing else has been written to it.
struct Zeros(bool);

impl io::Write for Zeros {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 = self.0 && bytes.iter().all(|&byte| byte == 0);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
