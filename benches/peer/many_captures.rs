//! How ingests and answers scale with the number of captures in a dataset.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use wavelake::dataset::Dataset;

use crate::Bench;
use crate::generated::example_file;
use crate::process::{self, fastest, wavelake};
use crate::table::{Figures, Row, duration};

pub const USUAL_CAPTURES: u32 = 1000;

/// One dispatch of the generated example. Under another process id it is another capture.
const FILES: [&str; 3] = ["4242_shader_engine_0_2.att", "4242_shader_engine_1_2.att", "gfx942_code_object_id_2.out"];

pub fn measure(bench: &Bench, size: u64) -> Result<()> {
    let (scratch, count) = (crate::scratch()?, USUAL_CAPTURES * u32::try_from(size)?);
    let [input, alone, one_by_one, at_once, script] =
        ["input", "alone", "one-by-one", "at-once", "first.sql"].map(|name| scratch.path().join(name));
    let print = |path: &str, peer: &str, time| {
        Row { path, input: &format!("{count} small captures"), peer, goal: Figures::NONE }.print(Figures::time(time));
    };

    let mut singly = Duration::ZERO;
    for number in 1..=count {
        let (capture, label) = (make_capture(&input, number)?, format!("--label=run={number}"));
        singly += process::time(ingest(&capture, &one_by_one).arg(&label))?;
        if number == 1 {
            process::run(ingest(&capture, &alone).arg(&label))?;
        }
    }
    print("Ingest with a process for each, a capture", "", singly / count);
    print("Ingest in one process, a capture", "", process::time(&mut ingest(&input, &at_once))? / count);
    for dataset in [&at_once, &one_by_one] {
        let stored = Dataset::open(dataset)?.snapshot()?.captures().len();
        ensure!(stored == count as usize, "{} has {stored} captures, not {count}", dataset.display());
    }

    fs::write(&script, "select count(*) from captures;")?;
    let shell = fastest(bench.rounds, || process::time(wavelake("shell", &one_by_one).stdin(File::open(&script)?)))?;
    print("The shell, up to its first answer", "", shell);

    let id = Dataset::open(&alone)?.snapshot()?.captures().next().context("nothing was stored")?.id;
    let hotspots =
        |dataset| fastest(bench.rounds, || process::time(wavelake("hotspots", dataset).arg(format!("--capture={id}"))));
    print(
        "`hotspots --capture`",
        &format!("That capture alone, {}", duration(hotspots(&alone)?)),
        hotspots(&one_by_one)?,
    );
    print(
        "`hotspots` over them all",
        "",
        fastest(bench.rounds, || process::time(&mut wavelake("hotspots", &at_once)))?,
    );
    Ok(())
}

pub fn make_capture(input: &Path, number: u32) -> Result<PathBuf> {
    let folder = input.join(format!("run{number}"));
    fs::create_dir_all(&folder)?;
    for name in FILES {
        fs::copy(example_file(name), folder.join(format!("{number}_{name}")))?;
    }
    Ok(folder)
}

pub fn ingest(input: &Path, dataset: &Path) -> Command {
    let mut ingest = wavelake("ingest", input);
    ingest.arg("-o").arg(dataset);
    ingest
}
