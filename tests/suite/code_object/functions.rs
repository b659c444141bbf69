//! Functions, entry points and targets.

use wavelake::code_object::CodeObject;

use super::{GEMM, Workshop, named};

/// A kernel with no size, a label inside it, a local function, and code with no symbol.
const HANDWRITTEN: &str = "
    .text
    .globl start
    .p2align 8
    .type start, @function
start:
    s_nop 1
again:
    s_cbranch_scc1 again
    s_endpgm
    .type helper, @function
helper:
    s_setpc_b64 s[30:31]
    .size helper, 4
    s_mov_b32 s0, 1
    s_endpgm
    .rodata
    .p2align 6
    .amdhsa_kernel start
        .amdhsa_next_free_vgpr 8
        .amdhsa_next_free_sgpr 8
        .amdhsa_accum_offset 4
    .end_amdhsa_kernel
";

/// Each span's symbol, size, and whether it is a kernel.
fn outline(object: &CodeObject) -> Vec<(Option<&str>, u64, bool)> {
    let spans = object.functions().iter();
    spans.map(|span| (span.symbol.as_deref(), span.range.end - span.range.start, span.is_kernel)).collect()
}

#[test]
fn handwritten_code_is_divided_at_functions_and_not_at_labels() {
    let shop = Workshop::new();
    let Some(linked) = shop.assemble(HANDWRITTEN, "gfx942") else { return };
    for object in [linked, shop.object("k.o")] {
        assert_eq!(outline(&object), [(Some("start"), 12, true), (Some("helper"), 4, false), (None, 8, false)]);
        let start = named(&object, "start").range.start;
        assert_eq!(object.function_at(start + 11), Some(named(&object, "start")));
        assert_eq!(object.function_at(start + 12), Some(named(&object, "helper")));
        assert_eq!(object.function_at(start + 24), None);
        let unnamed = object.disassemble(object.function_at(start + 16).unwrap()).unwrap();
        let listed: Vec<_> = unnamed.iter().map(|line| (line.vaddr - start, line.text.as_str())).collect();
        assert_eq!(listed, [(16, "s_mov_b32 s0, 1"), (20, "s_endpgm")]);
    }
}

#[test]
fn stripping_keeps_kernel_names_and_gives_none_to_a_lost_function() {
    let shop = Workshop::new();
    let Some(whole) = shop.compile("elementwise.hip", "gfx942", &[]) else { return };
    let Some(_) = shop.llvm("llvm-strip", &["k.hsaco"]) else { return };
    let stripped = shop.object("k.hsaco");
    assert!(whole.has_dwarf() && !stripped.has_dwarf());
    for kernel in ["_Z5saxpyfPKDv4_fPS_ii", "_Z9bias_geluPffii"] {
        assert!(named(&whole, kernel).is_kernel);
        assert_eq!(named(&stripped, kernel), named(&whole, kernel));
    }
    let gelu = named(&whole, "_Z4geluf");
    assert!(!gelu.is_kernel && !whole.is_entry_point(gelu.range.start));
    assert_eq!(stripped.function_at(gelu.range.start).unwrap().symbol, None);
}

#[test]
fn code_survives_without_section_headers() {
    let shop = Workshop::new();
    let Some(whole) = shop.assemble(HANDWRITTEN, "gfx942") else { return };
    let Some(_) = shop.llvm("llvm-objcopy", &["--strip-sections", "k.hsaco"]) else { return };
    let bare = shop.object("k.hsaco");
    assert_eq!(outline(&bare), [(None, 24, false)]);
    assert_eq!(bare.code(named(&whole, "start")), whole.code(named(&whole, "start")));
}

#[test]
fn only_a_kernel_that_preloads_arguments_has_a_second_entry() {
    for (options, preloads) in [(&[][..], false), (&["-mllvm", "-amdgpu-kernarg-preload-count=4"], true)] {
        let Some(object) = Workshop::new().compile("gemm.hip", "gfx942", options) else { return };
        let start = named(&object, GEMM).range.start;
        assert_eq!([0, 4, 256].map(|offset| object.is_entry_point(start + offset)), [true, false, preloads]);
    }
}

#[test]
fn the_loaded_size_reaches_the_end_of_zeroed_data() {
    let shop = Workshop::new();
    let Some(object) = shop.assemble("s_endpgm\n.bss\n.zero 100001\nlast:", "gfx942") else { return };
    let Some(symbols) = shop.llvm("llvm-nm", &["--radix=d", "k.hsaco"]) else { return };
    let last = symbols.lines().find_map(|line| line.strip_suffix(" b last")).unwrap();
    assert_eq!(object.loaded_size(), last.parse::<u64>().unwrap());
}

#[test]
fn every_chip_that_llvm_knows_has_its_name() {
    let shop = Workshop::new();
    let Some(object) = shop.assemble("s_endpgm", "gfx942") else { return };
    let mut arguments = vec!["--file-header".to_owned()];
    let mut names = Vec::new();
    for machine in 0x20..=0x60 {
        let mut bytes = object.bytes().to_vec();
        bytes[48] = machine;
        arguments.push(machine.to_string());
        shop.write(&machine.to_string(), &bytes);
        names.push(CodeObject::parse(bytes.into()).unwrap().target_name().to_owned());
    }
    let Some(headers) = shop.llvm("llvm-readelf", &arguments) else { return };
    let flags = headers.lines().filter(|line| line.contains("Flags:"));
    let known = flags
        .zip(names)
        .filter_map(|(flags, ours)| Some((flags.split(", ").find(|flag| flag.starts_with("gfx"))?.to_owned(), ours)));
    let (theirs, ours): (Vec<_>, Vec<_>) = known.unzip();
    assert!(theirs.len() > 50);
    assert_eq!(ours, theirs);
}
