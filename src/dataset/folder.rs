//! A dataset in a local folder. Writers take turns through a file lock, and move synced files into place.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::slice;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use itertools::Itertools;
use tempfile::{TempDir, TempPath};

use super::catalog::Catalog;
use super::encode;
use super::manifest::{TableFile, objects};
use super::stage::Stage;
use super::store::{
    self, COMMITS, Cannot, Commit, EMPTY_FILE, LOCK_FILE, LOG, Lock, Store, VERSION_FILE, concurrently,
};
use super::verify::Depth;
use crate::tables;

const STAGING: &str = "_staging";
const STAGE_LOCK: &str = "lock";

/// Syncs that wait at the same time share a flush of the journal and of the disk's cache.
const SYNC_THREADS: usize = 8;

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
        store::check_version(path, Self::exists_at(&root).then(|| read(&path.join(VERSION_FILE))).transpose()?)?;
        Ok(Self { root, temporary: None })
    }

    pub fn open_or_create(path: &Path) -> Result<Self> {
        if !Self::exists_at(path) {
            refuse_table_folder(path)?;
            fs::create_dir_all(path).cannot("create the folder", path)?;
            let is_empty = fs::read_dir(path).cannot("list", path)?.next().is_none();
            ensure!(
                is_empty || path.join(LOCK_FILE).exists(),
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
            let file = self.root.join(table.name).join(EMPTY_FILE);
            fs::write(&file, encode::empty_file(table)?).cannot("write", &file)?;
            written.push(file);
        }
        let draft = self.root.join(STAGING).join(VERSION_FILE);
        fs::write(&draft, store::version_file()?).cannot("write", &draft)?;
        written.push(draft.clone());
        self.sync(&written)?;
        fs::rename(&draft, self.root.join(VERSION_FILE)).cannot("move", &draft)?;
        // The parent may be one that we can enter but not read.
        let parent = self.root.parent().filter(|parent| File::open(parent).is_ok());
        self.sync(&[self.root.as_path()].into_iter().chain(parent).map(Path::to_owned).collect_vec())
    }

    fn stage_path(&self, attempt: &str) -> PathBuf {
        self.root.join(STAGING).join(attempt)
    }

    /// Makes files and folders durable.
    fn sync(&self, paths: &[PathBuf]) -> Result<()> {
        if self.temporary.is_some() {
            return Ok(());
        }
        let sync = |path: &PathBuf| File::open(path).and_then(|file| file.sync_all()).cannot("sync", path);
        concurrently(SYNC_THREADS, paths, sync).map(drop)
    }

    /// A copy of a dataset without captures can lack the folder.
    fn commits_folder(&self) -> Result<PathBuf> {
        let commits = self.root.join(COMMITS);
        if !commits.exists() {
            fs::create_dir(&commits).cannot("create", &commits)?;
            self.sync(slice::from_ref(&self.root))?;
        }
        Ok(commits)
    }

    /// Moves synced files to their tables, commits them by creating the manifest, and removes what they supersede.
    fn move_into_place(&self, Commit { manifest, stage, new_files, superseded }: &Commit) -> Result<()> {
        let (draft, commits) = (stage.folder.join(manifest.key().manifest_name()), self.commits_folder()?);
        fs::write(&draft, serde_json::to_vec(manifest)?).cannot("write", &draft)?;

        stage.unsettled.store(true, Ordering::Relaxed);
        for file in new_files {
            let target = self.root.join(file.object());
            fs::rename(stage.file_path(&file.table, &file.name), &target).cannot("create", &target)?;
        }
        let table_folders =
            |files: &[TableFile]| files.iter().map(|file| self.root.join(&file.table)).unique().collect_vec();
        self.sync(&[table_folders(new_files), vec![draft.clone(), self.root.join(STAGING)]].concat())?;

        let target = self.root.join(manifest.key().object());
        TempPath::try_from_path(draft)?
            .persist_noclobber(&target)
            .map_err(io::Error::from)
            .cannot("create", &target)?;
        self.sync(&[commits])?;

        self.remove(&objects(superseded))?;
        self.sync(&table_folders(superseded))
    }
}

impl Store for Folder {
    fn root(&self) -> &Path {
        &self.root
    }

    fn concurrency(&self) -> usize {
        1
    }

    /// Names that are not UTF-8 are not ours, and are left out.
    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let folder = self.root.join(folder);
        let entries = match fs::read_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::NotFound && self.root.exists() => return Ok(Vec::new()),
            entries => entries.cannot("list", &folder)?,
        };
        let names = entries.filter_map_ok(|entry| entry.file_name().into_string().ok());
        names.collect::<io::Result<_>>().cannot("list", &folder)
    }

    fn exists(&self, object: &str) -> Result<bool> {
        Ok(self.root.join(object).exists())
    }

    fn read(&self, object: &str) -> Result<Bytes> {
        read(&self.root.join(object))
    }

    fn open(&self, object: &str, _: Depth) -> Result<File> {
        let path = self.root.join(object);
        File::open(&path).cannot("open", &path)
    }

    /// A draft that a crash leaves has a name that starts with the object's.
    fn write(&self, object: &str, bytes: Bytes) -> Result<()> {
        let (draft, target) = (self.root.join(format!("{object}.draft")), self.root.join(object));
        target.parent().into_iter().try_for_each(|folder| fs::create_dir_all(folder).cannot("create", folder))?;
        fs::write(&draft, bytes).cannot("write", &draft)?;
        self.sync(slice::from_ref(&draft))?;
        fs::rename(&draft, &target).cannot("create", &target)
    }

    fn remove(&self, objects: &[String]) -> Result<()> {
        let mut paths = objects.iter().map(|object| self.root.join(object));
        paths.try_for_each(|path| unless_missing(fs::remove_file(&path)).cannot("remove", &path))
    }

    fn save(&self, stage: &Stage, files: &[TableFile]) -> Result<()> {
        self.sync(&files.iter().map(|file| stage.file_path(&file.table, &file.name)).collect_vec())
    }

    fn lock(&self) -> Result<Box<dyn Lock + '_>> {
        let path = self.root.join(LOCK_FILE);
        let file = open_lock(&path).cannot("write", &path)?;
        file.lock().cannot("lock", &path)?;
        Ok(Box::new(WriteLock { folder: self, file, path }))
    }

    fn attempts(&self) -> Result<Option<Vec<String>>> {
        self.list(STAGING).map(Some)
    }
}

