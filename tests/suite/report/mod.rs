//! `wavelake report`, and the exports for other viewers.

mod browser;
mod data;
mod folded;
mod perfetto;

use crate::advice::traced::{LOAD, traced};
use crate::support::Scratch;

/// Eight waves that each go round a loop and send a marker, with counters streamed.
fn looping(trips: u32) -> Option<Scratch> {
    let lines = [&format!("a: {LOAD}"), "s_waitcnt vmcnt(0)", "v_mov_b32 v1, v0", "s_cbranch_scc0 a", "s_ttracedata"];
    traced(&lines, &[trips], |plan| {
        (plan.workgroups, plan.waves_per_workgroup, plan.counter_interval) = (2, 4, Some(256));
    })
}
