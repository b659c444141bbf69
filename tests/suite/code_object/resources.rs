//! Kernel resources where the compiler's metadata does not state them.

use wavelake::model::KernelResources;

use super::{Workshop, named};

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