/// No other thread or process has one. The file holds a stamp that changes before each commit, so that adding a capture
/// need not list all the others.
struct WriteLock<'a> {
    folder: &'a Folder,
    file: File,
    path: PathBuf,
}

impl Lock for WriteLock<'_> {
    fn catch_up(&mut self, catalog: &mut Catalog) -> Result<()> {
        let mut stamp = Vec::new();
        self.file.rewind().and_then(|()| self.file.read_to_end(&mut stamp)).cannot("read", &self.path)?;
        if catalog.stamp.as_ref() != Some(&stamp) {
            catalog.refresh()?;
            catalog.stamp = Some(stamp);
        }
        Ok(())
    }

    /// Without the write lock, the new stage could be taken for abandoned before it has its own.
    fn stage(&self, store: Arc<dyn Store>) -> Result<Stage> {
        let attempt = Stage::new_attempt();
        let path = self.folder.stage_path(&attempt);
        fs::create_dir_all(&path).cannot("create", &path)?;
        let lock = open_lock(&path.join(STAGE_LOCK)).cannot("write in", &path)?;
        lock.lock().cannot("lock", &path)?;
        Ok(Stage::new(store, attempt, path, Some(lock)))
    }

    fn publish(&mut self, catalog: &mut Catalog, commit: &Commit) -> Result<bool> {
        let stamp = format!("{:016x}\n", rand::random::<u64>()).into_bytes();
        self.file.rewind().and_then(|()| self.file.write_all(&stamp)).cannot("write", &self.path)?;
        // A bucket's log would not know of this commit if it were copied back.
        let log = self.folder.root.join(LOG);
        unless_missing(fs::remove_dir_all(&log)).cannot("remove", &log)?;
        let published = self.folder.move_into_place(commit);
        let settled = if published.is_ok() {
            catalog.add(commit.manifest.clone().into());
            catalog.stamp = Some(stamp);
            Ok(())
        } else {
            // Only the folder knows how far it got. If this fails too, the stage stays for a later run to clear.
            catalog.refresh().and_then(|()| self.remove_strays(catalog, slice::from_ref(&commit.stage.attempt)))
        };
        commit.stage.unsettled.fetch_and(settled.is_err(), Ordering::Relaxed);
        published.map(|()| true)
    }

    fn clear_leftovers(&self, catalog: &Catalog) -> Result<()> {
        let abandoned = self.abandoned_attempts()?;
        if !abandoned.is_empty() {
            self.remove_strays(catalog, &abandoned)?;
        }
        let mut stages = abandoned.iter().map(|attempt| self.folder.stage_path(attempt));
        stages.try_for_each(|path| unless_missing(fs::remove_dir_all(&path)).cannot("remove", &path))
    }
}

impl WriteLock<'_> {
    /// The attempts that have a stage and no living owner.
    fn abandoned_attempts(&self) -> Result<Vec<String>> {
        let mut abandoned = Vec::new();
        for attempt in self.folder.list(STAGING)? {
            let path = self.folder.stage_path(&attempt);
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

    /// Removes the files that were superseded, and those that these attempts never committed.
    fn remove_strays(&self, catalog: &Catalog, attempts: &[String]) -> Result<()> {
        let folder = self.folder;
        // A writer may have died before its manifest was durable. The files that it replaced must outlast that.
        folder.sync(&[folder.commits_folder()?])?;
        let committed = catalog.committed_files()?;
        for table in tables::ALL {
            for name in folder.list(table.name)? {
                let abandoned = attempts.iter().any(|attempt| TableFile::attempt(&name) == Some(attempt));
                if committed.get(&(table.name, name.as_str())).map_or(abandoned, |is_current| !is_current) {
                    folder.remove(&[format!("{}/{name}", table.name)])?;
                }
            }
        }
        Ok(())
    }
}

/// Other tools would take the files of a dataset in a table's folder for rows of that table.
fn refuse_table_folder(path: &Path) -> Result<()> {
    let path = std::path::absolute(path).cannot("open", path)?;
    let is_table = |folder: &&Path| {
        folder.file_name().and_then(|name| tables::named(name.to_str()?)).is_some()
            && folder.parent().is_some_and(Folder::exists_at)
    };
    let existing = path.ancestors().find_map(|folder| folder.canonicalize().ok()).unwrap_or_default();
    match existing.ancestors().find(is_table) {
        Some(table) => bail!("{} is a table of another dataset; name a folder outside it", table.display()),
        None => Ok(()),
    }
}

fn open_lock(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

fn read(path: &Path) -> Result<Bytes> {
    fs::read(path).map(Bytes::from).cannot("read", path)
}

fn unless_missing(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
