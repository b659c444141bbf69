//! Listings to generate traces from. Every instruction is 4 bytes long, so that a branch's operand counts lines.

use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use wavelake::isa;
use wavelake::model::{Enumeration, Function, Generation, Instruction, Vaddr};
use wavelake::trace::generate::{self, BarrierWaits, Listing, Plan, Truth};

pub const KERNEL: Vaddr = 0x1000;
pub const CALLEE: Vaddr = 0x8000;

pub fn function(first: Vaddr, lines: &[impl AsRef<str>]) -> Function {
    function_on(Generation::Gfx9, first, lines)
}

pub fn function_on(generation: Generation, first: Vaddr, lines: &[impl AsRef<str>]) -> Function {
    let instructions = (first..).step_by(4).zip(lines).map(|(vaddr, text)| {
        let text = text.as_ref().to_owned();
        Instruction { vaddr, size: 4, operation: isa::describe(generation, &text), text }
    });
    Function { code_object_id: 1, first_code_id: first as i64, symbol: None, instructions: instructions.collect() }
}

pub fn kernel(lines: &[&str]) -> Listing {
    Listing::new([function(KERNEL, lines)])
}

pub fn generate(code: &Listing, plan: &Plan) -> (Vec<u8>, Truth) {
    let mut bytes = Vec::new();
    let truth = generate::write(code, plan, &mut bytes).unwrap();
    (bytes, truth)
}

const CALL: &str = "s_swappc_b64 s[30:31], s[4:5]";
const STRAIGHT: &[&str] = &[
    "v_add_f32_e32 v0, v1, v2",
    "v_mul_f32_e32 v0, v1, v2",
    "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]",
    "s_add_u32 s0, s1, s2",
    "s_load_dword s0, s[0:1], 0x0",
    "global_load_dword v0, v[0:1], off",
    "global_store_dword v[0:1], v2, off",
    "flat_load_dword v0, v[0:1]",
    "ds_read_b32 v0, v1",
    "s_nop 2",
    "s_ttracedata",
    "s_sendmsg sendmsg(MSG_INTERRUPT)",
];

/// What is written differently in each generation. A semicolon parts lines that go together.
fn dialect(generation: Generation) -> &'static [&'static str] {
    match generation {
        Generation::Gfx9 | Generation::Gfx10 => &["s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(0) lgkmcnt(0)", "s_barrier"],
        Generation::Gfx11 => &["s_waitcnt vmcnt(0) lgkmcnt(0)", "s_delay_alu instid0(VALU_DEP_1)", "s_barrier"],
        Generation::Gfx12 | Generation::Gfx1250 => {
            &["s_wait_loadcnt_dscnt 0x0", "s_wait_alu 0xfffe", "s_barrier_signal -1;s_barrier_wait 0xffff"]
        }
    }
}

/// Straight code, with skipped stretches, calls and both shapes of loop nested `depth` deep.
fn block(generation: Generation, random: &mut ChaCha8Rng, depth: u32) -> Vec<String> {
    let back = |lines: usize| (-(lines as i16)) as u16;
    let mut lines = Vec::new();
    for _ in 0..random.random_range(1..8) {
        let shape = if depth == 0 { u32::MAX } else { random.random_range(0..9) };
        let inner = if shape < 3 { block(generation, random, depth - 1) } else { Vec::new() };
        let length = inner.len();
        lines.extend(match shape {
            0 => [inner, vec![format!("s_cbranch_scc1 {}", back(length + 1))]].concat(),
            1 => [inner, vec!["s_cbranch_vccz 1".into(), format!("s_branch {}", back(length + 2))]].concat(),
            2 => [vec![format!("s_cbranch_execz {length}")], inner].concat(),
            3 => vec![CALL.into()],
            _ => [STRAIGHT, dialect(generation)].concat().choose(random).unwrap().split(';').map(Into::into).collect(),
        });
    }
    lines
}

/// A kernel that calls a function, and a plan with some of everything but lost data.
pub fn random_dispatch(seed: u64) -> (Listing, Plan) {
    random_dispatch_on(Generation::Gfx9, seed)
}

/// The same, with the generations taking turns.
pub fn any_dispatch(seed: u64) -> (Listing, Plan) {
    random_dispatch_on(Generation::ALL[seed as usize % Generation::ALL.len()], seed)
}

fn random_dispatch_on(generation: Generation, seed: u64) -> (Listing, Plan) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let is_gfx9 = generation == Generation::Gfx9;
    let kernel = function_on(
        generation,
        KERNEL,
        &[vec!["v_nop".into()], block(generation, &mut random, 2), vec!["s_endpgm".into()]].concat(),
    );
    let callee = function_on(
        generation,
        CALLEE,
        &[block(generation, &mut random, 0), vec!["s_setpc_b64 s[30:31]".into()]].concat(),
    );
    let calls = kernel.instructions.iter().filter(|instruction| instruction.text == CALL);
    let plan = Plan {
        seed,
        workgroups: random.random_range(1..5),
        waves_per_workgroup: random.random_range(1..5),
        simds: if is_gfx9 { random.random_range(1..5) } else { 1 },
        wave_size: if is_gfx9 || random.random_bool(0.5) { 64 } else { 32 },
        queued: random.random_bool(0.5).then_some([2, 6, 30, 90]),
        barrier_waits: *[BarrierWaits::Reported, BarrierWaits::Suppressed, BarrierWaits::Immediate]
            .choose(&mut random)
            .unwrap(),
        trips: random.random_range(1..7),
        taken_chance: 0.3,
        destinations: calls.map(|call| (call.vaddr, CALLEE)).collect(),
        trap_chance: *[0.0, 0.05].choose(&mut random).unwrap(),
        context_switches: [700, 2000].into_iter().filter(|_| random.random_bool(0.3)).collect(),
        counter_interval: random.random_bool(0.5).then_some(512),
        other_cus: vec![3],
        ..Plan::on(generation, KERNEL)
    };
    (Listing::new([kernel, callee]), plan)
}
