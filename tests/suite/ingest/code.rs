//! Where a capture's code comes from.

use serde_json::json;
use wavelake::code_object::CodeObject;
use wavelake::model::Class;

use super::{GEMM_CODE, GEMM_TRACES, PROBLEMS, UNPLACED};
use crate::support::Scratch;

const GEMM_HITS: &str = "select vaddr, text, hits, latency, idle from instruction_stats s \
                         join code c on c.code_id = s.code_id where dispatch_id = 1 order by vaddr";

/// The same code object with the first word of its last matrix instruction changed.
fn patched(code: &[u8], change: impl Fn(&mut [u8])) -> Vec<u8> {
    let object = CodeObject::parse(code.to_vec().into()).unwrap();
    let kernel = object.functions().iter().find(|function| function.is_kernel).unwrap();
    let instructions = object.disassemble(kernel).unwrap();
    let matrix = instructions.iter().rfind(|instruction| instruction.operation.class == Class::Matrix).unwrap();
    let start = memchr::memmem::find(code, object.code(kernel).unwrap()).unwrap();
    let mut code = code.to_vec();
    change(&mut code[start + (matrix.vaddr - kernel.range.start) as usize..][..8]);
    code
}

fn with_other_registers(code: &[u8]) -> Vec<u8> {
    patched(code, |instruction| instruction[0] ^= 0x40)
}

fn with_other_instructions(code: &[u8]) -> Vec<u8> {
    const TWO_SCALAR_MOVES: [u8; 8] = [0x01, 0x00, 0x80, 0xBE, 0x01, 0x00, 0x80, 0xBE];
    patched(code, |instruction| instruction.copy_from_slice(&TWO_SCALAR_MOVES))
}

/// A `code.json` in which every instruction ran. Like rocprofv3's, it goes a word past the function.
fn write_listing(scratch: &Scratch, code: &[u8]) {
    let object = CodeObject::parse(code.to_vec().into()).unwrap();
    let kernel = object.functions().iter().find(|function| function.is_kernel).unwrap();
    let label = (format!("; {}", kernel.symbol.as_ref().unwrap()), kernel.range.start, 0);
    let lines = object.disassemble(kernel).unwrap().into_iter().map(|line| (line.text, line.vaddr, 1));
    let row = |(index, (text, vaddr, hits))| json!([text, 0, index, "C:/a.h:7 -> /k.hip:?", 1, vaddr, hits, 0, 0, 0]);
    let rows: Vec<_> = [label]
        .into_iter()
        .chain(lines)
        .chain([("s_nop 0".into(), kernel.range.end, 0)])
        .enumerate()
        .map(row)
        .collect();
    scratch.write("in/ui_output_agent_4242_dispatch_1/code.json", json!({"code": rows}).to_string());
}

#[test]
fn a_loose_code_object_that_contradicts_the_listing_is_not_used() {
    let scratch = Scratch::with_example();
    let expected = scratch.rows_in("in", GEMM_HITS);
    let code = scratch.take(GEMM_CODE);
    write_listing(&scratch, &code);
    scratch.write("in/stale.hsaco", with_other_registers(&code));
    assert_eq!(scratch.rows_in("in", GEMM_HITS), expected);
}

#[test]
fn a_dump_that_a_later_run_overwrote_is_not_used_for_the_earlier_one() {
    let scratch = Scratch::with_example();
    scratch.write(
        "in/generated/1000_9000_shader_engine_0_2.att",
        scratch.read("in/generated/1000_4242_shader_engine_0_2.att"),
    );
    scratch.write(GEMM_CODE, with_other_instructions(&scratch.read(GEMM_CODE)));
    scratch.ingest().succeeds();
    assert_eq!(scratch.rows(GEMM_HITS), [""; 0]);
    assert_eq!(scratch.rows("select sum(unplaced_instructions) from traces where dispatch_id = 2"), ["0"]);
}

