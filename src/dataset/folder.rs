//! The layout of a dataset in a local folder. Every call to the file system is here.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{slice, thread};

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tempfile::{TempDir, TempPath};

use super::encode;
use super::manifest::{Revision, TableFile};
use crate::tables::{self, Table};

/// Rises whenever the layout or a column changes.
pub const FORMAT_VERSION: u64 = 1;

const VERSION_FILE: &str = "wavelake.json";
const WRITE_LOCK: &str = "_wavelake.lock";
const COMMITS: &str = "_commits";
const INDEX: &str = "_index";
const STAGING: &str = "_staging";
const STAGE_LOCK: &str = "lock";
/// Gives other readers the schema of a table that has no rows. No capture has the id 0.
pub(super) const EMPTY_FILE: &str = "0-empty-0.parquet";

/// Syncs that wait at the same time share a flush of the journal and of the disk's cache.
const SYNC_THREADS: usize = 8;

#[derive(Serialize, Deserialize)]
struct Version {
    format_version: u64,
}

#[derive(Debug)]
pub(super) struct Folder {
    root: PathBuf,
    temporary: Option<TempDir>,
}

impl Folder {
    pub fn exists_at(path: &Path) -> bool {
        path.join(VERSION_FILE).is_file()
    }

    pub fn open(path: &Path) -> Result<Self> {
        let root = fs::canonicalize(path).cannot("open", path)?;
        ensure!(Self::exists_at(&root), "{} is not a dataset: it has no {VERSION_FILE}", path.display());
        let file = path.join(VERSION_FILE);
        let Version { format_version } = serde_json::from_slice(&fs::read(&file).cannot("read", &file)?)
            .with_context(|| format!("{} is damaged", file.display()))?;
        ensure!(
            format_version == FORMAT_VERSION,
            "{} has format version {format_version}, and this wavelake knows only version {FORMAT_VERSION}; \
             use a newer wavelake",
            path.display()
        );
        Ok(Self { root, temporary: None })
    }

    pub fn open_or_create(path: &Path) -> Result<Self> {
        if !Self::exists_at(path) {
            fs::create_dir_all(path).cannot("create the folder", path)?;
            // The lock file is made first, so it marks a creation that is under way or was cut short.
            let is_empty = fs::read_dir(path).cannot("list", path)?.next().is_none();
            ensure!(
                is_empty || path.join(WRITE_LOCK).exists(),
                "{} is not a dataset and is not empty; name a new or empty folder",
                path.display()
            );
            let folder = Self { root: fs::canonicalize(path).cannot("open", path)?, temporary: None };
            let _lock = folder.lock()?;
            if !Self::exists_at(path) {
                folder.lay_out()?;
            }
        }
        Self::open(path)
    }

    pub fn temporary() -> Result<Self> {
        let temporary = TempDir::with_prefix("wavelake-").context("cannot create a temporary dataset")?;
        let root = fs::canonicalize(&temporary).cannot("open", temporary.path())?;
        let folder = Self { root, temporary: Some(temporary) };
        folder.lay_out()?;
        Ok(folder)
    }

