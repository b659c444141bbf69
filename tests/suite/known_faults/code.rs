//! Code that is new, missing, or for another chip.

use std::collections::BTreeSet;

use itertools::Itertools;
use wavelake::isa::Target;

use crate::advice::traced::{answer, traced};
use crate::ingest::records::results;
use crate::ingest::{GEMM_CODE, UNPLACED};
use crate::support::Scratch;
use crate::support::kernels::{add_launches, build_kernel};

/// 11773: after an opcode that the decoder did not know, every address was off.
#[test]
fn an_unknown_opcode_keeps_its_place_and_uncertain_addresses_are_null_and_counted() {
    const UNKNOWN: &str = ".long 0xd37f0000, 0x00000000";
    let Some(scratch) = traced(&["s_mov_b32 s0, 1", UNKNOWN, "s_mov_b32 s1, 2"], &[], |_| ()) else { return };
    let path = "select vaddr % 256, text from instructions i left join code c on c.code_id = i.code_id order by seq";
    let placed = |source| scratch.rows_in(source, path).iter().map(|row| row.replace('"', "")).collect_vec();
    assert_eq!(placed("ds"), ["0,s_mov_b32 s0, 1", &format!("4,{UNKNOWN}"), "12,s_mov_b32 s1, 2", "16,s_endpgm"]);

    // Of an unknown encoding not even the size is known.
    let name = "in/1/1_gfx950_code_object_id_1.out";
    let mut code = scratch.read(name);
    let at = memchr::memmem::find(&code, &0xd37f_0000_u64.to_le_bytes()).unwrap();
    code[at..at + 8].fill(0xff);
    scratch.write(name, code);
    scratch.ingest().arg("--strict").exits_with(3);
    assert_eq!(placed("ds"), ["0,s_mov_b32 s0, 1", ",", ",", ","]);
    assert_eq!(scratch.number("select unplaced_instructions from traces"), 3);
    assert_eq!(answer(&scratch, "summary", "placed_share"), ["0.25"]);
}

/// Needs scratch memory, LDS and, where there are any, accumulators.
const HUNGRY: &str = r#"
extern "C" __attribute__((global)) void hungry(int* data, int index) {
    volatile int local[40];
    volatile __attribute__((shared)) int shared[100];
    asm volatile("" ::: "v40");
#ifdef __GFX9__
    asm volatile("" ::: "a21");
#endif
    local[index] = shared[index];
    *data = local[*data];
}"#;

/// The first number that follows `label` in the assembly's comments.
fn reported(assembly: &str, label: &str) -> Option<u32> {
    assembly.split_once(&format!("; {label}: "))?.1.split_whitespace().next()?.parse().ok()
}

/// 7772: the counts of registers and LDS were right on only a few chips.
#[test]
fn resources_equal_the_compilers_report_on_every_chip() {
    let scratch = Scratch::empty();
    scratch.write("k.hip", HUNGRY);
    let mut expected = BTreeSet::new();
    for chip in Target::ALL.iter().map(|target| target.name()) {
        let build = |output, option| build_kernel(scratch.path("k.hip"), chip, &scratch.path(output), &[option]);
        let Some(_) = build("k.hsaco", "-g0").zip(build("k.s", "-S")) else { return };
        add_launches(&scratch, &format!("in/{chip}/{chip}"), &scratch.read("k.hsaco"));
        let assembly = String::from_utf8(scratch.read("k.s")).unwrap();
        let number = |label| reported(&assembly, label).map(|number| number.to_string());
        let vgprs = number("TotalNumVgprs").or(number("NumVgprs")).unwrap();
        let others =
            ["NumAgprs", "TotalNumSgprs", "LDSByteSize", "ScratchSize"].map(|it| number(it).unwrap_or_default());
        expected.insert(format!("{chip},{vgprs},{}", others.join(",")));
    }
    let stored = "select target, vgprs, agprs, sgprs, static_lds_bytes, scratch_bytes \
                  from kernels k join code_objects o on o.capture_id = k.capture_id";
    assert_eq!(BTreeSet::from_iter(scratch.rows_in("in", stored)), expected);
}

/// 4946: code that had been loaded from memory was gone by the time that it was to be disassembled.
#[test]
fn samples_in_missing_code_keep_their_addresses_until_it_arrives() {
    let scratch = Scratch::with_example();
    scratch.write("sampled/1_results.json", results(&scratch, false).to_string());
    let ingest = || scratch.run(&["ingest", "sampled", "-o", "ds"]);
    let placed =
        "select count(distinct vaddr), count(text), count(file) from pc_samples s join code c on c.code_id = s.code_id";
    assert!(ingest().succeeds().stderr.contains("3 of its samples have an address in code object 1"));
    assert_eq!(scratch.rows(placed), ["3,0,0"]);
    assert_eq!(answer(&scratch, "hotspots", "samples sample_share"), ["1|0.33"; 3]);
    ingest().args(["--strict", "--code-object", &format!("1={GEMM_CODE}")]).succeeds();
    assert_eq!(scratch.rows(placed), ["3,3,3"]);
}

/// 4946, for a trace.
#[test]
fn a_code_object_that_arrives_later_fills_in_the_addresses() {
    let scratch = Scratch::with_example();
    let code = scratch.take(GEMM_CODE);
    scratch.ingest().succeeds();
    let executed = scratch.number("select count(*) from instructions");
    scratch.write(GEMM_CODE, code);
    assert!(scratch.ingest().arg("--strict").succeeds().stderr.contains("a new revision"));
    assert_eq!((scratch.number("select count(*) from instructions"), scratch.number(UNPLACED)), (executed, 0));
}
