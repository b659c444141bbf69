//! Turns what the analyses find into rows.

use anyhow::Result;

use super::rows::Rows;
use crate::analysis::{BatchFindings, CodeSums, Phases, RoundTotals, TraceTotals};
use crate::dataset::Attempt;
use crate::model::{Pc, WaveOrdinal};
use crate::tables::{
    BarrierReleaseRow, BarrierReleases, BarrierStats, BarrierStatsRow, LoopIterationRow, LoopIterations, LoopStats,
    LoopStatsRow, SimdStats, SimdStatsRow, WaitBlame, WaitBlameRow, WaveRoundRow, WaveRounds,
};

#[derive(Clone, Copy)]
pub struct TraceIds {
    pub trace_id: i64,
    pub dispatch_id: Option<i64>,
}

impl TraceIds {
    pub fn wave_id(self, ordinal: WaveOrdinal) -> i64 {
        self.trace_id << WaveOrdinal::BITS | i64::from(ordinal)
    }
}

/// The tables whose rows belong to one trace.
pub struct TraceAnalyses {
    iterations: Rows<LoopIterations>,
    releases: Rows<BarrierReleases>,
    rounds: Rows<WaveRounds>,
    simds: Rows<SimdStats>,
}

impl TraceAnalyses {
    pub fn new(attempt: &Attempt, part: u32) -> Self {
        Self {
            iterations: Rows::new(attempt, part),
            releases: Rows::new(attempt, part),
            rounds: Rows::new(attempt, part),
            simds: Rows::new(attempt, part),
        }
    }

    pub fn add_batch(&mut self, ids: TraceIds, findings: &BatchFindings) -> Result<()> {
        self.iterations.extend(findings.passes.iter().map(|pass| LoopIterationRow {
            loop_id: pass.loop_id,
            wave_id: ids.wave_id(pass.wave),
            entry: pass.entry,
            iteration: pass.iteration,
            begin_time: pass.begin,
            cycles: pass.cycles,
            matrix_cycles: pass.matrix_cycles,
            full_circle: pass.full_circle,
        }))?;
        self.releases.extend(findings.releases.iter().map(|release| BarrierReleaseRow {
            trace_id: ids.trace_id,
            dispatch_id: ids.dispatch_id,
            time: release.time,
            waves: release.waves,
            first_arrival: release.first_arrival,
            last_arrival: release.last_arrival,
            waiting_cycles: release.waiting,
            wave_id: ids.wave_id(release.late_wave),
            code_id: release.stretch.barrier,
            from_code_id: release.stretch.from,
        }))
    }

    pub fn add_totals(
        &mut self,
        TraceIds { trace_id, dispatch_id }: TraceIds,
        totals: &TraceTotals,
        kernel_at: impl Fn(Pc) -> Option<i64>,
    ) -> Result<()> {
        self.rounds.extend(totals.rounds.iter().map(|(&(entry, round), &RoundTotals { lives, phases })| {
            let [before_loops, in_loops, between_loops, after_loops] = phase_columns(phases);
            WaveRoundRow {
                trace_id,
                dispatch_id,
                kernel_id: entry.and_then(&kernel_at),
                launch_round: round.into(),
                waves: lives.count,
                cycles: lives.sum,
                min_cycles: lives.min.unwrap_or_default(),
                max_cycles: lives.max.unwrap_or_default(),
                before_loops,
                in_loops,
                between_loops,
                after_loops,
            }
        }))?;
        self.simds.extend(totals.simds.iter().map(|(&(cu, simd), totals)| SimdStatsRow {
            trace_id,
            dispatch_id,
            cu: cu.into(),
            simd: simd.into(),
            waves: totals.waves,
            max_waves: totals.max_waves,
            resident_cycles: totals.resident_cycles,
            wave_cycles: totals.wave_cycles,
            dead_cycles: totals.dead_cycles,
            matrix_busy_cycles: totals.matrix_busy_cycles,
        }))
    }

    pub fn finish(self) -> Result<()> {
        self.iterations.finish()?;
        self.releases.finish()?;
        self.rounds.finish()?;
        self.simds.finish()
    }
}

/// Before, in, between and after loops.
pub fn phase_columns(phases: Option<Phases>) -> [Option<i64>; 4] {
    phases.map_or([None; 4], |phases| [phases.before, phases.inside, phases.between, phases.after].map(Some))
}

/// The tables whose rows add up the traces of a dispatch.
pub struct DispatchAnalyses {
    loops: Rows<LoopStats>,
    blame: Rows<WaitBlame>,
    barriers: Rows<BarrierStats>,
}

impl DispatchAnalyses {
    pub fn new(attempt: &Attempt) -> Self {
        Self { loops: Rows::new(attempt, 0), blame: Rows::new(attempt, 0), barriers: Rows::new(attempt, 0) }
    }

    pub fn add(&mut self, dispatch_id: Option<i64>, sums: &CodeSums) -> Result<()> {
        self.loops.extend(sums.loops.iter().map(|(&loop_id, totals)| LoopStatsRow {
            dispatch_id,
            loop_id,
            waves: totals.waves,
            entries: totals.trips.count,
            trips: totals.trips.sum,
            min_trips: totals.trips.min,
            max_trips: totals.trips.max,
            passes: totals.passes.cycles.count,
            cycles: totals.passes.cycles.sum,
            matrix_cycles: totals.passes.matrix_cycles(),
            resident_wave_cycles: totals.passes.resident_wave_cycles,
            circles: totals.circles.cycles.count,
            circle_cycles: totals.circles.cycles.sum,
            circle_squares: totals.circle_squares as f64,
            min_circle: totals.circles.cycles.min,
            max_circle: totals.circles.cycles.max,
            circle_matrix_cycles: totals.circles.matrix_cycles(),
            circle_resident_wave_cycles: totals.circles.resident_wave_cycles,
        }))?;
        self.blame.extend(sums.blame.iter().map(|(blamed, totals)| WaitBlameRow {
            dispatch_id,
            wait_code_id: blamed.wait,
            code_id: blamed.operation.map(|(code_id, _)| code_id),
            counter: blamed.operation.map(|(_, counter)| counter),
            reason: blamed.reason,
            awaited: totals.awaited,
            youngest: totals.youngest,
            cycles: totals.cycles,
            group_cycles: totals.group_cycles,
            issue_to_completion: blamed.operation.map(|_| totals.issue_to_completion),
        }))?;
        self.barriers.extend(sums.barriers.iter().map(|(stretch, totals)| BarrierStatsRow {
            dispatch_id,
            code_id: stretch.barrier,
            from_code_id: stretch.from,
            releases: totals.spreads.count,
            arrivals: totals.arrivals,
            mixed_releases: totals.mixed_releases,
            waiting_cycles: totals.waiting,
            spread_cycles: totals.spreads.sum,
            max_spread: totals.spreads.max.unwrap_or_default(),
            stretch_cycles: totals.stretch_cycles,
        }))
    }

    pub fn finish(self) -> Result<()> {
        self.loops.finish()?;
        self.blame.finish()?;
        self.barriers.finish()
    }
}
