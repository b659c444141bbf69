//! Ctrl-C. Python keeps its own handler, so work that has let go of the GIL asks Python now and then.

use std::cell::Cell;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{PoisonError, RwLock};
use std::time::Instant;
use std::{panic, thread};

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

use crate::ingest::Progress;
use crate::interrupt::{self, POLL_PERIOD};

/// As on the main thread, where the command does the same work.
const STACK_BYTES: usize = 8 << 20;

thread_local! {
    /// It is `None` on a thread that has never called in from Python, such as a worker of DuckDB. That one must not
    /// wait for the GIL, which the thread that it works for may hold.
    static LAST_CHECK: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Runs work that calls [`check`], without the GIL.
pub fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> T {
    LAST_CHECK.set(LAST_CHECK.get().or_else(|| Some(Instant::now())));
    py.detach(work)
}

/// The same for a call from another library, on any thread and with or without the GIL.
pub fn detached_anywhere<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    if LAST_CHECK.get().is_some() { Python::attach(|py| py.detach(work)) } else { work() }
}

/// Fails with what a signal handler raises. Taking the GIL from a busy thread is slow, so most calls do nothing.
pub fn check() -> anyhow::Result<()> {
    if LAST_CHECK.get().is_some_and(|last| last.elapsed() >= POLL_PERIOD) {
        Python::try_attach(|py| py.check_signals()).transpose()?;
        LAST_CHECK.set(Some(Instant::now()));
    }
    Ok(())
}

/// Each ingest holds it for reading. The flag of [`interrupt`] stops all of them, and makes their files fail to read, so
/// it is lowered only when all have ended.
static INGESTS: RwLock<()> = RwLock::new(());

/// Runs work that heeds the flag of [`interrupt`]. After Ctrl-C, it returns once the work has cleared up.
pub fn interruptible<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    let (running, ended) = mpsc::channel::<()>();
    let guarded = move || {
        let _held = (running, INGESTS.read().unwrap_or_else(PoisonError::into_inner));
        let outcome = work();
        interrupt::check().map(|()| outcome).map_err(|_| PyKeyboardInterrupt::new_err(()))
    };
    detached(py, move || {
        thread::scope(|scope| {
            let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, guarded)?;
            let mut signal = Ok(());
            while signal.is_ok() && ended.recv_timeout(POLL_PERIOD) == Err(RecvTimeoutError::Timeout) {
                signal = check();
            }
            if signal.is_err() {
                interrupt::raise();
            }
            let outcome = worker.join();
            if let Err(raised) = signal {
                let _alone = INGESTS.write().unwrap_or_else(PoisonError::into_inner);
                interrupt::take();
                return Err(raised.downcast().unwrap_or_else(|_| PyKeyboardInterrupt::new_err(())));
            }
            outcome.unwrap_or_else(|cause| panic::resume_unwind(cause))
        })
    })
}

/// Shows nothing, and stops an ingest after Ctrl-C.
pub struct Quiet;

impl Progress for Quiet {
    fn advance(&self, _bytes: u64) -> anyhow::Result<()> {
        Ok(interrupt::check()?)
    }
}
