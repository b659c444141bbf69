//! What instructions do, told from their text.

use wavelake::isa::describe;
use wavelake::model::Generation::*;
use wavelake::model::{Class, Counter, CounterUse, Flow, Reporting, Unit, WaitLimits};

#[test]
fn classes_and_units() {
    for (text, class, unit) in [
        ("v_mfma_f32_4x4x1_16b_f32 a[0:3], v0, v1, a[0:3]", Class::Matrix, Unit::Vector),
        ("v_swmmac_f32_16x16x32_f16 v[0:7], v[8:11], v[12:19], v20", Class::Matrix, Unit::Vector),
        ("v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, 0", Class::Valu, Unit::Vector),
        ("s_memtime s[0:1]", Class::Other, Unit::ScalarMemory),
        ("s_buffer_atomic_add s0, s[4:7], 0x0", Class::Atomic, Unit::ScalarMemory),
        ("ds_add_u32 v0, v1", Class::Atomic, Unit::Lds),
        ("ds_bpermute_b32 v0, v1, v2", Class::Other, Unit::Lds),
        ("image_store v0, v0, s[0:7]", Class::Store, Unit::VectorMemory),
        ("flat_load_dword v0, v[0:1]", Class::Load, Unit::Flat),
        ("s_barrier", Class::Barrier, Unit::Sequencer),
        (".long 0xffffffff", Class::Other, Unit::Unknown),
    ] {
        let operation = describe(Gfx9, text);
        assert_eq!((operation.class, operation.unit), (class, unit), "{text}");
    }
}

#[test]
fn flow_and_reporting() {
    for (text, flow, reporting) in [
        ("s_branch 65535", Flow::Branch { offset: 0, conditional: false }, Reporting::Usual),
        ("s_cbranch_scc1 3", Flow::Branch { offset: 16, conditional: true }, Reporting::Usual),
        ("s_cbranch_join s0", Flow::Indirect, Reporting::Usual),
        ("s_swappc_b64 s[30:31], s[0:1]", Flow::Call, Reporting::Usual),
        ("s_endpgm", Flow::End, Reporting::Usual),
        ("s_barrier_signal -1", Flow::Next, Reporting::Message),
        ("s_barrier_wait 0xffff", Flow::Next, Reporting::BarrierWait),
        ("s_wait_alu 0xfffe", Flow::Next, Reporting::Silent),
        ("s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT)", Flow::Next, Reporting::Silent),
    ] {
        let operation = describe(Gfx12, text);
        assert_eq!((operation.flow, operation.reporting), (flow, reporting), "{text}");
    }
}

#[test]
fn counters_that_are_raised() {
    let raises = |counter, also, in_order| CounterUse::Raises { counter, also, in_order };
    for (generation, text, expected) in [
        (Gfx9, "s_buffer_load_dword s0, s[4:7], 0x0", raises(Counter::Lgkm, None, false)),
        (Gfx9, "buffer_load_dword v0, s[0:3], 0 offen lds", raises(Counter::Vm, None, true)),
        (Gfx9, "flat_store_dword v[0:1], v2", raises(Counter::Vm, Some(Counter::Lgkm), false)),
        (Gfx10, "global_atomic_add v0, v1, s[0:1]", raises(Counter::Vs, None, true)),
        (Gfx10, "global_atomic_add v0, v0, v1, s[0:1] glc", raises(Counter::Vm, None, true)),
        (Gfx11, "buffer_gl0_inv", CounterUse::None),
        (Gfx11, "flat_atomic_add_u32 v[0:1], v2", raises(Counter::Vs, Some(Counter::Lgkm), false)),
        (Gfx11, "image_sample  v0, [v0, v2], s[0:7], s[0:3]", raises(Counter::Vm, None, true)),
        (Gfx11, "lds_param_load v0, attr0.x wait_vdst:15", raises(Counter::Export, None, true)),
        (Gfx11, "s_sendmsg_rtn_b32 s0, sendmsg(MSG_RTN_GET_REALTIME)", raises(Counter::Lgkm, None, true)),
        (Gfx12, "global_atomic_add_u32 v0, v1, s[0:1] scope:SCOPE_DEV", raises(Counter::Store, None, true)),
        (
            Gfx12,
            "buffer_atomic_add_u32 v0, off, s[0:3], null th:TH_ATOMIC_NT_RETURN",
            raises(Counter::Load, None, true),
        ),
        (Gfx12, "global_inv scope:SCOPE_SE", raises(Counter::Load, None, true)),
        (Gfx12, "ds_bvh_stack_push4_pop1_rtn_b32 v0, v1, v2, v[4:7]", raises(Counter::Ds, None, true)),
        (Gfx12, "image_bvh8_intersect_ray v[0:9], [v[0:1], v[2:3]], s[0:3]", raises(Counter::Bvh, None, true)),
        (Gfx12, "s_barrier_signal -1", CounterUse::None),
        (Gfx12, "s_get_barrier_state s0, -1", raises(Counter::Km, None, false)),
        (Gfx1250, "s_barrier_leave", raises(Counter::Km, None, true)),
        (Gfx12, "global_wb scope:SCOPE_SYS", raises(Counter::Store, None, true)),
        (Gfx12, "image_sample v0, v0, s[0:7], s[0:3]", raises(Counter::Sample, None, true)),
        (Gfx1250, "global_load_async_to_lds_b32 v0, v[0:1], off", raises(Counter::Async, None, true)),
    ] {
        assert_eq!(describe(generation, text).counters, expected, "{text}");
    }
}

#[test]
fn limits_of_waits() {
    for (generation, text, expected) in [
        (Gfx9, "s_waitcnt vmcnt(12) lgkmcnt(0)", &[(Counter::Vm, 12), (Counter::Lgkm, 0)][..]),
        (Gfx10, "s_waitcnt_vscnt null, 0x3", &[(Counter::Vs, 3)]),
        (Gfx11, "s_waitcnt vmcnt(3) lgkmcnt(40)", &[(Counter::Vm, 3), (Counter::Lgkm, 40)]),
        (Gfx12, "s_wait_storecnt_dscnt 0x3", &[(Counter::Store, 0), (Counter::Ds, 3)]),
        (Gfx12, "s_wait_kmcnt 0x0", &[(Counter::Km, 0)]),
        (Gfx12, "s_wait_loadcnt_dscnt 0x201", &[(Counter::Load, 2), (Counter::Ds, 1)]),
        (Gfx1250, "s_wait_tensorcnt 0x1", &[(Counter::Tensor, 1)]),
    ] {
        let CounterUse::Awaits(limits) = describe(generation, text).counters else { panic!("{text} is no wait") };
        assert_eq!(limits.iter().collect::<Vec<_>>(), expected, "{text}");
    }
}

#[test]
fn waits_whose_operand_is_no_limit() {
    assert_eq!(describe(Gfx12, "s_waitcnt vmcnt(5)").counters, CounterUse::Awaits(WaitLimits::ALL_ZERO));
    for text in ["s_waitcnt_vscnt s4, 0x0", "s_waitcnt_depctr depctr_va_vdst(0)"] {
        let operation = describe(Gfx11, text);
        assert_eq!((operation.class, operation.counters), (Class::Wait, CounterUse::None), "{text}");
    }
}
