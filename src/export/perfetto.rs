//! The JSON trace event format, which Perfetto opens. A trace is a process, a wave slot is a thread, and a cycle is
//! shown as a nanosecond. Its events need no order, so the long tables stream through.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Write;

use anyhow::{Result, bail};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use serde::Deserialize;

use super::Request;
use super::files::short_name;
use crate::query::output::say;
use crate::query::output::text::printable;
use crate::query::{Answer, Session};
use crate::report::{Trace, rows};

pub fn write(session: &mut Session, request: &Request) -> Result<()> {
    let mut answer = Trace::ask(session, &request.filters)?;
    let mut traces: Vec<Trace> = answer.records().try_collect()?;
    if traces.is_empty() {
        bail!(session.why_empty(&answer, &request.filters, "--to perfetto needs a thread trace")?);
    }
    if let Some(id) = request.dispatches.iter().find(|&&id| traces.iter().all(|it| it.dispatch_id != Some(id))) {
        bail!("dispatch {id} has no trace");
    }
    let is_chosen = |id: Option<i64>| id.is_some_and(|id| request.dispatches.contains(&id));
    traces.retain(|trace| request.dispatches.is_empty() || is_chosen(trace.dispatch_id));
    traces.sort_by_key(|trace| (trace.capture_id, trace.trace_id));
    answer.warning().iter().for_each(|warning| say("warning", warning));

    request.files.write_one("perfetto.json", |out| {
        out.write_all(b"{\"displayTimeUnit\":\"ns\",\"traceEvents\":[")?;
        let mut events = Events { out, separator: "\n", processes: 0, threads: HashMap::default() };
        for traces in traces.chunk_by(|a, b| a.capture_id == b.capture_id) {
            Capture::start(session, &mut events, traces)?.write(request.states)?;
        }
        Ok(events.out.write_all(b"\n]}\n")?)
    })
}

/// A JSON string, with nothing in it that steers a terminal.
fn quoted(text: &str) -> String {
    printable(&serde_json::Value::from(text).to_string()).into_owned()
}

/// Cycles, written as the microseconds of that many nanoseconds.
struct Time(i64);

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cycles = self.0.max(0);
        write!(formatter, "{}.{:03}", cycles / 1000, cycles % 1000)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Track {
    process: usize,
    cu: i64,
    simd: i64,
    slot: i64,
    /// States do not nest in the passes of a loop, so they need a track of their own.
    of_states: bool,
}

/// Names are given as JSON strings.
struct Events<'a> {
    out: &'a mut dyn Write,
    separator: &'static str,
    processes: usize,
    threads: HashMap<Track, usize>,
}

