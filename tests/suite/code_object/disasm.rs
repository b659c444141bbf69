//! `wavelake disasm`.

use std::process::Stdio;

use super::Workshop;
use crate::support::wavelake;

/// The address and text of each instruction.
fn instructions(listing: &str) -> Vec<(u64, &str)> {
    let lines = listing.lines().filter_map(|line| line.trim_start().strip_prefix("0x")?.split_once("  "));
    lines.map(|(address, text)| (u64::from_str_radix(address, 16).unwrap(), text)).collect()
}

fn labels(listing: &str) -> Vec<&str> {
    listing.lines().filter_map(|line| line.strip_suffix(':')).collect()
}

#[test]
fn a_kernel_is_listed_as_llvm_lists_it() {
    let shop = Workshop::new();
    let Some(_) = shop.compile("gemm.hip", "gfx942", &[]) else { return };
    let Some(theirs) = shop.llvm("llvm-objdump", &["--disassemble", "k.hsaco"]) else { return };
    let mut expected: Vec<_> = (theirs.lines().filter_map(|line| line.split_once("// ")))
        .map(|(text, comment)| (u64::from_str_radix(&comment[..12], 16).unwrap(), text.trim()))
        .collect();
    expected.truncate(expected.iter().rposition(|&(_, text)| text == "s_endpgm").unwrap() + 1);

    let listing = wavelake(["disasm"]).arg(shop.path("k.hsaco")).succeeds().stdout;
    assert_eq!(instructions(&listing), expected);
    assert!(listing.contains("; gemm(_Float16 const*, _Float16 const*, float*, int, int)\n; kernel: "), "{listing}");
    assert!(listing.contains("18432 bytes of LDS"), "{listing}");
}

#[test]
fn lines_show_the_chain_of_inlined_calls() {
    let shop = Workshop::new();
    let Some(_) = shop.compile("elementwise.hip", "gfx942", &[]) else { return };
    let listing =
        wavelake(["disasm", "--lines", "--kernel", "^G*LU(float)$"]).arg(shop.path("k.hsaco")).succeeds().stdout;
    assert_eq!(labels(&listing), ["_Z4geluf"]);
    let (before, _) = listing.split_once("v_exp_f32").unwrap();
    let source = before.lines().rfind(|line| line.starts_with(';'));
    assert_eq!(source, Some("; /kernels/elementwise.hip:11 -> /kernels/elementwise.hip:17"));
}

#[test]
fn options_pick_from_a_library_and_say_what_is_missing() {
    let shop = Workshop::new();
    let Some(_) = shop.host_library(&["--offload-compress"]) else { return };
    let disasm = |options: &[&str]| wavelake(["disasm"]).arg(shop.path("lib.so")).args(options);
    assert_eq!(labels(&disasm(&[]).succeeds().stdout), ["first", "first", "second", "second"]);
    let picked = disasm(&["--target", "GFX942", "--kernel", "sec", "--lines"]).succeeds();
    assert_eq!(labels(&picked.stdout), ["second"]);
    assert!(picked.stdout.starts_with("; gfx942 code object"));
    assert!(picked.stderr.contains("compile with -g"));
    assert!(disasm(&["--target", "gfx950"]).exits_with(1).stderr.contains("only for gfx90a, gfx942"));
    assert!(disasm(&["--kernel", "third"]).exits_with(1).stderr.contains("no function matches 'third'"));
}

#[test]
fn a_file_without_code_is_named_with_the_cause() {
    let shop = Workshop::new();
    let Some(old) = shop.assemble("s_endpgm", "gfx600") else { return };
    for (file, cause) in [
        (shop.write("empty", ""), "the file is empty"),
        (shop.write("text", "hello"), "neither an ELF file nor an offload bundle"),
        (shop.write("cut", &old.bytes()[..100]), "the ELF file is cut short"),
        (shop.path("k.hsaco"), "wavelake has no disassembler for gfx600"),
        (shop.path("absent"), "No such file"),
        ("/bin/sh".into(), "it holds no AMDGPU code"),
    ] {
        let stderr = wavelake(["disasm"]).arg(&file).exits_with(1).stderr;
        assert!(stderr.starts_with(&format!("error: {}: {cause}", file.display())), "{stderr}");
    }
}

#[test]
fn a_symbol_cannot_steer_the_terminal() {
    let shop = Workshop::new();
    let Some(_) = shop.assemble(".type k, @function\nk: s_endpgm", "gfx942") else { return };
    let Some(_) = shop.llvm("llvm-objcopy", &["--redefine-sym=k=a\x1b[2Jb", "k.hsaco"]) else { return };
    let listing = wavelake(["disasm"]).arg(shop.path("k.hsaco")).succeeds().stdout;
    assert!(!listing.contains('\x1b') && listing.contains("[2Jb:"), "{listing:?}");
}

#[test]
fn a_closed_pipe_is_a_clean_exit() {
    let shop = Workshop::new();
    let Some(_) = shop.assemble(".rept 20000\nv_mov_b32 v0, v1\n.endr", "gfx942") else { return };
    let mut command = wavelake(["disasm"]).arg(shop.path("k.hsaco")).0;
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(0), &b""[..]));
}
