//! A temporary folder with inputs under `in` and a dataset under `ds`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::kernels::example;
use super::{Wavelake, wavelake};

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn empty() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        fs::create_dir(scratch.path("in")).unwrap();
        scratch
    }

    /// With a copy of the bundled example as its input.
    pub fn with_example() -> Self {
        let scratch = Self::empty();
        scratch.copy(&example("trace"), "in");
        scratch
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    /// Copies a file or a folder.
    pub fn copy(&self, from: &Path, to: &str) {
        for entry in walkdir::WalkDir::new(from).into_iter().map(Result::unwrap).filter(|entry| entry.path().is_file())
        {
            let relative = Path::new(to).join(entry.path().strip_prefix(from).unwrap());
            self.write(relative.components().as_path().to_str().unwrap(), fs::read(entry.path()).unwrap());
        }
    }

    pub fn write(&self, relative: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), bytes).unwrap();
    }

    pub fn read(&self, relative: &str) -> Vec<u8> {
        fs::read(self.path(relative)).unwrap()
    }

    /// Removes a file, and returns what it held.
    pub fn take(&self, relative: &str) -> Vec<u8> {
        let bytes = self.read(relative);
        fs::remove_file(self.path(relative)).unwrap();
        bytes
    }

    /// All that is under a folder: the bytes of each file, and `None` for a folder.
    pub fn tree(&self, relative: &str) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let entries = walkdir::WalkDir::new(self.path(relative)).min_depth(1).into_iter().map(Result::unwrap);
        entries.map(|entry| (entry.path().to_owned(), fs::read(entry.path()).ok())).collect()
    }

    /// A command that runs in this folder.
    pub fn run(&self, arguments: &[&str]) -> Wavelake {
        let mut command = wavelake(arguments);
        command.0.current_dir(self.0.path());
        command
    }

    /// The same, of words between single spaces.
    pub fn command(&self, words: &str) -> Wavelake {
        self.run(&words.split(' ').collect::<Vec<_>>())
    }

    pub fn ingest(&self) -> Wavelake {
        self.run(&["ingest", "in", "-o", "ds"])
    }

    /// The result as lines of CSV, without the header.
    #[track_caller]
    pub fn rows(&self, query: &str) -> Vec<String> {
        self.rows_in("ds", query)
    }

    #[track_caller]
    pub fn rows_in(&self, source: &str, query: &str) -> Vec<String> {
        let outcome = self.run(&["sql", source, query, "--format=csv"]).succeeds();
        outcome.stdout.lines().skip(1).map(str::to_owned).collect()
    }

    #[track_caller]
    pub fn number(&self, query: &str) -> i64 {
        self.rows(query).concat().parse().unwrap()
    }
}
