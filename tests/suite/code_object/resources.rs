//! Kernel resources against the report in clang's assembly output.

use wavelake::model::KernelResources;

use super::{GEMM, Workshop, named};
use crate::support::kernels::{GFX9_TARGETS, build_kernel};

/// Needs scratch memory, LDS and accumulators.
const HUNGRY: &str = r#"
extern "C" __attribute__((global)) void hungry(int* data, int index) {
    volatile int local[40];
    volatile __attribute__((shared)) int shared[100];
    asm volatile("" ::: "v40", "a21");
    local[index] = shared[index];
    *data = local[*data];
}"#;

/// The first number that follows `label` in the assembly's comments.
fn reported(assembly: &str, label: &str) -> Option<u32> {
    assembly.split_once(&format!("; {label}: "))?.1.split_whitespace().next()?.parse().ok()
}

#[test]
fn resources_equal_the_compilers_report() {
    let shop = Workshop::new();
    let sources = [("gemm.hip".into(), GEMM), (shop.write("hungry.hip", HUNGRY), "hungry")];
    for (target, (source, symbol)) in itertools::iproduct!(GFX9_TARGETS, &sources) {
        let Some(object) = shop.compile(source, target, &[]) else { return };
        build_kernel(source, target, &shop.path("k.s"), &["-S"]).unwrap();
        let assembly = std::fs::read_to_string(shop.path("k.s")).unwrap();
        let number = |label| Some(reported(&assembly, label).expect(label));
        let expected = KernelResources {
            vgprs: number("TotalNumVgprs"),
            agprs: number("NumAgprs"),
            sgprs: number("TotalNumSgprs"),
            static_lds_bytes: number("LDSByteSize"),
            scratch_bytes: number("ScratchSize"),
            wave_size: Some(64),
            cu_mode: false,
        };
        assert_eq!(object.resources(named(&object, symbol)), Some(expected), "{symbol} on {target}");
    }
}

#[test]
fn without_metadata_the_descriptor_gives_the_allocation() {
    for (target, directives, vgprs, agprs, sgprs, wave_size) in [
        ("gfx908", "", 36, None, Some(24), 64),
        ("gfx950", ".amdhsa_accum_offset 12", 40, Some(28), Some(24), 64),
        ("gfx1100", ".amdhsa_wavefront_size32 1", 40, None, None, 32),
        ("gfx1250", "", 48, None, None, 32),
    ] {
        let assembly = format!(
            ".globl k\n.p2align 8\nk: s_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k\n{directives}
             .amdhsa_next_free_vgpr 33\n.amdhsa_next_free_sgpr 17
             .amdhsa_group_segment_fixed_size 1000\n.amdhsa_private_segment_fixed_size 52\n.end_amdhsa_kernel"
        );
        let Some(object) = Workshop::new().assemble(&assembly, target) else { return };
        let expected = KernelResources {
            vgprs: Some(vgprs),
            agprs,
            sgprs,
            static_lds_bytes: Some(1000),
            scratch_bytes: Some(52),
            wave_size: Some(wave_size),
            cu_mode: false,
        };
        assert_eq!(object.resources(named(&object, "k")), Some(expected), "{target}");
    }
}

#[test]
fn a_device_function_has_no_resources() {
    let Some(object) = Workshop::new().compile("elementwise.hip", "gfx942", &[]) else { return };
    assert_eq!(object.resources(named(&object, "_Z4geluf")), None);
}
