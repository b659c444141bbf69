//! `trend` and `regressions` over many captures, beside DuckDB computing the same rows from `instruction_stats`.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::ingest::run;
use crate::many_captures::{fastest, ingest, make_capture, wavelake};

const CAPTURES_A_RUN: u32 = 10;

/// Whether the newest run is the slower one is chance, so `regressions` is told to give its lines either way.
const QUERIES: [(&str, &[&str]); 2] = [("trend", &["--by=run"]), ("regressions", &["--by=run", "--above=-100"])];

/// DuckDB runs the query's own SQL, with totals that it works out once. Python's start and the views are not timed.
const DUCKDB: &str = r#"
import duckdb, json, os, sys, time
os.chdir(sys.argv[1])
duckdb.execute("set threads = 2; set enable_progress_bar = false")
for table in os.listdir():
    if os.path.isdir(table) and not table.startswith("_") and table not in ("kernel_totals", "size_totals"):
        duckdb.execute(f"create view {table} as from '{table}/*.parquet'")
start = time.perf_counter()
duckdb.execute("""
    create table sums as
    select capture_id, dispatch_id, sum(latency + idle) as cycles, sum(hits) as hits
    from instruction_stats group by all""")
summed = time.perf_counter()
duckdb.execute("""
    create table kernel_totals as
    select
        capture_id, kernel_id, grid_size, workgroup_size, 1 as calls, null::bigint as samples,
        0 as plain_calls, null::double as mean_plain_ns, 0 as serialized_calls, null::double as mean_serialized_ns,
        spans, mean_span, complete_waves,
        cycles / complete_waves as cycles_per_wave, hits / complete_waves as instructions_per_wave
    from sums
    join dispatches using (capture_id, dispatch_id)
    join (
        select
            capture_id, dispatch_id, count(*) as spans, avg(end_time - begin_time) as mean_span,
            sum(complete_waves) as complete_waves
        from traces group by all
    ) using (capture_id, dispatch_id);
    -- Each kernel is launched once in a capture, so it has one size.
    create view size_totals as from kernel_totals""")
result = duckdb.sql(sys.argv[2])
rows = [dict(zip(result.columns, row)) for row in result.fetchall()]
print(json.dumps({"ms": (time.perf_counter() - start) * 1e3, "sum_ms": (summed - start) * 1e3, "rows": rows}))
"#;

#[derive(Deserialize)]
struct Peer {
    ms: f64,
    sum_ms: f64,
    rows: Value,
}

pub fn compare(mut counts: Vec<u32>, rounds: u32) -> Result<()> {
    counts.sort();
    counts.dedup();
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let (input, dataset) = (scratch.path().join("input"), scratch.path().join("dataset"));
    let mut made = 0;
    for count in counts {
        while made < count {
            let last = count.min(made + CAPTURES_A_RUN);
            for number in made + 1..=last {
                let capture = make_capture(&input, number)?;
                // The newest run has one engine less, so that its figures differ.
                if last == count {
                    fs::remove_file(capture.join(format!("{number}_4242_shader_engine_0_2.att")))?;
                }
            }
            run(ingest(&input, &dataset).args(["--rollups-only", &format!("--label=run={last}")]))?;
            fs::remove_dir_all(&input)?;
            made = last;
        }
        QUERIES.iter().try_for_each(|(name, options)| compare_query(name, options, &dataset, count, rounds))?;
    }
    Ok(())
}

fn compare_query(name: &str, options: &[&str], dataset: &Path, count: u32, rounds: u32) -> Result<()> {
    let query = || {
        let mut query = wavelake(name, dataset);
        query.args(options).arg("--format=json");
        query
    };
    let (sql, rows) = (output(query().arg("--show-sql"))?, serde_json::from_str::<Value>(&output(&mut query())?)?);
    ensure!(rows.get(0).is_some(), "{name} has no rows; it takes more than {CAPTURES_A_RUN} captures");
    let ours = fastest(rounds, || Ok(query()))?;
    let (mut theirs, mut sum) = (f64::MAX, f64::MAX);
    for _ in 0..rounds {
        let peer: Peer =
            serde_json::from_str(&output(Command::new("python3").args(["-c", DUCKDB]).arg(dataset).arg(&sql))?)?;
        ensure!(peer.rows == rows, "{name} gave {rows}, and DuckDB {}", peer.rows);
        (theirs, sum) = (theirs.min(peer.ms), sum.min(peer.sum_ms));
    }
    println!(
        "{name} of {count} captures: wavelake {ours:.0} ms, DuckDB {theirs:.0} ms, {:.2}x; \
         DuckDB's sum over instruction_stats alone {sum:.0} ms",
        theirs / ours
    );
    Ok(())
}

fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let result = command.output().with_context(|| format!("cannot run {program}"))?;
    ensure!(result.status.success(), "{program} failed: {}", String::from_utf8_lossy(&result.stderr));
    Ok(String::from_utf8(result.stdout)?)
}
