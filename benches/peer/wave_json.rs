//! A whole ingest of decoded traces, beside `json.load` and pandas reading the same wave files.

use anyhow::{Context, Result};
use itertools::Itertools;

use crate::Bench;
use crate::corpus::{copy_into, files};
use crate::ingest::FLAT_MEMORY;
use crate::interface::Ingest;
use crate::process::python;
use crate::table::{Figures, Row, duration, millions};

const USUAL_INSTRUCTIONS: u64 = 10_000_000;

/// The captures' `ui_output_*` folders are repeated under other dispatch numbers. pandas reads each once.
pub fn measure(bench: &Bench, size: u64) -> Result<()> {
    let waves = bench.corpus.captures().flat_map(|capture| &capture.viewer_folders).flat_map(|it| it.wave_files());
    let folders = waves.filter_map(|(_, file)| file.path.parent()).unique().collect_vec();
    let pandas = python("pandas_waves", bench.rounds, &folders)?;
    let once = pandas.results[0].as_u64().filter(|&rows| rows > 0).context("the captures hold no wave files")?;

    let (input, repeats) = (crate::scratch()?, (size * USUAL_INSTRUCTIONS).div_ceil(once));
    for ((number, folder), dispatch) in folders.iter().enumerate().cartesian_product(1..=repeats) {
        let copy = input.path().join(format!("{number}/ui_output_agent_{number}_dispatch_{dispatch}"));
        files(folder).try_for_each(|file| copy_into(&file, &copy))?;
    }
    let theirs = pandas.times[0].mul_f64(repeats as f64);
    let job = Ingest { input: input.path(), threads: 2, stores: ("instructions", once * repeats) };
    let row = Row {
        path: "Wave JSON import, two threads",
        input: &millions(once * repeats, "real instructions"),
        peer: &format!("`json.load` and pandas, {}", duration(theirs)),
        goal: Figures { ratio: Some(30.0), ..FLAT_MEMORY },
    };
    row.print_each(bench, |interface| Ok(interface.ingest(&job, bench.rounds)?.map(|ours| ours.against(theirs))))
}
