//! Which hardware counter an instruction raises, and which ones a wait instruction waits on.

use super::text::{number, starts_with_any};
use crate::model::{Class, Counter, CounterUse, Enumeration, Generation, Operation, Unit, WaitLimits};

/// The counter of each kind of operation in one generation.
struct Counters {
    scalar: Counter,
    lds: Counter,
    load: Counter,
    store: Counter,
    sample: Counter,
    bvh: Counter,
}

impl Counters {
    fn of(generation: Generation) -> Self {
        use {Counter::*, Generation::*};
        match generation {
            Gfx9 => Self { scalar: Lgkm, lds: Lgkm, load: Vm, store: Vm, sample: Vm, bvh: Vm },
            Gfx10 | Gfx11 => Self { scalar: Lgkm, lds: Lgkm, load: Vm, store: Vs, sample: Vm, bvh: Vm },
            Gfx12 | Gfx1250 => Self { scalar: Km, lds: Ds, load: Load, store: Store, sample: Sample, bvh: Bvh },
        }
    }
}

const UNCOUNTED: &[&str] = &["ds_nop", "buffer_gl0_inv", "buffer_gl1_inv"];
const MESSAGES: &[&str] = &["s_sendmsg", "s_get_barrier_state", "s_barrier_signal_isfirst", "s_barrier_leave"];
const PARAMETER_LOADS: &[&str] = &["lds_param", "lds_direct", "ds_param", "ds_direct"];
const SAMPLES: &[&str] = &["image_sample", "image_gather", "image_get_lod", "image_msaa_load"];

pub(super) fn raised(generation: Generation, operation: Operation, mnemonic: &str, operands: &str) -> CounterUse {
    let counters = Counters::of(generation);
    let is = |prefixes| starts_with_any(mnemonic, prefixes);
    let counter = match operation.unit {
        Unit::Scalar | Unit::Sequencer if is(MESSAGES) => counters.scalar,
        Unit::Scalar | Unit::Sequencer | Unit::Vector | Unit::Unknown => return CounterUse::None,
        _ if is(UNCOUNTED) || mnemonic.contains("prefetch") => return CounterUse::None,
        _ if mnemonic.contains("_async_") => Counter::Async,
        _ if is(&["tensor_"]) => Counter::Tensor,
        _ if is(PARAMETER_LOADS) => Counter::Export,
        _ if is(SAMPLES) => counters.sample,
        _ if is(&["ds_", "dds_"]) => counters.lds,
        Unit::Lds => counters.lds,
        Unit::Export => Counter::Export,
        Unit::ScalarMemory => counters.scalar,
        Unit::Bvh => counters.bvh,
        Unit::VectorMemory | Unit::Flat if only_writes(operation.class, mnemonic, operands) => counters.store,
        Unit::VectorMemory | Unit::Flat => counters.load,
    };
    CounterUse::Raises {
        counter,
        also: (operation.unit == Unit::Flat).then_some(counters.lds),
        in_order: !matches!(operation.unit, Unit::Flat | Unit::ScalarMemory) && mnemonic != "s_get_barrier_state",
    }
}

fn only_writes(class: Class, mnemonic: &str, operands: &str) -> bool {
    match class {
        Class::Atomic => !operands.split_whitespace().any(|word| word == "glc" || word.ends_with("_RETURN")),
        _ => class == Class::Store || mnemonic.starts_with("global_wb"),
    }
}

pub(super) fn awaited(generation: Generation, mnemonic: &str, operands: &str) -> CounterUse {
    let immediate = operands.rsplit([' ', ',']).next().and_then(number).unwrap_or(0);
    let limit = |shift: u32| (immediate >> shift & 0x3f) as u8;
    let none = WaitLimits::NONE;
    let limits = match mnemonic {
        // gfx12 keeps the opcode, but ignores its operand.
        "s_waitcnt" if matches!(generation, Generation::Gfx12 | Generation::Gfx1250) => Some(WaitLimits::ALL_ZERO),
        // The limit is then added to a register's value.
        _ if operands.contains(',') && mnemonic.starts_with("s_waitcnt_") && !operands.contains("null") => None,
        "s_waitcnt" if operands.contains('(') => Some(named_limits(operands)),
        "s_waitcnt" if immediate == 0 || generation == Generation::Gfx9 => Some(gfx9_limits(immediate)),
        "s_wait_idle" => Some(WaitLimits::ALL_ZERO),
        "s_wait_loadcnt_dscnt" => Some(none.with(Counter::Load, limit(8)).with(Counter::Ds, limit(0))),
        "s_wait_storecnt_dscnt" => Some(none.with(Counter::Store, limit(8)).with(Counter::Ds, limit(0))),
        _ => mnemonic.rsplit('_').next().and_then(counter_named).map(|counter| none.with(counter, limit(0))),
    };
    limits.map_or(CounterUse::None, CounterUse::Awaits)
}

/// Reads `vmcnt(1) lgkmcnt(0)`.
fn named_limits(operands: &str) -> WaitLimits {
    let limit = |term: &str| {
        let (name, limit) = term.trim_start_matches([' ', '&', ',']).split_once('(')?;
        Some((counter_named(name)?, u8::try_from(number(limit.trim())?).ok()?))
    };
    operands.split(')').filter_map(limit).fold(WaitLimits::NONE, |limits, (counter, limit)| limits.with(counter, limit))
}

fn gfx9_limits(immediate: u32) -> WaitLimits {
    WaitLimits::NONE
        .with(Counter::Vm, (immediate & 15 | immediate >> 10 & 0x30) as u8)
        .with(Counter::Export, (immediate >> 4 & 7) as u8)
        .with(Counter::Lgkm, (immediate >> 8 & 15) as u8)
}

fn counter_named(name: &str) -> Option<Counter> {
    Counter::ALL.iter().copied().find(|counter| counter.name() == name)
}
