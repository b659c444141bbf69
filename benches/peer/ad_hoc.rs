//! Ten typical statements, beside DuckDB on the same files. Their rows must agree.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use itertools::{Itertools, izip};
use serde_json::Value;

use crate::Bench;
use crate::interface::{Interface, after};
use crate::process::{self, python, wavelake};
use crate::table::{Figures, Row, duration, millions};

/// Statements that look at one place get it from a wave that the seed picks, among those of at least the mean length.
const STATEMENTS: [(&str, &str); 10] = [
    (
        "by category",
        "select category, count(*) as hits, sum(duration) as cycles from instructions group by 1 order by 1",
    ),
    (
        "by instruction",
        "select capture_id, code_id, count(*) as hits, sum(stall) as stall from instructions \
         group by 1, 2 order by 4 desc, 1, 2 limit 20",
    ),
    ("long stalls", "select count(*) as hits, max(duration) as longest from instructions where stall > 1000"),
    (
        "the longest",
        "select capture_id, wave_id, seq, duration from instructions order by duration desc, 1, 2, 3 limit 20",
    ),
    (
        "join to code",
        "select c.opcode, sum(i.duration) as cycles from instructions i \
         join code c on c.capture_id = i.capture_id and c.code_id = i.code_id group by 1 order by 2 desc, 1 limit 20",
    ),
    (
        "join to waves",
        "select w.shader_engine, w.simd, s.state, sum(s.duration) as cycles from wave_states s \
         join waves w on w.capture_id = s.capture_id and w.wave_id = s.wave_id group by 1, 2, 3 order by 1, 2, 3",
    ),
    (
        "window in a trace",
        "select code_id, max(period) as longest from ( \
           select i.code_id, i.time - lag(i.time) over (partition by i.wave_id, i.code_id order by i.seq) as period \
           from instructions i join waves w on w.capture_id = i.capture_id and w.wave_id = i.wave_id \
           where i.capture_id = {capture_id} and w.trace_id = {trace_id} \
         ) as passes group by 1 order by 2 desc nulls last, 1 limit 20",
    ),
    (
        "window over barriers",
        "select max(gap) as longest, count(gap) as gaps from ( \
           select i.time - lag(i.time) over (partition by i.capture_id, i.wave_id order by i.seq) as gap \
           from instructions i join code c on c.capture_id = i.capture_id and c.code_id = i.code_id \
           where c.class = 'barrier' \
         ) as gaps",
    ),
    (
        "one wave",
        "select seq, time, code_id, stall, duration from instructions \
         where capture_id = {capture_id} and wave_id = {wave_id} order by seq limit 1000",
    ),
    (
        "a time range",
        "select category, count(*) as hits from instructions \
         where time between {begin_time} and {begin_time} + 10000 group by 1 order by 1",
    ),
];

pub fn measure(bench: &Bench, size: u64) -> Result<()> {
    let repeated = bench.corpus.repeated(size)?;
    let dataset = repeated.dataset()?;
    let statements = statements(dataset, bench.seed)?;
    let statements = statements.iter().map(String::as_str).collect_vec();
    let duckdb = python("duckdb_sql", bench.rounds, after(dataset, &statements))?;
    for (sql, theirs) in statements.iter().zip(&duckdb.results) {
        let ours = answer(dataset, sql)?;
        ensure!(ours == *theirs, "`{sql}` gave {ours}, and DuckDB {theirs}");
    }

    // The first round imports DuckDB.
    let start = python("duckdb_start", bench.rounds + 1, None::<&str>)?.times[0];
    let input = &millions(repeated.instructions, "instructions");
    let peer = &format!("DuckDB, {}", duration(duckdb.times.iter().sum()));
    let mut worst = Vec::new();
    Row { path: "Ten ad-hoc queries together", input, peer, goal: Figures::ratio(1.0) }.print_each(
        bench,
        |interface| {
            let ours = interface.sql(dataset, &statements, bench.rounds)?;
            // The command starts an engine for each statement, so DuckDB does too.
            let start = if interface == Interface::Command { start } else { Duration::ZERO };
            let theirs = duckdb.times.iter().map(|&time| start + time).collect_vec();
            let each = izip!(STATEMENTS, &ours, &theirs);
            let mut each =
                each.map(|((name, _), &ours, &theirs)| format!("{name} {} ({})", duration(ours), duration(theirs)));
            eprintln!("{interface:?} (DuckDB): {}", each.join(", "));
            let ratios = theirs.iter().zip(&ours).map(|(theirs, ours)| theirs.div_duration_f64(*ours));
            worst.push(ratios.reduce(f64::min).map(Figures::ratio));
            Ok(Some(Figures::time(ours.iter().sum()).against(theirs.iter().sum())))
        },
    )?;
    let mut worst = worst.into_iter();
    Row { path: "The one of them that compares worst", input, peer: "DuckDB", goal: Figures::ratio(1.0 / 1.5) }
        .print_each(bench, |_| Ok(worst.next().flatten()))
}

fn statements(dataset: &Path, seed: u64) -> Result<Vec<String>> {
    let waves = "select capture_id, trace_id, wave_id, begin_time from waves \
                 where instruction_count >= (select avg(instruction_count) from waves) order by capture_id, wave_id";
    let waves: Vec<serde_json::Map<String, Value>> = serde_json::from_value(answer(dataset, waves)?)?;
    ensure!(!waves.is_empty(), "the dataset has no waves");
    let wave = &waves[seed as usize % waves.len()];
    let fill = |sql: String, (name, value): (&String, &Value)| sql.replace(&format!("{{{name}}}"), &value.to_string());
    Ok(STATEMENTS.iter().map(|(_, sql)| wave.iter().fold(sql.to_string(), fill)).collect())
}

fn answer(dataset: &Path, sql: &str) -> Result<Value> {
    Ok(serde_json::from_str(&process::run(wavelake("sql", dataset).args([sql, "--format=json"]))?.stdout)?)
}
