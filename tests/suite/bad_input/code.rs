//! Small code objects and bundles that stand for a great deal.

use object::{Object, ObjectSection};
use wavelake::code_object::CodeObject;

use super::{CODE, TRACE, assert_ingest_says, capped, of_example};
use crate::code_object::Workshop;
use crate::code_object::bundles::plain_bundle;
use crate::support::Scratch;

const TOO_COMPRESSED: &str = "decompresses to more than the limit of 256 MiB or 1000 times its size";

/// As the dump that a trace needs.
#[track_caller]
fn assert_refused(code: &[u8], cause: &str) {
    let scratch = Scratch::empty();
    scratch.write(&format!("in/1_{TRACE}"), of_example(TRACE));
    scratch.write(&format!("in/1_{CODE}"), code);
    assert_ingest_says(&scratch, 0, CODE, cause);
}

/// With source lines. Returns the status and what was said.
fn disassemble(code: &[u8]) -> (i32, String) {
    let scratch = Scratch::empty();
    scratch.write("k.hsaco", code);
    capped(&scratch, "disasm k.hsaco --lines")
}

/// A bundle of no entries, with zeros behind it.
fn compressed_zeros(mib: u64) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), -5).unwrap();
    let zeros = vec![0; 1 << 20];
    for part in std::iter::once(&plain_bundle(&[], 1)).chain(std::iter::repeat_n(&zeros, mib as usize)) {
        std::io::Write::write_all(&mut encoder, part).unwrap();
    }
    let stream = encoder.finish().unwrap();
    let sizes = [stream.len() as u64 + 32, (mib << 20) + 32, 0].map(u64::to_le_bytes).concat();
    [&b"CCOB\x03\0\x01\0"[..], &sizes, &stream].concat()
}

#[test]
fn the_bundles_of_a_file_share_one_limit() {
    assert_refused(&compressed_zeros(16).repeat(100), TOO_COMPRESSED);
    let mut huge = compressed_zeros(1);
    huge[16..24].copy_from_slice(&(9_u64 << 30).to_le_bytes());
    assert_refused(&huge, "decompresses to more than the limit of 8 GiB");
}

#[test]
fn entries_of_a_bundle_cannot_share_their_bytes() {
    assert_refused(&plain_bundle(&[&of_example(CODE)], 10_000), "its entries overlap");
}

#[test]
fn compressed_debug_information() {
    let options = ["-Xoffload-linker", "--compress-debug-sections=zstd"];
    let Some(object) = Workshop::new().compile("elementwise.hip", "gfx942", &options) else { return };
    let mut bytes = object.bytes().to_vec();
    let (start, _) =
        object::File::parse(&*bytes).unwrap().section_by_name(".debug_info").unwrap().file_range().unwrap();
    bytes[start as usize + 8..][..8].copy_from_slice(&(1_u64 << 30).to_le_bytes());
    assert_refused(&bytes, TOO_COMPRESSED);
}

fn function(name: &str) -> String {
    format!(".globl {name}\n.type {name}, @function\n{name}: s_endpgm\n")
}

#[test]
fn symbols_that_are_too_long_or_share_one_name() {
    let shop = Workshop::new();
    let Some(_) = shop.assemble("s_endpgm", "gfx942") else { return };
    let unlinked = |assembly: String| {
        shop.write("k.s", assembly);
        shop.llvm("llvm-mc", &["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj", "k.s", "-o", "k.o"]);
        shop.read("k.o")
    };
    assert_refused(&unlinked(function(&"k".repeat((1 << 20) + 1))), "a symbol longer than the limit of 1 MiB");
    // The assembler stores a name that ends another only once.
    let tails = (0..100).map(|number| function(&"k".repeat(20_000 + number))).collect();
    assert_refused(&unlinked(tails), "the names of its symbols overlap");
}

#[test]
fn functions_start_and_end_on_whole_words() {
    let assembly = function("a") + ".size a, 1\ns_nop 0\n.globl b\n.type b, @function\n.set b, a + 5";
    let Some(object) = Workshop::new().assemble(&assembly, "gfx942") else { return };
    let spans = object.functions().iter().map(|span| (span.symbol.as_deref(), span.range.end - span.range.start));
    assert_eq!(spans.collect::<Vec<_>>(), [(Some("a"), 4), (None, 4)]);
}

/// One instruction, inlined `depth` deep.
fn inlined(depth: usize, folder: &str) -> Option<CodeObject> {
    let debug_information = format!(
        r#"
        .section .debug_abbrev
        // A unit, a function and an inlined function, each with children, an address and a length.
        .byte 1, 0x11, 1, 0x11, 0x01, 0x12, 0x0b, 0x1b, 0x08, 0, 0
        .byte 2, 0x2e, 1, 0x11, 0x01, 0x12, 0x0b, 0, 0
        .byte 3, 0x1d, 1, 0x11, 0x01, 0x12, 0x0b, 0, 0, 0
        .macro entry code
            .byte \code
            .quad .Lcode
            .byte 4
        .endm
        .section .debug_info
        .long .Lend - .Lstart
        .Lstart: .short 4
        .long 0
        .byte 8
        entry 1
        .asciz "{folder}"
        entry 2
        .rept {depth}
            entry 3
        .endr
        .zero {depth} + 2
        .Lend:"#
    );
    Workshop::new().assemble(&format!(".Lcode:\n{}{debug_information}", function("k")), "gfx942")
}

#[test]
fn depth_of_inlining_and_length_of_paths() {
    let Some(deepest) = inlined(500, "/src") else { return };
    // The test's thread has the stack of those that ingest.
    assert_eq!((deepest.frames(deepest.functions()[0].range.start).len(), deepest.dwarf_error()), (501, None));
    for (depth, folder, cause) in [
        (30_000, "/src", "inlined deeper than the limit of 500"),
        (1, &"d".repeat(4097), "a path longer than the limit of 4096 bytes"),
    ] {
        let (status, said) = disassemble(inlined(depth, folder).unwrap().bytes());
        assert!(status == 0 && said.contains("k.hsaco") && said.contains(cause), "{said}");
    }
}