    /// The version file comes last, so that nobody opens half a dataset.
    fn lay_out(&self) -> Result<()> {
        let mut written = vec![self.root.clone()];
        for name in tables::ALL.iter().map(|table| table.name).chain([COMMITS, STAGING]) {
            let folder = self.root.join(name);
            fs::create_dir_all(&folder).cannot("create", &folder)?;
            written.push(folder);
        }
        for table in tables::ALL {
            let file = self.table_path(table.name, EMPTY_FILE);
            fs::write(&file, encode::empty_file(table)?).cannot("write", &file)?;
            written.push(file);
        }
        let draft = self.root.join(STAGING).join(VERSION_FILE);
        fs::write(&draft, serde_json::to_vec(&Version { format_version: FORMAT_VERSION })?).cannot("write", &draft)?;
        written.push(draft.clone());
        self.sync(&written)?;
        fs::rename(&draft, self.root.join(VERSION_FILE)).cannot("move", &draft)?;
        // The parent may be one that we can enter but not read.
        let parent = self.root.parent().filter(|parent| File::open(parent).is_ok());
        self.sync(&[self.root.as_path()].into_iter().chain(parent).map(Path::to_owned).collect_vec())
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn table_path(&self, table: &str, name: &str) -> PathBuf {
        self.root.join(table).join(name)
    }

    pub fn table_files(&self, table: &Table) -> Result<Vec<String>> {
        list(&self.root.join(table.name))
    }

    pub fn has_table_file(&self, table: &str, name: &str) -> bool {
        self.table_path(table, name).exists()
    }

    pub fn read_table_file(&self, file: &TableFile) -> Result<Bytes> {
        read(&self.table_path(&file.table, &file.name))
    }

    /// For reading parts of it. Also gives its size.
    pub fn open_table_file(&self, table: &str, name: &str) -> Result<(File, u64)> {
        let path = self.table_path(table, name);
        let file = File::open(&path).cannot("open", &path)?;
        let size = file.metadata().cannot("open", &path)?.len();
        Ok((file, size))
    }

    pub fn remove_table_file(&self, table: &str, name: &str) -> Result<()> {
        let path = self.table_path(table, name);
        unless_missing(fs::remove_file(&path)).cannot("remove", &path)
    }

    pub fn manifest_path(&self, key: Revision) -> PathBuf {
        self.root.join(COMMITS).join(key.manifest_name())
    }

    pub fn manifests(&self) -> Result<Vec<Revision>> {
        Ok(list(&self.root.join(COMMITS))?.iter().filter_map(|name| Revision::from_manifest_name(name)).collect())
    }

    pub fn read_manifest(&self, key: Revision) -> Result<Bytes> {
        read(&self.manifest_path(key))
    }

    pub fn sync_manifests(&self) -> Result<()> {
        self.sync(&[self.root.join(COMMITS)])
    }

    pub fn index_path(&self, name: &str) -> PathBuf {
        self.root.join(INDEX).join(name)
    }

    pub fn index_objects(&self) -> Result<Vec<String>> {
        list_if_there(&self.root.join(INDEX))
    }

    pub fn read_index_object(&self, name: &str) -> Result<Bytes> {
        read(&self.index_path(name))
    }

    /// It appears whole. A draft that a crash leaves has a name that starts with the object's.
    pub fn create_index_object(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let (index, draft, target) =
            (self.root.join(INDEX), self.index_path(&format!("{name}.draft")), self.index_path(name));
        fs::create_dir_all(&index).cannot("create", &index)?;
        fs::write(&draft, bytes).cannot("write", &draft)?;
        self.sync(slice::from_ref(&draft))?;
        fs::rename(&draft, &target).cannot("create", &target)
    }

    pub fn remove_index_object(&self, name: &str) -> Result<()> {
        let path = self.index_path(name);
        unless_missing(fs::remove_file(&path)).cannot("remove", &path)
    }

    /// Waits until no other thread or process holds the lock.
    pub fn lock(&self) -> Result<WriteLock> {
        let path = self.root.join(WRITE_LOCK);
        let file = open_lock(&path).cannot("write", &path)?;
        file.lock().cannot("lock", &path)?;
        Ok(WriteLock { file, path })
    }

    /// Needs the write lock, or the new stage could be taken for abandoned before it has its own.
    pub fn stage(self: &Arc<Self>, _: &WriteLock) -> Result<Stage> {
        let attempt = format!("{:016x}", rand::random::<u64>());
        let path = self.stage_path(&attempt);
        fs::create_dir_all(&path).cannot("create", &path)?;
        let lock = open_lock(&path.join(STAGE_LOCK)).cannot("write in", &path)?;
        lock.lock().cannot("lock", &path)?;
        Ok(Stage { folder: self.clone(), attempt, path, unsettled: AtomicBool::new(false), _lock: lock })
    }

    fn stage_path(&self, attempt: &str) -> PathBuf {
        self.root.join(STAGING).join(attempt)
    }

    /// Those that have a stage.
    pub fn attempts(&self) -> Result<Vec<String>> {
        list_if_there(&self.root.join(STAGING))
    }

    /// The attempts that have a stage and no living owner.
    pub fn abandoned_attempts(&self, _: &WriteLock) -> Result<Vec<String>> {
        let mut abandoned = Vec::new();
        for attempt in self.attempts()? {
            let path = self.stage_path(&attempt);
            match File::options().write(true).open(path.join(STAGE_LOCK)).map(|lock| lock.try_lock()) {
                Ok(Ok(())) => abandoned.push(attempt),
                Ok(Err(TryLockError::Error(error))) => return Err(error).cannot("lock", &path),
                Err(error) if error.kind() == ErrorKind::NotFound && path.is_dir() => abandoned.push(attempt),
                // It is alive, another user's, or no stage at all.
                Ok(Err(TryLockError::WouldBlock)) | Err(_) => {}
            }
        }
        Ok(abandoned)
    }

    pub fn remove_stage(&self, attempt: &str) -> Result<()> {
        let path = self.stage_path(attempt);
        unless_missing(fs::remove_dir_all(&path)).cannot("remove", &path)
    }

    /// Makes files and folders durable. The threads are its own: a pool's could all be waiting for the write lock.
    fn sync(&self, paths: &[PathBuf]) -> Result<()> {
        if self.temporary.is_some() || paths.is_empty() {
            return Ok(());
        }
        let sync_each = |paths: &[PathBuf]| {
            paths.iter().try_for_each(|path| File::open(path).and_then(|file| file.sync_all()).cannot("sync", path))
        };
        thread::scope(|scope| {
            let shares = paths.chunks(paths.len().div_ceil(SYNC_THREADS));
            let threads = shares.map(|share| thread::Builder::new().spawn_scoped(scope, move || sync_each(share)));
            threads.collect_vec().into_iter().try_for_each(|thread| match thread?.join() {
                Ok(result) => result,
                Err(_) => bail!("cannot sync {}", self.root.display()),
            })
        })
    }
}

/// The content of the lock file, which changes before each commit.
pub(super) type Stamp = Vec<u8>;

pub(super) struct WriteLock {
    file: File,
    path: PathBuf,
}

impl WriteLock {
    pub fn stamp(&self) -> Result<Stamp> {
        let (mut file, mut stamp) = (&self.file, Stamp::new());
        file.rewind().and_then(|()| file.read_to_end(&mut stamp)).cannot("read", &self.path)?;
        Ok(stamp)
    }

