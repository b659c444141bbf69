//! Runs the real binary.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::process::{Command, Stdio};

/// A command line under construction: `wavelake(["ingest"]).arg(&trace).arg("-o").arg(&dataset).succeeds()`.
pub struct Wavelake(pub Command);

/// What a run left behind.
#[derive(Debug)]
pub struct Outcome {
    pub stdout: String,
    pub stderr: String,
}

pub fn wavelake(arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Wavelake {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavelake"));
    command.args(arguments).stdin(Stdio::null()).env_remove("COLUMNS").env("WAVELAKE_QUERIES", "");
    Wavelake(command)
}

impl Wavelake {
    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.0.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    pub fn stdin(mut self, text: &str) -> Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(text.as_bytes()).unwrap();
        file.rewind().unwrap();
        self.0.stdin(file);
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Outcome {
        self.exits_with(0)
    }

    #[track_caller]
    pub fn exits_with(mut self, status: i32) -> Outcome {
        let output = self.0.output().unwrap();
        let outcome = Outcome {
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        };
        assert_eq!(output.status.code(), Some(status), "{:?}\n{}{}", self.0, outcome.stdout, outcome.stderr);
        outcome
    }
}
