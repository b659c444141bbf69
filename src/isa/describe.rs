//! Classes an instruction by its text, so that a listing with no bytes is treated like one that we disassembled.

use super::counters;
use super::text::starts_with_any;
use crate::model::{Class, CounterUse, Flow, Generation, Operation, Reporting, Unit};

/// Mnemonics that start with one of `prefixes` do `operation`.
struct Rule {
    prefixes: &'static [&'static str],
    operation: Operation,
}

const fn rule(class: Class, unit: Unit, prefixes: &'static [&'static str]) -> Rule {
    Rule { prefixes, operation: Operation::plain(class, unit) }
}

impl Rule {
    const fn flow(mut self, flow: Flow) -> Self {
        self.operation.flow = flow;
        self
    }

    const fn reporting(mut self, reporting: Reporting) -> Self {
        self.operation.reporting = reporting;
        self
    }
}

/// The first rule that fits decides. In a memory unit, [`access`] then tells loads from the rest.
#[rustfmt::skip]
const RULES: &[Rule] = {
    use {Class::*, Reporting::*, Unit::*};
    &[
        rule(Matrix, Vector, &["v_mfma_scale_"]).reporting(ScaledMatrix),
        rule(Matrix, Vector, &["v_mfma_", "v_smfmac_", "v_wmma_", "v_swmmac_"]),
        rule(Valu, Vector, &["v_"]),

        rule(Load, Lds, &["ds_", "lds_"]),
        rule(Nop, Sequencer, &["buffer_nop"]).reporting(Silent),
        rule(Load, Bvh, &["image_bvh"]),
        rule(Load, VectorMemory, &["buffer_", "global_", "scratch_", "tbuffer_", "image_", "cluster_", "tensor_", "dds_"]),
        rule(Load, Flat, &["flat_"]),
        rule(Store, Export, &["exp"]).reporting(Silent),
        rule(Load, ScalarMemory, &[
            "s_load", "s_store", "s_buffer", "s_scratch", "s_atomic", "s_atc", "s_dcache", "s_gl1_inv", "s_prefetch",
            "s_memtime", "s_memrealtime",
        ]),

        rule(Wait, Sequencer, &["s_wait_alu", "s_wait_dep"]).reporting(Silent),
        rule(Wait, Sequencer, &["s_wait"]),
        rule(Nop, Sequencer, &["s_nop"]),
        rule(Nop, Sequencer, &["s_delay"]).reporting(Silent),
        rule(Barrier, Sequencer, &["s_barrier_wait"]).reporting(BarrierWait),
        rule(Barrier, Sequencer, &["s_barrier_"]).reporting(Message),
        rule(Barrier, Sequencer, &["s_barrier"]),
        rule(End, Sequencer, &["s_endpgm"]).flow(Flow::End),

        // The target of a direct branch is read from its operand.
        rule(Branch, Scalar, &["s_branch", "s_cbranch"]).flow(Flow::Indirect),
        rule(Branch, Scalar, &["s_setpc", "s_set_pc", "s_add_pc", "s_rfe"]).flow(Flow::Indirect),
        rule(Branch, Scalar, &["s_swappc", "s_swap_pc", "s_call"]).flow(Flow::Call),

        rule(Other, Sequencer, &["s_sendmsg", "s_ttrace", "s_wakeup"]).reporting(Message),
        rule(Other, Sequencer, &["s_set_vgpr"]).reporting(Silent),
        rule(Salu, Scalar, &["s_setprio_inc"]),
        rule(Other, Sequencer, &[
            "s_sleep", "s_trap", "s_clause", "s_version", "s_setprio", "s_sethalt", "s_setkill", "s_setvskip",
            "s_set_inst", "s_inst_prefetch", "s_icache_inv", "s_incperflevel", "s_decperflevel", "s_monitor",
        ]),
        rule(Other, Scalar, &["s_code_end"]),
        rule(Salu, Scalar, &["s_"]),
    ]
};

/// What a memory instruction does, by the first of these words in its mnemonic.
#[rustfmt::skip]
const ACCESSES: &[(Class, &[&str])] = &[
    (Class::Other, &["prefetch"]),
    (Class::Atomic, &["atomic", "xchg", "cmpst"]),
    (Class::Store, &["store", "write"]),
    (Class::Load, &["load", "read", "image_"]),
    (Class::Other, &["permute", "swizzle", "_gws_", "_nop", "_bvh"]),
];

/// An instruction of which only the unit is known, or with [`Unit::Unknown`] something that is none, such as data.
pub(super) fn unnamed(unit: Unit) -> Operation {
    let reporting = if matches!(unit, Unit::Unknown | Unit::Export) { Reporting::Silent } else { Reporting::Usual };
    Operation { reporting, ..Operation::plain(Class::Other, unit) }
}

/// What the instruction that LLVM prints as `text` does.
pub fn describe(generation: Generation, text: &str) -> Operation {
    let text = text.trim();
    let (mnemonic, operands) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let Some(rule) = RULES.iter().find(|rule| starts_with_any(mnemonic, rule.prefixes)) else {
        return unnamed(Unit::Unknown);
    };
    let mut operation = rule.operation;
    if operation.class == Class::Load {
        operation.class = access(mnemonic, operation.unit);
    }
    if matches!(generation, Generation::Gfx12 | Generation::Gfx1250) && mnemonic.starts_with("ds_bvh") {
        operation.unit = Unit::Bvh;
    }
    if operation.class == Class::Branch {
        operation.flow = direct_branch(mnemonic, operands).unwrap_or(operation.flow);
    }
    operation.counters = match operation.class {
        Class::Valu | Class::Matrix => CounterUse::None,
        Class::Wait => counters::awaited(generation, mnemonic, operands),
        _ => counters::raised(generation, operation, mnemonic, operands),
    };
    operation
}

fn access(mnemonic: &str, unit: Unit) -> Class {
    match ACCESSES.iter().find(|(_, words)| words.iter().any(|word| mnemonic.contains(word))) {
        Some(&(class, _)) => class,
        // LDS atomics are named for their arithmetic alone.
        None if unit == Unit::Lds => Class::Atomic,
        None => Class::Other,
    }
}

fn direct_branch(mnemonic: &str, operands: &str) -> Option<Flow> {
    if !mnemonic.contains("branch") {
        return None;
    }
    let dwords = operands.rsplit([' ', ',']).next()?.parse::<i32>().ok()? as i16;
    Some(Flow::Branch { offset: 4 + 4 * i32::from(dwords), conditional: mnemonic != "s_branch" })
}
