//! How ingests and answers scale with the number of captures in a dataset.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use wavelake::dataset::Dataset;

use crate::ingest::run;

/// One dispatch of the generated example. Under another process id it is another capture.
const FILES: [&str; 3] = ["4242_shader_engine_0_2.att", "4242_shader_engine_1_2.att", "gfx942_code_object_id_2.out"];

pub fn measure(mut counts: Vec<u32>, rounds: u32) -> Result<()> {
    counts.sort();
    counts.dedup();
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let [input, alone, one_by_one] = ["input", "alone", "one-by-one"].map(|name| scratch.path().join(name));
    let first_statement = scratch.path().join("first.sql");
    fs::write(&first_statement, "select count(*) from captures;")?;

    let (mut made, mut singly) = (0, Cost::default());
    for count in counts {
        for number in made + 1..=count {
            let (capture, label) = (make_capture(&input, number)?, format!("--label=run={number}"));
            singly = singly.plus(Cost::of(ingest(&capture, &one_by_one).arg(&label))?);
            if number == 1 {
                run(ingest(&capture, &alone).arg(&label))?;
            }
        }
        made = count;
        let at_once = scratch.path().join(format!("at-once-{count}"));
        let together = Cost::of(&mut ingest(&input, &at_once))?;
        for dataset in [&at_once, &one_by_one] {
            let stored = Dataset::open(dataset)?.snapshot()?.captures().len();
            ensure!(stored == count as usize, "{} has {stored} captures, not {count}", dataset.display());
        }
        println!("{count} captures");
        together.print("ingest, one process", count);
        singly.print("ingest, a process for each", count);

        let shell = fastest(rounds, || {
            let mut shell = wavelake("shell", &one_by_one);
            shell.stdin(File::open(&first_statement)?);
            Ok(shell)
        })?;
        println!("  {:36}{shell:>9.1} ms", "shell, up to its first answer");
        compare_queries(&one_by_one, &alone, rounds)?;
    }
    Ok(())
}

fn compare_queries(many: &Path, alone: &Path, rounds: u32) -> Result<()> {
    let id = Dataset::open(alone)?.snapshot()?.captures().next().context("nothing was stored")?.id;
    let sum = format!("select sum(cycles) from instruction_costs where capture_id = {id}");
    for (name, command, argument) in [
        ("hotspots --capture", "hotspots", format!("--capture={id}")),
        ("hotspots --label", "hotspots", "--label=run=1".to_owned()),
        ("sql, where capture_id =", "sql", sum),
    ] {
        let time = |dataset| {
            fastest(rounds, || {
                let mut query = wavelake(command, dataset);
                query.arg(&argument);
                Ok(query)
            })
        };
        println!("  {name:36}{:>9.1} ms, and {:.1} ms with that capture alone", time(many)?, time(alone)?);
    }
    Ok(())
}

pub fn make_capture(input: &Path, number: u32) -> Result<PathBuf> {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/trace/generated");
    let folder = input.join(format!("run{number}"));
    fs::create_dir_all(&folder)?;
    for name in FILES {
        fs::copy(example.join(format!("1000_{name}")), folder.join(format!("{number}_{name}")))?;
    }
    Ok(folder)
}

pub fn wavelake(command: &str, path: &Path) -> Command {
    let mut wavelake = Command::new(env!("CARGO_BIN_EXE_wavelake"));
    wavelake.arg(command).arg(path);
    wavelake
}

pub fn ingest(input: &Path, dataset: &Path) -> Command {
    let mut ingest = wavelake("ingest", input);
    ingest.arg("-o").arg(dataset);
    ingest
}

/// In milliseconds.
pub fn fastest(rounds: u32, command: impl Fn() -> Result<Command>) -> Result<f64> {
    let time = (0..rounds).try_fold(Duration::MAX, |fastest, _| anyhow::Ok(fastest.min(run(&mut command()?)?.0)))?;
    Ok(time.as_secs_f64() * 1e3)
}

/// In seconds. An ingest of small captures mostly waits for the disk, so its CPU time is given too.
#[derive(Clone, Copy, Default)]
struct Cost {
    elapsed: f64,
    cpu: f64,
}

impl Cost {
    fn of(command: &mut Command) -> Result<Self> {
        let before = cpu_of_children();
        let elapsed = run(command)?.0.as_secs_f64();
        Ok(Self { elapsed, cpu: cpu_of_children() - before })
    }

    fn plus(self, other: Self) -> Self {
        Self { elapsed: self.elapsed + other.elapsed, cpu: self.cpu + other.cpu }
    }

    fn print(self, name: &str, captures: u32) {
        let [elapsed, cpu] = [self.elapsed, self.cpu].map(|seconds| seconds * 1e3 / f64::from(captures));
        println!("  {name:36}{:>9.1} s: {elapsed:.1} ms a capture, and {cpu:.1} ms of CPU", self.elapsed);
    }
}

/// Only Linux says: `cutime` and `cstime`, in hundredths of a second.
fn cpu_of_children() -> f64 {
    let stat = fs::read_to_string("/proc/self/stat").unwrap_or_default();
    let ticks =
        |(_, fields): (_, &str)| fields.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<f64>().ok()).sum();
    stat.rsplit_once(") ").and_then(ticks).map_or(f64::NAN, |ticks: f64| ticks / 100.0)
}
