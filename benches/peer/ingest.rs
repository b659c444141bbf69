//! A whole `wavelake ingest` by the real binary, from files on disk to a committed dataset.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use parquet::file::reader::{FileReader, SerializedFileReader};
use walkdir::WalkDir;

use crate::Timing;

const INSTRUCTIONS: u64 = 40_000_000;

pub struct Measurement {
    pub timing: Timing,
    /// Resident memory, mapped files included. Only Linux says.
    pub peak_bytes: Option<u64>,
}

/// `traces` are the files in `folders` to repeat, with their instructions.
pub fn measure(folders: &[PathBuf], traces: &BTreeMap<PathBuf, u64>, rounds: u32) -> Result<Option<Measurement>> {
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let (input, dataset) = (scratch.path().join("input"), scratch.path().join("dataset"));
    let repeats = INSTRUCTIONS.div_ceil(traces.values().sum());
    let mut instructions = 0;
    for (number, folder) in folders.iter().enumerate() {
        instructions += repeat(&folder.canonicalize()?, &input.join(number.to_string()), traces, repeats)?;
    }
    if instructions == 0 {
        return Ok(None);
    }

    let (mut fastest, mut peak_bytes) = (Duration::MAX, None);
    for _ in 0..rounds {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavelake"));
        let (time, bytes) = run(command.arg("ingest").arg(&input).arg("-o").arg(&dataset).args(["--threads", "2"]))?;
        let stored = rows(&dataset.join("instructions"))?;
        ensure!(stored == instructions, "the dataset has {stored} instructions, not {instructions}");
        (fastest, peak_bytes) = (fastest.min(time), peak_bytes.max(bytes));
        fs::remove_dir_all(&dataset)?;
    }
    Ok(Some(Measurement { timing: Timing { instructions, time: fastest }, peak_bytes }))
}

/// Copies a capture's code objects once, and its traces under `repeats` dispatch numbers. Returns their instructions.
fn repeat(from: &Path, to: &Path, traces: &BTreeMap<PathBuf, u64>, repeats: u64) -> Result<u64> {
    let mut instructions = 0;
    for entry in WalkDir::new(from) {
        let source = entry?.into_path();
        let copy = to.join(source.strip_prefix(from)?);
        if source.is_dir() {
            fs::create_dir_all(copy)?;
        } else if source
            .extension()
            .is_some_and(|extension| ["out", "hsaco", "co"].map(AsRef::as_ref).contains(&extension))
        {
            copy_durably(&source, &copy)?;
        } else if let (Some(count), Some((stem, dispatch))) = (traces.get(&source), split_dispatch(&source)) {
            for repeat in 0..repeats {
                copy_durably(&source, &copy.with_file_name(format!("{stem}_{}.att", dispatch * repeats + repeat)))?;
                instructions += count;
            }
        }
    }
    Ok(instructions)
}

/// So that the timed run does not wait for these writes when it syncs its own.
pub fn copy_durably(from: &Path, to: &Path) -> Result<()> {
    fs::copy(from, to)?;
    Ok(File::open(to)?.sync_all()?)
}

fn split_dispatch(trace: &Path) -> Option<(&str, u64)> {
    let (stem, dispatch) = trace.file_stem()?.to_str()?.rsplit_once('_')?;
    Some((stem, dispatch.parse().ok()?))
}

/// Returns the time that the command took and its peak memory.
pub fn run(command: &mut Command) -> Result<(Duration, Option<u64>)> {
    let start = Instant::now();
    let child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
    let status = format!("/proc/{}/status", child.id());
    // What `getrusage` reports of a child includes the memory of its parent.
    let watcher = std::thread::spawn(move || {
        let readings = std::iter::from_fn(|| high_water_mark(&status));
        readings.inspect(|_| std::thread::sleep(Duration::from_millis(5))).max()
    });
    let output = child.wait_with_output()?;
    let time = start.elapsed();
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok((time, watcher.join().ok().flatten()))
}

fn high_water_mark(status: &str) -> Option<u64> {
    let status = fs::read_to_string(status).ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().strip_suffix(" kB")?;
    Some(kibibytes.parse::<u64>().ok()? * 1024)
}

pub fn rows(table: &Path) -> Result<u64> {
    let rows =
        |file: PathBuf| Ok(SerializedFileReader::new(File::open(file)?)?.metadata().file_metadata().num_rows() as u64);
    fs::read_dir(table)?.map(|entry| rows(entry?.path())).sum()
}
