//! The disassembly of a launch with its totals, which both of rocprof's CSV files hold.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use itertools::Itertools;
use serde::Deserialize;

use super::Request;
use crate::query::output::say;
use crate::query::{Filters, Session};

/// A launch that has totals.
#[derive(Debug, Deserialize)]
pub struct Launch {
    pub capture_id: i64,
    pub dispatch_id: Option<i64>,
    pub kernel: Option<String>,
    /// One of its traces, or else a file with its code.
    pub file: Option<String>,
    /// Executions with no certain address.
    unplaced: i64,
}

#[derive(Debug, Deserialize)]
pub struct Instruction {
    code_id: i64,
    pub code_object_id: Option<i64>,
    pub vaddr: Option<i64>,
    pub function_symbol: Option<String>,
    pub text: String,
    /// Inline frames, as rocprofv3 writes them.
    pub source: String,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Totals {
    pub hits: i64,
    pub latency: Option<i64>,
    pub stall: Option<i64>,
    pub idle: Option<i64>,
}

pub struct Row<'a> {
    pub instruction: &'a Instruction,
    pub totals: Totals,
    /// The symbol of the function that starts here.
    pub label: Option<&'a str>,
}

#[derive(Deserialize)]
struct Hit {
    dispatch_id: Option<i64>,
    code_id: i64,
    #[serde(flatten)]
    totals: Totals,
}

const LAUNCHES: &str = "with totals as (
    select
        s.capture_id, s.dispatch_id, min(c.kernel_id) as kernel_id, min(o.file) as code_file,
        sum(case when s.code_id is null then s.hits else 0 end) as unplaced
    from instruction_stats s
    left join code c on c.capture_id = s.capture_id and c.code_id = s.code_id
    left join code_objects o on o.capture_id = c.capture_id and o.code_object_id = c.code_object_id
    where s.hits > 0
    group by s.capture_id, s.dispatch_id
    having count(s.code_id) > 0
)
select t.capture_id, t.dispatch_id, k.kernel, coalesce(f.trace_file, t.code_file) as file, t.unplaced
from totals t
left join dispatch_kernels d on d.capture_id = t.capture_id and d.dispatch_id is not distinct from t.dispatch_id
left join (select capture_id, dispatch_id, min(file) as trace_file from traces group by capture_id, dispatch_id) f
    on f.capture_id = t.capture_id and f.dispatch_id is not distinct from t.dispatch_id
join chosen_kernels k
    on k.capture_id = t.capture_id and coalesce(k.kernel_id, -1) = coalesce(d.kernel_id, t.kernel_id, -1)
order by t.capture_id, t.dispatch_id nulls first";

const INSTRUCTIONS: &str = "with sources as (
    select code_id, string_agg(concat(file, ':', coalesce(cast(line as varchar), '?')), ' -> ' order by depth) as source
    from source_mappings
    where file is not null
    group by code_id
)
select c.code_id, code_object_id, vaddr, function_symbol, text, coalesce(source, '') as source
from code c
left join sources s on s.code_id = c.code_id
order by code_object_id nulls first, vaddr, c.code_id";

const HITS: &str = "select
    dispatch_id, code_id, sum(hits) as hits, sum(latency) as latency, sum(stall) as stall, sum(idle) as idle
from instruction_stats
where hits > 0 and code_id is not null";

/// Writes a file for each chosen launch. `names` gives their default names, and `render` the text of one.
pub fn write_each(
    session: &mut Session,
    request: &Request,
    names: impl FnOnce(&[Launch]) -> Vec<String>,
    render: impl Fn(&[Row]) -> Result<String>,
) -> Result<()> {
    let launches = launches(session, request)?;
    let is_chosen = |launch: &Launch| {
        request.dispatches.is_empty() || launch.dispatch_id.is_some_and(|id| request.dispatches.contains(&id))
    };
    let (chosen, names): (Vec<_>, Vec<_>) =
        launches.iter().zip(names(&launches)).filter(|(launch, _)| is_chosen(launch)).unzip();
    let jobs = chosen.into_iter().zip(request.files.places(&names)?).collect_vec();

    for jobs in jobs.chunk_by(|(a, _), (b, _)| a.capture_id == b.capture_id) {
        let capture = Filters { captures: vec![jobs[0].0.capture_id], ..Filters::default() };
        let code: Vec<Instruction> = session.filtered(INSTRUCTIONS, &capture)?.records().try_collect()?;
        let ids = jobs.iter().map(|(launch, _)| launch.dispatch_id.unwrap_or(-1)).join(", ");
        let sql = format!("{HITS} and coalesce(dispatch_id, -1) in ({ids}) group by 1, 2 order by 1 nulls first");
        let mut answer = session.filtered(&sql, &capture)?;
        let mut hits = answer.records::<Hit>().peekable();
        for (launch, place) in jobs {
            let own =
                hits.peeking_take_while(|hit| !hit.as_ref().is_ok_and(|hit| hit.dispatch_id != launch.dispatch_id));
            let text = render(&rows(&code, &own.map_ok(|hit| (hit.code_id, hit.totals)).try_collect()?))?;
            place.write(|out| Ok(out.write_text(&text)?))?;
            if launch.unplaced > 0 {
                say("warning", &format!("it leaves out {} executions with no certain address", launch.unplaced));
            }
        }
    }
    Ok(())
}

/// Those that pass the filters. Each dispatch that was asked for is among them.
fn launches(session: &mut Session, request: &Request) -> Result<Vec<Launch>> {
    let mut answer = session.filtered(LAUNCHES, &request.filters)?;
    let launches: Vec<Launch> = answer.records().try_collect()?;
    if launches.is_empty() {
        let needed = "this format needs a thread trace (`rocprofv3 --att`) with its code";
        bail!(session.why_empty(&answer, &request.filters, needed)?);
    }
    let ids = || launches.iter().filter_map(|launch| launch.dispatch_id);
    if let Some(absent) = request.dispatches.iter().find(|&asked| !ids().contains(asked)) {
        bail!("dispatch {absent} has no traced code; these have: [{}]", ids().sorted().dedup().format(", "));
    }
    answer.warning().inspect(|warning| say("warning", warning));
    Ok(launches)
}

/// All of each function that was hit, and of code outside any symbol only what ran.
fn rows<'a>(code: &'a [Instruction], hits: &HashMap<i64, Totals>) -> Vec<Row<'a>> {
    let function = |it: &'a Instruction| Some((it.code_object_id, it.function_symbol.as_deref()?));
    let touched: HashSet<_> = code.iter().filter(|it| hits.contains_key(&it.code_id)).filter_map(function).collect();
    let zero = |measure: fn(&Totals) -> Option<i64>| hits.values().find_map(measure).map(|_| 0);
    let unhit = Totals { hits: 0, latency: Some(0), stall: zero(|it| it.stall), idle: zero(|it| it.idle) };
    let mut labelled = HashSet::new();
    let row = |instruction: &'a Instruction| {
        let function = function(instruction).filter(|function| touched.contains(function));
        let totals = hits.get(&instruction.code_id).copied().or(function.map(|_| unhit))?;
        let label = function.filter(|&function| labelled.insert(function)).map(|(_, symbol)| symbol);
        Some(Row { instruction, totals, label })
    };
    code.iter().filter_map(row).collect()
}