impl Events<'_> {
    fn event(&mut self, process: usize, fields: fmt::Arguments) -> Result<()> {
        let separator = std::mem::replace(&mut self.separator, ",\n");
        Ok(write!(self.out, r#"{separator}{{"pid":{process},{fields}}}"#)?)
    }

    fn process(&mut self, name: &str) -> Result<usize> {
        self.processes += 1;
        let name = quoted(name);
        self.event(self.processes, format_args!(r#""ph":"M","name":"process_name","args":{{"name":{name}}}"#))?;
        Ok(self.processes)
    }

    /// Thread ids are unique in the file, and none is a process's id, which would make it the main thread.
    fn on_track(&mut self, track: Track, fields: fmt::Arguments) -> Result<()> {
        const FIRST_THREAD: usize = 1_000_000;
        let next = FIRST_THREAD + self.threads.len();
        let thread = *self.threads.entry(track).or_insert(next);
        let Track { process, cu, simd, slot, of_states } = track;
        if thread == next {
            let name = format!("CU {cu} SIMD {simd} slot {slot}{}", if of_states { " states" } else { "" });
            let fields = format_args!(r#""tid":{thread},"ph":"M","name":"thread_name","args":{{"name":"{name}"}}"#);
            self.event(process, fields)?;
        }
        self.event(process, format_args!(r#""tid":{thread},{fields}"#))
    }

    fn slice(&mut self, track: Track, begin: i64, cycles: i64, fields: fmt::Arguments) -> Result<()> {
        self.on_track(track, format_args!(r#""ph":"X","ts":{},"dur":{},{fields}"#, Time(begin), Time(cycles)))
    }

    /// The track is named by the name and the unit.
    fn count(&mut self, process: usize, name: &str, unit: &str, time: i64, value: i64) -> Result<()> {
        self.event(process, format_args!(r#""ph":"C","ts":{},"name":{name},"args":{{"{unit}":{value}}}"#, Time(time)))
    }
}

/// Writes the chosen traces of one capture.
struct Capture<'a, 'b> {
    session: &'a mut Session,
    events: &'a mut Events<'b>,
    id: i64,
    /// By `trace_id`, each with its process.
    traces: HashMap<i64, (usize, &'a Trace)>,
    /// By `wave_id`.
    tracks: HashMap<i64, Track>,
}

#[derive(Deserialize)]
struct Named {
    id: i64,
    name: String,
}

const LOOP_NAMES: &str = "select l.loop_id as id, concat_ws(
    ' ', 'loop', '0x' || to_hex(c.vaddr), regexp_replace(l.file, '.*/', '') || ':' || cast(l.first_line as varchar)
) as name
from loops l
join code c on c.capture_id = l.capture_id and c.code_id = l.code_id
where l.capture_id = $capture";

impl<'a, 'b> Capture<'a, 'b> {
    /// A trace comes once for each of its kernels.
    fn start(session: &'a mut Session, events: &'a mut Events<'b>, traces: &'a [Trace]) -> Result<Self> {
        let mut capture = Self { session, events, id: 0, traces: HashMap::default(), tracks: HashMap::default() };
        for same in traces.chunk_by(|a, b| a.trace_id == b.trace_id) {
            let Some(trace) = same.first() else { continue };
            let kernels = same.iter().filter_map(|it| it.kernel.as_deref()).map(short_name).unique();
            let numbers = [("dispatch", trace.dispatch_id), ("shader engine", trace.shader_engine)];
            let numbers = numbers.into_iter().filter_map(|(what, number)| Some(format!("{what} {}", number?)));
            let name = kernels.chain(numbers).chain([trace.capture.clone()]).join(", ");
            capture.id = trace.capture_id;
            capture.traces.insert(trace.trace_id, (capture.events.process(&name)?, trace));
        }
        Ok(capture)
    }

    fn write(mut self, states: bool) -> Result<()> {
        self.waves()?;
        self.loops()?;
        if states {
            self.states()?;
        }
        self.markers()?;
        self.occupancy()?;
        self.counters()
    }

    fn ask(&mut self, sql: &str) -> Result<Answer> {
        rows::bound(self.session, sql, &[("capture", self.id)])
    }

    fn select(&mut self, columns_from_table: &str) -> Result<Answer> {
        let answer = self.ask(&format!("select {columns_from_table} where capture_id = $capture"))?;
        answer.missing_detail().iter().for_each(|warning| say("warning", warning));
        Ok(answer)
    }

    fn waves(&mut self) -> Result<()> {
        let kernels = rows::all::<Named>(self.select("kernel_id as id, name from kernels")?)?;
        let kernels: HashMap<_, _> = kernels.into_iter().map(|it| (it.id, short_name(&it.name))).collect();
        let columns = "trace_id, wave_id, coalesce(kernel_id, -1), cu, simd, slot, begin_time, end_time from waves";
        rows::for_each(self.select(columns)?, |[trace, wave, kernel, cu, simd, slot, begin, end]| {
            let Some(&(process, _)) = self.traces.get(&trace) else { return Ok(()) };
            let track = Track { process, cu, simd, slot, of_states: false };
            self.tracks.insert(wave, track);
            let name = kernels.get(&kernel).map_or("wave", String::as_str);
            let fields = format_args!(r#""cat":"wave","name":"{name}","args":{{"wave_id":{wave}}}"#);
            self.events.slice(track, begin, end - begin, fields)
        })
    }

    fn loops(&mut self) -> Result<()> {
        let names = rows::all::<Named>(self.ask(LOOP_NAMES)?)?;
        let names: HashMap<_, _> = names.into_iter().map(|it| (it.id, quoted(&it.name))).collect();
        let passes = self.select("wave_id, loop_id, iteration, begin_time, cycles from loop_iterations")?;
        rows::for_each(passes, |[wave, loop_id, iteration, begin, cycles]| {
            let (Some(&track), Some(name)) = (self.tracks.get(&wave), names.get(&loop_id)) else { return Ok(()) };
            let fields = format_args!(r#""cat":"loop","name":{name},"args":{{"iteration":{iteration}}}"#);
            self.events.slice(track, begin, cycles, fields)
        })
    }

    fn states(&mut self) -> Result<()> {
        const NAMES: [&str; 5] = ["exec", "stall", "wait", "idle", "empty"];
        let cases = NAMES.iter().enumerate().map(|(number, name)| format!("when '{name}' then {number}")).join(" ");
        let states =
            self.select(&format!("wave_id, time, duration, case state {cases} else -1 end from wave_states"))?;
        rows::for_each(states, |[wave, time, duration, state]| {
            let (Some(&track), Some(name)) = (self.tracks.get(&wave), NAMES.get(state as usize)) else { return Ok(()) };
            let track = Track { of_states: true, ..track };
            self.events.slice(track, time, duration, format_args!(r#""cat":"state","name":"{name}""#))
        })
    }

    fn markers(&mut self) -> Result<()> {
        let markers = self.select("trace_id, cu, simd, slot, time, value from markers")?;
        rows::for_each(markers, |[trace, cu, simd, slot, time, value]| {
            let Some(&(process, _)) = self.traces.get(&trace) else { return Ok(()) };
            let fields = format_args!(r#""ph":"i","s":"t","ts":{},"cat":"marker","name":"{value:#x}""#, Time(time));
            self.events.on_track(Track { process, cu, simd, slot, of_states: false }, fields)
        })
    }

    fn occupancy(&mut self) -> Result<()> {
        let mut resident = HashMap::<_, i64>::default();
        rows::for_each(self.ask(include_str!("../../sql/export/resident_waves.sql"))?, |[trace, time, change]| {
            let Some(&(process, _)) = self.traces.get(&trace) else { return Ok(()) };
            let waves = resident.entry(trace).or_default();
            *waves += change;
            self.events.count(process, r#""resident""#, "waves", time, *waves)
        })
    }

    /// A sample counts the events before it, while a track holds a value until the next. So each is drawn from the
    /// start of its interval, and the samples that the hardware left out are drawn as 0.
    fn counters(&mut self) -> Result<()> {
        let names = Trace::counter_names(self.session, self.id)?;
        let traces: HashSet<_> = names.keys().map(|&(trace, _)| trace).collect();
        for trace in traces.into_iter().sorted() {
            let Some(&(process, facts)) = self.traces.get(&trace) else { continue };
            let interval = facts.counter_interval(self.session)?;
            let sql = "select counter, cu, time, value from trace_counters
                where capture_id = $capture and trace_id = $trace order by time";
            let samples = rows::bound(self.session, sql, &[("capture", self.id), ("trace", trace)])?;
            let mut tracks = BTreeMap::new();
            rows::for_each(samples, |[counter, cu, time, value]| {
                let named =
                    || quoted(&format!("{}, CU {cu},", names.get(&(trace, counter)).map_or("", String::as_str)));
                let (name, last) = tracks.entry((counter, cu)).or_insert_with(|| (named(), None));
                let mut begin = time - interval;
                match last.replace(time) {
                    Some(last) if begin - last > interval / 2 => self.events.count(process, name, "events", last, 0)?,
                    last => begin = last.unwrap_or(begin),
                }
                self.events.count(process, name, "events", begin, value)
            })?;
            for (name, last) in tracks.into_values() {
                self.events.count(process, &name, "events", last.unwrap_or(0), 0)?;
            }
        }
        Ok(())
    }
}
