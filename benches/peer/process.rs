//! Runs and times other programs.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

pub struct Finished {
    pub time: Duration,
    /// Resident memory, mapped files included. Only Linux says.
    pub peak_bytes: Option<u64>,
    pub stdout: String,
}

pub fn wavelake(command: &str, path: &Path) -> Command {
    let mut wavelake = Command::new(env!("CARGO_BIN_EXE_wavelake"));
    wavelake.arg(command).arg(path);
    wavelake
}

pub fn run(command: &mut Command) -> Result<Finished> {
    run_into(command, Stdio::piped())
}

/// The time of a whole process whose output nobody reads.
pub fn time(command: &mut Command) -> Result<Duration> {
    Ok(run_into(command, Stdio::null())?.time)
}

fn run_into(command: &mut Command, stdout: Stdio) -> Result<Finished> {
    let program = command.get_program().display().to_string();
    let start = Instant::now();
    let child =
        command.stdout(stdout).stderr(Stdio::piped()).spawn().with_context(|| format!("cannot run {program}"))?;
    let status = format!("/proc/{}/status", child.id());
    // What `getrusage` reports of a child includes the memory of its parent.
    let watcher = std::thread::spawn(move || {
        let readings = std::iter::from_fn(|| high_water_mark(&status));
        readings.inspect(|_| std::thread::sleep(Duration::from_millis(10))).max()
    });
    let output = child.wait_with_output()?;
    let time = start.elapsed();
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(Finished { time, peak_bytes: watcher.join().ok().flatten(), stdout: String::from_utf8(output.stdout)? })
}

fn high_water_mark(status: &str) -> Option<u64> {
    let status = fs::read_to_string(status).ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().strip_suffix(" kB")?;
    Some(kibibytes.parse::<u64>().ok()? * 1024)
}

pub fn fastest(rounds: u32, mut measure: impl FnMut() -> Result<Duration>) -> Result<Duration> {
    (0..rounds).try_fold(Duration::MAX, |fastest, _| Ok(fastest.min(measure()?)))
}

/// What a function of `timed.py` found. Its times leave out Python's start.
pub struct Timed {
    pub times: Vec<Duration>,
    pub results: Vec<Value>,
    pub peak_bytes: Option<u64>,
}

pub fn python(function: &str, rounds: u32, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Timed> {
    #[derive(Deserialize)]
    struct Line(f64, Value);

    let mut python = Command::new("python3");
    python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peer/timed.py")).args([function, &rounds.to_string()]);
    let Finished { stdout, peak_bytes, .. } = run(python.args(arguments))?;
    let lines = stdout.lines().map(|line| {
        let Line(seconds, result) = serde_json::from_str(line)?;
        anyhow::Ok((Duration::from_secs_f64(seconds), result))
    });
    let (times, results) = lines.collect::<Result<(Vec<_>, Vec<_>)>>()?;
    ensure!(!times.is_empty(), "{function} timed nothing");
    Ok(Timed { times, results, peak_bytes })
}
