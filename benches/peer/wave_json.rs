//! A whole ingest of decoded traces on two threads, beside `json.load` and pandas reading the same wave files.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use walkdir::WalkDir;
use wavelake::import::viewer;

use crate::Timing;
use crate::ingest::{copy_durably, rows, run};

const INSTRUCTIONS: u64 = 20_000_000;

/// It prints the instructions and the seconds, without Python's start.
const PANDAS: &str = "
import json, pathlib, sys, time, pandas
files = [file for folder in sys.argv[1:] for file in pathlib.Path(folder).glob('se*_wv*.json')]
columns = ['time', 'category', 'stall', 'duration', 'line']
start = time.perf_counter()
waves = (json.load(file.open())['wave'] for file in files)
table = pandas.concat([pandas.DataFrame(wave['instructions'], columns=columns) for wave in waves])
print(len(table), time.perf_counter() - start)
";

/// `captures` hold `ui_output_*` folders, which are repeated under other dispatch numbers.
pub fn compare(captures: &[PathBuf], rounds: u32) -> Result<()> {
    let entries: Vec<_> = captures.iter().flat_map(WalkDir::new).try_collect()?;
    let waves = entries.iter().filter(|entry| viewer::wave_engine(&entry.file_name().to_string_lossy()).is_some());
    let folders = waves.filter_map(|entry| entry.path().parent()).unique().collect_vec();
    ensure!(!folders.is_empty(), "the captures hold no wave files");
    let timings: Vec<_> = (0..rounds).map(|_| pandas(&folders)).try_collect()?;
    let theirs = timings.into_iter().min_by_key(|timing| timing.time).context("there was no round")?;

    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let (input, dataset) = (scratch.path().join("input"), scratch.path().join("dataset"));
    let repeats = INSTRUCTIONS.div_ceil(theirs.instructions);
    for (number, folder) in folders.iter().enumerate() {
        for dispatch in 1..=repeats {
            copy(folder, &input.join(format!("{number}/ui_output_agent_{number}_dispatch_{dispatch}")))?;
        }
    }
    let (mut ours, mut peak_bytes) =
        (Timing { instructions: theirs.instructions * repeats, time: Duration::MAX }, None);
    for _ in 0..rounds {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavelake"));
        let (time, bytes) = run(command.arg("ingest").arg(&input).arg("-o").arg(&dataset).args(["--threads", "2"]))?;
        (ours.time, peak_bytes) = (ours.time.min(time), peak_bytes.max(bytes));
        let stored = rows(&dataset.join("instructions"))?;
        ensure!(stored == ours.instructions, "the dataset has {stored} instructions, not {}", ours.instructions);
        fs::remove_dir_all(&dataset)?;
    }
    let (rate, their_rate) = (ours.millions_a_second(), theirs.millions_a_second());
    let memory = peak_bytes.map_or("unknown".into(), |bytes| format!("{} MB", bytes / 1_000_000));
    println!(
        "wave JSON of {} instructions, 2 threads: wavelake {rate:.1} M/s, json.load and pandas {their_rate:.2} M/s, \
         {:.1}x; peak memory {memory}",
        ours.instructions,
        rate / their_rate,
    );
    Ok(())
}

fn pandas(folders: &[&Path]) -> Result<Timing> {
    let result = Command::new("python3").args(["-c", PANDAS]).args(folders).output().context("no python3")?;
    ensure!(result.status.success(), "pandas failed: {}", String::from_utf8_lossy(&result.stderr));
    let printed = String::from_utf8(result.stdout)?;
    let (instructions, seconds) = printed.trim().split_once(' ').context("pandas printed no timing")?;
    Ok(Timing { instructions: instructions.parse()?, time: Duration::from_secs_f64(seconds.parse()?) })
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        copy_durably(&entry.path(), &to.join(entry.file_name()))?;
    }
    Ok(())
}