    pub fn renew_stamp(&self) -> Result<Stamp> {
        let (mut file, stamp) = (&self.file, format!("{:016x}\n", rand::random::<u64>()).into_bytes());
        file.rewind().and_then(|()| file.write_all(&stamp)).cannot("write", &self.path)?;
        Ok(stamp)
    }
}

/// The locked folder in which one attempt writes.
#[derive(Debug)]
pub(super) struct Stage {
    folder: Arc<Folder>,
    attempt: String,
    path: PathBuf,
    /// The table folders may hold strays. The stage then outlives its owner, as the sign to look for them.
    unsettled: AtomicBool,
    _lock: File,
}

impl Stage {
    pub fn attempt(&self) -> &str {
        &self.attempt
    }

    pub fn file_path(&self, table: &str, name: &str) -> PathBuf {
        self.path.join(format!("{table}-{name}"))
    }

    pub fn create(&self, table: &str, name: &str) -> io::Result<File> {
        File::create_new(self.file_path(table, name))
    }

    pub fn sync(&self, files: &[TableFile]) -> Result<()> {
        self.folder.sync(&files.iter().map(|file| self.file_path(&file.table, &file.name)).collect_vec())
    }

    /// Moves synced files to their tables, commits them by creating the manifest, and removes what they supersede.
    pub fn publish(&self, files: &[TableFile], key: Revision, manifest: &[u8], superseded: &[TableFile]) -> Result<()> {
        let folder = &self.folder;
        let draft = self.path.join(key.manifest_name());
        fs::write(&draft, manifest).cannot("write", &draft)?;

        self.unsettled.store(true, Ordering::Relaxed);
        for file in files {
            let target = folder.table_path(&file.table, &file.name);
            fs::rename(self.file_path(&file.table, &file.name), &target).cannot("create", &target)?;
        }
        let table_folders =
            |files: &[TableFile]| files.iter().map(|file| folder.root.join(&file.table)).unique().collect_vec();
        folder.sync(&[table_folders(files), vec![draft.clone(), folder.root.join(STAGING)]].concat())?;

        let target = folder.manifest_path(key);
        TempPath::try_from_path(draft)?
            .persist_noclobber(&target)
            .map_err(io::Error::from)
            .cannot("create", &target)?;
        folder.sync_manifests()?;

        superseded.iter().try_for_each(|file| folder.remove_table_file(&file.table, &file.name))?;
        folder.sync(&table_folders(superseded))?;
        self.settle();
        Ok(())
    }

    pub fn settle(&self) {
        self.unsettled.store(false, Ordering::Relaxed);
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        if !*self.unsettled.get_mut() {
            // What cannot be removed now is cleared by a later run.
            let _ = self.folder.remove_stage(&self.attempt);
        }
    }
}

fn open_lock(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

/// Names that are not UTF-8 are not ours, and are left out.
fn list(folder: &Path) -> Result<Vec<String>> {
    let entries = fs::read_dir(folder).cannot("list", folder)?;
    entries
        .filter_map_ok(|entry| entry.file_name().into_string().ok())
        .collect::<io::Result<_>>()
        .cannot("list", folder)
}

/// Archives and version control drop empty folders.
fn list_if_there(folder: &Path) -> Result<Vec<String>> {
    if folder.exists() { list(folder) } else { Ok(Vec::new()) }
}

fn read(path: &Path) -> Result<Bytes> {
    fs::read(path).map(Bytes::from).cannot("read", path)
}

fn unless_missing(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

trait Cannot<T> {
    fn cannot(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> Cannot<T> for io::Result<T> {
    fn cannot(self, action: &str, path: &Path) -> Result<T> {
        self.with_context(|| format!("cannot {action} {}", path.display()))
    }
}
