//! The limit of waves on a SIMD, against published values and the compiler's own report.

use std::process::Command;

use itertools::Itertools;
use wavelake::code_object::CodeObject;
use wavelake::isa::{Limiter, NextLevel, OccupancyLimit, occupancy_limit};
use wavelake::model::KernelResources;

use crate::support::kernels::example;
use crate::support::{Scratch, has_program};

fn kernel(vgprs: u32) -> KernelResources {
    KernelResources { vgprs: Some(vgprs), sgprs: Some(32), wave_size: Some(64), ..KernelResources::default() }
}

fn next(waves: u32, vgprs: u32, lds_bytes: u32) -> Option<NextLevel> {
    Some(NextLevel { waves, vgprs_to_save: Some(vgprs), sgprs_to_save: Some(0), lds_bytes_to_save: Some(lds_bytes) })
}

#[test]
fn published_limits_are_reproduced() {
    for (vgprs, accumulators, waves) in [(144_u32, 136, 1), (36, 32, 7), (5, 128, 3)] {
        let limit = occupancy_limit("gfx942", &kernel(vgprs.next_multiple_of(4) + accumulators), 256, Some(0)).unwrap();
        assert_eq!((limit.waves, limit.limiter), (waves, Limiter::Vgprs));
    }
}

#[test]
fn a_saving_makes_room_for_a_whole_workgroup() {
    let limit = |vgprs, size, lds| occupancy_limit("gfx950", &kernel(vgprs), size, Some(lds)).unwrap();
    assert_eq!(limit(200, 256, 163_840), OccupancyLimit { waves: 1, limiter: Limiter::Lds, next: next(2, 0, 81_920) });
    assert_eq!(limit(260, 256, 163_840).next, next(2, 4, 81_920));
    assert_eq!(limit(200, 256, 0).next, next(3, 32, 0));
    assert_eq!(limit(200, 512, 0).next, next(4, 72, 0));
    assert_eq!(limit(64, 256, 0), OccupancyLimit { waves: 8, limiter: Limiter::Hardware, next: None });
}

#[test]
fn lds_comes_in_whole_granules() {
    let waves =
        |chip, size, lds| occupancy_limit(chip, &KernelResources { wave_size: None, ..kernel(8) }, size, Some(lds));
    assert_eq!([32_000, 32_768].map(|lds| waves("gfx950", 256, lds).unwrap().waves), [5, 4]);
    assert_eq!([34_816, 35_840].map(|lds| waves("gfx1250", 128, lds).unwrap().waves), [9, 8]);
}

#[test]
fn a_limit_is_given_only_if_nothing_unknown_could_lower_it() {
    let waves = |chip, kernel, size, lds| occupancy_limit(chip, &kernel, size, lds).map(|limit| limit.waves);
    assert_eq!(waves("gfx950", KernelResources::default(), 256, Some(163_840)), Some(1));
    assert_eq!(waves("gfx950", KernelResources::default(), 256, Some(81_920)), None);
    assert_eq!(waves("gfx950", kernel(100), 256, None), None);
    assert_eq!(waves("gfx1100", KernelResources { wave_size: None, ..kernel(136) }, 256, Some(0)), Some(10));
    assert_eq!(waves("gfx11-generic", kernel(100), 256, Some(0)), None);
    for (vgprs, size, lds) in [(u32::MAX, 256, 0), (8, u32::MAX, 0), (8, 0, 0), (8, 256, u32::MAX)] {
        assert_eq!(waves("gfx950", kernel(vgprs), size, Some(lds)), None);
    }
}

/// The workgroup size, the LDS bytes, and the highest vector and scalar register of each kernel.
fn needs() -> Vec<[u32; 4]> {
    let by_vgprs = (23..256).step_by(8).flat_map(|last| [last, last + 1]).filter(|&last| last < 256);
    let by_sgprs = [70, 74, 78, 82, 86, 92, 96, 101].map(|last| [256, 0, 3, last]);
    // These sizes of LDS are whole granules on every chip.
    let shapes = itertools::iproduct!([32, 64, 128, 192, 256, 512, 1024], [0, 10_240, 20_480, 30_720, 51_200]);
    let by_shape = shapes.map(|(size, lds)| [size, lds, 3, 8]);
    by_vgprs.map(|last| [256, 0, last, 8]).chain(by_sgprs).chain(by_shape).collect()
}

fn source(number: usize, [size, lds, vgpr, sgpr]: [u32; 4]) -> String {
    let use_lds = format!("volatile __attribute__((shared)) char tile[{lds}]; tile[0] = 1;");
    format!(
        r#"extern "C" __attribute__((global, amdgpu_flat_work_group_size({size}, {size}))) void k{number}() {{
            {} asm volatile("" ::: "v{vgpr}", "s{sgpr}");
        }}"#,
        if lds > 0 { &use_lds } else { "" }
    )
}

#[test]
fn limits_equal_the_compilers_report() {
    if !has_program("clang-22") {
        return;
    }
    let scratch = Scratch::empty();
    scratch.write("k.hip", needs().into_iter().enumerate().map(|(number, needs)| source(number, needs)).join("\n"));
    let usual = "gfx908 gfx90a gfx942 gfx950 gfx1010 gfx1030 gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 \
                 gfx1153 gfx1200 gfx1201 gfx1250";
    let modes = itertools::iproduct!(["gfx1030", "gfx1100", "gfx1102", "gfx1201"], ["-mwavefrontsize64", "-mcumode"]);
    for (chip, mode) in usual.split(' ').map(|chip| (chip, "-g0")).chain(modes) {
        let mut build = Command::new("sh");
        build.arg(example("kernels/build.sh")).arg(scratch.path("k.hip")).arg(chip).arg(scratch.path("k.hsaco"));
        let built = build.args([mode, "-g0", "-O1", "-Rpass-analysis=kernel-resource-usage"]).output().unwrap();
        let remarks = String::from_utf8(built.stderr).unwrap();
        assert!(built.status.success(), "{remarks}");
        let reported = remarks.split("Occupancy [waves/SIMD]: ").skip(1).map(|rest| rest.split(' ').next().unwrap());

        let object = CodeObject::parse(scratch.read("k.hsaco").into()).unwrap();
        let kernels = object.functions().iter().filter_map(|function| object.resources(function));
        for (resources, (needs, reported)) in kernels.zip_eq(needs().into_iter().zip_eq(reported)) {
            let limit = occupancy_limit(chip, &resources, needs[0], resources.static_lds_bytes).unwrap();
            assert_eq!(limit.waves.to_string(), reported, "{needs:?} on {chip} {mode}");
        }
    }
}
