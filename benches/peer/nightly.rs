//! `trend` and `regressions` over many captures, beside DuckDB computing the same rows from `instruction_stats`.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::Bench;
use crate::interface::after;
use crate::many_captures::{USUAL_CAPTURES, ingest, make_capture};
use crate::process::{self, fastest, python, wavelake};
use crate::table::{Figures, Row, duration};

const CAPTURES_A_RUN: u32 = 10;

/// Whether the newest run is the slower one is chance, so `regressions` is told to give its lines either way.
const QUERIES: [(&str, &[&str]); 2] = [("trend", &["--by=run"]), ("regressions", &["--by=run", "--above=-100"])];

/// DuckDB runs the query's own SQL, after working out the totals that ingest has stored.
const TOTALS: &str = "
create or replace temp table kernel_totals as
select
    capture_id, kernel_id, grid_size, workgroup_size, 1 as calls, null::bigint as samples,
    0 as plain_calls, null::double as mean_plain_ns, 0 as serialized_calls, null::double as mean_serialized_ns,
    spans, mean_span, complete_waves,
    cycles / complete_waves as cycles_per_wave, hits / complete_waves as instructions_per_wave
from (select capture_id, dispatch_id, sum(latency + idle) as cycles, sum(hits) as hits from instruction_stats group by all)
join dispatches using (capture_id, dispatch_id)
join (
    select
        capture_id, dispatch_id, count(*) as spans, avg(end_time - begin_time) as mean_span,
        sum(complete_waves) as complete_waves
    from traces group by all
) using (capture_id, dispatch_id);
-- Each kernel is launched once in a capture, so it has one size.
create or replace temp view size_totals as from kernel_totals;
";

pub fn measure(bench: &Bench, size: u64) -> Result<()> {
    let (dataset, count) = (crate::scratch()?, USUAL_CAPTURES * u32::try_from(size)?);
    for last in (CAPTURES_A_RUN..=count).step_by(CAPTURES_A_RUN as usize) {
        let input = crate::scratch()?;
        for number in last + 1 - CAPTURES_A_RUN..=last {
            let capture = make_capture(input.path(), number)?;
            // The newest run has one engine less, so that its figures differ.
            if last == count {
                fs::remove_file(capture.join(format!("{number}_4242_shader_engine_0_2.att")))?;
            }
        }
        process::run(ingest(input.path(), dataset.path()).args(["--rollups-only", &format!("--label=run={last}")]))?;
    }
    QUERIES.iter().try_for_each(|(name, options)| compare(bench, name, options, dataset.path(), count))
}

fn compare(bench: &Bench, name: &str, options: &[&str], dataset: &Path, count: u32) -> Result<()> {
    let query = || {
        let mut query = wavelake(name, dataset);
        query.args(options).arg("--format=json");
        query
    };
    let sql = process::run(query().arg("--show-sql"))?.stdout;
    let rows: Value = serde_json::from_str(&process::run(&mut query())?.stdout)?;
    let duckdb = python("duckdb_sql", bench.rounds, after(dataset, &[&format!("{TOTALS}{sql}")]))?;
    let (theirs, their_rows) = (duckdb.times[0], &duckdb.results[0]);
    ensure!(rows.get(0).is_some() && rows == *their_rows, "{name} gave {rows}, and DuckDB {their_rows}");

    let row = Row {
        path: &format!("`{name}`"),
        input: &format!("{count} small captures"),
        peer: &format!("DuckDB computing the same, {}", duration(theirs)),
        goal: Figures::ratio(2.0),
    };
    row.print(Figures::time(fastest(bench.rounds, || process::time(&mut query()))?).against(theirs));
    Ok(())
}
