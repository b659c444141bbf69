//! What depends on order in time. It keeps summaries, not records, and does not know where the records came from.
//!
//! [`Rollup`] takes a trace's batches. What one wave shows is found at once: its costs, passes and waits. What depends
//! on other waves is left on its track until they are known too: dead cycles, resident waves and barrier releases.

mod barriers;
mod blame;
mod control_flow;
mod exposure;
mod fifo;
mod in_flight;
mod loop_totals;
mod loop_walk;
mod reason;
mod regions;
mod residency;
mod rollup;
mod simd;
mod steps;
mod totals;
mod track;
mod wave;
mod window;

pub use barriers::{BarrierTotals, Release, Stretch};
pub use blame::{BlameTotals, Blamed};
pub use control_flow::{Loop, LoopCache, LoopForest};
pub use loop_totals::{LoopTotals, Pass, PassTotals, Phases, RoundTotals};
pub use reason::Reason;
pub use regions::{Region, RegionKind, Regions};
pub use residency::Residency;
pub use rollup::{BatchFindings, CodeSums, Rollup, TraceTotals, WaveTotals};
pub use simd::{Rounds, SimdTotals};
pub use steps::Machine;
pub use totals::{CodeTotals, Costs, ReasonCycles, Tally};