#[test]
fn without_code_the_timings_are_stored_and_the_file_is_named() {
    let scratch = Scratch::with_example();
    let timings = "select count(*), sum(duration + idle) from instructions";
    let expected = scratch.rows_in("in", timings);
    scratch.take(GEMM_CODE);
    let report = scratch.ingest().arg("--strict").exits_with(3).stderr;
    assert!(report.contains("1000_gfx942_code_object_id_1.out"), "{report}");
    assert_eq!(scratch.rows(timings), expected);
    assert_eq!(scratch.rows(PROBLEMS), ["missing_code_object"]);
    assert_eq!(scratch.number("select affected from diagnostics"), scratch.number(UNPLACED));
    scratch.ingest().arg("--strict").exits_with(3);
}

#[test]
fn a_loose_code_object_is_used_only_if_it_stitches() {
    let scratch = Scratch::with_example();
    let expected = scratch.rows_in("in", GEMM_HITS);
    let code = scratch.take(GEMM_CODE);
    scratch.write("in/build/old.hsaco", with_other_instructions(&code));
    scratch.ingest().succeeds();
    assert_eq!(scratch.rows(PROBLEMS), ["missing_code_object"]);
    assert_eq!(scratch.rows(GEMM_HITS), [""; 0]);

    scratch.write("in/build/new.bin", &code);
    scratch.write("in/build/same.co", &code);
    scratch.ingest().arg("--strict").succeeds();
    assert_eq!(scratch.rows(GEMM_HITS), expected);
}

#[test]
fn if_several_code_objects_fit_the_user_chooses() {
    let scratch = Scratch::with_example();
    let expected = scratch.rows_in("in", GEMM_HITS);
    let code = scratch.take(GEMM_CODE);
    scratch.write("in/generated/a.hsaco", with_other_registers(&code));
    scratch.write("in/b=1@2.hsaco", code);
    let report = scratch.ingest().succeeds().stderr;
    assert!(["a.hsaco", "b=1@2.hsaco", "--code-object 1=FILE"].iter().all(|part| report.contains(part)), "{report}");
    assert_eq!(scratch.rows(GEMM_HITS), [""; 0]);
    for choice in ["1=in/b=1@2.hsaco", "in/b=1@2.hsaco", "in/b=1@2.hsaco@0x7f0000100000"] {
        scratch.ingest().args(["--strict", "--code-object", choice]).succeeds();
        assert_eq!(scratch.rows(GEMM_HITS), expected);
    }
}

#[test]
fn in_a_tree_of_runs_each_takes_the_code_object_beside_it() {
    let scratch = Scratch::with_example();
    let code = scratch.read(GEMM_CODE);
    for (run, trace, code) in [("a", GEMM_TRACES[0], code.clone()), ("b", GEMM_TRACES[1], with_other_registers(&code))]
    {
        scratch.write(&format!("runs/{run}/att/{run}_se0.att"), scratch.read(trace));
        scratch.write(&format!("runs/{run}/kernel/gemm.hsaco"), code);
    }
    let used = "select t.file, o.file from traces t join code_objects o on o.capture_id = t.capture_id order by 1";
    assert_eq!(
        scratch.rows_in("runs", used),
        ["runs/a/att/a_se0.att,runs/a/kernel/gemm.hsaco", "runs/b/att/b_se0.att,runs/b/kernel/gemm.hsaco"]
    );
}

#[test]
fn a_listing_stands_in_for_a_missing_code_object() {
    let scratch = Scratch::with_example();
    let hash = "select function_hash from kernels where code_object_id = 1";
    let expected = [GEMM_HITS, hash].map(|query| scratch.rows_in("in", query));
    write_listing(&scratch, &scratch.take(GEMM_CODE));

    scratch.ingest().arg("--strict").succeeds();
    assert_eq!([GEMM_HITS, hash].map(|query| scratch.rows(query)), expected);
    let frames = "select distinct depth, m.file, m.line from source_mappings m join code c on c.code_id = m.code_id \
                  where code_object_id = 1 order by depth";
    assert_eq!(scratch.rows(frames), ["0,C:/a.h,7", "1,/k.hip,"]);
}
