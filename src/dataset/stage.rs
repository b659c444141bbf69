//! The local folder in which one attempt writes, and the clearing up after it.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::locked;
use super::store::Store;

#[derive(Debug)]
pub(super) struct Stage {
    pub attempt: String,
    pub folder: PathBuf,
    /// The table folders may hold strays. The stage then outlives its owner, as the sign to look for them.
    pub unsettled: AtomicBool,
    /// Objects that went to their final names early, and that no commit can name.
    pub uncommitted: Mutex<Vec<String>>,
    pub store: Arc<dyn Store>,
    /// Shows other processes that the owner is alive.
    _lock: Option<File>,
}

impl Stage {
    pub fn new_attempt() -> String {
        format!("{:016x}", rand::random::<u64>())
    }

    pub fn new(store: Arc<dyn Store>, attempt: String, folder: PathBuf, lock: Option<File>) -> Self {
        Self { attempt, folder, unsettled: AtomicBool::new(false), uncommitted: Mutex::default(), store, _lock: lock }
    }

    pub fn file_path(&self, table: &str, name: &str) -> PathBuf {
        self.folder.join(format!("{table}-{name}"))
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        // What cannot be removed now is cleared by a later run.
        if !self.unsettled.load(Ordering::Relaxed) {
            let _ = fs::remove_dir_all(&self.folder);
            let _ = self.store.remove(&locked(&self.uncommitted));
        }
    }
}
