//! Ctrl-C. It only raises a flag: work fails at its next [`check`], and clears up as after any other error.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{process, thread};

/// What shells report for a program that Ctrl-C ended.
pub const EXIT_STATUS: u8 = 130;

/// How often whatever waits looks at the flag.
pub const POLL_PERIOD: Duration = Duration::from_millis(20);

static IS_RAISED: AtomicBool = AtomicBool::new(false);

/// From now on Ctrl-C raises the flag, and ends the process if it is raised already.
pub fn catch() {
    // Without a handler Ctrl-C still ends the process.
    let _ = ctrlc::set_handler(|| {
        if IS_RAISED.swap(true, Ordering::Relaxed) {
            process::exit(EXIT_STATUS.into());
        }
    });
}

pub fn check() -> io::Result<()> {
    // Not `ErrorKind::Interrupted`, on which readers and writers try again.
    if IS_RAISED.load(Ordering::Relaxed) { Err(io::Error::other("interrupted")) } else { Ok(()) }
}

/// Lowers the flag, and says whether it was raised.
pub fn take() -> bool {
    IS_RAISED.swap(false, Ordering::Relaxed)
}

/// Runs what can block for ever, such as reading a pipe, on a thread that Ctrl-C abandons.
pub fn wait_for<T: Send + 'static>(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<T> {
    let (sender, outcome) = mpsc::channel();
    thread::Builder::new().spawn(move || sender.send(work()))?;
    loop {
        match outcome.recv_timeout(POLL_PERIOD) {
            Err(RecvTimeoutError::Timeout) => check()?,
            done => return done.map_err(io::Error::other)?,
        }
    }
}
