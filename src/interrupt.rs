//! Ctrl-C and `kill`. They only raise a flag: work fails at its next [`check`], and clears up as after any other error.

use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{SigId, flag, low_level};

/// What shells report for a program that Ctrl-C ended.
pub const EXIT_STATUS: u8 = 130;

/// How often whatever waits looks at the flag.
pub const POLL_PERIOD: Duration = Duration::from_millis(20);

static IS_RAISED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static SECOND_EXITS: Mutex<Option<SigId>> = Mutex::new(None);

/// From now on both signals raise the flag, and Ctrl-C ends the process if it is raised already. A second `SIGTERM`
/// does not, since `timeout` sends two.
pub fn catch() {
    // Without a handler a signal still ends the process.
    *SECOND_EXITS.lock().unwrap_or_else(PoisonError::into_inner) =
        flag::register_conditional_shutdown(SIGINT, EXIT_STATUS.into(), IS_RAISED.clone()).ok();
    let _ = [SIGINT, SIGTERM].map(|signal| flag::register(signal, IS_RAISED.clone()));
}

/// For the shell's prompt. An impatient second Ctrl-C must not end it, and `kill` must, although it looks at no flag.
pub fn converse() {
    SECOND_EXITS.lock().unwrap_or_else(PoisonError::into_inner).take().map(low_level::unregister);
    let _ = flag::register_conditional_default(SIGTERM, Arc::new(AtomicBool::new(true)));
}

pub fn check() -> io::Result<()> {
    // Not `ErrorKind::Interrupted`, on which readers and writers try again.
    if IS_RAISED.load(Ordering::Relaxed) { Err(io::Error::other("interrupted")) } else { Ok(()) }
}

/// For a host that catches Ctrl-C itself.
pub fn raise() {
    IS_RAISED.store(true, Ordering::Relaxed);
}

/// Lowers the flag, and says whether it was raised.
pub fn take() -> bool {
    IS_RAISED.swap(false, Ordering::Relaxed)
}

/// Runs what can block for ever, such as reading a pipe, on a thread that Ctrl-C abandons.
pub fn wait_for<T: Send + 'static>(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<T> {
    let (sender, outcome) = mpsc::channel();
    thread::Builder::new().spawn(move || sender.send(work()))?;
    receive(&outcome)?
}

fn receive<T>(outcome: &Receiver<T>) -> io::Result<T> {
    loop {
        match outcome.recv_timeout(POLL_PERIOD) {
            Err(RecvTimeoutError::Timeout) => check()?,
            done => return done.map_err(io::Error::other),
        }
    }
}

/// A reader or writer that fails after Ctrl-C.
pub struct Checked<T>(pub T);

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        check()?;
        self.0.read(bytes)
    }
}

impl<W: Write> Write for Checked<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        check()?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Writes to a pipe or a terminal, and gives up at Ctrl-C even if nobody is reading. It needs a buffer in front.
pub struct Abandonable {
    chunks: Sender<Vec<u8>>,
    outcomes: Receiver<io::Result<()>>,
    /// One chunk is written while the caller makes the next.
    is_writing: bool,
}

impl Abandonable {
    pub fn new(mut writer: impl Write + Send + 'static) -> io::Result<Self> {
        let ((chunks, to_write), (written, outcomes)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
        thread::Builder::new().spawn(move || {
            to_write.iter().try_for_each(|chunk| written.send(writer.write_all(&chunk).and_then(|()| writer.flush())))
        })?;
        Ok(Self { chunks, outcomes, is_writing: false })
    }
}

impl Write for Abandonable {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        check()?;
        self.flush()?;
        self.chunks.send(bytes.to_vec()).map_err(io::Error::other)?;
        self.is_writing = true;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        if !self.is_writing {
            return Ok(());
        }
        let outcome = receive(&self.outcomes)?;
        self.is_writing = false;
        outcome
    }
}

impl Drop for Abandonable {
    fn drop(&mut self) {
        // Whoever cares about the outcome has flushed.
        let _ = self.flush();
    }
}
