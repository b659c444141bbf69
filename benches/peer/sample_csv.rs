//! A whole ingest of a generated CSV of stochastic PC samples, beside DuckDB copying it to Parquet. Two threads each.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use wavelake::model::{Enumeration, InstructionType, StallReason};

use crate::Bench;
use crate::ingest::FLAT_MEMORY;
use crate::interface::{Ingest, rows};
use crate::process::python;
use crate::table::{Figures, Row, duration, megabytes, millions};

pub const SITES: usize = 4000;
pub const SAMPLES_A_DISPATCH: u64 = 20_000;

const USUAL_SAMPLES: u64 = 2_000_000;

pub fn measure(bench: &Bench, size: u64) -> Result<()> {
    let (scratch, copy, samples) = (crate::scratch()?, crate::scratch()?, size * USUAL_SAMPLES);
    let input = scratch.path().join("generated.csv");
    generate(&input, samples, bench.seed)?;
    let duckdb = python("duckdb_copy", bench.rounds, [&input, &copy.path().join("samples.parquet")])?.times[0];
    ensure!(rows(copy.path())? == samples, "DuckDB did not copy all {samples} samples");

    let job = Ingest { input: &input, threads: 2, stores: ("pc_samples", samples) };
    let row = Row {
        path: "PC sample CSV import, two threads",
        input: &format!("{}, {}", millions(samples, "generated samples"), megabytes(input.metadata()?.len())),
        peer: &format!("DuckDB copying it to Parquet, {}", duration(duckdb)),
        goal: Figures { ratio: Some(2.0), ..FLAT_MEMORY },
    };
    row.print_each(bench, |interface| Ok(interface.ingest(&job, bench.rounds)?.map(|ours| ours.against(duckdb))))
}

/// In rocprofv3's layout: a few sites are hot, times are only roughly in order, and one wave in eight has diverged.
fn generate(path: &Path, samples: u64, seed: u64) -> Result<()> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let sites = (0..SITES).map(site).map(|(text, source)| format!("\"{text}\",\"{source}\"")).collect::<Vec<_>>();
    let types = spelled::<InstructionType>("TYPE");
    let reasons = spelled::<StallReason>("NOT_ISSUED_REASON");
    let mut file = BufWriter::with_capacity(1 << 20, File::create(path)?);
    let columns = "Sample_Timestamp Exec_Mask Dispatch_Id Instruction Instruction_Comment Correlation_Id \
                   Wave_Issued_Instruction Instruction_Type Stall_Reason Wave_Count";
    writeln!(file, "\"{}\"", columns.replace(' ', "\",\""))?;
    for number in 0..samples {
        let time = 400_000_000_000_000 + number * 50 + random.random_range(0..100_000);
        let mask = if random.random_ratio(1, 8) { random.random() } else { u64::MAX };
        let dispatch = 1 + number / SAMPLES_A_DISPATCH;
        let site = &sites[(random.random::<f64>().powi(3) * SITES as f64) as usize];
        let (issued, kind, reason) = if random.random_ratio(1, 4) {
            (1, &types[random.random_range(1..8)], &reasons[StallReason::OtherWait.index()])
        } else {
            (0, &types[InstructionType::NoInst.index()], &reasons[random.random_range(1..8)])
        };
        let waves = random.random_range(1..=32);
        writeln!(file, "{time},{mask},{dispatch},{site},{dispatch},{issued},{kind},{reason},{waves}")?;
    }
    Ok(file.into_inner()?.sync_all()?)
}

/// The instruction and its source. Every third is inlined.
pub fn site(number: usize) -> (String, String) {
    let (low, high) = (number % 250, number / 250);
    let text = match number % 4 {
        0 => format!("global_load_dwordx2 v[{low}:{}], v[2:3], off offset:{}", low + 1, high * 64),
        1 => format!("s_waitcnt vmcnt({})", low % 16),
        _ => format!("v_fma_f32 v{low}, v{high}, s4, v{low}"),
    };
    let inlined =
        if number.is_multiple_of(3) { format!("/src/generated/include/tile.h:{} -> ", 1 + low) } else { "".into() };
    (text, format!("{inlined}/src/generated/kernels/attention.hip:{}", 1 + number / 5))
}

pub fn spelled<T: Enumeration>(kind: &str) -> Vec<String> {
    T::NAMES
        .iter()
        .map(|name| format!("\"ROCPROFILER_PC_SAMPLING_INSTRUCTION_{kind}_{}\"", name.to_uppercase()))
        .collect()
}
