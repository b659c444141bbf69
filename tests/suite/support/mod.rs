//! What the tests share.

mod binary;
pub mod kernels;
pub mod process;
mod scratch;
pub mod seaweed;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

pub use binary::{Wavelake, wavelake};
pub use scratch::Scratch;

/// The folder of real captures. Without it a test skips, except in CI.
pub fn real_captures() -> Option<PathBuf> {
    let default = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/captures");
    let folder = std::env::var_os("WAVELAKE_CAPTURES").map_or_else(default, PathBuf::from);
    available(folder.is_dir(), "real captures (set WAVELAKE_CAPTURES)").then_some(folder)
}

/// Whether a program is on the path. Without it a test skips, except in CI.
pub fn has_program(name: &str) -> bool {
    available(Command::new(name).arg("--version").output().is_ok(), name)
}

/// Without what it needs a test skips, except in CI.
pub fn available(found: bool, what: &str) -> bool {
    if !found {
        assert!(std::env::var_os("CI").is_none(), "CI needs {what}");
        skip(what);
    }
    found
}

/// Says that the running test lacks something. It writes past the harness, which hides what passing tests print.
pub fn skip(what: &str) {
    use std::io::Write;
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    std::io::stderr().write_all(format!("SKIPPED {test}: needs {what}\n").as_bytes()).unwrap();
}

/// Looks again and again at what another process does, until it is as wanted.
#[track_caller]
pub fn eventually<T: std::fmt::Debug>(mut look: impl FnMut() -> T, is_wanted: impl Fn(&T) -> bool) -> T {
    let start = Instant::now();
    loop {
        let seen = look();
        if is_wanted(&seen) {
            return seen;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "it stays at {seen:?}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
