//! What happened over the time of one trace, summed into bins so that its size does not follow the trace's.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::rows;
use crate::query::{Answer, Filters, Session};

/// Bins of a curve.
const CURVE_BINS: i64 = 600;

/// A letter stands for that many fiftieths of a bin.
const FIFTIETHS: &[u8; 51] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXY";

/// A trace, and one kernel that had waves in it.
#[derive(Clone, Deserialize, Serialize)]
pub struct Trace {
    #[serde(skip_serializing)]
    pub variant: String,
    #[serde(skip_serializing)]
    pub kernel: Option<String>,
    pub capture_id: i64,
    pub capture: String,
    pub trace_id: i64,
    pub dispatch_id: Option<i64>,
    pub shader_engine: Option<i64>,
    counter_interval: Option<i64>,
    traced_cu: Option<i64>,
    traced_waves: i64,
    begin_time: Option<i64>,
    end_time: Option<i64>,
}

impl Trace {
    pub fn ask(session: &mut Session, filters: &Filters) -> Result<Answer> {
        rows::filtered(session, include_str!("../../sql/report/traces.sql"), filters)
    }

    /// By position. A counter with no known name gets one from that.
    pub fn counter_names(session: &mut Session, capture_id: i64) -> Result<HashMap<(i64, i64), String>> {
        #[derive(Deserialize)]
        struct Row {
            trace_id: i64,
            counter: i64,
            name: Option<String>,
        }
        let names = "select distinct trace_id, counter, name from trace_counters where capture_id = $capture";
        let names = rows::all::<Row>(rows::bound(session, names, &[("capture", capture_id)])?)?.into_iter();
        let named = |it: Row| ((it.trace_id, it.counter), it.name.unwrap_or_else(|| format!("counter {}", it.counter)));
        Ok(names.map(named).collect())
    }

    /// The cycles between counter samples. A trace that does not state them shows them as its shortest gap.
    pub fn counter_interval(&self, session: &mut Session) -> Result<i64> {
        let mut interval = self.counter_interval;
        if interval.is_none() {
            let numbers = [("capture", self.capture_id), ("trace", self.trace_id)];
            let gaps = rows::bound(session, include_str!("../../sql/report/counter_gap.sql"), &numbers)?;
            rows::for_each(gaps, |[gap]| {
                interval = Some(gap);
                Ok(())
            })?;
        }
        Ok(interval.unwrap_or(1).max(1))
    }

    fn select(&self, session: &mut Session, columns_from_table: &str) -> Result<Answer> {
        let sql = format!("select {columns_from_table} where capture_id = $capture and trace_id = $trace");
        rows::bound(session, &sql, &[("capture", self.capture_id), ("trace", self.trace_id)])
    }
}

/// What one timeline may hold.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub waves: usize,
    pub bins: i64,
}

#[derive(Serialize)]
pub(super) struct Timeline {
    #[serde(flatten)]
    trace: Trace,
    begin: i64,
    end: i64,
    waves: Vec<Wave>,
    /// The cycles of a bin of `Wave::states`. `None` if the dataset has no states.
    step: Option<i64>,
    curves: Vec<Curve>,
    curve_step: i64,
}

#[derive(Serialize)]
struct Wave {
    id: i64,
    simd: i64,
    slot: i64,
    begin: i64,
    end: i64,
    /// For each bin from `begin`, three letters: the time executing, stalled and waiting.
    /// A number repeats the next bin.
    states: String,
}

#[derive(Serialize)]
struct Curve {
    name: String,
    unit: &'static str,
    values: Vec<f32>,
}

/// Equal stretches of time, of which the last can be shorter.
#[derive(Clone, Copy)]
struct Bins {
    begin: i64,
    end: i64,
    step: i64,
}

impl Bins {
    fn count(self) -> usize {
        ((self.end - self.begin).max(0) as u64).div_ceil(self.step as u64) as usize
    }

    fn length(self, bin: usize) -> i64 {
        self.step.min(self.end - self.begin - bin as i64 * self.step)
    }

    /// Gives each bin that a stretch overlaps, and by how many cycles.
    fn spread(self, from: i64, to: i64, mut add: impl FnMut(usize, i64)) {
        let (mut from, to) = (from.max(self.begin) - self.begin, to.min(self.end).saturating_sub(self.begin));
        while from < to {
            let bin = from / self.step;
            let until = to.min((bin + 1) * self.step);
            add(bin as usize, until - from);
            from = until;
        }
    }

    fn curve(self, name: String, unit: &'static str, sums: &[f64]) -> Curve {
        // Four digits are more than a chart shows.
        let rounded = |mean: f64| format!("{mean:.3e}").parse().unwrap_or_default();
        let values = sums.iter().enumerate().map(|(bin, sum)| rounded(sum / self.length(bin) as f64)).collect();
        Curve { name, unit, values }
    }
}

