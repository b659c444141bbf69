//! A whole ingest of a generated CSV of stochastic PC samples, beside DuckDB copying it to Parquet. Two threads each.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use wavelake::model::{Enumeration, InstructionType, StallReason};

use crate::ingest::{rows, run};

pub const SITES: usize = 4000;
pub const SAMPLES_A_DISPATCH: u64 = 20_000;

/// DuckDB would take the masks for floating point. It prints the seconds of the copy alone, without Python's start.
const DUCKDB: &str = "
import duckdb, sys, time
duckdb.execute('set threads = 2; set enable_progress_bar = false')
start = time.perf_counter()
duckdb.read_csv(sys.argv[1], dtype={'Exec_Mask': 'ubigint'}).to_parquet(sys.argv[2])
print(time.perf_counter() - start)
";

pub fn compare(samples: u64, rounds: u32) -> Result<()> {
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let [input, dataset, copy] = ["generated.csv", "dataset", "copy"].map(|name| scratch.path().join(name));
    generate(&input, samples)?;
    fs::create_dir(&copy)?;

    let (mut ours, mut theirs, mut peak_bytes) = (Duration::MAX, Duration::MAX, None);
    for _ in 0..rounds {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavelake"));
        let (time, bytes) = run(command.arg("ingest").arg(&input).arg("-o").arg(&dataset).args(["--threads", "2"]))?;
        (ours, peak_bytes) = (ours.min(time), peak_bytes.max(bytes));
        theirs = theirs.min(duckdb(&input, &copy.join("samples.parquet"))?);
        let stored = [rows(&dataset.join("pc_samples"))?, rows(&copy)?];
        ensure!(stored == [samples; 2], "wavelake and DuckDB stored {stored:?} samples, not {samples}");
        fs::remove_dir_all(&dataset)?;
    }
    let memory = peak_bytes.map_or("unknown".into(), |bytes| format!("{} MB", bytes / 1_000_000));
    println!(
        "sample CSV of {samples} rows and {} MB, 2 threads: wavelake {ours:.2?}, DuckDB {theirs:.2?}, {:.2}x; \
         peak memory {memory}",
        input.metadata()?.len() / 1_000_000,
        theirs.div_duration_f64(ours),
    );
    Ok(())
}

fn duckdb(input: &Path, output: &Path) -> Result<Duration> {
    let result = Command::new("python3").args(["-c", DUCKDB]).args([input, output]).output().context("no python3")?;
    ensure!(result.status.success(), "DuckDB failed: {}", String::from_utf8_lossy(&result.stderr));
    Ok(Duration::from_secs_f64(String::from_utf8(result.stdout)?.trim().parse()?))
}

/// In rocprofv3's layout: a few sites are hot, times are only roughly in order, and one wave in eight has diverged.
fn generate(path: &Path, samples: u64) -> Result<()> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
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
