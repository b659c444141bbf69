//! Instructions whose source line is missing, or says little.

use itertools::Itertools;

use crate::advice::traced::answer;
use crate::query::fixture::{Fixture, gemm, tiny};
use crate::support::Scratch;
use crate::support::kernels::{add_launches, build_kernel, llvm};

/// FlyDSL 587: one source line had 92% of a kernel's instructions.
#[test]
fn lines_say_when_they_cannot_tell_a_kernel_apart() {
    let mut bare = tiny("bare", "stripped", None);
    bare.instructions[0].frames = &[];
    let notes = Fixture::new([gemm(), tiny("one", "fused", None), bare]).ask("lines --format=csv").succeeds().stderr;
    assert!(notes.contains("fused: nearly all of it maps to one line, /src/gemm.hip:2; `hotspots`"), "{notes}");
    assert!(notes.contains("stripped: nearly all of it maps to no source line"), "{notes}");
    assert!(notes.contains("`loops`"), "{notes}");
    assert_eq!(notes.lines().count(), 2, "{notes}");
}

/// triton 8597: the compiler put instructions on line 0, as clang does with some of the example's.
#[test]
fn instructions_on_line_0_have_a_row_and_the_lines_add_up() {
    let scratch = Scratch::with_example();
    scratch.ingest().succeeds();
    let cycles = "select sum(duration + idle) from instructions i join code c on c.code_id = i.code_id \
                  join kernels k on k.kernel_id = c.kernel_id where k.name like 'gemm%'";
    let on_line_0 = scratch.number(&format!("{cycles} and c.file is not null and c.line is null"));
    let lines = answer(&scratch, "lines --kernel gemm", "self_cycles text");
    assert!(lines.contains(&format!("{on_line_0}|(no source line)")), "{lines:#?}");
    let total: i64 = lines.iter().map(|line| line.split('|').next().unwrap().parse::<i64>().unwrap()).sum();
    assert_eq!(total, scratch.number(cycles));
}

/// 5160: an address that the debug information left out got the line of the address before it.
#[test]
fn lines_are_those_of_llvm_symbolizer_and_null_in_the_gaps() {
    let scratch = Scratch::empty();
    let kernel =
        |(name, attribute)| format!("__attribute__((global{attribute})) void {name}(int* out) {{\n*out += 1;\n}}\n");
    scratch.write("k.hip", [("first", ""), ("gap", ", nodebug"), ("last", "")].map(kernel).concat());
    let Some(()) = build_kernel(scratch.path("k.hip"), "gfx942", &scratch.path("k.hsaco"), &[]) else { return };
    add_launches(&scratch, "in/1", &scratch.read("k.hsaco"));
    scratch.ingest().succeeds();

    let places = scratch.rows("select coalesce(file, '??') || ':' || coalesce(line, 0) from code order by vaddr");
    let options = ["--obj=k.hsaco", "--output-style=GNU", "--functions=none"].map(String::from);
    let arguments = options.into_iter().chain(scratch.rows("select vaddr from code order by vaddr")).collect_vec();
    let Some(symbolized) = llvm("llvm-symbolizer", &scratch.path(""), &arguments) else { return };
    assert_eq!(places, symbolized.lines().collect_vec());
    assert_eq!(places.iter().map(|place| place == "??:0").dedup().collect_vec(), [false, true, false]);
}