impl Timeline {
    pub fn read(session: &mut Session, trace: Trace, room: Room) -> Result<Self> {
        let sql = "select wave_id, simd, slot, begin_time, end_time from waves
            where capture_id = $capture and trace_id = $trace order by wave_id limit $most";
        let numbers = [("capture", trace.capture_id), ("trace", trace.trace_id), ("most", room.waves as i64)];
        let mut waves = Vec::new();
        rows::for_each(rows::bound(session, sql, &numbers)?, |[id, simd, slot, begin, end]| {
            waves.push(Wave { id, simd, slot, begin, end, states: String::new() });
            Ok(())
        })?;
        let begin = waves.iter().map(|wave| wave.begin).chain(trace.begin_time).min().unwrap_or(0);
        let end = waves.iter().map(|wave| wave.end).chain(trace.end_time).max().unwrap_or(0).max(begin + 1);

        let step = add_states(session, trace.capture_id, &mut waves, room.bins)?;
        let bins = Bins { begin, end, step: (end - begin) / CURVE_BINS + 1 };
        let curves = occupancy(session, &trace, bins)?.into_iter().chain(counters(session, &trace, bins)?).collect();
        Ok(Self { trace, begin, end, waves, step, curves, curve_step: bins.step })
    }
}

/// Gives the cycles of a bin, if there are states.
fn add_states(session: &mut Session, capture: i64, waves: &mut [Wave], most_bins: i64) -> Result<Option<i64>> {
    let (Some(first), Some(last)) = (waves.first(), waves.last()) else { return Ok(None) };
    let life = waves.iter().fold(0_i64, |life, wave| life.saturating_add((wave.end - wave.begin).max(0)));
    let step = ((life / most_bins + 1) as u64).next_power_of_two() as i64;
    let empty = |wave: &Wave| {
        let bins = Bins { begin: wave.begin, end: wave.end, step };
        (wave.id, (bins, vec![[0_i64; 3]; bins.count()]))
    };
    let mut sums: foldhash::HashMap<_, _> = waves.iter().map(empty).collect();

    let sql = "select wave_id, time, duration, case state when 'exec' then 0 when 'stall' then 1 else 2 end
        from wave_states
        where capture_id = $capture and wave_id between $first and $last and state in ('exec', 'stall', 'wait')";
    let states = rows::bound(session, sql, &[("capture", capture), ("first", first.id), ("last", last.id)])?;
    let mut has_states = false;
    rows::for_each(states, |[wave_id, time, duration, state]| {
        if let Some((bins, sums)) = sums.get_mut(&wave_id) {
            has_states = true;
            bins.spread(time, time.saturating_add(duration), |bin, cycles| sums[bin][state as usize] += cycles);
        }
        Ok(())
    })?;
    for wave in waves.iter_mut().filter(|_| has_states) {
        wave.states = sums.get(&wave.id).map(|(bins, sums)| letters(*bins, sums)).unwrap_or_default();
    }
    Ok(has_states.then_some(step))
}

fn letters(bins: Bins, sums: &[[i64; 3]]) -> String {
    let of_bin = |(bin, &[exec, stall, wait]): (usize, &[i64; 3])| {
        // Rounding the running sums keeps the three within the whole.
        let rounded = |cycles: i64| ((50.0 * cycles as f64 / bins.length(bin) as f64).round() as usize).min(50);
        let [a, b, c] = [exec, exec + stall, exec + stall + wait].map(rounded);
        [a, b - a, c - b].map(|fiftieths| char::from(FIFTIETHS[fiftieths]))
    };
    let mut text = String::new();
    for (repeats, letters) in sums.iter().enumerate().map(of_bin).dedup_with_count() {
        if repeats > 1 {
            text += &repeats.to_string();
        }
        text.extend(letters);
    }
    text
}

fn occupancy(session: &mut Session, trace: &Trace, bins: Bins) -> Result<Option<Curve>> {
    let columns = format!("coalesce(begin_time, {}), coalesce(end_time, {}) as until", bins.begin, bins.end);
    let mut sums = vec![0.0; bins.count()];
    rows::for_each(trace.select(session, &format!("{columns} from occupancy"))?, |[from, to]| {
        bins.spread(from, to, |bin, cycles| sums[bin] += cycles as f64);
        Ok(())
    })?;
    let name = "Occupancy of the shader engine".to_owned();
    Ok(sums.iter().any(|&sum| sum > 0.0).then(|| bins.curve(name, "waves", &sums)))
}

/// A sample's events are spread over the interval before it.
fn counters(session: &mut Session, trace: &Trace, bins: Bins) -> Result<Vec<Curve>> {
    let interval = trace.counter_interval(session)?;
    let mut counters = BTreeMap::new();
    rows::for_each(trace.select(session, "counter, time, value from trace_counters")?, |[counter, time, value]| {
        let sums = counters.entry(counter).or_insert_with(|| vec![0.0; bins.count()]);
        let rate = value as f64 / interval as f64;
        bins.spread(time.saturating_sub(interval), time, |bin, cycles| sums[bin] += rate * cycles as f64);
        Ok(())
    })?;
    let mut names = if counters.is_empty() { HashMap::new() } else { Trace::counter_names(session, trace.capture_id)? };
    let curve = |(counter, sums): (i64, Vec<f64>)| {
        bins.curve(names.remove(&(trace.trace_id, counter)).unwrap_or_default(), "events per cycle", &sums)
    };
    Ok(counters.into_iter().map(curve).collect())
}
