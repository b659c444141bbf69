//! The nominal times of matrix instructions, against published values and LLVM's scheduling model.

use std::collections::BTreeMap;

use itertools::Itertools;
use wavelake::isa::{MATRIX_FAMILIES, matrix_cycles};
use wavelake::model::Generation::{Gfx9, Gfx11, Gfx12, Gfx1250};

use crate::support::Scratch;
use crate::support::kernels::llvm;

#[test]
fn published_times_are_reproduced() {
    for (chip, generation, opcode, cycles) in [
        ("gfx950", Gfx9, "v_mfma_f32_16x16x32_f16", 16),
        ("gfx950", Gfx9, "v_mfma_f32_32x32x16_bf16", 32),
        ("gfx1100", Gfx11, "v_wmma_f32_16x16x16_f16", 32),
        ("gfx1201", Gfx12, "v_wmma_f32_16x16x16_f16", 16),
    ] {
        assert_eq!(matrix_cycles(Some(chip), generation, opcode), Some(cycles), "{opcode} on {chip}");
    }
}

#[test]
fn either_input_of_eight_bits_doubles_the_time() {
    let cycles = |formats| {
        let text = format!("v_mfma_scale_f32_16x16x128_f8f6f4 a[0:3], v[0:7], v[8:15], a[0:3], v16, v17 {formats}");
        matrix_cycles(None, Gfx9, &text).unwrap()
    };
    assert_eq!(["", "cbsz:1 blgp:1", "cbsz:4", "blgp:2", "cbsz:1 blgp:4"].map(cycles), [32; 5]);
    assert_eq!(["cbsz:2 blgp:2", "cbsz:4 blgp:4", "cbsz:3 blgp:4"].map(cycles), [16; 3]);
}

#[test]
fn what_is_not_certain_has_no_time() {
    let double = |chip| matrix_cycles(chip, Gfx9, "v_mfma_f64_16x16x4_f64 a[0:7], v[0:1], v[2:3], a[0:7]");
    assert_eq!([Some("gfx942"), Some("gfx950"), Some("gfx908"), None].map(double), [Some(32), Some(64), None, None]);
    assert_eq!(matrix_cycles(None, Gfx9, "v_mfma_f32_16x16x16_f16"), Some(16));
    assert_eq!(matrix_cycles(Some("gfx950"), Gfx9, "v_mfma_f32_64x64x64_f16"), None);
    assert_eq!(matrix_cycles(Some("gfx1250"), Gfx1250, ""), None);
}

/// The latency that `llvm-mca` gives each matrix opcode that it finds among the packed-math encodings.
fn scheduled_latencies(chip: &str, encoding: u32) -> Option<BTreeMap<String, i64>> {
    const SOURCES: u32 = 288 | 320 << 9 | 352 << 18;
    // Some opcodes decode only with `op_sel_hi` set, and others only without.
    let words = (0..256).flat_map(|opcode| [0, 1].map(|set| (encoding | opcode << 16 | set << 14, set * 3)));
    let source = words.map(|(first, high)| format!(".long {first}, {}\n.long 0xbf800000\n", SOURCES | high << 27));
    let (scratch, mcpu) = (Scratch::empty(), format!("--mcpu={chip}"));
    scratch.write("in/k.s", source.collect::<String>());
    let run =
        |program, words: &str| llvm(program, &scratch.path("in"), &words.split(' ').chain([&*mcpu]).collect_vec());
    run("llvm-mc", "-triple=amdgcn-amd-amdhsa -filetype=obj k.s -o k.o")?;
    let listing = run("llvm-objdump", "-d k.o")?;
    let is_matrix = |line: &&str| ["mfma_", "smfmac_", "wmma_", "swmmac_"].iter().any(|name| line.contains(name));
    let is_plain = |line: &&str| !line.contains("ld_scale") && !line.contains("_fmt:") && !line.contains("Invalid");
    let lines = listing.lines().filter(is_matrix).filter(is_plain).filter_map(|line| line.split("//").next());
    scratch.write("in/matrix.s", lines.collect_vec().join("\n"));
    let report = run("llvm-mca", "-mtriple=amdgcn-amd-amdhsa -iterations=1 -resource-pressure=0 matrix.s")?;
    let row = |line: &str| {
        let opcode = line.split_whitespace().find(|word| word.starts_with("v_"))?;
        Some((opcode.to_owned(), line.split_whitespace().nth(1)?.parse().ok()?))
    };
    Some(report.lines().filter_map(row).collect())
}

#[test]
fn times_agree_with_the_scheduling_model() {
    for family in MATRIX_FAMILIES.iter().filter(|family| matches!(family.generation, Gfx9 | Gfx1250)) {
        let is_gfx9 = family.generation == Gfx9;
        let Some(latencies) = scheduled_latencies(family.name, if is_gfx9 { 0xd380_0000 } else { 0xcc00_0000 }) else {
            return;
        };
        for timing in family.timings() {
            let unscaled = timing.opcode.replace("_scale16", "").replace("_scale", "");
            // On gfx9 the model counts passes of four cycles, and four more to read the operands.
            let modelled = latencies.get(&unscaled).map(|&latency| if is_gfx9 { 4 * (latency - 4) } else { latency });
            // llvm-mca does not look at formats, and reports the narrow case.
            assert_eq!(modelled, Some(timing.narrow_cycles.unwrap_or(timing.cycles)), "{unscaled} on {}", family.name);
        }
        // For gfx1250, LLVM also decodes the opcodes of gfx12.
        let is_known = |opcode: &&String| {
            matrix_cycles(Some(family.name), family.generation, opcode).or(matrix_cycles(None, Gfx12, opcode)).is_some()
        };
        assert_eq!(latencies.keys().find(|opcode| !is_known(opcode)), None, "on {}", family.name);
    }
}

#[test]
fn the_view_and_so_the_manual_has_the_same_times() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/sql/views/matrix_cycles.sql");
    let families = MATRIX_FAMILIES.iter().map(|family| {
        let rows = family.timings().map(|timing| {
            let narrow = timing.narrow_cycles.map_or("null".to_owned(), |cycles| cycles.to_string());
            format!("    ('{}', {}, {narrow})", timing.opcode, timing.cycles)
        });
        format!(
            "select\n    '{}' as chip, opcode, cast(cycles as bigint) as cycles, \
             cast(narrow_cycles as bigint) as narrow_cycles,\n    '{}' as source\n\
             from (values\n{}\n) as known (opcode, cycles, narrow_cycles)\n",
            family.name,
            family.source,
            rows.format(",\n")
        )
    });
    let stored = std::fs::read_to_string(path).unwrap();
    let header: String = stored.split_inclusive('\n').take_while(|line| line.starts_with("--")).collect();
    let current = header + &families.collect_vec().join("union all\n");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(path, current).unwrap();
    }
    assert!(stored == current, "run `UPDATE_DOCS=1 cargo test`");
    let query = "select cycles, narrow_cycles from matrix_cycles where opcode = 'v_mfma_f32_32x32x64_f8f6f4'";
    assert_eq!(Scratch::with_example().rows_in("in", query), ["64,32"]);
}
